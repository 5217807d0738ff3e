/* Thrift bytes from a short notation, so that a test shows the whole of its input.
 *
 *     {1:7 2:7L 3:7B 4:T 5:F}   a struct of an i32, an i64, an i8 and two booleans, by field id
 *     ['text' #7]               a list of binaries; #7 is the four bytes of that int32
 *     <ff00>                    at the outermost level only: these bytes as they are
 */
#pragma once

#include "parquet/footer.h"

/* Repetitions, and schema elements. `more` is further fields. */
#define REQ "0"
#define OPT "1"
#define REP "2"
#define INT(repetition, name) "{1:1 3:" repetition " 4:'" name "'}"
#define BINARY(repetition, name) "{1:6 3:" repetition " 4:'" name "'}"
#define GROUP(repetition, name, children, more)                                                    \
    "{3:" repetition " 4:'" name "' 5:" #children " " more "}"
#define ROOT(children) "{4:'schema' 5:" #children "}"

/* Adds the values of a formatted sketch, one after another. */
void sketch_add(pq_buffer *out, const char *format, ...) PQ_PRINTF(2, 3);

PQ_CHECKED pq_status sketch_footer(const char *sketch, pq_footer **out, pq_error *err);

/* A footer with these schema elements and no rows. */
PQ_CHECKED pq_status sketch_schema(const char *elements, pq_footer **out, pq_error *err);
