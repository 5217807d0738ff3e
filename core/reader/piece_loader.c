/* Finding a piece of a large page in the cache, or making it.
 *
 * A page can be decompressed only front to back. So its readers share its streams: a piece is made
 * by the stream that stands nearest before it, and the pieces that the stream passes on the way go
 * to the cache, for the reader just behind. A reader that is behind every stream starts another. */
#include <assert.h>
#include <utlist.h>

#include "reader/large_page_private.h"

typedef struct {
    pq_chunk *chunk;
    const pq_located_page *page;
    pq_large_page *large;
    const pq_cancel *cancel;
    size_t number;
    pq_piece_start start;
    bool on_the_way; /* to a later piece */
    bool loaded;     /* and not found in the cache */
} request;

static pq_status pin_piece(request r, pq_pin **out, pq_error *err);

/* The lock is held. */
static pq_stream_slot *nearest_before(const pq_large_page *large, uint64_t offset)
{
    pq_stream_slot *slot, *nearest = NULL;
    DL_FOREACH (large->slots, slot)
        if (slot->offset <= offset && (!nearest || slot->offset >= nearest->offset))
            nearest = slot;
    return nearest;
}

/* The first piece that the nearest stream would pass on its way to this one. */
static size_t first_on_the_way(const request *r)
{
    PQ_LOCK(&r->large->lock);
    const pq_stream_slot *slot = nearest_before(r->large, r->start.offset);
    size_t number = r->number;
    while (number && (!slot || r->large->starts.items[number - 1].offset >= slot->offset))
        number--;
    return number;
}

static pq_status catch_up(const request *r, pq_error *err)
{
    request passed = *r;
    passed.on_the_way = true;
    for (passed.number = first_on_the_way(r); passed.number < r->number; passed.number++) {
        pq_pin *pin;
        PQ_TRY(pin_piece(passed, &pin, err));
        pq_pin_pass(pin);
    }
    return PQ_OK;
}

/* There may be a stream for each reader, and one more for a reader who has paused. */
static pq_stream_slot *vacant_slot(pq_large_page *large, size_t readers)
{
    size_t count = 0;
    pq_stream_slot *slot, *oldest = NULL;
    DL_FOREACH (large->slots, slot) {
        oldest = oldest || slot->busy ? oldest : slot;
        count++;
    }
    if (oldest && count > readers) {
        pq_page_stream_free(PQ_STEAL(oldest->stream));
        return oldest;
    }
    slot = pq_alloc(1, sizeof *slot);
    DL_APPEND(large->slots, slot);
    return slot;
}

static pq_status take_slot(const request *r, pq_stream_slot **out, pq_error *err)
{
    pq_large_page *large = r->large;
    PQ_LOCK(&large->lock);
    while ((*out = nearest_before(large, r->start.offset)) && (*out)->busy)
        PQ_TRY(pq_cancel_wait(r->cancel, &large->returned, &large->lock, err));
    if (!*out)
        *out = vacant_slot(large, pq_pin_count(r->page->pin));
    (*out)->busy = true;
    (*out)->offset = r->start.offset;
    return PQ_OK;
}

/* Gives the memory that the page's streams now take. */
static size_t return_slot(pq_large_page *large, pq_stream_slot *slot, bool is_spent)
{
    PQ_LOCK(&large->lock);
    pq_cond_wake(&large->returned);
    DL_DELETE(large->slots, slot);
    if (is_spent) {
        pq_page_stream_free(slot->stream);
        free(slot);
    } else {
        slot->busy = false;
        slot->offset = pq_page_stream_position(slot->stream);
        slot->memory_bytes = pq_page_stream_memory_bytes(slot->stream);
        DL_APPEND(large->slots, slot);
    }
    size_t bytes = 0;
    DL_FOREACH (large->slots, slot)
        bytes += slot->memory_bytes;
    return bytes;
}

static pq_status read_piece(const request *r, pq_stream_slot *slot, pq_page_piece **out,
                            pq_error *err)
{
    if (!slot->stream)
        slot->stream = pq_page_stream_new(r->large->body, NULL, (pq_bytes){0});
    /* A stream that is cancelled midway is lost, and a local one makes a piece quickly. */
    const pq_cancel *cancel = r->chunk->file->io.round_trips ? r->cancel : NULL;
    uint64_t gap = r->start.offset - pq_page_stream_position(slot->stream);
    PQ_TRY(pq_page_stream_read(slot->stream, r->chunk, NULL, gap,
                               gap > PQ_LARGE_PAGE_BYTES ? r->cancel : cancel, err));
    return pq_page_piece_read(r->large, r->start, slot->stream, r->chunk, cancel, out, err);
}

static pq_status load_piece(void *context, pq_pin *pin, void **object, pq_error *err)
{
    request *r = context;
    r->loaded = true;
    if (!r->on_the_way && r->large->body.codec != PQ_UNCOMPRESSED)
        PQ_TRY(catch_up(r, err));
    pq_pin_mark_costly(pin);
    pq_pin_resize(pin, r->large->piece_bytes);
    pq_stream_slot *slot;
    PQ_TRY(take_slot(r, &slot, err));
    pq_page_piece *piece = NULL;
    pq_status status = read_piece(r, slot, &piece, err);
    bool is_spent = !piece || piece->first + piece->count == r->large->value_count;
    pq_pin_resize(r->page->pin,
                  r->page->page->memory_bytes + return_slot(r->large, slot, is_spent));
    if (piece)
        pq_pin_resize(pin, piece->bytes.capacity + piece->arrays.capacity * sizeof(pq_bytes));
    *object = piece;
    return status;
}

static pq_piece_start start_of(pq_large_page *large, size_t number)
{
    PQ_LOCK(&large->lock);
    return large->starts.items[number];
}

static pq_status pin_piece(request r, pq_pin **out, pq_error *err)
{
    r.start = start_of(r.large, r.number);
    r.loaded = false;
    bool is_first = pq_chunk_reach(r.chunk, r.page->offset + 1 + r.number);
    PQ_TRY(pq_cancel_check(r.cancel, err));
    PQ_TRY(pq_chunk_pin(r.chunk, r.page->offset, PQ_FIRST_PIECE + r.number, load_piece, &r,
                        r.cancel, out, err));
    const pq_page_piece *piece = pq_pin_object(*out);
    assert(piece->first == r.start.value && piece->offset == r.start.offset);
    if (is_first && !r.loaded)
        pq_object_forgo(r.chunk->file->object, piece->stored);
    PQ_LOCK(&r.large->lock);
    if (r.large->starts.count == r.number + 1)
        pq_array_push(&r.large->starts, pq_page_piece_next(r.large, r.start, piece));
    return PQ_OK;
}

/* The last piece that is known to start at or before a value. */
static size_t last_start_before(pq_large_page *large, uint64_t value)
{
    PQ_LOCK(&large->lock);
    size_t low = 0;
    for (size_t high = large->starts.count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        if (large->starts.items[middle].value <= value)
            low = middle;
        else
            high = middle;
    }
    return low;
}

pq_status pq_large_page_find(pq_chunk *chunk, const pq_located_page *page, uint64_t value,
                             const pq_cancel *cancel, pq_pin **out, pq_error *err)
{
    request r = {.chunk = chunk, .page = page, .large = page->page->large, .cancel = cancel};
    assert(value < r.large->value_count);
    for (;; pq_pin_pass(PQ_STEAL(*out))) {
        r.number = last_start_before(r.large, value);
        PQ_TRY(pin_piece(r, out, err));
        const pq_page_piece *piece = pq_pin_object(*out);
        if (value < piece->first + piece->count)
            return PQ_OK;
    }
}
