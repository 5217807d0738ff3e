/* One ColumnChunk of the footer. Optional parts that make no sense are left absent: they must not
 * keep anyone from the data. file_offset is never read, since writers disagree on its meaning. */
#include "parquet/footer_private.h"
#include "parquet/page_header.h"

enum { FIRST_PAGE_OFFSET = 4 }; /* after the magic */

const char *pq_codec_name(pq_codec codec)
{
    static const char *const NAMES[] = {"UNCOMPRESSED", "SNAPPY", "GZIP", "LZO",
                                        "BROTLI",       "LZ4",    "ZSTD", "LZ4_RAW"};
    return (unsigned)codec < PQ_COUNT(NAMES) ? NAMES[codec] : "unknown";
}

const char *pq_encoding_name(pq_encoding encoding)
{
    static const char *const NAMES[] = {
        "PLAIN",
        "unknown",
        "PLAIN_DICTIONARY",
        "RLE",
        "BIT_PACKED",
        "DELTA_BINARY_PACKED",
        "DELTA_LENGTH_BYTE_ARRAY",
        "DELTA_BYTE_ARRAY",
        "RLE_DICTIONARY",
        "BYTE_STREAM_SPLIT",
        "ALP",
    };
    return (unsigned)encoding < PQ_COUNT(NAMES) ? NAMES[encoding] : "unknown";
}

static int64_t read_count(pq_thrift *t)
{
    int64_t count = pq_thrift_int(t);
    return count < 0 ? -1 : count;
}

/* Some writers say 0 for an offset that they do not have. */
static int64_t read_offset(pq_thrift *t)
{
    int64_t offset = pq_thrift_int(t);
    return offset < FIRST_PAGE_OFFSET ? -1 : offset;
}

pq_statistics pq_statistics_absent(void)
{
    return (pq_statistics){
        .null_count = -1, .distinct_count = -1, .nan_count = -1, .min_exact = -1, .max_exact = -1};
}

pq_statistics pq_statistics_read(pq_thrift *t)
{
    pq_statistics s = pq_statistics_absent();
    for (pq_thrift_field f = {0}; pq_thrift_next(t, &f);)
        switch (f.key) {
        case PQ_KEY(1, BINARY): s.deprecated_max = pq_thrift_binary(t); break;
        case PQ_KEY(2, BINARY): s.deprecated_min = pq_thrift_binary(t); break;
        case PQ_KEY(3, I64): s.null_count = read_count(t); break;
        case PQ_KEY(4, I64): s.distinct_count = read_count(t); break;
        case PQ_KEY(5, BINARY): s.max = pq_thrift_binary(t); break;
        case PQ_KEY(6, BINARY): s.min = pq_thrift_binary(t); break;
        case PQ_KEY(7, BOOL): s.max_exact = (int8_t)f.truth; break;
        case PQ_KEY(8, BOOL): s.min_exact = (int8_t)f.truth; break;
        case PQ_KEY(9, I64): s.nan_count = read_count(t); break;
        default: pq_thrift_skip(t, &f);
        }
    return s;
}

static uint32_t read_encodings(pq_thrift *t)
{
    uint32_t encodings = 0;
    size_t count;
    for (pq_thrift_list(t, PQ_WIRE_I32, &count); count; count--) {
        uint32_t encoding = (uint32_t)pq_thrift_i32(t);
        encodings |= 1U << PQ_MIN(encoding, 31);
    }
    return encodings;
}

static void read_encoding_stats(pq_thrift *t, pq_chunk_info *info)
{
    int64_t data_pages = 0, dictionary_pages = 0;
    size_t count;
    bool sound = pq_thrift_list(t, PQ_WIRE_STRUCT, &count) && count;
    for (; count; count--) {
        int32_t type = -1, encoding = -1, pages = -1;
        for (pq_thrift_field f = {0}; pq_thrift_next(t, &f);)
            switch (f.key) {
            case PQ_KEY(1, I32): type = pq_thrift_i32(t); break;
            case PQ_KEY(2, I32): encoding = pq_thrift_i32(t); break;
            case PQ_KEY(3, I32): pages = pq_thrift_i32(t); break;
            default: pq_thrift_skip(t, &f);
            }
        sound &= type >= 0 && encoding >= 0 && pages >= 0;
        if (type != PQ_DATA_PAGE && type != PQ_DATA_PAGE_V2)
            continue;
        data_pages += pages;
        if (encoding == PQ_PLAIN_DICTIONARY || encoding == PQ_RLE_DICTIONARY)
            dictionary_pages += pages;
    }
    if (!sound)
        return;
    info->data_page_count = data_pages;
    info->dictionary_page_count = dictionary_pages;
    info->all_dictionary = data_pages > 0 && dictionary_pages == data_pages;
}

typedef struct {
    bool present, has_codec;
    int32_t physical;
} essentials;

static essentials read_metadata(pq_thrift *t, pq_chunk_info *info)
{
    essentials found = {.present = true, .physical = -1};
    for (pq_thrift_field f = {0}; pq_thrift_next(t, &f);)
        switch (f.key) {
        case PQ_KEY(1, I32): found.physical = pq_thrift_i32(t); break;
        case PQ_KEY(2, LIST): info->encodings = read_encodings(t); break;
        case PQ_KEY(4, I32):
            info->codec = (pq_codec)pq_thrift_i32(t);
            found.has_codec = true;
            break;
        case PQ_KEY(5, I64): info->values = read_count(t); break;
        case PQ_KEY(6, I64): info->uncompressed_bytes = read_count(t); break;
        case PQ_KEY(7, I64): info->pages.size = read_count(t); break;
        case PQ_KEY(9, I64): info->data_page_offset = read_count(t); break;
        case PQ_KEY(11, I64): info->dictionary_offset = read_offset(t); break;
        case PQ_KEY(12, STRUCT): info->statistics = pq_statistics_read(t); break;
        case PQ_KEY(13, LIST): read_encoding_stats(t, info); break;
        case PQ_KEY(14, I64): info->bloom_filter.offset = read_offset(t); break;
        case PQ_KEY(15, I32): info->bloom_filter.size = read_count(t); break;
        default: pq_thrift_skip(t, &f);
        }

    int64_t data = info->data_page_offset, dictionary = info->dictionary_offset;
    if (data < FIRST_PAGE_OFFSET)
        info->pages.offset = dictionary;
    else
        info->pages.offset = dictionary < 0 ? data : PQ_MIN(data, dictionary);
    return found;
}

static pq_status check(const pq_chunk_info *info, essentials found, const pq_field *leaf,
                       pq_error *err)
{
    const char *lacking = !found.present         ? "metadata"
                          : !found.has_codec     ? "codec"
                          : info->values < 0     ? "count of values"
                          : info->pages.size < 0 ? "size"
                                                 : NULL;
    if (lacking)
        return pq_fail(err, PQ_CORRUPT, "its entry in the footer has no %s", lacking);
    /* Parquet.Net has written these. Failing here leaves the other columns readable. */
    if (leaf->type.physical == PQ_FIXED_LEN_BYTE_ARRAY && !leaf->type.width)
        return pq_fail(err, PQ_CORRUPT, "it is a FIXED_LEN_BYTE_ARRAY with no length");
    if (found.physical >= 0 && found.physical != (int32_t)leaf->type.physical)
        return pq_fail(err, PQ_CORRUPT, "its entry in the footer says %s, but the schema says %s",
                       pq_physical_name((pq_physical)found.physical),
                       pq_physical_name(leaf->type.physical));
    return PQ_OK;
}

static void read_crypto_metadata(pq_thrift *t, pq_chunk_crypto *crypto)
{
    enum { WITH_COLUMN_KEY = 2 };
    pq_bytes member = {0};
    crypto->has_own_key = pq_thrift_union(t, &member) == WITH_COLUMN_KEY;
    pq_thrift inner = pq_thrift_start(member);
    for (pq_thrift_field f = {0}; pq_thrift_next(&inner, &f);)
        switch (f.key) {
        case PQ_KEY(1, LIST):
            crypto->path = inner;
            pq_thrift_skip(&inner, &f);
            break;
        case PQ_KEY(2, BINARY): crypto->key_metadata = pq_thrift_binary(&inner); break;
        default: pq_thrift_skip(&inner, &f);
        }
}

pq_chunk_crypto pq_chunk_crypto_decode(pq_bytes entry)
{
    pq_chunk_crypto crypto = {0};
    pq_thrift t = pq_thrift_start(entry);
    for (pq_thrift_field f = {0}; pq_thrift_next(&t, &f);) {
        crypto.is_encrypted |= f.key == PQ_KEY(8, STRUCT) || f.key == PQ_KEY(9, BINARY);
        switch (f.key) {
        case PQ_KEY(8, STRUCT): read_crypto_metadata(&t, &crypto); break;
        case PQ_KEY(9, BINARY): crypto.encrypted_metadata = pq_thrift_binary(&t); break;
        default: pq_thrift_skip(&t, &f);
        }
    }
    return crypto;
}

static const pq_file_key *key_of(const pq_footer *footer, uint32_t leaf)
{
    static const pq_file_key unknown = {
        .id = "", .fault = PQ_CORRUPT, .why = "the footer does not say how"};
    return footer->keys ? footer->keys->of_leaves[leaf] : &unknown;
}

pq_bytes pq_footer_decrypted_metadata(const pq_footer *footer, size_t group, uint32_t leaf)
{
    size_t chunk = group * footer->schema.root.leaf_count + leaf;
    return footer->keys ? footer->keys->metadata.items[chunk] : (pq_bytes){0};
}

pq_status pq_chunk_info_decode(const pq_footer *footer, size_t group, uint32_t leaf, pq_bytes entry,
                               pq_chunk_info *out, pq_error *err)
{
    const pq_extent none = {-1, -1};
    *out = (pq_chunk_info){.values = -1,
                           .uncompressed_bytes = -1,
                           .pages = none,
                           .data_page_offset = -1,
                           .dictionary_offset = -1,
                           .data_page_count = -1,
                           .dictionary_page_count = -1,
                           .statistics = pq_statistics_absent(),
                           .offset_index = none,
                           .column_index = none,
                           .bloom_filter = none,
                           .group = group,
                           .leaf = leaf};
    if (footer->keys && footer->keys->encryption.is_duckdb)
        out->key = &footer->keys->footer;
    essentials found = {0};
    bool has_encrypted_metadata = false;
    pq_thrift t = pq_thrift_start(entry);
    for (pq_thrift_field f = {0}; pq_thrift_next(&t, &f);)
        switch (f.key) {
        case PQ_KEY(1, BINARY): out->file_path = pq_thrift_binary(&t); break;
        case PQ_KEY(3, STRUCT): found = read_metadata(&t, out); break;
        case PQ_KEY(4, I64): out->offset_index.offset = read_offset(&t); break;
        case PQ_KEY(5, I32): out->offset_index.size = read_count(&t); break;
        case PQ_KEY(6, I64): out->column_index.offset = read_offset(&t); break;
        case PQ_KEY(7, I32): out->column_index.size = read_count(&t); break;
        case PQ_KEY(8, STRUCT):
        case PQ_KEY(9, BINARY):
            out->key = key_of(footer, leaf);
            has_encrypted_metadata |= f.key == PQ_KEY(9, BINARY);
            pq_thrift_skip(&t, &f);
            break;
        default: pq_thrift_skip(&t, &f);
        }
    if (!footer->groups[group].rows)
        return PQ_OK;
    PQ_TRY(pq_thrift_check_whole(&t, "its entry in the footer", err));
    if (pq_file_key_is_locked(out->key))
        return PQ_OK;
    if (has_encrypted_metadata) {
        pq_bytes decrypted = pq_footer_decrypted_metadata(footer, group, leaf);
        t = pq_thrift_start(decrypted);
        if (!decrypted.data)
            return pq_module_fail(&(pq_module){.type = PQ_MODULE_COLUMN_METADATA}, err);
        found = read_metadata(&t, out);
        PQ_TRY(pq_thrift_check_whole(&t, "its decrypted metadata", err));
    }
    return check(out, found, footer->schema.leaves[leaf], err);
}
