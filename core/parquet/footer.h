/* A file's metadata. Decoding it finds where each chunk's entry starts and decodes none of them,
 * so that a footer of a thousand columns costs little to one who reads a single column.
 *
 * A footer is shared and frozen. Every pq_bytes here points into it; one with no data is absent,
 * and so is a number that is -1. */
#pragma once

#include "base/cache.h"
#include "parquet/file_keys.h"
#include "parquet/meaning.h"

#define PQ_MAX_FOOTER_BYTES (256 * PQ_MIB)

/* These are numbered as in parquet.thrift. A file may hold other numbers. */
typedef enum {
    PQ_UNCOMPRESSED,
    PQ_SNAPPY,
    PQ_GZIP,
    PQ_LZO,
    PQ_BROTLI,
    PQ_LZ4,
    PQ_ZSTD,
    PQ_LZ4_RAW,
} pq_codec;

typedef enum {
    PQ_PLAIN = 0,
    PQ_PLAIN_DICTIONARY = 2,
    PQ_RLE,
    PQ_BIT_PACKED,
    PQ_DELTA_BINARY_PACKED,
    PQ_DELTA_LENGTH_BYTE_ARRAY,
    PQ_DELTA_BYTE_ARRAY,
    PQ_RLE_DICTIONARY,
    PQ_BYTE_STREAM_SPLIT,
    PQ_ALP,
} pq_encoding;

typedef enum {
    PQ_ORDER_ABSENT,
    PQ_ORDER_TYPE,
    PQ_ORDER_IEEE_754,
    PQ_ORDER_INT96,
    PQ_ORDER_UNKNOWN,
} pq_column_order;

const char *pq_codec_name(pq_codec codec); /* as the spec spells it, or "unknown" */
const char *pq_encoding_name(pq_encoding encoding);

/* As the writer stated them: see query/bounds.h for what can be believed. */
typedef struct {
    pq_bytes min, max;                       /* min_value and max_value */
    pq_bytes deprecated_min, deprecated_max; /* in signed order */
    int64_t null_count, distinct_count, nan_count;
    int8_t min_exact, max_exact; /* 1, 0 or -1 */
} pq_statistics;

typedef struct {
    int64_t offset, size;
} pq_extent;

typedef struct {
    pq_codec codec;
    uint32_t encodings; /* bit n is set for encoding n */
    int64_t values;     /* level entries, so nulls too */
    int64_t uncompressed_bytes;
    pq_extent pages;               /* from the lowest valid page offset, for the stated size */
    int64_t data_page_offset;      /* as stated; may be the dictionary page's */
    int64_t dictionary_offset;     /* -1 also where it is stated as 0 */
    int64_t data_page_count;       /* from encoding_stats */
    int64_t dictionary_page_count; /* of those, the ones that use the dictionary */
    bool all_dictionary;    /* encoding_stats prove that every data page uses the dictionary */
    const pq_file_key *key; /* NULL unless it is encrypted; if locked, the rest may be missing */
    pq_bytes file_path;     /* the pages are in another file */
    pq_statistics statistics;
    pq_extent offset_index, column_index, bloom_filter; /* a filter may have no size */
    size_t group;
    uint32_t leaf;
} pq_chunk_info;

/* Some bytes of a file. If they are encrypted, they start with a module. */
typedef struct {
    pq_extent extent;
    pq_module module;
} pq_region;

static inline pq_region pq_chunk_region(const pq_chunk_info *info, pq_module_type type,
                                        pq_extent extent)
{
    return (pq_region){extent, {info->key, type, info->group, info->leaf, 0}};
}

static inline pq_region pq_offset_index_region(const pq_chunk_info *info)
{
    return pq_chunk_region(info, PQ_MODULE_OFFSET_INDEX, info->offset_index);
}

static inline pq_region pq_column_index_region(const pq_chunk_info *info)
{
    return pq_chunk_region(info, PQ_MODULE_COLUMN_INDEX, info->column_index);
}

typedef struct {
    uint64_t first_row, rows;
} pq_row_group;

/* created_by, parsed loosely. */
typedef struct {
    char name[64]; /* lower case: "parquet-mr", "parquet-cpp-arrow", "duckdb", "polars", or "" */
    bool has_version;
    unsigned major, minor, patch;
} pq_creator;

/* A file's schema. It is shared apart from the footer, and does not point into it, so that whoever
 * needs only the schema does not keep the rest in memory. */
typedef struct {
    pq_schema schema; /* its last column may be a range index, which is not among the leaves */
    pq_schema stored; /* the same without a range index */
    pq_file_meaning meaning;
    pq_arena arena;
} pq_file_schema;

static inline size_t pq_file_schema_bytes(const pq_file_schema *schema)
{
    return sizeof *schema + schema->arena.total_bytes;
}

typedef struct {
    pq_bytes encoded;    /* the whole FileMetaData, decrypted; then any signature */
    size_t stored_bytes; /* that it takes in the file */
    const pq_file_schema *file_schema;
    pq_schema schema;    /* a copy of file_schema->stored */
    uint64_t rows;       /* the sum over the row groups, which fits an int64_t */
    int64_t stated_rows; /* num_rows, which writers have got wrong */
    size_t group_count;
    const pq_row_group *groups;
    pq_pairs key_values;
    pq_bytes created_by;
    pq_creator creator;
    const pq_column_order *orders; /* one for each leaf */
    size_t memory_bytes;           /* all that this footer holds */

    pq_bytes encryption_algorithm, signing_key_metadata; /* of a signed plaintext footer */
    size_t trailing_bytes;                               /* in `encoded`, after the FileMetaData */
    const pq_file_keys *keys;                            /* NULL unless the file is encrypted */
} pq_footer;

/* A struct of the file's columns, with its range index. */
static inline const pq_field *pq_footer_columns(const pq_footer *footer)
{
    return &footer->file_schema->schema.root;
}

/* Decodes a FileMetaData, and retains `encoded`. With `schemas`, the schema has what the writer
 * meant, and footers that say the same share one through that cache. With NULL it is as stored. */
PQ_CHECKED pq_status pq_footer_decode(const pq_blob *encoded, pq_cache *schemas, pq_footer **out,
                                      pq_error *err);

/* Decodes one chunk's entry. Its offsets are not checked against the size of the file. */
PQ_CHECKED pq_status pq_footer_chunk(const pq_footer *footer, size_t group, uint32_t leaf,
                                     pq_chunk_info *out, pq_error *err);

/* The ColumnMetaData of a chunk that has it encrypted apart; absent if it is not to be had. */
pq_bytes pq_footer_decrypted_metadata(const pq_footer *footer, size_t group, uint32_t leaf);

/* These two are for unlocking a footer that is not yet shared. The second retains `keys`. */
pq_chunk_crypto pq_footer_chunk_crypto(const pq_footer *public, size_t group, uint32_t leaf);
void pq_footer_set_keys(pq_footer *public, const pq_file_keys *keys, size_t stored_bytes);

/* Whether this writer made the file, in a version before the one given or in none that it names. */
bool pq_creator_before(const pq_creator *creator, const char *name, unsigned major, unsigned minor,
                       unsigned patch);
