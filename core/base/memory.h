/* Allocation, and objects that are shared by counting references.
 *
 * Small allocations abort when memory runs out. One whose size comes from a file is checked
 * against its limit first and, if it can be large, is a blob, which fails with words. */
#pragma once

#include <stdlib.h>

#include "base/bytes.h"
#include "base/error.h"

#define PQ_FRESH __attribute__((returns_nonnull, warn_unused_result))

PQ_FRESH void *pq_alloc(size_t count, size_t size); /* zeroed */
PQ_FRESH void *pq_realloc(void *old, size_t count, size_t size);
PQ_FRESH char *pq_strdup(const char *text);
PQ_FRESH char *pq_format(const char *format, ...) PQ_PRINTF(1, 2);

/* For a large allocation that is read in no order. Its first few MiB are left as they are, so it
 * still costs little if little of it is used. */
void pq_prefer_huge_pages(void *start, size_t size);

/* A zeroed object with one reference. The last release calls `destroy`, which may be NULL and
 * frees what the object owns, then frees the object. Any thread may retain and release; both
 * accept NULL. A function that hands out a shared object hands out a reference. */
PQ_FRESH void *pq_shared_new(size_t size, void (*destroy)(void *object));
void *pq_retain(const void *object);
void pq_release(const void *object);

/* Retains an object found in a table that holds no reference, unless it is being destroyed. The
 * table's lock must be held, and the object's `destroy` must take it to leave the table. */
bool pq_try_retain(const void *object);

/* Whether there is a reference besides the caller's. */
bool pq_has_other_references(const void *object);

/* Scope cleanup: `PQ_AUTO pq_view *view = NULL;` and `PQ_AUTO_FREE char *name = ...;`. */
#define PQ_AUTO __attribute__((cleanup(pq_release_variable), unused))
#define PQ_AUTO_FREE __attribute__((cleanup(pq_free_variable), unused))
void pq_release_variable(const void *variable);
void pq_free_variable(const void *variable);

/* Moves a pointer out of a variable that has scope cleanup. */
#define PQ_STEAL(variable) ((__typeof__(variable))pq_steal_variable(&(variable)))
void *pq_steal_variable(void *variable);

/* Shared bytes, followed by PQ_SLACK. They are frozen once another thread can see them. */
typedef struct {
    size_t size;
    _Alignas(16) uint8_t data[];
} pq_blob;

PQ_CHECKED pq_status pq_blob_new(size_t size, pq_blob **out, pq_error *err); /* not zeroed */
PQ_FRESH pq_blob *pq_blob_copy(pq_bytes bytes);

static inline pq_bytes pq_blob_bytes(const pq_blob *blob)
{
    return (pq_bytes){blob->data, blob->size};
}
