/* A result is kept for the next open, since programs stat and open a file several times over. */
#include "sort/results_private.h"

/* What is kept with nobody reading it. The newest stays even if it is larger. */
#define KEPT_BYTES (1024 * PQ_MIB)
enum { KEPT_RESULTS = 16 };

pq_results *pq_results_new(pq_results_options options)
{
    pq_results *results = pq_alloc(1, sizeof *results);
    *results = (pq_results){options, pq_cache_new(KEPT_BYTES)};
    return results;
}

void pq_results_free(pq_results *results)
{
    pq_cache_free(results->kept);
    free(results);
}

static const pq_table *model_of(const pq_stage_request *request)
{
    return request->stage->table ? request->stage->table : pq_view_shape_of(request->input)->table;
}

/* A result serves only views with the very fields of its model, so those are known by address. */
static pq_buffer key_of(const pq_stage_request *request, uint64_t rows)
{
    pq_buffer key = {0};
    const pq_table *model = model_of(request);
    pq_view_key(request->input, request->stage->table ? "group:" : "sort:", &key);
    pq_buffer_add(&key, request->stage->text, strlen(request->stage->text) + 1);
    pq_buffer_add(&key, &rows, sizeof rows);
    pq_buffer_add(&key, (const void *)&model, sizeof(pq_table *));
    pq_buffer_add(&key, (const void *)request->columns.items,
                  request->columns.count * sizeof(pq_field *));
    return key;
}

typedef struct {
    const pq_stage_request *request;
    pq_bytes key;
    const pq_cancel *cancel;
} order;

static void free_written(pq_written_result *written)
{
    pq_references_free(&written->held);
    pq_arena_free(&written->arena);
}

static pq_status load(void *context, void **object, size_t *bytes, pq_error *err)
{
    const order *asked = context;
    const pq_own_stage *stage = (const pq_own_stage *)asked->request->stage;
    __attribute__((cleanup(free_written))) pq_written_result written = {0};
    PQ_TRY(stage->write(asked->request, asked->cancel, &written, err));

    /* Another table may come to have a dead one's address, but only the same rows have this key. */
    written.rows.version = pq_version_of(asked->key);
    PQ_AUTO pq_table *table = pq_table_derive(model_of(asked->request), written.rows);
    *object = pq_view_of_result(table, asked->request->input);
    *bytes = PQ_MAX(written.rows.file->size, KEPT_BYTES / KEPT_RESULTS);
    return PQ_OK;
}

static pq_status make(const pq_stage_request *request, const pq_cancel *cancel, pq_view **out,
                      pq_error *err)
{
    pq_cache *kept = ((const pq_own_stage *)request->stage)->results->kept;
    PQ_AUTO_BUFFER pq_buffer whole = key_of(request, UINT64_MAX);
    *out = pq_cache_peek(kept, pq_buffer_bytes(&whole));
    if (*out)
        return PQ_OK;
    PQ_AUTO_BUFFER pq_buffer key = key_of(request, request->rows);
    order asked = {request, pq_buffer_bytes(&key), cancel};
    return pq_cache_get(kept, asked.key, load, &asked, cancel, (void **)out, err);
}

static void destroy_stage(void *object)
{
    pq_own_stage *stage = object;
    pq_release(stage->stage.table);
    pq_array_free(&stage->fields);
    pq_arena_free(&stage->arena);
}

void *pq_stage_new(pq_results *results, const char *text, size_t size)
{
    pq_own_stage *stage = pq_shared_new(size, destroy_stage);
    stage->stage.make = make;
    stage->stage.text = pq_arena_copy(&stage->arena, pq_bytes_of(text));
    stage->results = results;
    return stage;
}

size_t pq_stage_read_field(pq_own_stage *stage, const pq_field *field)
{
    for (size_t i = 0; i < stage->fields.count; i++)
        if (stage->fields.items[i] == field)
            return i;
    pq_array_push(&stage->fields, field);
    stage->stage.fields = stage->fields.items;
    return stage->stage.field_count++;
}

pq_status pq_stage_fold(const pq_own_stage *stage, const pq_view *view, pq_fold fold,
                        uint64_t *admitted_bytes, const pq_cancel *cancel, pq_error *err)
{
    const pq_results_options *options = &stage->results->options;
    PQ_TRY(options->admit(options->context, view, admitted_bytes, cancel, err));
    return pq_view_fold(view, fold, cancel, err);
}
