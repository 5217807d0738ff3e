/* The file has no name while it is written, so even a kill leaves nothing behind. NFS, FAT and some
 * FUSE filesystems cannot do that: there it has a hidden name, which any other ending removes. */
#include "cli/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NEW_FILE_MODE = 0666 };

static char *temporary_name(void)
{
    return pq_format(".parquetfs-%08" PRIx32 "%08" PRIx32 ".tmp", arc4random(), arc4random());
}

static int create(pq_outfile *file, mode_t mode)
{
    int fd = openat(file->directory, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (fd >= 0 || errno != EOPNOTSUPP)
        return fd;
    PQ_AUTO_FREE char *name = temporary_name();
    fd = openat(file->directory, name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    if (fd >= 0)
        file->temporary = PQ_STEAL(name);
    return fd;
}

pq_status pq_outfile_open(pq_outfile *file, const char *path, pq_error *err)
{
    PQ_AUTO_FREE char *resolved = realpath(path, NULL);
    PQ_AUTO_FREE char *copy = pq_strdup(resolved ? resolved : path);
    const char *slash = strrchr(copy, '/');
    file->name = pq_strdup(slash ? slash + 1 : copy);
    if (!*file->name)
        return pq_fail(err, PQ_INVALID, "not the name of a file");
    file->directory = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (file->directory < 0)
        return pq_fail_errno(err, errno, "cannot open its directory");

    /* A file that was private stays so when it is replaced. */
    struct stat old;
    bool exists = fstatat(file->directory, file->name, &old, 0) == 0;
    if (!exists && errno == ENAMETOOLONG)
        return pq_fail_errno(err, errno, "cannot create it");
    file->fd = create(file, exists ? old.st_mode & ACCESSPERMS : NEW_FILE_MODE);
    if (file->fd < 0)
        return pq_fail_errno(err, errno, "cannot create it");
    if (exists)
        (void)fchmod(file->fd, old.st_mode & ACCESSPERMS); /* past the umask, where modes exist */
    return PQ_OK;
}

static int link_as(const pq_outfile *file, const char *name)
{
    char unnamed[32];
    (void)snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", file->fd);
    return linkat(AT_FDCWD, unnamed, file->directory, name, AT_SYMLINK_FOLLOW);
}

/* Gives 0 or an errno. A link cannot replace a file, so that takes a link and then a rename. */
static int give_name(pq_outfile *file, bool replace)
{
    if (!file->temporary) {
        if (link_as(file, file->name) == 0)
            return 0;
        if (errno != EEXIST || !replace)
            return errno;
        PQ_AUTO_FREE char *name = temporary_name();
        if (link_as(file, name) != 0)
            return errno;
        file->temporary = PQ_STEAL(name);
    }
    if (!replace && faccessat(file->directory, file->name, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
        return EEXIST;
    if (renameat(file->directory, file->temporary, file->directory, file->name) != 0)
        return errno;
    free(PQ_STEAL(file->temporary));
    return 0;
}

pq_status pq_outfile_publish(pq_outfile *file, bool replace, const pq_cancel *cancel, pq_error *err)
{
    if (fsync(file->fd) != 0)
        return pq_fail_errno(err, errno, "cannot write the output");
    PQ_TRY(pq_cancel_check(cancel, err));
    int failure = give_name(file, replace);
    if (failure)
        return pq_fail_errno(err, failure, "cannot give the file its name");
    if (fsync(file->directory) != 0 && errno != EINVAL)
        return pq_fail_errno(err, errno, "cannot sync its directory");
    return PQ_OK;
}

void pq_outfile_close(pq_outfile *file)
{
    if (file->temporary)
        unlinkat(file->directory, file->temporary, 0);
    if (file->fd >= 0)
        close(file->fd);
    if (file->directory >= 0)
        close(file->directory);
    free(file->temporary);
    free(file->name);
}
