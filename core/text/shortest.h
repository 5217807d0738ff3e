/* The shortest decimal that reads back as a float, from the Dragonbox library. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* digits * 10^exponent. The digits may end in zeros. */
typedef struct {
    uint64_t digits;
    int exponent;
} pq_shortest;

/* The value is finite and not zero. Its sign is ignored. */
pq_shortest pq_shortest_double(double value);
pq_shortest pq_shortest_float(float value);

#ifdef __cplusplus
}
#endif
