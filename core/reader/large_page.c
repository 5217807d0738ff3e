/* Opening a large page: checking it, and reading its front. That is all that comes before the
 * values' own bytes: the levels, and under DELTA_LENGTH_BYTE_ARRAY the lengths. */
#include <assert.h>
#include <libdeflate.h>
#include <utlist.h>

#include "parquet/encoding/decompressor.h"
#include "reader/large_page_private.h"

enum { FIRST_LENGTHS_BYTES = 64 };

bool pq_page_can_split(pq_codec codec, pq_encoding encoding)
{
    return (codec == PQ_UNCOMPRESSED || pq_decompressor_exists(codec)) &&
           (encoding == PQ_PLAIN || encoding == PQ_DELTA_LENGTH_BYTE_ARRAY);
}

static pq_page_body body_of(const pq_page_format *format, const pq_page_header *header,
                            uint64_t offset)
{
    if (format->codec == PQ_UNCOMPRESSED || !(header->is_compressed || format->always_compressed))
        return (pq_page_body){PQ_UNCOMPRESSED, offset, header->compressed_bytes,
                              header->compressed_bytes};
    return (pq_page_body){format->codec, offset, header->compressed_bytes,
                          header->uncompressed_bytes};
}

/* Anything unusual is left to pq_page_open(), which reads it whole or says what is wrong. */
bool pq_page_is_large(const pq_chunk *chunk, const pq_page_header *header)
{
    const pq_field *leaf = chunk->format.leaf;
    pq_page_body body = body_of(&chunk->format, header, 0);
    bool usual_levels = false;
    if (header->type == PQ_DATA_PAGE)
        usual_levels = (!leaf->rep || header->rep_encoding == PQ_RLE) &&
                       (!leaf->def || header->def_encoding == PQ_RLE);
    else if (header->type == PQ_DATA_PAGE_V2)
        usual_levels =
            (uint64_t)header->rep_bytes + header->def_bytes < PQ_MIN(body.stored_bytes, body.size);
    bool usual_type =
        leaf->type.physical == PQ_BYTE_ARRAY ||
        (leaf->type.physical != PQ_BOOLEAN && leaf->type.width && header->encoding == PQ_PLAIN);
    return body.size > chunk->file->runtime->settings.large_page_bytes && usual_levels &&
           usual_type && pq_page_can_split(body.codec, header->encoding);
}

static void destroy(void *object)
{
    pq_large_page *large = object;
    for (pq_stream_slot *slot; (slot = large->slots); free(slot)) {
        DL_DELETE(large->slots, slot);
        pq_page_stream_free(slot->stream);
    }
    pq_array_free(&large->starts);
}

typedef struct {
    pq_chunk *chunk;
    const pq_cancel *cancel;
    pq_page_body body;
    pq_blob *owner;
    pq_bytes known; /* the start of the body, within `owner` */
    pq_page_stream *stream;
    pq_buffer front;
} opening;

static void opening_free(opening *self)
{
    pq_release(self->owner);
    pq_page_stream_free(self->stream);
    pq_buffer_free(&self->front);
}

static pq_status know(opening *self, uint64_t bytes, pq_error *err)
{
    if (self->known.size >= bytes)
        return PQ_OK;
    return pq_chunk_fetch(self->chunk, self->body.offset, bytes, self->cancel, &self->owner,
                          &self->known, err);
}

/* Asks for all of the body, and keeps its start, which will be wanted again. */
static pq_status begin_whole_pass(opening *self, pq_error *err)
{
    pq_chunk_stay_ahead(self->chunk, self->body.offset, self->body.stored_bytes);
    return know(self, PQ_MIN(self->body.stored_bytes, PQ_LARGE_PAGE_BYTES), err);
}

/* The rest of the body has to be asked for again, since the store may not have kept it. */
static pq_status end_whole_pass(const opening *self, pq_status status)
{
    self->chunk->asked_end = self->body.offset + self->known.size;
    return status;
}

/* No row may come from a page whose CRC is wrong, so all but its first bytes are read twice. */
static pq_status check_crc(opening *self, const pq_page_header *header, pq_error *err)
{
    PQ_TRY(begin_whole_pass(self, err));
    uint32_t crc = libdeflate_crc32(0, self->known.data, self->known.size);
    for (uint64_t done = self->known.size; done < self->body.stored_bytes; done += PQ_MIB) {
        PQ_AUTO pq_blob *owner = NULL;
        pq_bytes bytes = {0};
        PQ_TRY(pq_cancel_check(self->cancel, err));
        PQ_TRY(pq_chunk_fetch(self->chunk, self->body.offset + done,
                              PQ_MIN(self->body.stored_bytes - done, PQ_MIB), self->cancel, &owner,
                              &bytes, err));
        crc = libdeflate_crc32(crc, bytes.data, bytes.size);
    }
    return pq_page_check_crc(header, crc, err);
}

/* Nor from one whose codec's own checksum is wrong, so such a page is decompressed twice. */
static pq_status check_codec_checksum(opening *self, pq_error *err)
{
    enum { FRAME_START_BYTES = 16 };
    PQ_TRY(know(self, PQ_MIN(self->body.stored_bytes, FRAME_START_BYTES), err));
    if (!pq_decompressor_has_checksum(self->body.codec, self->known))
        return PQ_OK;
    PQ_TRY(begin_whole_pass(self, err));
    pq_page_stream *stream = pq_page_stream_new(self->body, self->owner, self->known);
    pq_status status = pq_page_stream_finish(stream, self->chunk, self->cancel, err);
    pq_page_stream_free(stream);
    return end_whole_pass(self, status);
}

/* A v2 page's levels are never compressed, so its body starts after them. */
static pq_status take_v2_levels(opening *self, const pq_page_header *header, pq_error *err)
{
    uint64_t bytes = (uint64_t)header->rep_bytes + header->def_bytes;
    pq_bytes levels = {0};
    PQ_TRY(know(self, bytes, err));
    pq_take(&self->known, bytes, &levels);
    pq_buffer_add(&self->front, levels.data, levels.size);
    self->body.offset += bytes;
    self->body.stored_bytes -= bytes;
    self->body.size -= bytes;
    return PQ_OK;
}

static uint64_t bytes_left(const opening *self)
{
    return self->body.size - pq_page_stream_position(self->stream);
}

static pq_status extend_front(opening *self, uint64_t bytes, pq_error *err)
{
    if (bytes > bytes_left(self))
        return pq_fail(err, PQ_CORRUPT, "levels need %llu bytes, but the page has %llu left",
                       (unsigned long long)bytes, (unsigned long long)bytes_left(self));
    return pq_page_stream_read(self->stream, self->chunk, pq_buffer_extend(&self->front, bytes),
                               bytes, self->cancel, err);
}

static pq_status take_v1_levels(opening *self, pq_error *err)
{
    const pq_field *leaf = self->chunk->format.leaf;
    for (int kinds = (leaf->rep > 0) + (leaf->def > 0); kinds; kinds--) {
        PQ_TRY(extend_front(self, sizeof(uint32_t), err));
        PQ_TRY(extend_front(self, pq_load32(self->front.data + self->front.size - sizeof(uint32_t)),
                            err));
    }
    return PQ_OK;
}

/* Nothing says how long the lengths are, so more is read until they end within it. That takes the
 * stream past the first value, and it is of no further use. */
static pq_status take_lengths(opening *self, uint64_t *values_offset, pq_error *err)
{
    size_t first = self->front.size;
    for (uint64_t more = FIRST_LENGTHS_BYTES;; more *= 2) {
        PQ_TRY(extend_front(self, PQ_MIN(more, bytes_left(self)), err));
        pq_bytes read = {self->front.data + first, self->front.size - first}, rest = {0};
        pq_delta lengths;
        bool parsed = pq_delta_start(&lengths, read, err) == PQ_OK &&
                      pq_delta_rest(lengths, &rest, err) == PQ_OK;
        if (!parsed && !bytes_left(self))
            return pq_error_status(err);
        if (parsed && (rest.size || !bytes_left(self))) {
            self->front.size -= rest.size;
            *values_offset = pq_page_stream_position(self->stream) - rest.size;
            pq_page_stream_free(PQ_STEAL(self->stream));
            return PQ_OK;
        }
    }
}

static pq_status read_front(opening *self, const pq_page_header *header, uint64_t *values_offset,
                            pq_error *err)
{
    if (header->has_crc)
        PQ_TRY(end_whole_pass(self, check_crc(self, header, err)));
    if (header->type == PQ_DATA_PAGE_V2)
        PQ_TRY(take_v2_levels(self, header, err));
    if (!header->has_crc)
        PQ_TRY(check_codec_checksum(self, err));
    self->stream = pq_page_stream_new(self->body, self->owner, self->known);
    if (header->type == PQ_DATA_PAGE)
        PQ_TRY(take_v1_levels(self, err));
    *values_offset = pq_page_stream_position(self->stream);
    return header->encoding == PQ_PLAIN ? PQ_OK : take_lengths(self, values_offset, err);
}

static pq_status attach(pq_page *page, opening *self, uint64_t values_offset, pq_error *err)
{
    const pq_type *type = &self->chunk->format.leaf->type;
    pq_large_page *large = page->large = pq_shared_new(sizeof *large, destroy);
    large->body = self->body;
    large->encoding = page->header.encoding;
    large->width = type->physical == PQ_BYTE_ARRAY ? 0 : type->width;
    large->piece_bytes =
        self->chunk->file->runtime->settings.large_page_bytes / PQ_PIECES_IN_A_LARGE_PAGE;
    assert(large->piece_bytes);
    pthread_mutex_init(&large->lock, NULL);
    pq_cond_init(&large->returned);

    pq_piece_start first = {.offset = values_offset};
    pq_levels def = page->def;
    PQ_TRY(pq_delta_start(&first.lengths, page->values, err));
    PQ_TRY(pq_levels_skip(&def, page->header.values, def.greatest, &large->value_count, err));
    pq_array_push(&large->starts, first);
    if (self->stream) {
        pq_stream_slot *slot = pq_alloc(1, sizeof *slot);
        slot->offset = values_offset;
        slot->stream = PQ_STEAL(self->stream);
        DL_APPEND(large->slots, slot);
    }
    return PQ_OK;
}

pq_status pq_large_page_open(pq_chunk *chunk, uint64_t offset, const pq_page_header *header,
                             const pq_blob *owner, pq_bytes known, const pq_cancel *cancel,
                             pq_page **out, pq_error *err)
{
    __attribute__((cleanup(opening_free))) opening self = {
        .chunk = chunk,
        .cancel = cancel,
        .body = body_of(&chunk->format, header, offset),
        .owner = pq_retain(owner),
        .known = {known.data, PQ_MIN(known.size, header->compressed_bytes)},
    };
    uint64_t values_offset;
    PQ_TRY(read_front(&self, header, &values_offset, err));

    /* The front is opened as an uncompressed page of its own. */
    PQ_AUTO pq_blob *front = pq_blob_copy(pq_buffer_bytes(&self.front));
    PQ_AUTO pq_page *page = NULL;
    pq_page_header unchecked = *header;
    unchecked.has_crc = false;
    PQ_TRY(pq_page_open(&(pq_page_format){.leaf = chunk->format.leaf}, &unchecked, front,
                        pq_blob_bytes(front), &page, err));
    page->header = *header;
    PQ_TRY(attach(page, &self, values_offset, err));
    *out = PQ_STEAL(page);
    return PQ_OK;
}

uint64_t pq_large_page_value_count(const pq_large_page *large)
{
    return large->value_count;
}
