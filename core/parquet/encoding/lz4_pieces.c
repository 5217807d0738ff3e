/* LZ4's block format, which its library decodes only whole. A sequence is a token with two lengths,
 * literal bytes, and a copy with a distance of two bytes. A length of 15 goes on in further bytes,
 * for as long as those are 255. The last sequence has no copy. */
#include "parquet/encoding/lz_output.h"

enum { TOKEN, LITERAL_LENGTH, DISTANCE_LOW, DISTANCE_HIGH, COPY_LENGTH };
enum { GOES_ON = 15, LEAST_COPY = 4, MARGIN = 48 };

/* Sequences with short lengths, while both buffers have a margin left. */
static void decode_usual(pq_lz_output *output, pq_bytes *in)
{
    const uint8_t *at = in->data, *in_end = at + in->size;
    uint8_t *out = output->out;
    while (in_end - at > MARGIN && output->end - out > MARGIN) {
        size_t literal = *at >> 4, copy = *at & GOES_ON;
        size_t distance = pq_load32(at + 1 + literal) & 0xFFFF;
        if (literal == GOES_ON || copy == GOES_ON ||
            distance - 1 >= (size_t)(out - output->start) + literal)
            break;
        pq_move_block(out, at + 1);
        pq_copy_back(out + literal, distance, copy + LEAST_COPY);
        out += literal + copy + LEAST_COPY;
        at += literal + 3;
    }
    *in = (pq_bytes){at, (size_t)(in_end - at)};
    output->out = out;
}

static void take_byte(pq_lz_output *output, unsigned byte)
{
    bool goes_on = byte == UINT8_MAX;
    switch (output->phase) {
    case TOKEN:
        output->token = byte;
        output->length = byte >> 4;
        goes_on = output->length == GOES_ON;
        break;
    case DISTANCE_LOW:
        output->distance = byte;
        output->phase = DISTANCE_HIGH;
        return;
    case DISTANCE_HIGH:
        output->distance |= byte << 8;
        output->length = (output->token & GOES_ON) + LEAST_COPY;
        goes_on = (output->token & GOES_ON) == GOES_ON;
        break;
    default: output->length += byte;
    }
    bool literal = output->phase <= LITERAL_LENGTH;
    if (goes_on) {
        output->phase = literal ? LITERAL_LENGTH : COPY_LENGTH;
    } else {
        *(literal ? &output->literal_bytes : &output->copy_bytes) = output->length;
        output->phase = literal ? DISTANCE_LOW : TOKEN;
    }
}

bool pq_lz4_fill(pq_lz_output *output, pq_bytes *in)
{
    for (uint64_t byte; pq_lz_output_drain(output, in);) {
        if (output->phase == TOKEN)
            decode_usual(output, in);
        if (pq_take_uint(in, 1, &byte))
            take_byte(output, (unsigned)byte);
    }
    return output->phase == DISTANCE_LOW && !output->literal_bytes;
}
