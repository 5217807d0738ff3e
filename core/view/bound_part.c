/* Binding a view's filter and columns to one file. */
#include "view/plan.h"

enum { BATCH_VALUES = 64 * 1024, LEAST_BATCH_ROWS = 16, MOST_BATCH_ROWS = 1024 };

static void destroy(void *object)
{
    pq_bound_part *part = object;
    pq_release(part->filter);
    pq_release(part->mask);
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

static pq_status find_categories(const pq_view *view, const pq_cancel *cancel, pq_references *out,
                                 pq_error *err)
{
    const pq_view_shape *shape = pq_view_shape_of(view);
    for (size_t i = 0; i < shape->predicate_count; i++) {
        const pq_field *column = pq_predicate_ordered_column(shape->predicates[i]);
        PQ_AUTO pq_categories *categories = NULL;
        if (column)
            PQ_TRY(pq_view_categories(view, column, cancel, &categories, err));
        pq_references_add(out, categories);
    }
    return PQ_OK;
}

static pq_status bind_filter(pq_bound_part *part, const pq_view_shape *shape,
                             const pq_references *categories, pq_error *err)
{
    PQ_TRY(pq_filter_new(shape->predicates, (const pq_categories *const *)categories->items,
                         shape->predicate_count, shape->table, part->number, part->file,
                         &part->filter, err));
    for (size_t test = 0; test < pq_filter_test_count(part->filter); test++)
        add_leaf(part, pq_filter_test_leaf(part->filter, test));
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
            if (sources[n].from == PQ_FROM_CHUNK)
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
    __attribute__((cleanup(pq_references_free))) pq_references categories = {0};
    PQ_TRY(find_categories(view, cancel, &categories, err));
    PQ_TRY(pq_table_part_open(shape->table, number, cancel, &part->file, err));
    if (!part->file)
        return PQ_OK;

    uint32_t leaf_count = part->file->footer->schema.root.leaf_count;
    part->leaves = pq_arena_alloc(&part->arena, leaf_count, sizeof *part->leaves);
    part->slot_of_leaf = pq_arena_alloc(&part->arena, leaf_count, sizeof *part->slot_of_leaf);
    if (shape->predicate_count)
        PQ_TRY(bind_filter(part, shape, &categories, err));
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
