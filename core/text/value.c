#include "text/value.h"

#include "text/cells.h"

/* A copy with the slack that rendering counts on. */
static pq_bytes with_slack(pq_workspace *work, pq_bytes value)
{
    pq_buffer *copy = pq_workspace_buffer(work);
    pq_buffer_add(copy, value.data, value.size);
    return pq_buffer_bytes(copy);
}

pq_status pq_value_write(const pq_type *type, pq_bytes value, pq_notation notation, pq_buffer *out,
                         pq_error *err)
{
    if (type->kind == PQ_KIND_NULL) {
        pq_buffer_add_text(out, notation == PQ_AS_JSON ? "null" : "");
        return PQ_OK;
    }
    if (type->physical != PQ_BYTE_ARRAY && value.size != type->width)
        return pq_fail(err, PQ_CORRUPT, "expected a value of %u bytes, found %zu", type->width,
                       value.size);
    PQ_AUTO_WORKSPACE pq_workspace work;
    pq_workspace_init(&work, &(pq_text_options){0});
    return pq_cell_write(&work, type, with_slack(&work, value),
                         notation == PQ_AS_JSON ? PQ_TO_JSON : PQ_TO_TEXT, out, err);
}

void pq_json_string(pq_bytes text, pq_buffer *out)
{
    PQ_AUTO_WORKSPACE pq_workspace work;
    pq_workspace_init(&work, &(pq_text_options){0});
    work.left_bytes = SIZE_MAX; /* no cell is made, so nothing can fail */
    pq_error unused;
    pq_buffer_add_byte(out, '"');
    if (pq_escape(&work, &pq_json_escaping, with_slack(&work, text), out, &unused) == PQ_OK)
        pq_buffer_add_byte(out, '"');
}
