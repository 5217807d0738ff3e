#include "reader/page_stream.h"

#include <assert.h>

#include "parquet/encoding/codec.h"
#include "parquet/encoding/decompressor.h"
#include "reader/chunk_private.h"

#define FETCH_BYTES (256 * PQ_KIB)
enum { LEAST_INPUT_BYTES = 16 /* more than any element's header */, SKIP_BYTES = 32 * 1024 };

struct pq_page_stream {
    pq_page_body body;
    pq_decompressor *decompressor; /* NULL if the body is not compressed */
    uint64_t position;

    uint64_t fetched_bytes; /* of which `in` is the end that is still unused */
    pq_blob *owner;
    pq_bytes in;
};

void pq_page_body_decrypt(const pq_page_body *body, const pq_chunk *chunk, uint64_t offset,
                          pq_bytes in, uint8_t *out)
{
    pq_aes_ctr(&chunk->info.key->aes, body->nonce, body->position + offset - body->offset, in, out);
}

pq_status pq_page_body_fetch(const pq_page_body *body, pq_chunk *chunk, uint64_t offset,
                             uint64_t size, const pq_cancel *cancel, pq_blob **owner, pq_bytes *out,
                             pq_error *err)
{
    if (!body->is_encrypted)
        return pq_chunk_fetch(chunk, offset, size, cancel, owner, out, err);
    pq_bytes known = *out, fresh = {0}, before;
    pq_range wanted = {offset + known.size, size - known.size, NULL};
    pq_range read = body->tags ? pq_block_tags_cover(body->tags, wanted) : wanted;
    PQ_AUTO pq_blob *stored = NULL;
    PQ_TRY(pq_chunk_fetch(chunk, read.offset, read.size, cancel, &stored, &fresh, err));
    if (body->tags && !pq_block_tags_match(body->tags, read.offset, fresh))
        return pq_module_fail(&(pq_module){.type = PQ_MODULE_DATA_PAGE}, err);
    pq_take(&fresh, wanted.offset - read.offset, &before);
    fresh.size = PQ_MIN(fresh.size, body->offset + body->stored_bytes - wanted.offset);

    pq_blob *plain;
    PQ_TRY(pq_blob_new(known.size + fresh.size, &plain, err));
    if (known.size)
        memcpy(plain->data, known.data, known.size);
    pq_page_body_decrypt(body, chunk, wanted.offset, fresh, plain->data + known.size);
    pq_release(*owner);
    *owner = plain;
    *out = pq_blob_bytes(plain);
    return PQ_OK;
}

pq_page_stream *pq_page_stream_new(pq_page_body body, const pq_blob *owner, pq_bytes known)
{
    assert(known.size <= body.stored_bytes);
    pq_page_stream *stream = pq_alloc(1, sizeof *stream);
    *stream = (pq_page_stream){
        .body = body, .fetched_bytes = known.size, .owner = pq_retain(owner), .in = known};
    if (body.codec != PQ_UNCOMPRESSED)
        stream->decompressor = pq_decompressor_new(body.codec, body.size, false);
    return stream;
}

void pq_page_stream_free(pq_page_stream *stream)
{
    if (!stream)
        return;
    pq_decompressor_free(stream->decompressor);
    pq_release(stream->owner);
    free(stream);
}

uint64_t pq_page_stream_position(const pq_page_stream *stream)
{
    return stream->position;
}

uint64_t pq_page_stream_file_offset(const pq_page_stream *stream)
{
    return stream->body.offset + stream->fetched_bytes;
}

size_t pq_page_stream_memory_bytes(const pq_page_stream *stream)
{
    return PQ_MAX(stream->owner ? stream->owner->size : 0, FETCH_BYTES) +
           (stream->decompressor ? pq_decompressor_memory_bytes(stream->decompressor) : 0);
}

static pq_status top_up(pq_page_stream *stream, pq_chunk *chunk, const pq_cancel *cancel,
                        pq_error *err)
{
    uint64_t more = PQ_MIN(stream->body.stored_bytes - stream->fetched_bytes, FETCH_BYTES);
    if (!more || stream->in.size >= LEAST_INPUT_BYTES)
        return PQ_OK;
    uint64_t offset = stream->body.offset + stream->fetched_bytes - stream->in.size;
    PQ_TRY(pq_cancel_check(cancel, err));
    PQ_TRY(pq_page_body_fetch(&stream->body, chunk, offset, stream->in.size + more, cancel,
                              &stream->owner, &stream->in, err));
    stream->fetched_bytes = offset + stream->in.size - stream->body.offset;
    return PQ_OK;
}

static pq_status read_uncompressed(pq_page_stream *stream, pq_chunk *chunk, uint8_t *out,
                                   uint64_t size, const pq_cancel *cancel, pq_error *err)
{
    stream->position += size;
    for (pq_bytes part; size; size -= part.size) {
        if (!out && size > stream->in.size) {
            stream->fetched_bytes = stream->position;
            stream->in.size = 0;
            break;
        }
        PQ_TRY(top_up(stream, chunk, cancel, err));
        pq_take(&stream->in, PQ_MIN(size, stream->in.size), &part);
        out = out ? mempcpy(out, part.data, part.size) : NULL;
    }
    return PQ_OK;
}

static pq_status damaged(const pq_page_stream *stream, pq_error *err)
{
    return pq_codec_fail(stream->body.codec, stream->body.stored_bytes, stream->body.size, err);
}

/* Starts again with a decompressor that forgets nothing, and comes back to where it was. */
static pq_status keep_all(pq_page_stream *stream, pq_chunk *chunk, const pq_cancel *cancel,
                          pq_error *err)
{
    uint64_t position = stream->position;
    pq_decompressor_free(stream->decompressor);
    stream->decompressor = pq_decompressor_new(stream->body.codec, stream->body.size, true);
    stream->position = stream->fetched_bytes = stream->in.size = 0;
    return pq_page_stream_read(stream, chunk, NULL, position, cancel, err);
}

/* Makes up to `room` bytes, or at least takes some input; or else finds the data complete. */
static pq_status step(pq_page_stream *stream, pq_chunk *chunk, uint8_t *out, size_t room,
                      const pq_cancel *cancel, size_t *made, bool *ended, pq_error *err)
{
    PQ_TRY(top_up(stream, chunk, cancel, err));
    size_t before = stream->in.size;
    pq_flow flow = pq_decompressor_run(stream->decompressor, &stream->in, out, room, made);
    stream->position += *made;
    *ended = false;
    if (flow == PQ_FLOW_TOO_FAR)
        return keep_all(stream, chunk, cancel, err);

    /* As with a whole page, bytes after the end are an error in all but gzip and brotli. */
    bool used_up = !stream->in.size && stream->fetched_bytes == stream->body.stored_bytes;
    bool may_trail = stream->body.codec == PQ_GZIP || stream->body.codec == PQ_BROTLI;
    *ended =
        flow == PQ_FLOW_COMPLETE && stream->position == stream->body.size && (used_up || may_trail);
    bool stuck = !*made && stream->in.size == before && !*ended;
    return flow == PQ_FLOW_DAMAGED || stuck ? damaged(stream, err) : PQ_OK;
}

/* The last bytes are given only if the data ends with them. */
static pq_status check_end(pq_page_stream *stream, pq_chunk *chunk, const pq_cancel *cancel,
                           pq_error *err)
{
    uint8_t extra;
    size_t made = 0;
    for (bool ended = false; !ended && !made;)
        PQ_TRY(step(stream, chunk, &extra, 1, cancel, &made, &ended, err));
    return made ? damaged(stream, err) : PQ_OK;
}

pq_status pq_page_stream_read(pq_page_stream *stream, pq_chunk *chunk, uint8_t *out, uint64_t size,
                              const pq_cancel *cancel, pq_error *err)
{
    assert(size <= stream->body.size - stream->position);
    if (!stream->decompressor)
        return read_uncompressed(stream, chunk, out, size, cancel, err);
    uint8_t unwanted[SKIP_BYTES];
    bool ended = !size;
    for (size_t done = 0, made; done < size; done += made)
        PQ_TRY(step(stream, chunk, out ? out + done : unwanted,
                    out ? size - done : PQ_MIN(size - done, SKIP_BYTES), cancel, &made, &ended,
                    err));
    return stream->position < stream->body.size || ended ? PQ_OK
                                                         : check_end(stream, chunk, cancel, err);
}

pq_status pq_page_stream_finish(pq_page_stream *stream, pq_chunk *chunk, const pq_cancel *cancel,
                                pq_error *err)
{
    return pq_page_stream_read(stream, chunk, NULL, stream->body.size - stream->position, cancel,
                               err);
}
