#include "store/local/public.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Owner and group too: 0604 shuts a group out. */
enum { ALL_READ = 0444, ALL_SEARCH = 0111, ZFS_MAGIC = 0x2FC12FC1 };

/* Those on which the mode and the POSIX ACL decide. On FUSE, NFS or SMB a server does. */
static const uint32_t plain_file_systems[] = {
    EXT4_SUPER_MAGIC,      XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,    F2FS_SUPER_MAGIC,
    OVERLAYFS_SUPER_MAGIC, TMPFS_MAGIC,     RAMFS_MAGIC,          AUTOFS_SUPER_MAGIC,
    SQUASHFS_MAGIC,        ZFS_MAGIC,       EROFS_SUPER_MAGIC_V1, ISOFS_SUPER_MAGIC,
    MSDOS_SUPER_MAGIC,
};

bool pq_is_on_plain_file_system(int fd)
{
    struct statfs system;
    if (fstatfs(fd, &system) != 0)
        return false;
    for (size_t i = 0; i < PQ_COUNT(plain_file_systems); i++)
        if ((uint32_t)system.f_type == plain_file_systems[i])
            return true;
    return false;
}

static bool lacks_acl(int fd)
{
    PQ_AUTO_FREE char *link = pq_format("/proc/self/fd/%d", fd); /* fgetxattr refuses O_PATH */
    return getxattr(link, "system.posix_acl_access", NULL, 0) < 0 &&
           (errno == ENODATA || errno == ENOTSUP);
}

static pq_status refuse(const char *what, const char *why, pq_error *err)
{
    return pq_fail(err, PQ_DENIED, "allow_other shows only what every user may read, and %s %s",
                   what, why);
}

static pq_status check_one(int fd, mode_t needed, const char *what, pq_error *err)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || S_ISLNK(status.st_mode))
        return pq_fail(err, PQ_STALE, "it has just been moved");
    if ((status.st_mode & needed) != needed)
        return refuse(what, "has a mode that shuts some out", err);
    if (!pq_is_on_plain_file_system(fd))
        return refuse(what, "is on a file system that has its own rules of access", err);
    if (!lacks_acl(fd))
        return refuse(what, "has an access control list", err);
    return PQ_OK;
}

static void close_variable(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}

/* It descends by descriptors, so that no rename can swap a directory between check and use. */
pq_status pq_public_check(const char *path, const struct stat *opened, pq_error *err)
{
    __attribute__((cleanup(close_variable))) int at = open("/", O_PATH | O_CLOEXEC);
    PQ_AUTO_FREE char *names = pq_strdup(path);
    char *rest;
    for (char *name = strtok_r(names, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
        PQ_TRY(check_one(at, ALL_SEARCH, "a directory above it", err));
        int above = at;
        at = openat(above, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        close(above);
    }
    if (!opened)
        return PQ_OK;
    struct stat found;
    if (fstat(at, &found) != 0 || found.st_dev != opened->st_dev || found.st_ino != opened->st_ino)
        return pq_fail(err, PQ_STALE, "it has just been moved");
    return check_one(at, S_ISDIR(found.st_mode) ? ALL_READ | ALL_SEARCH : ALL_READ, "it", err);
}
