#include "store/cache/entry.h"

#include <xxhash.h>

void pq_cache_entry_seal(const char *name, pq_bytes value, uint8_t seal[PQ_SEAL_BYTES])
{
    uint64_t seed = XXH3_64bits(name, strlen(name));
    XXH128_hash_t hash = XXH3_128bits_withSeed(value.data, value.size, seed);
    _Static_assert(sizeof hash == PQ_SEAL_BYTES, "the seal is the hash");
    memcpy(seal, &hash, sizeof hash);
}

bool pq_cache_entry_open(const char *name, pq_bytes file, pq_bytes *value)
{
    if (file.size < PQ_SEAL_BYTES || !pq_take(&file, file.size - PQ_SEAL_BYTES, value))
        return false;
    uint8_t seal[PQ_SEAL_BYTES];
    pq_cache_entry_seal(name, *value, seal);
    return memcmp(seal, file.data, sizeof seal) == 0;
}
