#include "writer/page_builder.h"

#include "parquet/encoding/page.h"

/* The part of a supply that is to be taken. */
typedef struct {
    size_t rows, entries, count, value_bytes;
} portion;

static size_t level_bytes(const pq_field *leaf)
{
    return (size_t)(leaf->def > 0) + (size_t)(leaf->rep > 0);
}

static const pq_bytes *byte_array(const pq_vector *vector, size_t index)
{
    return (const pq_bytes *)vector->values + (vector->indices ? vector->indices[index] : index);
}

static portion measure_rows(const pq_field *leaf, const pq_supply *supply, size_t rows, size_t room)
{
    const pq_vector *vector = &supply->vector;
    bool variable = leaf->type.physical == PQ_BYTE_ARRAY;
    size_t each_value = variable ? sizeof(uint32_t) : leaf->type.width;
    size_t each_entry = PQ_MAX(level_bytes(leaf), (size_t)!each_value);
    portion part = {0};
    for (size_t at = supply->entry; at < vector->entries; at++, part.entries++) {
        if (!vector->rep || !vector->rep[at]) {
            if (part.rows == rows || part.value_bytes + part.entries * each_entry >= room)
                break;
            part.rows++;
        }
        if (vector->def && vector->def[at] != leaf->def)
            continue;
        part.value_bytes += each_value;
        if (variable)
            part.value_bytes += byte_array(vector, supply->value + part.count)->size;
        part.count++;
    }
    return part;
}

/* With one entry of a fixed width in each row, take as many as would fit if none were null. */
static portion measure_flat(const pq_field *leaf, const pq_supply *supply, size_t rows, size_t room)
{
    const uint8_t *def = supply->vector.def;
    rows = PQ_MIN(rows, PQ_MAX(room / (leaf->type.width + level_bytes(leaf)), 1));
    size_t count = def ? pq_levels_count(def + supply->entry, rows, leaf->def) : rows;
    return (portion){rows, rows, count, count * leaf->type.width};
}

static void add_levels(pq_buffer *out, const uint8_t *levels, size_t first, size_t count,
                       uint8_t otherwise)
{
    if (levels)
        pq_buffer_add(out, levels + first, count);
    else
        memset(pq_buffer_extend(out, count), otherwise, count);
}

static void copy_byte_arrays(const pq_vector *vector, size_t first, size_t count, uint8_t *out)
{
    enum { SHORT = 48 }; /* within the slack on both sides */
    const pq_vector from = *vector;
    for (size_t i = first; i < first + count; i++) {
        pq_bytes value = *byte_array(&from, i);
        uint32_t size = (uint32_t)value.size;
        memcpy(out, &size, sizeof size);
        out += sizeof size;
        if (size > SHORT)
            memcpy(out, value.data, size);
        else if (size)
            memcpy(out, value.data, SHORT);
        out += size;
    }
}

/* Some writers extend the sign of a narrow unsigned integer, which no bound would then hold. */
static void clear_high_bits(uint32_t *values, size_t count, unsigned bits)
{
    for (size_t i = 0; i < count; i++)
        values[i] &= (1U << bits) - 1;
}

static void add_values(pq_buffer *values, const pq_type *type, const pq_supply *supply,
                       portion part)
{
    const pq_vector *vector = &supply->vector;
    void *out = pq_buffer_extend(values, part.value_bytes);
    if (type->physical == PQ_BYTE_ARRAY)
        copy_byte_arrays(vector, supply->value, part.count, out);
    else if (vector->indices)
        pq_dictionary_gather(&(pq_dictionary){.values = vector->values}, type,
                             vector->indices + supply->value, part.count, out);
    else
        memcpy(out, pq_values_at(type, vector->values, supply->value).data, part.value_bytes);
    if (type->kind == PQ_KIND_UINT && type->bits < 32)
        clear_high_bits(out, part.count, type->bits);
}

size_t pq_page_builder_take(pq_page_builder *builder, const pq_field *leaf, pq_supply *supply,
                            size_t rows, size_t target_bytes)
{
    const pq_vector *vector = &supply->vector;
    size_t room = target_bytes - pq_page_builder_bytes(builder);
    portion part = leaf->type.width && !vector->rep ? measure_flat(leaf, supply, rows, room)
                                                    : measure_rows(leaf, supply, rows, room);
    if (leaf->def)
        add_levels(&builder->def, vector->def, supply->entry, part.entries, leaf->def);
    if (leaf->rep)
        add_levels(&builder->rep, vector->rep, supply->entry, part.entries, 0);
    if (part.value_bytes)
        add_values(&builder->values, &leaf->type, supply, part);
    supply->entry += part.entries;
    supply->value += part.count;
    builder->rows += part.rows;
    builder->entries += part.entries;
    builder->count += part.count;
    return part.rows;
}

/* A piece is each buffer in turn, after its size. */
pq_status pq_page_builder_shelve(pq_page_builder *builder, size_t most_bytes, pq_spill *spill,
                                 pq_error *err)
{
    if (pq_page_builder_bytes(builder) - builder->shelved_bytes <= most_bytes)
        return PQ_OK;
    PQ_AUTO_BUFFER pq_buffer piece = {0};
    pq_buffer *buffers[] = {&builder->def, &builder->rep, &builder->values};
    for (size_t i = 0; i < PQ_COUNT(buffers); i++) {
        pq_buffer_add(&piece, &buffers[i]->size, sizeof(size_t));
        pq_buffer_add(&piece, buffers[i]->data, buffers[i]->size);
        builder->shelved_bytes += buffers[i]->size;
        pq_buffer_free(buffers[i]);
    }
    builder->shelf.spill = spill;
    return pq_spool_add(&builder->shelf, pq_buffer_bytes(&piece), err);
}

static pq_status restore_piece(void *context, pq_bytes piece, pq_error *err)
{
    pq_page_builder *builder = context;
    pq_buffer *buffers[] = {&builder->def, &builder->rep, &builder->values};
    for (size_t i = 0; i < PQ_COUNT(buffers); i++) {
        uint64_t size;
        pq_bytes part;
        if (!pq_take_uint(&piece, sizeof(size_t), &size) || !pq_take(&piece, size, &part))
            return pq_fail(err, PQ_IO, "a temporary file was read back damaged");
        pq_buffer_add(buffers[i], part.data, part.size);
    }
    return PQ_OK;
}

pq_status pq_page_builder_restore(pq_page_builder *builder, pq_error *err)
{
    if (!builder->shelved_bytes)
        return PQ_OK;
    PQ_TRY(pq_page_builder_shelve(builder, 0, builder->shelf.spill, err));
    builder->shelved_bytes = 0;
    return pq_spool_drain(&builder->shelf, restore_piece, builder, err);
}

void pq_page_builder_clear(pq_page_builder *builder)
{
    builder->rows = builder->entries = builder->count = 0;
    builder->def.size = builder->rep.size = builder->values.size = 0;
}

void pq_page_builder_free(pq_page_builder *builder)
{
    pq_buffer_free(&builder->def);
    pq_buffer_free(&builder->rep);
    pq_buffer_free(&builder->values);
    pq_spool_free(&builder->shelf);
    *builder = (pq_page_builder){0};
}
