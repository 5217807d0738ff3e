/* Reading a chunk's headers and pages by offset.
 *
 * Only the offset of a chunk's first page can be trusted: writers have misstated its size and its
 * other offsets. So a walk goes from each page's header to the next, and stops when the pages hold
 * as many values as the footer says, and at least one for each row.
 *
 * A header's length is not stated either. It is guessed from the header before, and the few bytes
 * by which the guess is too long are the only ones that a walk reads twice. */
#include <assert.h>

#include "parquet/encoding/codec.h"
#include "reader/encrypted_page.h"
#include "reader/large_page.h"
#include "reader/tail.h"

enum { FIRST_HEADER_GUESS = 64, HEADER_MARGIN = 4 };
#define MOST_OWN_PAGE_BYTES (256 * PQ_KIB) /* decompressed, of a chunk that keeps its own */

static void destroy(void *object)
{
    pq_chunk *chunk = object;
    pq_pin_pass(chunk->dictionary_pin);
    pq_chunk_forget(chunk);
    pq_array_free(&chunk->entries);
    pq_release(chunk->index);
    pq_release(chunk->file);
}

static pq_bytes base_name(pq_bytes path)
{
    const uint8_t *slash = memrchr(path.data, '/', path.size);
    size_t folder = slash ? (size_t)(slash + 1 - path.data) : 0;
    return (pq_bytes){path.data + folder, path.size - folder};
}

static pq_status check_readable(const pq_chunk *chunk, pq_error *err)
{
    const pq_chunk_info *info = &chunk->info;
    if (pq_file_key_check(info->key, err) != PQ_OK)
        return pq_fail_at(err, "it is encrypted%s",
                          info->key->is_of_footer ? " with the footer's key" : "");
    if (info->file_path.size &&
        !pq_bytes_equal(base_name(info->file_path), base_name(pq_bytes_of(chunk->file->name))))
        return pq_fail(err, PQ_UNSUPPORTED, "its pages are in another file, %.*s",
                       PQ_BYTES_ARG(info->file_path));
    if (!chunk->rows)
        return PQ_OK; /* the offsets of an empty row group are often nonsense */
    if (!pq_file_holds(chunk->file, (pq_extent){info->pages.offset, 1}))
        return pq_fail(err, PQ_CORRUPT,
                       "its pages start at %lld, outside the file's data (%d-%llu)",
                       (long long)info->pages.offset, PQ_MAGIC_BYTES,
                       (unsigned long long)chunk->file->footer_offset);
    return pq_codec_check(info->codec, err);
}

static void note_quirks(pq_chunk *chunk)
{
    const pq_creator *creator = &chunk->file->footer->creator;
    /* These said is_compressed = false of v2 pages that they had compressed. */
    chunk->format.always_compressed = pq_creator_before(creator, "parquet-cpp", 2, 0, 0);
    /* Impala packs BIT_PACKED levels as the hybrid does, against the spec. */
    chunk->format.levels_from_low_bit = strcmp(creator->name, "impala") == 0;
    /* These began a page with a prefix of the last value of the page before. */
    chunk->chained = (chunk->info.encodings >> PQ_DELTA_BYTE_ARRAY & 1) &&
                     pq_creator_before(creator, "parquet-mr", 1, 8, 0);
}

/* Where the chunk that the footer lists next begins, or else the footer. */
static uint64_t find_next_start(const pq_chunk *chunk)
{
    const pq_footer *footer = chunk->file->footer;
    size_t group = chunk->group;
    uint32_t leaf = (chunk->leaf + 1) % footer->schema.root.leaf_count;
    for (group += leaf == 0; group < footer->group_count && !footer->groups[group].rows;)
        group++;
    if (group == footer->group_count)
        return chunk->file->footer_offset;
    pq_chunk_info next;
    pq_error damage; /* is that chunk's to report */
    if (pq_footer_chunk(footer, group, leaf, &next, &damage) != PQ_OK || next.pages.offset < 0)
        return chunk->end;
    return PQ_MIN((uint64_t)next.pages.offset, chunk->file->footer_offset);
}

pq_status pq_chunk_open(const pq_file *file, size_t group, uint32_t leaf,
                        const pq_offset_index *index, pq_chunk **out, pq_error *err)
{
    PQ_AUTO pq_chunk *chunk = pq_shared_new(sizeof *chunk, destroy);
    pthread_mutex_init(&chunk->lock, NULL);
    pq_cond_init(&chunk->walked);
    chunk->file = pq_retain(file);
    chunk->group = group;
    chunk->leaf = leaf;
    chunk->rows = file->footer->groups[group].rows;
    if (pq_footer_chunk(file->footer, group, leaf, &chunk->info, err) != PQ_OK ||
        check_readable(chunk, err) != PQ_OK)
        return pq_file_fail_at(file, group, leaf, err);

    chunk->format.leaf = file->footer->schema.leaves[leaf];
    chunk->format.codec = chunk->info.codec;
    note_quirks(chunk);
    if (chunk->rows) {
        chunk->start = (uint64_t)chunk->info.pages.offset;
        uint64_t size = (uint64_t)PQ_MAX(chunk->info.pages.size, 1);
        chunk->end = PQ_MIN(chunk->start + size, file->footer_offset);
    }
    if (index && !chunk->chained && index->pages[0].offset >= chunk->start &&
        index->pages[index->count - 1].offset < chunk->end)
        chunk->index = pq_retain(index);
    chunk->walk.offset = chunk->start;
    chunk->is_split = chunk->file->io.round_trips && pq_chunk_estimate(&chunk->info).is_split;
    chunk->keeps_own_pages = chunk->end - chunk->start <= PQ_SMALL_CHUNK_BYTES &&
                             (uint64_t)chunk->info.uncompressed_bytes <= MOST_OWN_PAGE_BYTES;
    *out = PQ_STEAL(chunk);
    return PQ_OK;
}

const pq_chunk_info *pq_chunk_info_of(const pq_chunk *chunk)
{
    return &chunk->info;
}

/* Reads `size` bytes at `offset`, of which the first are in `known`. */
static pq_status read_blob(pq_chunk *chunk, uint64_t offset, uint64_t size, pq_bytes known,
                           const pq_cancel *cancel, pq_blob **out, pq_error *err)
{
    PQ_AUTO pq_blob *blob = NULL;
    PQ_TRY(pq_blob_new(size, &blob, err));
    if (known.size)
        memcpy(blob->data, known.data, known.size);
    pq_range range = {offset + known.size, size - known.size, blob->data + known.size};
    pq_chunk_stay_ahead(chunk, range.offset, range.size);
    if (range.size)
        PQ_TRY(pq_object_read(chunk->file->object, &range, 1, cancel, err));
    *out = PQ_STEAL(blob);
    return PQ_OK;
}

static bool is_read_whole(const pq_chunk *chunk)
{
    return !pq_chunk_index(chunk) && chunk->end - chunk->start <= PQ_SMALL_CHUNK_BYTES;
}

/* Gives stored bytes from `*start` on that hold all of a small chunk, and NULL for any other. */
static pq_status read_if_small(pq_chunk *chunk, const pq_cancel *cancel, pq_blob **out,
                               uint64_t *start, pq_error *err)
{
    if (!is_read_whole(chunk) || (*out = pq_chunk_kept(chunk, PQ_STORED_BYTES, start)))
        return PQ_OK;
    *start = chunk->start;
    PQ_TRY(read_blob(chunk, *start, chunk->end - *start, (pq_bytes){0}, cancel, out, err));
    pq_chunk_keep(chunk, *start, PQ_STORED_BYTES, *out);
    return PQ_OK;
}

static bool awaits_reading(pq_chunk *chunk)
{
    if (!chunk->keeps_own_pages || !is_read_whole(chunk))
        return false;
    uint64_t start;
    PQ_AUTO void *stored = pq_chunk_kept(chunk, PQ_STORED_BYTES, &start);
    return !stored;
}

void pq_chunks_read_together(pq_chunk *const *chunks, size_t count, const pq_cancel *cancel)
{
    for (size_t first = 0, end; first < count; first = PQ_MAX(end, first + 1)) {
        uint64_t start = chunks[first]->start, reached = start;
        for (end = first;
             end < count && chunks[end]->start == reached &&
             chunks[end]->end - start <= PQ_SMALL_CHUNK_BYTES && awaits_reading(chunks[end]);
             end++)
            reached = chunks[end]->end;
        PQ_AUTO pq_blob *stored = NULL;
        pq_error ignored; /* whoever reads a chunk will meet the fault */
        if (end - first < 2 || read_blob(chunks[first], start, reached - start, (pq_bytes){0},
                                         cancel, &stored, &ignored) != PQ_OK)
            continue;
        for (size_t i = first; i < end; i++)
            pq_chunk_keep(chunks[i], start, PQ_STORED_BYTES, stored);
    }
}

pq_status pq_chunk_fetch(pq_chunk *chunk, uint64_t offset, uint64_t size, const pq_cancel *cancel,
                         pq_blob **owner, pq_bytes *out, pq_error *err)
{
    assert(offset >= chunk->start && out->size <= size);
    if (offset + size > chunk->file->footer_offset)
        return pq_fail(err, PQ_CORRUPT, "%llu bytes from there run past the file's data",
                       (unsigned long long)size);
    pq_blob *blob = NULL;
    uint64_t start = 0;
    if (offset + size <= chunk->end)
        PQ_TRY(read_if_small(chunk, cancel, &blob, &start, err));
    uint64_t skipped = blob ? offset - start : 0;
    if (!blob)
        PQ_TRY(read_blob(chunk, offset, size, *out, cancel, &blob, err));
    pq_release(*owner);
    *owner = blob;
    *out = (pq_bytes){blob->data + skipped, size};
    return PQ_OK;
}

/* The stored bytes of a page, as far as they have been read. */
typedef struct {
    pq_blob *owner;
    pq_bytes bytes;
    pq_blob *plain_header; /* of an encrypted one */
} page_start;

#define AUTO_PAGE_START __attribute__((cleanup(page_start_free)))

static void page_start_free(page_start *start)
{
    pq_release(start->owner);
    pq_release(start->plain_header);
}

/* Fetches `guess` bytes, and more until they hold a header: statistics can make one very long. */
static pq_status read_header(pq_chunk *chunk, const pq_walk *at, uint64_t guess,
                             const pq_cancel *cancel, page_start *read, pq_page_header *out,
                             pq_statistics *statistics, pq_error *err)
{
    uint64_t offset = at->offset;
    uint64_t most =
        PQ_MIN(chunk->file->footer_offset - offset, chunk->file->runtime->settings.max_page_bytes);
    uint64_t size = offset < chunk->end ? PQ_MIN(guess, chunk->end - offset) : guess;
    for (;; size += size / 2 + HEADER_MARGIN) {
        size = PQ_MIN(size, most);
        PQ_TRY(pq_chunk_fetch(chunk, offset, size, cancel, &read->owner, &read->bytes, err));
        pq_status status =
            chunk->info.key ? pq_encrypted_header_decode(chunk, at, read->bytes,
                                                         &read->plain_header, out, statistics, err)
                            : pq_page_header_decode(read->bytes, out, statistics, err);
        if (status != PQ_SHORT)
            return status;
        if (size == most)
            return pq_fail(err, PQ_CORRUPT, "its header has no end");
    }
}

static pq_status fail_at_page(uint64_t offset, pq_error *err)
{
    return pq_fail_at(err, "page at offset %llu", (unsigned long long)offset);
}

bool pq_walk_is_over(const pq_chunk *chunk, const pq_walk *walk)
{
    if (!chunk->rows)
        return true;
    /* A repeated leaf's count that falls within a page is wrong, and its rows set no other. */
    uint64_t counted = (uint64_t)chunk->info.values, wanted = PQ_MAX(counted, chunk->rows);
    if (chunk->format.leaf->rep ? walk->values == counted && counted == wanted
                                : walk->values >= wanted)
        return true;
    if (walk->offset < chunk->end)
        return false;
    if (walk->values >= wanted || (walk->offset == chunk->end && walk->values == counted))
        return true;
    /* Writers have left headers, or the whole dictionary, out of the size. One that falls between
     * two pages is right, unless that is the dictionary's doing and values are still wanted. */
    if (walk->offset == chunk->end && (!walk->passed_dictionary || walk->values >= chunk->rows))
        return true;
    return walk->offset >= find_next_start(chunk);
}

pq_status pq_walk_step(pq_chunk *chunk, pq_walk *walk, pq_page_visit *visit, void *context,
                       const pq_cancel *cancel, pq_page_header *out, pq_error *err)
{
    PQ_TRY(pq_cancel_check(cancel, err));
    AUTO_PAGE_START page_start read = {0};
    pq_statistics statistics;
    uint64_t guess = walk->header_guess ? walk->header_guess : FIRST_HEADER_GUESS;
    if (read_header(chunk, walk, guess, cancel, &read, out, visit ? &statistics : NULL, err) !=
        PQ_OK)
        return fail_at_page(walk->offset, err);
    if (visit)
        PQ_TRY(visit(context, walk->offset, out, &statistics, err));

    walk->offset += (uint64_t)out->header_bytes + out->compressed_bytes;
    if (out->type == PQ_DICTIONARY_PAGE) {
        walk->passed_dictionary = true;
    } else if (out->type == PQ_DATA_PAGE || out->type == PQ_DATA_PAGE_V2) {
        walk->values += out->values;
        walk->data_pages++;
        walk->header_guess = out->header_bytes + HEADER_MARGIN;
    }
    return PQ_OK;
}

pq_status pq_chunk_each_page(pq_chunk *chunk, pq_page_visit *visit, void *context,
                             const pq_cancel *cancel, pq_error *err)
{
    pq_page_header header;
    for (pq_walk walk = {.offset = chunk->start}; !pq_walk_is_over(chunk, &walk);)
        if (pq_walk_step(chunk, &walk, visit, context, cancel, &header, err) != PQ_OK)
            return pq_file_fail_at(chunk->file, chunk->group, chunk->leaf, err);
    return PQ_OK;
}

static pq_status check_size(const pq_chunk *chunk, const pq_page_header *header, pq_error *err)
{
    uint64_t limit = chunk->file->runtime->settings.max_page_bytes;
    uint32_t size = PQ_MAX(header->compressed_bytes, header->uncompressed_bytes);
    if (size <= limit)
        return PQ_OK;
    bool round = limit % PQ_MIB == 0;
    return pq_fail(err, PQ_LIMIT, "a page of %u bytes is over the limit of %llu %s (-o max_page)",
                   size, (unsigned long long)(round ? limit / PQ_MIB : limit),
                   round ? "MiB" : "bytes");
}

static pq_status load(pq_chunk *chunk, pq_wanted_page wanted, pq_pin *pin, const pq_cancel *cancel,
                      pq_page **out, pq_error *err)
{
    AUTO_PAGE_START page_start read = {0};
    pq_page_header header;
    pq_walk at = {.offset = wanted.offset, .data_pages = wanted.number};
    uint64_t guess = wanted.size > PQ_LARGE_PAGE_BYTES ? PQ_SMALL_CHUNK_BYTES : wanted.size;
    if (wanted.header)
        header = *wanted.header;
    else
        PQ_TRY(read_header(chunk, &at, guess, cancel, &read, &header, NULL, err));
    PQ_TRY(check_size(chunk, &header, err));
    if (!pin && PQ_MAX(header.compressed_bytes, header.uncompressed_bytes) > MOST_OWN_PAGE_BYTES) {
        chunk->keeps_own_pages = false;
        return pq_fail(err, PQ_LIMIT, "it is larger than the footer says");
    }

    pq_bytes body;
    pq_take(&read.bytes, wanted.header ? 0 : header.header_bytes, &body);
    uint64_t offset = wanted.offset + header.header_bytes;
    if (pq_page_is_large(chunk, &header)) {
        pq_pin_mark_costly(pin);
        return pq_large_page_open(chunk, offset, &header, read.owner, read.bytes, cancel, out, err);
    }
    pq_pin_resize(pin, header.uncompressed_bytes);
    if (!read.owner || read.bytes.size < header.compressed_bytes)
        PQ_TRY(pq_chunk_fetch(chunk, offset, header.compressed_bytes, cancel, &read.owner,
                              &read.bytes, err));
    body = (pq_bytes){read.bytes.data, header.compressed_bytes};
    if (chunk->info.key)
        return pq_encrypted_page_open(chunk, &header, read.owner, body, out, err);
    return pq_page_open(&chunk->format, &header, read.owner, body, out, err);
}

pq_status pq_chunk_load(pq_chunk *chunk, pq_wanted_page wanted, pq_pin *pin,
                        const pq_cancel *cancel, pq_page **out, pq_error *err)
{
    if (load(chunk, wanted, pin, cancel, out, err) != PQ_OK)
        return fail_at_page(wanted.offset, err);
    pq_pin_resize(pin, (*out)->memory_bytes);
    return PQ_OK;
}
