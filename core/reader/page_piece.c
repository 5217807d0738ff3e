/* Decoding a piece of a large page. It ends with the first value that brings it to `piece_bytes`,
 * so a page is always cut at the same places. */
#include <assert.h>

#include "reader/large_page_private.h"

enum { MOST_ARRAYS = 64 * 1024, USUAL_OVERHANG_BYTES = 16 * 1024 };

typedef struct {
    const pq_large_page *large;
    pq_page_stream *stream;
    pq_chunk *chunk;
    const pq_cancel *cancel;
    pq_page_piece *piece;
    uint64_t most_values;
} reading;

static void destroy(void *object)
{
    pq_page_piece *piece = object;
    pq_buffer_free(&piece->bytes);
    pq_array_free(&piece->arrays);
}

static uint64_t bytes_left(const reading *self)
{
    return self->large->body.size - pq_page_stream_position(self->stream);
}

/* Reads until the piece has `size` bytes. */
static pq_status extend_to(reading *self, uint64_t size, pq_error *err)
{
    pq_page_piece *piece = self->piece;
    uint64_t more = size - PQ_MIN(size, piece->bytes.size);
    if (more > bytes_left(self))
        return pq_fail(err, PQ_CORRUPT, "%s data ends before value %llu of the page",
                       pq_encoding_name(self->large->encoding),
                       (unsigned long long)(piece->first + piece->count));
    return more
               ? pq_page_stream_read(self->stream, self->chunk,
                                     pq_buffer_extend(&piece->bytes, more), more, self->cancel, err)
               : PQ_OK;
}

static pq_status read_fixed(reading *self, pq_error *err)
{
    uint64_t width = self->large->width;
    self->piece->count = PQ_MIN((self->large->piece_bytes + width - 1) / width, self->most_values);
    return extend_to(self, self->piece->count * width, err);
}

/* Each value has its length before it. */
static pq_status read_plain_arrays(reading *self, pq_error *err)
{
    pq_page_piece *piece = self->piece;
    pq_buffer_room(&piece->bytes, self->large->piece_bytes + USUAL_OVERHANG_BYTES);
    PQ_TRY(extend_to(self, PQ_MIN(self->large->piece_bytes, bytes_left(self)), err));
    for (uint64_t end = 0; end < self->large->piece_bytes && piece->count < self->most_values;) {
        piece->count++;
        if (end + sizeof(uint32_t) > piece->bytes.size)
            PQ_TRY(extend_to(self, end + sizeof(uint32_t), err));
        size_t size = pq_load32(piece->bytes.data + end);
        end += sizeof(uint32_t) + size;
        if (end > piece->bytes.size)
            PQ_TRY(extend_to(self, end, err));
        pq_array_push(&piece->arrays, (pq_bytes){NULL, size});
    }
    return PQ_OK;
}

static pq_status read_delta_arrays(reading *self, pq_delta lengths, pq_error *err)
{
    pq_page_piece *piece = self->piece;
    uint64_t end = 0;
    while (end < self->large->piece_bytes &&
           piece->count < PQ_MIN(self->most_values, MOST_ARRAYS)) {
        uint32_t size;
        PQ_TRY(pq_delta_read(&lengths, 1, sizeof size, &size, err));
        pq_array_push(&piece->arrays, (pq_bytes){NULL, size});
        piece->count++;
        end += size;
    }
    pq_buffer_room(&piece->bytes, 0); /* even empty values have their slack */
    return extend_to(self, end, err);
}

/* The bytes may move while they grow, so the values point at them only now. */
static void point_arrays(pq_page_piece *piece, size_t gap_bytes)
{
    const uint8_t *at = piece->bytes.data;
    PQ_EACH (array, &piece->arrays) {
        array->data = at + gap_bytes;
        at = array->data + array->size;
    }
}

pq_status pq_page_piece_read(const pq_large_page *large, pq_piece_start start,
                             pq_page_stream *stream, pq_chunk *chunk, const pq_cancel *cancel,
                             pq_page_piece **out, pq_error *err)
{
    assert(pq_page_stream_position(stream) == start.offset && start.value < large->value_count);
    PQ_AUTO pq_page_piece *piece = pq_shared_new(sizeof *piece, destroy);
    piece->first = start.value;
    piece->offset = start.offset;
    piece->stored.offset = pq_page_stream_file_offset(stream);
    reading self = {large, stream, chunk, cancel, piece, large->value_count - start.value};
    bool plain = large->encoding == PQ_PLAIN;
    PQ_TRY(large->width ? read_fixed(&self, err)
           : plain      ? read_plain_arrays(&self, err)
                        : read_delta_arrays(&self, start.lengths, err));
    if (piece->count == self.most_values)
        PQ_TRY(pq_page_stream_finish(stream, chunk, cancel, err));
    uint64_t stored_end = pq_page_stream_file_offset(stream); /* lower, if it started again */
    piece->stored.size = stored_end - PQ_MIN(stored_end, piece->stored.offset);
    point_arrays(piece, plain ? sizeof(uint32_t) : 0);
    piece->values = large->width ? (void *)piece->bytes.data : (void *)piece->arrays.items;
    *out = PQ_STEAL(piece);
    return PQ_OK;
}

pq_piece_start pq_page_piece_next(const pq_large_page *large, pq_piece_start start,
                                  const pq_page_piece *piece)
{
    start.value += piece->count;
    start.offset += piece->bytes.size;
    uint32_t passed[256];
    pq_error never; /* the piece was made from these same lengths */
    for (uint64_t left = piece->count, step; left && large->encoding != PQ_PLAIN; left -= step) {
        step = PQ_MIN(left, PQ_COUNT(passed));
        if (pq_delta_read(&start.lengths, step, sizeof *passed, passed, &never) != PQ_OK)
            break;
    }
    return start;
}
