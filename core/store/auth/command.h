/* Running a command line for its output, with no shell. */
#pragma once

#include "base/buffer.h"
#include "base/cancel.h"

/* Splits at spaces, with a shell's quotes and backslashes but none of its expansions. Adds each
 * word to `words` with a NUL after it. False if a quote is not closed. */
bool pq_command_split(const char *line, pq_buffer *words);

/* Fails unless the command exits with status 0 in time. An error names only the program. It runs in
 * the directory that `directory_fd` has open, or in ours if that is -1. It reads `input`. */
PQ_CHECKED pq_status pq_command_output(const char *line, pq_bytes input, int directory_fd,
                                       uint64_t timeout_ms, const pq_cancel *cancel,
                                       pq_buffer *output, pq_error *err);
