/* A fuzz target is one file that defines fuzz_one() and fuzz_seeds(), so that the layout of its
 * input is known in one place. It is linked with replay.c, as a test, or with libfuzzer.c. */
#pragma once

#include "fixtures.h"

/* Whether the input was accepted as sound. A fault is a crash, a leak, a hang or a failed check. */
bool fuzz_one(pq_bytes input);

/* Hands over sound inputs, made from the fixtures. */
typedef void fuzz_sink(pq_bytes seed);
void fuzz_seeds(fuzz_sink *sink);
