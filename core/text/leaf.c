#include "text/leaf.h"

/* All of a dictionary's entries are rendered and cached once it has been used USES_PER_ENTRY times
 * for each. So one that is mostly unused, or whose values are all different, is never cached. */
enum { USES_PER_ENTRY = 2, MAX_CACHED_ENTRIES = 1 << 16 };
#define MAX_CACHED_BYTES (8 * PQ_MIB) /* for all leaves, the dictionaries themselves included */

void pq_leaf_drop_cache(pq_workspace *work, pq_leaf *leaf)
{
    if (leaf->cache.cells)
        pq_release(leaf->cache.dictionary);
    free(leaf->cache.cells);
    work->cached_bytes -= leaf->cache.memory_bytes;
    leaf->cache = (pq_entry_cache){0};
}

/* Moves cells and their text, with its quotes, into one allocation. */
static pq_cell *keep_cells(const pq_cell *cells, size_t count, size_t bytes)
{
    pq_cell *kept = pq_realloc(NULL, bytes + PQ_SLACK, 1);
    uint8_t *text = (uint8_t *)(kept + count);
    for (size_t i = 0; i < count; i++) {
        kept[i] = (pq_cell){text, (uint32_t)pq_cell_size(&cells[i]), 0};
        text = pq_put_cell(text, cells[i]);
    }
    return kept;
}

/* It is no error if this fails: the entry at fault may be one that no row uses. */
static void fill_cache(pq_workspace *work, pq_leaf *leaf)
{
    const pq_dictionary *dictionary = leaf->cache.dictionary;
    size_t count = dictionary->count, room = MAX_CACHED_BYTES - work->cached_bytes;
    size_t fixed_bytes = dictionary->memory_bytes + count * sizeof(pq_cell);
    leaf->cache.refused = true;
    if (count > MAX_CACHED_ENTRIES || fixed_bytes > room)
        return;

    PQ_AUTO_WORKSPACE pq_workspace aside;
    pq_workspace_init(&aside, &work->options);
    pq_workspace_reset(&aside, room - fixed_bytes);
    pq_cell *cells = pq_workspace_array(&aside, count, sizeof *cells);
    pq_values_run run = {&leaf->field->type, dictionary->values, count};
    pq_error ignored;
    if (pq_cells_render(&aside, run, leaf->target, false, cells, &ignored) != PQ_OK)
        return;
    uint64_t text_bytes = pq_cells_sum(cells, count).bytes;
    if (text_bytes > room - fixed_bytes)
        return;
    leaf->cache = (pq_entry_cache){
        .dictionary = pq_retain(dictionary),
        .count = count,
        .cells = keep_cells(cells, count, count * sizeof *cells + text_bytes),
        .memory_bytes = fixed_bytes + text_bytes,
    };
    work->cached_bytes += leaf->cache.memory_bytes;
}

/* The cells of the vector's dictionary, or NULL. */
static const pq_cell *cached_entries(pq_workspace *work, pq_leaf *leaf, size_t uses)
{
    pq_entry_cache *cache = &leaf->cache;
    const pq_dictionary *dictionary = leaf->vector->indices ? leaf->vector->dictionary : NULL;
    size_t count = dictionary ? dictionary->count : 0;
    if (cache->dictionary != dictionary || cache->count != count) {
        pq_leaf_drop_cache(work, leaf);
        *cache = (pq_entry_cache){.dictionary = dictionary, .count = count};
    }
    cache->uses += uses;
    if (dictionary && !cache->cells && !cache->refused && cache->uses >= USES_PER_ENTRY * count)
        fill_cache(work, leaf);
    return cache->cells;
}

PQ_INLINE void gather_each(uint8_t *out, const uint8_t *values, const uint32_t *indices,
                           size_t count, size_t stride)
{
    PQ_UNROLLED
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * stride, values + indices[i] * stride, stride);
}

static void gather(void *out, const void *values, const uint32_t *indices, size_t count,
                   size_t stride)
{
    switch (stride) { /* a constant makes each copy one move */
    case 4: gather_each(out, values, indices, count, 4); break;
    case 8: gather_each(out, values, indices, count, 8); break;
    case 16: gather_each(out, values, indices, count, 16); break;
    default: gather_each(out, values, indices, count, stride);
    }
}

/* A few bytes of levels or indices can stand for any number of values, so the arrays that hold one
 * row are limited as its text is. Small ones always pass. */
static pq_status allow_array(const pq_workspace *work, size_t count, size_t size, pq_error *err)
{
    uint64_t limit_bytes = PQ_MAX(work->limit_bytes, 16 * PQ_MIB);
    if (count * size <= limit_bytes)
        return PQ_OK;
    return pq_fail(err, PQ_LIMIT,
                   "the %zu values of one row need more than the limit of %zu MiB (-o max_page)",
                   count, (size_t)(limit_bytes / PQ_MIB));
}

static pq_status render_values(pq_workspace *work, pq_leaf *leaf, size_t count, bool sizes_only,
                               pq_cell *cells, pq_error *err)
{
    const pq_vector *vector = leaf->vector;
    pq_values_run run = {&leaf->field->type, vector->values, count};
    size_t first = leaf->start.value, stride = pq_type_stride(run.type);
    const pq_cell *entries = cached_entries(work, leaf, count);
    if (entries) {
        gather(cells, entries, vector->indices + first, count, sizeof *cells);
        return PQ_OK;
    }
    if (vector->indices) {
        PQ_TRY(allow_array(work, count, stride, err));
        void *chosen = pq_workspace_array(work, count, stride);
        gather(chosen, vector->values, vector->indices + first, count, stride);
        run.values = chosen;
    } else {
        run.values = (const uint8_t *)vector->values + first * stride;
    }
    return pq_cells_render(work, run, leaf->target, sizes_only, cells, err);
}

/* Where the entries of the next `rows` rows end, or 0 if the vector has too few. */
static size_t end_of_rows(const pq_vector *vector, size_t start, size_t rows)
{
    if (!vector->rep)
        return rows <= vector->entries - start ? start + rows : 0;
    size_t at = start, begun = 0;
    for (; at < vector->entries; at++) {
        begun += vector->rep[at] == 0;
        if (begun > rows)
            break;
    }
    return begun >= rows ? at : 0;
}

static size_t count_values(const uint8_t *def, size_t entries, uint8_t level)
{
    uint32_t count = 0;
    for (size_t i = 0; i < entries; i++)
        count += def[i] == level;
    return count;
}

/* Moves the cells of `values` values, which are at the front, out to their slots. */
static void spread(pq_slots slots, size_t values, uint8_t level, const pq_cell *null)
{
    /* Nulls follow no pattern. Choosing an address by arithmetic keeps this free of branches. */
    for (size_t i = slots.count; i-- > values;) {
        bool present = slots.def[i] == level;
        values -= present;
        const pq_cell *choices[] = {null, &slots.cells[values]};
        slots.cells[i] = *choices[present];
    }
}

pq_status pq_leaf_render(pq_workspace *work, pq_leaf *leaf, size_t rows, bool sizes_only,
                         pq_slots *out, pq_error *err)
{
    const pq_vector *vector = leaf->vector;
    size_t first = leaf->start.entry, end = end_of_rows(vector, first, rows);
    if (!end)
        return pq_fail(err, PQ_CORRUPT, "it has fewer rows than the other columns");
    size_t count = end - first;
    PQ_TRY(pq_workspace_allow(work, count - rows, err)); /* each further entry takes a comma */
    PQ_TRY(allow_array(work, count, sizeof(pq_cell), err));
    *out = (pq_slots){.count = count,
                      .def = vector->def ? vector->def + first : NULL,
                      .rep = vector->rep ? vector->rep + first : NULL,
                      .cells = pq_workspace_array(work, count, sizeof(pq_cell))};
    size_t values = out->def ? count_values(out->def, count, leaf->field->def) : count;
    leaf->end = (pq_leaf_place){end, leaf->start.value + values};

    if (leaf->field->type.kind == PQ_KIND_NULL || values == 0) {
        for (size_t i = 0; i < count; i++)
            out->cells[i] = leaf->null;
        return PQ_OK;
    }
    PQ_TRY(render_values(work, leaf, values, sizes_only, out->cells, err));
    spread(*out, values, leaf->field->def, &leaf->null);
    return PQ_OK;
}
