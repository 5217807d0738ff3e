#include "cli/ticker.h"

#include <inttypes.h>
#include <signal.h>

#include "cli/progress.h"
#include "inspect/human.h"

struct pq_ticker {
    const pq_store *store;
    uint64_t start_ms, start_bytes;
    pthread_t thread;
    pq_cancel stopping;

    pthread_mutex_t lock; /* of what follows */
    pq_cond wake;
    pq_progress progress;
    bool is_paused;
};

static void draw(pq_ticker *ticker)
{
    uint64_t seconds = (pq_clock_ms() - ticker->start_ms) / 1000;
    uint64_t bytes = pq_store_bytes_asked(ticker->store) - ticker->start_bytes;
    PQ_AUTO_FREE char *line = pq_format("%s %" PRIu64 " s, %s read", ticker->progress.verb, seconds,
                                        pq_human_bytes(bytes).text);
    pq_log_set_status(ticker->progress.log, line);
}

static void *tick(void *context)
{
    pq_ticker *ticker = context;
    PQ_LOCK(&ticker->lock);
    pq_error stopped;
    while (pq_cancel_wait(&ticker->stopping, &ticker->wake, &ticker->lock, &stopped) == PQ_OK)
        if (!ticker->is_paused && pq_progress_is_due(&ticker->progress))
            draw(ticker);
    return NULL;
}

pq_ticker *pq_ticker_start(const pq_command *command)
{
    pq_progress progress = pq_progress_start(command->runtime->log, "working", NULL, 0);
    if (!progress.on_terminal)
        return NULL;
    PQ_AUTO_FREE pq_ticker *ticker = pq_alloc(1, sizeof *ticker);
    ticker->store = pq_tree_store(command->tree);
    ticker->start_ms = pq_clock_ms();
    ticker->start_bytes = pq_store_bytes_asked(ticker->store);
    ticker->progress = progress;
    pthread_mutex_init(&ticker->lock, NULL);
    pq_cond_init(&ticker->wake);

    /* The thread blocks every signal, so that one ends a write of the command's. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&ticker->thread, NULL, tick, ticker);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure ? NULL : PQ_STEAL(ticker);
}

void pq_ticker_pause(pq_ticker *ticker)
{
    if (!ticker)
        return;
    PQ_LOCK(&ticker->lock);
    if (!ticker->is_paused)
        pq_progress_clear(&ticker->progress);
    ticker->is_paused = true;
}

void pq_ticker_resume(pq_ticker *ticker)
{
    if (!ticker)
        return;
    PQ_LOCK(&ticker->lock);
    pq_progress_postpone(&ticker->progress);
    ticker->is_paused = false;
}

void pq_ticker_stop(pq_ticker *ticker)
{
    if (!ticker)
        return;
    pq_ticker_pause(ticker);
    pq_cancel_request(&ticker->stopping);
    pq_cond_wake(&ticker->wake);
    pthread_join(ticker->thread, NULL);
    free(ticker);
}
