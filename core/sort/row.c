/* A packed row has its leaves in order. One that does not repeat is its definition level, if it has
 * levels, and then its value, if any, as PLAIN. One that repeats is the number of its entries,
 * their repetition levels, their definition levels, and then their values. */
#include "sort/row.h"

#include "parquet/encoding/page.h"
#include "text/cell.h"

enum { LENGTH_BYTES = sizeof(uint32_t), USUAL_VALUE_BYTES = 16 };

typedef struct pq_packed_leaf {
    pq_vector vector;
    size_t entry, value; /* where the next row starts */
    uint32_t width;
    uint8_t def, rep;
    bool is_array;
} packed_leaf;

typedef struct {
    size_t entries, values;
} extent;

static inline extent next_row(const packed_leaf *leaf)
{
    const pq_vector *vector = &leaf->vector;
    if (!vector->rep)
        return (extent){1, !vector->def || vector->def[leaf->entry] == leaf->def};
    size_t entries = 1;
    while (leaf->entry + entries < vector->entries && vector->rep[leaf->entry + entries])
        entries++;
    return (extent){entries, vector->def
                                 ? pq_levels_count(vector->def + leaf->entry, entries, leaf->def)
                                 : entries};
}

static inline pq_bytes value_at(const packed_leaf *leaf, size_t number)
{
    const pq_vector *vector = &leaf->vector;
    size_t index = vector->indices ? vector->indices[number] : number;
    if (leaf->is_array)
        return ((const pq_bytes *)vector->values)[index];
    return (pq_bytes){(const uint8_t *)vector->values + index * leaf->width, leaf->width};
}

static void add_sizes(packed_leaf leaf, size_t rows, size_t *sizes)
{
    size_t each_value = leaf.is_array ? LENGTH_BYTES : leaf.width;
    for (size_t row = 0; row < rows; row++) {
        extent taken = next_row(&leaf);
        size_t size = leaf.rep ? LENGTH_BYTES + 2 * taken.entries : leaf.def > 0;
        for (size_t i = 0; leaf.is_array && i < taken.values; i++)
            size += value_at(&leaf, leaf.value++).size;
        sizes[row] += size + taken.values * each_value;
        leaf.entry += taken.entries;
    }
}

void pq_row_packer_start(pq_row_packer *packer, const pq_vector *vectors, size_t rows)
{
    size_t count = packer->schema->root.leaf_count;
    if (!packer->leaves)
        packer->leaves = pq_alloc(count + 1, sizeof *packer->leaves);
    packer->sizes.count = 0;
    size_t *sizes = memset(pq_array_extend(&packer->sizes, rows), 0, rows * sizeof *sizes);
    for (size_t i = 0; i < count; i++) {
        const pq_field *field = packer->schema->leaves[i];
        packed_leaf *leaf = &packer->leaves[i];
        *leaf = (packed_leaf){.vector = vectors[i],
                              .width = field->type.width,
                              .def = field->def,
                              .rep = field->rep,
                              .is_array = field->type.physical == PQ_BYTE_ARRAY};
        if (leaf->vector.count == leaf->vector.entries)
            leaf->vector.def = NULL;
        add_sizes(*leaf, rows, sizes);
    }
}

static inline uint8_t *put_value(uint8_t *at, bool is_array, pq_bytes value)
{
    if (!is_array)
        return pq_put_bytes(at, value, USUAL_VALUE_BYTES);
    uint32_t size = (uint32_t)value.size;
    memcpy(at, &size, sizeof size);
    return size ? pq_put_bytes(at + sizeof size, value, PQ_SLACK) : at + sizeof size;
}

static uint8_t *put_levels(uint8_t *at, const uint8_t *levels, size_t first, size_t count,
                           uint8_t otherwise)
{
    if (levels)
        return pq_put_bytes(at, (pq_bytes){levels + first, count}, USUAL_VALUE_BYTES);
    return (uint8_t *)memset(at, otherwise, count) + count;
}

void pq_row_pack(pq_row_packer *packer, uint8_t *at)
{
    packed_leaf *end = packer->leaves + packer->schema->root.leaf_count;
    for (packed_leaf *leaf = packer->leaves; leaf < end; leaf++) {
        extent taken = next_row(leaf);
        size_t entry = leaf->entry, value = leaf->value;
        leaf->entry += taken.entries;
        leaf->value += taken.values;
        if (leaf->rep) {
            uint32_t entries = (uint32_t)taken.entries;
            memcpy(at, &entries, sizeof entries);
            at = put_levels(at + sizeof entries, leaf->vector.rep, entry, entries, 0);
            at = put_levels(at, leaf->vector.def, entry, entries, leaf->def);
        } else if (leaf->def) {
            *at++ = leaf->vector.def ? leaf->vector.def[entry] : leaf->def;
        }
        for (size_t i = 0; i < taken.values; i++)
            at = put_value(at, leaf->is_array, value_at(leaf, value + i));
    }
}

void pq_row_skip(pq_row_packer *packer)
{
    packed_leaf *end = packer->leaves + packer->schema->root.leaf_count;
    for (packed_leaf *leaf = packer->leaves; leaf < end; leaf++) {
        extent taken = next_row(leaf);
        leaf->entry += taken.entries;
        leaf->value += taken.values;
    }
}

void pq_row_packer_free(pq_row_packer *packer)
{
    free(packer->leaves);
    pq_array_free(&packer->sizes);
}

static inline const uint8_t *copy(const uint8_t *from, size_t size, size_t usual_size,
                                  pq_buffer *out)
{
    pq_put_bytes(pq_buffer_extend(out, size), (pq_bytes){from, size}, usual_size);
    return from + size;
}

void pq_row_unpack(const pq_schema *schema, const uint8_t *row, pq_page_builder *builders)
{
    for (size_t i = 0, count = schema->root.leaf_count; i < count; i++) {
        const pq_field *leaf = schema->leaves[i];
        pq_page_builder *builder = &builders[i];
        size_t entries = 1, values = 1;
        if (leaf->rep) {
            entries = pq_load32(row);
            row = copy(row + LENGTH_BYTES, entries, USUAL_VALUE_BYTES, &builder->rep);
            values = pq_levels_count(row, entries, leaf->def);
            row = copy(row, entries, USUAL_VALUE_BYTES, &builder->def);
        } else if (leaf->def) {
            values = *row == leaf->def;
            pq_buffer_add_byte(&builder->def, *row++);
        }
        builder->entries += entries;

        if (leaf->type.physical != PQ_BYTE_ARRAY) {
            row = copy(row, values * leaf->type.width, USUAL_VALUE_BYTES, &builder->values);
            continue;
        }
        size_t size = 0;
        for (; values; values--)
            size += LENGTH_BYTES + pq_load32(row + size);
        row = copy(row, size, PQ_SLACK, &builder->values);
    }
}
