#include "writer/encode.h"

#include "parquet/thrift_writer.h"

/* For kernels that are compiled once for each constant width. */
#define SPECIALISED static inline __attribute__((always_inline))

enum {
    GROUP = 8,              /* values that are packed together */
    MAX_PACKED_GROUPS = 63, /* so a run's header is one byte; some readers buffer a whole run */
    MINIBLOCK = 32,
    MINIBLOCKS = 4,
    BLOCK = MINIBLOCK * MINIBLOCKS,
};

unsigned pq_bit_width(uint64_t greatest)
{
    return greatest ? 64 - (unsigned)__builtin_clzll(greatest) : 0;
}

SPECIALISED uint64_t load(const void *values, size_t size, size_t index)
{
    uint64_t value = 0;
    memcpy(&value, (const uint8_t *)values + index * size, size);
    return value;
}

/* Packs from the least significant bit, and pads with zeros to `padded` values. */
SPECIALISED void pack(const void *values, size_t size, size_t count, size_t padded, unsigned width,
                      pq_buffer *out)
{
    size_t bytes = (padded * width + 7) / 8;
    uint8_t *at = pq_buffer_extend(out, bytes);
    const uint8_t *end = at + bytes;
    uint64_t word = 0;
    unsigned bits = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = load(values, size, i);
        word |= value << bits;
        bits += width;
        if (bits >= 64) {
            memcpy(at, &word, sizeof word);
            at += sizeof word;
            bits -= 64;
            word = bits ? value >> (width - bits) : 0;
        }
    }
    for (; at < end; word >>= 8)
        *at++ = (uint8_t)word;
}

SPECIALISED size_t run_length(const void *values, size_t size, size_t start, size_t count)
{
    const uint8_t *bytes = values;
    size_t at = (start + 1) * size;
    size_t end = count * size;
    for (; at + 8 <= end; at += 8) {
        uint64_t changes = pq_load64(bytes + at) ^ pq_load64(bytes + at - size);
        if (changes)
            return (at + (size_t)__builtin_ctzll(changes) / 8) / size - start;
    }
    while (at < end && bytes[at] == bytes[at - size])
        at++;
    return at / size - start;
}

SPECIALISED void add_packed_runs(const void *values, size_t size, size_t start, size_t end,
                                 unsigned width, pq_buffer *out)
{
    while (start < end) {
        size_t count = PQ_MIN(end - start, (size_t)MAX_PACKED_GROUPS * GROUP);
        size_t groups = (count + GROUP - 1) / GROUP;
        pq_buffer_add_varint(out, groups << 1 | 1);
        pack((const uint8_t *)values + start * size, size, count, groups * GROUP, width, out);
        start += count;
    }
}

/* Only the last packed run may be padded, so a repeat can start only after whole groups. Short
 * repeats stay packed: they would save a byte or two, and cost the codec and the reader more. */
SPECIALISED void encode_runs(const void *values, size_t size, size_t count, unsigned width,
                             pq_buffer *out)
{
    size_t worthwhile = PQ_MAX(GROUP, 64 / width);
    size_t packed_from = 0;
    for (size_t at = 0; at < count;) {
        size_t length = run_length(values, size, at, count);
        if (length < worthwhile && length != count - packed_from) {
            at += GROUP;
            continue;
        }
        add_packed_runs(values, size, packed_from, at, width, out);
        uint64_t value = load(values, size, at);
        pq_buffer_add_varint(out, length << 1);
        pq_buffer_add(out, &value, (width + 7) / 8);
        at += length;
        packed_from = at;
    }
    add_packed_runs(values, size, packed_from, count, width, out);
}

void pq_encode_runs(const uint32_t *values, size_t count, unsigned width, pq_buffer *out)
{
    encode_runs(values, sizeof *values, count, width, out);
}

void pq_encode_levels(pq_bytes levels, uint8_t greatest, pq_buffer *out)
{
    uint32_t length;
    pq_buffer_extend(out, sizeof length);
    size_t start = out->size;
    encode_runs(levels.data, 1, levels.size, pq_bit_width(greatest | 1U), out);
    length = (uint32_t)(out->size - start);
    memcpy(out->data + start - sizeof length, &length, sizeof length);
}

void pq_encode_booleans(pq_bytes values, pq_buffer *out)
{
    pack(values.data, 1, values.size, values.size, 1, out);
}

SPECIALISED int64_t to_signed(uint64_t value, size_t width)
{
    return width == 4 ? (int32_t)(uint32_t)value : (int64_t)value;
}

/* Deltas wrap in the values' own width, since readers refuse 33 bits for an INT32. */
SPECIALISED void add_delta_block(const uint8_t *previous, size_t width, size_t count,
                                 pq_buffer *out)
{
    uint64_t deltas[BLOCK];
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        int64_t delta = to_signed(load(previous, width, i + 1) - load(previous, width, i), width);
        least = PQ_MIN(least, delta);
        deltas[i] = (uint64_t)delta;
    }
    uint64_t used[MINIBLOCKS] = {0};
    for (size_t first = 0; first < count; first += MINIBLOCK) {
        uint64_t bits = 0;
        for (size_t i = first; i < PQ_MIN(count, first + MINIBLOCK); i++) {
            deltas[i] -= (uint64_t)least;
            bits |= deltas[i];
        }
        used[first / MINIBLOCK] = bits;
    }
    pq_buffer_add_zigzag(out, least);
    for (size_t i = 0; i < MINIBLOCKS; i++)
        pq_buffer_add_byte(out, (uint8_t)pq_bit_width(used[i]));
    for (size_t first = 0; first < count; first += MINIBLOCK)
        if (used[first / MINIBLOCK])
            pack(deltas + first, sizeof *deltas, PQ_MIN(count - first, MINIBLOCK), MINIBLOCK,
                 pq_bit_width(used[first / MINIBLOCK]), out);
}

SPECIALISED void encode_delta(pq_bytes values, size_t width, pq_buffer *out)
{
    size_t count = values.size / width;
    pq_buffer_add_varint(out, BLOCK);
    pq_buffer_add_varint(out, MINIBLOCKS);
    pq_buffer_add_varint(out, count);
    pq_buffer_add_zigzag(out, count ? to_signed(load(values.data, width, 0), width) : 0);
    for (size_t i = 1; i < count; i += BLOCK)
        add_delta_block(values.data + (i - 1) * width, width, PQ_MIN(count - i, BLOCK), out);
}

void pq_encode_delta(pq_bytes values, size_t width, pq_buffer *out)
{
    if (width == 4)
        encode_delta(values, 4, out);
    else
        encode_delta(values, 8, out);
}

SPECIALISED void encode_split(pq_bytes values, size_t width, uint8_t *restrict out)
{
    size_t count = values.size / width;
    for (size_t byte = 0; byte < width; byte++)
        for (size_t i = 0; i < count; i++)
            out[byte * count + i] = values.data[i * width + byte];
}

void pq_encode_split(pq_bytes values, size_t width, pq_buffer *out)
{
    if (width == 4)
        encode_split(values, 4, pq_buffer_extend(out, values.size));
    else
        encode_split(values, 8, pq_buffer_extend(out, values.size));
}
