/* Finding the page that holds a row.
 *
 * An offset index is believed for as long as each page that it leads to agrees with it. Without
 * one, or once it has proved wrong, the headers are walked from the start of the chunk, only as
 * far as anyone has asked, and what the walk learns is kept for every thread. */
#include "parquet/encoding/values.h"
#include "reader/chunk_private.h"

typedef struct {
    pq_chunk *chunk;
    const pq_cancel *cancel;
    pq_wanted_page wanted;
    bool loaded; /* and not found in the cache */
} request;

static pq_status load_page(void *context, pq_pin *pin, void **object, pq_error *err)
{
    request *r = context;
    r->loaded = true;
    pq_page *page;
    PQ_TRY(pq_chunk_load(r->chunk, r->wanted, pin, r->cancel, &page, err));
    *object = page;
    return PQ_OK;
}

/* Sets the pin and the page of `out`. */
static pq_status pin_page(request r, pq_located_page *out, pq_error *err)
{
    bool is_first = pq_chunk_reach(r.chunk, r.wanted.offset);
    PQ_TRY(
        pq_chunk_pin(r.chunk, r.wanted.offset, PQ_PAGE, load_page, &r, r.cancel, &out->pin, err));
    const pq_page *page = out->page = pq_pin_object(out->pin);
    if (is_first && !r.loaded && !page->large)
        pq_object_forgo(r.chunk->file->object,
                        (pq_range){r.wanted.offset + page->header.header_bytes,
                                   page->header.compressed_bytes, NULL});
    return PQ_OK;
}

static pq_wanted_page wanted_of(const pq_page_entry *entry)
{
    return (pq_wanted_page){.offset = entry->offset, .header = &entry->header};
}

static bool is_data(const pq_page_header *header)
{
    return (header->type == PQ_DATA_PAGE || header->type == PQ_DATA_PAGE_V2) && header->values;
}

/* How many rows start in a page. Only a leaf that repeats needs more than the header: its whole
 * page, or just the levels of a v2 page that is not encrypted and is likely to be passed over. */
static pq_status count_rows(pq_chunk *chunk, pq_page_entry *entry, uint64_t wanted_row,
                            const pq_cancel *cancel, pq_error *err)
{
    const pq_page_header *header = &entry->header;
    uint8_t greatest = chunk->format.leaf->rep;
    entry->rows = header->values;
    if (!greatest)
        return PQ_OK;
    if (header->type == PQ_DATA_PAGE_V2 && !chunk->info.key &&
        entry->first_row + header->rows <= wanted_row &&
        header->rep_bytes <= PQ_MIN(header->compressed_bytes, PQ_MIB)) {
        PQ_AUTO pq_blob *owner = NULL;
        pq_bytes bytes = {0};
        PQ_TRY(pq_chunk_fetch(chunk, entry->offset + header->header_bytes, header->rep_bytes,
                              cancel, &owner, &bytes, err));
        pq_levels levels = pq_levels_start_v2(bytes, greatest);
        return pq_levels_skip(&levels, header->values, 0, &entry->rows, err);
    }
    pq_located_page loaded;
    PQ_TRY(pin_page((request){chunk, cancel, wanted_of(entry), false}, &loaded, err));
    entry->rows = loaded.page->rows;
    bool starts_row = loaded.page->starts_row;
    if (entry->first_row + entry->rows > wanted_row)
        pq_pin_park(loaded.pin); /* it is about to be read */
    else
        pq_pin_pass(loaded.pin);
    if (entry->first_row == 0 && entry->rows && !starts_row)
        return pq_fail(err, PQ_CORRUPT, "its first value continues a row that never began");
    return PQ_OK;
}

static pq_status record(pq_chunk *chunk, const pq_walk *walk, const pq_page_entry *entry,
                        pq_error *err)
{
    if (entry->header.type == PQ_DICTIONARY_PAGE) {
        if (chunk->dictionary_entry.offset)
            return pq_fail(err, PQ_CORRUPT, "a second dictionary is at offset %llu",
                           (unsigned long long)entry->offset);
        chunk->dictionary_entry = *entry;
    } else if (is_data(&entry->header)) {
        pq_array_push(&chunk->entries, *entry);
        chunk->walked_rows += entry->rows;
    }
    chunk->walk = *walk;
    return PQ_OK;
}

/* Takes the walk one page further, or waits while another thread does. The lock is held. */
static pq_status walk_on(pq_chunk *chunk, uint64_t wanted_row, const pq_cancel *cancel,
                         pq_error *err)
{
    if (chunk->walking)
        return pq_cancel_wait(cancel, &chunk->walked, &chunk->lock, err);
    pq_walk walk = chunk->walk;
    pq_page_entry entry = {.offset = walk.offset, .first_row = chunk->walked_rows};
    chunk->walking = true;
    pthread_mutex_unlock(&chunk->lock);

    pq_status status = pq_walk_step(chunk, &walk, NULL, NULL, cancel, &entry.header, err);
    if (status == PQ_OK && is_data(&entry.header))
        status = count_rows(chunk, &entry, wanted_row, cancel, err);

    pthread_mutex_lock(&chunk->lock);
    chunk->walking = false;
    pq_cond_wake(&chunk->walked);
    return status == PQ_OK ? record(chunk, &walk, &entry, err) : status;
}

/* Finds the first data page that lies at or after `offset` and whose rows end at or after
 * `end_row`. Its offset is 0 if there is none. */
static pq_status find_entry(pq_chunk *chunk, uint64_t offset, uint64_t end_row,
                            const pq_cancel *cancel, pq_page_entry *out, pq_error *err)
{
    PQ_LOCK(&chunk->lock);
    for (size_t low = 0;;) {
        const pq_page_entry *entries = chunk->entries.items;
        size_t count = chunk->entries.count;
        for (size_t high = count; low < high;) {
            const pq_page_entry *middle = &entries[(low + high) / 2];
            if (middle->offset >= offset && middle->first_row + middle->rows >= end_row)
                high = (size_t)(middle - entries);
            else
                low = (size_t)(middle - entries) + 1;
        }
        if (low < count || pq_walk_is_over(chunk, &chunk->walk)) {
            *out = low < count ? entries[low] : (pq_page_entry){.first_row = chunk->walked_rows};
            return PQ_OK;
        }
        PQ_TRY(walk_on(chunk, end_row ? end_row - 1 : 0, cancel, err));
    }
}

static pq_status load_entry(pq_chunk *chunk, const pq_page_entry *entry, const pq_cancel *cancel,
                            pq_located_page *out, pq_error *err)
{
    *out = (pq_located_page){.offset = entry->offset, .first_row = entry->first_row};
    if (!entry->offset)
        return PQ_OK;
    return pin_page((request){chunk, cancel, wanted_of(entry), false}, out, err);
}

size_t pq_offset_index_find(const pq_offset_index *index, uint64_t row)
{
    size_t low = 0;
    for (size_t high = index->count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        if (index->pages[middle].first_row <= row)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* If every number after the first is off by the same amount, a page in the middle still agrees with
 * the index, but the first page does not. Only a v1 page of a repeated leaf hides its rows. */
static pq_status check_first_page(pq_chunk *chunk, const pq_cancel *cancel, pq_error *err)
{
    const pq_page_location *pages = chunk->index->pages;
    pq_walk walk = {.offset = pages[0].offset};
    pq_page_header header;
    pq_status status = pq_walk_step(chunk, &walk, NULL, NULL, cancel, &header, err);
    if (status != PQ_OK && status != PQ_CORRUPT)
        return status; /* damage there is no reason to refuse the other pages */
    bool repeats = chunk->format.leaf->rep > 0;
    if (status == PQ_OK && (!repeats || header.type == PQ_DATA_PAGE_V2) &&
        (repeats ? header.rows : header.values) != pages[1].first_row)
        chunk->index_is_wrong = true;
    chunk->first_page_checked = true;
    return PQ_OK;
}

/* Leaves `out` with no page if the index proves wrong. A damaged page looks the same from here, and
 * the walk will come to it and say so. */
static pq_status load_indexed(pq_chunk *chunk, size_t number, const pq_cancel *cancel,
                              pq_located_page *out, pq_error *err)
{
    const pq_page_location *at = &chunk->index->pages[number];
    uint64_t end_row = number + 1 < chunk->index->count ? at[1].first_row : chunk->rows;
    *out = (pq_located_page){.offset = at->offset, .first_row = at->first_row};
    if (pq_chunk_needs_first_header(chunk, number))
        PQ_TRY(check_first_page(chunk, cancel, err));
    if (chunk->index_is_wrong)
        return PQ_OK;

    pq_wanted_page wanted = {at->offset, NULL, at->size, (uint32_t)number};
    pq_status status = pin_page((request){chunk, cancel, wanted, false}, out, err);
    if (status != PQ_OK && status != PQ_CORRUPT)
        return status;
    const pq_page *page = out->page;
    if (!page || !is_data(&page->header) || !page->starts_row ||
        page->rows != end_row - at->first_row) {
        chunk->index_is_wrong = true;
        pq_pin_pass(PQ_STEAL(out->pin));
        out->page = NULL;
    }
    if (number == 0)
        chunk->first_page_checked = true;
    return PQ_OK;
}

pq_status pq_chunk_locate(pq_chunk *chunk, uint64_t row, const pq_cancel *cancel,
                          pq_located_page *out, pq_error *err)
{
    if (pq_chunk_index(chunk)) {
        PQ_TRY(load_indexed(chunk, pq_offset_index_find(chunk->index, row), cancel, out, err));
        if (out->page)
            return PQ_OK;
    }
    pq_page_entry entry;
    PQ_TRY(find_entry(chunk, 0, row + 1, cancel, &entry, err));
    if (!entry.offset)
        return pq_fail(err, PQ_CORRUPT, "its pages hold %llu rows, but its row group has %llu",
                       (unsigned long long)entry.first_row, (unsigned long long)chunk->rows);
    return load_entry(chunk, &entry, cancel, out, err);
}

pq_status pq_chunk_follow(pq_chunk *chunk, const pq_located_page *page, const pq_cancel *cancel,
                          pq_located_page *out, pq_error *err)
{
    if (pq_chunk_index(chunk)) {
        size_t next = pq_offset_index_find(chunk->index, page->first_row) + 1;
        *out = (pq_located_page){0};
        if (next == chunk->index->count)
            return PQ_OK;
        PQ_TRY(load_indexed(chunk, next, cancel, out, err));
        if (out->page)
            return PQ_OK;
    }
    pq_page_entry entry;
    PQ_TRY(find_entry(chunk, page->offset + 1, 0, cancel, &entry, err));
    if (entry.first_row != page->first_row + page->page->rows)
        return pq_fail(err, PQ_CORRUPT,
                       "its offset index misnumbers the rows; -o noprune reads without it");
    return load_entry(chunk, &entry, cancel, out, err);
}

uint64_t pq_chunk_page_start(pq_chunk *chunk, uint64_t first, uint64_t end)
{
    uint64_t start = end;
    pq_page_entry entry;
    pq_error ignored; /* whoever reads the page will meet the fault */
    if (pq_chunk_index(chunk))
        start = chunk->index->pages[pq_offset_index_find(chunk->index, end)].first_row;
    else if (!chunk->file->io.round_trips && !chunk->format.leaf->rep &&
             find_entry(chunk, 0, end + 1, NULL, &entry, &ignored) == PQ_OK && entry.offset)
        start = entry.first_row;
    return start > first ? start : end;
}

static uint64_t stored_bytes(const pq_page_entry *entry)
{
    return (uint64_t)entry->header.header_bytes + entry->header.compressed_bytes;
}

pq_status pq_chunk_find_needs(pq_chunk *chunk, uint64_t first, uint64_t end,
                              const pq_cancel *cancel, pq_chunk_need *out, pq_error *err)
{
    *out = pq_chunk_needs(chunk, first, end);
    if (pq_chunk_index(chunk) || chunk->file->io.round_trips ||
        chunk->end - chunk->start <= PQ_SMALL_CHUNK_BYTES)
        return PQ_OK;
    pq_page_entry from, to;
    if (find_entry(chunk, 0, first + 1, cancel, &from, err) != PQ_OK ||
        find_entry(chunk, 0, end, cancel, &to, err) != PQ_OK)
        return pq_file_fail_at(chunk->file, chunk->group, chunk->leaf, err);
    if (!to.offset)
        return PQ_OK;

    PQ_LOCK(&chunk->lock);
    const pq_page_entry *dictionary = &chunk->dictionary_entry;
    if (chunk->chained || (chunk->format.leaf->rep && from.header.type == PQ_DATA_PAGE))
        from = chunk->entries.items[0]; /* no page can be passed unread */
    out->pages = (pq_range){from.offset, to.offset + stored_bytes(&to) - from.offset, NULL};
    if (pq_encoding_has_indices(from.header.encoding))
        out->dictionary = (pq_range){dictionary->offset, stored_bytes(dictionary), NULL};
    return PQ_OK;
}

/* An offset index never lists the dictionary, but a gap before its first page is one. */
static pq_status load_dictionary_page(pq_chunk *chunk, pq_pin *pin, const pq_cancel *cancel,
                                      pq_page **out, pq_error *err)
{
    if (pq_chunk_index(chunk)) {
        uint64_t gap = chunk->index->pages[0].offset - chunk->start;
        pq_wanted_page wanted = {.offset = chunk->start, .size = gap};
        return gap ? pq_chunk_load(chunk, wanted, pin, cancel, out, err) : PQ_OK;
    }
    pq_page_entry entry;
    PQ_TRY(find_entry(chunk, 0, 0, cancel, &entry, err));
    pthread_mutex_lock(&chunk->lock);
    entry = chunk->dictionary_entry;
    pthread_mutex_unlock(&chunk->lock);
    if (!entry.offset)
        return PQ_OK;
    return pq_chunk_load(chunk, wanted_of(&entry), pin, cancel, out, err);
}

static pq_status load_dictionary(void *context, pq_pin *pin, void **object, pq_error *err)
{
    request *r = context;
    r->loaded = true;
    PQ_AUTO pq_page *page = NULL;
    PQ_TRY(load_dictionary_page(r->chunk, pin, r->cancel, &page, err));
    if (!page || page->header.type != PQ_DICTIONARY_PAGE)
        return PQ_OK;
    pq_dictionary *dictionary;
    PQ_TRY(pq_dictionary_decode(page, &r->chunk->format.leaf->type, &dictionary, err));
    pq_pin_resize(pin, dictionary->memory_bytes);
    *object = dictionary;
    return PQ_OK;
}

pq_status pq_chunk_pin_dictionary(pq_chunk *chunk, const pq_cancel *cancel, pq_pin **out,
                                  pq_error *err)
{
    request r = {.chunk = chunk, .cancel = cancel};
    bool is_first = !atomic_exchange(&chunk->reached_dictionary, true);
    PQ_TRY(pq_chunk_pin(chunk, chunk->start, PQ_DICTIONARY, load_dictionary, &r, cancel, out, err));
    if (is_first && !r.loaded)
        pq_object_forgo(chunk->file->object,
                        (pq_range){chunk->start, pq_stated_dictionary_bytes(&chunk->info), NULL});
    return PQ_OK;
}

pq_status pq_chunk_dictionary(pq_chunk *chunk, const pq_cancel *cancel, pq_dictionary **out,
                              pq_error *err)
{
    pq_pin *pin;
    if (pq_chunk_pin_dictionary(chunk, cancel, &pin, err) != PQ_OK)
        return pq_file_fail_at(chunk->file, chunk->group, chunk->leaf, err);
    *out = pq_retain(pq_pin_object(pin));
    pq_pin_pass(atomic_exchange(&chunk->dictionary_pin, pin));
    return PQ_OK;
}

void pq_chunk_park_dictionary(pq_chunk *chunk)
{
    pq_pin_park(atomic_exchange(&chunk->dictionary_pin, NULL));
    /* Row groups that are pruned together would keep many small chunks, which the store has too. */
    if (chunk->file->io.groups_at_once > 1)
        pq_chunk_forget(chunk);
}
