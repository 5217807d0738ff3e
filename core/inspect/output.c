#include "inspect/output.h"

#include <assert.h>

#define BLOCK_BYTES (64 * PQ_KIB)

/* A report this small costs about what its open file does, so it is in memory even uncharged. */
#define TINY_BYTES (4 * PQ_KIB)

/* The text past this fraction of `-o memory` goes to disk. */
enum { MEMORY_PER_REPORT = 128 };

pq_output pq_output_start(pq_runtime *runtime, pq_disk_cache *disk_cache)
{
    return (pq_output){.runtime = runtime,
                       .disk_cache = disk_cache,
                       .scratch = pq_scratch_new(runtime, disk_cache)};
}

void pq_output_free(pq_output *out)
{
    bool file_stays = out->scratch && pq_has_other_references(out->scratch);
    PQ_EACH (block, &out->blocks) {
        if (!block->bytes && file_stays)
            pq_scratch_drop(out->scratch, block->scratch_offset, block->size);
        pq_release(block->bytes);
    }
    if (out->charged_bytes)
        pq_cache_refund(out->runtime->cache, out->charged_bytes);
    pq_array_free(&out->blocks);
    pq_buffer_free(&out->text);
    pq_release(out->scratch);
    free(out->failure);
    *out = (pq_output){0};
}

void pq_output_fail(pq_output *out, const pq_error *cause)
{
    if (out->failure)
        return;
    out->failure = pq_alloc(1, sizeof *cause);
    *out->failure = *cause;
    out->failure->status = PQ_IO; /* or a missing $TMPDIR would pass for a missing report */
}

static bool may_stay_in_memory(pq_output *out)
{
    if (out->is_on_disk)
        return false;
    uint64_t size = pq_output_size(out);
    if (size > PQ_MAX(out->runtime->settings.memory_bytes / MEMORY_PER_REPORT, BLOCK_BYTES))
        return false;
    if (!pq_cache_try_charge(out->runtime->cache, out->text.size))
        return size <= TINY_BYTES;
    out->charged_bytes += out->text.size;
    return true;
}

static void add_block(pq_output *out)
{
    pq_output_block block = {.offset = out->end, .size = out->text.size};
    pq_bytes text = pq_buffer_bytes(&out->text);
    pq_error err;
    if (may_stay_in_memory(out)) {
        block.bytes = pq_blob_copy(text);
    } else if (pq_scratch_put(out->scratch, text, &block.scratch_offset, &err) != PQ_OK) {
        pq_output_fail(out, &err);
        return;
    }
    out->is_on_disk = !block.bytes;
    out->end += block.size;
    pq_array_push(&out->blocks, block);
}

static void move_text(pq_output *out, size_t least_bytes)
{
    if (!out->runtime || out->text.size < least_bytes)
        return;
    if (!out->failure)
        add_block(out);
    out->text.size = 0;
}

void pq_output_flush(pq_output *out)
{
    move_text(out, BLOCK_BYTES);
}

pq_status pq_output_check(const pq_output *out, pq_error *err)
{
    if (!out->failure)
        return PQ_OK;
    *err = *out->failure;
    return pq_error_status(err);
}

pq_status pq_output_finish(pq_output *out, pq_error *err)
{
    assert(out->runtime);
    move_text(out, 1);
    pq_buffer_free(&out->text);
    return pq_output_check(out, err);
}

pq_output pq_output_continue(const pq_output *out)
{
    assert(!out->text.size);
    return (pq_output){.runtime = out->runtime,
                       .disk_cache = out->disk_cache,
                       .scratch = pq_retain(out->scratch),
                       .end = out->end,
                       .is_on_disk = out->is_on_disk};
}

void pq_output_append(pq_output *out, pq_output *more)
{
    assert(!more->text.size && !more->failure);
    PQ_EACH (block, &more->blocks)
        pq_array_push(&out->blocks, *block);
    out->end = more->end;
    out->is_on_disk = more->is_on_disk;
    out->charged_bytes += more->charged_bytes;
    more->blocks.count = 0;
    more->charged_bytes = 0;
}

pq_output_block pq_output_find(const pq_output *out, uint64_t offset)
{
    assert(offset < out->end);
    size_t low = 0;
    for (size_t high = out->blocks.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (out->blocks.items[middle].offset <= offset)
            low = middle;
        else
            high = middle;
    }
    return out->blocks.items[low];
}

pq_status pq_output_read(const pq_output *out, const pq_output_block *block, uint64_t offset,
                         size_t size, pq_blob **owner, pq_bytes *bytes, pq_error *err)
{
    uint64_t skipped = offset - block->offset;
    assert(offset >= block->offset && skipped + size <= block->size);
    if (block->bytes) {
        *owner = pq_retain(block->bytes);
        *bytes = (pq_bytes){block->bytes->data + skipped, size};
        return PQ_OK;
    }
    PQ_AUTO pq_blob *blob = NULL;
    PQ_TRY(pq_blob_new(size, &blob, err));
    PQ_TRY(pq_scratch_get(out->scratch, block->scratch_offset + skipped, size, blob->data, err));
    *bytes = pq_blob_bytes(blob);
    *owner = PQ_STEAL(blob);
    return PQ_OK;
}
