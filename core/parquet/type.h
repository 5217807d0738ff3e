/* The type of a leaf: how its values are stored, and what they mean.
 *
 * One value, wherever it travels alone (a bound, a literal, a cell), is a pq_bytes of its PLAIN
 * form, except that a byte array has no length before it and a boolean is one byte, 0 or 1. */
#pragma once

#include "base/buffer.h"

/* Numbered as in parquet.thrift. */
typedef enum {
    PQ_BOOLEAN,
    PQ_INT32,
    PQ_INT64,
    PQ_INT96,
    PQ_FLOAT,
    PQ_DOUBLE,
    PQ_BYTE_ARRAY,
    PQ_FIXED_LEN_BYTE_ARRAY,
} pq_physical;

/* The physical and logical types taken together. An annotation that is unknown, or that does not
 * suit the physical type, is dropped, so each kind has only the physical types that the spec
 * allows it, at the right length. */
typedef enum {
    PQ_KIND_BOOLEAN, /* Arrow's bool8 is an INT32, which is true unless it is 0 */
    PQ_KIND_INT,
    PQ_KIND_UINT, /* only the low `bits` count: some writers extend the sign */
    PQ_KIND_FLOAT16,
    PQ_KIND_FLOAT,
    PQ_KIND_DOUBLE,
    PQ_KIND_DECIMAL,
    PQ_KIND_DATE,
    PQ_KIND_TIME,
    PQ_KIND_TIMESTAMP,
    PQ_KIND_INT96,
    PQ_KIND_STRING,
    PQ_KIND_ENUM,
    PQ_KIND_JSON,
    PQ_KIND_BSON,
    PQ_KIND_BINARY,
    PQ_KIND_FIXED,
    PQ_KIND_UUID,
    PQ_KIND_INTERVAL,
    PQ_KIND_GEOMETRY,
    PQ_KIND_GEOGRAPHY,
    PQ_KIND_DURATION, /* these four come only from key-value metadata */
    PQ_KIND_PERIOD,
    PQ_KIND_INT128, /* little-endian, as Polars stores them */
    PQ_KIND_UINT128,
    PQ_KIND_NULL, /* the spec's UNKNOWN: always null, on any physical type */
} pq_kind;

/* What a period counts from the start of 1970. Any other is shown as the integer that it is. */
typedef enum {
    PQ_OTHER_PERIODS,
    PQ_YEARS,
    PQ_QUARTERS,
    PQ_MONTHS,
    PQ_DAYS,
} pq_period_unit;

typedef struct {
    pq_physical physical;
    pq_kind kind;
    uint32_t width;           /* bytes in a value; 0 for BYTE_ARRAY */
    uint8_t bits;             /* INT and UINT: 8, 16, 32 or 64 */
    uint8_t digits;           /* TIME, TIMESTAMP: 3, 6 or 9 after the second. DURATION: 0 too */
    bool utc;                 /* TIME and TIMESTAMP */
    bool annotation_dropped;  /* so its statistics are in an order that we do not know */
    bool meant;               /* the kind is from key-value metadata, and not from the schema */
    bool julian;              /* DATE, TIMESTAMP, INT96: days before 1582-10-15 are Julian ones */
    bool is_member;           /* JSON: see pq_json_value_type */
    uint8_t period_unit;      /* PERIOD: a pq_period_unit */
    int32_t precision, scale; /* DECIMAL */
    pq_bytes crs;             /* GEOMETRY and GEOGRAPHY; no data if unset */
    int32_t edge_algorithm;   /* GEOGRAPHY; -1 if unset */
    pq_bytes frequency;       /* PERIOD: as pandas names it */
} pq_type;

enum { PQ_MICROSECOND_DIGITS = 6, PQ_NANOSECOND_DIGITS = 9 };

static const pq_type pq_text_type = {
    .physical = PQ_BYTE_ARRAY, .kind = PQ_KIND_STRING, .edge_algorithm = -1};

/* A member taken out of JSON or a Variant. Each value is compact JSON, and never its null. It
 * stands in JSON text as it is, and in other text a string loses its quotes. */
static const pq_type pq_json_value_type = {
    .physical = PQ_BYTE_ARRAY, .kind = PQ_KIND_JSON, .is_member = true, .edge_algorithm = -1};

static inline pq_type pq_plain_type(pq_physical physical, pq_kind kind, uint32_t width)
{
    return (pq_type){.physical = physical, .kind = kind, .width = width, .edge_algorithm = -1};
}

static inline bool pq_type_is_instant(const pq_type *type)
{
    return type->kind == PQ_KIND_TIMESTAMP || type->kind == PQ_KIND_INT96;
}

static inline bool pq_type_is_int128(const pq_type *type)
{
    return type->kind == PQ_KIND_INT128 || type->kind == PQ_KIND_UINT128;
}

static inline bool pq_type_is_integer(const pq_type *type) /* of up to 64 bits */
{
    return type->kind == PQ_KIND_INT || type->kind == PQ_KIND_UINT;
}

static inline bool pq_type_is_float(const pq_type *type) /* of any width */
{
    return type->kind == PQ_KIND_FLOAT16 || type->kind == PQ_KIND_FLOAT ||
           type->kind == PQ_KIND_DOUBLE;
}

static inline bool pq_type_is_text(const pq_type *type)
{
    return type->kind == PQ_KIND_STRING || type->kind == PQ_KIND_ENUM || type->kind == PQ_KIND_JSON;
}

static inline bool pq_type_is_geometry(const pq_type *type)
{
    return type->kind == PQ_KIND_GEOMETRY || type->kind == PQ_KIND_GEOGRAPHY;
}

static inline bool pq_type_is_bool8(const pq_type *type)
{
    return type->kind == PQ_KIND_BOOLEAN && type->physical == PQ_INT32;
}

/* What a type that is `meant` is to one who ignores the metadata. Any other is itself. */
pq_type pq_type_stored(const pq_type *type);

const char *pq_time_unit_name(unsigned digits); /* s, ms, us or ns */

/* As people say it: int64, uint8, decimal(10,2), timestamp(us,utc), string. */
void pq_type_describe(const pq_type *type, pq_buffer *out);
const char *pq_physical_name(pq_physical physical); /* as the spec spells it */
bool pq_type_equal(const pq_type *a, const pq_type *b);
bool pq_crs_equal(pq_bytes a, pq_bytes b);
