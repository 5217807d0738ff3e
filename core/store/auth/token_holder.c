#include "store/auth/token_holder.h"

enum {
    RETRY_SECONDS = 30,
    /* A load that a refusal asks for may run a program or wait for a metadata server. Once a slow
     * one has found nothing better, refusals ask for no other for this many times as long as it
     * took. */
    REST_PER_LOAD = 20,
    SLOW_LOAD_MS = 250,
};

struct pq_token_holder {
    pq_credential_loader loader;
    pq_log *log;

    pthread_mutex_t lock;
    pq_cond loaded;
    pq_credential *held; /* NULL before the first load */
    bool is_refused, is_loading;
    time_t renew_at; /* 0 for never */
    uint64_t rest_until_ms;
    unsigned failures;
    pq_error failure; /* the latest */
};

pq_token_holder *pq_token_holder_new(pq_credential_loader loader, pq_log *log)
{
    pq_token_holder *holder = pq_alloc(1, sizeof *holder);
    holder->loader = loader;
    holder->log = log;
    pthread_mutex_init(&holder->lock, NULL);
    pq_cond_init(&holder->loaded);
    return holder;
}

void pq_token_holder_free(pq_token_holder *holder)
{
    if (!holder)
        return;
    pq_release(holder->held);
    free(holder);
}

static bool is_usable(const pq_token_holder *holder)
{
    const pq_credential *held = holder->held;
    return held && !holder->is_refused && (!held->expires_at || time(NULL) < held->expires_at);
}

static void keep(pq_token_holder *holder, pq_credential *fresh, uint64_t load_ms)
{
    bool is_no_better =
        fresh->kind == PQ_ANONYMOUS || (holder->held && pq_credential_equal(fresh, holder->held));
    uint64_t rest_ms = PQ_MIN(REST_PER_LOAD * load_ms, (uint64_t)RETRY_SECONDS * 1000);
    holder->rest_until_ms = is_no_better && load_ms >= SLOW_LOAD_MS ? pq_clock_ms() + rest_ms : 0;
    pq_release(holder->held);
    holder->held = pq_retain(fresh);
    holder->is_refused = false;
    holder->renew_at = fresh->renew_at;
}

static pq_status survive_failure(pq_token_holder *holder, pq_error *err)
{
    if (!is_usable(holder)) {
        err->status = PQ_REFUSED;
        holder->failure = *err;
        holder->failures++;
        return PQ_REFUSED;
    }
    holder->renew_at = time(NULL) + RETRY_SECONDS;
    pq_log_add(holder->log, "the credentials were not renewed, and are used until they expire: %s",
               err->message);
    return PQ_OK;
}

/* Called with the lock, which it gives up while it loads. */
static pq_status renew(pq_token_holder *holder, const pq_cancel *cancel, pq_error *err)
{
    holder->is_loading = true;
    pthread_mutex_unlock(&holder->lock);
    PQ_AUTO pq_credential *fresh = NULL;
    uint64_t start_ms = pq_clock_ms();
    pq_status status = holder->loader.load(holder->loader.context, cancel, &fresh, err);
    pthread_mutex_lock(&holder->lock);
    holder->is_loading = false;
    pq_cond_wake(&holder->loaded);

    if (status == PQ_OK && fresh->kind == PQ_ANONYMOUS && is_usable(holder) &&
        holder->held->kind != PQ_ANONYMOUS)
        status = pq_fail(err, PQ_IO, "there are no longer any where they were found");
    if (status == PQ_OK)
        keep(holder, fresh, pq_clock_ms() - start_ms);
    return status == PQ_OK || status == PQ_CANCELLED ? status : survive_failure(holder, err);
}

pq_status pq_token_holder_replace(pq_token_holder *holder, const pq_credential *refused,
                                  const pq_cancel *cancel, pq_credential **out, pq_error *err)
{
    PQ_LOCK(&holder->lock);
    if (refused && holder->held == refused && pq_clock_ms() >= holder->rest_until_ms)
        holder->is_refused = true;
    unsigned failures = holder->failures;
    while (holder->is_loading && !is_usable(holder) && holder->failures == failures)
        PQ_TRY(pq_cancel_wait(cancel, &holder->loaded, &holder->lock, err));
    if (!is_usable(holder) && holder->failures != failures) {
        *err = holder->failure;
        return PQ_REFUSED;
    }
    bool is_due = !is_usable(holder) || (holder->renew_at && holder->renew_at <= time(NULL));
    if (is_due && !holder->is_loading)
        PQ_TRY(renew(holder, cancel, err));
    *out = pq_retain(holder->held);
    return PQ_OK;
}

pq_status pq_token_holder_get(pq_token_holder *holder, const pq_cancel *cancel, pq_credential **out,
                              pq_error *err)
{
    return pq_token_holder_replace(holder, NULL, cancel, out, err);
}

char *pq_token_holder_advice(pq_token_holder *holder)
{
    PQ_LOCK(&holder->lock);
    return is_usable(holder) && holder->held->advice ? pq_strdup(holder->held->advice) : NULL;
}
