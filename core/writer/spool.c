#include "writer/spool.h"

#include "store/scratch.h"

struct pq_spill {
    pq_scratch *scratch;
    _Atomic int64_t memory_left;
};

pq_spill *pq_spill_new(const pq_runtime *runtime, pq_disk_cache *cache, uint64_t memory_bytes)
{
    pq_spill *spill = pq_alloc(1, sizeof *spill);
    spill->scratch = pq_scratch_new(runtime, cache);
    spill->memory_left = (int64_t)memory_bytes;
    return spill;
}

void pq_spill_free(pq_spill *spill)
{
    if (spill)
        pq_release(spill->scratch);
    free(spill);
}

pq_status pq_spool_add(pq_spool *spool, pq_bytes bytes, pq_error *err)
{
    pq_spill *spill = spool->spill;
    pq_spool_piece added = {.size = bytes.size};
    int64_t size = (int64_t)bytes.size;
    if (!size)
        return PQ_OK;
    if (atomic_fetch_sub(&spill->memory_left, size) >= size) {
        added.blob = pq_blob_copy(bytes);
    } else {
        spill->memory_left += size;
        PQ_TRY(pq_scratch_put(spill->scratch, bytes, &added.offset, err));
    }
    pq_array_push(&spool->pieces, added);
    spool->size += bytes.size;
    return PQ_OK;
}

pq_status pq_spool_drain(pq_spool *spool, pq_spool_visit *visit, void *context, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer loaded = {0};
    PQ_EACH (piece, &spool->pieces) {
        loaded.size = 0;
        if (!piece->blob)
            PQ_TRY(pq_scratch_get(spool->spill->scratch, piece->offset, piece->size,
                                  pq_buffer_extend(&loaded, piece->size), err));
        PQ_TRY(visit(context, piece->blob ? pq_blob_bytes(piece->blob) : pq_buffer_bytes(&loaded),
                     err));
    }
    pq_spool_free(spool);
    return PQ_OK;
}

void pq_spool_free(pq_spool *spool)
{
    PQ_EACH (piece, &spool->pieces) {
        if (piece->blob)
            spool->spill->memory_left += (int64_t)piece->size;
        else
            pq_scratch_drop(spool->spill->scratch, piece->offset, piece->size);
        pq_release(piece->blob);
    }
    pq_array_free(&spool->pieces);
    spool->size = 0;
}

pq_status pq_spool_shed(pq_spool *spool, pq_error *err)
{
    PQ_EACH (piece, &spool->pieces) {
        if (!piece->blob)
            continue;
        PQ_TRY(
            pq_scratch_put(spool->spill->scratch, pq_blob_bytes(piece->blob), &piece->offset, err));
        spool->spill->memory_left += (int64_t)piece->size;
        pq_release(PQ_STEAL(piece->blob));
    }
    return PQ_OK;
}
