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

/* schema.c */
PQ_CHECKED pq_status pq_schema_build(const pq_element *root, pq_arena *arena, pq_schema *out,
                                     pq_error *err);

/* chunk_info.c */
pq_statistics pq_statistics_absent(void);
pq_statistics pq_statistics_read(pq_thrift *t);
PQ_CHECKED pq_status pq_chunk_info_decode(pq_bytes entry, const pq_field *leaf, bool has_rows,
                                          pq_chunk_info *out, pq_error *err);

/* creator.c */
pq_creator pq_creator_parse(pq_bytes created_by);
