#include "writer/compress.h"

#include <libdeflate.h>
#include <snappy-c.h>
#include <zstd.h>

enum { ZSTD_LEVEL = 2, GZIP_LEVEL = 6 };

/* Leaves room under 2 GiB for a header, and for data that grows when it is compressed. */
#define MAX_PAGE_BYTES (1536 * PQ_MIB)

/* Each fills `output`, or gives false. */

static bool compress_zstd(pq_compressor *self, pq_bytes in)
{
    if (!self->zstd && !(self->zstd = ZSTD_createCCtx()))
        return false;
    size_t room = ZSTD_compressBound(in.size);
    size_t size = ZSTD_compressCCtx(self->zstd, pq_buffer_room(&self->output, room), room, in.data,
                                    in.size, ZSTD_LEVEL);
    self->output.size = ZSTD_isError(size) ? 0 : size;
    return self->output.size != 0;
}

static bool compress_gzip(pq_compressor *self, pq_bytes in)
{
    if (!self->deflate && !(self->deflate = libdeflate_alloc_compressor(GZIP_LEVEL)))
        return false;
    size_t room = libdeflate_gzip_compress_bound(self->deflate, in.size);
    uint8_t *into = pq_buffer_room(&self->output, room);
    self->output.size = libdeflate_gzip_compress(self->deflate, in.data, in.size, into, room);
    return self->output.size != 0;
}

static bool compress_snappy(pq_compressor *self, pq_bytes in)
{
    size_t size = snappy_max_compressed_length(in.size);
    char *into = (char *)pq_buffer_room(&self->output, size);
    if (snappy_compress((const char *)in.data, in.size, into, &size) != SNAPPY_OK)
        return false;
    self->output.size = size;
    return true;
}

static bool (*const codecs[])(pq_compressor *self, pq_bytes in) = {
    [PQ_SNAPPY] = compress_snappy,
    [PQ_GZIP] = compress_gzip,
    [PQ_ZSTD] = compress_zstd,
};

pq_status pq_compress(pq_compressor *compressor, pq_bytes in, pq_bytes *out, pq_error *err)
{
    pq_codec codec = compressor->codec;
    if (in.size > MAX_PAGE_BYTES)
        return pq_fail(err, PQ_LIMIT, "a page of %zu bytes is over the limit of 1536 MiB", in.size);
    if (!in.data)
        in = pq_bytes_of("");
    *out = in;
    if (codec == PQ_UNCOMPRESSED)
        return PQ_OK;
    if ((size_t)codec >= PQ_COUNT(codecs) || !codecs[codec])
        return pq_fail(err, PQ_INVALID, "%s can be read but not written", pq_codec_name(codec));
    compressor->output.size = 0;
    if (!codecs[codec](compressor, in))
        return pq_fail(err, PQ_LIMIT, "out of memory while compressing %zu bytes", in.size);
    *out = pq_buffer_bytes(&compressor->output);
    return PQ_OK;
}

void pq_compressor_free(pq_compressor *compressor)
{
    ZSTD_freeCCtx(compressor->zstd);
    libdeflate_free_compressor(compressor->deflate);
    pq_buffer_free(&compressor->output);
}
