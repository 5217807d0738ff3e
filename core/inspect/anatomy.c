#include "inspect/anatomy.h"

#include "query/reach.h"
#include "table/datafile.h"

pq_status pq_chunk_set_of(const pq_view *view, const pq_cancel *cancel, pq_chunk_set *out,
                          pq_error *err)
{
    const pq_view_shape *shape = pq_view_shape_of(view);
    if (!shape->in_row_group || shape->column_count != 1)
        return pq_fail(err, PQ_INVALID, "only one column of one row group has pages");
    out->group = shape->group;
    PQ_TRY(pq_table_part_open(shape->table, shape->part, cancel, &out->file, err));
    if (!out->file)
        return PQ_OK;
    pq_reached bound;
    PQ_TRY(pq_reach_bind(shape->table, shape->part, out->file, shape->columns->field, PQ_TO_SHOW,
                         &out->arena, &bound, err));
    size_t count;
    const pq_origin *sources = pq_reached_sources(&bound, &count);
    pq_origin *stored = pq_arena_alloc(&out->arena, count, sizeof *stored);
    for (size_t i = 0; i < count; i++)
        if (sources[i].from == PQ_FROM_CHUNK)
            stored[out->leaf_count++] = sources[i];
    out->origins = stored;
    return PQ_OK;
}

void pq_chunk_set_free(pq_chunk_set *set)
{
    pq_release(set->file);
    pq_arena_free(&set->arena);
}

static pq_status keep_page(void *context, uint64_t offset, const pq_page_header *header,
                           const pq_statistics *statistics, pq_error *err)
{
    pq_anatomy *anatomy = context;
    if (anatomy->pages.count * sizeof(pq_stored_page) + anatomy->bounds.total_bytes >
        PQ_MAX_FOOTER_BYTES)
        return pq_fail(err, PQ_LIMIT, "its page headers are over the limit of %d MiB",
                       (int)(PQ_MAX_FOOTER_BYTES / PQ_MIB));
    pq_stored_page *page = pq_array_extend(&anatomy->pages, 1);
    *page = (pq_stored_page){offset, *header, *statistics};
    pq_bytes *bounds[] = {&page->statistics.min, &page->statistics.max,
                          &page->statistics.deprecated_min, &page->statistics.deprecated_max};
    for (size_t i = 0; i < PQ_COUNT(bounds); i++)
        if (bounds[i]->data)
            bounds[i]->data = (const uint8_t *)pq_arena_copy(&anatomy->bounds, *bounds[i]);
    return PQ_OK;
}

/* Replaces an index as it is stored with its plain bytes, which are not to be used on a failure. */
static pq_status check_read(pq_region region, pq_blob **blob, const char *what, pq_error *err)
{
    pq_extent extent = region.extent;
    if (extent.offset < 0 || extent.size == 0)
        return PQ_NOT_FOUND; /* and no fault */
    if (!*blob)
        return pq_fail(err, PQ_CORRUPT, "the %s, of %lld bytes at offset %lld, is outside the data",
                       what, (long long)extent.size, (long long)extent.offset);
    if (!region.module.key)
        return PQ_OK;
    PQ_AUTO pq_blob *stored = PQ_STEAL(*blob);
    return pq_module_decrypt(&region.module, pq_blob_bytes(stored), blob, err);
}

pq_status pq_anatomy_read_indexes(const pq_file *file, size_t group, pq_chunk *chunk,
                                  const pq_cancel *cancel, pq_anatomy *out, pq_error *err)
{
    uint64_t rows = file->footer->groups[group].rows;
    const pq_chunk_info *info = pq_chunk_info_of(chunk);
    const pq_region stored[] = {{.extent = info->offset_index}, {.extent = info->column_index}};
    pq_blob *blobs[PQ_COUNT(stored)];
    PQ_TRY(pq_file_read(file, stored, PQ_COUNT(stored), cancel, blobs, err));
    if (check_read(pq_offset_index_region(info), &blobs[0], "offset index", &out->offsets_fault) !=
            PQ_OK ||
        pq_offset_index_decode(pq_blob_bytes(blobs[0]), rows, &out->offsets, &out->offsets_fault))
        out->offsets = NULL;
    if (check_read(pq_column_index_region(info), &blobs[1], "column index", &out->index_fault) !=
            PQ_OK ||
        pq_column_index_decode(pq_blob_bytes(blobs[1]), &out->index, &out->index_fault))
        out->index = NULL;
    pq_release(blobs[0]);
    pq_release(blobs[1]);

    if (out->offsets && out->index && out->offsets->count != out->index->count) {
        pq_error_set(&out->index_fault, PQ_CORRUPT,
                     "the column index has %zu pages, but the offset index has %zu",
                     out->index->count, out->offsets->count);
        pq_release(PQ_STEAL(out->index));
    }
    return PQ_OK;
}

pq_status pq_anatomy_walk(pq_chunk *chunk, pq_page_visit *visit, void *context,
                          const pq_cancel *cancel, pq_anatomy *out, pq_error *err)
{
    pq_status status = pq_chunk_each_page(chunk, visit, context, cancel, err);
    if (!pq_datafile_is_bad(status))
        return status;
    out->walk_fault = *err;
    return PQ_OK;
}

pq_status pq_anatomy_read(const pq_file *file, size_t group, pq_chunk *chunk,
                          const pq_cancel *cancel, pq_anatomy *out, pq_error *err)
{
    if (!file->footer->groups[group].rows)
        return PQ_OK;
    PQ_TRY(pq_anatomy_walk(chunk, keep_page, out, cancel, out, err));
    return pq_anatomy_read_indexes(file, group, chunk, cancel, out, err);
}

void pq_anatomy_free(pq_anatomy *anatomy)
{
    pq_array_free(&anatomy->pages);
    pq_arena_free(&anatomy->bounds);
    pq_release(anatomy->offsets);
    pq_release(anatomy->index);
}

static int by_offset(const void *key, const void *item)
{
    uint64_t offset = *(const uint64_t *)key, other = ((const pq_page_location *)item)->offset;
    return (offset > other) - (offset < other);
}

ptrdiff_t pq_anatomy_index_of(const pq_anatomy *anatomy, uint64_t offset)
{
    const pq_offset_index *offsets = anatomy->offsets;
    const pq_page_location *found =
        offsets ? bsearch(&offset, offsets->pages, offsets->count, sizeof *found, by_offset) : NULL;
    return found ? found - offsets->pages : -1;
}
