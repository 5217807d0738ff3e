#include "query/nearest.h"

enum { LONGEST = 255 }; /* as a path component is */

static bool same(uint8_t a, uint8_t b)
{
    return a == b || ((a | 0x20) == (b | 0x20) && (a | 0x20) >= 'a' && (a | 0x20) <= 'z');
}

/* The optimal string alignment distance, of which three rows are kept. */
static size_t count_edits(pq_bytes a, pq_bytes b)
{
    size_t rows[3][LONGEST + 1] = {0};
    for (size_t j = 0; j <= b.size; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a.size; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b.size; j++) {
            size_t replace = above[j - 1] + !same(a.data[i - 1], b.data[j - 1]);
            size_t add_or_drop = PQ_MIN(above[j], row[j - 1]) + 1;
            row[j] = PQ_MIN(replace, add_or_drop);
            if (i > 1 && j > 1 && same(a.data[i - 1], b.data[j - 2]) &&
                same(a.data[i - 2], b.data[j - 1]))
                row[j] = PQ_MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.size % 3][b.size];
}

bool pq_nearest_offer(pq_nearest *nearest, const char *name)
{
    pq_bytes typed = nearest->typed, offered = pq_bytes_of(name);
    if (!typed.size || typed.size > LONGEST || offered.size > LONGEST)
        return false;
    size_t edits = count_edits(typed, offered);
    bool near = 2 * edits <= PQ_MAX(typed.size, offered.size) ||
                (typed.size < offered.size &&
                 count_edits(typed, (pq_bytes){offered.data, typed.size}) == 0);
    if (!near || (nearest->name && nearest->edits <= edits))
        return false;
    nearest->name = name;
    nearest->edits = edits;
    return true;
}
