/* Some whole rows of one leaf, decoded. A vector borrows its arrays from whoever made it, and each
 * array, like the bytes of each value, has PQ_SLACK readable bytes after it. */
#pragma once

#include "parquet/type.h"

/* An array of values holds `type.width` bytes for each, aligned for that type, or a pq_bytes for
 * each if they are byte arrays. */
static inline size_t pq_type_stride(const pq_type *type)
{
    return type->physical == PQ_BYTE_ARRAY ? sizeof(pq_bytes) : type->width;
}

/* Shared and frozen. One who keeps work done on its entries retains it, and compares addresses. */
typedef struct {
    size_t count;
    const void *values;
    size_t memory_bytes;
    size_t longest_bytes; /* of its entries, if they are byte arrays */
} pq_dictionary;

typedef struct {
    /* One entry for each value, null or empty list: as many as rows, if the leaf does not repeat.
     * No level is over the leaf's greatest, and the first repetition level is 0. */
    size_t entries;
    const uint8_t *def; /* NULL if every entry has a value */
    const uint8_t *rep; /* NULL if the leaf does not repeat */

    /* The values, with no gaps for nulls. With a dictionary, `values` is the dictionary's array,
     * and `indices`, all in range, choose from it. */
    size_t count;
    const void *values;
    const uint32_t *indices;
    const pq_dictionary *dictionary;
} pq_vector;

static inline pq_bytes pq_values_at(const pq_type *type, const void *values, size_t index)
{
    if (type->physical == PQ_BYTE_ARRAY)
        return ((const pq_bytes *)values)[index];
    return (pq_bytes){(const uint8_t *)values + index * type->width, type->width};
}

static inline pq_bytes pq_vector_value(const pq_vector *vector, const pq_type *type, size_t index)
{
    return pq_values_at(type, vector->values, vector->indices ? vector->indices[index] : index);
}
