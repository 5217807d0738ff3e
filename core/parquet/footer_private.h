/* The steps of decoding metadata, for the files of this directory. */
#pragma once

#include "parquet/element.h"
#include "parquet/footer.h"
#include "parquet/thrift.h"

/* element.c: reads the list of SchemaElement at the cursor, and links it as a tree. The result
 * lies wholly in `arena`. */
PQ_CHECKED pq_status pq_elements_read(pq_thrift *t, pq_arena *arena, const pq_element **root,
                                      pq_error *err);

/* annotation.c: what an element's converted and logical types come to. */
pq_type pq_element_type(const pq_element *leaf);
pq_shape pq_element_shape(const pq_element *group); /* as annotated, whatever is beneath it */
bool pq_element_is_file(const pq_element *group);

/* schema.c */
PQ_CHECKED pq_status pq_schema_build(const pq_element *root, pq_arena *arena, pq_schema *out,
                                     pq_error *err);

/* chunk_info.c */
pq_statistics pq_statistics_absent(void);
pq_statistics pq_statistics_read(pq_thrift *t);
PQ_CHECKED pq_status pq_chunk_info_decode(const pq_footer *footer, size_t group, uint32_t leaf,
                                          pq_bytes entry, pq_chunk_info *out, pq_error *err);
pq_chunk_crypto pq_chunk_crypto_decode(pq_bytes entry);

/* creator.c */
pq_creator pq_creator_parse(pq_bytes created_by);

/* meaning/reading.c: reads the key-value metadata into a schema that is not yet shared. */
void pq_footer_read_meaning(const pq_footer *footer);

/* The parts of a footer, as encoded, that its schema is made from. */
typedef struct {
    pq_bytes elements, pairs;
    const pq_element *root; /* decoded from the first */
} pq_schema_source;

/* footer_schema.c: `footer` has its rows, pairs and creator, and a file_schema that holds only the
 * elements, which this fills or replaces. `schemas` is as for pq_footer_decode(). */
PQ_CHECKED pq_status pq_footer_set_schema(pq_footer *footer, const pq_schema_source *source,
                                          pq_cache *schemas, pq_error *err);
