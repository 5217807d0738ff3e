/* The transfer thread, with a libcurl that loses wakeups as 8.21.0 does. The three functions of
 * libcurl's that are defined here take the place of the library's own, so nothing is sent. */
#include "support/unit.h"

#include <curl/curl.h>
#include <sched.h>

#include "store/http/transfer.h"

static atomic_bool performing, woken;
static atomic_int first_sleep_ms;
static pq_cancel after_first_sleep;

CURLMcode curl_multi_wakeup(CURLM *multi_handle)
{
    woken = true;
    return CURLM_OK;
}

/* The first call lasts until there is a wakeup to lose. */
CURLMcode curl_multi_perform(CURLM *multi_handle, int *running_handles)
{
    *running_handles = 0;
    performing = true;
    while (!woken)
        sched_yield();
    return CURLM_OK;
}

CURLMcode curl_multi_poll(CURLM *multi_handle, struct curl_waitfd extra_fds[], unsigned extra_nfds,
                          int timeout_ms, int *ret)
{
    if (!pq_cancel_requested(&after_first_sleep))
        first_sleep_ms = timeout_ms;
    pq_cancel_request(&after_first_sleep);
    return CURLM_OK;
}

static pq_transfers *start(pq_counters *counters)
{
    performing = woken = after_first_sleep.requested = false;
    first_sleep_ms = -1;
    pq_error err;
    pq_transfers *transfers = NULL;
    assert_ok(pq_transfers_new(counters, NULL, &transfers, &err));
    while (!performing)
        sched_yield();
    return transfers;
}

static void a_request_is_not_slept_on(void **state)
{
    pq_counters counters = {0};
    pq_transfers *transfers = start(&counters);
    pq_exchange exchange = {.url = "http://127.0.0.1/", .headers = "", .stall_ms = 60000};
    PQ_AUTO_REPLY pq_reply reply = {0};
    pq_fault fault;
    pq_error err;
    assert_fails(pq_transfer(transfers, &exchange, &after_first_sleep, &reply, &fault, &err),
                 PQ_CANCELLED, "interrupted");
    pq_transfers_free(transfers);
    assert_int_equal(first_sleep_ms, 0);
}

static void nor_is_the_end(void **state)
{
    pq_counters counters = {0};
    pq_transfers_free(start(&counters));
    assert_int_equal(first_sleep_ms, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_is_not_slept_on),
        cmocka_unit_test(nor_is_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
