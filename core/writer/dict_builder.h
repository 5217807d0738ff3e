/* The distinct values of a chunk, numbered in the order first seen: its dictionary to be. Values
 * are the same only if their bytes are, so the two zeros and every NaN stay apart. */
#pragma once

#include "writer/page_builder.h"

typedef PQ_ARRAY(uint32_t) pq_indices;

/* A zeroed builder is empty. */
typedef struct {
    size_t count;
    pq_buffer values;           /* PLAIN */
    PQ_ARRAY(uint32_t) offsets; /* of each in `values` */
    uint32_t *slots;            /* a hash table of numbers, each plus one */
    unsigned slot_bits;
} pq_dict_builder;

/* Sets `indices` to the number of each of the page's values, adding those that are new. If the
 * values would then be over `limit_bytes`, it adds none and gives false; no more may be added. */
bool pq_dict_builder_add(pq_dict_builder *dictionary, const pq_type *type,
                         const pq_page_builder *page, uint32_t limit_bytes, pq_indices *indices);
void pq_dict_builder_free(pq_dict_builder *dictionary); /* and leaves it empty */
