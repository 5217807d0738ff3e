/* The way that a dotted name takes from a table's root: query/reach.h makes fields of it. */
#pragma once

#include "parquet/schema.h"

typedef struct {
    const pq_field *map;
    pq_bytes text; /* as typed, with its escapes decoded */
} pq_way_key;

typedef struct pq_way {
    const pq_field *end; /* the table's; its parents are the way */

    /* Of the maps on the way, those in which one key is looked up. The others count as lists. */
    const pq_way_key *keys;
    size_t key_count;

    /* Where `end` is a Variant or text, the names that go on within it. */
    const pq_bytes *members;
    size_t member_count;
} pq_way;

/* The way of a reached field, or that to one of a table's own. */
static inline pq_way pq_way_of(const pq_field *field)
{
    return field->way ? *field->way : (pq_way){.end = field};
}

const pq_way_key *pq_way_key_in(const pq_way *way, const pq_field *map); /* or NULL */

/* A key or a member is refused if it has one of these with no escape, since they are far more often
 * another language's operator or subscript. */
#define PQ_FOREIGN_MARKS "<>!["

/* Adds its name, `escaped` as a path takes it, or else as a heading shows it. A list's `element` is
 * named only where leaving it out would mean something else. */
void pq_way_name(const pq_way *way, bool escaped, pq_buffer *out);
