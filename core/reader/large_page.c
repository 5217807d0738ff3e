/* Opening a large page, by reading its front. That is all that comes before the values' own
 * bytes: the levels, and under DELTA_LENGTH_BYTE_ARRAY the lengths. */
#include <assert.h>
#include <utlist.h>

#include "parquet/encoding/decompressor.h"
#include "reader/encrypted_page.h"
#include "reader/large_page_private.h"

enum { FIRST_LENGTHS_BYTES = 64 };

bool pq_page_can_split(pq_codec codec, pq_encoding encoding)
{
    return (codec == PQ_UNCOMPRESSED || pq_decompressor_exists(codec)) &&
           (encoding == PQ_PLAIN || encoding == PQ_DELTA_LENGTH_BYTE_ARRAY);
}

/* Its sizes leave out the frame of an encrypted page. */
static pq_page_body body_of(const pq_chunk *chunk, const pq_page_header *header, uint64_t offset)
{
    const pq_page_format *format = &chunk->format;
    uint32_t stored_bytes =
        (chunk->info.key ? pq_decrypted_header(chunk, header) : *header).compressed_bytes;
    bool is_compressed =
        format->codec != PQ_UNCOMPRESSED && (header->is_compressed || format->always_compressed);
    return (pq_page_body){.codec = is_compressed ? format->codec : PQ_UNCOMPRESSED,
                          .offset = offset,
                          .stored_bytes = stored_bytes,
                          .size = is_compressed ? header->uncompressed_bytes : stored_bytes};
}

/* Anything unusual is left to pq_page_open(), which reads it whole or says what is wrong. */
bool pq_page_is_large(const pq_chunk *chunk, const pq_page_header *header)
{
    const pq_field *leaf = chunk->format.leaf;
    pq_page_body body = body_of(chunk, header, 0);
    bool usual_levels = false;
    if (header->type == PQ_DATA_PAGE)
        usual_levels = (!leaf->rep || header->rep_encoding == PQ_RLE) &&
                       (!leaf->def || header->def_encoding == PQ_RLE);
    else if (header->type == PQ_DATA_PAGE_V2)
        usual_levels = pq_page_level_bytes(header) < PQ_MIN(body.stored_bytes, body.size);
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
    pq_release(large->body.tags);
}

static void opening_free(pq_page_opening *self)
{
    pq_release(self->owner);
    pq_page_stream_free(self->stream);
    pq_buffer_free(&self->front);
    pq_release(self->body.tags);
}

static uint64_t bytes_left(const pq_page_opening *self)
{
    return self->body.size - pq_page_stream_position(self->stream);
}

static pq_status extend_front(pq_page_opening *self, uint64_t bytes, pq_error *err)
{
    if (bytes > bytes_left(self))
        return pq_fail(err, PQ_CORRUPT, "levels need %llu bytes, but the page has %llu left",
                       (unsigned long long)bytes, (unsigned long long)bytes_left(self));
    return pq_page_stream_read(self->stream, self->chunk, pq_buffer_extend(&self->front, bytes),
                               bytes, self->cancel, err);
}

static pq_status take_v1_levels(pq_page_opening *self, pq_error *err)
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
static pq_status take_lengths(pq_page_opening *self, uint64_t *values_offset, pq_error *err)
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

static pq_status read_front(pq_page_opening *self, const pq_page_header *header,
                            uint64_t *values_offset, pq_error *err)
{
    PQ_TRY(pq_large_page_check(self, header, err));
    self->stream = pq_page_stream_new(self->body, self->owner, self->known);
    if (header->type == PQ_DATA_PAGE)
        PQ_TRY(take_v1_levels(self, err));
    *values_offset = pq_page_stream_position(self->stream);
    return header->encoding == PQ_PLAIN ? PQ_OK : take_lengths(self, values_offset, err);
}

static pq_status attach(pq_page *page, pq_page_opening *self, uint64_t values_offset, pq_error *err)
{
    const pq_type *type = &self->chunk->format.leaf->type;
    pq_large_page *large = page->large = pq_shared_new(sizeof *large, destroy);
    large->body = self->body;
    pq_retain(large->body.tags);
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
    __attribute__((cleanup(opening_free))) pq_page_opening self = {
        .chunk = chunk,
        .cancel = cancel,
        .body = body_of(chunk, header, offset),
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
