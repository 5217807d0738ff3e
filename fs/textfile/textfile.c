/* A textfile is light, and made for whoever asks. What lasts is in the runtime's cache, and holds
 * no view, so that it keeps no table or footer alive: the index, and the body if that is small. */
#include "textfile/pump.h"

#define INDEX_MEMORY_BYTES (2 * PQ_KIB)
enum { SLOW_MS = 1000 };

static void destroy(void *object)
{
    pq_textfile *file = object;
    pq_release(file->index);
    pq_release(file->view);
    pq_buffer_free(&file->key);
}

static pq_status load_index(void *context, void **object, size_t *bytes, pq_error *err)
{
    (void)err;
    const pq_textfile *file = context;
    PQ_AUTO pq_blob *stored = pq_disk_cache_get(file->disk_cache, pq_buffer_bytes(&file->key));
    pq_seek_index *index = stored ? pq_seek_index_decode(pq_blob_bytes(stored)) : NULL;
    *object = index ? index : pq_seek_index_new();
    *bytes = INDEX_MEMORY_BYTES + (stored ? stored->size : 0);
    return PQ_OK;
}

pq_textfile *pq_textfile_get(const pq_view *view, pq_text_format format,
                             const pq_text_options *options, pq_bytes key,
                             pq_disk_cache *disk_cache)
{
    const pq_table *table = pq_view_shape_of(view)->table;
    pq_textfile *file = pq_shared_new(sizeof *file, destroy);
    *file = (pq_textfile){.view = pq_retain(view),
                          .runtime = pq_table_runtime(table),
                          .format = format,
                          .options = options,
                          .disk_cache = disk_cache,
                          .made_ms = pq_clock_ms()};
    pq_buffer_add(&file->key, key.data, key.size);
    void *index;
    pq_error never;
    if (pq_cache_get(file->runtime->cache, pq_buffer_bytes(&file->key), load_index, file, NULL,
                     &index, &never) != PQ_OK)
        abort();
    file->index = index;
    return file;
}

pq_renderer *pq_textfile_renderer(const pq_textfile *file)
{
    const pq_view_shape *shape = pq_view_shape_of(file->view);
    PQ_AUTO_FREE pq_bytes *labels = pq_alloc(shape->column_count, sizeof *labels);
    for (size_t i = 0; i < shape->column_count; i++)
        labels[i] = shape->columns[i].label;
    return pq_renderer_new(file->format, file->options, labels, shape->column_count,
                           file->runtime->settings.max_page_bytes);
}

pq_blob *pq_textfile_header(const pq_textfile *file)
{
    PQ_AUTO_BUFFER pq_buffer header = {0};
    pq_renderer *renderer = pq_textfile_renderer(file);
    pq_renderer_header(renderer, &header);
    pq_renderer_free(renderer);
    return pq_blob_copy(pq_buffer_bytes(&header));
}

bool pq_textfile_size(pq_textfile *file, uint64_t *size)
{
    uint64_t body, header;
    if (!pq_seek_index_size(file->index, &body, &header))
        return false;
    *size = header + body;
    return true;
}

static void body_key(const pq_textfile *file, pq_buffer *out)
{
    pq_buffer_add_text(out, "body of ");
    pq_buffer_add(out, file->key.data, file->key.size);
}

pq_blob *pq_textfile_small_body(const pq_textfile *file)
{
    PQ_AUTO_BUFFER pq_buffer key = {0};
    body_key(file, &key);
    return pq_cache_peek(file->runtime->cache, pq_buffer_bytes(&key));
}

/* A short text has no checkpoint to seek to, so its index saves only the time to measure it. */
static bool is_worth_storing(const pq_textfile *file, uint64_t size)
{
    return size > PQ_CHECKPOINT_BYTES || pq_clock_ms() - file->made_ms >= SLOW_MS;
}

pq_status pq_textfile_finish(pq_textfile *file, uint64_t size, const pq_buffer *body, pq_error *err)
{
    uint64_t known, header_size;
    if (pq_seek_index_size(file->index, &known, &header_size) && known != size)
        return pq_fail(err, PQ_STALE, "the text was measured as %llu bytes, but now has %llu",
                       (unsigned long long)known, (unsigned long long)size);
    PQ_AUTO_BUFFER pq_buffer bytes = {0};
    if (body) {
        PQ_AUTO pq_blob *kept = pq_blob_copy(pq_buffer_bytes(body));
        body_key(file, &bytes);
        pq_cache_put(file->runtime->cache, pq_buffer_bytes(&bytes), kept, kept->size + PQ_KIB);
    }
    PQ_AUTO pq_blob *header = pq_textfile_header(file);
    if (pq_seek_index_finish(file->index, size, header->size) && is_worth_storing(file, size)) {
        bytes.size = 0;
        pq_seek_index_encode(file->index, &bytes);
        pq_disk_cache_put_result(file->disk_cache, pq_buffer_bytes(&file->key),
                                 pq_buffer_bytes(&bytes));
    }
    return PQ_OK;
}

static pq_status explore_once(pq_textfile *file, uint64_t offset, const pq_cancel *cancel,
                              bool *passed, pq_error *err)
{
    PQ_AUTO pq_pump *pump = NULL;
    PQ_TRY(pq_pump_start(file, pq_seek_index_find(file->index, offset), true, cancel, &pump, err));
    pq_status status = pq_pump_measure(pump, offset, cancel, passed, err);
    pq_pump_stop(pump);
    return status;
}

/* If the thread that has claimed the index gives up, another goes on from the furthest checkpoint.
 * Text that ends in damage has no checkpoint after it, so the index alone cannot say when to stop.
 */
pq_status pq_textfile_explore(pq_textfile *file, uint64_t offset, const pq_cancel *cancel,
                              pq_error *err)
{
    for (bool claimed, passed = false; !passed;) {
        PQ_TRY(pq_seek_index_claim(file->index, offset, cancel, &claimed, err));
        if (!claimed)
            return PQ_OK;
        pq_status status = explore_once(file, offset, cancel, &passed, err);
        pq_seek_index_yield(file->index);
        PQ_TRY(status);
    }
    return PQ_OK;
}

pq_status pq_textfile_measure(pq_textfile *file, const pq_cancel *cancel, uint64_t *size,
                              pq_error *err)
{
    while (!pq_textfile_size(file, size))
        PQ_TRY(pq_textfile_explore(file, UINT64_MAX, cancel, err));
    return PQ_OK;
}
