/* The matcher's kernels, against asking the set about each value in turn. */
#include "query/filter_private.h"
#include "query/key_ranges.h"
#include "support/unit.h"
#include "types.h"

enum { ROWS = 1100, ENTRIES = 24 };

typedef struct {
    uint8_t values[8 * ROWS + PQ_SLACK], def[ROWS + PQ_SLACK];
    uint32_t indices[ROWS];
    pq_vector vector;
} sample;

static void fill(uint64_t *seed, const pq_type *type, const uint64_t *pool, bool nulls, sample *out)
{
    out->vector = (pq_vector){.entries = ROWS - test_random(seed) % 9, .values = out->values};
    out->vector.def = nulls ? out->def : NULL;
    for (size_t row = 0; row < out->vector.entries; row++) {
        out->def[row] = nulls ? (uint8_t)(test_random(seed) % 3) : 2;
        if (out->def[row] < 2)
            continue;
        uint32_t index = out->indices[out->vector.count] = test_random(seed) % ENTRIES;
        memcpy(out->values + out->vector.count++ * type->width, &pool[index], type->width);
    }
}

static void check(pq_matcher *matcher, const pq_criterion *criterion, const pq_vector *vector)
{
    const pq_type *type = criterion->stored;
    const pq_condition *condition = &criterion->condition;
    const uint8_t *verdicts;
    pq_error err;
    assert_int_equal(pq_matcher_run(matcher, 0, vector, vector->entries, NULL, &verdicts, &err),
                     PQ_OK);
    for (size_t row = 0, value = 0; row < vector->entries; row++) {
        uint8_t def = vector->def ? vector->def[row] : 2;
        bool passes = def >= condition->null_first && def < condition->null_end;
        if (def == 2)
            passes = pq_set_holds(condition->values,
                                  pq_point_of(type, pq_vector_value(vector, type, value++)));
        assert_int_equal(verdicts[row], passes);
    }
}

static void check_twins(const pq_type *type, pq_set set, const pq_vector *vector)
{
    PQ_AUTO_ARRAY pq_key_ranges ranges = pq_key_ranges_of(type, set);
    uint8_t plain[ROWS], best[ROWS];
    pq_key_ranges_judge_plain(&ranges, type, vector->values, vector->count, plain);
    pq_key_ranges_judge(&ranges, type, vector->values, vector->count, best);
    assert_memory_equal(plain, best, vector->count);
}

static pq_set draw_set(uint64_t *seed, const pq_type *type, const uint64_t *pool, pq_arena *arena)
{
    pq_interval intervals[12];
    size_t count = test_random(seed) % PQ_COUNT(intervals);
    for (size_t i = 0; i < count; i++) {
        const uint64_t *value = &pool[test_random(seed) % ENTRIES];
        pq_rank rank = pq_value_rank(type, (pq_bytes){(const uint8_t *)value, type->width});
        intervals[i] = (pq_interval){pq_point_at_rank(rank - test_random(seed) % 2),
                                     pq_point_at_rank(rank + test_random(seed) % 3)};
    }
    pq_set set = pq_set_of(intervals, count, arena);
    return test_random(seed) % 3 ? set : pq_set_complement(set, arena);
}

static void kernels_agree_with_the_set(void **state)
{
    (void)state;
    const pq_type types[] = {INT32, INT64, UINT8, UINT32, UINT64, FLOAT, DOUBLE};
    for (uint64_t round = 0, seed = 1; round < 700; round++) {
        uint64_t pool[ENTRIES] = {0, 1, UINT64_MAX, INT64_MAX, 1ULL << 63, 1U << 31, INT32_MAX};
        for (size_t i = 7; i < ENTRIES; i++)
            pool[i] = test_random(&seed);

        PQ_AUTO_ARENA pq_arena arena = {0};
        pq_field field = {.type = types[round % PQ_COUNT(types)], .def = 2};
        pq_criterion criterion = {.field = &field, .stored = &field.type, .shown = &field.type};
        criterion.condition = (pq_condition){.values = draw_set(&seed, &field.type, pool, &arena),
                                             .texts = pq_set_everything(),
                                             .null_first = round % 2,
                                             .null_end = round % 3};
        pq_test test = {.criteria = &criterion, .criterion_count = 1};
        PQ_AUTO pq_filter *filter = pq_shared_new(sizeof *filter, NULL);
        filter->tests = (pq_tests){&test, 1, 1};
        pq_matcher *matcher = pq_matcher_new(filter);

        sample made;
        fill(&seed, &field.type, pool, round % 5 < 3, &made);
        check(matcher, &criterion, &made.vector);
        check_twins(&field.type, criterion.condition.values, &made.vector);

        /* The second dictionary must not get the verdicts of the first. */
        for (size_t shift = 0; shift < 2; shift++) {
            PQ_AUTO pq_dictionary *dictionary = pq_shared_new(sizeof *dictionary, NULL);
            *dictionary = (pq_dictionary){ENTRIES, made.values + shift * field.type.width, 0};
            made.vector.values = dictionary->values;
            made.vector.indices = made.indices;
            made.vector.dictionary = dictionary;
            check(matcher, &criterion, &made.vector);
        }
        pq_matcher_free(matcher);
    }
}

/* Strings of a few zeros and ones, so that many share a length, a start or an end. */
static void one_string_is_told_from_its_likenesses(void **state)
{
    uint64_t seed = 2;
    uint8_t text[ROWS + PQ_SLACK];
    pq_bytes strings[ROWS];
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = test_random(&seed) % 8 == 0;
    for (size_t i = 0; i < ROWS; i++)
        strings[i] = (pq_bytes){text + i, test_random(&seed) % 20};
    for (size_t i = 0; i < 200; i++) {
        uint8_t next[21] = {0};
        memcpy(next, strings[i].data, strings[i].size);
        pq_interval only = {pq_point_at_bytes(strings[i]),
                            pq_point_at_bytes((pq_bytes){next, strings[i].size + 1})};
        assert_true(pq_interval_is_one_string(&only));
        pq_field field = {.type = STRING, .def = 2};
        pq_criterion criterion = {.field = &field, .stored = &field.type, .shown = &field.type};
        criterion.condition = (pq_condition){.values = {1, &only}, .texts = pq_set_everything()};
        pq_test test = {.criteria = &criterion, .criterion_count = 1};
        PQ_AUTO pq_filter *filter = pq_shared_new(sizeof *filter, NULL);
        filter->tests = (pq_tests){&test, 1, 1};
        pq_matcher *matcher = pq_matcher_new(filter);
        check(matcher, &criterion, &(pq_vector){.entries = ROWS, .count = ROWS, .values = strings});
        pq_matcher_free(matcher);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_agree_with_the_set),
        cmocka_unit_test(one_string_is_told_from_its_likenesses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
