#include "query/bounds.h"
#include "sort/sort_private.h"
#include "view/shortlist.h"

/* A row group, or a page, and the key of the best value that it may hold. */
typedef struct {
    size_t part, group;
    pq_span span;
    pq_buffer key;
} zone;

typedef struct {
    const pq_sort_pass *pass;
    const pq_table *table;
    const pq_cancel *cancel;
    size_t most;
    PQ_ARRAY(zone) best; /* in order */

    /* Of the part that is open. */
    pq_file *file;
    const pq_origin *origin; /* NULL if the part has no values for the key */
    pq_trust trust;
    pq_arena arena;
} search;

static void free_search(search *self)
{
    PQ_EACH (kept, &self->best)
        pq_buffer_free(&kept->key);
    pq_array_free(&self->best);
    pq_release(self->file);
    pq_arena_free(&self->arena);
}

static pq_status open_part(search *self, size_t part, pq_error *err)
{
    pq_release(PQ_STEAL(self->file));
    pq_arena_free(&self->arena);
    self->origin = NULL;
    PQ_TRY(pq_table_part_open(self->table, part, self->cancel, &self->file, err));
    if (!self->file)
        return PQ_OK;
    pq_binding binding;
    PQ_TRY(pq_table_bind(self->table, part, self->file, self->pass->stage->stage.keys->field,
                         &self->arena, &binding, err));
    if (binding.field->shape == PQ_SHAPE_LEAF &&
        pq_type_equal(&binding.field->type, &self->pass->codecs->field->type))
        self->origin = binding.origins;
    if (self->origin && self->origin->from == PQ_FROM_CHUNK)
        self->trust = pq_trust_of(self->file->footer, self->origin->leaf);
    return PQ_OK;
}

/* The key of a value as the open part stores it. With no value, it is that of a null. */
static pq_buffer key_of(const search *self, pq_bytes value)
{
    pq_buffer key = {0};
    PQ_AUTO_BUFFER pq_buffer stored = {0};
    PQ_AUTO_BUFFER pq_buffer widened = {0};
    __attribute__((cleanup(pq_keys_free))) pq_keys keys = {0};
    pq_buffer_room(&stored, 0);
    pq_buffer_add(&stored, value.data, value.size);
    pq_bytes array = pq_buffer_bytes(&stored);
    const pq_origin *origin = self->origin;
    bool is_array = value.data && origin->stored->physical == PQ_BYTE_ARRAY;
    pq_vector one = {.entries = 1, .count = 1, .values = is_array ? (void *)&array : stored.data};

    pq_error unused;
    if (value.data &&
        (!origin->widened ||
         pq_vector_widen(&one, origin->stored, &origin->field->type, &widened, &unused) == PQ_OK) &&
        pq_keys_encode(self->pass->codecs, &one, 1, &keys, &unused) == PQ_OK)
        pq_buffer_add(&key, keys.bytes.data, keys.bytes.size);
    else
        pq_buffer_add_byte(&key, PQ_KEY_OF_NULL);
    return key;
}

static pq_bytes best_bound(const search *self, pq_bounds bounds)
{
    return !bounds.known ? (pq_bytes){0} : self->pass->codecs->descending ? bounds.max : bounds.min;
}

static bool is_better(const pq_buffer *a, const pq_buffer *b)
{
    return pq_bytes_compare(pq_buffer_bytes(a), pq_buffer_bytes(b)) < 0;
}

static pq_buffer key_of_group(const search *self, size_t group)
{
    const pq_origin *origin = self->origin;
    pq_row_group rows = self->file->footer->groups[group];
    if (origin && origin->from == PQ_FROM_ROW_NUMBER) {
        int64_t first = pq_origin_number(origin, rows.first_row);
        return key_of(self, (pq_bytes){(const uint8_t *)&first, sizeof first});
    }
    if (origin && origin->from != PQ_FROM_CHUNK)
        return key_of(self, origin->constant);
    pq_chunk_info info;
    pq_error unused;
    if (!origin ||
        pq_footer_chunk(self->file->footer, group, origin->leaf, &info, &unused) != PQ_OK)
        return key_of(self, (pq_bytes){0});
    return key_of(self, best_bound(self, pq_bounds_of_chunk(&self->trust, &info)));
}

static void offer(search *self, zone offered)
{
    size_t at = self->best.count;
    pq_array_extend(&self->best, 1);
    zone *best = self->best.items;
    for (; at && is_better(&offered.key, &best[at - 1].key); at--)
        best[at] = best[at - 1];
    best[at] = offered;
    if (self->best.count > self->most)
        pq_buffer_free(&best[--self->best.count].key);
}

static pq_status offer_groups(search *self, size_t part, pq_span within, pq_error *err)
{
    PQ_TRY(open_part(self, part, err));
    for (size_t group = 0; self->file && group < self->file->footer->group_count; group++) {
        pq_row_group rows = self->file->footer->groups[group];
        pq_span span = {{part, rows.first_row}, {part, rows.first_row + rows.rows}};
        if (rows.rows && pq_position_before(span.first, within.end) &&
            pq_position_before(within.first, span.end))
            offer(self, (zone){part, group, span, key_of_group(self, group)});
    }
    return pq_cancel_check(self->cancel, err);
}

/* Narrows a row group to its best page, and to more on each side if that has under `rows`. */
static void narrow_to_page(const search *self, const pq_column_index *index,
                           const pq_offset_index *offsets, uint64_t rows, pq_span *span)
{
    uint64_t start = span->first.row, all = span->end.row - start, first = 0, end = all;
    PQ_AUTO_BUFFER pq_buffer best = key_of(self, (pq_bytes){0});
    for (size_t i = 0; i < index->count; i++) {
        uint64_t from = offsets->pages[i].first_row;
        uint64_t to = i + 1 < index->count ? offsets->pages[i + 1].first_row : all;
        pq_bounds bounds = pq_bounds_of_indexed_page(&self->trust, &index->pages[i], to - from);
        PQ_AUTO_BUFFER pq_buffer key = key_of(self, best_bound(self, bounds));
        if (!is_better(&key, &best))
            continue;
        best.size = 0;
        pq_buffer_add(&best, key.data, key.size);
        uint64_t lacking = rows - PQ_MIN(rows, to - from);
        first = from - PQ_MIN(from, lacking);
        end = PQ_MIN(to + lacking, all);
    }
    span->first.row = start + first;
    span->end.row = start + end;
}

static pq_status narrow_by_index(search *self, zone *group, uint64_t rows, pq_error *err)
{
    PQ_TRY(open_part(self, group->part, err));
    pq_chunk_info info;
    pq_error unused; /* the scan will meet it */
    if (!self->origin || self->origin->from != PQ_FROM_CHUNK ||
        pq_footer_chunk(self->file->footer, group->group, self->origin->leaf, &info, &unused) !=
            PQ_OK)
        return PQ_OK;
    pq_blob *blobs[2] = {0};
    pq_region regions[] = {pq_column_index_region(&info), pq_offset_index_region(&info)};
    PQ_TRY(pq_file_read(self->file, regions, 2, self->cancel, blobs, err));
    PQ_AUTO pq_blob *of_columns = blobs[0], *of_offsets = blobs[1];
    PQ_AUTO pq_column_index *index = NULL;
    PQ_AUTO pq_offset_index *offsets = NULL;
    if (of_columns && of_offsets &&
        pq_column_index_decode(pq_blob_bytes(of_columns), &index, &unused) == PQ_OK &&
        pq_offset_index_decode(pq_blob_bytes(of_offsets),
                               group->span.end.row - group->span.first.row, &offsets,
                               &unused) == PQ_OK &&
        index->count == offsets->count)
        narrow_to_page(self, index, offsets, rows, &group->span);
    return PQ_OK;
}

pq_status pq_sort_find_zones(const pq_sort_pass *pass, uint64_t rows, size_t most,
                             const pq_cancel *cancel, pq_spans *out, pq_error *err)
{
    const pq_view_shape *shape = pq_view_shape_of(pass->view);
    __attribute__((cleanup(free_search)))
    search self = {.pass = pass, .table = shape->table, .cancel = cancel, .most = most};
    PQ_AUTO pq_shortlist *list = NULL;
    PQ_TRY(pq_view_shortlist(pass->view, cancel, &list, err));
    pq_span within;
    PQ_TRY(pq_view_span(pass->view, cancel, &within, err));
    for (size_t part = within.first.part; part < pq_span_end_part(within); part++)
        if (pq_shortlist_has(list, part))
            PQ_TRY(offer_groups(&self, part, within, err));
    if (self.best.count)
        PQ_TRY(narrow_by_index(&self, self.best.items, rows, err));
    PQ_EACH (kept, &self.best)
        pq_array_push(out, kept->span);
    return PQ_OK;
}
