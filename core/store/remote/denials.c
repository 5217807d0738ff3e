#include "store/remote/denials.h"

#include <uthash.h>

#include "base/array.h"
#include "base/cancel.h"
#include "store/path.h"

/* It stays until the end, so that a review can use its path without the lock. */
typedef struct {
    char *path;
    bool is_lifted;
    uint64_t lifts;
    UT_hash_handle hh;
} denial;

struct pq_denials {
    pthread_mutex_t lock;
    denial *all;
};

typedef struct {
    pq_denials *denials;
    PQ_ARRAY(denial *) standing;
    pq_denial_check *check;
    void *context;
} review;

pq_denials *pq_denials_new(void)
{
    pq_denials *denials = pq_alloc(1, sizeof *denials);
    pthread_mutex_init(&denials->lock, NULL);
    return denials;
}

void pq_denials_free(pq_denials *denials)
{
    denial *each = denials->all;
    HASH_CLEAR(hh, denials->all);
    for (denial *next; each; each = next) {
        next = each->hh.next;
        free(each->path);
        free(each);
    }
    free(denials);
}

void pq_denials_add(pq_denials *denials, const char *path)
{
    PQ_LOCK(&denials->lock);
    denial *found;
    HASH_FIND_STR(denials->all, path, found);
    if (!found) {
        found = pq_alloc(1, sizeof *found);
        found->path = pq_strdup(path);
        HASH_ADD_KEYPTR(hh, denials->all, found->path, strlen(path), found);
    }
    found->is_lifted = false;
}

static pq_status review_one(void *context, size_t index, pq_error *err)
{
    (void)err;
    const review *self = context;
    denial *one = self->standing.items[index];
    if (self->check(self->context, one->path))
        return PQ_OK;
    PQ_LOCK(&self->denials->lock);
    one->lifts += !one->is_lifted;
    one->is_lifted = true;
    return PQ_OK;
}

static bool is_beneath(const denial *one, const char *directory)
{
    return !*directory || pq_path_within(one->path, directory);
}

uint64_t pq_denials_review(pq_denials *denials, const char *directory, pq_pool *pool,
                           pq_denial_check *check, void *context)
{
    review self = {.denials = denials, .check = check, .context = context};
    pthread_mutex_lock(&denials->lock);
    for (denial *each = denials->all; each; each = each->hh.next)
        if (!each->is_lifted && is_beneath(each, directory))
            pq_array_push(&self.standing, each);
    pthread_mutex_unlock(&denials->lock);

    (void)!pq_pool_for(pool, self.standing.count, review_one, &self, &(pq_error){0});
    pq_array_free(&self.standing);
    PQ_LOCK(&denials->lock);
    uint64_t lifts = 0;
    for (const denial *each = denials->all; each; each = each->hh.next)
        lifts += is_beneath(each, directory) ? each->lifts : 0;
    return lifts;
}
