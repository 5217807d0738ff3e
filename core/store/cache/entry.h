/* The bytes of a file in the disk cache: the value, then a seal that ties it to the file's name. */
#pragma once

#include "base/bytes.h"

enum { PQ_SEAL_BYTES = 16 };

void pq_cache_entry_seal(const char *name, pq_bytes value, uint8_t seal[PQ_SEAL_BYTES]);

/* False if the file is damaged, cut short, or was written under another name. */
bool pq_cache_entry_open(const char *name, pq_bytes file, pq_bytes *value);
