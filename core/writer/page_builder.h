/* Whole rows of one leaf, gathered for a page. A builder holds the same bytes however the rows
 * came: in one vector or many, with a dictionary or without. */
#pragma once

#include "parquet/schema.h"
#include "parquet/vector.h"
#include "writer/spool.h"

/* A zeroed builder is empty. */
typedef struct {
    size_t rows, entries, count; /* as in a vector */
    pq_buffer def, rep;          /* a byte for each entry; empty if the greatest level is 0 */
    pq_buffer values;            /* PLAIN, but with a byte for each boolean */
    pq_spool shelf;              /* the start of those three, while it is put away */
    size_t shelved_bytes;
} pq_page_builder;

/* A vector with the output's levels, and how much of it has been taken. Missing repetition levels
 * are zeros. */
typedef struct {
    pq_vector vector;
    size_t entry, value;
} pq_supply;

static inline size_t pq_page_builder_bytes(const pq_page_builder *builder)
{
    return builder->shelved_bytes + builder->def.size + builder->rep.size + builder->values.size;
}

/* Takes up to `rows` rows, which the supply has, and says how many: at least one. It stops at the
 * row that brings the builder to `target_bytes`, if not before. The builder is under that size. */
size_t pq_page_builder_take(pq_page_builder *builder, const pq_field *leaf, pq_supply *supply,
                            size_t rows, size_t target_bytes);

/* Adds one entry's levels. If it has a value, the caller adds that to `values`. */
static inline void pq_page_builder_add_entry(pq_page_builder *builder, const pq_field *leaf,
                                             uint8_t def, uint8_t rep)
{
    if (leaf->def)
        pq_buffer_add_byte(&builder->def, def);
    if (leaf->rep)
        pq_buffer_add_byte(&builder->rep, rep);
    builder->rows += !rep;
    builder->entries++;
    builder->count += def == leaf->def;
}

/* Empties the buffers into the spill if they hold over `most_bytes`. The builder can go on growing,
 * but must be restored before it is read or cleared. */
PQ_CHECKED pq_status pq_page_builder_shelve(pq_page_builder *builder, size_t most_bytes,
                                            pq_spill *spill, pq_error *err);
PQ_CHECKED pq_status pq_page_builder_restore(pq_page_builder *builder, pq_error *err);

void pq_page_builder_clear(pq_page_builder *builder);
void pq_page_builder_free(pq_page_builder *builder); /* and leaves it empty */

/* Steps over one of a builder's values. */
static inline pq_bytes pq_plain_next(const uint8_t **at, const pq_type *type)
{
    pq_bytes value = {*at, type->width};
    if (type->physical == PQ_BYTE_ARRAY)
        value = (pq_bytes){*at + sizeof(uint32_t), pq_load32(*at)};
    *at = value.data + value.size;
    return value;
}
