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
    PQ_KIND_BOOLEAN,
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
    PQ_KIND_NULL, /* the spec's UNKNOWN: always null, on any physical type */
} pq_kind;

typedef struct {
    pq_physical physical;
    pq_kind kind;
    uint32_t width;           /* bytes in a value; 0 for BYTE_ARRAY */
    uint8_t bits;             /* INT and UINT: 8, 16, 32 or 64 */
    uint8_t digits;           /* TIME and TIMESTAMP: 3, 6 or 9 after the second */
    bool utc;                 /* TIME and TIMESTAMP */
    bool annotation_dropped;  /* so its statistics are in an order that we do not know */
    int32_t precision, scale; /* DECIMAL */
    pq_bytes crs;             /* GEOMETRY and GEOGRAPHY; no data if unset */
    int32_t edge_algorithm;   /* GEOGRAPHY; -1 if unset */
} pq_type;

/* As people say it: int64, uint8, decimal(10,2), timestamp(us,utc), string. */
void pq_type_describe(const pq_type *type, pq_buffer *out);
const char *pq_physical_name(pq_physical physical); /* as the spec spells it */
bool pq_type_equal(const pq_type *a, const pq_type *b);
