/* An element is a tag, then either literal bytes or how far back to copy from. Most are a few bytes
 * long, and which kind comes next is unpredictable, so the usual ones share one short path:
 * choose a source, and move a whole block, which the slack allows. */
#include "parquet/encoding/snappy.h"

#include "parquet/encoding/lz_output.h"

enum { LITERAL, NEAR_COPY, COPY, FAR_COPY };
enum { LONGEST_SHORT_LITERAL = 60, TAGS = 256 };

typedef struct {
    const uint8_t *in, *in_end;
    uint8_t *start, *out, *out_end;
} decoder;

/* Takes an element's tag, and the length or distance that follows it. */
static inline bool take_element(pq_bytes *in, bool *is_literal, uint64_t *length,
                                uint64_t *distance)
{
    unsigned tag = *in->data, kind = tag & 3;
    pq_bytes rest = {in->data + 1, in->size - 1};
    *is_literal = kind == LITERAL;
    *length = (tag >> 2) + 1;
    if (kind != LITERAL && !pq_take_uint(&rest, 1U << (kind - 1), distance))
        return false;
    if (kind == NEAR_COPY) {
        *length = (tag >> 2 & 7) + 4;
        *distance |= tag >> 5 << 8;
    } else if (kind == LITERAL && *length > LONGEST_SHORT_LITERAL) {
        if (!pq_take_uint(&rest, *length - LONGEST_SHORT_LITERAL, length))
            return false;
        ++*length;
    }
    *in = rest;
    return true;
}

/* Any element, with every check. */
static bool decode_one(decoder *d)
{
    pq_bytes in = {d->in, (size_t)(d->in_end - d->in)}, literal;
    bool is_literal;
    uint64_t length, distance = 0;
    if (!take_element(&in, &is_literal, &length, &distance) ||
        length > (size_t)(d->out_end - d->out))
        return false;
    if (is_literal && pq_take(&in, length, &literal))
        memcpy(d->out, literal.data, length);
    else if (!is_literal && distance - 1 < (size_t)(d->out - d->start))
        pq_copy_back(d->out, distance, length);
    else
        return false;
    d->in = in.data;
    d->out += length;
    return true;
}

/* Elements that fit a block and do not overlap themselves, until either buffer is used up. One that
 * overruns its buffer stays within the slack, and the caller sees that it did. */
static inline void decode_usual(decoder *d, const uint16_t *shapes)
{
    static const uint16_t distance_masks[4] = {[NEAR_COPY] = 0xFF, [COPY] = 0xFFFF};
    const uint8_t *in = d->in;
    uint8_t *out = d->out;
    for (size_t tag = *in; in < d->in_end && out < d->out_end;) {
        size_t kind = tag & 3, length = shapes[tag] & 0xFF;
        size_t distance = (pq_load32(in + 1) & distance_masks[kind]) | (shapes[tag] & 0xFF00);
        size_t reach = kind ? distance : length;
        if (reach < length || length > PQ_MOVE_BYTES || distance > (size_t)(out - d->start))
            break;
        pq_move_block(out, kind ? out - distance : in + 1);
        out += length;
        size_t if_literal = (tag >> 2) + 2, if_copy = kind + 1;
        in += kind ? if_copy : if_literal;
        tag = *in;
    }
    d->in = in;
    d->out = out;
}

/* For each tag: its length, and above that what it adds to the distance. */
static void find_shapes(uint16_t *shapes)
{
    for (unsigned tag = 0; tag < TAGS; tag++)
        shapes[tag] = (tag & 3) == FAR_COPY    ? UINT8_MAX
                      : (tag & 3) == NEAR_COPY ? (tag >> 2 & 7) + 4 + (tag >> 5 << 8)
                                               : (tag >> 2) + 1;
}

bool pq_snappy_decode(pq_bytes in, uint8_t *out, size_t size)
{
    uint64_t stated;
    if (!pq_take_varint(&in, &stated) || stated != size)
        return false;
    uint16_t shapes[TAGS];
    find_shapes(shapes);
    decoder d = {in.data, in.data + in.size, out, out, out + size};
    for (;;) {
        decode_usual(&d, shapes);
        if (d.in >= d.in_end || d.out >= d.out_end)
            return d.in == d.in_end && d.out == d.out_end;
        if (!decode_one(&d))
            return false;
    }
}

bool pq_snappy_fill(pq_lz_output *output, pq_bytes *in)
{
    enum { MARGIN = 2 * PQ_MOVE_BYTES }; /* so that decode_usual() overruns neither buffer */
    uint16_t shapes[TAGS];
    find_shapes(shapes);
    while (pq_lz_output_drain(output, in)) {
        if (in->size > MARGIN && output->end - output->out > MARGIN) {
            const uint8_t *in_end = in->data + in->size;
            decoder d = {in->data, in_end - MARGIN, output->start, output->out,
                         output->end - MARGIN};
            decode_usual(&d, shapes);
            *in = (pq_bytes){d.in, (size_t)(in_end - d.in)};
            output->out = d.out;
        }
        bool is_literal;
        uint64_t length;
        if (!take_element(in, &is_literal, &length, &output->distance))
            return false;
        *(is_literal ? &output->literal_bytes : &output->copy_bytes) = length;
    }
    return !output->literal_bytes && !output->copy_bytes;
}
