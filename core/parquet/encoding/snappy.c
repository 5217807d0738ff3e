/* An element is a tag, then either literal bytes or how far back to copy from. Most are a few bytes
 * long, so the usual ones take a short path that moves a whole block, which the slack allows. */
#include "parquet/encoding/snappy.h"

#include "parquet/encoding/lz_output.h"

enum { LITERAL, NEAR_COPY, COPY, FAR_COPY };
enum { LONGEST_SHORT_LITERAL = 60, WORD_BYTES = 8 };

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

/* What the tag of a copy says. Its distance is `base` plus the bytes that follow, under `mask`.
 * That makes 0 for one that is longer than a block, or far. */
typedef struct {
    uint32_t mask;
    uint16_t base, length;
} shape;

/* The four tags whose upper six bits are `n`, by kind. */
#define SHAPES(n)                                                                                  \
    {0, 0, 0}, {0xFF, (n) / 8 << 8, (n) % 8 + 4}, {(n) < PQ_MOVE_BYTES ? 0xFFFF : 0, 0, (n) + 1},  \
    {                                                                                              \
        0, 0, (n) + 1                                                                              \
    }
#define SHAPES_4(n) SHAPES(n), SHAPES((n) + 1), SHAPES((n) + 2), SHAPES((n) + 3)
#define SHAPES_16(n) SHAPES_4(n), SHAPES_4((n) + 4), SHAPES_4((n) + 8), SHAPES_4((n) + 12)
static const shape shapes[256] = {SHAPES_16(0), SHAPES_16(16), SHAPES_16(32), SHAPES_16(48)};

/* The next two go on until either buffer is used up. An element that overruns its buffer stays
 * within the slack, and the caller sees that it did. */

/* Ids and times are words of which only the low bytes change: a short literal, and a copy of the
 * rest. To load what was only just stored would stall, so the last word stays in a register. */
static inline void decode_words(decoder *d)
{
    const uint8_t *in = d->in, *in_end = d->in_end;
    uint8_t *out = d->out, *out_end = d->out_end;
    if (out - d->start < WORD_BYTES)
        return;
    for (uint64_t word = pq_load64(out - WORD_BYTES); in < in_end && out < out_end;) {
        size_t fresh = (*in >> 2) + 1;
        if (*in % 4 != LITERAL || fresh > 4 ||
            (uint16_t)pq_load32(in + 1 + fresh) != (WORD_BYTES << 8 | (4 - fresh) << 2 | NEAR_COPY))
            break;
        uint64_t kept = UINT64_MAX << 8 * fresh;
        word = (word & kept) | (pq_load64(in + 1) & ~kept);
        memcpy(out, &word, sizeof word);
        out += sizeof word;
        in += fresh + 3;
    }
    d->in = in;
    d->out = out;
}

/* Elements that fit a block and do not overlap themselves. It stops at a copy from one word back,
 * after which decode_words() may apply. */
static inline void decode_usual(decoder *d)
{
    decode_words(d);
    const uint8_t *in = d->in, *in_end = d->in_end, *start = d->start;
    uint8_t *out = d->out, *out_end = d->out_end;
    for (size_t tag = *in; in < in_end && out < out_end;) {
        size_t kind = tag & 3;
        if (kind == LITERAL) {
            if (tag >> 2 >= PQ_MOVE_BYTES)
                break;
            pq_move_block(out, in + 1);
            out += (tag >> 2) + 1;
            in += (tag >> 2) + 2;
            tag = *in;
            continue;
        }
        const shape *copy = &shapes[tag];
        uint32_t after = pq_load32(in + 1);
        size_t distance = (after & copy->mask) + (size_t)copy->base;
        if (distance < copy->length || distance > (size_t)(out - start) || distance == WORD_BYTES)
            break;
        pq_move_block(out, out - distance);
        out += copy->length;
        in += kind + 1;
        tag = (uint8_t)(after >> 8 * kind); /* sooner than a load from `in` could give it */
    }
    d->in = in;
    d->out = out;
}

bool pq_snappy_decode(pq_bytes in, uint8_t *out, size_t size)
{
    uint64_t stated;
    if (!pq_take_varint(&in, &stated) || stated != size)
        return false;
    decoder d = {in.data, in.data + in.size, out, out, out + size};
    for (;;) {
        decode_usual(&d);
        if (d.in >= d.in_end || d.out >= d.out_end)
            return d.in == d.in_end && d.out == d.out_end;
        if (!decode_one(&d))
            return false;
    }
}

bool pq_snappy_fill(pq_lz_output *output, pq_bytes *in)
{
    enum { MARGIN = 2 * PQ_MOVE_BYTES }; /* so that decode_usual() overruns neither buffer */
    while (pq_lz_output_drain(output, in)) {
        if (in->size > MARGIN && output->end - output->out > MARGIN) {
            const uint8_t *in_end = in->data + in->size;
            decoder d = {in->data, in_end - MARGIN, output->start, output->out,
                         output->end - MARGIN};
            decode_usual(&d);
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
