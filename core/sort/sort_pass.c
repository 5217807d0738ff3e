#include "sort/sort_private.h"

#include "text/cell.h"

enum { POSITION_BYTES = 2 * PQ_NUMBER_KEY_BYTES + 1 };

typedef PQ_ARRAY(const pq_field *) field_array;

static size_t place_among(field_array *fields, const pq_field *field)
{
    for (size_t i = 0; i < fields->count; i++)
        if (fields->items[i] == field)
            return i;
    pq_array_push(fields, field);
    return fields->count - 1;
}

/* A few rows leave the rest of the memory to other scans. */
static pq_sorter *new_sorter(const pq_sort_pass *pass, uint64_t rows, bool has_values)
{
    const pq_runtime *runtime = pq_table_runtime(pq_view_shape_of(pass->view)->table);
    uint64_t half = pq_budget_look(runtime->budget).capacity_bytes / 2;
    pq_sorter_options options = {.limit = rows == UINT64_MAX ? 0 : rows};
    if (!has_values && rows < half / PQ_TOP_ROW_BYTES)
        options.memory_bytes =
            PQ_MIN((rows * PQ_TOP_ROW_BYTES + PQ_MIB) * pass->worker_count, half);
    return pq_fold_sorter(pass->view, options);
}

pq_status pq_sort_pass_start(const pq_stage_request *request, size_t column_count,
                             const pq_cancel *cancel, pq_sort_pass *out, pq_error *err)
{
    const pq_stage *stage = request->stage;
    out->stage = (const pq_own_stage *)stage;
    PQ_AUTO_ARRAY field_array fields = {0};
    PQ_AUTO_FREE size_t *places = pq_alloc(stage->key_count, sizeof *places);
    for (size_t i = 0; i < column_count; i++)
        pq_array_push(&fields, request->columns.items[i]);
    for (size_t i = 0; i < stage->key_count; i++)
        places[i] = place_among(&fields, stage->keys[i].field);

    PQ_AUTO pq_view *columns = pq_view_columns(request->input, fields.items, fields.count);
    pq_view_shape kept = *pq_view_shape_of(columns);
    PQ_TRY(pq_fold_schema_build(&kept, &out->all, err));
    kept.column_count = column_count;
    PQ_TRY(pq_fold_schema_build(&kept, &out->kept, err));
    pq_references_add(&out->held, columns);

    out->codecs = pq_alloc(stage->key_count, sizeof *out->codecs);
    for (size_t i = 0; i < stage->key_count; i++) {
        out->codecs[i] = (pq_key_codec){.field = &out->all.schema.root.children[places[i]],
                                        .descending = stage->keys[i].descending};
        PQ_TRY(pq_codec_rank(&out->codecs[i], request->input, stage->keys[i].field, true,
                             &out->held, cancel, err));
    }
    PQ_TRY(pq_view_resolve(columns, PQ_FOR_ROWS, cancel, &out->view, err));

    out->worker_count = pq_table_runtime(kept.table)->settings.threads;
    out->workers = pq_alloc(out->worker_count, sizeof *out->workers);
    for (pq_sort_worker *w = out->workers; w < out->workers + out->worker_count; w++) {
        w->columns = pq_alloc(stage->key_count, sizeof *w->columns);
        w->packer.schema = &out->kept.schema;
    }
    out->sorter = new_sorter(out, request->rows, column_count > 0);
    return PQ_OK;
}

void pq_sort_pass_free(pq_sort_pass *pass)
{
    for (unsigned i = 0; i < pass->worker_count; i++) {
        pq_sort_worker *w = &pass->workers[i];
        for (size_t key = 0; key < pass->stage->stage.key_count; key++)
            pq_keys_free(&w->columns[key]);
        free(w->columns);
        pq_keys_free(&w->joined);
        pq_row_packer_free(&w->packer);
        pq_buffer_free(&w->key);
    }
    free(pass->workers);
    free(pass->codecs);
    pq_release(pass->sorter);
    pq_out_schema_free(&pass->all);
    pq_out_schema_free(&pass->kept);
    pq_references_free(&pass->held);
    pq_release(pass->view);
}

/* The last byte is the size of the position, by which it is found again. */
static pq_bytes add_position(pq_bytes key, pq_position position, pq_buffer *storage)
{
    uint8_t *start = pq_buffer_room(storage, key.size + POSITION_BYTES);
    uint8_t *own = pq_put_bytes(start, key, 16);
    uint8_t *end = pq_key_put_number(pq_key_put_number(own, position.part), position.row);
    *end = (uint8_t)(end - own);
    return (pq_bytes){start, (size_t)(end + 1 - start)};
}

pq_position pq_sort_key_position(pq_bytes key)
{
    const uint8_t *at = key.data + key.size - 1 - key.data[key.size - 1];
    size_t part = pq_key_take_number(&at);
    return (pq_position){part, pq_key_take_number(&at)};
}

static pq_status add_rows(void *context, const pq_fold_batch *fold, pq_error *err)
{
    const pq_sort_pass *pass = context;
    pq_sort_worker *w = &pass->workers[fold->worker];
    size_t rows = fold->batch->rows, key_count = pass->stage->stage.key_count;
    for (size_t i = 0; i < key_count; i++)
        PQ_TRY(pq_keys_encode(&pass->codecs[i], fold->vectors + pass->codecs[i].field->first_leaf,
                              rows, &w->columns[i], err));
    const pq_keys *keys = pq_keys_join(w->columns, key_count, &w->joined);

    pq_row_packer_start(&w->packer, fold->vectors, rows);
    for (size_t row = 0; row < rows; row++) {
        pq_position position = {fold->part, pq_batch_row(fold->batch, row)};
        uint8_t *value;
        PQ_TRY(pq_lane_add(fold->lane, add_position(pq_keys_at(keys, row), position, &w->key),
                           w->packer.sizes.items[row], &value, err));
        if (value)
            pq_row_pack(&w->packer, value);
        else
            pq_row_skip(&w->packer);
    }
    return PQ_OK;
}

pq_status pq_sort_pass_read(pq_sort_pass *pass, const pq_view *view, bool *parts_read,
                            const pq_cancel *cancel, pq_error *err)
{
    pq_fold fold = {&pass->all, pass->sorter, add_rows, pass, .parts_read = parts_read};
    return pq_stage_fold(pass->stage, view, fold, &pass->admitted_bytes, cancel, err);
}
