/* The space in use is the length of a ledger file, which has one byte for each disk block. A writer
 * appends to the ledger before it writes its own file. That is atomic and needs no lock, and a
 * process that is killed can only leave the count too high.
 *
 * The writer that takes the count past the capacity lists the cache, evicts the oldest files down
 * to a low-water mark, and sets the ledger to what is left. Blocks are those that `du` counts, so
 * the directories and the ledger are among them. */
#include "store/cache/space.h"

#include <fcntl.h>
#include <fts.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/array.h"
#include "store/path.h"

enum { BLOCK_BYTES = 4096 };

typedef struct {
    char *path;
    struct timespec used;
    uint64_t blocks;
} cached_file;
typedef PQ_ARRAY(cached_file) cached_files;

static uint64_t blocks_of(uint64_t bytes)
{
    return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES;
}

/* A file system may report no blocks for what it has yet to write. */
uint64_t pq_cache_space_of(const struct stat *status)
{
    return blocks_of(PQ_MAX((uint64_t)status->st_size, (uint64_t)status->st_blocks * S_BLKSIZE)) *
           BLOCK_BYTES;
}

static int oldest_first(const void *left, const void *right)
{
    struct timespec a = ((const cached_file *)left)->used, b = ((const cached_file *)right)->used;
    if (a.tv_sec != b.tv_sec)
        return a.tv_sec < b.tv_sec ? -1 : 1;
    return (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

/* Only names that start with a hash are ours to remove. */
static bool is_entry(const FTSENT *found)
{
    return found->fts_info == FTS_F && found->fts_level == 2 &&
           strspn(found->fts_name, "0123456789abcdef") == 32;
}

static bool is_overhead(const FTSENT *found)
{
    if (found->fts_info == FTS_D)
        return found->fts_level <= 1;
    return found->fts_info == FTS_F && found->fts_level == 1;
}

static uint64_t list_entries(const char *root, pq_arena *arena, cached_files *files)
{
    uint64_t total = 0;
    FTS *tree = fts_open((char *[]){(char *)root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!tree)
        return 0;
    for (const FTSENT *found; (found = fts_read(tree));) {
        if (!is_entry(found) && !is_overhead(found))
            continue;
        uint64_t blocks = blocks_of(pq_cache_space_of(found->fts_statp));
        total += blocks;
        if (!is_entry(found))
            continue;
        cached_file file = {pq_arena_copy(arena, pq_bytes_of(found->fts_path)),
                            found->fts_statp->st_mtim, blocks};
        pq_array_push(files, file);
    }
    fts_close(tree);
    return total;
}

/* Its directory goes too if that is left empty. Gives the blocks that were freed. */
static uint64_t remove_entry(const cached_file *file)
{
    if (unlink(file->path) != 0)
        return 0;
    struct stat status;
    bool emptied =
        pq_path_climb(file->path, 1) && stat(file->path, &status) == 0 && rmdir(file->path) == 0;
    return file->blocks + (emptied ? blocks_of(pq_cache_space_of(&status)) : 0);
}

/* Gives the blocks that remain. */
static uint64_t evict(const char *root, uint64_t keep_blocks)
{
    PQ_AUTO_ARENA pq_arena arena = {0};
    PQ_AUTO_ARRAY cached_files files = {0};
    uint64_t total = list_entries(root, &arena, &files);
    if (files.count)
        qsort(files.items, files.count, sizeof *files.items, oldest_first);
    for (size_t i = 0; i < files.count && total > keep_blocks; i++) {
        uint64_t freed = remove_entry(&files.items[i]);
        total -= PQ_MIN(freed, total);
    }
    return total;
}

static uint64_t length_of(int ledger)
{
    return (uint64_t)PQ_MAX(lseek(ledger, 0, SEEK_END), 0);
}

static bool charge(int ledger, const char *root, uint64_t capacity, uint64_t blocks)
{
    PQ_AUTO_FREE uint8_t *marks = pq_alloc(blocks, 1);
    if (write(ledger, marks, blocks) != (ssize_t)blocks)
        return false;
    uint64_t used = length_of(ledger);
    bool ledger_is_new = used == blocks; /* and the files may be older than it */
    if (used + used / BLOCK_BYTES <= capacity && !ledger_is_new)
        return true;
    if (flock(ledger, LOCK_EX | LOCK_NB) != 0)
        return used <= capacity + capacity / 8; /* another is evicting, and will soon make room */

    uint64_t low_mark = PQ_MIN(capacity - capacity / 5, capacity - blocks);
    uint64_t left = evict(root, low_mark);
    uint64_t now = length_of(ledger);
    uint64_t meanwhile = now > used ? now - used : 0;
    return ftruncate(ledger, (off_t)(left + blocks + meanwhile)) == 0;
}

bool pq_cache_space_claim(const char *root, uint64_t capacity_bytes, uint64_t file_bytes)
{
    uint64_t capacity = capacity_bytes / BLOCK_BYTES, blocks = blocks_of(file_bytes);
    if (blocks > capacity)
        return false;
    PQ_AUTO_FREE char *path = pq_path_join(root, "ledger");
    int ledger = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (ledger < 0)
        return false;
    bool claimed = charge(ledger, root, capacity, blocks);
    close(ledger);
    return claimed;
}
