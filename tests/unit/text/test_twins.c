/* The kernels that this processor runs, against their plain twins. */
#include <math.h>

#include "support/unit.h"
#include "text/kernel.h"

enum { MOST_VALUES = 203, ROUNDS = 1500 };

typedef struct {
    uint8_t values[MOST_VALUES * sizeof(uint64_t) + PQ_SLACK];
    size_t count;
} sample;

#define ADD(self, value)                                                                           \
    memcpy((self)->values + (self)->count++ * sizeof(value), &(__typeof__(value)){value},          \
           sizeof(value))

static void check(pq_kernel *plain, pq_cell_style style, const sample *self)
{
    pq_kernel *best = pq_kernel_best(plain);
    size_t room = self->count * PQ_KERNEL_BYTES + PQ_SLACK;
    PQ_AUTO_FREE uint8_t *plain_text = pq_alloc(room, 1), *text = pq_alloc(room, 1);
    pq_cell expected[MOST_VALUES], written[MOST_VALUES], measured[MOST_VALUES];
    plain(style, self->values, self->count, plain_text, expected);
    best(style, self->values, self->count, text, written);
    best(style, self->values, self->count, NULL, measured);
    for (size_t i = 0; i < self->count; i++) {
        assert_int_equal(pq_cell_size(&measured[i]), pq_cell_size(&expected[i]));
        assert_int_equal(pq_cell_size(&written[i]), pq_cell_size(&expected[i]));
        assert_memory_equal(written[i].data, expected[i].data, expected[i].size);
    }
}

/* A round has its own greatest size, since a twin chooses its way for many values at once. */
static void integers_decimals_and_times_of_every_size(void **state)
{
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        sample wide = {0}, narrow = {0};
        for (int i = 0; i < round % MOST_VALUES; i++) {
            uint64_t bits = test_random(&seed) >> round % 64 >> test_random(&seed) % 3 * i % 64;
            uint64_t power = pq_powers_of_ten[pq_digit_count(bits) - 1];
            uint64_t choices[] = {bits, power, power - 1, bits / PQ_E8 * PQ_E8,
                                  (uint64_t)INT64_MIN};
            bits = choices[test_random(&seed) % (round % 64 ? 4 : 5)];
            bits = round % 3 == 0 && test_random(&seed) % 2 ? 0 - bits : bits;
            ADD(&wide, bits);
            ADD(&narrow, (uint32_t)bits);
        }
        pq_cell_style style = {.digits = (unsigned)round % (PQ_KERNEL_SCALE + 1)};
        check(pq_render_int64, style, &wide);
        check(pq_render_int32, style, &narrow);
        check(pq_render_decimal64, style, &wide);
        check(pq_render_decimal32, style, &narrow);
        for (style.digits = 3; style.digits <= 9; style.digits += 3) {
            style.utc = round % 2, style.quoted = round % 5 == 0;
            check(pq_render_timestamp, style, &wide);
        }
    }
}

static void every_day_and_second_to_beyond_the_year_9999(void **state)
{
    for (int64_t day = 0; day < 2933000;) {
        sample millis = {0};
        for (; millis.count < MOST_VALUES / 4 * 4; day++)
            ADD(&millis, (day * 86400 + day % 86400) * 1000 + day / 86400 % 2 * 999);
        check(pq_render_timestamp, (pq_cell_style){.digits = 3}, &millis);
    }
}

static void check_floats(const double *values, size_t count)
{
    sample wide = {0}, narrow = {0};
    for (size_t i = 0; i < count; i++) {
        ADD(&wide, values[i]);
        ADD(&narrow, (float)values[i]);
    }
    check(pq_render_double, (pq_cell_style){.json = true}, &wide);
    check(pq_render_float, (pq_cell_style){.json = true}, &narrow);
}

/* Few bits at either end of the fraction make ties, and short decimals. */
static void floats_of_every_size(void **state)
{
    uint64_t seed = 2;
    for (int round = 0; round < ROUNDS; round++) {
        double values[MOST_VALUES];
        for (int i = 0; i < MOST_VALUES; i++) {
            uint64_t bits = test_random(&seed) >> 12, mask = UINT64_MAX << test_random(&seed) % 52;
            uint64_t fractions[] = {bits, bits & mask, bits & ~mask, bits | mask >> 12};
            int exponent = round % 80 - 24 + (int)(test_random(&seed) % 8);
            values[i] = i % 5 < 4 ? ldexp(1 + (double)fractions[i % 5] / 0x1p52, exponent)
                                  : (double)(bits >> i % 52) / pow(10, round % 12);
            values[i] *= test_random(&seed) % 2 ? 1 : -1;
        }
        check_floats(values, (size_t)round % MOST_VALUES);
    }
}

static void check_neighbours(double value)
{
    check_floats((double[]){value, nextafter(value, 0), nextafter(value, INFINITY), -value,
                            nextafterf((float)value, 0), nextafterf((float)value, INFINITY), 0.0,
                            -0.0},
                 8);
}

static void powers_and_what_is_not_finite(void **state)
{
    for (int exponent = -70; exponent <= 70; exponent++) {
        check_neighbours(ldexp(1, exponent));
        check_neighbours(pow(10, exponent / 2.0));
    }
    check_floats((double[]){NAN, 1.5, INFINITY, -INFINITY, 5e-324, -NAN, 2.5, 3.5}, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_decimals_and_times_of_every_size),
        cmocka_unit_test(every_day_and_second_to_beyond_the_year_9999),
        cmocka_unit_test(floats_of_every_size),
        cmocka_unit_test(powers_and_what_is_not_finite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
