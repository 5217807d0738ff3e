/* Testing rows: from the verdicts on a vector's values, and its levels, to a verdict on each row.
 * No loop branches on a verdict, since a filter's outcome is seldom predictable. */
#include "query/judge.h"

/* What one test keeps. It is made when the test first runs. */
typedef struct {
    pq_judge **judges; /* one for each criterion */
    pq_reacher *reacher;
    pq_vector *outputs;
} test_state;

struct pq_matcher {
    const pq_filter *filter;
    test_state *states;
    pq_judge_scratch scratch;
    pq_buffer passing, not_null; /* a byte for each row */
};

pq_matcher *pq_matcher_new(const pq_filter *filter)
{
    pq_matcher *matcher = pq_alloc(1, sizeof *matcher);
    matcher->filter = pq_retain(filter);
    matcher->states = pq_alloc(filter->tests.count, sizeof *matcher->states);
    pq_judge_scratch_init(&matcher->scratch, filter->binary_hex);
    return matcher;
}

void pq_matcher_free(pq_matcher *matcher)
{
    if (!matcher)
        return;
    for (size_t i = 0; i < matcher->filter->tests.count; i++) {
        test_state *state = &matcher->states[i];
        for (size_t j = 0; state->judges && j < matcher->filter->tests.items[i].criterion_count;
             j++)
            pq_judge_free(state->judges[j]);
        free(state->judges);
        pq_reacher_free(state->reacher);
        free(state->outputs);
    }
    free(matcher->states);
    pq_judge_scratch_free(&matcher->scratch);
    pq_buffer_free(&matcher->passing);
    pq_buffer_free(&matcher->not_null);
    pq_release(matcher->filter);
    free(matcher);
}

static void start(pq_matcher *matcher, const pq_test *test, test_state *state)
{
    state->judges = pq_alloc(test->criterion_count, sizeof(pq_judge *));
    for (size_t i = 0; i < test->criterion_count; i++)
        state->judges[i] = pq_judge_new(&test->criteria[i], &matcher->scratch);
    if (test->plan) {
        state->reacher = pq_reacher_new(test->plan);
        state->outputs = pq_alloc(test->output_count, sizeof *state->outputs);
    }
}

static bool is_within(pq_levels levels, uint8_t def)
{
    return (def >= levels.first) & (def < levels.end);
}

/* For a leaf that does not repeat. Eight rows with no null among them are marked together. */
static void mark_values(const pq_vector *vector, uint8_t present, const uint8_t *restrict verdicts,
                        uint8_t *restrict rows)
{
    const uint8_t *def = vector->def;
    size_t count = vector->entries;
    for (size_t row = 0; !def && row < count; row++)
        rows[row] |= verdicts[row];
    for (size_t row = 0; def && row < count;) {
        if (row + 8 <= count && pq_load64(def + row) == present * 0x0101010101010101u) {
            uint64_t marks = pq_load64(rows + row) | pq_load64(verdicts);
            memcpy(rows + row, &marks, sizeof marks);
            row += 8;
            verdicts += 8;
            continue;
        }
        for (size_t end = PQ_MIN(row + 8, count); row < end; row++) {
            bool has_value = def[row] == present;
            rows[row] |= has_value & *verdicts;
            verdicts += has_value;
        }
    }
}

static void mark_lists(const pq_vector *vector, uint8_t present, pq_levels nulls,
                       const uint8_t *restrict verdicts, uint8_t *restrict rows)
{
    const uint8_t *def = vector->def, *rep = vector->rep;
    for (size_t i = 0, count = vector->entries, row = SIZE_MAX; i < count; i++) {
        uint8_t level = def ? def[i] : present;
        row += rep[i] == 0;
        rows[row] |= ((level == present) & *verdicts) | is_within(nulls, level);
        verdicts += level == present;
    }
}

/* Marks each row that has an entry which passes. */
static void mark_rows(const pq_criterion *criterion, const pq_vector *vector,
                      const uint8_t *verdicts, uint8_t *restrict rows)
{
    pq_levels nulls = {criterion->condition.null_first, criterion->condition.null_end};
    bool any_null = vector->def && nulls.first < nulls.end;
    bool any_value = memchr(verdicts, 1, vector->count) != NULL;
    if (vector->rep) {
        if (any_null || any_value)
            mark_lists(vector, criterion->field->def, nulls, verdicts, rows);
        return;
    }
    if (any_value)
        mark_values(vector, criterion->field->def, verdicts, rows);
    const uint8_t *def = vector->def;
    for (size_t row = 0, count = any_null ? vector->entries : 0; row < count; row++)
        rows[row] |= is_within(nulls, def[row]);
}

static void negate_rows(pq_matcher *matcher, const pq_test *test, const pq_vector *vector,
                        size_t count, uint8_t *rows)
{
    uint8_t *not_null = memset(pq_buffer_room(&matcher->not_null, count), !vector->def, count);
    for (size_t i = 0, row = SIZE_MAX; vector->def && i < vector->entries; i++) {
        row += !vector->rep || vector->rep[i] == 0;
        not_null[row] |= !is_within(test->null_rows[0], vector->def[i]) &&
                         !is_within(test->null_rows[1], vector->def[i]);
    }
    for (size_t row = 0; row < count; row++)
        rows[row] = not_null[row] & !rows[row];
}

pq_status pq_matcher_run(pq_matcher *matcher, size_t index, const pq_vector *inputs, size_t rows,
                         const pq_cancel *cancel, const uint8_t **out, pq_error *err)
{
    const pq_test *test = &matcher->filter->tests.items[index];
    test_state *state = &matcher->states[index];
    if (!state->judges)
        start(matcher, test, state);
    if (test->plan)
        PQ_TRY(pq_reacher_run(state->reacher, inputs, rows, state->outputs, err));
    const pq_vector *vectors = test->plan ? state->outputs : inputs;

    uint8_t *passing = memset(pq_buffer_room(&matcher->passing, rows), 0, rows);
    for (size_t i = 0; i < test->criterion_count; i++) {
        const pq_vector *vector = &vectors[test->criteria[i].vector];
        const uint8_t *verdicts;
        PQ_TRY(pq_judge_run(state->judges[i], vector, cancel, &verdicts, err));
        mark_rows(&test->criteria[i], vector, verdicts, passing);
    }
    if (test->is_negated)
        negate_rows(matcher, test, &vectors[test->criteria->vector], rows, passing);
    *out = passing;
    return PQ_OK;
}

pq_status pq_test_meets(const pq_filter *filter, const pq_test *test,
                        const pq_dictionary *dictionary, const pq_cancel *cancel, bool *out,
                        pq_error *err)
{
    pq_judge_scratch scratch;
    pq_judge_scratch_init(&scratch, filter->binary_hex);
    pq_judge *judge = pq_judge_new(test->witness, &scratch);
    pq_vector entries = {.count = dictionary->count, .values = dictionary->values};
    const uint8_t *verdicts;
    pq_status status = pq_judge_run(judge, &entries, cancel, &verdicts, err);
    *out = status != PQ_OK || memchr(verdicts, 1, entries.count);
    pq_judge_free(judge);
    pq_judge_scratch_free(&scratch);
    return status == PQ_CANCELLED ? status : PQ_OK; /* the scan will meet any other fault */
}
