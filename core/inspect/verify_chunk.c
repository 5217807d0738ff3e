/* One leaf of one row group, decoded from its first page to its last with no help from its index.
 * Values are dealt to their pages by count, since a read may run from one page into the next. */
#include "inspect/verify_private.h"
#include "parquet/bloom.h"
#include "reader/column.h"

enum { BLOOM_HEADER_BYTES = 4096 };

typedef struct {
    pq_check *check;
    pq_chunk *chunk;
    pq_anatomy anatomy;
    const pq_stored_page *page, *end; /* the one being counted */
    pq_column *column;
    pq_blob *filter;
    pq_counter counter;
    pq_tally page_tally, chunk_tally;
    uint64_t row;
    bool incomplete; /* a page could not be decoded */
} pass;

static void pass_free(pass *p)
{
    pq_column_free(p->column);
    pq_release(p->chunk);
    pq_release(p->filter);
    pq_anatomy_free(&p->anatomy);
    pq_counter_free(&p->counter);
    pq_tally_free(&p->page_tally);
    pq_tally_free(&p->chunk_tally);
}

static pq_status read_filter(pass *p, const pq_chunk_info *info, pq_error *err)
{
    pq_extent stated = info->bloom_filter;
    const pq_file *file = p->check->file;
    int64_t room = (int64_t)file->footer_offset - stated.offset;
    pq_region front = pq_chunk_region(info, PQ_MODULE_BLOOM_HEADER,
                                      (pq_extent){stated.offset, PQ_MIN(room, BLOOM_HEADER_BYTES)});
    PQ_AUTO pq_blob *start = NULL;
    PQ_TRY(pq_file_read(file, &front, 1, p->check->cancel, &start, err));
    pq_bloom_header header;
    pq_error why = {PQ_CORRUPT, "the bloom filter is outside the file's data"};
    if (!start || pq_bloom_header_decode(pq_blob_bytes(start), &header, &why) != PQ_OK) {
        if (why.status != PQ_UNSUPPORTED) /* which readers take to say "maybe" */
            pq_check_fault(p->check, "%s", why.message);
        return PQ_OK;
    }

    pq_region bits = pq_bloom_bits_region(info, &header, pq_blob_bytes(start));
    int64_t size = bits.extent.offset - stated.offset + bits.extent.size;
    if (stated.size > 0 && stated.size < size)
        pq_check_fault(p->check, "the footer gives the bloom filter %lld bytes, but it has %lld",
                       (long long)stated.size, (long long)size);
    PQ_TRY(pq_file_read(file, &bits, 1, p->check->cancel, &p->filter, err));
    if (p->filter && p->filter->size == (size_t)header.block_count * PQ_BLOOM_BLOCK_BYTES)
        p->counter.filter = pq_blob_bytes(p->filter);
    else
        pq_check_fault(p->check, "the bloom filter's %lld bytes run past the data, or -o max_page",
                       (long long)bits.extent.size);
    return PQ_OK;
}

static void find_page_with_values(pass *p)
{
    while (p->page < p->end && !(pq_is_data_page(&p->page->header) && p->page->header.values))
        p->page++;
}

static void turn_page(pass *p)
{
    pq_tally_turn_page(&p->page_tally, &p->chunk_tally, &p->counter);
    p->page++;
    find_page_with_values(p);
}

static void deal(pass *p, pq_vector *vector)
{
    while (vector->entries && p->page < p->end) {
        size_t left = p->page->header.values - p->page_tally.entries;
        pq_tally_count(&p->page_tally, &p->counter, vector, PQ_MIN(vector->entries, left));
        if (p->page_tally.entries < p->page->header.values)
            return;
        pq_check_page(p->check, &p->anatomy, p->page, p->chunk_tally.rows, &p->page_tally);
        turn_page(p);
    }
}

static pq_status read_some(pass *p, uint64_t rows, pq_error *err)
{
    uint64_t ready;
    pq_vector vector;
    PQ_TRY(pq_cancel_check(p->check->cancel, err));
    PQ_TRY(pq_column_seek(p->column, p->chunk, p->row, p->check->cancel, &ready, err));
    ready = PQ_MIN(ready, rows - p->row);
    PQ_TRY(pq_column_read(p->column, ready, p->check->cancel, &vector, err));
    p->row += ready;
    deal(p, &vector);
    return PQ_OK;
}

/* Only where a value is a row do the headers say at which row the next page starts. */
static bool skip_page(pass *p)
{
    if (p->check->field->rep || p->page == p->end)
        return false;
    p->page_tally.entries = p->page_tally.rows = p->page->header.values;
    turn_page(p);
    p->row = p->chunk_tally.rows;
    return p->page < p->end;
}

static pq_status decode(pass *p, pq_error *err)
{
    uint64_t rows = p->check->file->footer->groups[p->check->group].rows;
    pq_error last = p->anatomy.walk_fault;
    while (p->row < rows) {
        pq_status status = read_some(p, rows, err);
        if (status == PQ_OK)
            continue;
        p->incomplete = true;
        if (strcmp(err->message, last.message) != 0)
            PQ_TRY(pq_check_absorb(p->check, status, err));
        last = *err;
        if (!skip_page(p))
            break;
    }
    return PQ_OK;
}

static void check_totals(pass *p, const pq_chunk_info *info)
{
    if (p->counter.filter_misses)
        pq_check_fault(p->check, "the bloom filter denies %s that the data has, such as %s",
                       pq_human_many(p->counter.filter_misses, "value").text,
                       pq_check_quote(p->check, pq_buffer_bytes(&p->counter.first_miss)).text);
    if (p->incomplete || p->anatomy.walk_fault.status != PQ_OK)
        return;
    if (p->page < p->end)
        pq_check_fault(p->check,
                       "page at offset %llu: it has values after the row group's last row",
                       (unsigned long long)p->page->offset);
    else if (p->chunk_tally.entries != (uint64_t)info->values)
        pq_check_fault(p->check, "the footer counts %s, but the data has %s",
                       pq_human_many((uint64_t)info->values, "value").text,
                       pq_human_count(p->chunk_tally.entries).text);
    pq_check_statistics(p->check, "the footer", &info->statistics, &p->chunk_tally);
}

static bool may_be_signed(const pq_statistics *stated, pq_column_order order)
{
    return stated->deprecated_min.data || stated->deprecated_max.data || order == PQ_ORDER_ABSENT;
}

/* A second order doubles the work, so it is used only where some claim may be in it. */
static unsigned count_orderings(const pass *p, const pq_chunk_info *info)
{
    pq_column_order order = p->check->file->footer->orders[p->check->field->first_leaf];
    bool used = may_be_signed(&info->statistics, order);
    for (const pq_stored_page *page = p->page; page < p->end; page++)
        used |= may_be_signed(&page->statistics, order);
    return used && pq_check_needs_signed(p->check) ? PQ_ORDERINGS : 1;
}

static pq_status check_chunk(pass *p, pq_error *err)
{
    pq_check *check = p->check;
    PQ_TRY(
        pq_chunk_open(check->file, check->group, check->field->first_leaf, NULL, &p->chunk, err));
    const pq_chunk_info *info = pq_chunk_info_of(p->chunk);
    PQ_TRY(pq_anatomy_read(check->file, check->group, p->chunk, check->cancel, &p->anatomy, err));
    if (p->anatomy.walk_fault.status != PQ_OK)
        pq_check_keep(check, p->anatomy.walk_fault.message);
    pq_check_page_index(check, &p->anatomy);
    if (!p->anatomy.pages.count)
        return p->anatomy.walk_fault.status != PQ_OK ? PQ_OK : decode(p, err);

    /* No form of a boolean to hash was ever agreed. */
    if (info->bloom_filter.offset >= 0 && check->field->type.physical != PQ_BOOLEAN)
        PQ_TRY(pq_check_absorb(check, read_filter(p, info, err), err));
    PQ_AUTO pq_dictionary *even_if_unused = NULL;
    p->page = p->anatomy.pages.items;
    p->end = p->page + p->anatomy.pages.count;
    if (p->anatomy.walk_fault.status == PQ_OK && p->page->header.type == PQ_DICTIONARY_PAGE)
        PQ_TRY(pq_chunk_dictionary(p->chunk, check->cancel, &even_if_unused, err));

    p->counter.orderings = count_orderings(p, info);
    find_page_with_values(p);
    PQ_TRY(decode(p, err));
    check_totals(p, info);
    return PQ_OK;
}

pq_status pq_check_chunk(pq_check *check, pq_error *err)
{
    pass p = {.check = check, .column = pq_column_new(), .counter.leaf = check->field};
    pq_status status = pq_check_absorb(check, check_chunk(&p, err), err);
    pass_free(&p);
    return status;
}
