/* What every cmocka test includes. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"

/* Both expect a pq_error named `err` in scope, which `call` fills. */
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != PQ_OK)                                                                       \
            fail_msg("%s: %s", #call, err.message);                                                \
    } while (0)

#define assert_fails(call, expected_status, words)                                                 \
    do {                                                                                           \
        assert_int_equal((call), (expected_status));                                               \
        if (!strstr(err.message, (words)))                                                         \
            fail_msg("\"%s\" does not say \"%s\"", err.message, (words));                          \
    } while (0)

/* SplitMix64, for seeded property tests. */
static inline uint64_t test_random(uint64_t *seed)
{
    uint64_t z = (*seed += 0x9E3779B97F4A7C15U);
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31);
}
