/* Rows are written in steps. After each, every column has taken exactly the same rows, and the row
 * group is measured. A step's length comes from that measure alone, never from where the scan cut
 * its morsels, so the same rows always give the same row groups. */
#include "writer/writer.h"

#include "query/key_type.h"
#include "query/order.h"
#include "view/stage.h"
#include "writer/file_writer.h"
#include "writer/input.h"
#include "writer/out_categories.h"

enum {
    MAX_STEP_ROWS = 1 << 15,
    STEP_GROWTH = 7,   /* a step is at most this many times the rows that have been measured */
    CLOSE_ENOUGH = 64, /* a row group is full when it is within one part in this many */

    /* Rows that compress to nothing must still end a row group: readers divide work by them. */
    GROUP_ROWS = 1 << 22,
    NOMINAL_ROW_BYTES = 16,

    ENCODER_PAGES = 4, /* a body, its indices, and the compressed copy */
    CODEC_BYTES = 2 << 20,
    BLOOM_ROW_BYTES = 2,
    OPEN_CHUNK_PAGES = 6, /* two page builders, and a dictionary with its table */
    LEAST_RESIDENT_BYTES = 4 << 10,
};

#define MAX_PAGE_TARGET (256 * PQ_MIB)

typedef struct {
    const pq_view_shape *shape;
    const pq_stage *stage; /* that gave the rows their order, or NULL */
    const pq_writer_options *options;
    const pq_cancel *cancel;
    pq_runtime *runtime;

    const bool *other_units; /* for each leaf, as in out_schema.h */
    bool *misfits;           /* as in input.h */

    pq_out_schema out;
    pq_out_categories categories;
    pq_input *input;
    pq_encoder *encoders;
    unsigned threads;
    pq_spill *spill;
    pq_chunk_writer *chunks;
    size_t chunk_count;
    atomic_size_t next_to_finish; /* of the chunks */
    pq_key_values key_values;
    pq_file_writer file;
    uint64_t group_rows;
} writer;

static void writer_free(writer *w)
{
    pq_input_close(w->input);
    for (size_t i = 0; i < w->chunk_count; i++)
        pq_chunk_writer_reset(&w->chunks[i]);
    free(w->chunks);
    pq_file_writer_free(&w->file);
    pq_spill_free(w->spill);
    for (unsigned i = 0; i < w->threads; i++)
        pq_encoder_free(&w->encoders[i]);
    free(w->encoders);
    pq_key_values_free(&w->key_values);
    pq_out_categories_free(&w->categories);
    pq_out_schema_free(&w->out);
}

/* What a thread needs: an encoder, and room to build a row group's bloom filter. */
static uint64_t thread_bytes(const writer *w, uint64_t page_bytes)
{
    bool has_bloom = memchr(w->out.has_bloom, true, w->out.schema.root.leaf_count) != NULL;
    return page_bytes * ENCODER_PAGES + CODEC_BYTES +
           (has_bloom ? GROUP_ROWS * BLOOM_ROW_BYTES : 0);
}

typedef struct {
    size_t resident_bytes;  /* of each unfinished page */
    uint64_t waiting_bytes; /* of finished pages, which wait for the end of their row group */
    uint64_t total_bytes;
} memory_plan;

/* What the work needs, and as much for finished pages as is reasonable. The rest is spilled. */
static memory_plan plan_memory(const writer *w, pq_scan_cost cost, uint64_t page_bytes)
{
    uint64_t capacity = pq_budget_look(w->runtime->budget).capacity_bytes;
    uint64_t leaves = PQ_MAX(w->out.schema.root.leaf_count, 1);
    uint64_t group_bytes = PQ_MIN(w->options->row_group_bytes, UINT64_MAX / 4);
    uint64_t open = PQ_MIN(leaves * page_bytes * OPEN_CHUNK_PAGES, 2 * group_bytes);
    uint64_t fixed = PQ_SINK_BYTES + w->threads * thread_bytes(w, page_bytes);
    uint64_t needed = pq_scan_cost_bytes(cost) + open + fixed;

    memory_plan plan = {.resident_bytes = SIZE_MAX};
    if (needed > capacity) { /* too many columns for a page of each */
        plan.resident_bytes = PQ_MAX(capacity / 4 / leaves, LEAST_RESIDENT_BYTES);
        open = PQ_MIN(open, capacity / 2);
    }
    uint64_t spare = capacity - PQ_MIN(needed, capacity - capacity / 16);
    plan.waiting_bytes = PQ_MIN(group_bytes + PQ_MIB, PQ_MIN(spare, capacity / 2));
    plan.total_bytes = open + fixed + plan.waiting_bytes;
    return plan;
}

/* Whether sort/ puts the leaf in the order that Parquet defines for its type. */
static bool sorts_as_stored(const writer *w, size_t leaf)
{
    const pq_field *source = w->out.sources[leaf], *own = w->out.schema.leaves[leaf];
    pq_key_type key;
    return !own->rep && pq_type_is_ordered(&own->type) && own->type.physical != PQ_INT96 &&
           !own->type.is_member && !pq_meaning_of(source)->categorical.ordered &&
           !pq_key_type_find(w->shape->table, source, &key);
}

/* A key says nothing of the order unless all those before it are recorded too. */
static void record_sorting(writer *w)
{
    for (size_t i = 0; w->stage && i < w->stage->key_count; i++) {
        uint32_t leaf = 0;
        while (leaf < w->chunk_count && w->out.sources[leaf] != w->stage->keys[i].field)
            leaf++;
        if (leaf == w->chunk_count || !sorts_as_stored(w, leaf))
            return;
        pq_array_push(&w->file.sorting, (pq_sorting_column){leaf, w->stage->keys[i].descending});
    }
}

static pq_status start(writer *w, const pq_view *view, pq_destination *to, pq_error *err)
{
    const pq_writer_options *options = w->options;
    if (!options->page_bytes || !options->row_group_bytes)
        return pq_fail(err, PQ_INVALID, "page_size and row_group_size must be more than 0");
    PQ_TRY(pq_out_schema_build(w->shape, options->bloom_columns, options->bloom_required,
                               w->other_units, &w->out, err));
    pq_out_field_require_keys(&w->out.schema.root);
    PQ_TRY(pq_out_categories_find(view, &w->out, w->cancel, &w->categories, err));
    w->key_values = (pq_key_values){.shape = w->shape, .root = &w->out.schema.root};
    const pq_schema *schema = &w->out.schema;
    size_t leaves = schema->root.leaf_count;
    w->threads = (unsigned)PQ_MIN(w->runtime->settings.threads, PQ_MAX(leaves, 1));
    w->encoders = pq_alloc(w->threads, sizeof *w->encoders);
    for (unsigned i = 0; i < w->threads; i++)
        w->encoders[i].compressor.codec = options->codec;
    w->chunks = pq_alloc(leaves, sizeof *w->chunks);

    pq_input_target target = {&schema->root, w->chunks,      w->encoders,
                              w->threads,    &w->key_values, w->misfits};
    pq_scan_cost cost;
    PQ_TRY(pq_input_open(view, target, w->cancel, &w->input, &cost, err));
    size_t page_bytes = PQ_MIN(options->page_bytes, MAX_PAGE_TARGET);
    memory_plan memory = plan_memory(w, cost, page_bytes);
    pq_input_reserve(w->input, memory.total_bytes);
    w->spill = pq_spill_new(w->runtime, options->scratch, memory.waiting_bytes);
    for (size_t i = 0; i < leaves; i++) {
        w->chunks[w->chunk_count++] = pq_chunk_writer_make(
            schema->leaves[i], page_bytes, memory.resident_bytes, w->out.has_bloom[i], w->spill);
        w->chunks[i].categories = pq_out_categories_of(&w->categories, i);
    }
    w->file = pq_file_writer_make(schema, options->codec, to, w->spill, w->cancel);
    record_sorting(w);
    return PQ_OK;
}

/* Adds `rows` rows to the row group, or all that are left. */
static pq_status step(writer *w, size_t rows, bool *ended, pq_error *err)
{
    pq_input_step(w->input, rows);
    pq_input_progress progress = {0};
    while (!progress.step_is_over) {
        PQ_TRY(pq_input_wait(w->input, &progress, err));
        if (w->options->progress)
            w->options->progress(w->options->context, progress.rows, w->file.sink.offset);
    }
    w->group_rows = progress.rows - w->file.rows;
    *ended = progress.ended;
    return PQ_OK;
}

/* How many more rows to add before measuring again; none if the row group is full. */
static size_t rows_to_add(const writer *w)
{
    uint64_t target = w->options->row_group_bytes;
    uint64_t rows = w->group_rows;
    if (!rows)
        return 1;
    uint64_t bytes = 0;
    for (size_t i = 0; i < w->chunk_count; i++)
        bytes += pq_chunk_writer_bytes(&w->chunks[i]);
    if (bytes >= target - target / CLOSE_ENOUGH)
        return 0;
    uint64_t fit = (target - bytes) / (bytes / rows + 1);
    uint64_t allowed = PQ_MAX(target / NOMINAL_ROW_BYTES, GROUP_ROWS) - rows;
    return PQ_MIN(PQ_MIN(fit, allowed), PQ_MIN(rows * STEP_GROWTH, MAX_STEP_ROWS));
}

static pq_status finish_chunks(void *context, size_t thread, pq_error *err)
{
    writer *w = context;
    for (size_t chunk; (chunk = w->next_to_finish++) < w->chunk_count;)
        PQ_TRY(pq_chunk_writer_finish(&w->chunks[chunk], &w->encoders[thread], err));
    return PQ_OK;
}

static pq_status write_group(writer *w, bool *ended, pq_error *err)
{
    w->group_rows = 0;
    for (size_t rows; !*ended && (rows = rows_to_add(w));)
        PQ_TRY(step(w, rows, ended, err));
    if (!w->group_rows)
        return PQ_OK;
    w->next_to_finish = 0;
    PQ_TRY(pq_pool_for(w->runtime->scan_pool, w->threads, finish_chunks, w, err));
    return pq_file_writer_add_group(&w->file, w->chunks, w->group_rows, err);
}

static pq_status write_file(writer *w, const pq_view *view, pq_destination *to, pq_error *err)
{
    PQ_TRY(start(w, view, to, err));
    for (bool ended = false; !ended;)
        PQ_TRY(write_group(w, &ended, err));

    /* A file with no rows should still have the types that its metadata gives. */
    if (!w->file.rows && pq_table_part_count(w->shape->table))
        PQ_TRY(pq_key_values_note(&w->key_values, 0, w->cancel, err));
    pq_key_values_settle(&w->key_values);
    pq_out_categories_describe(&w->categories, &w->out);
    return pq_file_writer_finish(
        &w->file, pq_key_values_make(&w->key_values, &w->out.schema, w->file.rows), err);
}

/* Gives whether a leaf that failed had another unit to try. */
static bool change_units(writer *w, bool *other_units)
{
    pq_input_close(PQ_STEAL(w->input)); /* so that no task still runs */
    bool changed = false;
    for (size_t i = 0; i < w->chunk_count; i++)
        if (w->misfits[i] && !other_units[i] && pq_leaf_has_other_unit(w->out.sources[i]))
            changed = other_units[i] = true;
    return changed;
}

pq_status pq_write_view(const pq_view *view, const pq_writer_options *options, pq_destination *to,
                        const pq_cancel *cancel, pq_error *err)
{
    PQ_AUTO pq_view *resolved = NULL;
    PQ_TRY(pq_view_resolve(view, PQ_FOR_ROWS, cancel, &resolved, err));
    const pq_view_shape *shape = pq_view_shape_of(resolved);
    PQ_AUTO_FREE bool *other_units = pq_alloc(pq_out_leaf_count(shape), sizeof *other_units);
    for (;;) {
        PQ_AUTO_FREE bool *misfits = pq_alloc(pq_out_leaf_count(shape), sizeof *misfits);
        __attribute__((cleanup(writer_free))) writer w = {
            .shape = shape,
            .stage = pq_view_shape_of(view)->stage,
            .options = options,
            .cancel = cancel,
            .runtime = pq_table_runtime(shape->table),
            .other_units = other_units,
            .misfits = misfits,
        };
        pq_status status = write_file(&w, resolved, to, err);
        if (status == PQ_OK || !change_units(&w, other_units))
            return status;
        PQ_TRY(pq_destination_clear(to, err));
    }
}
