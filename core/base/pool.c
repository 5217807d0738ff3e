#include "base/pool.h"

#include <signal.h>
#include <sys/resource.h>
#include <utlist.h>

enum { NICER_BY = 5 };

typedef struct job {
    void (*run)(void *context);
    void *context;
    struct job *prev, *next;
} job;

struct pq_pool {
    pthread_mutex_t lock;
    pthread_cond_t wake, drained;
    job *queue;
    unsigned queued, idle, started, max_threads;
    bool closing, gives_way;
    int niceness; /* of its threads, if it gives way */
    pthread_t threads[];
};

static job *take_job(pq_pool *pool)
{
    PQ_LOCK(&pool->lock);
    if (++pool->idle == pool->started)
        pthread_cond_broadcast(&pool->drained);
    while (!pool->queue && !pool->closing)
        pthread_cond_wait(&pool->wake, &pool->lock);
    pool->idle--;
    job *first = pool->queue;
    if (first) {
        DL_DELETE(pool->queue, first);
        pool->queued--;
    }
    return first;
}

static void *work(void *context)
{
    pq_pool *pool = context;
    if (pool->gives_way) /* on Linux, this sets the calling thread's alone */
        (void)setpriority(PRIO_PROCESS, 0, pool->niceness);
    for (job *next; (next = take_job(pool)); free(next))
        next->run(next->context);
    return NULL;
}

/* Our threads block every signal, so that the one that waits for a signal gets it. */
static void start_thread(pq_pool *pool)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&pool->threads[pool->started], NULL, work, pool) == 0)
        pool->started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

pq_pool *pq_pool_new(unsigned max_threads)
{
    pq_pool *pool = pq_alloc(1, sizeof *pool + max_threads * sizeof(pthread_t));
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->wake, NULL);
    pthread_cond_init(&pool->drained, NULL);
    pool->max_threads = max_threads;
    return pool;
}

void pq_pool_give_way(pq_pool *pool)
{
    pool->gives_way = true;
    pool->niceness = getpriority(PRIO_PROCESS, 0) + NICER_BY;
}

void pq_pool_free(pq_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->started; i++)
        pthread_join(pool->threads[i], NULL);
    free(pool);
}

bool pq_pool_drain(pq_pool *pool)
{
    PQ_LOCK(&pool->lock);
    bool busy = false;
    for (; pool->queued || pool->idle < pool->started; busy = true)
        pthread_cond_wait(&pool->drained, &pool->lock);
    return busy;
}

static bool enqueue(pq_pool *pool, job entry)
{
    PQ_LOCK(&pool->lock);
    if (pool->queued >= pool->idle && pool->started < pool->max_threads && !pool->closing)
        start_thread(pool);
    if (!pool->started)
        return false;
    job *added = pq_alloc(1, sizeof *added);
    *added = entry;
    DL_APPEND(pool->queue, added);
    pool->queued++;
    pthread_cond_signal(&pool->wake);
    return true;
}

void pq_pool_submit(pq_pool *pool, void (*run)(void *), void *context)
{
    if (!enqueue(pool, (job){.run = run, .context = context}))
        abort(); /* the system would not give us even one thread */
}

/* Shared, because a helper may get its turn after the loop is over. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t done;
    pq_loop_body *body;
    void *context;
    size_t next, end; /* a failure lowers `end` to its index */
    size_t running;
    pq_error error;
} loop;

static void run_loop(loop *shared)
{
    PQ_LOCK(&shared->lock);
    while (shared->next < shared->end) {
        size_t index = shared->next++;
        shared->running++;
        pthread_mutex_unlock(&shared->lock);
        pq_error err;
        pq_status status = shared->body(shared->context, index, &err);
        pthread_mutex_lock(&shared->lock);
        if (status != PQ_OK && index < shared->end) {
            shared->end = index;
            shared->error = err;
        }
        if (--shared->running == 0)
            pthread_cond_signal(&shared->done);
    }
}

static void help(void *shared)
{
    run_loop(shared);
    pq_release(shared);
}

pq_status pq_pool_for(pq_pool *pool, size_t count, pq_loop_body *body, void *context, pq_error *err)
{
    PQ_AUTO loop *shared = pq_shared_new(sizeof *shared, NULL);
    pthread_mutex_init(&shared->lock, NULL);
    pthread_cond_init(&shared->done, NULL);
    shared->body = body;
    shared->context = context;
    shared->end = count;
    for (size_t i = 1; i < PQ_MIN(count, pool->max_threads); i++)
        pq_pool_submit(pool, help, pq_retain(shared));
    run_loop(shared);

    PQ_LOCK(&shared->lock);
    while (shared->running)
        pthread_cond_wait(&shared->done, &shared->lock);
    if (shared->error.status != PQ_OK)
        *err = shared->error;
    return shared->error.status;
}
