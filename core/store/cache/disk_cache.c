/* A value is the file v1/XX/HASH, and a piece is v1/XX/HASH-OFFSET-SIZE, where XX starts the hash
 * of the key. A file is written under a temporary name and renamed, and is never changed after. It
 * is not synced: what a power cut damages fails its checksum. Its mtime is when it was last used.
 */
#include "store/disk_cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include "store/backend.h"
#include "store/cache/entry.h"
#include "store/cache/space.h"
#include "store/environment.h"
#include "store/path.h"

#define FORMAT_DIRECTORY "v1"
#define DEFAULT_CAPACITY_BYTES (2048 * PQ_MIB)
#define LARGEST_VALUE_BYTES (512 * PQ_MIB)

struct pq_disk_cache {
    pq_runtime *runtime;
    char *root;
    uint64_t capacity_bytes;
};

typedef struct {
    char text[80];
} entry_name;

pq_disk_cache *pq_disk_cache_open(pq_runtime *runtime, const char *directory,
                                  uint64_t capacity_bytes)
{
    PQ_AUTO_FREE char *chosen =
        directory ? pq_path_of_setting(directory) : pq_path_cache_home("parquetfs");
    if (!chosen)
        return NULL;
    pq_disk_cache *cache = pq_alloc(1, sizeof *cache);
    *cache = (pq_disk_cache){runtime, pq_path_join(chosen, FORMAT_DIRECTORY),
                             capacity_bytes ? capacity_bytes : DEFAULT_CAPACITY_BYTES};
    return cache;
}

void pq_disk_cache_close(pq_disk_cache *cache)
{
    if (cache)
        free(cache->root);
    free(cache);
}

uint64_t pq_disk_cache_capacity(const pq_disk_cache *cache)
{
    return cache ? cache->capacity_bytes : 0;
}

static entry_name name_of(pq_bytes key, const pq_piece *piece)
{
    pq_version hash = pq_version_of(key);
    entry_name name;
    int length =
        snprintf(name.text, sizeof name.text, "%016" PRIx64 "%016" PRIx64, hash.high, hash.low);
    if (piece)
        snprintf(name.text + length, sizeof name.text - (size_t)length, "-%" PRIu64 "-%" PRIu64,
                 piece->offset, piece->size);
    return name;
}

static char *directory_of(const pq_disk_cache *cache, const entry_name *name)
{
    return pq_format("%s/%.2s", cache->root, name->text);
}

static pq_blob *read_entry(int fd, const char *name)
{
    struct stat status;
    /* Anyone can compute a checksum, so another user's file is not believed. */
    if (fstat(fd, &status) != 0 || status.st_uid != geteuid() ||
        (uint64_t)status.st_size > LARGEST_VALUE_BYTES + PQ_CHECKSUM_BYTES)
        return NULL;
    PQ_AUTO pq_blob *blob = NULL;
    pq_error unused;
    pq_bytes value;
    if (pq_blob_new((size_t)status.st_size, &blob, &unused) != PQ_OK ||
        read(fd, blob->data, blob->size) != status.st_size ||
        !pq_cache_entry_open(name, pq_blob_bytes(blob), &value))
        return NULL;
    blob->size = value.size;
    futimens(fd, NULL);
    return PQ_STEAL(blob);
}

static pq_blob *get(pq_disk_cache *cache, entry_name name)
{
    PQ_AUTO_FREE char *directory = directory_of(cache, &name);
    PQ_AUTO_FREE char *path = pq_path_join(directory, name.text);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    pq_blob *value = read_entry(fd, name.text);
    close(fd);
    if (value)
        cache->runtime->counters.cache_hit_bytes += value->size;
    else
        unlink(path);
    return value;
}

static bool make_directories(char *path)
{
    if (mkdir(path, 0700) == 0 || errno == EEXIST)
        return true;
    if (errno != ENOENT)
        return false;
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    return mkdir(path, 0700) == 0 || errno == EEXIST;
}

enum { DIRECTORY_BYTES = 4096 }; /* by which one more entry may make it grow */

static uint64_t space_at(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? pq_cache_space_of(&status) : 0;
}

static bool write_entry(char *directory, const char *path, const char *name, pq_bytes value)
{
    PQ_AUTO_FREE char *temporary = NULL;
    int fd = -1;
    /* Another's eviction may remove the directory while it is still empty. */
    for (int tries = 0; fd < 0 && tries < 2 && make_directories(directory); tries++) {
        free(temporary);
        temporary = pq_format("%s.XXXXXX", path);
        fd = mkostemp(temporary, O_CLOEXEC);
    }
    if (fd < 0)
        return false;
    uint8_t checksum[PQ_CHECKSUM_BYTES];
    pq_cache_entry_checksum(name, value, checksum);
    const struct iovec parts[] = {{(void *)value.data, value.size}, {checksum, sizeof checksum}};
    bool written = writev(fd, parts, PQ_COUNT(parts)) == (ssize_t)(value.size + sizeof checksum);
    if (close(fd) == 0 && written && rename(temporary, path) == 0)
        return true;
    unlink(temporary);
    return false;
}

static void put(pq_disk_cache *cache, entry_name name, pq_bytes value)
{
    PQ_AUTO_FREE char *root = pq_strdup(cache->root);
    /* The directory's block is claimed now, since a later claim could evict this very file. */
    struct stat planned = {.st_size = (off_t)(value.size + PQ_CHECKSUM_BYTES + DIRECTORY_BYTES)};
    uint64_t claimed = pq_cache_space_of(&planned);
    if (value.size > LARGEST_VALUE_BYTES || !make_directories(root) ||
        !pq_cache_space_claim(root, cache->capacity_bytes, claimed))
        return;
    PQ_AUTO_FREE char *directory = directory_of(cache, &name);
    PQ_AUTO_FREE char *path = pq_path_join(directory, name.text);
    uint64_t expected = space_at(directory) + claimed;
    if (!write_entry(directory, path, name.text, value))
        return;
    cache->runtime->counters.cache_written_bytes += value.size;

    /* Some file systems have larger blocks. */
    uint64_t taken = space_at(directory) + space_at(path);
    if (taken > expected)
        pq_cache_space_claim(root, cache->capacity_bytes, taken - expected);
}

pq_blob *pq_disk_cache_get(pq_disk_cache *cache, pq_bytes key)
{
    return cache ? get(cache, name_of(key, NULL)) : NULL;
}

void pq_disk_cache_put(pq_disk_cache *cache, pq_bytes key, pq_bytes value)
{
    if (cache)
        put(cache, name_of(key, NULL), value);
}

pq_blob *pq_disk_cache_get_piece(pq_disk_cache *cache, pq_bytes key, pq_piece piece)
{
    PQ_AUTO pq_blob *value = cache ? get(cache, name_of(key, &piece)) : NULL;
    return value && value->size == piece.size ? PQ_STEAL(value) : NULL;
}

void pq_disk_cache_put_piece(pq_disk_cache *cache, pq_bytes key, uint64_t offset, pq_bytes value)
{
    if (cache)
        put(cache, name_of(key, &(pq_piece){offset, value.size}), value);
}

static bool parse_piece(const char *suffix, pq_piece *out)
{
    char *end;
    if (*suffix != '-')
        return false;
    out->offset = strtoull(suffix + 1, &end, 10);
    if (*end != '-')
        return false;
    out->size = strtoull(end + 1, &end, 10);
    return !*end && out->size && out->size <= LARGEST_VALUE_BYTES && out->offset <= INT64_MAX;
}

void pq_disk_cache_put_result(pq_disk_cache *cache, pq_bytes key, pq_bytes value)
{
    if (cache && !cache->runtime->settings.keyring)
        pq_disk_cache_put(cache, key, value);
}

void pq_disk_cache_pieces(pq_disk_cache *cache, pq_bytes key, pq_pieces *pieces)
{
    if (!cache)
        return;
    entry_name name = name_of(key, NULL);
    PQ_AUTO_FREE char *path = directory_of(cache, &name);
    DIR *directory = opendir(path);
    if (!directory)
        return;
    size_t length = strlen(name.text);
    pq_piece piece;
    for (const struct dirent *found; (found = readdir(directory));)
        if (!strncmp(found->d_name, name.text, length) &&
            parse_piece(found->d_name + length, &piece))
            pq_array_push(pieces, piece);
    closedir(directory);
}

static int open_unlinked(const char *directory)
{
    PQ_AUTO_FREE char *path = pq_path_join(directory, "parquetfs.XXXXXX");
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

pq_status pq_disk_cache_scratch(pq_disk_cache *cache, int *fd, pq_error *err)
{
    PQ_AUTO_FREE char *root = cache ? pq_strdup(cache->root) : NULL;
    struct statvfs disk;
    bool roomy = root && make_directories(root) && statvfs(root, &disk) == 0 &&
                 (uint64_t)disk.f_bavail * disk.f_frsize >= cache->capacity_bytes;
    *fd = roomy ? open_unlinked(root) : -1;
    if (*fd >= 0)
        return PQ_OK;
    const char *chosen = pq_environment("TMPDIR");
    const char *directory = chosen ? chosen : P_tmpdir;
    *fd = open_unlinked(directory);
    return *fd >= 0 ? PQ_OK : pq_fail_errno(err, errno, "cannot make a file in %s", directory);
}
