#include "sort/exact_sum.h"

#include "query/order.h"
#include "text/float16.h"

/* Bit 0 of the words stands for 2^-1088: under the least double, and a whole number of words. */
enum { FRACTION_WORDS = 17, FRACTION_BITS = 64 * FRACTION_WORDS, WIDEST_DECIMAL = 76 };

bool pq_type_can_be_summed(const pq_type *type)
{
    return pq_type_is_integer(type) || pq_type_is_int128(type) || pq_type_is_float(type) ||
           type->kind == PQ_KIND_BOOLEAN ||
           (type->kind == PQ_KIND_DECIMAL && type->precision <= WIDEST_DECIMAL);
}

double pq_float_value(pq_bytes value)
{
    union {
        uint16_t half;
        float single;
        double whole;
    } stored;
    memcpy(&stored, value.data, value.size);
    return value.size == 2   ? pq_float16_to_float(stored.half)
           : value.size == 4 ? stored.single
                             : stored.whole;
}

size_t pq_terms_of_value(const pq_type *type, pq_bytes value, pq_partial_sum out[PQ_MOST_TERMS])
{
    if (pq_type_is_float(type) ||
        (type->physical != PQ_BYTE_ARRAY && type->physical != PQ_FIXED_LEN_BYTE_ARRAY)) {
        out[0] = pq_type_is_float(type) ? pq_partial_of_double(pq_float_value(value))
                                        : pq_partial_of_integer(pq_value_rank(type, value));
        return 1;
    }
    uint64_t words[PQ_MOST_TERMS] = {0};
    uint8_t *bytes = (uint8_t *)words;
    size_t size = PQ_MIN(value.size, sizeof words), count = PQ_MAX((size + 7) / 8, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = value.data[pq_type_is_int128(type) ? i : value.size - 1 - i];
    bool is_negative = size && bytes[size - 1] >= 0x80 && type->kind != PQ_KIND_UINT128;
    memset(bytes + size, is_negative ? 0xFF : 0, sizeof words - size);
    while (count > 1 && words[count - 1] == (is_negative ? UINT64_MAX : 0))
        count--;
    for (size_t i = 0; i < count; i++)
        out[i] = (pq_partial_sum){words[i], (int16_t)(64 * i), PQ_SUM_HAS_TERM};
    out[count - 1].mantissa -= (__int128)is_negative << 64;
    return count;
}

static void add_to_words(uint64_t *words, pq_partial_sum term)
{
    unsigned first = (unsigned)(term.exponent + FRACTION_BITS) / 64;
    unsigned shift = (unsigned)(term.exponent + FRACTION_BITS) % 64;
    uint64_t sign = term.mantissa < 0 ? UINT64_MAX : 0;
    unsigned __int128 low = (unsigned __int128)term.mantissa << shift, carry = 0;
    const uint64_t parts[] = {(uint64_t)low, (uint64_t)(low >> 64),
                              shift ? (uint64_t)(term.mantissa >> (128 - shift)) : sign};
    for (unsigned i = first; i < PQ_SUM_WORDS; i++, carry >>= 64) {
        carry += (unsigned __int128)words[i] + (i - first < 3 ? parts[i - first] : sign);
        words[i] = (uint64_t)carry;
    }
}

void pq_exact_sum_add(pq_exact_sum *sum, pq_partial_sum term)
{
    if (pq_partial_add(&sum->small, term))
        return;
    if (!sum->is_large)
        memset(sum->words, 0, sizeof sum->words);
    sum->is_large = true;
    add_to_words(sum->words, sum->small);
    term.flags |= sum->small.flags;
    sum->small = term;
}

static void negate(uint64_t *words, size_t count)
{
    bool carry = true;
    for (size_t i = 0; i < count; i++) {
        words[i] = ~words[i] + carry;
        carry &= !words[i];
    }
}

/* Gives whether the sum is negative. */
static bool find_magnitude(const pq_exact_sum *sum, uint64_t words[PQ_SUM_WORDS])
{
    for (size_t i = 0; i < PQ_SUM_WORDS; i++)
        words[i] = sum->is_large ? sum->words[i] : 0;
    add_to_words(words, sum->small);
    bool is_negative = words[PQ_SUM_WORDS - 1] >> 63;
    if (is_negative)
        negate(words, PQ_SUM_WORDS);
    return is_negative;
}

/* The highest 128 bits of a number, and whether any below them is set. */
typedef struct {
    unsigned __int128 bits;
    int exponent;
    bool has_more;
} leading;

static leading shifted_up(leading number)
{
    uint64_t high = (uint64_t)(number.bits >> 64), low = (uint64_t)number.bits;
    int shift = high ? __builtin_clzll(high) : low ? 64 + __builtin_clzll(low) : 0;
    return (leading){number.bits << shift, number.exponent - shift, number.has_more};
}

static leading leading_of(const pq_exact_sum *sum, bool *is_negative)
{
    if (!sum->is_large) {
        unsigned __int128 bits = (unsigned __int128)sum->small.mantissa;
        *is_negative = sum->small.mantissa < 0;
        return shifted_up((leading){*is_negative ? 0 - bits : bits, sum->small.exponent, false});
    }
    uint64_t words[PQ_SUM_WORDS];
    *is_negative = find_magnitude(sum, words);
    size_t top = PQ_SUM_WORDS - 1;
    while (top > 2 && !words[top])
        top--;
    int exponent = 64 * ((int)top - 1) - FRACTION_BITS;
    leading two = {(unsigned __int128)words[top] << 64 | words[top - 1], exponent, false};
    if (!words[top])
        return shifted_up((leading){two.bits << 64 | words[0], exponent - 64, false});

    leading number = shifted_up(two);
    unsigned __int128 next = (unsigned __int128)words[top - 2] << (exponent - number.exponent);
    number.bits |= next >> 64;
    number.has_more = (uint64_t)next != 0;
    for (size_t i = 0; i + 2 < top; i++)
        number.has_more |= words[i] != 0;
    return number;
}

/* The quotient has at least 64 good bits, so what it lacks can only break a tie. */
static leading divided(leading number, uint64_t divisor)
{
    if (divisor == 1)
        return number;
    return shifted_up((leading){number.bits / divisor, number.exponent,
                                number.has_more || number.bits % divisor});
}

double pq_exact_sum_divided(const pq_exact_sum *sum, uint64_t count, const pq_type *terms)
{
    uint8_t flags = sum->small.flags & ~PQ_SUM_HAS_TERM;
    if (flags)
        return flags == PQ_SUM_HAS_INFINITY         ? INFINITY
               : flags == PQ_SUM_HAS_MINUS_INFINITY ? -INFINITY
                                                    : NAN;
    bool is_negative;
    leading number = leading_of(sum, &is_negative);
    uint64_t divisor = count;
    for (int32_t places = terms->kind == PQ_KIND_DECIMAL ? terms->scale : 0; places > 0; places--) {
        if (divisor > UINT64_MAX / 10) {
            number = divided(number, divisor);
            divisor = 1;
        }
        divisor *= 10;
    }
    number = divided(number, divisor);
    double magnitude = ldexp((double)(number.bits | number.has_more), number.exponent);
    return is_negative ? -magnitude : magnitude;
}

static bool has_at_most_digits(const uint64_t *magnitude, size_t count, int32_t digits)
{
    uint64_t bound[PQ_MOST_TERMS] = {1};
    for (; digits; digits--) {
        unsigned __int128 carry = 0;
        for (size_t i = 0; i < PQ_COUNT(bound); i++, carry >>= 64)
            bound[i] = (uint64_t)(carry += (unsigned __int128)bound[i] * 10);
    }
    while (count--) {
        uint64_t word = count < PQ_COUNT(bound) ? bound[count] : 0;
        if (magnitude[count] != word)
            return magnitude[count] < word;
    }
    return false;
}

bool pq_exact_sum_as_decimal(const pq_exact_sum *sum, const pq_type *type, uint8_t *out)
{
    enum { SURELY_FITS_BITS = 120 }; /* in the 38 digits of the narrowest sum */
    __int128 small = sum->small.mantissa;
    uint64_t words[PQ_SUM_WORDS], *whole = words + FRACTION_WORDS;
    if (!sum->is_large && !sum->small.exponent && small >> SURELY_FITS_BITS == small >> 127) {
        memcpy(whole, &small, sizeof small);
        whole[2] = whole[3] = small < 0 ? UINT64_MAX : 0;
    } else {
        bool is_negative = find_magnitude(sum, words);
        if (!has_at_most_digits(whole, PQ_SUM_WORDS - FRACTION_WORDS, type->precision))
            return false;
        if (is_negative)
            negate(whole, PQ_MOST_TERMS);
    }
    for (size_t i = 0; i < type->width; i++)
        out[i] = ((const uint8_t *)whole)[type->width - 1 - i];
    return true;
}
