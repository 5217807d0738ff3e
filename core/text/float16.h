/* IEEE 754 half precision: a sign, 5 bits of exponent and 10 of fraction. */
#pragma once

#include <math.h>
#include <stdint.h>

/* Exact. */
static inline float pq_float16_to_float(uint16_t half)
{
    int exponent = half >> 10 & 31, fraction = half & 1023;
    float magnitude = fraction ? NAN : INFINITY;
    if (exponent == 0)
        magnitude = (float)fraction * 0x1p-24F;
    else if (exponent < 31)
        magnitude = (float)(fraction + 1024) * 0x1p-25F * (float)(1 << exponent);
    return half >> 15 ? -magnitude : magnitude;
}

/* Rounds to the nearest, ties to even. From 65520 up, that is infinity. */
static inline uint16_t pq_float16_from_double(double value)
{
    unsigned sign = signbit(value) ? 0x8000 : 0;
    double magnitude = fabs(value);
    if (!(magnitude < 65520))
        return (uint16_t)(sign | (isnan(value) ? 0x7E00 : 0x7C00));
    int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
    unsigned steps = (unsigned)rint(ldexp(magnitude, 10 - exponent));
    /* The leading 1 in `steps` completes the exponent's bias, and a carry raises it. */
    return (uint16_t)(sign | (((unsigned)(exponent + 14) << 10) + steps));
}
