/* From a key back to a cell, and so to text. */
#include "inspect/glimpse.h"
#include "inspect/human.h"
#include "inspect/profile/measure.h"
#include "inspect/profile/profile.h"
#include "text/rows.h"

/* One row of a column. */
typedef struct {
    pq_batch_column column;
    pq_page_builder *builders;
    pq_arena arena;
} cell;

static void free_cell(cell *self)
{
    for (uint32_t i = 0; i < self->column.field->leaf_count; i++)
        pq_page_builder_free(&self->builders[i]);
    pq_arena_free(&self->arena);
}

static pq_vector vector_of(pq_page_builder *builder, const pq_field *leaf, pq_arena *arena)
{
    pq_buffer_room(&builder->values, 0);
    pq_vector vector = {.entries = builder->entries,
                        .def = builder->count < builder->entries ? builder->def.data : NULL,
                        .rep = builder->rep.data,
                        .count = builder->count,
                        .values = builder->values.data};
    if (leaf->type.physical != PQ_BYTE_ARRAY)
        return vector;
    pq_bytes *values = pq_arena_alloc(arena, builder->count, sizeof *values);
    const uint8_t *at = builder->values.data;
    for (size_t i = 0; i < builder->count; i++)
        values[i] = pq_plain_next(&at, &leaf->type);
    vector.values = values;
    return vector;
}

static cell cell_of(const pq_profile *profile, const pq_key_codec *codec, pq_bytes key)
{
    const pq_field *field = codec->field;
    cell self = {.column.field = field};
    self.builders = pq_arena_alloc(&self.arena, field->leaf_count, sizeof *self.builders);
    pq_vector *vectors = pq_arena_alloc(&self.arena, field->leaf_count, sizeof *vectors);
    pq_key_take_row(codec, &key.data, self.builders);
    for (uint32_t i = 0; i < field->leaf_count; i++) {
        const pq_field *leaf = field->shape == PQ_SHAPE_LEAF
                                   ? field
                                   : profile->schema.schema.leaves[field->first_leaf + i];
        vectors[i] = vector_of(&self.builders[i], leaf, &self.arena);
    }
    self.column.vectors = vectors;
    return self;
}

static bool holds_digest(const pq_series *series, pq_bytes key)
{
    return series->tally.has_digests &&
           memmem(key.data, key.size, PQ_DIGEST_MARK, strlen(PQ_DIGEST_MARK));
}

static const pq_settings *settings_of(const pq_profile *profile)
{
    return &pq_table_runtime(pq_view_shape_of(profile->view)->table)->settings;
}

pq_status pq_series_json(const pq_profile *profile, const pq_series *series, pq_bytes key,
                         pq_buffer *out, pq_error *err)
{
    if (!series->codec.field) {
        pq_buffer_add(out, key.data, key.size);
        return PQ_OK;
    }
    const pq_settings *settings = settings_of(profile);
    pq_text_options options = {.binary_hex = settings->binary_hex && !holds_digest(series, key)};
    __attribute__((cleanup(free_cell))) cell value = cell_of(profile, &series->codec, key);
    return pq_json_of_cell(&value.column, &options, settings->max_page_bytes, out, err);
}

pq_status pq_series_glimpse(const pq_profile *profile, const pq_series *series, pq_bytes key,
                            size_t width, pq_buffer *out, pq_error *err)
{
    const pq_field *field = series->codec.field;
    bool has_digest = holds_digest(series, key);
    /* A glimpse of a media struct would give the size of the digest. */
    if (!field || (has_digest && field->shape != PQ_SHAPE_LEAF)) {
        PQ_AUTO_BUFFER pq_buffer json = {0};
        PQ_TRY(pq_series_json(profile, series, key, &json, err));
        pq_human_clip(out, pq_buffer_bytes(&json), width);
        return PQ_OK;
    }
    __attribute__((cleanup(free_cell))) cell value = cell_of(profile, &series->codec, key);
    return pq_glimpse(value.column, width, settings_of(profile)->binary_hex && !has_digest, out,
                      err);
}
