/* What the files behind reach.h share. */
#pragma once

#include "parquet/way.h"
#include "query/reach.h"
#include "query/set.h"
#include "text/json_scan.h"

/* reach_field.c. The first copies what it needs of the way. It gives the table's own field if the
 * way has only structs. */
const pq_field *pq_way_field(pq_way way, pq_arena *arena);
pq_field *pq_field_add_children(pq_field *parent, uint32_t count, pq_arena *arena); /* `element` */
void pq_field_assign(pq_field *field, pq_field from); /* all but its names and its parent */
void pq_field_number_leaves(pq_field *field, uint32_t first);

/* Finding one key in a map. Its levels are as the lookups before it leave them. */
typedef struct {
    uint8_t def, rep; /* of the map */
    pq_interval key;  /* the stored values that equal it */
} pq_lookup;

/* The first inputs are the keys of the lookups, outermost first. Each lookup narrows all the inputs
 * after its own. What is left of the other inputs is then finished in one of these ways. */
struct pq_reach_plan {
    const pq_origin *inputs;
    size_t input_count;
    const pq_lookup *lookups;
    size_t lookup_count;

    enum {
        PQ_FINISH_AS_IS,
        PQ_FINISH_AS_NULLS, /* the one input gives only the lists */
        PQ_FINISH_AS_JSON,
        PQ_FINISH_AS_ITEMS,
    } finish;
    uint8_t def, rep; /* of an entry of the innermost list on the way; 0 if there is none */

    /* Of the last two: the text or the Variant that those inputs make up, and the way within it. */
    const pq_field *document;
    pq_json_path path;
    bool numbers_are_strings; /* among the items */
    const char *name;
    uint64_t limit_bytes; /* of what one run makes */
};

/* The arrays of a vector that is being made. */
typedef struct {
    pq_buffer def, rep, values;
} pq_vector_store;

void pq_vector_store_free(pq_vector_store *store);

/* reach_map.c: the key that `text` spells, for keys that are shown and stored as these types. */
PQ_CHECKED pq_status pq_map_key_parse(const pq_table *table, const pq_type *shown,
                                      const pq_type *stored, pq_bytes text, pq_arena *arena,
                                      pq_interval *out, pq_error *err);

/* For each map, or null in place of one: which of its pairs has the key. */
typedef PQ_ARRAY(uint32_t) pq_pair_choices;

void pq_lookup_choose(const pq_lookup *lookup, const pq_origin *origin, const pq_vector *keys,
                      pq_pair_choices *out);

/* Narrows a vector from beneath the map to the chosen pairs. It then lies in `store`, but for the
 * bytes of its values, and has repetition levels only if it still `repeats`. */
PQ_CHECKED pq_status pq_lookup_narrow(const pq_lookup *lookup, const pq_pair_choices *choices,
                                      const pq_origin *origin, bool repeats, pq_vector *vector,
                                      pq_vector_store *store, pq_error *err);

/* reach_json.c: finishes as JSON or as items. The rest is as for a pq_reacher. */
typedef struct pq_extractor pq_extractor;

PQ_FRESH pq_extractor *pq_extractor_new(const pq_reach_plan *plan);
void pq_extractor_free(pq_extractor *extractor);
PQ_CHECKED pq_status pq_extractor_run(pq_extractor *extractor, const pq_vector *document,
                                      size_t rows, pq_vector *out, pq_error *err);
