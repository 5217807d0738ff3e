#include "store/s3/keyring.h"

enum { RETRY_SECONDS = 30 };

struct pq_aws_keyring {
    const pq_aws_profile_spec *spec;
    uint64_t timeout_ms;
    pq_log *log;

    pthread_mutex_t lock;
    pq_cond loaded;
    pq_aws_keys *keys; /* NULL before the first load, and once they are refused */
    time_t renew_at;   /* 0 for never */
    bool loading;
};

pq_aws_keyring *pq_aws_keyring_new(const pq_aws_profile_spec *spec, uint64_t timeout_ms,
                                   pq_log *log)
{
    pq_aws_keyring *ring = pq_alloc(1, sizeof *ring);
    *ring = (pq_aws_keyring){.spec = spec, .timeout_ms = timeout_ms, .log = log};
    pthread_mutex_init(&ring->lock, NULL);
    pq_cond_init(&ring->loaded);
    return ring;
}

void pq_aws_keyring_free(pq_aws_keyring *ring)
{
    if (!ring)
        return;
    pq_release(ring->keys);
    free(ring);
}

static bool is_valid(const pq_aws_keys *keys)
{
    return keys && (!keys->expires_at || time(NULL) < keys->expires_at);
}

/* Called with the lock, which it gives up while it loads. */
static pq_status renew(pq_aws_keyring *ring, const pq_cancel *cancel, pq_error *err)
{
    ring->loading = true;
    pthread_mutex_unlock(&ring->lock);
    PQ_AUTO pq_aws_keys *fresh = NULL;
    pq_status status = pq_aws_keys_load(ring->spec, ring->timeout_ms, cancel, &fresh, err);
    pthread_mutex_lock(&ring->lock);
    ring->loading = false;
    pq_cond_wake(&ring->loaded);

    if (status == PQ_OK && !fresh->id && is_valid(ring->keys))
        status = pq_fail(err, PQ_IO, "the profile no longer has any");
    if (status == PQ_OK) {
        pq_release(ring->keys);
        ring->keys = PQ_STEAL(fresh);
        ring->renew_at = ring->keys->renew_at;
    } else if (status != PQ_CANCELLED && is_valid(ring->keys)) {
        ring->renew_at = PQ_MIN(time(NULL) + RETRY_SECONDS, ring->keys->expires_at);
        pq_log_add(ring->log, "the AWS keys were not renewed, and are used until they expire: %s",
                   err->message);
        return PQ_OK;
    }
    return status;
}

pq_status pq_aws_keyring_get(pq_aws_keyring *ring, const pq_aws_keys *refused,
                             const pq_cancel *cancel, pq_aws_keys **out, pq_error *err)
{
    PQ_LOCK(&ring->lock);
    if (ring->keys == refused)
        pq_release(PQ_STEAL(ring->keys));
    while (ring->loading && !is_valid(ring->keys))
        PQ_TRY(pq_cancel_wait(cancel, &ring->loaded, &ring->lock, err));
    bool due = !is_valid(ring->keys) || (ring->renew_at && ring->renew_at <= time(NULL));
    if (due && !ring->loading)
        PQ_TRY(renew(ring, cancel, err));
    *out = pq_retain(ring->keys);
    return PQ_OK;
}
