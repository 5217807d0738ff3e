#include "writer/page_list.h"

#include "parquet/thrift_writer.h"
#include "query/order.h"

enum { UNORDERED, ASCENDING, DESCENDING }; /* BoundaryOrder */

static void note_direction(pq_page_list *list, const pq_type *type, const pq_stats_bound *before,
                           const pq_stats_bound *after)
{
    int order =
        pq_value_compare(type, pq_buffer_bytes(&before->value), pq_buffer_bytes(&after->value));
    list->rises |= order < 0;
    list->falls |= order > 0;
}

static void add_bound(pq_buffer *items, const pq_stats_bound *bound)
{
    pq_thrift_put_binary(&(pq_thrift_writer){.out = items}, PQ_THRIFT_ITEM,
                         pq_buffer_bytes(&bound->value));
}

void pq_page_list_add(pq_page_list *list, const pq_type *type, uint64_t rows, size_t stored_bytes,
                      const pq_stats_builder *stats)
{
    pq_array_push(&list->extents, (pq_page_extent){list->rows, stored_bytes});
    list->count++;
    list->rows += rows;
    list->lacks_bounds |=
        stats->unbounded || (stats->values && !pq_stats_builder_have_bounds(stats));
    if (list->lacks_bounds)
        return;

    pq_thrift_put_bool(&(pq_thrift_writer){.out = &list->null_pages}, PQ_THRIFT_ITEM,
                       !stats->values);
    add_bound(&list->mins, &stats->min);
    add_bound(&list->maxes, &stats->max);
    pq_buffer_add_zigzag(&list->null_counts, (int64_t)stats->nulls);
    pq_buffer_add_zigzag(&list->nan_counts, (int64_t)stats->nans);
    if (!stats->values)
        return;
    if (list->last.values) {
        note_direction(list, type, &list->last.min, &stats->min);
        note_direction(list, type, &list->last.max, &stats->max);
    }
    pq_stats_builder_free(&list->last);
    pq_stats_builder_merge(&list->last, type, stats);
}

static void put_items(pq_thrift_writer *t, int id, pq_put_type type, size_t count,
                      const pq_buffer *items)
{
    pq_thrift_put_encoded_list(t, id, type, count, pq_buffer_bytes(items));
}

void pq_page_list_column_index(const pq_page_list *list, const pq_type *type, pq_buffer *out)
{
    if (list->lacks_bounds)
        return;
    int falling_order = list->rises ? UNORDERED : DESCENDING;
    pq_thrift_writer t = {.out = out};
    pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
    put_items(&t, 1, PQ_PUT_BOOL, list->count, &list->null_pages);
    put_items(&t, 2, PQ_PUT_BINARY, list->count, &list->mins);
    put_items(&t, 3, PQ_PUT_BINARY, list->count, &list->maxes);
    pq_thrift_put_i32(&t, 4, list->falls ? falling_order : ASCENDING);
    put_items(&t, 5, PQ_PUT_I64, list->count, &list->null_counts);
    if (pq_type_is_float(type))
        put_items(&t, 8, PQ_PUT_I64, list->count, &list->nan_counts);
    pq_thrift_put_end(&t);
}

void pq_page_list_offset_index(const pq_page_list *list, int64_t first_offset, pq_buffer *out)
{
    int64_t offset = first_offset;
    pq_thrift_writer t = {.out = out};
    pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
    pq_thrift_put_list(&t, 1, PQ_PUT_STRUCT, list->count);
    PQ_EACH (page, &list->extents) {
        pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
        pq_thrift_put_i64(&t, 1, offset);
        pq_thrift_put_i32(&t, 2, (int32_t)page->stored_bytes);
        pq_thrift_put_i64(&t, 3, (int64_t)page->first_row);
        pq_thrift_put_end(&t);
        offset += (int64_t)page->stored_bytes;
    }
    pq_thrift_put_end(&t);
}

void pq_page_list_free(pq_page_list *list)
{
    pq_array_free(&list->extents);
    pq_buffer_free(&list->null_pages);
    pq_buffer_free(&list->mins);
    pq_buffer_free(&list->maxes);
    pq_buffer_free(&list->null_counts);
    pq_buffer_free(&list->nan_counts);
    pq_stats_builder_free(&list->last);
    *list = (pq_page_list){0};
}
