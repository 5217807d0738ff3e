#include "textfile/seek_index.h"

#include "base/array.h"

enum { CHECKPOINTS_PER_E_FOLD = 16384 };

struct pq_seek_index {
    pthread_mutex_t lock;
    pq_cond changed;
    PQ_ARRAY(pq_checkpoint) checkpoints; /* the first is at offset 0 */
    pq_checkpoint furthest;
    bool finished, claimed;
    uint64_t size, header_size;
};

static void destroy(void *object)
{
    pq_seek_index *index = object;
    pq_array_free(&index->checkpoints);
}

pq_seek_index *pq_seek_index_new(void)
{
    pq_seek_index *index = pq_shared_new(sizeof *index, destroy);
    pthread_mutex_init(&index->lock, NULL);
    pq_cond_init(&index->changed);
    pq_array_push(&index->checkpoints, index->furthest);
    return index;
}

void pq_seek_index_add(pq_seek_index *index, pq_checkpoint checkpoint)
{
    PQ_LOCK(&index->lock);
    if (index->finished || !pq_position_before(index->furthest.position, checkpoint.position))
        return;
    index->furthest = checkpoint;

    pq_checkpoint *last = &index->checkpoints.items[index->checkpoints.count - 1];
    uint64_t spacing = PQ_MAX(PQ_CHECKPOINT_BYTES / 2, last->offset / CHECKPOINTS_PER_E_FOLD);
    if (checkpoint.offset == last->offset)
        *last = checkpoint; /* past rows that a filter refused */
    else if (checkpoint.offset >= last->offset + spacing)
        pq_array_push(&index->checkpoints, checkpoint);
}

pq_checkpoint pq_seek_index_find(pq_seek_index *index, uint64_t offset)
{
    PQ_LOCK(&index->lock);
    if (!index->finished && offset >= index->furthest.offset)
        return index->furthest;
    size_t low = 0, high = index->checkpoints.count;
    const pq_checkpoint *checkpoints = index->checkpoints.items;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (checkpoints[middle].offset <= offset)
            low = middle;
        else
            high = middle;
    }
    return checkpoints[low];
}

bool pq_seek_index_finish(pq_seek_index *index, uint64_t size, uint64_t header_size)
{
    PQ_LOCK(&index->lock);
    if (index->finished)
        return false;
    index->finished = true;
    index->size = size;
    index->header_size = header_size;
    pq_cond_wake(&index->changed);
    return true;
}

bool pq_seek_index_size(pq_seek_index *index, uint64_t *size, uint64_t *header_size)
{
    PQ_LOCK(&index->lock);
    *size = index->size;
    *header_size = index->header_size;
    return index->finished;
}

pq_status pq_seek_index_claim(pq_seek_index *index, uint64_t offset, const pq_cancel *cancel,
                              bool *claimed, pq_error *err)
{
    PQ_LOCK(&index->lock);
    *claimed = false;
    while (!index->finished && index->furthest.offset <= offset) {
        if (!index->claimed) {
            *claimed = index->claimed = true;
            break;
        }
        PQ_TRY(pq_cancel_wait(cancel, &index->changed, &index->lock, err));
    }
    return PQ_OK;
}

void pq_seek_index_yield(pq_seek_index *index)
{
    PQ_LOCK(&index->lock);
    index->claimed = false;
    pq_cond_wake(&index->changed);
}

/* Little-endian words: the two sizes, then each checkpoint's offset, part and row. */
void pq_seek_index_encode(pq_seek_index *index, pq_buffer *out)
{
    PQ_LOCK(&index->lock);
    pq_buffer_add(out, (uint64_t[]){index->size, index->header_size}, 2 * sizeof(uint64_t));
    PQ_EACH (at, &index->checkpoints)
        pq_buffer_add(out, (uint64_t[]){at->offset, at->position.part, at->position.row},
                      3 * sizeof(uint64_t));
}

pq_seek_index *pq_seek_index_decode(pq_bytes in)
{
    PQ_AUTO pq_seek_index *index = pq_seek_index_new();
    uint64_t size, header_size, offset, part, row;
    if (!pq_take_uint(&in, 8, &size) || !pq_take_uint(&in, 8, &header_size) || !in.size ||
        (size | header_size) > INT64_MAX / 2)
        return NULL;
    while (in.size) {
        if (!pq_take_uint(&in, 8, &offset) || !pq_take_uint(&in, 8, &part) ||
            !pq_take_uint(&in, 8, &row) || offset < index->furthest.offset || offset > size)
            return NULL;
        pq_seek_index_add(index, (pq_checkpoint){offset, {part, row}});
    }
    pq_seek_index_finish(index, size, header_size);
    return PQ_STEAL(index);
}
