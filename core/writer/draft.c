#include "writer/draft.h"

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

size_t pq_draft_take(pq_draft *draft, const pq_field *leaf, pq_supply *supply, size_t rows,
                     size_t target_bytes)
{
    const pq_vector *vector = &supply->vector;
    size_t room = target_bytes - pq_draft_bytes(draft);
    portion part = leaf->type.width && !vector->rep ? measure_flat(leaf, supply, rows, room)
                                                    : measure_rows(leaf, supply, rows, room);
    if (leaf->def)
        add_levels(&draft->def, vector->def, supply->entry, part.entries, leaf->def);
    if (leaf->rep)
        add_levels(&draft->rep, vector->rep, supply->entry, part.entries, 0);
    if (part.value_bytes)
        add_values(&draft->values, &leaf->type, supply, part);
    supply->entry += part.entries;
    supply->value += part.count;
    draft->rows += part.rows;
    draft->entries += part.entries;
    draft->count += part.count;
    return part.rows;
}

/* A piece is each buffer in turn, after its size. */
pq_status pq_draft_shelve(pq_draft *draft, size_t most_bytes, pq_spill *spill, pq_error *err)
{
    if (pq_draft_bytes(draft) - draft->shelved_bytes <= most_bytes)
        return PQ_OK;
    PQ_AUTO_BUFFER pq_buffer piece = {0};
    pq_buffer *buffers[] = {&draft->def, &draft->rep, &draft->values};
    for (size_t i = 0; i < PQ_COUNT(buffers); i++) {
        pq_buffer_add(&piece, &buffers[i]->size, sizeof(size_t));
        pq_buffer_add(&piece, buffers[i]->data, buffers[i]->size);
        draft->shelved_bytes += buffers[i]->size;
        pq_buffer_free(buffers[i]);
    }
    draft->shelf.spill = spill;
    return pq_spool_add(&draft->shelf, pq_buffer_bytes(&piece), err);
}

static pq_status restore_piece(void *context, pq_bytes piece, pq_error *err)
{
    pq_draft *draft = context;
    pq_buffer *buffers[] = {&draft->def, &draft->rep, &draft->values};
    for (size_t i = 0; i < PQ_COUNT(buffers); i++) {
        uint64_t size;
        pq_bytes part;
        if (!pq_take_uint(&piece, sizeof(size_t), &size) || !pq_take(&piece, size, &part))
            return pq_fail(err, PQ_IO, "a temporary file was read back damaged");
        pq_buffer_add(buffers[i], part.data, part.size);
    }
    return PQ_OK;
}

pq_status pq_draft_restore(pq_draft *draft, pq_error *err)
{
    if (!draft->shelved_bytes)
        return PQ_OK;
    PQ_TRY(pq_draft_shelve(draft, 0, draft->shelf.spill, err));
    draft->shelved_bytes = 0;
    return pq_spool_drain(&draft->shelf, restore_piece, draft, err);
}

void pq_draft_clear(pq_draft *draft)
{
    draft->rows = draft->entries = draft->count = 0;
    draft->def.size = draft->rep.size = draft->values.size = 0;
}

void pq_draft_free(pq_draft *draft)
{
    pq_buffer_free(&draft->def);
    pq_buffer_free(&draft->rep);
    pq_buffer_free(&draft->values);
    pq_spool_free(&draft->shelf);
    *draft = (pq_draft){0};
}
