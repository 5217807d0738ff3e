/* Carries rows from a scan's morsels to the chunk writers, several columns at once. */
#pragma once

#include "view/scan.h"
#include "writer/chunk_writer.h"

typedef struct pq_feed pq_feed;

/* `root` is the output's, and `chunks` has a writer for each of its leaves. All are borrowed. */
PQ_FRESH pq_feed *pq_feed_new(const pq_view_shape *shape, const pq_field *root,
                              pq_chunk_writer *chunks, const pq_crew *crew,
                              const pq_cancel *cancel);
void pq_feed_free(pq_feed *feed); /* accepts NULL */

/* Takes over a morsel, and its reference, once the one before is used up. */
void pq_feed_start(pq_feed *feed, pq_morsel morsel);

/* Gives `rows` more rows to every chunk, or fewer if that uses up the morsel. */
PQ_CHECKED pq_status pq_feed_rows(pq_feed *feed, size_t rows, size_t *fed, pq_error *err);
