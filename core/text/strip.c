/* The cells of hundreds of columns would not stay in the processor's cache until they were joined.
 * So each band of a wide strip is joined as soon as it is rendered, and then the bands are. */
#include "text/strip.h"

static uint64_t fixed_bytes(const pq_render_node *join, size_t rows)
{
    return rows * pq_join_fixed_bytes(join);
}

static uint64_t cell_bytes(const pq_render_node *join)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < join->child_count; i++)
        bytes += join->children[i].slots.total.bytes;
    return bytes;
}

/* Renders the children of a row or a band, and adds the length of their cells to `*bytes`. */
static pq_status render_cells(pq_workspace *work, pq_render_node *join, size_t rows,
                              bool sizes_only, uint64_t *bytes, pq_error *err)
{
    PQ_TRY(pq_render_node_render_children(work, join, rows, sizes_only, err));
    *bytes += cell_bytes(join);
    return *bytes > work->limit_bytes ? pq_workspace_refuse(work, err) : PQ_OK;
}

/* A delimited join writes no prefix, so its band takes the delimiter that follows as a suffix. */
static pq_render_node band_of(const pq_render_node *row, size_t number)
{
    pq_render_node band = *row;
    band.children += number * PQ_BAND_COLUMNS;
    band.child_count -= number * PQ_BAND_COLUMNS;
    if (band.child_count > PQ_BAND_COLUMNS) {
        band.child_count = PQ_BAND_COLUMNS;
        band.suffix = band.children[PQ_BAND_COLUMNS].prefix;
        band.suffix.size = row->delimited ? 1 : 0;
    }
    return band;
}

static pq_status render_in_bands(pq_workspace *work, const pq_render_node *row, size_t rows,
                                 pq_buffer *out, uint64_t *bytes, pq_error *err)
{
    size_t bands = (row->child_count + PQ_BAND_COLUMNS - 1) / PQ_BAND_COLUMNS;
    pq_cell *parts = out ? pq_workspace_array(work, bands * rows, sizeof *parts) : NULL;
    for (size_t number = 0; number < bands; number++) {
        pq_render_node band = band_of(row, number);
        pq_buffer *text = pq_workspace_buffer(work);
        pq_workspace_entry **mark = work->unused;
        PQ_TRY(render_cells(work, &band, rows, !out, bytes, err));
        if (out)
            pq_join_write(&band, rows, NULL,
                          pq_buffer_room(text, fixed_bytes(&band, rows) + cell_bytes(&band)),
                          parts + number * rows);
        pq_workspace_rewind(work, mark);
    }
    uint8_t *at = out ? pq_buffer_extend(out, *bytes) : NULL;
    for (size_t i = 0; out && i < rows; i++)
        for (size_t number = 0; number < bands; number++)
            at = pq_put_bytes(at, pq_cell_bytes(&parts[number * rows + i]), PQ_SLACK);
    return PQ_OK;
}

pq_status pq_strip_render(pq_workspace *work, pq_render_node *row, size_t rows, pq_buffer *out,
                          uint64_t *bytes, pq_error *err)
{
    *bytes = fixed_bytes(row, rows);
    if (row->child_count > PQ_BAND_COLUMNS && rows > 1) /* one row may be too large to copy twice */
        return render_in_bands(work, row, rows, out, bytes, err);
    PQ_TRY(render_cells(work, row, rows, !out, bytes, err));
    if (out)
        pq_join_write(row, rows, NULL, pq_buffer_extend(out, *bytes), NULL);
    return PQ_OK;
}
