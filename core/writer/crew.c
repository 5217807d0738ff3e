#include "writer/crew.h"

typedef struct {
    const pq_crew *crew;
    pq_crew_task *task;
    void *context;
    size_t count;
    atomic_size_t next;
} shift;

pq_crew pq_crew_make(pq_pool *pool, size_t size, pq_codec codec)
{
    pq_crew crew = {pool, size, pq_alloc(size, sizeof(pq_encoder))};
    for (size_t i = 0; i < size; i++)
        crew.encoders[i].compressor.codec = codec;
    return crew;
}

void pq_crew_free(pq_crew *crew)
{
    for (size_t i = 0; i < crew->size; i++) {
        pq_compressor_free(&crew->encoders[i].compressor);
        pq_buffer_free(&crew->encoders[i].body);
        pq_buffer_free(&crew->encoders[i].indices);
    }
    free(crew->encoders);
}

static pq_status work(void *context, size_t member, pq_error *err)
{
    shift *shared = context;
    pq_encoder *encoder = &shared->crew->encoders[member];
    for (size_t index; (index = shared->next++) < shared->count;) {
        if (shared->task(shared->context, index, encoder, err) != PQ_OK) {
            shared->next = shared->count;
            return pq_error_status(err);
        }
    }
    return PQ_OK;
}

pq_status pq_crew_for(const pq_crew *crew, size_t count, pq_crew_task *task, void *context,
                      pq_error *err)
{
    shift shared = {.crew = crew, .task = task, .context = context, .count = count};
    return pq_pool_for(crew->pool, PQ_MIN(count, crew->size), work, &shared, err);
}
