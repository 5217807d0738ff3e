#include "store/cache/entry.h"

#include <xxhash.h>

void pq_cache_entry_checksum(const char *name, pq_bytes value, uint8_t checksum[PQ_CHECKSUM_BYTES])
{
    uint64_t seed = XXH3_64bits(name, strlen(name));
    XXH128_hash_t hash = XXH3_128bits_withSeed(value.data, value.size, seed);
    _Static_assert(sizeof hash == PQ_CHECKSUM_BYTES, "the checksum is the hash");
    memcpy(checksum, &hash, sizeof hash);
}

bool pq_cache_entry_open(const char *name, pq_bytes file, pq_bytes *value)
{
    if (file.size < PQ_CHECKSUM_BYTES || !pq_take(&file, file.size - PQ_CHECKSUM_BYTES, value))
        return false;
    uint8_t checksum[PQ_CHECKSUM_BYTES];
    pq_cache_entry_checksum(name, *value, checksum);
    return memcmp(checksum, file.data, sizeof checksum) == 0;
}
