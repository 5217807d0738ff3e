/* Threads that run jobs in the order given. A thread starts when a job finds none idle, so a pool
 * with a high limit serves work that blocks, and one that is never used costs nothing. */
#pragma once

#include "base/cancel.h"
#include "base/memory.h"

typedef struct pq_pool pq_pool;

PQ_FRESH pq_pool *pq_pool_new(unsigned max_threads);
void pq_pool_free(pq_pool *pool); /* runs the jobs that remain; accepts NULL */
void pq_pool_submit(pq_pool *pool, void (*run)(void *context), void *context);

/* Before the first job: gives its threads a little less priority than the caller has. For a pool
 * that fills every processor, and would otherwise keep waiting those who take its results. A
 * thread that one of its jobs starts, in any pool, inherits that priority. */
void pq_pool_give_way(pq_pool *pool);

/* Waits until no job is queued or running, and says whether there was one. */
bool pq_pool_drain(pq_pool *pool);

typedef pq_status pq_loop_body(void *context, size_t index, pq_error *err);

/* Runs `body` for each index below `count`, in parallel, and waits. The caller works too, so a job
 * may call this. After a failure no more start, and the error is that of the lowest index. */
PQ_CHECKED pq_status pq_pool_for(pq_pool *pool, size_t count, pq_loop_body *body, void *context,
                                 pq_error *err);
