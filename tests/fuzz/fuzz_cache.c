/* What the disk cache hands back: a sealed entry, and the seek index or the mtimes that may be
 * inside one. The input is offered to each, since a fuzzer would never get through the checksum. */
#include "fuzz.h"
#include "store/cache/entry.h"
#include "textfile/seek_index.h"
#include "tree/mtimes.h"

#define NAME "00112233445566778899aabbccddeeff"

static bool entry(pq_bytes input)
{
    pq_bytes value;
    if (!pq_cache_entry_open(NAME, input, &value))
        return false;
    FUZZ_CHECK(value.size == input.size - PQ_CHECKSUM_BYTES);
    FUZZ_CHECK(!pq_cache_entry_open(NAME "-0-1", input, &value));
    return true;
}

static bool seek_index(pq_bytes input)
{
    PQ_AUTO pq_seek_index *index = pq_seek_index_decode(input);
    if (!index)
        return false;
    uint64_t size, header_size;
    FUZZ_CHECK(pq_seek_index_size(index, &size, &header_size) && size + header_size <= INT64_MAX);

    PQ_AUTO_BUFFER pq_buffer encoded = {0};
    pq_seek_index_encode(index, &encoded);
    PQ_AUTO pq_seek_index *again = pq_seek_index_decode(pq_buffer_bytes(&encoded));
    FUZZ_CHECK(again);
    for (uint64_t offset = size; offset; offset /= 2) {
        FUZZ_CHECK(pq_seek_index_find(index, offset).offset <= offset);
        FUZZ_CHECK(pq_seek_index_find(again, offset).offset <= offset);
    }
    return true;
}

static bool mtimes(pq_bytes input)
{
    pq_mtimes *kept = pq_mtimes_open(NULL, pq_bytes_of(NAME), 1000);
    bool accepted = pq_mtimes_load(kept, input);
    struct timespec own = {.tv_sec = 1};
    struct timespec first =
        pq_mtimes_assign(kept, pq_bytes_of(NAME), (pq_version){1, 1}, &(pq_stat){.mtime = own});
    struct timespec next =
        pq_mtimes_assign(kept, pq_bytes_of(NAME), (pq_version){2, 2}, &(pq_stat){.mtime = own});
    FUZZ_CHECK(next.tv_sec > first.tv_sec || first.tv_sec == INT64_MAX);
    pq_mtimes_close(kept);
    return accepted;
}

bool fuzz_one(pq_bytes input)
{
    bool accepted = entry(input);
    accepted |= mtimes(input);
    return seek_index(input) || accepted;
}

void fuzz_seeds(fuzz_sink *sink)
{
    const uint64_t record[] = {pq_version_of(pq_bytes_of(NAME)).low, 3, 3, 7, 1706702400, 5};
    sink((pq_bytes){(const uint8_t *)record, sizeof record});
    for (uint64_t count = 0; count < 10; count += 3) {
        PQ_AUTO pq_seek_index *index = pq_seek_index_new();
        for (uint64_t i = 1; i <= count; i++)
            pq_seek_index_add(index, (pq_checkpoint){i * PQ_CHECKPOINT_BYTES, {i / 2, i * 1000}});
        pq_seek_index_finish(index, count * PQ_CHECKPOINT_BYTES + 100, 13);
        PQ_AUTO_BUFFER pq_buffer bytes = {0};
        pq_seek_index_encode(index, &bytes);
        sink(pq_buffer_bytes(&bytes));

        uint8_t checksum[PQ_CHECKSUM_BYTES];
        pq_cache_entry_checksum(NAME, pq_buffer_bytes(&bytes), checksum);
        pq_buffer_add(&bytes, checksum, sizeof checksum);
        sink(pq_buffer_bytes(&bytes));
    }
}
