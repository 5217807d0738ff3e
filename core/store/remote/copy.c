/* For a server that ignores Range: the whole file is downloaded once, straight into the disk cache
 * as blocks, and ranges are cut from those. If blocks are evicted, it is downloaded again. */
#include <inttypes.h>

#include "store/remote/remote.h"

#define BLOCK_BYTES PQ_MIB
enum { MOST_DOWNLOADS_FOR_A_READ = 2 };

typedef struct {
    char kind[8];
    pq_version version;
} copy_key;

typedef struct {
    pq_remote *remote;
    const char *path;
    const pq_stat *stat;
    const pq_cancel *cancel;
    copy_key key;
    pq_range wanted;
    pq_buffer block;
    uint64_t saved_bytes;
} download;

static pq_bytes key_of(const download *self)
{
    return (pq_bytes){(const uint8_t *)&self->key, sizeof self->key};
}

/* Eviction clears a fifth of the cache at a time, and must never reach the copy's own start. */
static uint64_t largest_copy(const pq_remote *remote)
{
    return pq_disk_cache_capacity(remote->disk) / 4 * 3;
}

static pq_status refuse(const download *self, pq_error *err)
{
    return pq_fail(err, PQ_LIMIT,
                   "the server ignores Range, so the whole file must be kept in the disk cache, %s",
                   self->remote->disk ? "and it would not fit there (-o cache_size)"
                                      : "which is off: under -o nocache, and for verify");
}

static void save_block(download *self)
{
    if (self->block.size)
        pq_disk_cache_put_piece(self->remote->disk, key_of(self), self->saved_bytes,
                                pq_buffer_bytes(&self->block));
    self->saved_bytes += self->block.size;
    self->block.size = 0;
}

static pq_status check_head(const download *self, const pq_reply *reply, pq_error *err)
{
    PQ_TRY(pq_remote_check_version(self->remote, self->stat, reply, err));
    if (reply->status != 200 || pq_reply_header(reply, "Content-Range"))
        return pq_fail(err, PQ_IO, "the server sent a range that was not asked for");
    return PQ_OK;
}

static bool take(void *context, const pq_reply *reply, pq_bytes bytes)
{
    download *self = context;
    if (!reply->received) {
        pq_error unused; /* `check` meets it again */
        if (check_head(self, reply, &unused) != PQ_OK)
            return false;
        self->saved_bytes = self->block.size = 0;
    }
    for (pq_bytes part = {0}; bytes.size;) {
        pq_take(&bytes, PQ_MIN(bytes.size, BLOCK_BYTES - self->block.size), &part);
        pq_buffer_add(&self->block, part.data, part.size);
        if (self->block.size == BLOCK_BYTES)
            save_block(self);
    }
    return true;
}

static pq_status check(void *context, const pq_reply *reply, pq_error *err)
{
    const download *self = context;
    PQ_TRY(check_head(self, reply, err));
    if (self->stat->size == PQ_SIZE_UNKNOWN)
        return reply->cut ? refuse(self, err) : PQ_OK;
    if (reply->cut || reply->received != self->stat->size)
        return pq_fail(err, PQ_IO, "the server did not send the file's %" PRIu64 " bytes",
                       self->stat->size);
    return PQ_OK;
}

static pq_status make_copy(download *self, pq_reply *reply, pq_error *err)
{
    pq_remote *remote = self->remote;
    uint64_t most = self->stat->size == PQ_SIZE_UNKNOWN ? largest_copy(remote) : self->stat->size;
    if (!remote->disk || most > largest_copy(remote))
        return refuse(self, err);
    PQ_AUTO_FREE char *name = pq_store_describe(&remote->base, self->path);
    pq_log_add(remote->base.runtime->log,
               "%s: the server ignores Range, so the whole file is downloaded into the cache",
               name);
    PQ_AUTO_FREE char *target = remote->service->target(remote, self->path);
    pq_http_request request = {.target = target,
                               .most_bytes = most,
                               .redirects = PQ_REDIRECTS_REUSE,
                               .on_body = take,
                               .check = check,
                               .context = self};
    pq_status status = pq_http_get(remote->http, &request, self->cancel, reply, err);
    if (status == PQ_OK && reply->status != 200)
        status = pq_remote_fail_read(reply, err);
    if (status == PQ_OK)
        save_block(self);
    pq_buffer_free(&self->block);
    return status;
}

static bool read_blocks(const download *self)
{
    for (pq_range rest = self->wanted; rest.size;) {
        uint64_t skip = rest.offset % BLOCK_BYTES, start = rest.offset - skip;
        pq_piece piece = {start, PQ_MIN(BLOCK_BYTES, self->stat->size - start)};
        PQ_AUTO pq_blob *block = pq_disk_cache_get_piece(self->remote->disk, key_of(self), piece);
        if (!block)
            return false;
        uint64_t size = PQ_MIN(rest.size, piece.size - skip);
        memcpy(rest.into, block->data + skip, size);
        rest = (pq_range){rest.offset + size, rest.size - size, rest.into + size};
    }
    return true;
}

static pq_status copy_unless_there(void *context, void **object, size_t *bytes, pq_error *err)
{
    PQ_AUTO_REPLY pq_reply reply = {0};
    if (!read_blocks(context)) /* another's download may have ended since we looked */
        PQ_TRY(make_copy(context, &reply, err));
    *object = pq_shared_new(0, NULL);
    *bytes = 0;
    return PQ_OK;
}

pq_status pq_remote_read_copy(pq_remote *remote, const char *path, const pq_stat *stat,
                              pq_range range, const pq_cancel *cancel, pq_error *err)
{
    download self = {remote, path, stat, cancel, {"copy", stat->version}, .wanted = range};
    for (unsigned tries = 0; !read_blocks(&self); tries++) {
        if (tries == MOST_DOWNLOADS_FOR_A_READ)
            return pq_fail(err, PQ_IO,
                           "the server ignores Range, and the disk cache did not keep the whole "
                           "file: it is full or cannot be written (-o cache_dir)");
        PQ_AUTO void *made = NULL;
        PQ_TRY(pq_cache_get(remote->downloads, key_of(&self), copy_unless_there, &self, cancel,
                            &made, err));
        pq_cache_drop(remote->downloads, key_of(&self));
    }
    return PQ_OK;
}

pq_status pq_remote_measure_copy(pq_remote *remote, const char *path, pq_stat *stat,
                                 const pq_cancel *cancel, pq_error *err)
{
    download self = {remote, path, stat, cancel, {"copy", stat->version}, .wanted = {0}};
    PQ_AUTO pq_blob *known = pq_disk_cache_get(remote->disk, key_of(&self));
    if (known && known->size == sizeof stat->size) {
        stat->size = pq_load64(known->data);
        return PQ_OK;
    }
    PQ_AUTO_REPLY pq_reply reply = {0};
    PQ_TRY(make_copy(&self, &reply, err));
    stat->size = reply.received;
    /* A body that only the connection's end delimits may have been cut, so it is not remembered. */
    if (pq_reply_header(&reply, "Transfer-Encoding"))
        pq_disk_cache_put(remote->disk, key_of(&self),
                          (pq_bytes){(const uint8_t *)&stat->size, sizeof stat->size});
    return PQ_OK;
}
