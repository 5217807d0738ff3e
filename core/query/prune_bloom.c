/* Ruling out row groups by their bloom filters, in two round trips: the headers, which give the
 * number of blocks, and then the one block of each filter that could hold each wanted value. */
#include "parquet/bloom.h"
#include "query/prune_private.h"

enum { HEADER_BYTES = 32 /* they have under 20 */, MOST_VALUES = 256 };

#define FINDING(name, words, lack) static const pq_finding name = {PQ_BY_BLOOM, words, lack}

FINDING(absent, "ruled out: the filter holds no wanted value", NULL);
FINDING(present, "kept: the filter may hold a wanted value", NULL);
FINDING(missing, "kept: there is no bloom filter", "a bloom filter");
FINDING(doubted, "kept: the filter is not believed", "a bloom filter that can be believed");
FINDING(damaged, "kept: the filter is damaged, or of an unknown kind", "a sound bloom filter");
FINDING(unsuited, "kept: a bloom filter does not suit this test or this type", NULL);

typedef PQ_ARRAY(uint64_t) hash_array;

static void add_hash(hash_array *hashes, const void *value, size_t size)
{
    pq_array_push(hashes, pq_bloom_hash((pq_bytes){value, size}));
}

/* Hashes every way in which the value of this rank may have been stored. */
static void hash_rank(const pq_type *type, pq_rank rank, hash_array *hashes)
{
    uint64_t bits = (uint64_t)rank, sign = (uint64_t)1 << (8 * PQ_MIN(type->width, 8) - 1);
    if (pq_type_is_float(type)) {
        bits = rank < 0 ? (uint64_t)-rank | sign : bits;
        if (rank == 0)
            add_hash(hashes, &sign, type->width);
    } else if (type->physical == PQ_FIXED_LEN_BYTE_ARRAY) {
        uint8_t big_endian[sizeof rank];
        for (size_t i = 0; i < type->width; i++)
            big_endian[i] = (uint8_t)((unsigned __int128)rank >> 8 * (type->width - 1 - i));
        add_hash(hashes, big_endian, type->width);
        return;
    } else if (type->kind == PQ_KIND_UINT && type->bits < 32 && bits >> (type->bits - 1) == 1) {
        uint64_t sign_extended = bits | UINT64_MAX << type->bits;
        add_hash(hashes, &sign_extended, type->width);
    }
    add_hash(hashes, &bits, type->width);
}

static void hash_wide_decimal(const pq_type *type, pq_bytes value, hash_array *hashes)
{
    PQ_AUTO_FREE uint8_t *stored = pq_alloc(type->width, 1);
    size_t kept = PQ_MIN(value.size, type->width);
    memset(stored, value.data[0] >= 0x80 ? 0xFF : 0, type->width);
    memcpy(stored + type->width - kept, value.data + value.size - kept, kept);
    add_hash(hashes, stored, type->width);
}

/* Whether `end` is `first` plus one. Both are big-endian, and `end` is known to be the greater. */
static bool is_next_decimal(pq_bytes first, pq_bytes end)
{
    unsigned carry = 1;
    for (size_t i = first.size; first.size == end.size && i--; carry >>= 8) {
        carry += first.data[i];
        if ((uint8_t)carry != end.data[i])
            return false;
    }
    return first.size == end.size;
}

/* False if its values cannot be listed, as the NaNs cannot. */
static bool hash_interval(const pq_type *type, const pq_interval *interval, hash_array *hashes)
{
    const pq_point *first = &interval->first, *end = &interval->end;
    if (pq_interval_is_one_string(interval)) {
        add_hash(hashes, first->bytes.data, first->bytes.size);
        return true;
    }
    if (first->kind == PQ_AT_DECIMAL && end->kind == PQ_AT_DECIMAL &&
        is_next_decimal(first->bytes, end->bytes)) {
        hash_wide_decimal(type, first->bytes, hashes);
        return true;
    }
    if (first->kind != PQ_AT_RANK || end->kind != PQ_AT_RANK ||
        (unsigned __int128)end->rank - (unsigned __int128)first->rank > MOST_VALUES)
        return false;
    for (pq_rank rank = first->rank; rank < end->rank; rank++)
        hash_rank(type, rank, hashes);
    return true;
}

/* Leaves `hashes` empty if a filter cannot answer for this test. */
static void hash_test(const pq_test *test, hash_array *hashes)
{
    if (!test->witness)
        return;
    /* Equal values of these can have different bytes, or writers have not agreed on them. */
    const pq_type *type = test->witness->stored;
    if (!test->witness->condition.listed || type->kind == PQ_KIND_BOOLEAN ||
        type->physical == PQ_INT96 || pq_type_is_int128(type) || type->kind == PQ_KIND_INTERVAL ||
        type->annotation_dropped ||
        (type->kind == PQ_KIND_DECIMAL && type->physical == PQ_BYTE_ARRAY))
        return;
    pq_set values = test->witness->condition.values;
    for (size_t i = 0; i < values.count; i++) {
        if (!hash_interval(type, &values.intervals[i], hashes) || hashes->count > MOST_VALUES) {
            hashes->count = 0;
            return;
        }
    }
}

/* A lookup in one bloom filter. Its index among the lookups is that of its header in the gather. */
typedef struct {
    pq_probe *probe;
    const uint64_t *hashes;
    size_t hash_count;  /* 0 once it has proved to be of no use */
    size_t first_block; /* in the gather, which has one for each hash */
} lookup;
typedef PQ_ARRAY(lookup) lookup_array;

static void ask_header(const pq_pruning *pruning, pq_probe *probe, const hash_array *hashes,
                       lookup_array *lookups, pq_gather *headers)
{
    int64_t offset = probe->info.bloom_filter.offset;
    if (!hashes->count) {
        pq_probe_note(pruning, probe, &unsuited, NULL);
    } else if (offset <= 0) {
        pq_probe_note(pruning, probe, &missing, NULL);
    } else if (probe->test->trust.bloom_doubt) {
        pq_probe_note(pruning, probe, &doubted, probe->test->trust.bloom_doubt);
    } else {
        pq_array_push(lookups, (lookup){probe, hashes->items, hashes->count, 0});
        pq_gather_add(headers, (pq_extent){offset, HEADER_BYTES});
    }
}

static bool read_header(const pq_file *file, pq_extent stated, const pq_blob *blob,
                        pq_bloom_header *out)
{
    pq_error ignored;
    if (!blob || pq_bloom_header_decode(pq_blob_bytes(blob), out, &ignored) != PQ_OK)
        return false;
    int64_t size = out->header_bytes + (int64_t)out->block_count * PQ_BLOOM_BLOCK_BYTES;
    return (stated.size <= 0 || stated.size == size) &&
           pq_file_holds(file, (pq_extent){stated.offset, size});
}

static void ask_blocks(const pq_pruning *pruning, lookup *asked, const pq_blob *header_bytes,
                       pq_gather *blocks)
{
    pq_extent filter = asked->probe->info.bloom_filter;
    pq_bloom_header header;
    if (!read_header(pruning->file, filter, header_bytes, &header)) {
        pq_probe_note(pruning, asked->probe, &damaged, NULL);
        asked->hash_count = 0;
        return;
    }
    asked->first_block = blocks->extents.count;
    for (size_t i = 0; i < asked->hash_count; i++) {
        int64_t block = pq_bloom_block_of(asked->hashes[i], header.block_count);
        pq_gather_add(
            blocks, (pq_extent){filter.offset + header.header_bytes + block * PQ_BLOOM_BLOCK_BYTES,
                                PQ_BLOOM_BLOCK_BYTES});
    }
}

static void answer(const pq_pruning *pruning, const lookup *asked, const pq_gather *blocks)
{
    if (!asked->hash_count || !pq_probe_is_live(asked->probe))
        return;
    for (size_t i = 0; i < asked->hash_count; i++) {
        const pq_blob *block = blocks->blobs[asked->first_block + i];
        if (!block || pq_bloom_block_may_hold(block->data, asked->hashes[i])) {
            pq_probe_note(pruning, asked->probe, &present, NULL);
            return;
        }
    }
    pq_probe_rule_out(pruning, asked->probe, &absent);
}

static pq_status ask_all(const pq_pruning *pruning, const hash_array *hashes, pq_error *err)
{
    PQ_AUTO_ARRAY lookup_array lookups = {0};
    PQ_AUTO_GATHER pq_gather headers = {0};
    PQ_AUTO_GATHER pq_gather blocks = {0};
    for (size_t i = 0; i < pruning->probe_count; i++) {
        pq_probe *probe = &pruning->probes[i];
        if (pq_probe_is_live(probe))
            ask_header(pruning, probe, &hashes[probe->test_number], &lookups, &headers);
    }
    PQ_TRY(pq_gather_read(&headers, pruning, PQ_BY_BLOOM, err));

    for (size_t i = 0; i < lookups.count; i++)
        ask_blocks(pruning, &lookups.items[i], headers.blobs[i], &blocks);
    PQ_TRY(pq_gather_read(&blocks, pruning, PQ_BY_BLOOM, err));
    PQ_EACH (asked, &lookups)
        answer(pruning, asked, &blocks);
    return PQ_OK;
}

pq_status pq_prune_by_bloom(pq_pruning *pruning, pq_error *err)
{
    const pq_filter *filter = pruning->filter;
    PQ_AUTO_FREE hash_array *hashes = pq_alloc(filter->tests.count, sizeof *hashes);
    for (size_t i = 0; i < filter->tests.count; i++)
        hash_test(&filter->tests.items[i], &hashes[i]);
    pq_status status = ask_all(pruning, hashes, err);
    for (size_t i = 0; i < filter->tests.count; i++)
        pq_array_free(&hashes[i]);
    return status;
}
