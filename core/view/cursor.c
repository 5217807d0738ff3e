/* From morsels to batches: the sieve says which rows, and a reader for each leaf supplies them. A
 * batch never crosses a page of any leaf, so its values are used where they lie. */
#include "view/leaf_reader.h"
#include "view/stencil.h"

/* How a column comes of its readers' vectors, which for most is as they are. A reacher's leaves are
 * fewer than its inputs, or as many, so they take the places of the last. */
typedef struct {
    const pq_reached *bound;
    pq_reacher *reacher; /* or NULL */
    size_t first_reader, first_leaf;
} column_maker;

struct pq_cursor {
    size_t first, count;
    pq_sieve sieve;
    pq_stencil stencil;
    bool backwards, has_sifted, started;
    uint64_t starting_ms;

    pq_bound_part *part;
    size_t group; /* whose small chunks have been read, or SIZE_MAX */
    uint64_t generation;
    pq_batch_column *columns;
    column_maker *makers;
    pq_vector *vectors;      /* one for each reader */
    pq_leaf_reader *readers; /* kept, with their buffers, from part to part */
    size_t reader_count, column_count;
    PQ_ARRAY(uint32_t) selection;
};

pq_cursor *pq_cursor_new(size_t first, size_t count)
{
    pq_cursor *cursor = pq_alloc(1, sizeof *cursor);
    cursor->first = first;
    cursor->count = count;
    return cursor;
}

uint64_t pq_cursor_starting_ms(const pq_cursor *cursor)
{
    return cursor->starting_ms;
}

void pq_cursor_reverse(pq_cursor *cursor)
{
    cursor->backwards = true;
}

static void resize_readers(pq_cursor *cursor, size_t count)
{
    for (size_t i = count; i < cursor->reader_count; i++)
        pq_leaf_reader_free(&cursor->readers[i]);
    cursor->readers = pq_realloc(cursor->readers, count, sizeof *cursor->readers);
    cursor->vectors = pq_realloc(cursor->vectors, count, sizeof *cursor->vectors);
    for (size_t i = cursor->reader_count; i < count; i++)
        cursor->readers[i] = (pq_leaf_reader){0};
    cursor->reader_count = count;
}

static void free_reachers(pq_cursor *cursor)
{
    for (size_t i = 0; i < cursor->column_count; i++)
        pq_reacher_free(cursor->makers[i].reacher);
}

void pq_cursor_reset(pq_cursor *cursor)
{
    free_reachers(cursor);
    resize_readers(cursor, 0);
    pq_sieve_free(&cursor->sieve);
    pq_stencil_free(&cursor->stencil);
    pq_array_free(&cursor->selection);
    pq_release(cursor->part);
    free(cursor->readers);
    free(cursor->vectors);
    free(cursor->columns);
    free(cursor->makers);
    *cursor = (pq_cursor){.first = cursor->first,
                          .count = cursor->count,
                          .backwards = cursor->backwards,
                          .starting_ms = cursor->starting_ms,
                          .generation = cursor->generation};
}

void pq_cursor_free(pq_cursor *cursor)
{
    if (cursor)
        pq_cursor_reset(cursor);
    free(cursor);
}

static void bind(pq_cursor *cursor, pq_bound_part *part)
{
    free_reachers(cursor);
    const pq_reached *bound = part->columns ? part->columns + cursor->first : NULL;
    cursor->column_count = bound ? cursor->count : 0;
    size_t readers = 0, count;
    for (size_t i = 0; i < cursor->column_count; i++, readers += count)
        pq_reached_sources(&bound[i], &count);
    resize_readers(cursor, readers);
    cursor->columns = pq_realloc(cursor->columns, cursor->column_count, sizeof *cursor->columns);
    cursor->makers = pq_realloc(cursor->makers, cursor->column_count, sizeof *cursor->makers);

    for (size_t i = 0, at = 0; i < cursor->column_count; i++, at += count) {
        const pq_origin *sources = pq_reached_sources(&bound[i], &count);
        for (size_t n = 0; n < count; n++)
            pq_leaf_reader_bind(&cursor->readers[at + n], part, &sources[n]);
        const pq_field *field = bound[i].binding.field;
        size_t first_leaf = at + count - field->leaf_count;
        cursor->columns[i] = (pq_batch_column){field, cursor->vectors + first_leaf};
        cursor->makers[i] = (column_maker){
            &bound[i], bound[i].plan ? pq_reacher_new(bound[i].plan) : NULL, at, first_leaf};
    }
    pq_release(cursor->part);
    cursor->part = pq_retain(part);
    cursor->group = SIZE_MAX;
    cursor->generation++;
}

/* With no offset index, a chunk is read from its start. It is asked for in strides, which double up
 * to a sixteenth of it, or else each match would cost a request for the few pages since the last.
 */
static uint64_t end_to_ask_for(const pq_segment *segment, const pq_chunk *chunk, uint64_t row)
{
    if (pq_chunk_info_of(chunk)->offset_index.size > 0)
        return row + 1;
    uint64_t stride = 1;
    while (stride <= PQ_MIN(row / 2, segment->rows / 32))
        stride *= 2;
    return PQ_MIN(row - row % stride + stride, segment->rows);
}

/* The pages that hold a match are asked for together, so that they cost one round trip. */
static void ask_for_pages(const pq_cursor *cursor, const pq_segment *segment, uint64_t row)
{
    PQ_AUTO_ARRAY pq_ranges ranges = {0};
    for (const pq_leaf_reader *self = cursor->readers;
         self < cursor->readers + cursor->reader_count; self++) {
        if (!self->column || self->slot < segment->part->filter_slot_count)
            continue;
        pq_chunk *chunk = segment->chunks[self->slot];
        if (!pq_column_holds(self->column, chunk, row))
            pq_chunk_ask_for(chunk, row, end_to_ask_for(segment, chunk, row), &ranges);
    }
    pq_bound_part_prefetch(segment->part, &ranges);
}

/* A system call for each small chunk would cost more than decoding it. */
static void read_small_chunks(pq_cursor *cursor, const pq_segment *segment, const pq_cancel *cancel)
{
    PQ_AUTO_ARRAY PQ_ARRAY(pq_chunk *) chunks = {0};
    for (size_t i = 0; i < cursor->reader_count; i++)
        if (cursor->readers[i].column)
            pq_array_push(&chunks, segment->chunks[cursor->readers[i].slot]);
    pq_chunks_read_together(chunks.items, chunks.count, cancel);
    cursor->group = segment->group;
}

typedef struct {
    const pq_cursor *cursor;
    const pq_segment *segment;
    uint64_t row;
    const pq_cancel *cancel;
} destination;

static pq_status seek_leaf(void *context, size_t index, pq_error *err)
{
    const destination *to = context;
    const pq_cursor *cursor = to->cursor;
    pq_leaf_reader *self =
        &cursor->readers[cursor->backwards ? cursor->reader_count - 1 - index : index];
    self->ready = UINT64_MAX;
    if (!self->column)
        return PQ_OK;
    return pq_column_seek(self->column, to->segment->chunks[self->slot], to->row, to->cancel,
                          &self->ready, err);
}

/* Lowers `*rows` to what every leaf has ready. The first seek loads a page of every leaf, which is
 * most of what `head` waits for, so idle threads help with it where they need not wait. */
static pq_status seek(pq_cursor *cursor, const pq_segment *segment, uint64_t row,
                      const pq_cancel *cancel, uint64_t *rows, pq_error *err)
{
    const pq_file *file = segment->part->file;
    if (file->io.round_trips && segment->part->filter_slot_count)
        ask_for_pages(cursor, segment, row);
    if (!file->io.round_trips && cursor->group != segment->group)
        read_small_chunks(cursor, segment, cancel);

    destination to = {cursor, segment, row, cancel};
    uint64_t since_ms = cursor->started ? 0 : pq_clock_ms();
    if (cursor->started || file->io.round_trips)
        for (size_t i = 0; i < cursor->reader_count; i++)
            PQ_TRY(seek_leaf(&to, i, err));
    else
        PQ_TRY(pq_pool_for(file->runtime->scan_pool, cursor->reader_count, seek_leaf, &to, err));
    if (!cursor->started)
        cursor->starting_ms += pq_clock_ms() - since_ms;
    cursor->started = true;

    for (size_t i = 0; i < cursor->reader_count; i++)
        *rows = PQ_MIN(*rows, cursor->readers[i].ready);
    return PQ_OK;
}

/* Puts in the batch the matches that lie within `rows` of the first, and says how many rows there
 * are from the first to the last. */
static uint64_t choose(pq_cursor *cursor, const pq_matches *matches, uint64_t rows, pq_batch *batch)
{
    batch->rows = PQ_MIN(matches->count, rows);
    if (!matches->offsets || matches->offsets[batch->rows - 1] - matches->offsets[0] < batch->rows)
        return batch->rows;

    cursor->selection.count = 0;
    uint32_t *selection = pq_array_extend(&cursor->selection, batch->rows);
    size_t count = 0;
    for (; count < batch->rows && matches->offsets[count] - matches->offsets[0] < rows; count++)
        selection[count] = matches->offsets[count] - matches->offsets[0];
    batch->rows = count;
    batch->selection = selection;
    return selection[count - 1] + 1;
}

static pq_status make_column(pq_cursor *cursor, const column_maker *maker, const pq_morsel *morsel,
                             size_t rows, pq_error *err)
{
    pq_vector *vectors = cursor->vectors + maker->first_leaf;
    if (maker->reacher && pq_reacher_run(maker->reacher, cursor->vectors + maker->first_reader,
                                         rows, vectors, err) != PQ_OK) {
        pq_morsel_blame(morsel, err);
        return pq_error_status(err);
    }
    const pq_binding *binding = &maker->bound->binding;
    const pq_file *file = morsel->segment->part->file;
    for (uint32_t i = 0; i < binding->field->leaf_count; i++) {
        const pq_origin *origin = &binding->origins[i];
        pq_leaf_reader *reader = &cursor->readers[maker->first_leaf + i];
        if (origin->widened && pq_vector_widen(&vectors[i], origin->stored, &origin->field->type,
                                               &reader->widened, err) != PQ_OK)
            return reader->column ? pq_file_fail_at(file, morsel->segment->group, origin->leaf, err)
                                  : pq_file_fail(file, err);
    }
    return PQ_OK;
}

pq_status pq_cursor_peek(pq_cursor *cursor, pq_morsel *morsel, const pq_cancel *cancel,
                         pq_matches *out, pq_error *err)
{
    PQ_TRY(pq_cancel_check(cancel, err));
    uint64_t since_ms = cursor->has_sifted ? 0 : pq_clock_ms();
    PQ_TRY(pq_stencil_peek(&cursor->stencil, &cursor->sieve, morsel->segment,
                           pq_morsel_rows(morsel), cancel, out, err));
    if (!cursor->has_sifted)
        cursor->starting_ms += pq_clock_ms() - since_ms;
    cursor->has_sifted = true;
    if (!out->count)
        morsel->span.first = morsel->span.end;
    return PQ_OK;
}

pq_status pq_cursor_next(pq_cursor *cursor, pq_morsel *morsel, size_t most_rows,
                         const pq_cancel *cancel, pq_batch *out, pq_error *err)
{
    const pq_segment *segment = morsel->segment;
    if (cursor->part != segment->part)
        bind(cursor, segment->part);
    *out = (pq_batch){.column_count = cursor->column_count,
                      .columns = cursor->columns,
                      .generation = cursor->generation};
    pq_matches matches;
    PQ_TRY(pq_cursor_peek(cursor, morsel, cancel, &matches, err));
    matches.count = PQ_MIN(matches.count, most_rows);
    if (!matches.count)
        return PQ_OK;

    uint64_t row = pq_match_row(&matches, 0), rows = pq_bound_part_batch_rows(segment->part);
    PQ_TRY(seek(cursor, segment, row, cancel, &rows, err));
    out->first_row = segment->first_row + row;
    rows = choose(cursor, &matches, rows, out);
    for (size_t i = 0; i < cursor->reader_count; i++)
        PQ_TRY(
            pq_leaf_reader_read(&cursor->readers[i], rows, out, cancel, &cursor->vectors[i], err));
    for (size_t i = 0; i < cursor->column_count; i++)
        PQ_TRY(make_column(cursor, &cursor->makers[i], morsel, out->rows, err));
    morsel->span.first.row = out->first_row + rows;
    return PQ_OK;
}

pq_row_range pq_cursor_decoded_rows(const pq_cursor *cursor, const pq_morsel *morsel)
{
    const pq_segment *segment = morsel->segment;
    pq_row_range rows = {0, segment->rows};
    for (size_t i = 0; i < cursor->reader_count; i++)
        if (cursor->readers[i].column)
            pq_column_narrow_to_page(cursor->readers[i].column, &rows.first, &rows.end);
    return (pq_row_range){segment->first_row + rows.first,
                          segment->first_row + PQ_MAX(rows.first, rows.end)};
}

uint64_t pq_cursor_dictionary_bytes(const pq_cursor *cursor)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < cursor->reader_count; i++)
        bytes += cursor->vectors[i].dictionary ? cursor->vectors[i].dictionary->memory_bytes : 0;
    return bytes;
}

void pq_morsel_blame(const pq_morsel *morsel, pq_error *err)
{
    pq_error_prefix(err, "row group %zu", morsel->segment->group);
    pq_file_blame(morsel->segment->part->file, err);
}

pq_scan_cost pq_morsel_cost(const pq_morsel *morsel)
{
    return morsel->segment->cost;
}
