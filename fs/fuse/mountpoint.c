#include "fuse/mountpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "store/path.h"

static pq_status create(const char *path, pq_mountpoint *mountpoint, pq_error *err)
{
    PQ_AUTO_FREE char *whole = pq_path_absolute(path);
    for (const char *end = whole; *end;) {
        end = strchrnul(end + 1, '/');
        char *directory = pq_format("%.*s", (int)(end - whole), whole);
        int failure = mkdir(directory, 0777) == 0 ? 0 : errno;
        if (failure)
            free(directory);
        else
            pq_array_push(&mountpoint->created, directory);
        if (failure && failure != EEXIST) {
            pq_mountpoint_undo(mountpoint);
            return pq_fail_errno(err, failure, "cannot create the mount point %s", path);
        }
    }
    return PQ_OK;
}

/* A second mount would only hide the first. */
static pq_status check_vacant(const char *path, const struct statfs *system, pq_error *err)
{
    struct statx status;
    if (statx(AT_FDCWD, path, 0, STATX_TYPE, &status) != 0)
        return pq_fail_errno(err, errno, "the mount point %s", path);
    if (!S_ISDIR(status.stx_mode))
        return pq_fail(err, PQ_INVALID, "the mount point %s is not a directory", path);
    if (system->f_type == FUSE_SUPER_MAGIC && (status.stx_attributes & STATX_ATTR_MOUNT_ROOT))
        return pq_fail(err, PQ_INVALID, "%s is already mounted; unmount it with: fusermount3 -u %s",
                       path, path);
    return PQ_OK;
}

pq_status pq_mountpoint_prepare(const char *path, pq_mountpoint *out, pq_error *err)
{
    if (!*path)
        return pq_fail(err, PQ_INVALID, "MOUNTPOINT is empty");
    /* Not stat, which the kernel may answer from its cache though the mount is dead. */
    struct statfs system = {0};
    int failure = statfs(path, &system) == 0 ? 0 : errno;
    if (failure == ENOTCONN)
        return pq_fail(err, PQ_IO,
                       "%s is a dead mount, whose program has ended; clear it with: "
                       "fusermount3 -uz %s",
                       path, path);
    if (failure == ENOENT)
        PQ_TRY(create(path, out, err));
    PQ_TRY(check_vacant(path, &system, err));
    out->path = realpath(path, NULL);
    return out->path ? PQ_OK : pq_fail_errno(err, errno, "the mount point %s", path);
}

void pq_mountpoint_undo(const pq_mountpoint *mountpoint)
{
    for (size_t i = mountpoint->created.count; i--;)
        rmdir(mountpoint->created.items[i]);
}

void pq_mountpoint_free(pq_mountpoint *mountpoint)
{
    PQ_EACH (directory, &mountpoint->created)
        free(*directory);
    pq_array_free(&mountpoint->created);
    free(mountpoint->path);
}
