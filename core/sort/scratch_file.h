/* The sorted rows of a merge, as Parquet in a scratch file. It is written for speed: each chunk is
 * one PLAIN page with no statistics, and the footer stays in memory. */
#pragma once

#include "reader/file.h"
#include "sort/sorter.h"
#include "writer/out_schema.h"
#include "writer/page_builder.h"

/* Adds a record's row to a builder for each leaf: its levels, its values and its `entries`. */
typedef void pq_record_unpack(const void *context, const pq_record *record,
                              pq_page_builder *builders);

/* `name` is for messages. The file's leaves have the types of the schema's, and the meanings of
 * their sources, so the table of those must outlive it. It takes a lease. */
PQ_CHECKED pq_status pq_scratch_file_write(pq_sorter *sorter, const pq_out_schema *schema,
                                           pq_record_unpack *unpack, const void *context,
                                           const char *name, const pq_cancel *cancel, pq_file **out,
                                           pq_error *err);
