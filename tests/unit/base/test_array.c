#include "base/array.h"
#include "support/unit.h"

static void an_array_may_be_given_one_of_its_own_items_as_it_grows(void **state)
{
    PQ_AUTO_ARRAY PQ_ARRAY(uint64_t) powers = {0};
    PQ_EACH (item, &powers)
        fail_msg("an empty array has %llu", (unsigned long long)*item);
    pq_array_push(&powers, 1);
    while (powers.count < 64)
        pq_array_push(&powers, 2 * powers.items[powers.count - 1]);
    uint64_t sum = 0;
    PQ_EACH (item, &powers)
        sum += *item;
    assert_true(sum == UINT64_MAX);
    memset(pq_array_extend(&powers, 3), 0, 3 * sizeof(uint64_t) + PQ_SLACK);
    assert_int_equal(powers.count, 67);
    pq_array_free(&powers);
    assert_true(!powers.items && !powers.count && !powers.capacity);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_array_may_be_given_one_of_its_own_items_as_it_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
