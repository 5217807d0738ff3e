#include "store/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/aes.h"

#define ENCRYPTING_STEP_BYTES (256 * PQ_KIB)

static const uint8_t NONCE[PQ_NONCE_BYTES]; /* each file has a key of its own */

struct pq_scratch {
    pq_aes_key key; /* none if it is stored in the clear */
    pq_disk_cache *cache;
    _Atomic uint64_t size;
    atomic_int fd; /* -1 until it is needed */
};

/* What is stored has whole blocks to itself, since only those can be given back. */
static size_t in_blocks(size_t size)
{
    return (size + PQ_SCRATCH_BLOCK_BYTES - 1) / PQ_SCRATCH_BLOCK_BYTES * PQ_SCRATCH_BLOCK_BYTES;
}

static void destroy(void *object)
{
    pq_scratch *scratch = object;
    if (scratch->fd >= 0)
        close(scratch->fd);
}

pq_scratch *pq_scratch_new(const pq_runtime *runtime, pq_disk_cache *cache)
{
    pq_scratch *scratch = pq_shared_new(sizeof *scratch, destroy);
    scratch->cache = cache;
    scratch->fd = -1;
    if (runtime->settings.keyring)
        scratch->key = pq_aes_key_random();
    return scratch;
}

static pq_status make_file(pq_scratch *scratch, pq_error *err)
{
    int none = -1;
    int fd;
    /* A missing directory must not pass for a missing source. */
    if (pq_disk_cache_scratch(scratch->cache, &fd, err) != PQ_OK)
        return err->status = PQ_IO;
    if (!atomic_compare_exchange_strong(&scratch->fd, &none, fd))
        close(fd); /* another thread was first */
    return PQ_OK;
}

uint64_t pq_scratch_reserve(pq_scratch *scratch, uint64_t size)
{
    return atomic_fetch_add(&scratch->size, in_blocks(size));
}

pq_status pq_scratch_put(pq_scratch *scratch, pq_bytes bytes, uint64_t *offset, pq_error *err)
{
    *offset = pq_scratch_reserve(scratch, bytes.size);
    return pq_scratch_write(scratch, *offset, bytes, err);
}

static pq_status write_all(pq_scratch *scratch, uint64_t offset, pq_bytes bytes, pq_error *err)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t n =
            pwrite(scratch->fd, bytes.data + done, bytes.size - done, (off_t)(offset + done));
        if (n < 0 && errno != EINTR)
            return pq_fail_errno(err, errno, "cannot spill to -o cache_dir or $TMPDIR");
        done += (size_t)PQ_MAX(n, 0);
    }
    return PQ_OK;
}

pq_status pq_scratch_write(pq_scratch *scratch, uint64_t offset, pq_bytes bytes, pq_error *err)
{
    if (scratch->fd < 0)
        PQ_TRY(make_file(scratch, err));
    if (!scratch->key.size)
        return write_all(scratch, offset, bytes, err);
    PQ_AUTO_BUFFER pq_buffer ciphertext = {0};
    for (pq_bytes part; bytes.size; offset += part.size) {
        pq_take(&bytes, PQ_MIN(bytes.size, ENCRYPTING_STEP_BYTES), &part);
        pq_aes_ctr(&scratch->key, NONCE, offset, part, pq_buffer_room(&ciphertext, part.size));
        PQ_TRY(write_all(scratch, offset, (pq_bytes){ciphertext.data, part.size}, err));
    }
    return PQ_OK;
}

uint64_t pq_scratch_size(const pq_scratch *scratch)
{
    return scratch->size;
}

pq_status pq_scratch_get(pq_scratch *scratch, uint64_t offset, size_t size, void *out,
                         pq_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t n = pread(scratch->fd, (uint8_t *)out + done, size - done, (off_t)(offset + done));
        if (n == 0 || (n < 0 && errno != EINTR))
            return pq_fail_errno(err, n ? errno : EIO, "cannot read back a temporary file");
        done += (size_t)PQ_MAX(n, 0);
    }
    if (scratch->key.size)
        pq_aes_ctr(&scratch->key, NONCE, offset, (pq_bytes){out, size}, out);
    return PQ_OK;
}

void pq_scratch_drop(pq_scratch *scratch, uint64_t offset, size_t size)
{
    (void)fallocate(scratch->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
                    (off_t)in_blocks(size));
}
