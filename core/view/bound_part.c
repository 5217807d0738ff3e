/* Binding a view's filter and columns to one file. */
#include "query/predicate.h"
#include "table/logged.h"
#include "view/media.h"
#include "view/plan.h"

enum { BATCH_VALUES = 256 * 1024, LEAST_BATCH_ROWS = 16, MOST_BATCH_ROWS = 1024 };

static void destroy(void *object)
{
    pq_bound_part *part = object;
    pq_release(part->filter);
    pq_release(part->mask);
    pq_release(part->deletes);
    pq_release(part->file);
    pq_release(part->view);
    pq_arena_free(&part->arena);
}

static void add_leaf(pq_bound_part *part, uint32_t leaf)
{
    uint32_t *slot = &part->slot_of_leaf[leaf];
    if (*slot < part->slot_count && part->leaves[*slot] == leaf)
        return;
    *slot = (uint32_t)part->slot_count++;
    part->leaves[*slot] = leaf;
}

/* What the view's tests must know of the table, in their order. */
typedef PQ_ARRAY(pq_test_facts) fact_list;

static void free_facts(fact_list *facts)
{
    PQ_EACH (one, facts)
        pq_release(one->categories);
    pq_array_free(facts);
}

static pq_status find_facts(const pq_view *view, const pq_predicate *predicate,
                            const pq_cancel *cancel, fact_list *out, pq_error *err)
{
    for (size_t i = 0; i < pq_predicate_field_count(predicate); i++) {
        const pq_field *ordered = pq_predicate_ordered_column(predicate, i);
        const pq_field *binary = pq_predicate_possible_media(predicate, i);
        pq_categories *categories = NULL;
        bool is_media = false;
        if (binary)
            PQ_TRY(pq_column_starts_with_file(predicate->table, binary, cancel, &is_media, err));
        if (ordered)
            PQ_TRY(pq_view_categories(view, ordered, cancel, &categories, err));
        pq_array_push(out, (pq_test_facts){categories, is_media});
    }
    return PQ_OK;
}

static pq_status bind_filter(pq_bound_part *part, const pq_view_shape *shape,
                             const fact_list *facts, pq_error *err)
{
    pq_bound_file file = {shape->table, part->number, part->file};
    PQ_TRY(pq_filter_new(shape->predicates, shape->predicate_count, facts->items, &file,
                         &part->filter, err));
    for (size_t i = 0; i < pq_filter_leaf_count(part->filter); i++)
        add_leaf(part, pq_filter_leaf(part->filter, i));
    part->filter_slot_count = part->slot_count;
    return PQ_OK;
}

static pq_status bind_columns(pq_bound_part *part, const pq_view_shape *shape, pq_error *err)
{
    part->column_count = shape->column_count;
    part->columns = pq_arena_alloc(&part->arena, shape->column_count, sizeof *part->columns);
    for (size_t i = 0; i < shape->column_count; i++) {
        PQ_TRY(pq_reach_bind(shape->table, part->number, part->file, shape->columns[i].field,
                             PQ_TO_SHOW, &part->arena, &part->columns[i], err));
        size_t count;
        const pq_origin *sources = pq_reached_sources(&part->columns[i], &count);
        for (size_t n = 0; n < count; n++)
            if (pq_origin_reads_chunk(&sources[n]))
                add_leaf(part, sources[n].leaf);
    }
    return PQ_OK;
}

pq_status pq_bound_part_open(const pq_view *view, size_t number, bool columns,
                             const pq_cancel *cancel, pq_bound_part **out, pq_error *err)
{
    const pq_view_shape *shape = pq_view_shape_of(view);
    PQ_AUTO pq_bound_part *part = pq_shared_new(sizeof *part, destroy);
    part->view = pq_retain(view);
    part->number = number;
    *out = NULL;
    __attribute__((cleanup(free_facts))) fact_list facts = {0};
    for (size_t i = 0; i < shape->predicate_count; i++)
        PQ_TRY(find_facts(view, shape->predicates[i], cancel, &facts, err));
    PQ_TRY(pq_table_part_open(shape->table, number, cancel, &part->file, err));
    if (!part->file)
        return PQ_OK;
    PQ_TRY(pq_table_part_deletes(shape->table, number, cancel, &part->deletes, err));

    uint32_t leaf_count = part->file->footer->schema.root.leaf_count;
    part->leaves = pq_arena_alloc(&part->arena, leaf_count, sizeof *part->leaves);
    part->slot_of_leaf = pq_arena_alloc(&part->arena, leaf_count, sizeof *part->slot_of_leaf);
    if (shape->predicate_count)
        PQ_TRY(bind_filter(part, shape, &facts, err));
    if (columns)
        PQ_TRY(bind_columns(part, shape, err));
    *out = PQ_STEAL(part);
    return PQ_OK;
}

/* Few enough that a batch of all the columns stays in the processor's cache. */
size_t pq_bound_part_batch_rows(const pq_bound_part *part)
{
    size_t rows = BATCH_VALUES / PQ_MAX(part->slot_count, 1);
    return PQ_MIN(PQ_MAX(rows, LEAST_BATCH_ROWS), MOST_BATCH_ROWS);
}

void pq_bound_part_prefetch(const pq_bound_part *part, pq_ranges *ranges)
{
    if (ranges->count)
        pq_object_prefetch(part->file->object, ranges->items, ranges->count);
    ranges->count = 0;
}
