/* Finding the first few rows of a sort, from its keys alone.
 *
 * The likeliest zones are read first, until they have given enough rows. The worst of those is a
 * value that every wanted row at least equals, and the rest of the view is read under that test, so
 * that pruning passes over the row groups and pages that hold none. */
#include <ctype.h>

#include "query/key_type.h"
#include "query/order.h"
#include "query/reach.h"
#include "sort/sort_private.h"
#include "text/value.h"

enum { MOST_ZONES = 32 };

typedef PQ_ARRAY(pq_position) position_array;

/* Whether where/ reads the text of any value as that very value, and orders as the sort does. */
static bool suits_test(const pq_field *field)
{
    return field->shape == PQ_SHAPE_LEAF && !field->mixed && !field->type.julian &&
           field == pq_field_base(field) && pq_type_is_ordered(&field->type) &&
           field->type.physical != PQ_INT96;
}

static void add_literal(const pq_type *type, pq_bytes value, bool as_hex, pq_buffer *out)
{
    PQ_AUTO_BUFFER pq_buffer text = {0};
    pq_error unused; /* the test then fails to parse, and is done without */
    if (pq_type_is_text(type))
        pq_buffer_add(&text, value.data, value.size);
    for (size_t i = 0; type->kind == PQ_KIND_BINARY && i < value.size; i++)
        pq_buffer_printf(&text, as_hex ? "%02x" : "\\x%02x", value.data[i]);
    if (!pq_type_is_text(type) && type->kind != PQ_KIND_BINARY &&
        pq_value_write(type, value, PQ_AS_TEXT, &text, &unused) != PQ_OK)
        return;
    for (size_t i = 0; i < text.size; i++)
        pq_buffer_printf(out, isalnum(text.data[i]) ? "%c" : "%%%02X", text.data[i]);
}

/* The pass's view, less the rows whose first key is known to come after the cutoff's. With
 * `ties_lose`, so are those whose first key equals it. */
static pq_view *narrow_to_cutoff(const pq_sort_pass *pass, pq_bytes cutoff, bool ties_lose)
{
    const pq_sort_key *key = pass->stage->stage.keys;
    const pq_type *type = &key->field->type;
    PQ_AUTO_BUFFER pq_buffer storage = {0};
    pq_bytes value = cutoff.data ? pq_key_take_value(pass->codecs, &cutoff.data, &storage) : cutoff;
    if (!value.data || pq_value_is_nan(type, value))
        return pq_retain(pass->view);

    /* NaN is above every number, and passes not:lt but not ge. */
    const char *words = ties_lose ? ":lt:" : ":le:";
    if (key->descending && pq_type_is_float(type))
        words = ties_lose ? ":not:le:" : ":not:lt:";
    else if (key->descending)
        words = ties_lose ? ":gt:" : ":ge:";
    const pq_runtime *runtime = pq_sorter_options_of(pass->sorter)->runtime;
    PQ_AUTO_BUFFER pq_buffer test = {0};
    pq_field_tree_path(key->field, &test);
    pq_buffer_add_text(&test, words);
    add_literal(type, value, runtime->settings.binary_hex, &test);
    pq_view *narrowed;
    pq_error unused;
    return pq_view_where(pass->view, pq_buffer_text(&test), &narrowed, &unused) == PQ_OK
               ? narrowed
               : pq_retain(pass->view);
}

static int by_position(const void *first, const void *second)
{
    const pq_position *a = first, *b = second;
    return pq_position_before(*b, *a) - pq_position_before(*a, *b);
}

static int by_start(const void *a, const void *b)
{
    return by_position(&((const pq_span *)a)->first, &((const pq_span *)b)->first);
}

static pq_status read_within(pq_sort_pass *pass, const pq_view *view, pq_span span,
                             const pq_cancel *cancel, pq_error *err)
{
    PQ_AUTO pq_view *part = pq_view_within(view, span);
    return pq_sort_pass_read(pass, part, NULL, cancel, err);
}

/* Whether rows that where/ finds equal in the first key are ordered by position alone. It finds
 * the partition keys 01 and 1 equal, but a sort puts 01 first. */
static bool equals_are_ties(const pq_sort_pass *pass)
{
    const pq_stage *stage = &pass->stage->stage;
    pq_key_type key;
    return stage->key_count == 1 &&
           !pq_key_type_find(pq_view_shape_of(pass->view)->table, stage->keys->field, &key);
}

static pq_status read_keys(pq_sort_pass *pass, uint64_t rows, const pq_cancel *cancel,
                           pq_error *err)
{
    const pq_table *table = pq_view_shape_of(pass->view)->table;
    if (pq_table_runtime(table)->settings.no_prune || pq_view_shape_of(pass->view)->input ||
        !suits_test(pass->stage->stage.keys->field))
        return pq_sort_pass_read(pass, pass->view, NULL, cancel, err);

    PQ_AUTO_ARRAY pq_spans zones = {0};
    PQ_TRY(pq_sort_find_zones(pass, rows, MOST_ZONES, cancel, &zones, err));
    size_t read = 0;
    for (; read < zones.count && !pq_sorter_cutoff(pass->sorter).data; read++)
        PQ_TRY(read_within(pass, pass->view, zones.items[read], cancel, err));
    zones.count = read;
    pq_position end = {.part = pq_table_part_count(table)};
    pq_array_push(&zones, (pq_span){end, end});
    qsort(zones.items, zones.count, sizeof *zones.items, by_start);

    bool skips_ties = equals_are_ties(pass);
    for (size_t i = 0; i < zones.count; i++) {
        pq_span gap = {i ? zones.items[i - 1].end : (pq_position){0}, zones.items[i].first};
        pq_bytes cutoff = pq_sorter_cutoff(pass->sorter);
        bool ties_lose = cutoff.data && skips_ties &&
                         pq_position_before(pq_sort_key_position(cutoff), gap.first);
        PQ_AUTO pq_view *narrowed = narrow_to_cutoff(pass, cutoff, ties_lose);
        PQ_TRY(read_within(pass, narrowed, gap, cancel, err));
    }
    return PQ_OK;
}

static pq_status add_positions(void *context, pq_merge *merge, size_t range, unsigned worker,
                               pq_error *err)
{
    (void)range, (void)worker;
    for (const pq_record *record;;) {
        PQ_TRY(pq_merge_next(merge, &record, err));
        if (!record)
            return PQ_OK;
        pq_array_push((position_array *)context, pq_sort_key_position(record->key));
    }
}

pq_status pq_sort_find_top(const pq_stage_request *request, pq_sort_pass *whole,
                           const pq_cancel *cancel, pq_view **out, pq_error *err)
{
    pq_stage_request of_keys = *request;
    of_keys.input = whole->view;
    PQ_AUTO_PASS pq_sort_pass pass = {0};
    PQ_TRY(pq_sort_pass_start(&of_keys, 0, cancel, &pass, err));
    PQ_TRY(read_keys(&pass, request->rows, cancel, err));
    whole->admitted_bytes = pass.admitted_bytes;

    PQ_AUTO_ARRAY position_array positions = {0};
    pq_merge_reader reader = {add_positions, .context = &positions};
    PQ_TRY(pq_sorter_merge(pass.sorter, reader, cancel, err));
    if (positions.count)
        qsort(positions.items, positions.count, sizeof *positions.items, by_position);
    *out = pq_view_at_positions(whole->view, positions.items, positions.count);
    return PQ_OK;
}
