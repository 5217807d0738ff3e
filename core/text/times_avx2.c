/* The kernel of timestamps with AVX2, for the years from 1970 to 9999. Each quotient here is a
 * product and a shift that is exact over its range. */
#include "text/calendar.h"
#include "text/kernel.h"

#ifdef __x86_64__
#include "text/digits_avx2.h"

#define YEAR_10000_SECONDS INT64_C(253402300800)

/* As pq_date_from_days(), but it gives the number YYYYMMDD. */
AVX2 PQ_INLINE words date_number(words days)
{
    words quarter_days = 4 * (days + PQ_DAYS_FROM_MARCH_OF_YEAR_0) + 3;
    words century = times(quarter_days, 963315389) >> 47;
    words in_century = (quarter_days - times(century, PQ_DAYS_IN_400_YEARS)) | 3;
    words year = times(in_century, 2939745) >> 32;
    words fifth_days = times((in_century - times(year, 1461)) >> 2, 5) + 2;
    words month = times(fifth_days, 6854) >> 20; /* from March */
    words day = times(fifth_days - times(month, 153), 205) >> 10;
    words next_year = (words)((signed_words)month > 9) & (PQ_E4 - 12 * 100);
    return times(century, 1000000) + times(year, PQ_E4) + times(month + 3, 100) + day + 1 +
           next_year;
}

/* The number HHMMSS. */
AVX2 PQ_INLINE words clock_number(words seconds)
{
    words minutes = times(seconds, 139811) >> 23, hours = times(minutes, 1093) >> 16;
    return seconds + times(minutes, 100 - 60) + times(hours, PQ_E4 - 6000);
}

AVX2 PQ_INLINE words load(const uint8_t *values, size_t i)
{
    return (words)_mm256_loadu_si256((const void *)(values + i * sizeof(words)));
}

AVX2 PQ_INLINE bool are_usual(const uint8_t *values, size_t vectors, uint32_t per_second)
{
    uint64_t last = (uint64_t)PQ_MIN((__int128)YEAR_10000_SECONDS * per_second - 1, INT64_MAX);
    words outside = {0};
    for (size_t i = 0; i < vectors; i++)
        outside |= load(values, i) | (last - load(values, i));
    return !_mm256_movemask_pd((reals)outside);
}

AVX2 static void spell(const uint8_t *values, size_t vectors, uint32_t per_second, bytes *digits)
{
    words parts[VECTORS][3];
    for (size_t i = 0; i < vectors; i++) {
        division seconds = divide(load(values, i), per_second);
        parts[i][0] = times(seconds.quotient >> 7, 3257812231) >> 41; /* days */
        parts[i][1] = (seconds.quotient - times(parts[i][0], PQ_DAY_SECONDS)) & UINT32_MAX;
        parts[i][2] = times(seconds.remainder, 1000000000 / per_second); /* nanoseconds */
    }
    for (size_t i = 0; i < vectors; i++) {
        words tenths = times(parts[i][2], 1441151881) >> 57;
        parts[i][0] = date_number(parts[i][0]);
        parts[i][1] = times(clock_number(parts[i][1]), 100) + tenths;
        parts[i][2] -= times(tenths, PQ_E8);
    }
    for (size_t i = 0; i < vectors; i++)
        line_up(eight_digits(parts[i][0]), eight_digits(parts[i][1]), eight_digits(parts[i][2]),
                digits + i * LANES);
}

/* From the digits YYYYMMDD HHMMSS0f ffffffff. A shuffle cannot cross the middle of a vector, so
 * each half first gets the twelve that it needs. */
AVX2 PQ_INLINE bytes punctuate(bytes digits)
{
    const bytes form = (bytes)_mm256_loadu_si256((const void *)"0000-00-00T00:00:00.000000000  ");
    const bytes places = {0,  1,  2, 3, -1, 4, 5, -1, 6, 7, -1, 8, 9,  -1, 10,
                          11, -1, 0, 1, -1, 3, 4, 5,  6, 7, 8,  9, 10, 11};
    __m256i halves =
        _mm256_permutevar8x32_epi32((__m256i)digits, _mm256_setr_epi32(0, 1, 2, 0, 3, 4, 5, 0));
    return form + (bytes)_mm256_shuffle_epi8(halves, (__m256i)places);
}

AVX2 void pq_render_timestamp_avx2(pq_cell_style style, const void *values, size_t count,
                                   uint8_t *text, pq_cell *cells)
{
    const uint8_t *next = values;
    uint32_t per_second = (uint32_t)pq_powers_of_ten[style.digits];
    uint32_t zone_at = (uint32_t)strlen("0000-00-00T00:00:00.") + style.digits;
    for (size_t vectors;
         (vectors = PQ_MIN(count / LANES, VECTORS)) && are_usual(next, vectors, per_second);) {
        bytes digits[BLOCK_VALUES];
        if (text)
            spell(next, vectors, per_second, digits);
        for (size_t i = 0; i < vectors * LANES; i++) {
            *cells++ = (pq_cell){text, zone_at + style.utc, style.quoted};
            if (!text)
                continue;
            _mm256_storeu_si256((void *)text, (__m256i)punctuate(digits[i]));
            text[zone_at] = 'Z';
            text += SLOT_BYTES;
        }
        next += vectors * sizeof(words);
        count -= vectors * LANES;
    }
    pq_render_timestamp(style, next, count, text, cells);
}
#endif
