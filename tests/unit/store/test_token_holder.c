#include "store/auth/token_holder.h"
#include "support/unit.h"

/* Gives the token "N" at its Nth load. */
typedef struct {
    _Atomic unsigned loads;
    bool fails, has_none;
    unsigned load_ms;
    time_t due_in, expires_in; /* seconds from now; both 0 for never */
} issuer;

static pq_status load(void *context, const pq_cancel *cancel, pq_credential **out, pq_error *err)
{
    issuer *self = context;
    PQ_AUTO_FREE char *token = pq_format("%u", ++self->loads);
    PQ_TRY(pq_sleep_until(pq_clock_ms() + self->load_ms, cancel, err));
    if (self->fails)
        return pq_fail(err, PQ_IO, "the issuer is down");
    if (self->has_none) {
        *out = pq_credential_none();
        return PQ_OK;
    }
    PQ_TRY(pq_credential_token(PQ_BEARER_TOKEN, token, out, err));
    if (self->expires_in) {
        (*out)->renew_at = time(NULL) + self->due_in;
        (*out)->expires_at = time(NULL) + self->expires_in;
    }
    return PQ_OK;
}

typedef struct {
    issuer issuer;
    pq_log *log;
    pq_token_holder *holder;
} fixture;

static int set_up(void **state)
{
    fixture *self = *state = pq_alloc(1, sizeof *self);
    self->log = pq_log_new(PQ_LOG_QUIET);
    self->holder = pq_token_holder_new((pq_credential_loader){load, &self->issuer}, self->log);
    return 0;
}

static int tear_down(void **state)
{
    fixture *self = *state;
    pq_token_holder_free(self->holder);
    pq_log_free(self->log);
    free(self);
    return 0;
}

static pq_credential *get(fixture *self, const pq_credential *refused)
{
    pq_error err;
    pq_credential *credential;
    assert_ok(pq_token_holder_replace(self->holder, refused, NULL, &credential, &err));
    return credential;
}

static void assert_holds(fixture *self, const char *token)
{
    PQ_AUTO pq_credential *credential = get(self, NULL);
    assert_string_equal(credential->token, token);
}

static void a_token_is_kept_until_it_is_due(void **state)
{
    fixture *self = *state;
    self->issuer.expires_in = 3600;
    assert_holds(self, "1");
    self->issuer.due_in = 600;
    assert_holds(self, "2");
    assert_holds(self, "2");
}

static void a_failed_renewal_keeps_a_token_that_is_still_good(void **state)
{
    fixture *self = *state;
    self->issuer.expires_in = 3600;
    assert_holds(self, "1");
    self->issuer.fails = true;
    assert_holds(self, "1");
    assert_holds(self, "1");
    assert_int_equal(self->issuer.loads, 2);
}

static void so_does_a_renewal_that_finds_none(void **state)
{
    fixture *self = *state;
    self->issuer.expires_in = 3600;
    assert_holds(self, "1");
    self->issuer.has_none = true;
    assert_holds(self, "1");
}

static void an_expired_token_is_not_kept(void **state)
{
    fixture *self = *state;
    self->issuer.expires_in = -1;
    assert_holds(self, "1");
    self->issuer.fails = true;
    pq_error err;
    pq_credential *none;
    assert_fails(pq_token_holder_get(self->holder, NULL, &none, &err), PQ_REFUSED, "is down");
    self->issuer.fails = false;
    assert_holds(self, "3");
}

static void many_refusals_of_one_token_cost_one_load(void **state)
{
    fixture *self = *state;
    PQ_AUTO pq_credential *first = get(self, NULL);
    for (int i = 0; i < 3; i++) {
        PQ_AUTO pq_credential *second = get(self, first);
        assert_string_equal(second->token, "2");
    }
}

static void a_slow_search_that_found_nothing_is_not_repeated_at_once(void **state)
{
    fixture *self = *state;
    self->issuer.has_none = true;
    self->issuer.load_ms = 300;
    PQ_AUTO pq_credential *none = get(self, NULL);
    PQ_AUTO pq_credential *again = get(self, none);
    assert_int_equal(self->issuer.loads, 1);
}

static void *get_status(void *holder)
{
    pq_error err;
    PQ_AUTO pq_credential *credential = NULL;
    return pq_token_holder_get(holder, NULL, &credential, &err) == PQ_REFUSED ? holder : NULL;
}

static void those_who_wait_for_a_load_share_its_failure(void **state)
{
    fixture *self = *state;
    self->issuer.fails = true;
    self->issuer.load_ms = 300;
    pthread_t threads[8];
    for (size_t i = 0; i < PQ_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, get_status, self->holder), 0);
    for (size_t i = 0; i < PQ_COUNT(threads); i++) {
        void *was_refused;
        pthread_join(threads[i], &was_refused);
        assert_non_null(was_refused);
    }
    assert_true(self->issuer.loads < PQ_COUNT(threads));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_token_is_kept_until_it_is_due),
        TEST(a_failed_renewal_keeps_a_token_that_is_still_good),
        TEST(so_does_a_renewal_that_finds_none),
        TEST(an_expired_token_is_not_kept),
        TEST(many_refusals_of_one_token_cost_one_load),
        TEST(a_slow_search_that_found_nothing_is_not_repeated_at_once),
        TEST(those_who_wait_for_a_load_share_its_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
