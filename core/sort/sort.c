/* sort/NAME,NAME:desc */
#include "query/reach.h"
#include "query/typed.h"
#include "sort/scratch_file.h"
#include "sort/sort_private.h"

static bool finds_top_first(const pq_stage_request *request)
{
    const pq_runtime *runtime = pq_table_runtime(pq_view_shape_of(request->input)->table);
    return request->rows <= runtime->settings.memory_bytes / PQ_TOP_ROW_BYTES;
}

static void unpack(const void *schema, const pq_record *record, pq_page_builder *builders)
{
    pq_row_unpack(schema, record->value.data, builders);
}

static pq_status write_sorted(const pq_stage_request *request, const pq_cancel *cancel,
                              pq_written_result *out, pq_error *err)
{
    PQ_AUTO_PASS pq_sort_pass pass = {0};
    PQ_TRY(pq_sort_pass_start(request, request->columns.count, cancel, &pass, err));
    PQ_AUTO pq_view *rows = NULL;
    if (finds_top_first(request))
        PQ_TRY(pq_sort_find_top(request, &pass, cancel, &rows, err));

    const pq_table *source = pq_view_shape_of(pass.view)->table;
    bool *parts_read = pq_arena_alloc(&out->arena, pq_table_part_count(source), sizeof(bool));
    PQ_TRY(pq_sort_pass_read(&pass, rows ? rows : pass.view, parts_read, cancel, err));

    PQ_AUTO pq_file *file = NULL;
    PQ_TRY(pq_scratch_file_write(pass.sorter, &pass.kept, unpack, &pass.kept.schema,
                                 "the sorted rows", cancel, &file, err));
    pq_references_add(&out->held, file);
    pq_references_add(&out->held, source);
    out->rows = (pq_derived_rows){file, request->columns.items, source, .parts_read = parts_read};
    return PQ_OK;
}

static void describe(const pq_stage_request *request, pq_buffer *out)
{
    const pq_stage *stage = request->stage;
    pq_buffer_add_text(out, "Sorted by ");
    for (size_t i = 0; i < stage->key_count; i++) {
        pq_buffer_add_text(out, i ? ", then " : "");
        pq_field_tree_path(stage->keys[i].field, out);
        pq_buffer_add_text(out, stage->keys[i].descending ? " (falling)" : "");
    }
    if (request->rows != UINT64_MAX)
        pq_buffer_printf(out, ", keeping only the first %llu", (unsigned long long)request->rows);
    pq_buffer_add_text(
        out, finds_top_first(request)
                 ? ". The bytes above are the most that it may read: it skips the row groups and "
                   "pages whose bounds show that they hold none of those, and reads the other "
                   "columns only for the rows that it keeps."
                 : ". What does not fit in memory is sorted on disk.");
}

/* As in SQL's `fare desc`, or pandas' and Django's `-fare`. */
static void advise(const pq_table *table, pq_bytes item, pq_error *err)
{
    pq_bytes name = item, word = item;
    if (pq_typed_take(&name, "-"))
        word = pq_bytes_of("desc");
    else if (!pq_typed_split(&word, " ", &name) && !pq_typed_split(&word, "=", &name))
        return;
    PQ_AUTO_ARENA pq_arena arena = {0};
    const pq_field *field;
    pq_error unused;
    if (pq_column_reach(table, name, &arena, &field, &unused) == PQ_OK)
        pq_error_set(err, PQ_INVALID, "no column is named \"%.*s\"; did you mean \"%.*s:%s\"?",
                     PQ_BYTES_ARG(item), PQ_BYTES_ARG(name),
                     pq_typed_take(&word, "d") ? "desc" : "asc");
}

static pq_status parse_key(const pq_stage_item *item, pq_sort_key *out, pq_error *err)
{
    *out = (pq_sort_key){item->field, pq_typed_is(item->word, "desc")};
    if (item->word.data && !out->descending && !pq_typed_is(item->word, "asc"))
        return pq_fail(err, PQ_INVALID, "\"%.*s\" is not a direction; write %s, %s:asc or %s:desc",
                       PQ_BYTES_ARG(item->word), item->name, item->name, item->name);
    return pq_stage_item_check(item, true, err);
}

pq_status pq_view_sort(pq_results *results, const pq_view *view, const char *text, pq_view **out,
                       pq_error *err)
{
    PQ_AUTO pq_own_stage *own = pq_stage_new(results, text, sizeof *own);
    PQ_AUTO_ARRAY pq_stage_items items = {0};
    PQ_TRY(pq_stage_items_parse(own, view, advise, &items, err));
    pq_sort_key *keys = pq_arena_alloc(&own->arena, items.count, sizeof *keys);
    for (size_t i = 0; i < items.count; i++) {
        PQ_TRY(parse_key(&items.items[i], &keys[i], err));
        if (pq_stage_read_field(own, keys[i].field) < i)
            return pq_fail(err, PQ_INVALID, "sort/ names the column %s twice", items.items[i].name);
    }
    own->write = write_sorted;
    own->stage.describe = describe;
    own->stage.keys = keys;
    own->stage.key_count = items.count;
    return pq_view_with_stage(view, &own->stage, out, err);
}
