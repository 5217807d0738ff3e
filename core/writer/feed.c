/* The columns are divided into lanes. Each lane has a cursor of its own, and decodes and encodes
 * its columns on whichever thread is free, so values never pass between threads. A lane stops at
 * exactly the row that was asked for, and keeps the rest of its batch for the next round. */
#include "writer/feed.h"

#include "writer/remap.h"

enum { LANES_PER_THREAD = 8 };

typedef struct {
    size_t first_column, column_count;
    uint32_t first_leaf, leaf_count;
    pq_cursor *cursor;
    pq_morsel morsel;
    bool planned;
    uint64_t generation;
    size_t rows_held, rows_fed;
    uint64_t busy_ms;
} lane;

struct pq_feed {
    const pq_table *table;
    const pq_field *root;
    const pq_crew *crew;
    const pq_cancel *cancel;
    pq_chunk_writer *chunks; /* these three have one for each leaf */
    pq_remap *remaps;
    pq_supply *supplies;
    lane *lanes;
    size_t lane_count;
    pq_morsel morsel;
    size_t rows_wanted;
};

static lane make_lane(const pq_field *root, size_t first, size_t end)
{
    lane made = {.first_column = first, .column_count = end - first};
    made.cursor = pq_cursor_new(first, end - first);
    made.first_leaf = first < end ? root->children[first].first_leaf : 0;
    for (size_t i = first; i < end; i++)
        made.leaf_count += root->children[i].leaf_count;
    return made;
}

pq_feed *pq_feed_new(const pq_view_shape *shape, const pq_field *root, pq_chunk_writer *chunks,
                     const pq_crew *crew, const pq_cancel *cancel)
{
    /* Many lanes share the work evenly, but each has to run the filter for itself. */
    size_t wanted = crew->size * (shape->predicate_count ? 1 : LANES_PER_THREAD);
    size_t columns = root->child_count;
    size_t count = PQ_MAX(PQ_MIN(columns, wanted), 1);
    pq_feed *feed = pq_alloc(1, sizeof *feed);
    *feed = (pq_feed){
        .table = shape->table,
        .root = root,
        .crew = crew,
        .cancel = cancel,
        .chunks = chunks,
        .remaps = pq_alloc(root->leaf_count, sizeof(pq_remap)),
        .supplies = pq_alloc(root->leaf_count, sizeof(pq_supply)),
        .lanes = pq_alloc(count, sizeof(lane)),
        .lane_count = count,
    };
    for (size_t i = 0; i < count; i++)
        feed->lanes[i] = make_lane(root, columns * i / count, columns * (i + 1) / count);
    return feed;
}

void pq_feed_free(pq_feed *feed)
{
    if (!feed)
        return;
    for (size_t i = 0; i < feed->lane_count; i++)
        pq_cursor_free(feed->lanes[i].cursor);
    for (size_t i = 0; i < feed->root->leaf_count; i++)
        pq_remap_free(&feed->remaps[i]);
    pq_release(feed->morsel.segment);
    free(feed->lanes);
    free(feed->supplies);
    free(feed->remaps);
    free(feed);
}

void pq_feed_start(pq_feed *feed, pq_morsel morsel)
{
    pq_release(feed->morsel.segment);
    feed->morsel = morsel;
    for (size_t i = 0; i < feed->lane_count; i++)
        feed->lanes[i].morsel = morsel;
}

static pq_status supply_from(pq_feed *feed, lane *self, const pq_batch *batch, pq_error *err)
{
    bool planned = self->planned && self->generation == batch->generation;
    for (size_t i = 0; i < self->column_count; i++) {
        const pq_field *column = &feed->root->children[self->first_column + i];
        if (!planned)
            PQ_TRY(pq_remap_plan(column, batch->columns[i].field, feed->remaps, err));
        for (size_t n = column->first_leaf; n < column->first_leaf + column->leaf_count; n++)
            PQ_TRY(pq_remap_apply(&feed->remaps[n], feed->chunks[n].leaf, &batch->columns[i],
                                  batch->rows, &feed->supplies[n], err));
    }
    self->planned = true;
    self->generation = batch->generation;
    return PQ_OK;
}

static pq_status next_batch(pq_feed *feed, lane *self, pq_error *err)
{
    pq_batch batch;
    PQ_TRY(pq_cancel_check(feed->cancel, err));
    PQ_TRY(pq_cursor_next(self->cursor, &self->morsel, feed->cancel, &batch, err));
    self->rows_held = batch.rows;
    if (!batch.rows || supply_from(feed, self, &batch, err) == PQ_OK)
        return PQ_OK;
    return pq_fail_at(err, "%s", pq_table_part_name(feed->table, feed->morsel.span.first.part));
}

static pq_status run_lane(void *context, size_t index, pq_encoder *encoder, pq_error *err)
{
    pq_feed *feed = context;
    lane *self = &feed->lanes[index];
    uint64_t start_ms = pq_clock_ms();
    for (self->rows_fed = 0; self->rows_fed < feed->rows_wanted;) {
        if (!self->rows_held)
            PQ_TRY(next_batch(feed, self, err));
        if (!self->rows_held)
            break;
        size_t rows = PQ_MIN(self->rows_held, feed->rows_wanted - self->rows_fed);
        for (size_t n = self->first_leaf; n < self->first_leaf + self->leaf_count; n++)
            PQ_TRY(pq_chunk_writer_add(&feed->chunks[n], &feed->supplies[n], rows, encoder, err));
        self->rows_held -= rows;
        self->rows_fed += rows;
    }
    self->busy_ms += pq_clock_ms() - start_ms;
    return PQ_OK;
}

static int slowest_first(const void *a, const void *b)
{
    uint64_t a_ms = ((const lane *)a)->busy_ms;
    uint64_t b_ms = ((const lane *)b)->busy_ms;
    return (a_ms < b_ms) - (a_ms > b_ms);
}

pq_status pq_feed_rows(pq_feed *feed, size_t rows, size_t *fed, pq_error *err)
{
    *fed = 0;
    if (!feed->morsel.segment)
        return PQ_OK;
    /* A round lasts until its last lane ends, so the quick ones should come last. */
    qsort(feed->lanes, feed->lane_count, sizeof *feed->lanes, slowest_first);
    feed->rows_wanted = rows;
    PQ_TRY(pq_crew_for(feed->crew, feed->lane_count, run_lane, feed, err));
    *fed = feed->lanes[0].rows_fed;
    for (size_t i = 1; i < feed->lane_count; i++)
        if (feed->lanes[i].rows_fed != *fed)
            return pq_fail(err, PQ_CORRUPT, "the columns have different numbers of rows");
    return PQ_OK;
}
