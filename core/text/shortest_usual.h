/* The shortest digits of a float of usual size: a double from about 1e-9 to 1e15, or a float from
 * 1e-17 to 4e6. Its product with a power of ten fits 128 bits, so they are found exactly and with
 * no branch. The power chosen puts neighbouring floats between 1 and 10 apart. The nearest integer
 * then reads back, and so may one multiple of ten, which is shorter. */
#pragma once

#include "text/digits.h"
#include "text/shortest.h"

/* The compiler would branch, and guess wrong half of the time. */
PQ_INLINE uint64_t pq_either(bool condition, uint64_t if_so, uint64_t if_not)
{
    return if_not ^ ((if_so ^ if_not) & (0 - (uint64_t)condition));
}

/* False for any other value, and for a power of two, whose neighbour below is nearer. */
PQ_INLINE bool pq_shortest_usual(uint64_t bits, unsigned fraction_bits, unsigned bias,
                                 pq_shortest *out)
{
    uint64_t hidden_bit = UINT64_C(1) << fraction_bits, fraction = bits & (hidden_bit - 1);
    unsigned exponent = (unsigned)(bits >> fraction_bits) & (2 * bias + 1);
    unsigned twos = bias + fraction_bits - exponent; /* the spacing is 2^-twos */
    if (twos < 2 || twos > 83 || !fraction)
        return false;
    unsigned tens = (twos * 1233 >> 12) + 1, shift = twos - tens;

    /* These count in units of 2^-shift. The spacing is odd, so nothing lies just halfway. */
    uint64_t spacing = pq_powers_of_five[tens], one = UINT64_C(1) << shift;
    unsigned __int128 scaled = (unsigned __int128)(hidden_bit | fraction) * spacing;
    uint64_t whole = (uint64_t)(scaled >> (shift & 63)), part = (uint64_t)scaled & (one - 1);
    uint64_t ten_below = whole / 10 * 10, past_ten = (whole - ten_below) * one + part;

    uint64_t nearest = whole + (part + (whole & 1) > one / 2);
    bool down_fits = past_ten <= spacing / 2, up_fits = 10 * one - past_ten <= spacing / 2;
    out->digits = pq_either(down_fits | up_fits, ten_below + (uint64_t)10 * up_fits, nearest);
    out->exponent = -(int)tens;
    return true;
}
