/* A column's values in a large page, where they come from pieces and not from a decoder. */
#include "reader/column_private.h"

enum { MOST_ENTRIES_AHEAD = 8192 };

/* Pins the piece that holds the next value. */
static pq_status find_piece(pq_column *column, const pq_page_piece **out, pq_error *err)
{
    const pq_page_piece *piece = *out = pq_pin_object(column->piece_pin);
    uint64_t value = column->values.position;
    if (piece && value >= piece->first && value - piece->first < piece->count)
        return PQ_OK;
    pq_pin_pass(PQ_STEAL(column->piece_pin));
    PQ_TRY(pq_large_page_find(column->chunk, &column->current, value, column->cancel,
                              &column->piece_pin, err));
    *out = pq_pin_object(column->piece_pin);
    return PQ_OK;
}

pq_status pq_column_read_pieces(pq_column *column, size_t count, pq_error *err)
{
    const pq_type *type = &column->chunk->format.leaf->type;
    size_t stride = pq_type_stride(type);
    for (size_t step; count; count -= step) {
        const pq_page_piece *piece;
        PQ_TRY(find_piece(column, &piece, err));
        if (type->physical == PQ_BYTE_ARRAY)
            pq_references_add(&column->held, piece);
        size_t first = column->values.position - piece->first;
        step = PQ_MIN(count, piece->count - first);
        pq_buffer_add(&column->values_out, (const uint8_t *)piece->values + first * stride,
                      step * stride);
        column->values.position += step;
    }
    return PQ_OK;
}

/* Some number of the next entries that have no more than `values` values among them. */
static pq_status entries_within(const pq_column *column, uint64_t values, uint64_t *out,
                                pq_error *err)
{
    for (*out = PQ_MIN(column->left, MOST_ENTRIES_AHEAD); *out > values;
         *out = PQ_MAX(*out / 2, values)) {
        pq_levels def = column->def;
        uint64_t found;
        PQ_TRY(pq_levels_skip(&def, *out, def.greatest, &found, err));
        if (found <= values)
            break;
    }
    return PQ_OK;
}

/* How many rows start in the next entries. Some of their levels may be decoded already. */
static pq_status rows_within(const pq_column *column, uint64_t entries, uint64_t *out,
                             pq_error *err)
{
    size_t decoded = PQ_MIN(entries, column->ahead.size - column->ahead_at);
    pq_levels rep = column->rep;
    PQ_TRY(pq_levels_skip(&rep, entries - decoded, 0, out, err));
    if (decoded)
        *out += pq_levels_count(column->ahead.data + column->ahead_at, decoded, 0);
    return PQ_OK;
}

pq_status pq_column_fit_to_piece(pq_column *column, uint64_t *ready, pq_error *err)
{
    if (column->values.position >= pq_large_page_value_count(column->current.page->large))
        return PQ_OK;
    const pq_page_piece *piece;
    PQ_TRY(find_piece(column, &piece, err));
    const pq_field *leaf = column->chunk->format.leaf;
    if (leaf->type.physical != PQ_BYTE_ARRAY)
        return PQ_OK; /* these are copied, so their pieces can go */

    uint64_t rows;
    PQ_TRY(
        entries_within(column, piece->first + piece->count - column->values.position, &rows, err));
    if (leaf->rep) {
        PQ_TRY(rows_within(column, rows, &rows, err));
        rows = rows > 1 ? rows - 1 : 1; /* the last may run on */
    }
    *ready = PQ_MIN(*ready, rows);
    return PQ_OK;
}
