/* The bytes of a file in the disk cache: the value, then a checksum of it and of the file's
 * name. */
#pragma once

#include "base/bytes.h"

enum { PQ_CHECKSUM_BYTES = 16 };

void pq_cache_entry_checksum(const char *name, pq_bytes value, uint8_t checksum[PQ_CHECKSUM_BYTES]);

/* False if the file is damaged, cut short, or was written under another name. */
bool pq_cache_entry_open(const char *name, pq_bytes file, pq_bytes *value);
