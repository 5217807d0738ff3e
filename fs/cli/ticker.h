/* Shows on a terminal that a blocked command is at work: "working 3 s, 120 MiB read". A thread of
 * its own draws the line, after a moment in which nothing was printed. Each call accepts NULL. */
#pragma once

#include "cli/commands.h"

typedef struct pq_ticker pq_ticker;

/* Watches what the command's tree reads from now on. Gives NULL if stderr is not a terminal. */
pq_ticker *pq_ticker_start(const pq_command *command);

void pq_ticker_pause(pq_ticker *ticker);  /* erases the line: call it before printing */
void pq_ticker_resume(pq_ticker *ticker); /* only with the cursor at the start of a line */
void pq_ticker_stop(pq_ticker *ticker);   /* erases the line, and frees the ticker */
