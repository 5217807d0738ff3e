/* Keeping the disk cache within its capacity, for any number of processes at once. */
#pragma once

#include <sys/stat.h>

#include "base/bytes.h"

/* Accounts for bytes that are about to be written into one of the subdirectories of `root`, and
 * removes the least recently used files, and the subdirectories that this empties, if there is no
 * room. False if they should not be written. */
bool pq_cache_space_claim(const char *root, uint64_t capacity_bytes, uint64_t file_bytes);

/* The bytes that a file or a directory takes, in whole blocks. */
uint64_t pq_cache_space_of(const struct stat *status);
