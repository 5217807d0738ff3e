/* The latest errors and warnings, in words: kept for errors.log, and sent to stderr or syslog. */
#pragma once

#include "base/buffer.h"

typedef enum { PQ_LOG_QUIET, PQ_LOG_STDERR, PQ_LOG_SYSLOG } pq_log_sink;
typedef struct pq_log pq_log;

PQ_FRESH pq_log *pq_log_new(pq_log_sink sink);
void pq_log_free(pq_log *log);
void pq_log_redirect(pq_log *log, pq_log_sink sink);

/* Adds a line, escaped. One that repeats the last within a second is dropped, because the kernel
 * asks again for a read that failed. Safe for any thread. */
void pq_log_add(pq_log *log, const char *format, ...) PQ_PRINTF(2, 3);

/* The same for a hint, which is dropped while the log still holds it. */
void pq_log_add_once(pq_log *log, const char *format, ...) PQ_PRINTF(2, 3);

/* Draws `text` on stderr, which must be a terminal, in place of the last such line; NULL only
 * erases that. A line that is logged erases it too. Safe for any thread. */
void pq_log_set_status(pq_log *log, const char *text);

void pq_log_copy(pq_log *log, pq_buffer *out); /* oldest first, each with its time in UTC */

/* Adds `text` so that it cannot drive a terminal: the bytes of control characters (C0, DEL, C1
 * and those that change the direction of text) and of invalid UTF-8 become \xNN. */
void pq_buffer_add_printable(pq_buffer *out, pq_bytes text);
bool pq_is_printable(const char *text); /* that leaves it as it is */
bool pq_is_control(int32_t code);       /* whether a character is one of those */
