/* Listing a local directory. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "store/listing.h"
#include "store/local/local_private.h"
#include "store/local/public.h"
#include "store/path.h"

enum { ENTRIES_BYTES = 32 * 1024 }; /* of a directory, that are read at once */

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
        fstatat(directory, found->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !pq_local_is_shown(&status))
        return false;
    pq_entry *entry = pq_listing_add(into, pq_bytes_of(found->d_name));
    entry->stat = pq_local_stat_of(&status);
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
        if (!failure && found->d_type != DT_REG &&
            pq_local_admit(store, &walk, NULL, &unused) != PQ_OK)
            failure = EACCES; /* a link to a private place */
        /* What is closed to us is listed, so that a dataset does not silently lack it. */
        broken = walk.links && (failure == ENOENT || failure == ENOTDIR || failure == ELOOP);
        partial = broken || (failure && failure != ENOENT && failure != EDEADLK);
        if (!partial && (failure || !pq_local_is_shown(&walk.status)))
            return;
        if (!partial)
            stat = pq_local_stat_of(&walk.status);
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
    PQ_AUTO_FREE char *plain = *from || levels_above ? NULL : pq_local_plain_path(local, path);
    *fd = pq_local_open_without_links(plain, flags);
    if (plain && *fd >= 0) {
        walk->mountpoint = local->mountpoint;
        pq_buffer_add_text(&walk->path, plain);
        return PQ_OK;
    }
    PQ_TRY(pq_local_locate(store, from, levels_above, path, walk, err));
    *fd = open(pq_path_walk_text(walk), flags);
    return *fd < 0 ? pq_local_fail(errno, err) : PQ_OK;
}

static pq_status read_directory(const pq_store *store, pq_path_walk *walk, int fd, bool names_only,
                                const pq_cancel *cancel, pq_listing *into, pq_error *err)
{
    struct stat opened = {0};
    fstat(fd, &opened);
    PQ_TRY(pq_local_admit(store, walk, &opened, err));
    into->ctime = opened.st_ctim;
    into->version = pq_local_stat_of(&opened).version;
    into->has_sure_ctime = pq_is_on_plain_file_system(fd);
    for (_Alignas(struct dirent64) char entries[ENTRIES_BYTES];;) {
        ssize_t size = getdents64(fd, entries, sizeof entries);
        if (size <= 0) /* ENOENT is for a directory that has just been removed */
            return size && errno != ENOENT ? pq_local_fail(errno, err) : PQ_OK;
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

pq_status pq_local_list(pq_store *store, unsigned levels_above, const char *path,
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
