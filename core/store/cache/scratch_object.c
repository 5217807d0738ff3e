/* A scratch file, read as a source's file is. */
#include "store/backend.h"
#include "store/scratch.h"

typedef struct {
    pq_object object;
    pq_store store;
    pq_scratch *scratch;
} scratch_object;

static pq_status read_ranges(pq_object *object, const pq_range *ranges, size_t count,
                             const pq_cancel *cancel, pq_error *err)
{
    for (const pq_range *range = ranges; range < ranges + count; range++)
        PQ_TRY(pq_scratch_get(((scratch_object *)object)->scratch, range->offset, range->size,
                              range->into, err));
    return pq_cancel_check(cancel, err);
}

static void destroy(void *object)
{
    scratch_object *self = object;
    pq_release(self->scratch);
    free(self->object.path);
    free(self->store.name);
}

pq_object *pq_scratch_object(pq_runtime *runtime, pq_scratch *scratch, const char *name,
                             pq_io_profile *io)
{
    static const pq_backend backend = {.read = read_ranges};
    scratch_object *self = pq_shared_new(sizeof *self, destroy);
    self->store = (pq_store){.backend = &backend, .runtime = runtime, .name = pq_strdup(name)};
    self->object = (pq_object){&self->store, pq_strdup(""), {.size = pq_scratch_size(scratch)}};
    self->scratch = pq_retain(scratch);
    *io = pq_store_io(&self->store);
    return &self->object;
}
