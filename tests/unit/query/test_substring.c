/* The search for this processor against the plain one, and a run of texts against each alone. */
#include <stdlib.h>

#include "query/substring.h"
#include "support/unit.h"

enum { MOST_BYTES = 600, MOST_TEXTS = 60 };

/* Few letters, so that there are many near misses, in the slack and the gaps too. */
static void fill(uint64_t *seed, uint8_t *bytes, size_t size, unsigned letters)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(0x7F + test_random(seed) % letters);
}

static void the_kernel_agrees_with_its_twin(void **state)
{
    size_t found = 0;
    for (uint64_t round = 0, seed = 1; round < 30000; round++) {
        size_t size = test_random(&seed) % 200;
        uint8_t *bytes = malloc(size + PQ_SLACK), wanted[80];
        pq_bytes text = {bytes, size},
                 needle = {wanted, 1 + test_random(&seed) % (round % 9 ? 9 : 80)};
        fill(&seed, bytes, size + PQ_SLACK, 2 + round % 3);
        fill(&seed, wanted, needle.size, 2 + round % 3);
        /* The needle may hang over the end. */
        size_t at = test_random(&seed) % (size + 1);
        if (round % 2 && at + needle.size <= size + PQ_SLACK)
            memcpy(bytes + at, wanted, needle.size);
        const uint8_t *expected = pq_substring_find_plain(text, needle);
        assert_ptr_equal(pq_substring_best()(text, needle), expected);
        found += expected != NULL;
        free(bytes);
    }
    assert_in_range(found, 5000, 25000);
}

static void no_hit_crosses_from_one_text_to_another(void **state)
{
    static const size_t gaps[] = {0, 0, 4, 4, 4, 40};
    for (uint64_t round = 0, seed = 2; round < 5000; round++) {
        uint8_t bytes[MOST_BYTES + PQ_SLACK], wanted[5], verdicts[MOST_TEXTS];
        pq_bytes texts[MOST_TEXTS], needle = {wanted, round % (sizeof wanted + 1)};
        fill(&seed, bytes, sizeof bytes, 2);
        fill(&seed, wanted, sizeof wanted, 2);
        for (size_t i = 0, at = 0; i < MOST_TEXTS; i++) {
            size_t size = test_random(&seed) % 12;
            at = at + size > MOST_BYTES ? 0 : at;
            texts[i] = (pq_bytes){bytes + at, size};
            at += size + gaps[test_random(&seed) % PQ_COUNT(gaps)];
        }
        pq_substring_judge(round % 7 ? pq_substring_best() : pq_substring_find_plain, needle, texts,
                           MOST_TEXTS, verdicts);
        for (size_t i = 0; i < MOST_TEXTS; i++)
            assert_int_equal(verdicts[i],
                             memmem(texts[i].data, texts[i].size, wanted, needle.size) != NULL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_kernel_agrees_with_its_twin),
                                       cmocka_unit_test(no_hit_crosses_from_one_text_to_another)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
