/* Running a command line for its output, with no shell. */
#pragma once

#include "base/buffer.h"
#include "base/cancel.h"

/* Splits at spaces, with a shell's quotes and backslashes but none of its expansions. Adds each
 * word to `words` with a NUL after it. False if a quote is not closed. */
bool pq_command_split(const char *line, pq_buffer *words);

typedef struct {
    const char *line;
    pq_bytes input;
    int directory_fd; /* where it runs; -1 for our own directory */
    uint64_t timeout_ms;
    bool may_be_secret; /* so an error does not name even its program */
} pq_command_line;

/* Fails unless the command exits with status 0 in time. An error names only the program. */
PQ_CHECKED pq_status pq_command_output(pq_command_line command, const pq_cancel *cancel,
                                       pq_buffer *output, pq_error *err);
