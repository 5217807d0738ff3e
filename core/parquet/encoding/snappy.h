/* Snappy's block format, decoded here because Debian 12's library calls memmove for every element,
 * and takes twice as long: a sixth of the time of `cat data.csv`. The tests hold one to the other.
 */
#pragma once

#include "base/bytes.h"

/* Whether `in` made exactly `size` bytes. Both have PQ_SLACK after them. */
bool pq_snappy_decode(pq_bytes in, uint8_t *out, size_t size);
