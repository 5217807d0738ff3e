/* Local files. The root is followed anew by every call, so that a SOURCE which is replaced, or is
 * a link that moves, shows its new version. */
#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "store/backend.h"
#include "store/listing.h"
#include "store/local/hold.h"
#include "store/local/public.h"
#include "store/local/walk.h"
#include "store/path.h"

enum { ENTRIES_BYTES = 32 * 1024 }; /* of a directory, that are read at once */

typedef struct {
    pq_store base;
    char *root, *mountpoint;
    bool public_only;
    pq_holds *holds;
} local_store;

typedef struct {
    pq_object base;
    int fd;
    struct stat opened;
} local_object;

static bool is_shown(const struct stat *status)
{
    return S_ISREG(status->st_mode) || S_ISDIR(status->st_mode);
}

/* ctime is there because `cp -p` and `rsync --inplace` rewrite a file and put its mtime back. */
static pq_stat stat_of(const struct stat *status)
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

static pq_status fail_plainly(int number, pq_error *err)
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

static pq_status admit(const pq_store *store, pq_path_walk *walk, const struct stat *opened,
                       pq_error *err)
{
    bool public_only = ((const local_store *)store)->public_only;
    return public_only ? pq_public_check(pq_path_walk_text(walk), opened, err) : PQ_OK;
}

/* Goes down from the root to `from`, up some levels from there, and down again. */
static pq_status locate(const pq_store *base, const char *from, unsigned levels_above,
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
        return fail_plainly(failure, err);
    if (!is_shown(&walk->status))
        return pq_fail(err, PQ_NOT_FOUND, "it is neither a regular file nor a directory");
    return admit(base, walk, NULL, err);
}

/* A path with no link and no ".." in it goes where its text says, so it needs no walk, which costs
 * a call for each component. This gives that text, or NULL if it cannot be trusted. */
static char *plain_path(const local_store *store, const char *path)
{
    PQ_AUTO_FREE char *whole = pq_path_join(store->root, path);
    PQ_AUTO_FREE char *tidy = pq_path_tidy(whole);
    bool needs_walk = store->public_only || strstr(whole, "/..") ||
                      (store->mountpoint && pq_path_within(tidy, store->mountpoint));
    return needs_walk ? NULL : PQ_STEAL(tidy);
}

/* Gives -1 for NULL, for a path that has a link, and on any failure. */
static int open_without_links(const char *path, int flags)
{
    struct open_how how = {.flags = (unsigned)flags, .resolve = RESOLVE_NO_SYMLINKS};
    return path ? (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how) : -1;
}

static int open_plain_path(const local_store *store, const char *path, int flags)
{
    PQ_AUTO_FREE char *plain = plain_path(store, path);
    return open_without_links(plain, flags);
}

static pq_status stat_path(pq_store *store, const char *path, const pq_cancel *cancel, pq_stat *out,
                           pq_error *err)
{
    (void)cancel;
    struct stat status;
    int fd = open_plain_path((const local_store *)store, path, O_PATH | O_CLOEXEC);
    bool is_found = fd >= 0 && fstat(fd, &status) == 0 && is_shown(&status);
    if (fd >= 0)
        close(fd);
    if (is_found) {
        *out = stat_of(&status);
        return PQ_OK;
    }
    PQ_AUTO_WALK pq_path_walk walk = {0};
    PQ_TRY(locate(store, "", 0, path, &walk, err));
    *out = stat_of(&walk.status);
    return *path ? PQ_OK : admit(store, &walk, &walk.status, err); /* so a mount fails at once */
}

/* An entry that is no link needs no walk, and is found from its directory in one step. False for
 * any other, and on any failure. */
static bool add_plain_entry(const local_store *store, pq_buffer *path, int directory,
                            const struct dirent64 *found, pq_listing *into)
{
    size_t directory_size = path->size;
    pq_buffer_add_byte(path, '/');
    pq_buffer_add_text(path, found->d_name);
    bool is_mountpoint = store->mountpoint && pq_bytes_is(pq_buffer_bytes(path), store->mountpoint);
    pq_version real_path_hash = pq_version_of(pq_buffer_bytes(path));
    bool is_too_long = path->size >= PATH_MAX;
    path->size = directory_size;

    struct stat status;
    if (is_mountpoint || is_too_long || store->public_only || found->d_type == DT_LNK ||
        fstatat(directory, found->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !is_shown(&status))
        return false;
    pq_entry *entry = pq_listing_add(into, pq_bytes_of(found->d_name));
    entry->stat = stat_of(&status);
    entry->real_path_hash = real_path_hash;
    return true;
}

static void add_entry(const pq_store *store, const pq_path_walk *directory,
                      const struct dirent64 *found, bool names_only, pq_listing *into)
{
    pq_stat stat = {.is_directory = found->d_type == DT_DIR};
    bool partial = names_only && (found->d_type == DT_DIR || found->d_type == DT_REG);
    bool broken = false;
    PQ_AUTO_WALK pq_path_walk walk = pq_path_walk_copy(directory);
    if (!partial) {
        int failure = pq_path_walk_descend(&walk, found->d_name);
        pq_error unused;
        if (!failure && found->d_type != DT_REG && admit(store, &walk, NULL, &unused) != PQ_OK)
            failure = EACCES; /* a link to a private place */
        /* What is closed to us is listed, so that a dataset does not silently lack it. */
        broken = walk.links && (failure == ENOENT || failure == ENOTDIR || failure == ELOOP);
        partial = broken || (failure && failure != ENOENT && failure != EDEADLK);
        if (!partial && (failure || !is_shown(&walk.status)))
            return;
        if (!partial)
            stat = stat_of(&walk.status);
    }
    pq_entry *entry = pq_listing_add(into, pq_bytes_of(found->d_name));
    entry->stat = stat;
    entry->partial = partial;
    entry->links = walk.links;
    entry->real_path_hash = pq_version_of(pq_buffer_bytes(&walk.path));
    entry->is_broken = broken;
}

static pq_status open_directory(pq_store *store, const char *from, unsigned levels_above,
                                const char *path, pq_path_walk *walk, int *fd, pq_error *err)
{
    const local_store *local = (const local_store *)store;
    int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
    PQ_AUTO_FREE char *plain = *from || levels_above ? NULL : plain_path(local, path);
    *fd = open_without_links(plain, flags);
    if (plain && *fd >= 0) {
        walk->mountpoint = local->mountpoint;
        pq_buffer_add_text(&walk->path, plain);
        return PQ_OK;
    }
    PQ_TRY(locate(store, from, levels_above, path, walk, err));
    *fd = open(pq_path_walk_text(walk), flags);
    return *fd < 0 ? fail_plainly(errno, err) : PQ_OK;
}

static pq_status read_directory(const pq_store *store, pq_path_walk *walk, int fd, bool names_only,
                                const pq_cancel *cancel, pq_listing *into, pq_error *err)
{
    struct stat opened = {0};
    fstat(fd, &opened);
    PQ_TRY(admit(store, walk, &opened, err));
    into->ctime = opened.st_ctim;
    into->has_sure_ctime = pq_is_on_plain_file_system(fd);
    for (_Alignas(struct dirent64) char entries[ENTRIES_BYTES];;) {
        ssize_t size = getdents64(fd, entries, sizeof entries);
        if (size <= 0) /* ENOENT is for a directory that has just been removed */
            return size && errno != ENOENT ? fail_plainly(errno, err) : PQ_OK;
        for (const char *at = entries; at < entries + size;) {
            const struct dirent64 *found = (const void *)at;
            at += found->d_reclen;
            PQ_TRY(pq_cancel_check(cancel, err));
            if (pq_name_is_component(pq_bytes_of(found->d_name)) &&
                (names_only ||
                 !add_plain_entry((const local_store *)store, &walk->path, fd, found, into)))
                add_entry(store, walk, found, names_only, into);
        }
    }
}

static pq_status list_from(pq_store *store, const char *from, unsigned levels_above,
                           const char *path, const pq_cancel *cancel, pq_listing *into,
                           pq_error *err)
{
    PQ_AUTO_WALK pq_path_walk walk = {0};
    int fd;
    PQ_TRY(open_directory(store, from, levels_above, path, &walk, &fd, err));
    /* Above the root lie other people's mounts, which a stat could wait on for ever. */
    bool names_only = levels_above > 0;
    pq_status status = read_directory(store, &walk, fd, names_only, cancel, into, err);
    close(fd);
    return status;
}

static pq_status list(pq_store *store, unsigned levels_above, const char *path,
                      const pq_cancel *cancel, pq_listing *into, pq_error *err)
{
    return list_from(store, "", levels_above, path, cancel, into, err);
}

pq_status pq_store_list_above_target(pq_store *store, const char *from, unsigned levels,
                                     const char *path, const pq_cancel *cancel, pq_listing **out,
                                     pq_error *err)
{
    PQ_AUTO pq_listing *listing = pq_listing_new();
    PQ_TRY(list_from(store, from, levels, path, cancel, listing, err));
    pq_listing_finish(listing);
    *out = PQ_STEAL(listing);
    return PQ_OK;
}

pq_status pq_store_real_path(pq_store *store, const char *path, char **out, pq_error *err)
{
    PQ_AUTO_WALK pq_path_walk walk = {0};
    PQ_TRY(locate(store, "", 0, path, &walk, err));
    *out = pq_strdup(pq_path_walk_text(&walk));
    return PQ_OK;
}

bool pq_store_restat(const pq_store *store, const char *path, pq_stat *out)
{
    assert(pq_store_io(store).has_real_paths);
    PQ_AUTO_FREE char *whole = pq_path_join(((const local_store *)store)->root, path);
    struct stat status;
    if (lstat(whole, &status) != 0 || !is_shown(&status))
        return false;
    *out = stat_of(&status);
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
    pq_version version = stat_of(status).version;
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
        return fail_plainly(errno, err);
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
    pq_status status = locate(object->base.store, "", 0, object->base.path, &walk, err);
    PQ_TRY(status == PQ_NOT_FOUND ? fail_stale(err) : status);
    object->fd = open(pq_path_walk_text(&walk), OPEN_FLAGS);
    if (object->fd < 0)
        return errno == ENOENT ? fail_stale(err) : fail_plainly(errno, err);
    PQ_TRY(check_version(object, &object->opened, err));
    return admit(object->base.store, &walk, &object->opened, err);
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
    .list = list,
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
    if (!is_shown(&status))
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
