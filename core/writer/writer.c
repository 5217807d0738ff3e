/* Rows are written in steps. After each, every column has taken exactly the same rows, and the row
 * group is measured. A step's length comes from that measure alone, never from where the scan cut
 * its morsels, so the same rows always give the same row groups. */
#include "writer/writer.h"

#include "writer/feed.h"
#include "writer/file_writer.h"
#include "writer/out_schema.h"

enum {
    MORSEL_ROWS = 1 << 18,
    MAX_STEP_ROWS = 1 << 15,
    STEP_GROWTH = 7,   /* a step is at most this many times the rows that have been measured */
    CLOSE_ENOUGH = 64, /* a row group is full when it is within one part in this many */

    /* Rows that compress to nothing must still end a row group: readers divide work by them. */
    GROUP_ROWS = 1 << 22,
    NOMINAL_ROW_BYTES = 16,

    WORKSPACE_PAGES = 4, /* a body, its indices, and the compressed copy */
    CODEC_BYTES = 2 << 20,
    BLOOM_ROW_BYTES = 2,
    OPEN_CHUNK_PAGES = 6, /* two page builders, and a dictionary with its table */
    LEAST_RESIDENT_BYTES = 4 << 10,
};

#define MAX_PAGE_TARGET (256 * PQ_MIB)

typedef struct {
    const pq_view_shape *shape;
    const pq_writer_options *options;
    const pq_cancel *cancel;
    pq_runtime *runtime;

    pq_lease lease;
    uint64_t cursor_bytes; /* of the lease */
    size_t resident_bytes;
    pq_scan *scan;
    size_t part; /* of the latest morsel */

    pq_out_schema out;
    pq_crew crew;
    pq_spill *spill;
    pq_chunk_writer *chunks;
    size_t chunk_count;
    pq_feed *feed;
    pq_key_values key_values;
    pq_file_writer file;
    uint64_t group_rows;
} writer;

static void writer_free(writer *w)
{
    pq_feed_free(w->feed);
    pq_scan_free(w->scan);
    for (size_t i = 0; i < w->chunk_count; i++)
        pq_chunk_writer_reset(&w->chunks[i]);
    free(w->chunks);
    pq_file_writer_free(&w->file);
    pq_spill_free(w->spill);
    pq_crew_free(&w->crew);
    pq_key_values_free(&w->key_values);
    pq_out_schema_free(&w->out);
    pq_lease_end(w->runtime->budget, &w->lease);
}

/* What a thread needs: an encoder, and room to build a row group's bloom filter. */
static uint64_t thread_bytes(const writer *w, uint64_t page_bytes)
{
    bool has_bloom = memchr(w->out.has_bloom, true, w->out.schema.root.leaf_count) != NULL;
    return page_bytes * WORKSPACE_PAGES + CODEC_BYTES +
           (has_bloom ? GROUP_ROWS * BLOOM_ROW_BYTES : 0);
}

/* Leases what the work needs, and as much as is reasonable for finished pages to wait in. */
static pq_status take_memory(writer *w, size_t threads, uint64_t page_bytes, pq_error *err)
{
    pq_scan_cost cost;
    PQ_TRY(pq_scan_estimate(w->scan, w->cancel, &cost, err));
    w->cursor_bytes = cost.cursor_bytes;
    uint64_t capacity = pq_budget_look(w->runtime->budget).capacity_bytes;
    uint64_t group_bytes = PQ_MIN(w->options->row_group_bytes, UINT64_MAX / 4);
    uint64_t open_bytes = w->out.schema.root.leaf_count * page_bytes * OPEN_CHUNK_PAGES;
    uint64_t needed = cost.cursor_bytes + PQ_MIN(open_bytes, 2 * group_bytes) + PQ_SINK_BYTES +
                      threads * thread_bytes(w, page_bytes);
    /* Too many columns for a page of each: the unfinished pages are spilled too. */
    uint64_t share = capacity / 4 / PQ_MAX(w->out.schema.root.leaf_count, 1);
    w->resident_bytes = needed > capacity ? PQ_MAX(share, LEAST_RESIDENT_BYTES) : SIZE_MAX;
    uint64_t spare = capacity - PQ_MIN(needed, capacity - capacity / 16);
    uint64_t waiting = PQ_MIN(group_bytes + PQ_MIB, PQ_MIN(spare, capacity / 2));
    w->spill = pq_spill_new(w->options->scratch, waiting);
    return pq_lease_take(w->runtime->budget, &w->lease, needed + waiting, w->cancel, err);
}

static pq_status start(writer *w, const pq_view *view, int fd, pq_error *err)
{
    const pq_writer_options *options = w->options;
    if (!options->page_bytes || !options->row_group_bytes)
        return pq_fail(err, PQ_INVALID, "page_size and row_group_size must be more than 0");
    PQ_TRY(pq_out_schema_build(w->shape, options->bloom_columns, options->bloom_required, &w->out,
                               err));
    pq_span span;
    PQ_TRY(pq_view_span(view, w->cancel, &span, err));
    w->scan = pq_scan_new(view, span, true);

    const pq_schema *schema = &w->out.schema;
    size_t threads = PQ_MIN(w->runtime->settings.threads, PQ_MAX(schema->root.leaf_count, 1));
    size_t page_bytes = PQ_MIN(options->page_bytes, MAX_PAGE_TARGET);
    PQ_TRY(take_memory(w, threads, page_bytes, err));
    w->crew = pq_crew_make(pq_view_pool(view), threads, options->codec);
    w->chunk_count = schema->root.leaf_count;
    w->chunks = pq_alloc(w->chunk_count, sizeof *w->chunks);
    for (size_t i = 0; i < w->chunk_count; i++)
        w->chunks[i] = pq_chunk_writer_make(schema->leaves[i], page_bytes, w->resident_bytes,
                                            w->out.has_bloom[i], w->spill);
    w->feed = pq_feed_new(w->shape, &schema->root, w->chunks, &w->crew, w->cancel);
    w->file = pq_file_writer_make(schema, options->codec, fd, w->spill, w->cancel);
    return PQ_OK;
}

static pq_status next_morsel(writer *w, bool *ended, pq_error *err)
{
    pq_scan_cost cost;
    PQ_TRY(pq_scan_estimate(w->scan, w->cancel, &cost, err));
    if (cost.cursor_bytes > w->cursor_bytes) {
        pq_lease_overdraw(w->runtime->budget, &w->lease, cost.cursor_bytes - w->cursor_bytes);
        w->cursor_bytes = cost.cursor_bytes;
    }
    pq_morsel morsel;
    PQ_TRY(pq_scan_next(w->scan, MORSEL_ROWS, w->cancel, &morsel, err));
    *ended = !morsel.segment;
    w->part = morsel.span.first.part;
    pq_feed_start(w->feed, morsel);
    return PQ_OK;
}

/* Adds `rows` rows to the row group, or all that are left. */
static pq_status step(writer *w, size_t rows, bool *ended, pq_error *err)
{
    while (rows && !*ended) {
        size_t fed;
        PQ_TRY(pq_feed_rows(w->feed, rows, &fed, err));
        if (fed)
            PQ_TRY(pq_key_values_note(&w->key_values, w->shape, w->part, w->cancel, err));
        w->group_rows += fed;
        rows -= fed;
        if (rows)
            PQ_TRY(next_morsel(w, ended, err));
        if (w->options->progress)
            w->options->progress(w->options->context, w->file.rows + w->group_rows,
                                 w->file.sink.offset);
    }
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

static pq_status finish_chunk(void *chunks, size_t index, pq_encoder *encoder, pq_error *err)
{
    return pq_chunk_writer_finish((pq_chunk_writer *)chunks + index, encoder, err);
}

static pq_status write_group(writer *w, bool *ended, pq_error *err)
{
    w->group_rows = 0;
    for (size_t rows; !*ended && (rows = rows_to_add(w));)
        PQ_TRY(step(w, rows, ended, err));
    if (!w->group_rows)
        return PQ_OK;
    PQ_TRY(pq_crew_for(&w->crew, w->chunk_count, finish_chunk, w->chunks, err));
    return pq_file_writer_add_group(&w->file, w->chunks, w->group_rows, err);
}

pq_status pq_write_view(const pq_view *view, const pq_writer_options *options, int fd,
                        const pq_cancel *cancel, pq_error *err)
{
    const pq_view_shape *shape = pq_view_shape_of(view);
    __attribute__((cleanup(writer_free))) writer w = {
        .shape = shape,
        .options = options,
        .cancel = cancel,
        .runtime = pq_table_runtime(shape->table),
    };
    PQ_TRY(start(&w, view, fd, err));
    for (bool ended = false; !ended;)
        PQ_TRY(write_group(&w, &ended, err));

    /* A file with no rows should still have the types that its metadata gives. */
    if (!w.file.rows && pq_table_part_count(shape->table))
        PQ_TRY(pq_key_values_note(&w.key_values, shape, 0, cancel, err));
    return pq_file_writer_finish(&w.file, &w.key_values, err);
}
