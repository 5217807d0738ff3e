/* The kernels of floats: the shortest digits that read back, laid out as Python's repr. */
#include "text/float16.h"
#include "text/kernel.h"
#include "text/shortest_usual.h"

/* A number's 17 digits, padded on the right with zeros, as text in registers. */
typedef struct {
    uint8_t first;
    unsigned __int128 rest;
    int count; /* without the zeros at the end */
    int point; /* how many digits come before the point: 0 for 0.5, and -1 for 0.05 */
} digit_string;

/* How many of eight digits are left without the zeros at their end. */
PQ_INLINE int significant(uint64_t text)
{
    /* No digit reaches the top bit, so the shift loses nothing, and zero needs no branch. */
    return (70 - __builtin_clzll((text ^ PQ_ASCII_ZEROS) << 1 | 1)) / 8;
}

PQ_INLINE digit_string spell_padded(uint64_t padded, int point)
{
    uint32_t nine = (uint32_t)(padded / PQ_E8);
    uint64_t middle = pq_eight_digits(nine % PQ_E8), last = pq_eight_digits(padded % PQ_E8);
    return (digit_string){
        .first = (uint8_t)('0' + nine / PQ_E8),
        .rest = (unsigned __int128)last << 64 | middle,
        .count = last != PQ_ASCII_ZEROS ? 9 + significant(last) : 1 + significant(middle),
        .point = point,
    };
}

PQ_INLINE digit_string spell(pq_shortest number)
{
    unsigned count = pq_digit_count(number.digits);
    return spell_padded(number.digits * pq_powers_of_ten[17 - count], (int)count + number.exponent);
}

/* For up to nine digits. */
PQ_INLINE digit_string spell_short(pq_shortest number)
{
    unsigned count = pq_digit_count(number.digits);
    uint32_t nine = (uint32_t)(number.digits * pq_powers_of_ten[9 - count]);
    uint64_t middle = pq_eight_digits(nine % PQ_E8);
    return (digit_string){
        .first = (uint8_t)('0' + nine / PQ_E8),
        .rest = (unsigned __int128)PQ_ASCII_ZEROS << 64 | middle,
        .count = 1 + significant(middle),
        .point = (int)count + number.exponent,
    };
}

PQ_INLINE void store128(uint8_t *at, unsigned __int128 text)
{
    pq_store64(at, (uint64_t)text);
    pq_store64(at + 8, (uint64_t)(text >> 64));
}

PQ_INLINE uint8_t *put_scientific(uint8_t *at, digit_string digits)
{
    int exponent = digits.point - 1;
    uint32_t magnitude = (uint32_t)pq_magnitude(exponent);
    at = pq_put_byte_if(pq_put_byte(at, digits.first), '.', digits.count > 1);
    store128(at, digits.rest);
    at = pq_put_byte(pq_put_byte(at + digits.count - 1, 'e'), exponent < 0 ? '-' : '+');
    return pq_put_few_digits(at, magnitude, magnitude < 100 ? 2 : 3);
}

PQ_INLINE uint8_t *put_spelled(uint8_t *at, digit_string digits)
{
    if (digits.point < -3 || digits.point > 16)
        return put_scientific(at, digits);
    if (digits.point <= 0) {
        pq_store64(at, pq_load64("0.000000"));
        at += 2 - digits.point;
        store128(pq_put_byte(at, digits.first), digits.rest);
        return at + digits.count;
    }
    store128(pq_put_byte(at, digits.first), digits.rest);
    store128(pq_put_byte(at + digits.point, '.'), digits.rest >> 8 * (digits.point - 1));
    return at + 1 + PQ_MAX(digits.count, digits.point + 1);
}

/* Zero, infinity or NaN. */
PQ_INLINE uint8_t *put_special(uint8_t *at, const pq_cell_style *style, double value)
{
    static const char words[][8] = {"0.0", "NaN", {'I', 'n', 'f', 'i', 'n', 'i', 't', 'y'}};
    bool quoted = style->json && value != 0;
    at = pq_put_byte_if(at, '"', quoted);
    at = pq_put_byte_if(at, '-', signbit(value) && !isnan(value));
    memcpy(at, words[isinf(value) ? 2 : value != 0], sizeof words[0]);
    return pq_put_byte_if(at + (isinf(value) ? 8 : 3), '"', quoted);
}

/* Prices and measurements have few decimals. Two decimals of up to 15 digits are never the same
 * double, so one that reads back, as this division does, is the shortest. */
PQ_INLINE bool in_ten_thousandths(double magnitude, uint64_t *out)
{
    if (!(magnitude < 1e11))
        return false;
    int64_t scaled = (int64_t)(magnitude * PQ_E4 + 0.5); // NOLINT(bugprone-incorrect-roundings)
    *out = (uint64_t)scaled;
    return (double)scaled / PQ_E4 == magnitude;
}

PQ_INLINE uint8_t *put_ten_thousandths(uint8_t *at, uint64_t scaled)
{
    uint64_t decimals = pq_four_digits(scaled % PQ_E4) | PQ_ASCII_ZEROS;
    at = pq_put_byte(pq_put_unsigned(at, scaled / PQ_E4), '.');
    pq_store64(at, decimals);
    return at + significant(decimals | 1);
}

PQ_INLINE uint8_t *put_double(uint8_t *at, pq_cell_style *style, const uint8_t *value)
{
    double number;
    memcpy(&number, value, sizeof number);
    uint64_t scaled;
    if (in_ten_thousandths(fabs(number), &scaled))
        return put_ten_thousandths(pq_put_byte_if(at, '-', signbit(number)), scaled);
    if (!isfinite(number))
        return put_special(at, style, number);
    at = pq_put_byte_if(at, '-', signbit(number));
    pq_shortest found;
    if (!pq_shortest_usual(pq_load64(value), 52, 1023, &found))
        return put_spelled(at, spell(pq_shortest_double(number)));
    bool has_17 = found.digits >= (uint64_t)PQ_E8 * PQ_E8; /* or else 16 */
    return put_spelled(at, spell_padded(pq_either(has_17, found.digits, found.digits * 10),
                                        16 + has_17 + found.exponent));
}

PQ_INLINE uint8_t *put_float(uint8_t *at, pq_cell_style *style, const uint8_t *value)
{
    float number;
    memcpy(&number, value, sizeof number);
    if (number == 0 || !isfinite(number))
        return put_special(at, style, number);
    pq_shortest found;
    if (!pq_shortest_usual(pq_load32(value), 23, 127, &found))
        found = pq_shortest_float(number);
    return put_spelled(pq_put_byte_if(at, '-', signbit(number)), spell_short(found));
}

/* Tries ever finer powers of ten, until a multiple of one rounds to this value. Everything counts
 * in units of 2^-26, a quarter of the finest spacing, so it is exact. */
static pq_shortest shortest_float16(uint16_t half)
{
    unsigned exponent = half >> 10 & 31, fraction = half & 1023;
    uint64_t above = UINT64_C(1) << PQ_MAX(exponent, 1); /* half of the way to the next value */
    uint64_t below = fraction == 0 && exponent > 1 ? above / 2 : above;
    uint64_t value = (exponent ? fraction + 1024 : fraction) * 2 * above;
    unsigned wins_ties = fraction % 2 == 0;
    uint64_t step = (uint64_t)PQ_E4 << 26;
    for (int power = 4;; power--) {
        uint64_t digits = value / step, down = value % step, up = step - down;
        bool down_fits = down < below + wins_ties, up_fits = up < above + wins_ties;
        if (down_fits && (!up_fits || down < up + (digits % 2 == 0)))
            return (pq_shortest){digits, power};
        if (up_fits)
            return (pq_shortest){digits + 1, power};
        if (power > 0) {
            step /= 10;
        } else {
            value *= 10;
            above *= 10;
            below *= 10;
        }
    }
}

PQ_INLINE uint8_t *put_float16(uint8_t *at, pq_cell_style *style, const uint8_t *value)
{
    uint16_t half = (uint16_t)(value[0] | value[1] << 8);
    float number = pq_float16_to_float(half);
    if (number == 0 || !isfinite(number))
        return put_special(at, style, number);
    return put_spelled(pq_put_byte_if(at, '-', number < 0), spell_short(shortest_float16(half)));
}

PQ_DEFINE_KERNEL(pq_render_float16, put_float16, 2)
PQ_DEFINE_KERNEL(pq_render_float, put_float, 4)
PQ_DEFINE_KERNEL(pq_render_double, put_double, 8)
