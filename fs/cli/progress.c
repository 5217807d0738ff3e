#include "cli/progress.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/cancel.h"

enum { FIRST_DELAY_MS = 200, REDRAW_MS = 100, BAR_CELLS = 24 };

pq_progress pq_progress_start(pq_log *log, const char *verb, const char *unit, uint64_t total)
{
    pq_progress progress = {.log = log,
                            .verb = verb,
                            .unit = unit,
                            .total = total,
                            .on_terminal = isatty(STDERR_FILENO)};
    pq_progress_postpone(&progress);
    return progress;
}

void pq_progress_postpone(pq_progress *progress)
{
    progress->next_ms = pq_clock_ms() + FIRST_DELAY_MS;
}

bool pq_progress_is_due(pq_progress *progress)
{
    if (!progress->on_terminal || pq_clock_ms() < progress->next_ms)
        return false;
    progress->next_ms = pq_clock_ms() + REDRAW_MS;
    /* A job in the background would draw over what is being typed. */
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground < 0 || foreground == getpgrp();
}

static void add_bar(pq_buffer *line, uint64_t done, uint64_t total)
{
    double share = (double)PQ_MIN(done, total) / (double)total;
    char bar[BAR_CELLS + 1] = {0};
    memset(bar, '#', (size_t)(share * BAR_CELLS));
    pq_buffer_printf(line, " [%-*s] %3d%%", BAR_CELLS, bar, (int)(share * 100));
}

void pq_progress_show(pq_progress *progress, uint64_t done)
{
    if (!pq_progress_is_due(progress))
        return;
    PQ_AUTO_BUFFER pq_buffer line = {0};
    pq_buffer_printf(&line, "%s", progress->verb);
    if (progress->total)
        add_bar(&line, done, progress->total);
    if (progress->unit)
        pq_buffer_printf(&line, " %" PRIu64 " %s", done, progress->unit);
    else
        pq_buffer_printf(&line, " %.1f MiB", (double)done / (double)PQ_MIB);
    pq_log_set_status(progress->log, pq_buffer_text(&line));
}

void pq_progress_clear(pq_progress *progress)
{
    if (progress->on_terminal)
        pq_log_set_status(progress->log, NULL);
}
