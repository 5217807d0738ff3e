/* An element is a tag, then either literal bytes or how far back to copy from. Most are a few bytes
 * long, and which kind comes next is unpredictable, so the usual ones share one short path:
 * choose a source, and move a whole block, which the slack allows. */
#include "parquet/encoding/snappy.h"

enum { LITERAL, NEAR_COPY, COPY, FAR_COPY };
enum { BLOCK = 16, LONGEST_SHORT_LITERAL = 60 };

typedef struct {
    const uint8_t *in, *in_end;
    uint8_t *start, *out, *out_end;
} decoder;

static inline void move_block(uint8_t *to, const uint8_t *from)
{
    uint8_t block[BLOCK];
    memcpy(block, from, BLOCK);
    memcpy(to, block, BLOCK);
}

/* A copy that overlaps itself repeats a pattern, and each move doubles what can be moved at once.
 */
static void copy_back(uint8_t *to, size_t distance, size_t length)
{
    const uint8_t *from = to - distance, *end = to + length;
    for (; to < end && to - from < BLOCK; to += to - from)
        move_block(to, from);
    for (; to < end; to += BLOCK, from += BLOCK)
        move_block(to, from);
}

/* Any element, with every check. */
static bool decode_one(decoder *d)
{
    unsigned tag = *d->in, kind = tag & 3;
    pq_bytes in = {d->in + 1, (size_t)(d->in_end - d->in - 1)}, literal;
    uint64_t length = (tag >> 2) + 1, distance, room = (size_t)(d->out_end - d->out);
    if (kind == LITERAL) {
        if (length > LONGEST_SHORT_LITERAL) {
            if (!pq_take_uint(&in, length - LONGEST_SHORT_LITERAL, &length))
                return false;
            length++;
        }
        if (length > room || !pq_take(&in, length, &literal))
            return false;
        memcpy(d->out, literal.data, length);
    } else {
        if (!pq_take_uint(&in, 1U << (kind - 1), &distance))
            return false;
        if (kind == NEAR_COPY) {
            length = (tag >> 2 & 7) + 4;
            distance |= tag >> 5 << 8;
        }
        if (length > room || distance - 1 >= (size_t)(d->out - d->start))
            return false;
        copy_back(d->out, distance, length);
    }
    d->in = in.data;
    d->out += length;
    return true;
}

/* Elements that fit a block and do not overlap themselves, until either buffer is used up. One that
 * overruns its buffer stays within the slack, and the caller sees that it did. */
static void decode_usual(decoder *d, const uint16_t *shapes)
{
    static const uint16_t distance_masks[4] = {[NEAR_COPY] = 0xFF, [COPY] = 0xFFFF};
    const uint8_t *in = d->in;
    uint8_t *out = d->out;
    for (size_t tag = *in; in < d->in_end && out < d->out_end;) {
        size_t kind = tag & 3, length = shapes[tag] & 0xFF;
        size_t distance = (pq_load32(in + 1) & distance_masks[kind]) | (shapes[tag] & 0xFF00);
        size_t reach = kind ? distance : length;
        if (reach < length || length > BLOCK || distance > (size_t)(out - d->start))
            break;
        move_block(out, kind ? out - distance : in + 1);
        out += length;
        size_t if_literal = (tag >> 2) + 2, if_copy = kind + 1;
        in += kind ? if_copy : if_literal;
        tag = *in;
    }
    d->in = in;
    d->out = out;
}

bool pq_snappy_decode(pq_bytes in, uint8_t *out, size_t size)
{
    uint64_t stated;
    if (!pq_take_varint(&in, &stated) || stated != size)
        return false;
    /* For each tag: its length, and above that what it adds to the distance. */
    uint16_t shapes[256];
    for (unsigned tag = 0; tag < PQ_COUNT(shapes); tag++)
        shapes[tag] = (tag & 3) == FAR_COPY    ? UINT8_MAX
                      : (tag & 3) == NEAR_COPY ? (tag >> 2 & 7) + 4 + (tag >> 5 << 8)
                                               : (tag >> 2) + 1;

    decoder d = {in.data, in.data + in.size, out, out, out + size};
    for (;;) {
        decode_usual(&d, shapes);
        if (d.in >= d.in_end || d.out >= d.out_end)
            return d.in == d.in_end && d.out == d.out_end;
        if (!decode_one(&d))
            return false;
    }
}
