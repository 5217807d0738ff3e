/* Finding the footer at the end of an object, or saying what the object is instead. */
#pragma once

#include "parquet/footer.h"
#include "store/store.h"

PQ_CHECKED pq_status pq_tail_read_footer(pq_object *object, uint64_t size, const pq_cancel *cancel,
                                         pq_footer **out, pq_error *err);

enum { PQ_MAGIC_BYTES = 4, PQ_TRAILER_BYTES = 8 /* the footer's length, and the magic */ };
