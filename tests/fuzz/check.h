/* Assertions that abort, which is how libFuzzer learns of a fault. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"

#define FUZZ_CHECK(condition)                                                                      \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);                \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* Whether a call succeeded. If it did not, it must have said why. */
static inline bool fuzz_ok(pq_status status, const pq_error *err)
{
    FUZZ_CHECK(status == PQ_OK || (err->status == status && err->message[0]));
    return status == PQ_OK;
}
