/* Bytes that wait on disk because they do not fit in memory: an unlinked file, made at the first
 * write, where pq_disk_cache_scratch() puts it. Shared, and safe for any thread.
 *
 * If the runtime has keys, the file is encrypted, with a random key that only this object has. So
 * no byte of it may be written twice. */
#pragma once

#include "store/store.h"

typedef struct pq_scratch pq_scratch;

/* `cache` is borrowed, and may be NULL. */
PQ_FRESH pq_scratch *pq_scratch_new(const pq_runtime *runtime, pq_disk_cache *cache);

/* Stores the bytes, and says where. */
PQ_CHECKED pq_status pq_scratch_put(pq_scratch *scratch, pq_bytes bytes, uint64_t *offset,
                                    pq_error *err);

/* The same in two steps, for bytes that come in pieces. Space that is never written takes none. */
uint64_t pq_scratch_reserve(pq_scratch *scratch, uint64_t size);
PQ_CHECKED pq_status pq_scratch_write(pq_scratch *scratch, uint64_t offset, pq_bytes bytes,
                                      pq_error *err);

uint64_t pq_scratch_size(const pq_scratch *scratch); /* with all that has been dropped */

/* Reads all or part of what one call stored. */
PQ_CHECKED pq_status pq_scratch_get(pq_scratch *scratch, uint64_t offset, size_t size, void *out,
                                    pq_error *err);

/* Gives back the disk space of what one call stored, or of whole blocks at the start of that, where
 * the file system can. */
enum { PQ_SCRATCH_BLOCK_BYTES = 4096 };
void pq_scratch_drop(pq_scratch *scratch, uint64_t offset, size_t size);

/* All that it has now, to be read as a local file is. `name` is for messages. */
PQ_FRESH pq_object *pq_scratch_object(pq_runtime *runtime, pq_scratch *scratch, const char *name,
                                      pq_io_profile *io);
