/* Keeping the disk cache within its capacity, for any number of processes at once. */
#pragma once

#include "base/bytes.h"

/* Accounts for a file that is about to be written into one of the subdirectories of `root`, and
 * removes the least recently used if there is no room. False if it should not be written. */
bool pq_cache_space_claim(const char *root, uint64_t capacity_bytes, uint64_t file_bytes);
