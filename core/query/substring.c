#include "query/substring.h"

#include "base/memory.h"

/* Room for the length before a PLAIN value. It is within the slack of the text before. */
enum { MOST_GAP_BYTES = 16 };

const uint8_t *pq_substring_find_plain(pq_bytes text, pq_bytes needle)
{
    return memmem(text.data, text.size, needle.data, needle.size);
}

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi")))

/* A bit for each of 32 bytes, set if it equals the byte that fills `wanted`. */
AVX2 static inline uint32_t equal_bytes(const uint8_t *from, __m256i wanted)
{
    __m256i bytes = _mm256_loadu_si256((const __m256i *)from);
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, wanted));
}

/* Only the places that have the needle's first, middle and last bytes are compared whole. */
AVX2 static const uint8_t *find_avx2(pq_bytes text, pq_bytes needle)
{
    if (text.size < needle.size)
        return NULL;
    size_t last = needle.size - 1, middle = last / 2, places = text.size - last;
    __m256i first_byte = _mm256_set1_epi8((char)needle.data[0]);
    __m256i middle_byte = _mm256_set1_epi8((char)needle.data[middle]);
    __m256i last_byte = _mm256_set1_epi8((char)needle.data[last]);
    for (size_t block = 0; block < places; block += sizeof(__m256i)) {
        const uint8_t *at = text.data + block;
        uint32_t likely = equal_bytes(at, first_byte) & equal_bytes(at + middle, middle_byte) &
                          equal_bytes(at + last, last_byte);
        for (; likely; likely &= likely - 1) {
            size_t place = block + (size_t)__builtin_ctz(likely);
            if (place < places && memcmp(text.data + place, needle.data, last) == 0)
                return text.data + place;
        }
    }
    return NULL;
}
#endif

pq_substring_find *pq_substring_best(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi"))
        return find_avx2;
#endif
    return pq_substring_find_plain;
}

static const uint8_t *end_of(pq_bytes text)
{
    return text.data + text.size;
}

static bool follows(pq_bytes before, pq_bytes text)
{
    return (uintptr_t)text.data - (uintptr_t)before.data - before.size <= MOST_GAP_BYTES;
}

/* A hit counts only if it lies within one text, and the search then goes on from the next. */
static void judge_run(pq_substring_find *find, pq_bytes needle, const pq_bytes *texts, size_t count,
                      uint8_t *verdicts)
{
    const uint8_t *at = texts[0].data, *end = end_of(texts[count - 1]), *hit;
    for (size_t i = 0; (hit = find((pq_bytes){at, (size_t)(end - at)}, needle));) {
        while (end_of(texts[i]) < hit + needle.size)
            i++;
        verdicts[i] = hit >= texts[i].data;
        at = verdicts[i] ? end_of(texts[i]) : texts[i].data;
    }
}

void pq_substring_judge(pq_substring_find *find, pq_bytes needle, const pq_bytes *texts,
                        size_t count, uint8_t *verdicts)
{
    memset(verdicts, !needle.size, count);
    for (size_t first = 0, end; needle.size && first < count; first = end) {
        end = first + 1;
        if (texts[first].size < needle.size)
            continue;
        while (end < count && follows(texts[end - 1], texts[end]))
            end++;
        judge_run(find, needle, texts + first, end - first, verdicts + first);
    }
}
