#include "parquet/encoding/decompressor.h"

#include <brotli/decode.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "parquet/encoding/lz_output.h"

/* LZ4 can copy from no further back, and of snappy's writers only some in Go do. */
#define HISTORY_BYTES (64 * PQ_KIB)
#define OUTPUT_BYTES (256 * PQ_KIB)
#define USUAL_BROTLI_BYTES (4 * PQ_MIB)
enum { ANY_ZLIB_HEADER = MAX_WBITS + 32 };

struct pq_decompressor {
    pq_codec codec;
    size_t size;
    bool started, complete;

    ZSTD_DCtx *zstd;
    BrotliDecoderState *brotli;
    z_stream zlib;

    pq_lz_output output;
    uint8_t *unread; /* in the output */
    bool has_forgotten;
};

bool pq_decompressor_exists(pq_codec codec)
{
    return codec == PQ_SNAPPY || codec == PQ_GZIP || codec == PQ_BROTLI || codec == PQ_ZSTD ||
           codec == PQ_LZ4_RAW;
}

bool pq_decompressor_has_checksum(pq_codec codec, pq_bytes start)
{
    enum { ZSTD_DESCRIPTOR_AT = 4, ZSTD_CHECKSUM_FLAG = 1 << 2 };
    return codec == PQ_GZIP || (codec == PQ_ZSTD && start.size > ZSTD_DESCRIPTOR_AT &&
                                start.data[ZSTD_DESCRIPTOR_AT] & ZSTD_CHECKSUM_FLAG);
}

pq_decompressor *pq_decompressor_new(pq_codec codec, size_t size, bool keeps_all)
{
    pq_decompressor *self = pq_alloc(1, sizeof *self);
    self->codec = codec;
    self->size = size;
    if (codec == PQ_ZSTD) {
        self->zstd = ZSTD_createDCtx();
        if (self->zstd) /* A whole page is taken whatever its window, so this is too. */
            ZSTD_DCtx_setParameter(self->zstd, ZSTD_d_windowLogMax,
                                   ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    } else if (codec == PQ_BROTLI) {
        self->brotli = BrotliDecoderCreateInstance(NULL, NULL, NULL);
    } else if (codec == PQ_GZIP) {
        inflateInit2(&self->zlib, ANY_ZLIB_HEADER); /* if it fails, so does inflate() */
    } else {
        size_t bytes = OUTPUT_BYTES + (keeps_all ? size : 0);
        self->unread = pq_realloc(NULL, bytes + PQ_SLACK, 1);
        self->output =
            (pq_lz_output){.start = self->unread, .out = self->unread, .end = self->unread + bytes};
    }
    return self;
}

void pq_decompressor_free(pq_decompressor *self)
{
    if (!self)
        return;
    ZSTD_freeDCtx(self->zstd);
    BrotliDecoderDestroyInstance(self->brotli);
    inflateEnd(&self->zlib);
    free(self->output.start);
    free(self);
}

size_t pq_decompressor_memory_bytes(const pq_decompressor *self)
{
    switch (self->codec) {
    case PQ_ZSTD: /* a window that is larger than the data is never touched */
        return PQ_MIN(ZSTD_sizeof_DCtx(self->zstd), self->size + PQ_MIB);
    case PQ_BROTLI: return USUAL_BROTLI_BYTES;
    case PQ_GZIP: return HISTORY_BYTES;
    default: return (size_t)(self->output.end - self->output.start);
    }
}

static pq_flow run_zstd(pq_decompressor *self, pq_bytes *in, void *out, size_t room, size_t *made)
{
    ZSTD_inBuffer from = {in->data, in->size, 0};
    ZSTD_outBuffer to = {out, room, 0};
    if (!self->zstd)
        return PQ_FLOW_DAMAGED;
    size_t hint = ZSTD_decompressStream(self->zstd, &to, &from);
    pq_take(in, from.pos, &(pq_bytes){0});
    *made = to.pos;
    return ZSTD_isError(hint) ? PQ_FLOW_DAMAGED : hint ? PQ_FLOW_MIDWAY : PQ_FLOW_COMPLETE;
}

static pq_flow run_brotli(pq_decompressor *self, pq_bytes *in, uint8_t *out, size_t room,
                          size_t *made)
{
    size_t left = room;
    if (!self->brotli)
        return PQ_FLOW_DAMAGED;
    BrotliDecoderResult result =
        BrotliDecoderDecompressStream(self->brotli, &in->size, &in->data, &left, &out, NULL);
    *made = room - left;
    if (result == BROTLI_DECODER_RESULT_ERROR)
        return PQ_FLOW_DAMAGED;
    return result == BROTLI_DECODER_RESULT_SUCCESS ? PQ_FLOW_COMPLETE : PQ_FLOW_MIDWAY;
}

/* This is zlib's, since libdeflate takes only whole members. A page may hold several. */
static pq_flow run_gzip(pq_decompressor *self, pq_bytes *in, uint8_t *out, size_t room,
                        size_t *made)
{
    z_stream *z = &self->zlib;
    if (self->complete)
        inflateReset(z);
    z->next_in = in->data;
    z->avail_in = (uInt)in->size;
    z->next_out = out;
    z->avail_out = (uInt)room;
    int result = inflate(z, Z_NO_FLUSH);
    *in = (pq_bytes){z->next_in, z->avail_in};
    *made = room - z->avail_out;
    if (result == Z_STREAM_END)
        return PQ_FLOW_COMPLETE;
    return result == Z_OK || result == Z_BUF_ERROR ? PQ_FLOW_MIDWAY : PQ_FLOW_DAMAGED;
}

static void slide(pq_decompressor *self)
{
    pq_lz_output *output = &self->output;
    memmove(output->start, output->out - HISTORY_BYTES, HISTORY_BYTES);
    self->unread = output->out = output->start + HISTORY_BYTES;
    self->has_forgotten = true;
}

static pq_flow run_lz(pq_decompressor *self, pq_bytes *in, uint8_t *out, size_t room, size_t *made)
{
    pq_lz_output *output = &self->output;
    bool snappy = self->codec == PQ_SNAPPY;
    uint64_t stated;
    if (snappy && !self->started && (!pq_take_varint(in, &stated) || stated != self->size))
        return PQ_FLOW_DAMAGED;
    self->started = true;
    if (self->unread == output->end)
        slide(self);
    bool could_end = snappy ? pq_snappy_fill(output, in) : pq_lz4_fill(output, in);
    *made = PQ_MIN(room, (size_t)(output->out - self->unread));
    memcpy(out, self->unread, *made);
    self->unread += *made;
    if (!*made && !pq_lz_output_reaches(output))
        return self->has_forgotten && snappy ? PQ_FLOW_TOO_FAR : PQ_FLOW_DAMAGED;
    return could_end && self->unread == output->out ? PQ_FLOW_COMPLETE : PQ_FLOW_MIDWAY;
}

pq_flow pq_decompressor_run(pq_decompressor *self, pq_bytes *in, uint8_t *out, size_t room,
                            size_t *made)
{
    *made = 0;
    if (self->complete && !in->size)
        return PQ_FLOW_COMPLETE;
    pq_flow flow;
    switch (self->codec) {
    case PQ_ZSTD: flow = run_zstd(self, in, out, room, made); break;
    case PQ_BROTLI: flow = run_brotli(self, in, out, room, made); break;
    case PQ_GZIP: flow = run_gzip(self, in, out, room, made); break;
    default: flow = run_lz(self, in, out, room, made);
    }
    self->complete = flow == PQ_FLOW_COMPLETE;
    return flow;
}
