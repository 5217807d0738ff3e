#include "parquet/page_index.h"

#include "parquet/thrift.h"

enum { MIN_LOCATION_BYTES = 7 }; /* three fields and a stop */

static pq_status read_location(pq_thrift *t, pq_page_location *out, pq_error *err)
{
    int64_t offset = -1, size = -1, first_row = -1;
    for (pq_thrift_field f = {0}; pq_thrift_next(t, &f);)
        switch (f.key) {
        case PQ_KEY(1, I64): offset = pq_thrift_int(t); break;
        case PQ_KEY(2, I32): size = pq_thrift_i32(t); break;
        case PQ_KEY(3, I64): first_row = pq_thrift_int(t); break;
        default: pq_thrift_skip(t, &f);
        }
    PQ_TRY(pq_thrift_check_whole(t, "the offset index", err));
    if (offset < 0 || size < 0 || first_row < 0)
        return pq_fail(err, PQ_CORRUPT, "the offset index has a missing or negative number");
    *out = (pq_page_location){(uint64_t)offset, (uint64_t)first_row, (uint32_t)size};
    return PQ_OK;
}

static pq_status check_location(const pq_page_location *pages, size_t i, uint64_t group_rows,
                                pq_error *err)
{
    if (i && pages[i].offset <= pages[i - 1].offset)
        return pq_fail(err, PQ_CORRUPT, "the offset index puts page %zu before page %zu", i, i - 1);
    bool rises = i ? pages[i].first_row > pages[i - 1].first_row : pages[i].first_row == 0;
    if (!rises || pages[i].first_row >= group_rows)
        return pq_fail(err, PQ_CORRUPT,
                       "the offset index starts page %zu at row %llu, out of order or past the end",
                       i, (unsigned long long)pages[i].first_row);
    return PQ_OK;
}

pq_status pq_offset_index_decode(pq_bytes in, uint64_t group_rows, pq_offset_index **out,
                                 pq_error *err)
{
    pq_thrift t = pq_thrift_start(in);
    size_t count = 0;
    for (pq_thrift_field f = {0}; !count && pq_thrift_next(&t, &f);)
        if (f.key == PQ_KEY(1, LIST))
            pq_thrift_list(&t, PQ_WIRE_STRUCT, &count);
        else
            pq_thrift_skip(&t, &f);
    PQ_TRY(pq_thrift_check_whole(&t, "the offset index", err));
    if (!count)
        return pq_fail(err, PQ_CORRUPT, "the offset index lists no page");
    if (count > in.size / MIN_LOCATION_BYTES)
        return pq_fail(err, PQ_CORRUPT, "the offset index is too short for its %zu pages", count);

    PQ_AUTO pq_offset_index *index =
        pq_shared_new(sizeof *index + count * sizeof *index->pages, NULL);
    index->count = count;
    for (size_t i = 0; i < count; i++) {
        PQ_TRY(read_location(&t, &index->pages[i], err));
        PQ_TRY(check_location(index->pages, i, group_rows, err));
    }
    *out = PQ_STEAL(index);
    return PQ_OK;
}

/* One of a column index's parallel lists: its length, and a cursor at its first item. */
typedef struct {
    pq_thrift items;
    size_t count;
} page_list;

static page_list open_list(pq_thrift *t, const pq_thrift_field *field, pq_wire item)
{
    page_list list = {*t, 0};
    pq_thrift_list(&list.items, item, &list.count);
    pq_thrift_skip(t, field);
    return list;
}

static int64_t next_count(page_list *list)
{
    int64_t count = list->count ? pq_thrift_int(&list->items) : -1;
    return count < 0 || list->items.status != PQ_OK ? -1 : count;
}

static pq_bytes next_bound(page_list *list, const uint8_t *copy)
{
    pq_bytes bound = pq_thrift_binary(&list->items);
    return (pq_bytes){copy + (bound.data - list->items.start), bound.size};
}

pq_status pq_column_index_decode(pq_bytes in, pq_column_index **out, pq_error *err)
{
    page_list null_pages = {0}, mins = {0}, maxes = {0}, nulls = {0}, nans = {0};
    int boundary_order = 0;
    pq_thrift t = pq_thrift_start(in);
    for (pq_thrift_field f = {0}; pq_thrift_next(&t, &f);)
        switch (f.key) {
        case PQ_KEY(1, LIST): null_pages = open_list(&t, &f, PQ_WIRE_BOOL); break;
        case PQ_KEY(2, LIST): mins = open_list(&t, &f, PQ_WIRE_BINARY); break;
        case PQ_KEY(3, LIST): maxes = open_list(&t, &f, PQ_WIRE_BINARY); break;
        case PQ_KEY(4, I32): boundary_order = pq_thrift_i32(&t); break;
        case PQ_KEY(5, LIST): nulls = open_list(&t, &f, PQ_WIRE_I64); break;
        case PQ_KEY(8, LIST): nans = open_list(&t, &f, PQ_WIRE_I64); break;
        default: pq_thrift_skip(&t, &f);
        }
    PQ_TRY(pq_thrift_check_whole(&t, "the column index", err));
    size_t count = null_pages.count;
    if (mins.count != count || maxes.count != count || (nulls.count && nulls.count != count) ||
        (nans.count && nans.count != count))
        return pq_fail(err, PQ_CORRUPT, "the lists of the column index differ in length");
    if (!count)
        return pq_fail(err, PQ_CORRUPT, "the column index lists no page");
    if (count > PQ_MAX_FOOTER_BYTES / sizeof(pq_page_bounds))
        return pq_fail(err, PQ_LIMIT, "a column index of %zu pages is too large to use", count);

    pq_column_index *index =
        pq_shared_new(sizeof *index + count * sizeof *index->pages + in.size + PQ_SLACK, NULL);
    index->count = count;
    index->boundary_order = boundary_order;
    uint8_t *copy = memcpy(index->pages + count, t.start, in.size);
    for (size_t i = 0; i < count; i++)
        index->pages[i] = (pq_page_bounds){.min = next_bound(&mins, copy),
                                           .max = next_bound(&maxes, copy),
                                           .null_count = next_count(&nulls),
                                           .nan_count = next_count(&nans),
                                           .all_null = pq_thrift_bool_item(&null_pages.items)};
    *out = index;
    return PQ_OK;
}
