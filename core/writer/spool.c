#include "writer/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct pq_spill {
    pq_disk_cache *cache;
    _Atomic int64_t memory_left;
    _Atomic uint64_t file_size;
    atomic_int fd; /* -1 until it is needed */
};

typedef struct {
    pq_blob *blob;   /* NULL if it is on disk */
    uint64_t offset; /* if so */
    size_t size;
} piece;

/* A piece has whole blocks to itself, since only those can be given back. */
static size_t in_blocks(size_t size)
{
    enum { BLOCK_BYTES = 4096 };
    return (size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

pq_spill *pq_spill_new(pq_disk_cache *cache, uint64_t memory_bytes)
{
    pq_spill *spill = pq_alloc(1, sizeof *spill);
    spill->cache = cache;
    spill->memory_left = (int64_t)memory_bytes;
    spill->fd = -1;
    return spill;
}

void pq_spill_free(pq_spill *spill)
{
    if (spill && spill->fd >= 0)
        close(spill->fd);
    free(spill);
}

static pq_status open_scratch(pq_spill *spill, pq_error *err)
{
    int none = -1;
    int fd;
    PQ_TRY(pq_disk_cache_scratch(spill->cache, &fd, err));
    if (!atomic_compare_exchange_strong(&spill->fd, &none, fd))
        close(fd); /* another thread was first */
    return PQ_OK;
}

static pq_status write_piece(pq_spill *spill, pq_bytes bytes, uint64_t *offset, pq_error *err)
{
    if (spill->fd < 0)
        PQ_TRY(open_scratch(spill, err));
    *offset = atomic_fetch_add(&spill->file_size, in_blocks(bytes.size));
    for (size_t done = 0; done < bytes.size;) {
        ssize_t n =
            pwrite(spill->fd, bytes.data + done, bytes.size - done, (off_t)(*offset + done));
        if (n < 0 && errno != EINTR)
            return pq_fail_errno(err, errno, "cannot spill a row group to -o cache_dir or $TMPDIR");
        done += (size_t)PQ_MAX(n, 0);
    }
    return PQ_OK;
}

static pq_status read_piece(pq_spill *spill, const piece *from, pq_buffer *out, pq_error *err)
{
    for (out->size = 0; out->size < from->size;) {
        size_t left = from->size - out->size;
        ssize_t n =
            pread(spill->fd, pq_buffer_room(out, left), left, (off_t)(from->offset + out->size));
        if (n == 0 || (n < 0 && errno != EINTR))
            return pq_fail_errno(err, n ? errno : EIO, "cannot read back a temporary file");
        out->size += (size_t)PQ_MAX(n, 0);
    }
    return PQ_OK;
}

pq_status pq_spool_add(pq_spool *spool, pq_bytes bytes, pq_error *err)
{
    pq_spill *spill = spool->spill;
    piece added = {.size = bytes.size};
    int64_t size = (int64_t)bytes.size;
    if (!size)
        return PQ_OK;
    if (atomic_fetch_sub(&spill->memory_left, size) >= size) {
        added.blob = pq_blob_copy(bytes);
    } else {
        spill->memory_left += size;
        PQ_TRY(write_piece(spill, bytes, &added.offset, err));
    }
    pq_buffer_add(&spool->pieces, &added, sizeof added);
    spool->size += bytes.size;
    return PQ_OK;
}

pq_status pq_spool_drain(pq_spool *spool, pq_spool_visit *visit, void *context, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer loaded = {0};
    const piece *pieces = (const piece *)spool->pieces.data;
    for (size_t i = 0; i < spool->pieces.size / sizeof *pieces; i++) {
        const pq_blob *held = pieces[i].blob;
        if (!held)
            PQ_TRY(read_piece(spool->spill, &pieces[i], &loaded, err));
        PQ_TRY(visit(context, held ? pq_blob_bytes(held) : pq_buffer_bytes(&loaded), err));
    }
    pq_spool_free(spool);
    return PQ_OK;
}

/* Keeps the scratch file near the size of a row group. Failing to costs only disk space. */
static void give_back(pq_spill *spill, const piece *gone)
{
    if (gone->blob)
        spill->memory_left += (int64_t)gone->size;
    else
        (void)fallocate(spill->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)gone->offset,
                        (off_t)in_blocks(gone->size));
    pq_release(gone->blob);
}

void pq_spool_free(pq_spool *spool)
{
    const piece *pieces = (const piece *)spool->pieces.data;
    for (size_t i = 0; i < spool->pieces.size / sizeof *pieces; i++)
        give_back(spool->spill, &pieces[i]);
    pq_buffer_free(&spool->pieces);
    spool->size = 0;
}
