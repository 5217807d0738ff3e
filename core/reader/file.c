#include "reader/file.h"

#include "reader/tail.h"
#include "reader/unlock.h"

static pq_buffer footer_key(const pq_file *file)
{
    pq_buffer key = {0};
    pq_buffer_add_text(&key, "footer:");
    pq_buffer_add(&key, &file->version, sizeof file->version);
    return key;
}

static void destroy(void *object)
{
    pq_file *file = object;
    pq_release(file->object);
    pq_release(file->footer);
    if (file->is_brief) {
        PQ_AUTO_BUFFER pq_buffer key = footer_key(file);
        pq_cache_end_brief_use(file->runtime->cache, pq_buffer_bytes(&key));
    }
    free(file->name);
}

typedef struct {
    const pq_file *file;
    pq_bytes key;
    uint64_t most_bytes;
    pq_footer_site site;
} footer_request;

static pq_status load_footer(void *context, void **object, size_t *bytes, pq_error *err)
{
    const footer_request *request = context;
    const pq_file *file = request->file;
    const pq_cancel *cancel = request->site.cancel;
    PQ_AUTO pq_blob *tail = NULL;
    uint64_t length = 0;
    PQ_TRY(pq_tail_read(file->object, file->size, &file->io, cancel, &tail, &length, err));
    if (request->most_bytes && length > request->most_bytes)
        return pq_fail(err, PQ_TOO_BIG, "the footer is too large to be loaded ahead");
    bool is_encrypted = pq_tail_is_encrypted(tail); /* then it is in memory twice for a while */
    PQ_TRY(pq_cache_reserve(file->runtime->cache, request->key, length * (is_encrypted ? 2 : 1),
                            cancel, err));
    PQ_AUTO pq_blob *stored = NULL;
    PQ_TRY(pq_tail_read_footer(file->object, file->size, tail, cancel, &stored, err));
    pq_footer *footer;
    PQ_TRY(pq_footer_unlock(&request->site, stored, is_encrypted, &footer, err));
    *object = footer;
    *bytes = footer->memory_bytes;
    return PQ_OK;
}

pq_status pq_file_open_on_terms(pq_runtime *runtime, pq_store *store, const char *path,
                                const pq_stat *stat, pq_file_terms terms, const pq_cancel *cancel,
                                pq_file **out, pq_error *err)
{
    PQ_AUTO pq_file *file = pq_shared_new(sizeof *file, destroy);
    file->runtime = runtime;
    file->name = pq_store_describe(store, path);
    file->version = stat->version;
    file->size = stat->size;
    file->io = pq_store_io(store);
    PQ_TRY(pq_object_open(store, path, stat, &file->object, err));

    PQ_AUTO_BUFFER pq_buffer key = footer_key(file);
    footer_request request = {
        file, pq_buffer_bytes(&key), terms.most_footer_bytes, {runtime, store, path, cancel}};
    void *footer;
    if ((terms.brief ? pq_cache_get_briefly : pq_cache_get)(
            runtime->cache, request.key, load_footer, &request, cancel, &footer, err) != PQ_OK)
        return pq_file_fail(file, err);
    file->footer = footer;
    file->is_brief = terms.brief;
    file->footer_offset = file->size - PQ_TRAILER_BYTES - file->footer->stored_bytes;
    *out = PQ_STEAL(file);
    return PQ_OK;
}

pq_status pq_file_open(pq_runtime *runtime, pq_store *store, const char *path, const pq_stat *stat,
                       const pq_cancel *cancel, pq_file **out, pq_error *err)
{
    return pq_file_open_on_terms(runtime, store, path, stat, (pq_file_terms){0}, cancel, out, err);
}

pq_file *pq_file_of_scratch(pq_runtime *runtime, pq_scratch *scratch, pq_footer *footer,
                            const char *name)
{
    pq_file *file = pq_shared_new(sizeof *file, destroy);
    file->runtime = runtime;
    file->name = pq_strdup(name);
    file->object = pq_scratch_object(runtime, scratch, name, &file->io);
    file->footer = pq_retain(footer);
    file->size = file->footer_offset = pq_scratch_size(scratch);
    arc4random_buf(&file->version, sizeof file->version);
    return file;
}

bool pq_file_holds(const pq_file *file, pq_extent extent)
{
    return extent.offset >= PQ_MAGIC_BYTES && extent.size > 0 &&
           (uint64_t)extent.offset + (uint64_t)extent.size <= file->footer_offset;
}

static pq_status read_stored(const pq_file *file, const pq_region *regions, size_t count,
                             const pq_cancel *cancel, pq_blob **out, pq_error *err)
{
    PQ_AUTO_FREE pq_range *ranges = pq_alloc(count, sizeof *ranges);
    size_t held = 0;
    for (size_t i = 0; i < count; i++) {
        pq_extent extent = regions[i].extent;
        if (!pq_file_holds(file, extent) || pq_file_key_is_locked(regions[i].module.key) ||
            (uint64_t)extent.size > file->runtime->settings.max_page_bytes)
            continue;
        PQ_TRY(pq_blob_new((size_t)extent.size, &out[i], err));
        ranges[held++] = (pq_range){(uint64_t)extent.offset, out[i]->size, out[i]->data};
    }
    return held ? pq_object_read(file->object, ranges, held, cancel, err) : PQ_OK;
}

static pq_status decrypt(const pq_file *file, const pq_module *module, pq_blob **blob,
                         pq_error *err)
{
    PQ_AUTO pq_blob *stored = PQ_STEAL(*blob);
    pq_bytes bytes = pq_blob_bytes(stored);
    if (module->type == PQ_MODULE_DATA_HEADER && pq_module_bytes(bytes) > bytes.size)
        *blob = pq_blob_copy((pq_bytes){0});
    else if (pq_module_decrypt(module, bytes, blob, err) != PQ_OK)
        return pq_file_fail_at(file, module->group, module->leaf, err);
    return PQ_OK;
}

pq_status pq_file_read(const pq_file *file, const pq_region *regions, size_t count,
                       const pq_cancel *cancel, pq_blob **out, pq_error *err)
{
    for (size_t i = 0; i < count; i++)
        out[i] = NULL;
    pq_status status = read_stored(file, regions, count, cancel, out, err);
    for (size_t i = 0; i < count && status == PQ_OK; i++)
        if (out[i] && regions[i].module.key)
            status = decrypt(file, &regions[i].module, &out[i], err);
    if (status == PQ_OK)
        return PQ_OK;
    for (size_t i = 0; i < count; i++)
        pq_release(PQ_STEAL(out[i]));
    return pq_file_fail(file, err);
}

void pq_file_blame(const pq_file *file, pq_error *err)
{
    /* A store names the file in its own errors. */
    if (!strstr(err->message, file->name))
        pq_error_prefix(err, "%s", file->name);
}

void pq_file_blame_chunk(const pq_file *file, size_t group, uint32_t leaf, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer column = {0};
    pq_field_path(file->footer->schema.leaves[leaf], &column);
    pq_error_prefix(err, "row group %zu, column %s", group, pq_buffer_text(&column));
    pq_file_blame(file, err);
}
