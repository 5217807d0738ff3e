/* Sets of the ranks from 0 to 31, against the same sets as bits. */
#include "query/set.h"
#include "support/unit.h"

enum { RANKS = 32 };

static uint64_t bits_between(uint64_t first, uint64_t end)
{
    return first < end ? ((uint64_t)1 << end) - ((uint64_t)1 << first) : 0;
}

static pq_set draw(uint64_t *seed, pq_arena *arena, uint64_t *bits)
{
    pq_interval intervals[8];
    size_t count = test_random(seed) % PQ_COUNT(intervals);
    *bits = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t first = test_random(seed) % (RANKS + 1), end = test_random(seed) % (RANKS + 1);
        end = PQ_MIN(end, first + 6);
        intervals[i] = (pq_interval){first ? pq_point_at_rank(first) : PQ_BOTTOM,
                                     end < RANKS ? pq_point_at_rank(end) : PQ_TOP};
        *bits |= bits_between(first, end);
    }
    return pq_set_of(intervals, count, arena);
}

static void assert_same(pq_set set, uint64_t bits)
{
    for (uint64_t first = 0; first < RANKS; first++) {
        for (uint64_t last = first; last < RANKS; last++) {
            pq_point min = pq_point_at_rank(first), max = pq_point_at_rank(last);
            uint64_t asked = bits_between(first, last + 1);
            assert_int_equal(pq_set_meets(set, &min, &max), (bits & asked) != 0);
            assert_int_equal(pq_set_covers(set, &min, &max), (bits & asked) == asked);
        }
    }
    uint64_t listed = 0;
    for (size_t i = 0; i < set.count; i++) {
        pq_rank_range range = {0, RANKS - 1};
        if (pq_interval_clamp(&set.intervals[i], &range))
            listed |= bits_between((uint64_t)range.least, (uint64_t)range.most + 1);
    }
    assert_int_equal(listed, bits & bits_between(0, RANKS));
}

static void operations_agree_with_bits(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 1; round < 300; round++) {
        PQ_AUTO_ARENA pq_arena arena = {0};
        uint64_t a_bits, b_bits;
        pq_set a = draw(&seed, &arena, &a_bits), b = draw(&seed, &arena, &b_bits);
        pq_set not_a = pq_set_complement(a, &arena);
        assert_same(a, a_bits);
        assert_same(not_a, ~a_bits);
        assert_same(pq_set_intersect(a, b, &arena), a_bits & b_bits);
        assert_same(pq_set_intersect(b, not_a, &arena), b_bits & ~a_bits);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(operations_agree_with_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
