/* Uniting schemas by name. Where siblings repeat a name, the nth of one schema is the nth of the
 * next. A list's element and a map's key and value go by position, since writers name them as they
 * please. */
#pragma once

#include "parquet/schema.h"
#include "store/store.h"

/* The child of `other` that corresponds to child `index` of `field`, or NULL. */
const pq_field *pq_field_counterpart(const pq_field *field, uint32_t index, const pq_field *other);

/* The same for a field at any depth, under another schema's root. */
const pq_field *pq_field_find(const pq_field *field, const pq_field *root);

/* Whether they differ at most in their own names and nullability. */
bool pq_fields_alike(const pq_field *a, const pq_field *b);

/* Of the first child with this stored name; the number of children if there is none. */
uint32_t pq_field_index(const pq_field *parent, pq_bytes name);

bool pq_structs_overlap(const pq_field *a, const pq_field *b); /* in the names of their children */

/* Equal for fields with the same names, shapes, types and levels beneath them. */
pq_version pq_field_fingerprint(const pq_field *field);

/* A union is built in `merged`: a tree of fields that can grow, whose names and elements still
 * point into the schemas that they came from. Start it with a copy of one root. */
pq_field pq_union_start(const pq_field *field);
void pq_union_add(pq_field *merged, const pq_field *other);
void pq_union_append(pq_field *merged, const pq_field *child);

/* Frees `merged`, and gives it with its tree names, levels, leaf numbers and parents set. */
PQ_FRESH pq_field *pq_union_finish(pq_field *merged, pq_arena *arena);
