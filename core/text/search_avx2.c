/* The search with AVX2. A block of 64 bytes is two vectors, and each question about its bytes is
 * answered as a word with a bit for each. */
#include "text/search.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

typedef uint8_t vector __attribute__((vector_size(32)));

AVX2 PQ_INLINE vector load(const uint8_t *from)
{
    vector bytes;
    memcpy(&bytes, from, sizeof bytes);
    return bytes;
}

/* The top bit of each byte. */
AVX2 PQ_INLINE uint64_t bits(vector low, vector high)
{
    return (uint32_t)_mm256_movemask_epi8((__m256i)low) |
           (uint64_t)(uint32_t)_mm256_movemask_epi8((__m256i)high) << 32;
}

AVX2 PQ_INLINE vector special(pq_specials specials, vector text)
{
    const uint8_t *bytes = specials.bytes;
    vector found =
        (vector)((text == bytes[0]) | (text == bytes[1]) | (text == bytes[2]) | (text == bytes[3]));
    return specials.controls ? found | (vector)(text <= 0x1F) : found;
}

AVX2 PQ_INLINE uint64_t marks(pq_specials specials, const uint8_t *block)
{
    return bits(special(specials, load(block)), special(specials, load(block + 32)));
}

/* Leads that no character has, or none with the byte after them. */
AVX2 PQ_INLINE vector bad_leads(const uint8_t *at)
{
    vector lead = load(at), next = load(at + 1);
    /* Each rule names one lead for a low second byte and another for a high one. */
    vector of_three = 0xED ^ ((vector)(next <= 0x9F) & (0xED ^ 0xE0));
    vector of_four = 0xF4 ^ ((vector)(next <= 0x8F) & (0xF4 ^ 0xF0));
    return (vector)((lead == of_three) | (lead == of_four) | ((lead | 1) == 0xC1) | (lead >= 0xF5));
}

/* Text is UTF-8 if its continuation bytes are exactly where its lead bytes require them. `owed`
 * carries those that are required at the start of the next block. */
AVX2 PQ_INLINE uint64_t utf8_faults(const uint8_t *block, uint64_t within, uint64_t *owed)
{
    vector low = load(block), high = load(block + 32);
    uint64_t wide = bits(low, high) & within;
    /* Adding a byte to itself brings its next bit to the top. */
    uint64_t two = wide & bits(low + low, high + high);
    uint64_t three = two & bits(low << 2, high << 2);
    uint64_t four = three & bits(low << 3, high << 3);
    uint64_t called = *owed | two << 1 | three << 2 | four << 3;
    *owed = two >> 63 | three >> 62 | four >> 61;
    return (called ^ (wide & ~two)) | (bits(bad_leads(block), bad_leads(block + 32)) & within);
}

AVX2 PQ_INLINE bool is_ascii(const uint8_t *block, uint64_t within)
{
    return !(bits(load(block), load(block + 32)) & within);
}

AVX2 static bool is_utf8(pq_bytes text)
{
    size_t at = 0;
    while (at < text.size && is_ascii(text.data + at, pq_block_mask(text.size - at)))
        at += PQ_BLOCK_BYTES;
    uint64_t faults = 0, owed = 0;
    for (; at < text.size; at += PQ_BLOCK_BYTES)
        faults |= utf8_faults(text.data + at, pq_block_mask(text.size - at), &owed);
    return !(faults | owed);
}

AVX2 static size_t find(const pq_specials *given, pq_bytes text, uint16_t *places)
{
    pq_specials specials = *given;
    size_t count = 0;
    for (size_t at = 0; at < text.size; at += PQ_BLOCK_BYTES) {
        uint64_t found = marks(specials, text.data + at) & pq_block_mask(text.size - at);
        uint16_t *next = places + count;
        count += (size_t)__builtin_popcountll(found);
        do { /* four at a time, wanted or not, so that prose takes no branch */
            for (int i = 0; i < 4; i++, found &= found - 1)
                *next++ = (uint16_t)(at + _tzcnt_u64(found));
        } while (found);
    }
    return count;
}

AVX2 PQ_INLINE size_t pick_with(pq_specials specials, const pq_cell *cells, size_t count,
                                uint32_t *picked)
{
    size_t found = 0;
    /* After one cell that is not ASCII, checking them all costs less than guessing which. */
    bool validate = false;
    for (size_t i = 0; i < count; i++) {
        pq_bytes text = pq_cell_bytes(&cells[i]);
        uint64_t faults = text.size == 0, owed = 0;
        for (size_t at = 0; at < text.size && !faults; at += PQ_BLOCK_BYTES) {
            uint64_t within = pq_block_mask(text.size - at);
            faults = marks(specials, text.data + at) & within;
            validate = validate || (specials.utf8 && !is_ascii(text.data + at, within));
            if (validate)
                faults |= utf8_faults(text.data + at, within, &owed);
        }
        picked[found] = (uint32_t)i;
        found += (faults | owed) != 0;
    }
    return found;
}

AVX2 static size_t pick(const pq_specials *given, const pq_cell *cells, size_t count,
                        uint32_t *picked)
{
    if (given->controls || given->utf8)
        return pick_with(*given, cells, count, picked);
    pq_specials only_bytes = {0}; /* constants, so that this copy of the loop tests neither */
    memcpy(only_bytes.bytes, given->bytes, sizeof only_bytes.bytes);
    return pick_with(only_bytes, cells, count, picked);
}
#endif

const pq_search *pq_search_best(void)
{
#ifdef __x86_64__
    static const pq_search avx2 = {pick, find, is_utf8};
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
        return &avx2;
#endif
    return &pq_search_plain;
}
