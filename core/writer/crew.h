/* The threads of one writer, each with what it needs to encode a page. */
#pragma once

#include "base/runtime.h"
#include "writer/compress.h"

/* Nothing in it outlasts the task that uses it. */
typedef struct {
    pq_compressor compressor;
    pq_buffer body;    /* a page before it is compressed */
    pq_buffer indices; /* of uint32_t */
} pq_encoder;

typedef struct {
    pq_pool *pool;
    size_t size;
    pq_encoder *encoders;
} pq_crew;

pq_crew pq_crew_make(pq_pool *pool, size_t size, pq_codec codec);
void pq_crew_free(pq_crew *crew); /* accepts a zeroed one */

typedef pq_status pq_crew_task(void *context, size_t index, pq_encoder *encoder, pq_error *err);

/* Starts a task for each index below `count`, in order, and waits. None starts after a failure. */
PQ_CHECKED pq_status pq_crew_for(const pq_crew *crew, size_t count, pq_crew_task *task,
                                 void *context, pq_error *err);
