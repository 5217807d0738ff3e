/* Names and attributes. */
#include <errno.h>
#include <unistd.h>

#include "fuse/inodes.h"
#include "fuse/request.h"

enum { SECTOR_BYTES = 512, FOR_GOOD_SECONDS = 86400 };

static struct fuse_entry_param describe(pq_mount *mount, fuse_ino_t id)
{
    pq_node_info info = pq_inode_report(mount->inodes, id);
    uint64_t size = info.is_directory ? 0 : info.size;
    double name_seconds = info.volatile_bytes ? 0 : info.valid_seconds;
    double file_seconds = info.size_known ? FOR_GOOD_SECONDS : 0;
    return (struct fuse_entry_param){
        .ino = id,
        .entry_timeout = name_seconds,
        .attr_timeout = info.is_directory ? name_seconds : file_seconds,
        .attr =
            {
                .st_ino = info.serial,
                .st_mode = info.is_directory ? S_IFDIR | 0555 : S_IFREG | 0444,
                /* Of a directory, this tells find that subdirectories are not counted. */
                .st_nlink = 1,
                .st_uid = mount->options->uid,
                .st_gid = mount->options->gid,
                .st_size = (off_t)size,
                .st_blksize = PQ_MIB,
                /* Any fewer, and cp and tar would take the file for sparse. */
                .st_blocks = (blkcnt_t)((size + SECTOR_BYTES - 1) / SECTOR_BYTES),
                .st_atim = info.mtime,
                .st_mtim = info.mtime,
                .st_ctim = info.mtime,
            },
    };
}

static pq_status look_up(pq_request *request, pq_error *err)
{
    pq_mount *mount = request->mount;
    fuse_ino_t parent = request->arguments.id;
    PQ_AUTO pq_node *node = NULL;
    PQ_TRY(pq_node_lookup(pq_inode_node(mount->inodes, parent), request->name, &request->cancel,
                          &node, err));
    /* A lookup holds up its siblings, so measuring in earnest is left to the getattr that follows.
     */
    pq_node_info unused;
    if (mount->options->sizes != PQ_SIZES_EXACT)
        PQ_TRY(pq_node_stat(node, &request->cancel, &unused, err));

    fuse_ino_t id = pq_inodes_add(mount->inodes, parent, request->name, node);
    struct fuse_entry_param entry = describe(mount, id);
    if (fuse_reply_entry(pq_request_take(request), &entry) != 0)
        pq_inodes_forget(mount->inodes, id, 1);
    return PQ_OK;
}

void pq_fuse_lookup(fuse_req_t req, fuse_ino_t parent, const char *name)
{
    pq_request_defer(req, look_up, (pq_arguments){.id = parent}, name);
}

void pq_fuse_forget(fuse_req_t req, fuse_ino_t id, uint64_t lookups)
{
    pq_mount *mount = fuse_req_userdata(req);
    pq_inodes_forget(mount->inodes, id, lookups);
    fuse_reply_none(req);
}

static void reply_attributes(pq_mount *mount, fuse_req_t req, fuse_ino_t id)
{
    struct fuse_entry_param entry = describe(mount, id);
    fuse_reply_attr(req, &entry.attr, entry.attr_timeout);
}

static pq_status stat_and_reply(pq_request *request, pq_error *err)
{
    pq_mount *mount = request->mount;
    fuse_ino_t id = request->arguments.id;
    pq_node_info unused;
    PQ_TRY(pq_node_stat(pq_inode_node(mount->inodes, id), &request->cancel, &unused, err));
    reply_attributes(mount, pq_request_take(request), id);
    return PQ_OK;
}

void pq_fuse_getattr(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
    (void)info;
    pq_mount *mount = fuse_req_userdata(req);
    pq_node_info known = pq_node_peek(pq_inode_node(mount->inodes, id));
    /* Otherwise the lookup has found out all that stat is to know. Nothing looks the root up. */
    if (id == FUSE_ROOT_ID || (mount->options->sizes == PQ_SIZES_EXACT && !known.size_known))
        pq_request_defer(req, stat_and_reply, (pq_arguments){.id = id}, "");
    else
        reply_attributes(mount, req, id);
}

/* The kernel asks this for chdir too. */
void pq_fuse_access(fuse_req_t req, fuse_ino_t id, int mask)
{
    pq_mount *mount = fuse_req_userdata(req);
    bool is_directory = pq_node_peek(pq_inode_node(mount->inodes, id)).is_directory;
    if ((mask & X_OK) && is_directory)
        pq_inode_mark_entered(mount->inodes, id);
    int refusal = (mask & X_OK) && !is_directory ? EACCES : 0;
    fuse_reply_err(req, mask & W_OK ? EROFS : refusal);
}
