#include "view/count.h"

#include "view/plan.h"
#include "view/sieve.h"

enum { FIRST_MORSEL_ROWS = 4096, MOST_MORSEL_ROWS = 512 * 1024 };

/* From one match to just past another, in one row group. */
typedef struct {
    pq_span span;
    uint64_t matches;
} stretch;

typedef struct {
    pq_sieve sieve;
    pq_morsel morsel;
    stretch found;
    uint64_t most; /* stop after this many matches */
    const pq_cancel *cancel;
    pq_status status;
    pq_error error;
} lane;

static pq_status count_morsel(lane *self, pq_error *err)
{
    const pq_segment *segment = self->morsel.segment;
    pq_row_range rows = pq_morsel_rows(&self->morsel);
    stretch *found = &self->found;
    *found = (stretch){.span = self->morsel.span};

    while (found->matches < self->most) {
        pq_matches next;
        PQ_TRY(pq_sieve_peek(&self->sieve, segment, rows, self->cancel, &next, err));
        if (!next.count)
            break;
        uint64_t taken = PQ_MIN(next.count, self->most - found->matches);
        if (!found->matches)
            found->span.first.row = segment->first_row + pq_match_row(&next, 0);
        rows.first = pq_match_row(&next, taken - 1) + 1;
        found->span.end.row = segment->first_row + rows.first;
        found->matches += taken;
    }
    return PQ_OK;
}

typedef struct {
    pq_runtime *runtime;
    pq_pool *pool;
    pq_scan *scan;
    pq_lease lease;
    lane *lanes;
    size_t lane_count;
    uint64_t morsel_rows;
    bool over;
} pass;

static pq_status start_pass(pass *self, const pq_cancel *cancel, pq_error *err)
{
    pq_scan_cost cost;
    PQ_TRY(pq_scan_estimate(self->scan, cancel, &cost, err));
    PQ_TRY(pq_lease_take(self->runtime->budget, &self->lease, cost.cursor_bytes, cancel, err));
    self->lane_count = 1;
    while (self->lane_count < self->runtime->settings.threads &&
           pq_lease_try_grow(self->runtime->budget, &self->lease, cost.more_bytes))
        self->lane_count++;
    return PQ_OK;
}

static pq_status run_lane(void *lanes, size_t number, pq_error *err)
{
    lane *self = (lane *)lanes + number;
    if (self->status == PQ_OK)
        self->status = count_morsel(self, &self->error);
    return pq_cancel_check(self->cancel, err);
}

/* Gives each lane a morsel, and adds up what they find. A pass starts with one lane, since it may
 * stop soon; and a fault counts only if one lane alone would have met it. */
static pq_status run_wave(pass *self, uint64_t enough, const pq_cancel *cancel, pq_count *count,
                          pq_error *err)
{
    size_t width = self->morsel_rows == FIRST_MORSEL_ROWS ? 1 : self->lane_count, used = 0;
    while (used < width && !self->over) {
        lane *next = &self->lanes[used];
        pq_release(PQ_STEAL(next->morsel.segment));
        next->most = enough - count->matches;
        next->cancel = cancel;
        next->status =
            pq_scan_next(self->scan, self->morsel_rows, cancel, &next->morsel, &next->error);
        self->over = !next->morsel.segment;
        used += !self->over || next->status != PQ_OK;
    }
    self->morsel_rows = PQ_MIN(self->morsel_rows * 2, MOST_MORSEL_ROWS);
    PQ_TRY(pq_pool_for(self->pool, used, run_lane, self->lanes, err));
    for (const lane *done = self->lanes; used-- && count->matches < enough; done++) {
        if (done->status != PQ_OK) {
            *err = done->error;
            return done->status;
        }
        if (done->found.matches)
            pq_buffer_add(&count->stretches, &done->found, sizeof done->found);
        count->matches += done->found.matches;
    }
    return PQ_OK;
}

pq_status pq_count_take(const pq_view *view, pq_span span, uint64_t enough, const pq_cancel *cancel,
                        pq_count *out, pq_error *err)
{
    pq_runtime *runtime = pq_table_runtime(pq_view_shape_of(view)->table);
    pass self = {
        .runtime = runtime,
        .pool = pq_view_pool(view),
        .scan = pq_scan_new(view, span, false),
        .lanes = pq_alloc(runtime->settings.threads, sizeof(lane)),
        .morsel_rows = FIRST_MORSEL_ROWS,
    };
    *out = (pq_count){0};
    pq_status status = start_pass(&self, cancel, err);
    while (status == PQ_OK && !self.over && out->matches < enough)
        status = run_wave(&self, enough, cancel, out, err);

    for (size_t i = 0; i < self.lane_count; i++) {
        pq_sieve_free(&self.lanes[i].sieve);
        pq_release(self.lanes[i].morsel.segment);
    }
    free(self.lanes);
    pq_scan_free(self.scan);
    pq_lease_end(runtime->budget, &self.lease);
    if (status != PQ_OK)
        pq_buffer_free(&out->stretches);
    return status;
}

/* The position of a match. Unless it is at either end of its stretch, that is scanned again. */
static pq_status locate(const pq_count *count, const pq_view *view, uint64_t number,
                        const pq_cancel *cancel, pq_position *out, pq_error *err)
{
    const stretch *at = (const stretch *)count->stretches.data;
    for (; number >= at->matches; at++)
        number -= at->matches;
    *out = at->span.first;
    if (number == at->matches - 1) {
        out->row = at->span.end.row - 1;
    } else if (number > 0) {
        pq_count closer;
        PQ_TRY(pq_count_take(view, at->span, number + 1, cancel, &closer, err));
        pq_status status = closer.matches > number
                               ? locate(&closer, view, number, cancel, out, err)
                               : pq_fail(err, PQ_STALE, "the source changed while it was read");
        pq_buffer_free(&closer.stretches);
        return status;
    }
    return PQ_OK;
}

pq_status pq_count_locate(const pq_count *count, const pq_view *view, uint64_t first, uint64_t end,
                          const pq_cancel *cancel, pq_span *out, pq_error *err)
{
    PQ_TRY(locate(count, view, first, cancel, &out->first, err));
    PQ_TRY(locate(count, view, end - 1, cancel, &out->end, err));
    out->end.row++;
    return PQ_OK;
}
