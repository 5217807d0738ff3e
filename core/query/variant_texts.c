#include "query/variant_texts.h"

/* Rows are written this many at a time, or fewer if their text would be over this size. */
enum { STEP_ROWS = 128 };
#define STEP_BYTES PQ_MIB

void pq_variant_texts_free(pq_variant_texts *texts)
{
    pq_text_plan_free(texts->work, &texts->plan);
}

static pq_status make_plan(pq_variant_texts *texts, pq_error *err)
{
    pq_batch_column column = {.field = texts->field};
    pq_batch batch = {.column_count = 1, .columns = &column};
    pq_text_plan_free(texts->work, &texts->plan);
    PQ_TRY(pq_text_plan_build(texts->work, PQ_TO_JSON, &batch, &column.field->name, &texts->plan,
                              err));
    texts->plan.row.children->name = (pq_bytes){0}; /* the caller names the column in errors */
    texts->is_planned = true;
    return PQ_OK;
}

pq_status pq_variant_texts_start(pq_variant_texts *texts, const pq_vector *vectors, size_t rows,
                                 pq_error *err)
{
    if (!texts->is_planned)
        PQ_TRY(make_plan(texts, err));
    for (pq_leaf *leaf = texts->plan.leaves; leaf; leaf = leaf->next) {
        leaf->vector = &vectors[leaf->vector_index];
        leaf->start = (pq_leaf_place){0};
    }
    texts->rows_left = rows;
    texts->step_rows = STEP_ROWS;
    return PQ_OK;
}

static pq_status write_rows(pq_variant_texts *texts, size_t rows, pq_error *err)
{
    uint64_t limit = texts->limit_bytes;
    pq_workspace_reset(texts->work, rows == 1 ? limit : PQ_MIN(limit, STEP_BYTES));
    return pq_render_node_render_children(texts->work, &texts->plan.row, rows, false, err);
}

pq_status pq_variant_texts_next(pq_variant_texts *texts, pq_slots *out, pq_error *err)
{
    size_t rows = PQ_MIN(texts->step_rows, texts->rows_left);
    pq_status status = write_rows(texts, rows, err);
    while (status == PQ_LIMIT && rows > 1) {
        rows /= 2;
        status = write_rows(texts, rows, err);
    }
    PQ_TRY(status);
    for (pq_leaf *leaf = texts->plan.leaves; leaf; leaf = leaf->next)
        leaf->start = leaf->end;
    texts->step_rows = rows;
    texts->rows_left -= rows;
    *out = texts->plan.row.children->slots;
    return PQ_OK;
}
