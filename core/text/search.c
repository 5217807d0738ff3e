/* The search for any processor. Its loops have no exits, so that compilers can vectorize them. */
#include "text/search.h"

bool pq_take_utf8(pq_bytes *text, pq_bytes *taken)
{
    uint8_t lead = text->data[0];
    bool valid = lead < 0x80 || (lead >= 0xC2 && lead <= 0xF4);
    size_t size = 1, wanted = 1 + (lead >= 0xC2) + (lead >= 0xE0) + (lead >= 0xF0);

    /* These leads narrow the second byte: no long forms, surrogates, or points past U+10FFFF. */
    uint8_t least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    uint8_t most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    while (valid && size < wanted) {
        valid = size < text->size && text->data[size] >= least && text->data[size] <= most;
        size += valid;
        least = 0x80;
        most = 0xBF;
    }
    return pq_take(text, size, taken) && valid;
}

static bool is_utf8(pq_bytes text)
{
    pq_bytes taken;
    while (text.size) {
        if (text.size >= 8 && !(pq_load64(text.data) & 0x8080808080808080))
            pq_take(&text, 8, &taken);
        else if (!pq_take_utf8(&text, &taken))
            return false;
    }
    return true;
}

static uint64_t mark(const pq_specials *specials, const uint8_t *block)
{
    uint8_t flags[PQ_BLOCK_BYTES];
    for (size_t i = 0; i < PQ_BLOCK_BYTES; i++)
        flags[i] = pq_is_special(specials, block[i]);
    uint64_t marks = 0;
    for (size_t i = 0; i < PQ_BLOCK_BYTES; i += 8) /* the product gathers a bit from each byte */
        marks |= (pq_load64(flags + i) * 0x0102040810204080 >> 56) << i;
    return marks;
}

static bool is_plain(const pq_specials *specials, pq_bytes text)
{
    for (size_t at = 0; at < text.size; at += PQ_BLOCK_BYTES)
        if (mark(specials, text.data + at) & pq_block_mask(text.size - at))
            return false;
    return text.size && (!specials->utf8 || is_utf8(text));
}

static size_t pick(const pq_specials *specials, const pq_cell *cells, size_t count,
                   uint32_t *picked)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        if (!is_plain(specials, pq_cell_bytes(&cells[i])))
            picked[found++] = (uint32_t)i;
    return found;
}

static size_t find(const pq_specials *specials, pq_bytes text, uint16_t *places)
{
    size_t count = 0;
    for (size_t at = 0; at < text.size; at += PQ_BLOCK_BYTES) {
        uint64_t found = mark(specials, text.data + at) & pq_block_mask(text.size - at);
        for (; found; found &= found - 1)
            places[count++] = (uint16_t)(at + (size_t)__builtin_ctzll(found));
    }
    return count;
}

const pq_search pq_search_plain = {pick, find, is_utf8};
