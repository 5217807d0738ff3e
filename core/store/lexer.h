/* The small parts of text that headers, listings and settings files are made of. */
#pragma once

#include <time.h>

#include "base/buffer.h"

PQ_FRESH char *pq_lex_copy(pq_bytes text);
char *pq_lex_trimmed(pq_bytes text); /* a copy with no white space around it; NULL if that is all */
bool pq_lex_starts(const char *text, const char *prefix); /* in any case */

/* Takes a line, with its indent but without its LF, CRLF or CR. False at the end. */
bool pq_lex_line(pq_bytes *text, pq_bytes *line);

/* Cuts at the first `separator`, and trims both sides. False if there is none. */
bool pq_lex_split(pq_bytes text, char separator, pq_bytes *before, pq_bytes *after);

/* Adds what `text` stands for in base64, whose padding is optional. False if it is not that. */
bool pq_lex_base64(pq_bytes text, pq_buffer *out);

bool pq_lex_number(const char **text, uint64_t *out); /* takes digits, up to 2^63 - 1 */

/* Whether all of `text`, which may be NULL, is such a number. */
static inline bool pq_lex_is_number(const char *text, uint64_t *out)
{
    return text && pq_lex_number(&text, out) && !*text;
}

/* A time as HTTP, ISO 8601, nginx or Apache writes it; 0 for anything else, or NULL. */
time_t pq_lex_time(const char *text);
