/* What sorts and groups share, for the files of this directory. */
#pragma once

#include "sort/fold.h"
#include "sort/key.h"
#include "sort/results.h"
#include "table/derived.h"

struct pq_results {
    pq_results_options options;
    pq_cache *kept;
};

/* Sets `file`, `columns`, `source` and `parts_read`. What they point to is in `held`. */
typedef struct {
    pq_derived_rows rows;
    pq_references held;
    pq_arena arena;
} pq_written_result;

typedef struct pq_own_stage pq_own_stage;

struct pq_own_stage {
    pq_stage stage;
    pq_results *results;
    pq_status (*write)(const pq_stage_request *request, const pq_cancel *cancel,
                       pq_written_result *out, pq_error *err);
    PQ_ARRAY(const pq_field *) fields;
    pq_arena arena;
};

/* results.c: a shared object of `size` bytes that starts with one of those. */
PQ_FRESH void *pq_stage_new(pq_results *results, const char *text, size_t size);

/* Gives the number of a field among those that the stage reads, which it joins if it must. */
size_t pq_stage_read_field(pq_own_stage *stage, const pq_field *field);

/* pq_view_fold(), if the results admit it. */
PQ_CHECKED pq_status pq_stage_fold(const pq_own_stage *stage, const pq_view *view, pq_fold fold,
                                   uint64_t *admitted_bytes, const pq_cancel *cancel,
                                   pq_error *err);

/* items.c: what follows sort/ or group/ is items with commas between, each NAME or NAME:WORD. */
typedef struct {
    const pq_field *field;
    const char *name; /* for messages */
    pq_bytes word;    /* trimmed; no data if there is none */
} pq_stage_item;

typedef PQ_ARRAY(pq_stage_item) pq_stage_items;

/* `advise` may give better words for an item that names no column. */
typedef void pq_item_advice(const pq_table *table, pq_bytes item, pq_error *err);

PQ_CHECKED pq_status pq_stage_items_parse(pq_own_stage *stage, const pq_view *view,
                                          pq_item_advice *advise, pq_stage_items *out,
                                          pq_error *err);

/* Fails unless the values of a field can be told apart, and with `in_order`, ordered. */
PQ_CHECKED pq_status pq_stage_item_check(const pq_stage_item *item, bool in_order, pq_error *err);

/* Gives a codec the ranking of its field, which `held` keeps. With `in_order`, a doubt fails. */
PQ_CHECKED pq_status pq_codec_rank(pq_key_codec *codec, const pq_view *view, const pq_field *field,
                                   bool in_order, pq_references *held, const pq_cancel *cancel,
                                   pq_error *err);
