/* The writers that are known to have left false statistics or bloom filters. */
#include <limits.h>

#include "query/bounds.h"
#include "query/order.h"

/* Classes of leaves. */
enum {
    SIGNED = 1 << 0, /* booleans too */
    UNSIGNED = 1 << 1,
    FLOATS = 1 << 2,
    HALF_FLOATS = 1 << 3,
    BYTES = 1 << 4,
    FIXED = 1 << 5,
    FIXED_DECIMALS = 1 << 6,
    BYTE_DECIMALS = 1 << 7,
    INTEGER_DECIMALS = 1 << 8,
    REQUIRED_TIMES = 1 << 9,                   /* times and timestamps that cannot be null */
    REPEATED = 1 << 10,                        /* besides the class of its type */
    DECIMALS = FIXED_DECIMALS | BYTE_DECIMALS, /* the binary ones */
    BINARY = BYTES | FIXED | DECIMALS | HALF_FLOATS,
    SIGNED_ORDER = SIGNED | INTEGER_DECIMALS | REQUIRED_TIMES | FLOATS,
    ALL = SIGNED_ORDER | UNSIGNED | BINARY,
};

/* What is false. */
enum {
    CHUNKS = 1 << 0,
    PAGES = 1 << 1,
    DICTIONARY_CHUNKS = 1 << 2,
    NULLS = 1 << 3,
    BLOOM = 1 << 4,
    BOUNDS = CHUNKS | PAGES,
};

#define EVER UINT_MAX

typedef struct {
    const char *writer;    /* found anywhere in created_by; "" for a file that names none */
    unsigned major, minor; /* the first version that is fixed; an unknown version is not */
    unsigned classes, faults;
    const char *reason;
} fault;

static const fault faults[] = {
    {"", EVER, 0, BINARY, BOUNDS, "the file names no writer, as early and faulty ones did not"},
    {"parquet-mr", 1, 10, BINARY | UNSIGNED, BOUNDS,
     "parquet-mr before 1.10 compared every type as signed"},
    {"parquet-cpp", 1, 3, BINARY | UNSIGNED, BOUNDS,
     "parquet-cpp before 1.3 compared every type as signed"},
    {"parquet-cpp", 4, 0, DECIMALS, BOUNDS, "Arrow C++ before 4 misordered decimals"},
    {"parquet-cpp", 6, 0, BYTES, NULLS, "Arrow C++ before 6 counted no nulls in dictionary arrays"},
    {"parquet-cpp", 11, 0, BYTES, DICTIONARY_CHUNKS,
     "Arrow C++ before 11 wrote false bounds for dictionary arrays"},
    {"parquet-cpp", 12, 0, BYTES, PAGES,
     "Arrow C++ before 12 wrote false page bounds for dictionary arrays"},
    {"parquet-rs", 6, 0, BINARY | UNSIGNED, BOUNDS, "parquet-rs before 6 ordered bytes by length"},
    {"parquet-rs", 50, 0, DECIMALS | HALF_FLOATS, BOUNDS,
     "parquet-rs before 50 cut the bounds of this type short"},
    {"parquet-rs", EVER, 0, BYTE_DECIMALS, BOUNDS, "parquet-rs misorders variable-length decimals"},
    {"datafusion", 35, 0, DECIMALS | HALF_FLOATS, BOUNDS,
     "DataFusion before 35 cut the bounds of this type short"},
    {"datafusion", EVER, 0, BYTE_DECIMALS, BOUNDS, "DataFusion misorders variable-length decimals"},
    {"Polars", EVER, 0, FLOATS | HALF_FLOATS, CHUNKS,
     "Polars leaves a page that holds a NaN out of a chunk's bounds"},
    {"Polars", EVER, 0, BINARY | UNSIGNED, CHUNKS,
     "Polars has merged page bounds of this type in the wrong order"},
    {"Polars", EVER, 0, ALL, NULLS, "Polars can count a null once for every page"},
    {"Arrow2", EVER, 0, ALL, BOUNDS | NULLS, "early Polars, as Arrow2, wrote false statistics"},
    {"fastparquet", EVER, 0, ALL, DICTIONARY_CHUNKS,
     "fastparquet takes the bounds of a categorical from the order of its categories"},
    {"fastparquet", EVER, 0, REQUIRED_TIMES, BOUNDS,
     "fastparquet stores NaT as the least int64, and leaves it out of the bounds"},
    {"parquet-python", EVER, 0, REQUIRED_TIMES, BOUNDS,
     "early fastparquet stored NaT as the least int64, and left it out of the bounds"},
    {"parquet-python", EVER, 0, ALL, DICTIONARY_CHUNKS,
     "early fastparquet took the bounds of a categorical from the order of its categories"},
    {"ClickHouse", 25, 8, DECIMALS | INTEGER_DECIMALS, BOUNDS,
     "ClickHouse before 25.8 misordered decimals"},
    {"hyparquet", EVER, 0, BINARY | INTEGER_DECIMALS, BOUNDS,
     "hyparquet has written false bounds for decimals, UUIDs and long strings"},
    {"hyparquet", EVER, 0, REPEATED, PAGES, "hyparquet has split rows between indexed pages"},
    {"Parquet.Net", 3, 6, BYTES, BOUNDS, "early Parquet.Net put a length before its bounds"},
    {"parquet-go", 0, 20, BINARY, BOUNDS, "early Go writers left false bounds for bytes"},
    {"parquet-go", EVER, 0, REPEATED, PAGES, "Arrow Go has split rows between indexed pages"},
    {"trino", 465, 0, ALL, BLOOM, "Trino before 465 left values out of its filters"},
    {"parquet.js", EVER, 0, ALL, BLOOM, "parquetjs hashes numbers as text"},
    {"parquetjs", EVER, 0, ALL, BLOOM, "parquetjs hashes numbers as text"},
};

/* These ordered strings rightly before they said so in column_orders. */
static const char *const right_without_orders[] = {"DuckDB", "parquet-rs", "trino"};

static unsigned class_of(const pq_field *leaf)
{
    const pq_type *type = &leaf->type;
    bool decimal = type->kind == PQ_KIND_DECIMAL;
    if (pq_type_is_float(type))
        return type->kind == PQ_KIND_FLOAT16 ? HALF_FLOATS : FLOATS;
    if (type->physical == PQ_BYTE_ARRAY)
        return decimal ? BYTE_DECIMALS : BYTES;
    if (type->physical == PQ_FIXED_LEN_BYTE_ARRAY || type->physical == PQ_INT96)
        return decimal ? FIXED_DECIMALS : FIXED;
    if (!leaf->nullable && (type->kind == PQ_KIND_TIMESTAMP || type->kind == PQ_KIND_TIME))
        return REQUIRED_TIMES;
    return decimal ? INTEGER_DECIMALS : type->kind == PQ_KIND_UINT ? UNSIGNED : SIGNED;
}

static bool applies(const fault *known, const char *created_by, const pq_creator *creator)
{
    if (*known->writer ? !strcasestr(created_by, known->writer) : *created_by != '\0')
        return false;
    return known->major == EVER || !creator->has_version || creator->major < known->major ||
           (creator->major == known->major && creator->minor < known->minor);
}

static const char *order_doubt(const pq_field *leaf, pq_column_order order, const char *created_by)
{
    const pq_type *type = &leaf->type;
    if (!pq_type_is_ordered(type))
        return "its type has no order that is known";
    if (type->physical == PQ_INT96)
        return order == PQ_ORDER_INT96 ? NULL : "the file gives no order for INT96";
    if (order == PQ_ORDER_TYPE || (order == PQ_ORDER_IEEE_754 && pq_type_is_float(type)))
        return NULL;
    if (order != PQ_ORDER_ABSENT)
        return "they are in a column order that is not known";
    if (class_of(leaf) & SIGNED_ORDER)
        return NULL;
    for (size_t i = 0; class_of(leaf) == BYTES && i < PQ_COUNT(right_without_orders); i++)
        if (strcasestr(created_by, right_without_orders[i]))
            return NULL;
    return "the file does not say in which order they are";
}

static void add_doubt(const char **doubt, const fault *known, unsigned which)
{
    if (!*doubt && (known->faults & which))
        *doubt = known->reason;
}

pq_trust pq_trust_of(const pq_footer *footer, uint32_t leaf)
{
    char created_by[128] = "";
    if (footer->created_by.size)
        memcpy(created_by, footer->created_by.data,
               PQ_MIN(footer->created_by.size, sizeof created_by - 1));

    pq_trust trust = {.leaf = footer->schema.leaves[leaf]};
    unsigned class = class_of(trust.leaf) | (trust.leaf->rep ? REPEATED : 0);
    trust.signed_order = class & SIGNED_ORDER;
    trust.chunk_doubt = trust.page_doubt =
        order_doubt(trust.leaf, footer->orders[leaf], created_by);
    for (const fault *known = faults; known < faults + PQ_COUNT(faults); known++) {
        if (!(known->classes & class) || !applies(known, created_by, &footer->creator))
            continue;
        add_doubt(&trust.chunk_doubt, known, CHUNKS);
        add_doubt(&trust.page_doubt, known, PAGES);
        add_doubt(&trust.dictionary_doubt, known, DICTIONARY_CHUNKS);
        add_doubt(&trust.null_doubt, known, NULLS);
        add_doubt(&trust.bloom_doubt, known, BLOOM);
    }
    return trust;
}
