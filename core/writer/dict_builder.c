#include "writer/dict_builder.h"

#include <xxhash.h>

#define SPECIALISED static inline __attribute__((always_inline))

enum { FIRST_SLOT_BITS = 6 };

/* Here a value is its whole PLAIN form, so a byte array has its length before it. One of up to 8
 * bytes is handled as a word, which the slack after both buffers allows. */

SPECIALISED size_t size_at(const uint8_t *at, bool variable, size_t width)
{
    return variable ? sizeof(uint32_t) + pq_load32(at) : width;
}

SPECIALISED uint64_t word_at(const uint8_t *at, size_t size)
{
    return size ? pq_load64(at) << (64 - 8 * size) : 0;
}

SPECIALISED size_t first_slot(const uint8_t *at, size_t size, unsigned slot_bits)
{
    uint64_t hash = size <= 8 ? word_at(at, size) : XXH3_64bits(at, size);
    return ((hash ^ (hash >> 32)) * 0x9E3779B97F4A7C15U) >> (64 - slot_bits);
}

/* The slot that has this value's number, or the empty one that should. */
SPECIALISED uint32_t *find_slot(const pq_dict_builder *dictionary, const uint8_t *at, size_t size,
                                bool variable)
{
    const uint32_t *offsets = dictionary->offsets.items;
    size_t mask = ((size_t)1 << dictionary->slot_bits) - 1;
    for (size_t i = first_slot(at, size, dictionary->slot_bits);; i = (i + 1) & mask) {
        uint32_t *slot = &dictionary->slots[i];
        if (!*slot)
            return slot;
        const uint8_t *held =
            dictionary->values.data + (variable ? offsets[*slot - 1] : (*slot - 1) * size);
        if (size <= 8 ? word_at(held, size) == word_at(at, size)
                      : pq_load64(held) == pq_load64(at) && memcmp(held, at, size) == 0)
            return slot;
    }
}

static void grow(pq_dict_builder *dictionary, bool variable, size_t width)
{
    free(dictionary->slots);
    dictionary->slot_bits = PQ_MAX(dictionary->slot_bits + 1, FIRST_SLOT_BITS);
    dictionary->slots = pq_alloc((size_t)1 << dictionary->slot_bits, sizeof *dictionary->slots);
    const uint8_t *at = dictionary->values.data;
    for (size_t i = 0; i < dictionary->count; i++) {
        size_t size = size_at(at, variable, width);
        *find_slot(dictionary, at, size, variable) = (uint32_t)i + 1;
        at += size;
    }
}

static void insert(pq_dict_builder *dictionary, uint32_t *slot, pq_bytes value, bool variable)
{
    uint32_t offset = (uint32_t)dictionary->values.size;
    if (variable)
        pq_array_push(&dictionary->offsets, offset);
    pq_buffer_add(&dictionary->values, value.data, value.size);
    *slot = (uint32_t)++dictionary->count;
    if (dictionary->count * 3 > (size_t)1 << dictionary->slot_bits)
        grow(dictionary, variable, value.size);
}

SPECIALISED bool add_all(pq_dict_builder *dictionary, const pq_page_builder *page, bool variable,
                         size_t width, size_t limit_bytes, uint32_t *indices)
{
    const uint8_t *at = page->values.data;
    for (size_t i = 0, count = page->count; i < count; i++) {
        size_t size = size_at(at, variable, width);
        uint32_t *slot = find_slot(dictionary, at, size, variable);
        indices[i] = *slot ? *slot - 1 : (uint32_t)dictionary->count;
        if (!*slot) {
            if (dictionary->values.size + size > limit_bytes)
                return false;
            insert(dictionary, slot, (pq_bytes){at, size}, variable);
        }
        at += size;
    }
    return true;
}

static bool add_by_type(pq_dict_builder *dictionary, const pq_type *type,
                        const pq_page_builder *page, size_t limit_bytes, uint32_t *indices)
{
    if (type->physical == PQ_BYTE_ARRAY)
        return add_all(dictionary, page, true, 0, limit_bytes, indices);
    if (type->width == 4)
        return add_all(dictionary, page, false, 4, limit_bytes, indices);
    if (type->width == 8)
        return add_all(dictionary, page, false, 8, limit_bytes, indices);
    return add_all(dictionary, page, false, type->width, limit_bytes, indices);
}

bool pq_dict_builder_add(pq_dict_builder *dictionary, const pq_type *type,
                         const pq_page_builder *page, uint32_t limit_bytes, pq_indices *indices)
{
    size_t count = dictionary->count;
    size_t size = dictionary->values.size;
    if (!dictionary->slots)
        grow(dictionary, type->physical == PQ_BYTE_ARRAY, type->width);
    indices->count = 0;
    uint32_t *out = pq_array_extend(indices, page->count);
    if (add_by_type(dictionary, type, page, limit_bytes, out))
        return true;

    free(dictionary->slots);
    pq_array_free(&dictionary->offsets);
    *dictionary = (pq_dict_builder){.count = count, .values = dictionary->values};
    dictionary->values.size = size;
    return false;
}

void pq_dict_builder_free(pq_dict_builder *dictionary)
{
    pq_buffer_free(&dictionary->values);
    pq_array_free(&dictionary->offsets);
    free(dictionary->slots);
    *dictionary = (pq_dict_builder){0};
}
