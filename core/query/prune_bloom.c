/* Ruling out row groups by their bloom filters, in two round trips: the headers, which give the
 * number of blocks, and then the one block of each filter that could hold each wanted value. */
#include "parquet/bloom.h"
#include "query/prune_private.h"

enum { HEADER_BYTES = 32 /* they have under 20 */, MOST_VALUES = 256 };
enum { ENCRYPTED_HEADER_BYTES = 160 }; /* parquet-java's have 132 */
#define MOST_BYTES_AT_ONCE (4 * PQ_MIB)

#define FINDING(name, words, lack) static const pq_finding name = {PQ_BY_BLOOM, words, lack}

FINDING(absent, "ruled out: the filter holds no wanted value", NULL);
FINDING(present, "kept: the filter may hold a wanted value", NULL);
FINDING(missing, "kept: there is no bloom filter", "a bloom filter");
FINDING(doubted, "kept: the filter is not believed", "a bloom filter that can be believed");
FINDING(damaged, "kept: the filter is damaged, or of an unknown kind", "a sound bloom filter");
FINDING(costly, "kept: the filter is encrypted, so is read whole, and is larger than the pages",
        NULL);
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
    size_t hash_count; /* 0 once it has proved to be of no use */
    uint32_t block_count;
    size_t first_block; /* in the gather, which has one for each hash, or else all of the bits */
} lookup;
typedef PQ_ARRAY(lookup) lookup_array;

static void ask_header(const pq_pruning *pruning, pq_probe *probe, const hash_array *hashes,
                       lookup_array *lookups, pq_gather *headers)
{
    const pq_chunk_info *info = &probe->info;
    int64_t offset = info->bloom_filter.offset;
    if (!hashes->count) {
        pq_probe_note(pruning, probe, &unsuited, NULL);
    } else if (offset <= 0) {
        pq_probe_note(pruning, probe, &missing, NULL);
    } else if (probe->test->trust.bloom_doubt) {
        pq_probe_note(pruning, probe, &doubted, probe->test->trust.bloom_doubt);
    } else {
        pq_array_push(lookups, (lookup){probe, hashes->items, hashes->count, 0, 0});
        pq_extent start = {offset, info->key ? ENCRYPTED_HEADER_BYTES : HEADER_BYTES};
        if (info->key && info->bloom_filter.size > 0)
            start.size = PQ_MIN(start.size, info->bloom_filter.size);
        pq_gather_add(headers, pq_chunk_region(info, PQ_MODULE_BLOOM_HEADER, start));
    }
}

static bool find_bits(const pq_file *file, lookup *asked, const pq_blob *header_bytes,
                      pq_region *out)
{
    pq_extent stated = asked->probe->info.bloom_filter;
    pq_bloom_header header;
    pq_error ignored;
    if (!header_bytes ||
        pq_bloom_header_decode(pq_blob_bytes(header_bytes), &header, &ignored) != PQ_OK)
        return false;
    asked->block_count = header.block_count;
    *out = pq_bloom_bits_region(&asked->probe->info, &header, pq_blob_bytes(header_bytes));
    int64_t size = out->extent.offset - stated.offset + out->extent.size;
    return (stated.size <= 0 || stated.size == size) &&
           pq_file_holds(file, (pq_extent){stated.offset, size});
}

static size_t block_offset(const lookup *asked, size_t hash)
{
    return (size_t)pq_bloom_block_of(asked->hashes[hash], asked->block_count) *
           PQ_BLOOM_BLOCK_BYTES;
}

/* Gives how many bytes it asked for. One tag covers all of an encrypted filter's bits. */
static uint64_t ask_blocks(const pq_pruning *pruning, lookup *asked, const pq_blob *header_bytes,
                           pq_gather *blocks)
{
    pq_region bits;
    const pq_finding *reason = NULL;
    if (!find_bits(pruning->file, asked, header_bytes, &bits))
        reason = &damaged;
    else if (bits.module.key &&
             bits.extent.size > PQ_MAX(asked->probe->info.pages.size, PQ_SMALL_CHUNK_BYTES))
        reason = &costly;
    if (reason) {
        pq_probe_note(pruning, asked->probe, reason, NULL);
        asked->hash_count = 0;
        return 0;
    }
    asked->first_block = blocks->regions.count;
    if (bits.module.key) {
        pq_gather_add(blocks, bits);
        return (uint64_t)bits.extent.size;
    }
    for (size_t i = 0; i < asked->hash_count; i++) {
        int64_t offset = bits.extent.offset + (int64_t)block_offset(asked, i);
        pq_gather_add(blocks, (pq_region){.extent = {offset, PQ_BLOOM_BLOCK_BYTES}});
    }
    return asked->hash_count * PQ_BLOOM_BLOCK_BYTES;
}

static bool may_hold(const lookup *asked, size_t hash, const pq_gather *blocks)
{
    bool is_whole = asked->probe->info.key != NULL;
    const pq_blob *read = blocks->blobs[asked->first_block + (is_whole ? 0 : hash)];
    size_t offset = is_whole ? block_offset(asked, hash) : 0;
    return !read || offset + PQ_BLOOM_BLOCK_BYTES > read->size ||
           pq_bloom_block_may_hold(read->data + offset, asked->hashes[hash]);
}

static void answer(const pq_pruning *pruning, const lookup *asked, const pq_gather *blocks)
{
    if (!asked->hash_count || !pq_probe_is_live(asked->probe))
        return;
    for (size_t i = 0; i < asked->hash_count; i++) {
        if (may_hold(asked, i, blocks)) {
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
    for (size_t i = 0; i < pruning->probe_count; i++) {
        pq_probe *probe = &pruning->probes[i];
        if (pq_probe_is_live(probe))
            ask_header(pruning, probe, &hashes[probe->test_number], &lookups, &headers);
    }
    PQ_TRY(pq_gather_read(&headers, pruning, PQ_BY_BLOOM, err));

    for (size_t first = 0, end = 0; first < lookups.count; first = end) {
        PQ_AUTO_GATHER pq_gather blocks = {0};
        for (uint64_t bytes = 0; end < lookups.count && bytes < MOST_BYTES_AT_ONCE; end++)
            bytes += ask_blocks(pruning, &lookups.items[end], headers.blobs[end], &blocks);
        PQ_TRY(pq_gather_read(&blocks, pruning, PQ_BY_BLOOM, err));
        for (size_t i = first; i < end; i++)
            answer(pruning, &lookups.items[i], &blocks);
    }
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
