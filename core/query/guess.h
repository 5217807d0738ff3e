/* What was probably meant by a test that was typed as in SQL, Python or a shell, such as
 * `status=='FAIL'`. It goes by the text alone: view/hints.h asks the rows. */
#pragma once

#include "base/array.h"
#include "query/filter.h"

typedef struct {
    pq_bytes text;   /* with its escapes, since what was escaped was meant */
    bool is_suspect; /* clear it if a row has the value, and guesses will leave it as it is */
} pq_typed_value;

typedef PQ_ARRAY(pq_typed_value) pq_typed_values;

/* Splits the text of one test, and gives whether any value is suspect. */
bool pq_suspects_find(const pq_predicate *predicate, pq_typed_values *out);

/* The test that passes the rows that have the value. */
PQ_FRESH char *pq_suspect_test(const pq_predicate *predicate, pq_bytes value);

/* Adds the path that asks with contains what a test asks with has. */
void pq_guess_contains(const pq_predicate *predicate, pq_buffer *out);

typedef struct {
    pq_buffer reasons; /* what was taken literally, in words; empty if there is no such guess */
    pq_buffer path;    /* from where/ on, and safe to print; empty if no path says what was meant */
    pq_buffer proof;   /* if not empty, a test that some row must pass for the guess to stand */
} pq_guess;

#define PQ_AUTO_GUESS __attribute__((cleanup(pq_guess_free)))

/* Guesses are numbered from 0. The first that stands is the best, and the last needs no proof. */
enum { PQ_GUESS_COUNT = 6 };

pq_guess pq_guess_make(const pq_predicate *predicate, const pq_typed_values *values, size_t number);
void pq_guess_free(pq_guess *guess);
