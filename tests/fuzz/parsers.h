/* A fuzz target for several parsers of text, among which the input's first byte chooses. */
#pragma once

#include "fuzz.h"

typedef struct {
    bool (*parse)(pq_bytes text, pq_error *err);
    const char *seed;
} fuzz_parser;

/* Defines the target from an array of those. */
#define FUZZ_PARSERS(parsers)                                                                      \
    bool fuzz_one(pq_bytes input)                                                                  \
    {                                                                                              \
        uint64_t choice;                                                                           \
        return pq_take_uint(&input, 1, &choice) &&                                                 \
               (parsers)[choice % PQ_COUNT(parsers)].parse(input, &(pq_error){0});                 \
    }                                                                                              \
                                                                                                   \
    void fuzz_seeds(fuzz_sink *sink)                                                               \
    {                                                                                              \
        for (size_t choice = 0; choice < PQ_COUNT(parsers); choice++) {                            \
            PQ_AUTO_BUFFER pq_buffer input = {0};                                                  \
            pq_buffer_add_byte(&input, (uint8_t)choice);                                           \
            pq_buffer_add_text(&input, (parsers)[choice].seed);                                    \
            sink(pq_buffer_bytes(&input));                                                         \
        }                                                                                          \
    }
