#include <signal.h>

#include "cli/commands.h"

/* The program's only mutable globals: a signal handler can reach nothing else. */
static pq_cancel interrupted;
static volatile sig_atomic_t caught;

static void note(int number)
{
    caught = number;
    pq_cancel_request(&interrupted);
}

const pq_cancel *pq_signals_catch(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < PQ_COUNT(numbers); i++) {
        /* Without SA_RESTART, so that a write to a full pipe ends too. nohup's choice stands. */
        struct sigaction before, action = {.sa_handler = note};
        sigaction(numbers[i], NULL, &before);
        if (before.sa_handler != SIG_IGN || numbers[i] != SIGHUP)
            sigaction(numbers[i], &action, NULL);
    }
    return &interrupted;
}

void pq_signals_rethrow(void)
{
    if (!caught)
        return;
    signal(caught, SIG_DFL);
    raise(caught);
}
