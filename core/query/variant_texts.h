/* The JSON text of each Variant in a batch, a few rows at a time. */
#pragma once

#include "text/plan.h"

/* Set the first three, and zero the rest. */
typedef struct {
    const pq_field *field;
    pq_workspace *work;   /* where the texts lie; each step resets it */
    uint64_t limit_bytes; /* of one row's text */

    size_t rows_left, step_rows;
    pq_text_plan plan;
    bool is_planned;
} pq_variant_texts;

void pq_variant_texts_free(pq_variant_texts *texts);

/* `vectors` has one for each leaf of the field, and must last while there are rows left. */
PQ_CHECKED pq_status pq_variant_texts_start(pq_variant_texts *texts, const pq_vector *vectors,
                                            size_t rows, pq_error *err);
PQ_CHECKED pq_status pq_variant_texts_next(pq_variant_texts *texts, pq_slots *out, pq_error *err);
