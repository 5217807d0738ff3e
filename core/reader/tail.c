#include "reader/tail.h"

#include <ctype.h>
#include <sys/mman.h>

#include "base/ascii.h"

static bool is_text(pq_bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        if (bytes.data[i] < ' ' && !isspace(bytes.data[i]))
            return false;
    return true;
}

/* The files that people most often mistake for Parquet, by how they start. */
static const struct {
    const char *start, *words;
    bool is_compressed;
} kinds[] = {
    {"version https://git-lfs", "it is a Git LFS pointer; run `git lfs pull`", false},
    {PQ_GZIP_MAGIC, "it is gzip data; decompress it first", true},
    {"\x28\xB5\x2F\xFD", "it is zstd data; decompress it first", true},
    {"\xFD\x37zX", "it is xz data; decompress it first", true},
    {"\x04\x22\x4D\x18", "it is lz4 data; decompress it first", true},
    {"BZh", "it is bzip2 data; decompress it first", true},
    {"PK\x03\x04", "it is a zip archive", false},
    {"ARROW1", "it is an Arrow (Feather) file", false},
    {"Obj\x01", "it is an Avro file", false},
    {"\xFF\xFE", "it is UTF-16 text, such as CSV", false},
};

bool pq_head_is_compressed(pq_bytes head)
{
    for (size_t i = 0; i < PQ_COUNT(kinds); i++)
        if (pq_bytes_starts(head, kinds[i].start))
            return kinds[i].is_compressed;
    return false;
}

/* A page starts with a tag, a comment or a doctype, after any byte order mark and blank space. In
 * UTF-16, every other byte of those is zero. */
static bool is_markup(pq_bytes head)
{
    bool is_wide = pq_bytes_starts(head, "\xFF\xFE") || pq_bytes_starts(head, "\xFE\xFF");
    size_t at = is_wide ? 2 : pq_bytes_starts(head, "\xEF\xBB\xBF") ? 3 : 0;
    while (at < head.size && (isspace(head.data[at]) || (is_wide && !head.data[at])))
        at++;
    return at < head.size && head.data[at] == '<';
}

static const char *what_it_is(pq_bytes head)
{
    if (is_markup(head))
        return "it is text, such as HTML or XML";
    for (size_t i = 0; i < PQ_COUNT(kinds); i++)
        if (pq_bytes_starts(head, kinds[i].start))
            return kinds[i].words;
    return is_text(head) ? "it is text, such as CSV or JSON"
                         : "it neither starts nor ends with PAR1";
}

static pq_status explain(pq_object *object, uint64_t size, const pq_cancel *cancel, pq_error *err)
{
    if (!size)
        return pq_fail(err, PQ_CORRUPT, "not a Parquet file: it is empty");
    uint8_t start[4096]; /* a page that was made from a template may start with many blank lines */
    pq_range range = {0, PQ_MIN(size, sizeof start), start};
    PQ_TRY(pq_object_read(object, &range, 1, cancel, err));
    pq_bytes head = {start, range.size};
    if (pq_bytes_starts(head, "PAR1") || pq_bytes_starts(head, "PARE"))
        return pq_fail(err, PQ_CORRUPT,
                       "the file is truncated, or is still being written: it starts as Parquet, "
                       "but its %llu bytes do not end with a footer",
                       (unsigned long long)size);
    return pq_fail(err, PQ_CORRUPT, "not a Parquet file: %s", what_it_is(head));
}

static pq_status check_length(uint64_t length, uint64_t size, pq_error *err)
{
    if (length > size - PQ_MAGIC_BYTES - PQ_TRAILER_BYTES)
        return pq_fail(err, PQ_CORRUPT, "the footer claims %llu bytes, but the file has %llu",
                       (unsigned long long)length, (unsigned long long)size);
    if (length > PQ_MAX_FOOTER_BYTES)
        return pq_fail(err, PQ_LIMIT, "the footer has %llu bytes, over the limit of 256 MiB",
                       (unsigned long long)length);
    return PQ_OK;
}

static pq_bytes magic_of(const pq_blob *tail)
{
    return (pq_bytes){tail->data + tail->size - PQ_MAGIC_BYTES, PQ_MAGIC_BYTES};
}

bool pq_tail_is_encrypted(const pq_blob *tail)
{
    return pq_bytes_is(magic_of(tail), "PARE");
}

pq_status pq_tail_read(pq_object *object, uint64_t size, const pq_io_profile *io,
                       const pq_cancel *cancel, pq_blob **out, uint64_t *footer_bytes,
                       pq_error *err)
{
    if (size < PQ_MAGIC_BYTES + PQ_TRAILER_BYTES)
        return explain(object, size, cancel, err);
    PQ_AUTO pq_blob *tail = NULL;
    PQ_TRY(pq_blob_new(pq_tail_bytes(size, io), &tail, err));
    pq_range range = {size - tail->size, tail->size, tail->data};
    PQ_TRY(pq_object_read(object, &range, 1, cancel, err));

    const uint8_t *trailer = tail->data + tail->size - PQ_TRAILER_BYTES;
    if (!pq_bytes_is(magic_of(tail), "PAR1") && !pq_tail_is_encrypted(tail))
        return explain(object, size, cancel, err);
    *footer_bytes = pq_load32(trailer);
    PQ_TRY(check_length(*footer_bytes, size, err));
    *out = PQ_STEAL(tail);
    return PQ_OK;
}

/* A large blob is mapped afresh, and faulting it in 4 KiB at a time takes as long as decoding it.
 */
static void ask_for_huge_pages(pq_blob *blob)
{
    const size_t huge_bytes = 2 * PQ_MIB;
    size_t skipped = (huge_bytes - (uintptr_t)blob->data % huge_bytes) % huge_bytes;
    if (blob->size >= 4 * huge_bytes)
        (void)madvise(blob->data + skipped, (blob->size - skipped) / huge_bytes * huge_bytes,
                      MADV_HUGEPAGE);
}

pq_status pq_tail_read_footer(pq_object *object, uint64_t size, const pq_blob *tail,
                              const pq_cancel *cancel, pq_blob **out, pq_error *err)
{
    const uint8_t *trailer = tail->data + tail->size - PQ_TRAILER_BYTES;
    uint64_t length = pq_load32(trailer);
    PQ_AUTO pq_blob *encoded = NULL;
    PQ_TRY(pq_blob_new(length, &encoded, err));
    ask_for_huge_pages(encoded);
    uint64_t have = PQ_MIN(length, tail->size - PQ_TRAILER_BYTES);
    memcpy(encoded->data + length - have, trailer - have, have);
    pq_range range = {size - PQ_TRAILER_BYTES - length, length - have, encoded->data};
    if (range.size)
        PQ_TRY(pq_object_read(object, &range, 1, cancel, err));
    *out = PQ_STEAL(encoded);
    return PQ_OK;
}
