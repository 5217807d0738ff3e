#include <utlist.h>

#include "fuse/session.h"

void pq_opened_reply(pq_mount *mount, fuse_req_t req, struct fuse_file_info *info,
                     pq_opened *opened)
{
    info->fh = (uintptr_t)pq_retain(opened);
    pthread_mutex_lock(&mount->opened_lock);
    CDL_APPEND(mount->opened, opened);
    pthread_mutex_unlock(&mount->opened_lock);
    if (fuse_reply_open(req, info) != 0)
        pq_opened_release(mount, opened);
}

void pq_opened_release(pq_mount *mount, pq_opened *opened)
{
    pthread_mutex_lock(&mount->opened_lock);
    CDL_DELETE(mount->opened, opened);
    pthread_mutex_unlock(&mount->opened_lock);
    pq_release(opened);
}

void pq_fuse_release(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
    (void)id;
    pq_opened_release(fuse_req_userdata(req), pq_opened_of(info));
    fuse_reply_err(req, 0);
}
