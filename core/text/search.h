/* Finding the bytes of a text that a format cannot show as they are. */
#pragma once

#include "text/cell.h"

enum { PQ_BLOCK_BYTES = 64, PQ_FIND_BYTES = 4096 };

typedef struct {
    uint8_t bytes[4]; /* repeat one if there are fewer */
    bool controls;    /* also every byte under a space */
    bool utf8;        /* also bytes that are not UTF-8 */
} pq_specials;

/* Every text needs PQ_SLACK after it. */
typedef struct {
    /* Lists the cells that are empty or hold anything special, and gives how many there are. */
    size_t (*pick)(const pq_specials *specials, const pq_cell *cells, size_t count,
                   uint32_t *picked);

    /* Lists where the special bytes are in up to PQ_FIND_BYTES, and gives how many there are.
     * `places` has room for that many. It does not look at `utf8`. */
    size_t (*find)(const pq_specials *specials, pq_bytes text, uint16_t *places);

    bool (*is_utf8)(pq_bytes text);
} pq_search;

extern const pq_search pq_search_plain;
const pq_search *pq_search_best(void); /* for this processor */

static inline bool pq_is_special(const pq_specials *specials, uint8_t byte)
{
    const uint8_t *bytes = specials->bytes;
    return (specials->controls & (byte < ' ')) | (byte == bytes[0]) | (byte == bytes[1]) |
           (byte == bytes[2]) | (byte == bytes[3]);
}

/* The bits of a block that lie within the `left` bytes, at least one, that its text still has. */
static inline uint64_t pq_block_mask(size_t left)
{
    return UINT64_MAX >> (PQ_BLOCK_BYTES - PQ_MIN(left, PQ_BLOCK_BYTES));
}

/* Takes one character from a text that is not empty. If the text does not start with one, it takes
 * what Unicode replaces with one U+FFFD, the longest start of a character, and gives false. */
bool pq_take_utf8(pq_bytes *text, pq_bytes *taken);
