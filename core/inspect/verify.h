/* Decoding all of a file, and holding what it says of itself against its data. */
#pragma once

#include "reader/file.h"

/* Called one at a time, perhaps from other threads. Faults come in a fixed order. `progress` may be
 * NULL; what it is told adds up to the size of the file. */
typedef struct {
    void (*fault)(void *context, const char *message); /* with its place; not yet escaped */
    void (*progress)(void *context, uint64_t more_bytes);
    void *context;
} pq_verify_listener;

/* A fault in the file goes to the listener. This fails only if it could not go on. */
PQ_CHECKED pq_status pq_verify(const pq_file *file, const pq_verify_listener *listener,
                               const pq_cancel *cancel, pq_error *err);
