#include "cli/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/cancel.h"

enum { FIRST_DELAY_MS = 200, REDRAW_MS = 100, BAR_CELLS = 24 };

static const char erase_line[] = "\r\033[K";

pq_progress pq_progress_start(const char *verb, const char *unit, uint64_t total)
{
    return (pq_progress){.verb = verb,
                         .unit = unit,
                         .total = total,
                         .on_terminal = isatty(STDERR_FILENO),
                         .next_ms = pq_clock_ms() + FIRST_DELAY_MS};
}

static void draw_bar(uint64_t done, uint64_t total)
{
    double share = (double)PQ_MIN(done, total) / (double)total;
    char bar[BAR_CELLS + 1] = {0};
    memset(bar, '#', (size_t)(share * BAR_CELLS));
    fprintf(stderr, " [%-*s] %3d%%", BAR_CELLS, bar, (int)(share * 100));
}

void pq_progress_show(pq_progress *progress, uint64_t done)
{
    if (!progress->on_terminal || pq_clock_ms() < progress->next_ms)
        return;
    progress->next_ms = pq_clock_ms() + REDRAW_MS;
    progress->shown = true;

    fprintf(stderr, "%s%s", erase_line, progress->verb);
    if (progress->total)
        draw_bar(done, progress->total);
    if (progress->unit)
        fprintf(stderr, " %" PRIu64 " %s", done, progress->unit);
    else
        fprintf(stderr, " %.1f MiB", (double)done / (double)PQ_MIB);
}

void pq_progress_clear(pq_progress *progress)
{
    if (progress->shown)
        fputs(erase_line, stderr);
    progress->shown = false;
}
