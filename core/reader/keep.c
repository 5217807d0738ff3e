/* Narrowing a vector to the rows that a filter chose, in place. */
#include "reader/column_private.h"

/* With one entry and one value for each row, there are no levels to follow. */
static inline void keep_items(uint8_t *items, size_t stride, const uint32_t *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memmove(items + i * stride, items + rows[i] * stride, stride);
}

static void keep_dense(uint8_t *items, size_t stride, const uint32_t *rows, size_t count)
{
    switch (stride) { /* a constant stride makes each move one instruction */
    case 4: keep_items(items, 4, rows, count); break;
    case 8: keep_items(items, 8, rows, count); break;
    case 16: keep_items(items, 16, rows, count); break;
    default: keep_items(items, stride, rows, count);
    }
}

void pq_column_keep(pq_column *column, const uint32_t *rows, size_t count, pq_vector *vector)
{
    const pq_field *leaf = column->chunk->format.leaf;
    uint8_t *items =
        vector->indices ? (uint8_t *)column->indices_out.items : column->values_out.data;
    size_t stride = vector->indices ? sizeof(uint32_t) : pq_type_stride(&leaf->type);
    if (!vector->def && !vector->rep) {
        keep_dense(items, stride, rows, count);
        vector->entries = vector->count = count;
        return;
    }

    uint8_t *def = column->def_out.data, *rep = column->rep_out.data;
    size_t entries = 0, values = 0, value = 0, next = 0;
    uint32_t row = 0;
    bool wanted = false;
    for (size_t i = 0; i < vector->entries; i++) {
        if (!vector->rep || rep[i] == 0) {
            wanted = next < count && rows[next] == row;
            next += wanted;
            row++;
        }
        bool present = def[i] == leaf->def;
        if (wanted) {
            if (vector->rep)
                rep[entries] = rep[i];
            def[entries++] = def[i];
            if (present)
                memmove(items + values++ * stride, items + value * stride, stride);
        }
        value += present;
    }
    vector->entries = entries;
    vector->count = values;
}
