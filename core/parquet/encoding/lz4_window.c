/* LZ4's block format, which its library decodes only whole. A sequence is a token with two lengths,
 * literal bytes, and a copy with a distance of two bytes. A length of 15 goes on in further bytes,
 * for as long as those are 255. The last sequence has no copy. */
#include "parquet/encoding/window.h"

enum { TOKEN, LITERAL_LENGTH, DISTANCE_LOW, DISTANCE_HIGH, COPY_LENGTH };
enum { GOES_ON = 15, LEAST_COPY = 4, MARGIN = 48 };

/* Sequences with short lengths, while both buffers have a margin left. */
static void decode_usual(pq_window *window, pq_bytes *in)
{
    const uint8_t *at = in->data, *in_end = at + in->size;
    uint8_t *out = window->out;
    while (in_end - at > MARGIN && window->end - out > MARGIN) {
        size_t literal = *at >> 4, copy = *at & GOES_ON;
        size_t distance = pq_load32(at + 1 + literal) & 0xFFFF;
        if (literal == GOES_ON || copy == GOES_ON ||
            distance - 1 >= (size_t)(out - window->start) + literal)
            break;
        pq_move_block(out, at + 1);
        pq_copy_back(out + literal, distance, copy + LEAST_COPY);
        out += literal + copy + LEAST_COPY;
        at += literal + 3;
    }
    *in = (pq_bytes){at, (size_t)(in_end - at)};
    window->out = out;
}

static void take_byte(pq_window *window, unsigned byte)
{
    bool goes_on = byte == UINT8_MAX;
    switch (window->phase) {
    case TOKEN:
        window->token = byte;
        window->length = byte >> 4;
        goes_on = window->length == GOES_ON;
        break;
    case DISTANCE_LOW:
        window->distance = byte;
        window->phase = DISTANCE_HIGH;
        return;
    case DISTANCE_HIGH:
        window->distance |= byte << 8;
        window->length = (window->token & GOES_ON) + LEAST_COPY;
        goes_on = (window->token & GOES_ON) == GOES_ON;
        break;
    default: window->length += byte;
    }
    bool literal = window->phase <= LITERAL_LENGTH;
    if (goes_on) {
        window->phase = literal ? LITERAL_LENGTH : COPY_LENGTH;
    } else {
        *(literal ? &window->literal_bytes : &window->copy_bytes) = window->length;
        window->phase = literal ? DISTANCE_LOW : TOKEN;
    }
}

bool pq_lz4_fill(pq_window *window, pq_bytes *in)
{
    for (uint64_t byte; pq_window_drain(window, in);) {
        if (window->phase == TOKEN)
            decode_usual(window, in);
        if (pq_take_uint(in, 1, &byte))
            take_byte(window, (unsigned)byte);
    }
    return window->phase == DISTANCE_LOW && !window->literal_bytes;
}
