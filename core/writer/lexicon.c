#include "writer/lexicon.h"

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
SPECIALISED uint32_t *find_slot(const pq_lexicon *lexicon, const uint8_t *at, size_t size,
                                bool variable)
{
    const uint32_t *offsets = (const uint32_t *)lexicon->offsets.data;
    size_t mask = ((size_t)1 << lexicon->slot_bits) - 1;
    for (size_t i = first_slot(at, size, lexicon->slot_bits);; i = (i + 1) & mask) {
        uint32_t *slot = &lexicon->slots[i];
        if (!*slot)
            return slot;
        const uint8_t *held =
            lexicon->values.data + (variable ? offsets[*slot - 1] : (*slot - 1) * size);
        if (size <= 8 ? word_at(held, size) == word_at(at, size)
                      : pq_load64(held) == pq_load64(at) && memcmp(held, at, size) == 0)
            return slot;
    }
}

static void grow(pq_lexicon *lexicon, bool variable, size_t width)
{
    free(lexicon->slots);
    lexicon->slot_bits = PQ_MAX(lexicon->slot_bits + 1, FIRST_SLOT_BITS);
    lexicon->slots = pq_alloc((size_t)1 << lexicon->slot_bits, sizeof *lexicon->slots);
    const uint8_t *at = lexicon->values.data;
    for (size_t i = 0; i < lexicon->count; i++) {
        size_t size = size_at(at, variable, width);
        *find_slot(lexicon, at, size, variable) = (uint32_t)i + 1;
        at += size;
    }
}

static void insert(pq_lexicon *lexicon, uint32_t *slot, pq_bytes value, bool variable)
{
    uint32_t offset = (uint32_t)lexicon->values.size;
    if (variable)
        pq_buffer_add(&lexicon->offsets, &offset, sizeof offset);
    pq_buffer_add(&lexicon->values, value.data, value.size);
    *slot = (uint32_t)++lexicon->count;
    if (lexicon->count * 3 > (size_t)1 << lexicon->slot_bits)
        grow(lexicon, variable, value.size);
}

SPECIALISED bool add_all(pq_lexicon *lexicon, const pq_draft *draft, bool variable, size_t width,
                         size_t limit_bytes, uint32_t *indices)
{
    const uint8_t *at = draft->values.data;
    for (size_t i = 0, count = draft->count; i < count; i++) {
        size_t size = size_at(at, variable, width);
        uint32_t *slot = find_slot(lexicon, at, size, variable);
        indices[i] = *slot ? *slot - 1 : (uint32_t)lexicon->count;
        if (!*slot) {
            if (lexicon->values.size + size > limit_bytes)
                return false;
            insert(lexicon, slot, (pq_bytes){at, size}, variable);
        }
        at += size;
    }
    return true;
}

static bool add_by_type(pq_lexicon *lexicon, const pq_type *type, const pq_draft *draft,
                        size_t limit_bytes, uint32_t *indices)
{
    if (type->physical == PQ_BYTE_ARRAY)
        return add_all(lexicon, draft, true, 0, limit_bytes, indices);
    if (type->width == 4)
        return add_all(lexicon, draft, false, 4, limit_bytes, indices);
    if (type->width == 8)
        return add_all(lexicon, draft, false, 8, limit_bytes, indices);
    return add_all(lexicon, draft, false, type->width, limit_bytes, indices);
}

bool pq_lexicon_add(pq_lexicon *lexicon, const pq_type *type, const pq_draft *draft,
                    uint32_t limit_bytes, pq_buffer *indices)
{
    size_t count = lexicon->count;
    size_t size = lexicon->values.size;
    if (!lexicon->slots)
        grow(lexicon, type->physical == PQ_BYTE_ARRAY, type->width);
    indices->size = 0;
    uint32_t *out = pq_buffer_extend(indices, draft->count * sizeof *out);
    if (add_by_type(lexicon, type, draft, limit_bytes, out))
        return true;

    free(lexicon->slots);
    pq_buffer_free(&lexicon->offsets);
    *lexicon = (pq_lexicon){.count = count, .values = lexicon->values};
    lexicon->values.size = size;
    return false;
}

void pq_lexicon_free(pq_lexicon *lexicon)
{
    pq_buffer_free(&lexicon->values);
    pq_buffer_free(&lexicon->offsets);
    free(lexicon->slots);
    *lexicon = (pq_lexicon){0};
}
