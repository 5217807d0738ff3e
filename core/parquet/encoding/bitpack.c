#include "parquet/encoding/bitpack.h"

void pq_unpack_plain(const uint8_t *data, uint64_t bit, unsigned width, size_t count, uint32_t *out)
{
    uint64_t mask = ((uint64_t)1 << width) - 1;
    for (size_t i = 0; i < count; i++, bit += width)
        out[i] = (uint32_t)((pq_load64(data + bit / 8) >> (bit % 8)) & mask);
}

#ifdef __x86_64__
#include <immintrin.h>

enum { WIDEST_IN_A_LANE = 25 }; /* with a shift of up to 7, it still fits 32 bits */

/* Eight values take exactly `width` bytes, so one shuffle and one set of shifts serve every group.
 * Each half of the register loads its own 16 bytes, since a shuffle cannot cross halves. */
__attribute__((target("avx2"))) static void unpack_avx2(const uint8_t *data, int phase, int width,
                                                        size_t count, uint32_t *out)
{
    int upper = (phase + 4 * width) / 8;
    __m256i bits = _mm256_add_epi32(
        _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32(width)),
        _mm256_set_m128i(_mm_set1_epi32(phase - 8 * upper), _mm_set1_epi32(phase)));
    __m256i shuffle = _mm256_add_epi32(
        _mm256_mullo_epi32(_mm256_srli_epi32(bits, 3), _mm256_set1_epi32(0x01010101)),
        _mm256_set1_epi32(0x03020100));
    __m256i shifts = _mm256_and_si256(bits, _mm256_set1_epi32(7));
    __m256i mask = _mm256_set1_epi32((1 << width) - 1);

    for (size_t i = 0; i < count; i += 8, data += width) {
        __m256i bytes = _mm256_loadu2_m128i((const void *)(data + upper), (const void *)data);
        __m256i words = _mm256_srlv_epi32(_mm256_shuffle_epi8(bytes, shuffle), shifts);
        _mm256_storeu_si256((void *)(out + i), _mm256_and_si256(words, mask));
    }
}
#endif

void pq_unpack(const uint8_t *data, uint64_t bit, unsigned width, size_t count, uint32_t *out)
{
#ifdef __x86_64__
    if (width <= WIDEST_IN_A_LANE && __builtin_cpu_supports("avx2")) {
        unpack_avx2(data + bit / 8, (int)(bit % 8), (int)width, count, out);
        return;
    }
#endif
    pq_unpack_plain(data, bit, width, count, out);
}

/* Moves each of eight packed values to its own byte, by halving the groups three times. */
static uint64_t spread(uint64_t packed, unsigned width)
{
    uint64_t four = ((uint64_t)1 << (4 * width)) - 1;
    uint64_t two = (((uint64_t)1 << (2 * width)) - 1) * 0x0000000100000001U;
    uint64_t one = (((uint64_t)1 << width) - 1) * 0x0001000100010001U;
    packed = (packed & four) | ((packed >> (4 * width)) & four) << 32;
    packed = (packed & two) | ((packed >> (2 * width)) & two) << 16;
    return (packed & one) | ((packed >> width) & one) << 8;
}

void pq_unpack_bytes(const uint8_t *data, uint64_t bit, unsigned width, size_t count, uint8_t *out)
{
    unsigned phase = bit % 8; /* 0 if the width is 8 */
    data += bit / 8;
    for (size_t i = 0; i < count; i += 8, data += width) {
        uint64_t bytes = spread(pq_load64(data) >> phase, width);
        memcpy(out + i, &bytes, sizeof bytes);
    }
}
