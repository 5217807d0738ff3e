/* Sizes, times and counts as people type them. Case and spaces around the unit do not matter. Each
 * gives false for text that is not such a quantity, or is too large. */
#pragma once

#include "base/bytes.h"

/* 4096, 256K, 1.5GB, 64 MiB. Every unit is a power of 1024. */
bool pq_parse_size(const char *text, uint64_t *bytes);

/* 30, 0.5, 200ms, 10s, 5m, 1h, 1d. */
bool pq_parse_seconds(const char *text, double *seconds);

bool pq_parse_count(const char *text, uint64_t *count);
