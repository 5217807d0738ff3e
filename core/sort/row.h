/* A row of a fold's batch as the value of a record, and back. */
#pragma once

#include "sort/sorter.h"
#include "writer/page_builder.h"

/* For one thread at a time. Set `schema`, and zero the rest. */
typedef struct {
    const pq_schema *schema;
    struct pq_packed_leaf *leaves;
    PQ_ARRAY(size_t) sizes; /* of each row of the batch, packed */
} pq_row_packer;

/* Leaf n's vector is vectors[n]. Each row is then packed or skipped, in turn. */
void pq_row_packer_start(pq_row_packer *packer, const pq_vector *vectors, size_t rows);
void pq_row_pack(pq_row_packer *packer, uint8_t *at); /* which has slack */
void pq_row_skip(pq_row_packer *packer);
void pq_row_packer_free(pq_row_packer *packer);

/* Adds a packed row to a builder for each leaf. */
void pq_row_unpack(const pq_schema *schema, const uint8_t *row, pq_page_builder *builders);
