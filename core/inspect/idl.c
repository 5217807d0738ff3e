#include "inspect/idl.h"

#include "parquet/footer.h"

#define NAME_IN(names, number) ((unsigned)(number) < PQ_COUNT(names) ? (names)[number] : "unknown")

static const char *physical_name(int number)
{
    return pq_physical_name((pq_physical)number);
}

static const char *codec_name(int number)
{
    return pq_codec_name((pq_codec)number);
}

static const char *encoding_name(int number)
{
    return pq_encoding_name((pq_encoding)number);
}

static const char *page_type_name(int number)
{
    static const char *const NAMES[] = {"DATA_PAGE", "INDEX_PAGE", "DICTIONARY_PAGE",
                                        "DATA_PAGE_V2"};
    return NAME_IN(NAMES, number);
}

static const char *repetition_name(int number)
{
    static const char *const NAMES[] = {"REQUIRED", "OPTIONAL", "REPEATED"};
    return NAME_IN(NAMES, number);
}

static const char *edge_name(int number)
{
    static const char *const NAMES[] = {"SPHERICAL", "VINCENTY", "THOMAS", "ANDOYER", "KARNEY"};
    return NAME_IN(NAMES, number);
}

static const char *converted_name(int number)
{
    static const char *const NAMES[] = {"UTF8",
                                        "MAP",
                                        "MAP_KEY_VALUE",
                                        "LIST",
                                        "ENUM",
                                        "DECIMAL",
                                        "DATE",
                                        "TIME_MILLIS",
                                        "TIME_MICROS",
                                        "TIMESTAMP_MILLIS",
                                        "TIMESTAMP_MICROS",
                                        "UINT_8",
                                        "UINT_16",
                                        "UINT_32",
                                        "UINT_64",
                                        "INT_8",
                                        "INT_16",
                                        "INT_32",
                                        "INT_64",
                                        "JSON",
                                        "BSON",
                                        "INTERVAL"};
    return NAME_IN(NAMES, number);
}

static const pq_idl_member EMPTY[] = {{0}};

static const pq_idl_member DECIMAL[] = {
    {.id = 1, "scale", PQ_WIRE_I32},
    {.id = 2, "precision", PQ_WIRE_I32},
    {0},
};

static const pq_idl_member TIME_UNIT[] = {
    {.id = 1, "MILLIS", PQ_WIRE_STRUCT, .members = EMPTY},
    {.id = 2, "MICROS", PQ_WIRE_STRUCT, .members = EMPTY},
    {.id = 3, "NANOS", PQ_WIRE_STRUCT, .members = EMPTY},
    {0},
};

static const pq_idl_member TIME[] = {
    {.id = 1, "isAdjustedToUTC", PQ_WIRE_BOOL},
    {.id = 2, "unit", PQ_WIRE_STRUCT, .members = TIME_UNIT},
    {0},
};

static const pq_idl_member INTEGER[] = {
    {.id = 1, "bitWidth", PQ_WIRE_I8},
    {.id = 2, "isSigned", PQ_WIRE_BOOL},
    {0},
};

static const pq_idl_member VARIANT[] = {
    {.id = 1, "specification_version", PQ_WIRE_I8},
    {0},
};

static const pq_idl_member GEOMETRY[] = {
    {.id = 1, "crs", PQ_WIRE_BINARY},
    {0},
};

static const pq_idl_member GEOGRAPHY[] = {
    {.id = 1, "crs", PQ_WIRE_BINARY},
    {.id = 2, "algorithm", PQ_WIRE_I32, .enum_name = edge_name},
    {0},
};

static const pq_idl_member LOGICAL_TYPE[] = {
    {.id = 1, "STRING", PQ_WIRE_STRUCT, .members = EMPTY},
    {.id = 2, "MAP", PQ_WIRE_STRUCT, .members = EMPTY},
    {.id = 3, "LIST", PQ_WIRE_STRUCT, .members = EMPTY},
    {.id = 4, "ENUM", PQ_WIRE_STRUCT, .members = EMPTY},
    {.id = 5, "DECIMAL", PQ_WIRE_STRUCT, .members = DECIMAL},
    {.id = 6, "DATE", PQ_WIRE_STRUCT, .members = EMPTY},
    {.id = 7, "TIME", PQ_WIRE_STRUCT, .members = TIME},
    {.id = 8, "TIMESTAMP", PQ_WIRE_STRUCT, .members = TIME},
    {.id = 10, "INTEGER", PQ_WIRE_STRUCT, .members = INTEGER},
    {.id = 11, "UNKNOWN", PQ_WIRE_STRUCT, .members = EMPTY},
    {.id = 12, "JSON", PQ_WIRE_STRUCT, .members = EMPTY},
    {.id = 13, "BSON", PQ_WIRE_STRUCT, .members = EMPTY},
    {.id = 14, "UUID", PQ_WIRE_STRUCT, .members = EMPTY},
    {.id = 15, "FLOAT16", PQ_WIRE_STRUCT, .members = EMPTY},
    {.id = 16, "VARIANT", PQ_WIRE_STRUCT, .members = VARIANT},
    {.id = 17, "GEOMETRY", PQ_WIRE_STRUCT, .members = GEOMETRY},
    {.id = 18, "GEOGRAPHY", PQ_WIRE_STRUCT, .members = GEOGRAPHY},
    {.id = 19, "FILE", PQ_WIRE_STRUCT, .members = EMPTY},
    {0},
};

static const pq_idl_member SCHEMA_ELEMENT[] = {
    {.id = 4, "name", PQ_WIRE_BINARY},
    {.id = 1, "type", PQ_WIRE_I32, .enum_name = physical_name},
    {.id = 2, "type_length", PQ_WIRE_I32},
    {.id = 3, "repetition_type", PQ_WIRE_I32, .enum_name = repetition_name},
    {.id = 5, "num_children", PQ_WIRE_I32},
    {.id = 6, "converted_type", PQ_WIRE_I32, .enum_name = converted_name},
    {.id = 7, "scale", PQ_WIRE_I32},
    {.id = 8, "precision", PQ_WIRE_I32},
    {.id = 9, "field_id", PQ_WIRE_I32},
    {.id = 10, "logicalType", PQ_WIRE_STRUCT, PQ_IDL_FLAT, .members = LOGICAL_TYPE},
    {0},
};

static const pq_idl_member KEY_VALUE[] = {
    {.id = 1, "key", PQ_WIRE_BINARY},
    {.id = 2, "value", PQ_WIRE_BINARY},
    {0},
};

static const pq_idl_member STATISTICS[] = {
    {.id = 6, "min_value", PQ_WIRE_BINARY, PQ_IDL_VALUE},
    {.id = 5, "max_value", PQ_WIRE_BINARY, PQ_IDL_VALUE},
    {.id = 8, "is_min_value_exact", PQ_WIRE_BOOL},
    {.id = 7, "is_max_value_exact", PQ_WIRE_BOOL},
    {.id = 3, "null_count", PQ_WIRE_I64},
    {.id = 9, "nan_count", PQ_WIRE_I64},
    {.id = 4, "distinct_count", PQ_WIRE_I64},
    {.id = 2, "min", PQ_WIRE_BINARY, PQ_IDL_VALUE},
    {.id = 1, "max", PQ_WIRE_BINARY, PQ_IDL_VALUE},
    {0},
};

static const pq_idl_member ENCODING_STATS[] = {
    {.id = 1, "page_type", PQ_WIRE_I32, .enum_name = page_type_name},
    {.id = 2, "encoding", PQ_WIRE_I32, .enum_name = encoding_name},
    {.id = 3, "count", PQ_WIRE_I32},
    {0},
};

static const pq_idl_member SIZE_STATISTICS[] = {
    {.id = 1, "unencoded_byte_array_data_bytes", PQ_WIRE_I64},
    {.id = 2, "repetition_level_histogram", PQ_WIRE_I64, PQ_IDL_LIST | PQ_IDL_FLAT},
    {.id = 3, "definition_level_histogram", PQ_WIRE_I64, PQ_IDL_LIST | PQ_IDL_FLAT},
    {0},
};

static const pq_idl_member BOUNDING_BOX[] = {
    {.id = 1, "xmin", PQ_WIRE_DOUBLE},
    {.id = 2, "xmax", PQ_WIRE_DOUBLE},
    {.id = 3, "ymin", PQ_WIRE_DOUBLE},
    {.id = 4, "ymax", PQ_WIRE_DOUBLE},
    {.id = 5, "zmin", PQ_WIRE_DOUBLE},
    {.id = 6, "zmax", PQ_WIRE_DOUBLE},
    {.id = 7, "mmin", PQ_WIRE_DOUBLE},
    {.id = 8, "mmax", PQ_WIRE_DOUBLE},
    {0},
};

static const pq_idl_member GEOSPATIAL_STATISTICS[] = {
    {.id = 1, "bbox", PQ_WIRE_STRUCT, PQ_IDL_FLAT, .members = BOUNDING_BOX},
    {.id = 2, "geospatial_types", PQ_WIRE_I32, PQ_IDL_LIST | PQ_IDL_FLAT},
    {0},
};

static const pq_idl_member COLUMN_METADATA[] = {
    {.id = 3, "path_in_schema", PQ_WIRE_BINARY, PQ_IDL_LIST | PQ_IDL_FLAT},
    {.id = 1, "type", PQ_WIRE_I32, .enum_name = physical_name},
    {.id = 2, "encodings", PQ_WIRE_I32, PQ_IDL_LIST | PQ_IDL_FLAT, .enum_name = encoding_name},
    {.id = 4, "codec", PQ_WIRE_I32, .enum_name = codec_name},
    {.id = 5, "num_values", PQ_WIRE_I64},
    {.id = 6, "total_uncompressed_size", PQ_WIRE_I64},
    {.id = 7, "total_compressed_size", PQ_WIRE_I64},
    {.id = 8, "key_value_metadata", PQ_WIRE_STRUCT, PQ_IDL_LIST, .members = KEY_VALUE},
    {.id = 9, "data_page_offset", PQ_WIRE_I64},
    {.id = 10, "index_page_offset", PQ_WIRE_I64},
    {.id = 11, "dictionary_page_offset", PQ_WIRE_I64},
    {.id = 12, "statistics", PQ_WIRE_STRUCT, .members = STATISTICS},
    {.id = 13,
     "encoding_stats",
     PQ_WIRE_STRUCT,
     PQ_IDL_LIST | PQ_IDL_FLAT,
     .members = ENCODING_STATS},
    {.id = 14, "bloom_filter_offset", PQ_WIRE_I64},
    {.id = 15, "bloom_filter_length", PQ_WIRE_I32},
    {.id = 16, "size_statistics", PQ_WIRE_STRUCT, .members = SIZE_STATISTICS},
    {.id = 17, "geospatial_statistics", PQ_WIRE_STRUCT, .members = GEOSPATIAL_STATISTICS},
    {0},
};

static const pq_idl_member COLUMN_KEY[] = {
    {.id = 1, "path_in_schema", PQ_WIRE_BINARY, PQ_IDL_LIST | PQ_IDL_FLAT},
    {.id = 2, "key_metadata", PQ_WIRE_BINARY, PQ_IDL_HEX},
    {0},
};

static const pq_idl_member COLUMN_CRYPTO[] = {
    {.id = 1, "ENCRYPTION_WITH_FOOTER_KEY", PQ_WIRE_STRUCT, .members = EMPTY},
    {.id = 2, "ENCRYPTION_WITH_COLUMN_KEY", PQ_WIRE_STRUCT, .members = COLUMN_KEY},
    {0},
};

static const pq_idl_member COLUMN_CHUNK[] = {
    {.id = 1, "file_path", PQ_WIRE_BINARY},
    {.id = 2, "file_offset", PQ_WIRE_I64},
    {.id = 3, "meta_data", PQ_WIRE_STRUCT, PQ_IDL_DECRYPTED, .members = COLUMN_METADATA},
    {.id = 4, "offset_index_offset", PQ_WIRE_I64},
    {.id = 5, "offset_index_length", PQ_WIRE_I32},
    {.id = 6, "column_index_offset", PQ_WIRE_I64},
    {.id = 7, "column_index_length", PQ_WIRE_I32},
    {.id = 8, "crypto_metadata", PQ_WIRE_STRUCT, .members = COLUMN_CRYPTO},
    {.id = 9, "encrypted_column_metadata", PQ_WIRE_BINARY, PQ_IDL_HEX},
    {0},
};

static const pq_idl_member SORTING_COLUMN[] = {
    {.id = 1, "column_idx", PQ_WIRE_I32},
    {.id = 2, "descending", PQ_WIRE_BOOL},
    {.id = 3, "nulls_first", PQ_WIRE_BOOL},
    {0},
};

static const pq_idl_member ROW_GROUP[] = {
    {.id = 7, "ordinal", PQ_WIRE_I16},
    {.id = 3, "num_rows", PQ_WIRE_I64},
    {.id = 2, "total_byte_size", PQ_WIRE_I64},
    {.id = 6, "total_compressed_size", PQ_WIRE_I64},
    {.id = 5, "file_offset", PQ_WIRE_I64},
    {.id = 4,
     "sorting_columns",
     PQ_WIRE_STRUCT,
     PQ_IDL_LIST | PQ_IDL_FLAT,
     .members = SORTING_COLUMN},
    {.id = 1, "columns", PQ_WIRE_STRUCT, PQ_IDL_LIST | PQ_IDL_PER_LEAF, .members = COLUMN_CHUNK},
    {0},
};

static const pq_idl_member COLUMN_ORDER[] = {
    {.id = 1, "TYPE_ORDER", PQ_WIRE_STRUCT, .members = EMPTY},
    {.id = 2, "IEEE_754_TOTAL_ORDER", PQ_WIRE_STRUCT, .members = EMPTY},
    {.id = 3, "INT96_TIMESTAMP_ORDER", PQ_WIRE_STRUCT, .members = EMPTY},
    {0},
};

static const pq_idl_member AES[] = {
    {.id = 1, "aad_prefix", PQ_WIRE_BINARY, PQ_IDL_HEX},
    {.id = 2, "aad_file_unique", PQ_WIRE_BINARY, PQ_IDL_HEX},
    {.id = 3, "supply_aad_prefix", PQ_WIRE_BOOL},
    {0},
};

static const pq_idl_member ENCRYPTION[] = {
    {.id = 1, "AES_GCM_V1", PQ_WIRE_STRUCT, .members = AES},
    {.id = 2, "AES_GCM_CTR_V1", PQ_WIRE_STRUCT, .members = AES},
    {0},
};

const pq_idl_member pq_idl_file_metadata[] = {
    {.id = 1, "version", PQ_WIRE_I32},
    {.id = 6, "created_by", PQ_WIRE_BINARY},
    {.id = 3, "num_rows", PQ_WIRE_I64},
    {.id = 5, "key_value_metadata", PQ_WIRE_STRUCT, PQ_IDL_LIST, .members = KEY_VALUE},
    {.id = 8, "encryption_algorithm", PQ_WIRE_STRUCT, .members = ENCRYPTION},
    {.id = 9, "footer_signing_key_metadata", PQ_WIRE_BINARY, PQ_IDL_HEX},
    {.id = 2, "schema", PQ_WIRE_STRUCT, PQ_IDL_LIST, .members = SCHEMA_ELEMENT},
    {.id = 7, "column_orders", PQ_WIRE_STRUCT, PQ_IDL_LIST | PQ_IDL_FLAT, .members = COLUMN_ORDER},
    {.id = 4, "row_groups", PQ_WIRE_STRUCT, PQ_IDL_LIST, .members = ROW_GROUP},
    {0},
};
