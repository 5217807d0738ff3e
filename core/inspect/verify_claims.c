/* Holding what a file says of its values against the values.
 *
 * A claim is a fault only if it is false, whoever the writer. Bounds may be wider than the data,
 * and one that the spec tells readers to ignore claims nothing. Where the file does not settle in
 * which order its bounds are, they pass if they are true in either that writers have used. */
#include <inttypes.h>
#include <stdio.h>

#include "inspect/verify_private.h"
#include "query/order.h"
#include "text/value.h"

pq_phrase pq_check_quote(const pq_check *check, pq_bytes value)
{
    enum { ROOM = sizeof(pq_phrase) - sizeof "..." };
    PQ_AUTO_BUFFER pq_buffer text = {0};
    pq_error malformed;
    pq_phrase phrase = {"a malformed value"};
    if (pq_value_write(&check->field->type, value, PQ_AS_JSON, &text, &malformed) != PQ_OK)
        return phrase;
    size_t size = PQ_MIN(text.size, ROOM);
    while (size < text.size && (text.data[size] & 0xC0) == 0x80)
        size--;
    snprintf(phrase.text, sizeof phrase.text, "%.*s%s", (int)size, (const char *)text.data,
             size < text.size ? "..." : "");
    return phrase;
}

static pq_column_order order_of(const pq_check *check)
{
    return check->file->footer->orders[check->field->first_leaf];
}

bool pq_check_needs_signed(const pq_check *check)
{
    return check->field->type.physical >= PQ_BYTE_ARRAY || check->field->type.kind == PQ_KIND_UINT;
}

static bool has_meaning(const pq_check *check, bool deprecated)
{
    const pq_type *type = &check->field->type;
    pq_column_order order = order_of(check);
    if (!pq_type_is_ordered(type) || order == PQ_ORDER_UNKNOWN)
        return false;
    if (type->physical == PQ_INT96)
        return order == PQ_ORDER_INT96 && !deprecated;
    return order <= PQ_ORDER_TYPE || (order == PQ_ORDER_IEEE_754 && pq_type_is_float(type));
}

typedef struct {
    pq_bytes value;
    bool is_max, exact, deprecated;
} claim;

static bool holds_in(const pq_check *check, pq_ordering by, claim c, const pq_tally *actual)
{
    pq_bytes extreme = pq_buffer_bytes(c.is_max ? &actual->max[by] : &actual->min[by]);
    int order = pq_compare_by(by, &check->field->type, c.value, extreme);
    return order == 0 || (!c.exact && (order > 0) == c.is_max);
}

static bool holds(const pq_check *check, claim c, const pq_tally *actual)
{
    const pq_type *type = &check->field->type;
    if (pq_type_has_rank(type) && c.value.size != type->width)
        return false;
    if (pq_value_is_nan(type, c.value))
        return c.deprecated || order_of(check) != PQ_ORDER_IEEE_754;
    if (holds_in(check, PQ_BY_TYPE, c, actual))
        return true;
    return (c.deprecated || order_of(check) == PQ_ORDER_ABSENT) && actual->min[PQ_BY_SIGNED].data &&
           holds_in(check, PQ_BY_SIGNED, c, actual);
}

static void check_bound(pq_check *check, const char *source, claim c, const pq_tally *actual)
{
    if (!c.value.data || !actual->has_bounds || !has_meaning(check, c.deprecated) ||
        holds(check, c, actual))
        return;
    pq_bytes extreme = pq_buffer_bytes(c.is_max ? actual->max : actual->min);
    pq_check_fault(check, "%s says that the %s is %s%s, but the %s value is %s", source,
                   c.is_max ? "max" : "min", c.exact ? "exactly " : "",
                   pq_check_quote(check, c.value).text, c.is_max ? "greatest" : "least",
                   pq_check_quote(check, extreme).text);
}

static void check_count(pq_check *check, const char *source, int64_t stated, uint64_t actual,
                        const char *noun)
{
    if (stated >= 0 && (uint64_t)stated != actual)
        pq_check_fault(check, "%s counts %s, but the data has %s", source,
                       pq_human_many((uint64_t)stated, noun).text, pq_human_count(actual).text);
}

/* Writers differ on whether a list that is empty or null counts. */
static void check_nulls(pq_check *check, const char *source, int64_t stated, const pq_tally *actual)
{
    if (!check->field->rep || (uint64_t)stated < actual->leaf_nulls ||
        (uint64_t)stated > actual->nulls)
        check_count(check, source, stated, actual->nulls, "null");
}

static bool repeats(pq_bytes deprecated, pq_bytes current)
{
    return current.data && pq_bytes_equal(deprecated, current);
}

void pq_check_statistics(pq_check *check, const char *source, const pq_statistics *stated,
                         const pq_tally *actual)
{
    check_bound(check, source, (claim){stated->min, false, stated->min_exact == 1, false}, actual);
    check_bound(check, source, (claim){stated->max, true, stated->max_exact == 1, false}, actual);
    if (!repeats(stated->deprecated_min, stated->min))
        check_bound(check, source, (claim){stated->deprecated_min, false, false, true}, actual);
    if (!repeats(stated->deprecated_max, stated->max))
        check_bound(check, source, (claim){stated->deprecated_max, true, false, true}, actual);
    check_nulls(check, source, stated->null_count, actual);
    if (pq_type_is_float(&check->field->type))
        check_count(check, source, stated->nan_count, actual->nans, "NaN");
}

static pq_phrase source_at(const pq_stored_page *page, const char *source)
{
    pq_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "page at offset %" PRIu64 ": %s", page->offset,
             source);
    return phrase;
}

static void check_location(pq_check *check, const pq_stored_page *page,
                           const pq_page_location *stated, uint64_t first_row,
                           const pq_tally *actual)
{
    pq_phrase source = source_at(page, "the offset index");
    uint64_t size = (uint64_t)page->header.header_bytes + page->header.compressed_bytes;
    check_count(check, source.text, stated->size, size, "byte");
    if (actual->starts_mid_row)
        pq_check_fault(check, "%s starts it at row %" PRIu64 ", but it starts within a row",
                       source.text, stated->first_row);
    else if (stated->first_row != first_row)
        pq_check_fault(check, "%s starts it at row %" PRIu64 ", but it starts at row %" PRIu64,
                       source.text, stated->first_row, first_row);
}

static void check_indexed_bounds(pq_check *check, const pq_stored_page *page,
                                 const pq_page_bounds *stated, const pq_tally *actual)
{
    pq_phrase source = source_at(page, "the column index");
    pq_statistics statistics = {.null_count = stated->null_count, .nan_count = stated->nan_count};
    if (!stated->all_null) {
        statistics.min = stated->min;
        statistics.max = stated->max;
    } else if (actual->nulls < actual->entries) {
        pq_check_fault(check, "%s says that it holds only nulls, but it has %s", source.text,
                       pq_human_many(actual->entries - actual->nulls, "value").text);
    }
    pq_check_statistics(check, source.text, &statistics, actual);
}

void pq_check_page(pq_check *check, const pq_anatomy *anatomy, const pq_stored_page *page,
                   uint64_t first_row, const pq_tally *actual)
{
    pq_phrase header = source_at(page, "its header");
    pq_check_statistics(check, header.text, &page->statistics, actual);
    if (page->header.type == PQ_DATA_PAGE_V2) {
        if (page->header.nulls != page->statistics.null_count)
            check_nulls(check, header.text, page->header.nulls, actual);
        check_count(check, header.text, page->header.rows, actual->rows, "row");
    }
    ptrdiff_t number = pq_anatomy_index_of(anatomy, page->offset);
    if (number >= 0)
        check_location(check, page, &anatomy->offsets->pages[number], first_row, actual);
    if (number >= 0 && anatomy->index)
        check_indexed_bounds(check, page, &anatomy->index->pages[number], actual);
}

/* Readers that search the column index by halves rely on this. */
static void check_boundary_order(pq_check *check, const pq_column_index *index)
{
    const pq_type *type = &check->field->type;
    int direction = index->boundary_order == 1 ? 1 : -1;
    if ((index->boundary_order != 1 && index->boundary_order != 2) || !has_meaning(check, false))
        return;
    const pq_page_bounds *last = NULL;
    for (const pq_page_bounds *page = index->pages; page < index->pages + index->count; page++) {
        bool sized = page->min.size == type->width && page->max.size == type->width;
        if (page->all_null || (pq_type_has_rank(type) && !sized) ||
            pq_value_is_nan(type, page->min) || pq_value_is_nan(type, page->max))
            continue;
        if (last && (direction * pq_value_compare(type, page->min, last->min) < 0 ||
                     direction * pq_value_compare(type, page->max, last->max) < 0)) {
            pq_check_fault(check,
                           "the column index says that its pages %s, but its page %td does not",
                           direction > 0 ? "ascend" : "descend", page - index->pages);
            return;
        }
        last = page;
    }
}

void pq_check_page_index(pq_check *check, const pq_anatomy *anatomy)
{
    if (anatomy->offsets_fault.status != PQ_OK)
        pq_check_fault(check, "%s", anatomy->offsets_fault.message);
    if (anatomy->index_fault.status != PQ_OK)
        pq_check_fault(check, "%s", anatomy->index_fault.message);
    if (anatomy->index)
        check_boundary_order(check, anatomy->index);
    if (!anatomy->offsets || anatomy->walk_fault.status != PQ_OK)
        return;

    const pq_stored_page *pages = anatomy->pages.items;
    size_t listed = 0, unlisted = 0;
    for (size_t i = 0; i < anatomy->pages.count; i++) {
        if (!pq_is_data_page(&pages[i].header))
            continue;
        bool found = pq_anatomy_index_of(anatomy, pages[i].offset) >= 0;
        listed += found;
        unlisted += !found && pages[i].header.values;
    }
    if (listed < anatomy->offsets->count)
        pq_check_fault(check, "the offset index has %s where no data page starts",
                       pq_human_many(anatomy->offsets->count - listed, "offset").text);
    else if (unlisted)
        pq_check_fault(check, "the offset index leaves out %s",
                       pq_human_many(unlisted, "page").text);
}
