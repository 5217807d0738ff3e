/* Local files. The root is followed anew by every call, so that a SOURCE which is replaced, or is
 * a link that moves, shows its new version. */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "store/local/local_private.h"
#include "store/local/public.h"
#include "store/path.h"

typedef struct {
    pq_object base;
    int fd;
    struct stat opened;
} local_object;

bool pq_local_is_shown(const struct stat *status)
{
    return S_ISREG(status->st_mode) || S_ISDIR(status->st_mode);
}

/* ctime is there because `cp -p` and `rsync --inplace` rewrite a file and put its mtime back. */
pq_stat pq_local_stat_of(const struct stat *status)
{
    const uint64_t identity[] = {
        status->st_dev,
        status->st_ino,
        (uint64_t)status->st_size,
        (uint64_t)status->st_mtim.tv_sec,
        (uint64_t)status->st_mtim.tv_nsec,
        (uint64_t)status->st_ctim.tv_sec,
        (uint64_t)status->st_ctim.tv_nsec,
    };
    return (pq_stat){
        .is_directory = S_ISDIR(status->st_mode),
        .size = S_ISDIR(status->st_mode) ? 0 : (uint64_t)status->st_size,
        .mtime = status->st_mtim,
        .ctime = status->st_ctim,
        .inode = pq_version_of((pq_bytes){(const uint8_t *)identity, 2 * sizeof *identity}).low,
        .version = pq_version_of((pq_bytes){(const uint8_t *)identity, sizeof identity}),
    };
}

pq_status pq_local_fail(int number, pq_error *err)
{
    if (number == EDEADLK)
        return pq_fail(err, PQ_NOT_FOUND, "it lies in the mount point, which hides it");
    if (number == ELOOP)
        return pq_fail(err, PQ_NOT_FOUND, "its symbolic links form a loop");
    char words[128];
    pq_status status = pq_fail_errno(err, number, "-");
    return pq_fail(err, number == ENAMETOOLONG ? PQ_NOT_FOUND : status, "%s",
                   strerror_r(number, words, sizeof words));
}

pq_status pq_local_admit(const pq_store *store, pq_path_walk *walk, const struct stat *opened,
                         pq_error *err)
{
    bool public_only = ((const local_store *)store)->public_only;
    return public_only ? pq_public_check(pq_path_walk_text(walk), opened, err) : PQ_OK;
}

pq_status pq_local_locate(const pq_store *base, const char *from, unsigned levels_above,
                          const char *path, pq_path_walk *walk, pq_error *err)
{
    assert(pq_store_io(base).has_real_paths);
    const local_store *store = (const local_store *)base;
    walk->mountpoint = store->mountpoint;
    int failure = pq_path_walk_follow(walk, store->root);
    if (!failure)
        failure = pq_path_walk_follow(walk, from);
    for (; !failure && levels_above; levels_above--)
        failure = walk->path.size ? pq_path_walk_follow(walk, "..") : ENOENT;
    if (!failure)
        failure = pq_path_walk_descend(walk, path);
    if (failure)
        return pq_local_fail(failure, err);
    if (!pq_local_is_shown(&walk->status))
        return pq_fail(err, PQ_NOT_FOUND, "it is neither a regular file nor a directory");
    return pq_local_admit(base, walk, NULL, err);
}

char *pq_local_plain_path(const local_store *store, const char *path)
{
    PQ_AUTO_FREE char *whole = pq_path_join(store->root, path);
    PQ_AUTO_FREE char *tidy = pq_path_tidy(whole);
    bool needs_walk = store->public_only || strstr(whole, "/..") ||
                      (store->mountpoint && pq_path_within(tidy, store->mountpoint));
    return needs_walk ? NULL : PQ_STEAL(tidy);
}

int pq_local_open_without_links(const char *path, int flags)
{
    struct open_how how = {.flags = (unsigned)flags, .resolve = RESOLVE_NO_SYMLINKS};
    return path ? (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how) : -1;
}

static int open_plain_path(const local_store *store, const char *path, int flags)
{
    PQ_AUTO_FREE char *plain = pq_local_plain_path(store, path);
    return pq_local_open_without_links(plain, flags);
}

static pq_status stat_path(pq_store *store, const char *path, const pq_cancel *cancel, pq_stat *out,
                           pq_error *err)
{
    (void)cancel;
    struct stat status;
    int fd = open_plain_path((const local_store *)store, path, O_PATH | O_CLOEXEC);
    bool is_found = fd >= 0 && fstat(fd, &status) == 0 && pq_local_is_shown(&status);
    if (fd >= 0)
        close(fd);
    if (is_found) {
        *out = pq_local_stat_of(&status);
        return PQ_OK;
    }
    PQ_AUTO_WALK pq_path_walk walk = {0};
    PQ_TRY(pq_local_locate(store, "", 0, path, &walk, err));
    *out = pq_local_stat_of(&walk.status);
    return *path ? PQ_OK
                 : pq_local_admit(store, &walk, &walk.status, err); /* so a mount fails at once */
}

pq_status pq_store_real_path(pq_store *store, const char *path, char **out, pq_error *err)
{
    PQ_AUTO_WALK pq_path_walk walk = {0};
    PQ_TRY(pq_local_locate(store, "", 0, path, &walk, err));
    *out = pq_strdup(pq_path_walk_text(&walk));
    return PQ_OK;
}

bool pq_store_restat(const pq_store *store, const char *path, pq_stat *out)
{
    assert(pq_store_io(store).has_real_paths);
    PQ_AUTO_FREE char *whole = pq_path_join(((const local_store *)store)->root, path);
    struct stat status;
    if (lstat(whole, &status) != 0 || !pq_local_is_shown(&status))
        return false;
    *out = pq_local_stat_of(&status);
    return true;
}

static pq_status fail_stale(pq_error *err)
{
    return pq_fail(err, PQ_STALE, "the file has changed since it was opened");
}

static void destroy_object(void *shared)
{
    local_object *object = shared;
    if (object->fd >= 0)
        close(object->fd);
    free(object->base.path);
}

static bool is_version(const struct stat *status, const pq_version *expected)
{
    pq_version version = pq_local_stat_of(status).version;
    return pq_version_equal(version, *expected);
}

static pq_hold *find_hold(const local_object *object)
{
    return pq_hold_find(((const local_store *)object->base.store)->holds,
                        object->base.stat.version);
}

/* Gives the file's status as it was in the object's version, or fails if the bytes may differ. */
static pq_status check_version(const local_object *object, struct stat *now, pq_error *err)
{
    if (fstat(object->fd, now) != 0)
        return pq_local_fail(errno, err);
    if (is_version(now, &object->base.stat.version))
        return PQ_OK;
    PQ_AUTO pq_hold *hold = find_hold(object);
    if (hold)
        pq_hold_restore_ctime(hold, object->fd, now);
    else if (now->st_nlink == 0) /* deleted or replaced, which leaves our version whole */
        now->st_ctim = object->opened.st_ctim;
    return is_version(now, &object->base.stat.version) ? PQ_OK : fail_stale(err);
}

/* The flags are for a FIFO or a link that has just taken the file's place. */
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)

static pq_status open_by_path(local_object *object, pq_error *err)
{
    object->fd =
        open_plain_path((const local_store *)object->base.store, object->base.path, OPEN_FLAGS);
    if (object->fd >= 0)
        return check_version(object, &object->opened, err);
    PQ_AUTO_WALK pq_path_walk walk = {0};
    pq_status status = pq_local_locate(object->base.store, "", 0, object->base.path, &walk, err);
    PQ_TRY(status == PQ_NOT_FOUND ? fail_stale(err) : status);
    object->fd = open(pq_path_walk_text(&walk), OPEN_FLAGS);
    if (object->fd < 0)
        return errno == ENOENT ? fail_stale(err) : pq_local_fail(errno, err);
    PQ_TRY(check_version(object, &object->opened, err));
    return pq_local_admit(object->base.store, &walk, &object->opened, err);
}

static pq_status open_object(pq_store *store, const char *path, const pq_stat *stat,
                             pq_object **out, pq_error *err)
{
    PQ_AUTO local_object *object = pq_shared_new(sizeof *object, destroy_object);
    object->base = (pq_object){store, pq_strdup(path), *stat};
    /* Only its path can show that a file is still public. */
    PQ_AUTO pq_hold *hold = ((local_store *)store)->public_only ? NULL : find_hold(object);
    object->fd = hold ? pq_hold_reopen(hold) : -1;
    PQ_TRY(object->fd < 0 ? open_by_path(object, err)
                          : check_version(object, &object->opened, err));
    *out = &PQ_STEAL(object)->base;
    return PQ_OK;
}

static pq_status hold_file(pq_store *store, const char *path, const pq_stat *stat, void **out,
                           pq_error *err)
{
    PQ_AUTO pq_object *base = NULL;
    PQ_TRY(open_object(store, path, stat, &base, err));
    const local_object *object = (const local_object *)base;
    *out = pq_hold_take(((local_store *)store)->holds, stat->version, object->fd, &object->opened);
    return PQ_OK;
}

static pq_status read_range(const local_object *object, pq_range range, pq_error *err)
{
    pq_counters *counters = &object->base.store->runtime->counters;
    for (uint64_t done = 0; done < range.size;) {
        ssize_t got =
            pread(object->fd, range.into + done, range.size - done, (off_t)(range.offset + done));
        if (got == 0)
            return fail_stale(err);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return pq_fail_errno(err, errno, "at offset %llu", (unsigned long long)range.offset);
        done += (uint64_t)got;
        counters->requests++;
        counters->bytes_read += (uint64_t)got;
    }
    return PQ_OK;
}

static pq_status read_ranges(pq_object *base, const pq_range *ranges, size_t count,
                             const pq_cancel *cancel, pq_error *err)
{
    const local_object *object = (const local_object *)base;
    for (size_t i = 0; i < count; i++) {
        PQ_TRY(pq_cancel_check(cancel, err));
        PQ_TRY(read_range(object, ranges[i], err));
    }
    /* The kernel updates the times before a write changes a byte, so one check after the reads is
     * enough. */
    struct stat now;
    return check_version(object, &now, err);
}

static void close_store(pq_store *base)
{
    local_store *store = (local_store *)base;
    pq_holds_free(store->holds);
    free(store->root);
    free(store->mountpoint);
    free(store);
}

static const pq_backend backend = {
    .close = close_store,
    .stat = stat_path,
    .list = pq_local_list,
    .open = open_object,
    .read = read_ranges,
    .hold = hold_file,
};

pq_status pq_local_open(pq_runtime *runtime, const char *source, const pq_store_options *options,
                        pq_store **out, pq_error *err)
{
    struct stat status;
    if (stat(source, &status) != 0)
        return pq_fail_errno(err, errno, "%s", source);
    if (!pq_local_is_shown(&status))
        return pq_fail(err, PQ_INVALID,
                       "%s: it is a pipe or a device, and Parquet is read from its end; save it "
                       "to a file first",
                       source);

    /* Names such as /dev/stdin mean something else once the program has detached. */
    bool is_descriptor = pq_path_within(source, "/dev") || pq_path_within(source, "/proc");
    char *root = is_descriptor ? realpath(source, NULL) : NULL;
    local_store *store = pq_alloc(1, sizeof *store);
    store->base = (pq_store){.backend = &backend, .runtime = runtime, .name = pq_strdup(source)};
    store->root = root ? root : pq_path_absolute(source);
    store->holds = pq_holds_new();
    store->public_only = options->public_only;
    store->mountpoint = options->mountpoint ? realpath(options->mountpoint, NULL) : NULL;

    pq_stat unused;
    if (pq_store_stat(&store->base, "", NULL, &unused, err) != PQ_OK) {
        pq_store_close(&store->base);
        return pq_error_status(err);
    }
    *out = &store->base;
    return PQ_OK;
}
