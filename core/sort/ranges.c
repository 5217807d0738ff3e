/* The end of a sort: few enough runs to merge at once, cut into ranges of keys for the threads. */
#include "sort/sorter_private.h"

enum { LEAST_BUFFER_BYTES = 16 * 1024, MOST_BUFFER_BYTES = 128 * 1024, LEAST_FAN_IN = 4 };
enum { RANGES_PER_THREAD = 8, RANGES_DROPPED_AT_ONCE = 12 };
#define LEAST_RANGE_BYTES (256 * PQ_KIB)
#define USUAL_RANGE_BYTES (32 * PQ_MIB)
#define LITTLE_BYTES (2 * PQ_MIB)

typedef struct {
    pq_sorter *sorter;
    pq_merge_reader reader;
    const pq_cancel *cancel;
    pq_budget *budget;
    pq_lease lease;
    unsigned workers;
    uint64_t merge_bytes; /* the memory of one merge */

    pq_run_mark starts[PQ_MOST_RANGES]; /* of each range but the first */
    size_t range_count;
    atomic_size_t next_range;
    atomic_bool has_failed;

    /* Under the sorter's lock. */
    bool is_read[PQ_MOST_RANGES];
    size_t first_unread, first_kept;
} ending;

static uint64_t bytes_in_lanes(const pq_sorter *sorter)
{
    uint64_t bytes = 0;
    for (unsigned i = 0; i < sorter->lane_count; i++)
        bytes += sorter->lanes[i]->records.size + sorter->lanes[i]->count * PQ_BYTES_BESIDE_RECORD;
    return bytes;
}

static pq_status sort_lane(void *context, size_t index, pq_error *err)
{
    (void)err;
    pq_sorter *sorter = context;
    pq_lane *lane = sorter->lanes[index];
    if (!lane->count)
        return PQ_OK;
    pq_lane_sort(lane);
    pq_run run = pq_run_of_lane(lane);
    PQ_LOCK(&sorter->lock);
    pq_array_push(&sorter->runs, run);
    return PQ_OK;
}

static pq_status spill_lane(void *context, size_t index, pq_error *err)
{
    pq_lane *lane = ((pq_sorter *)context)->lanes[index];
    PQ_TRY(pq_lane_spill(lane, err));
    pq_buffer_free(&lane->records);
    return PQ_OK;
}

static pq_merge_plan plan_of(const ending *self, const pq_run *runs, size_t count)
{
    uint64_t share = self->merge_bytes / PQ_MAX(count, 1);
    return (pq_merge_plan){.runs = runs,
                           .run_count = count,
                           .buffer_bytes =
                               PQ_MIN(PQ_MAX(share, LEAST_BUFFER_BYTES), MOST_BUFFER_BYTES)};
}

/* How many of the runs from `first` on can be merged at once. */
static size_t fan_in(const ending *self, size_t first)
{
    size_t count = 0;
    for (uint64_t bytes = 0; first + count < self->sorter->runs.count; count++) {
        const pq_run *run = &self->sorter->runs.items[first + count];
        bytes += run->lane ? 0 : PQ_MAX(run->longest_bytes, LEAST_BUFFER_BYTES);
        if (bytes > self->merge_bytes && count >= LEAST_FAN_IN)
            break;
    }
    return count;
}

static pq_status copy_records(pq_merge *merge, pq_run_writer *writer, pq_error *err)
{
    for (const pq_record *record;;) {
        PQ_TRY(pq_merge_next(merge, &record, err));
        if (!record)
            return PQ_OK;
        PQ_TRY(pq_run_writer_add(writer, record, err));
    }
}

/* Replaces the oldest runs with one, which goes last. */
static pq_status merge_oldest(const ending *self, size_t count, pq_error *err)
{
    pq_sorter *sorter = self->sorter;
    pq_run *runs = sorter->runs.items;
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += runs[i].lane_bytes;
    __attribute__((cleanup(pq_run_writer_free))) pq_run_writer writer =
        pq_run_writer_start(sorter->lanes[0], bytes);
    pq_merge *merge;
    pq_status status = pq_merge_open(sorter, plan_of(self, runs, count), self->cancel, &merge, err);
    if (status == PQ_OK)
        status = copy_records(merge, &writer, err);
    pq_merge_close(merge);
    PQ_TRY(status);

    for (size_t i = 0; i < count; i++) {
        pq_scratch_drop(runs[i].scratch, runs[i].first, runs[i].end - runs[i].first);
        pq_array_free(&runs[i].marks);
    }
    sorter->runs.count -= count;
    memmove(runs, runs + count, sorter->runs.count * sizeof *runs);
    return pq_run_writer_finish(&writer, err);
}

static pq_bytes unit_of(const pq_run_mark *mark)
{
    return (pq_bytes){mark->key, mark->unit_size};
}

static int by_unit(const void *a, const void *b)
{
    return pq_bytes_compare(unit_of(a), unit_of(b));
}

/* The ranges come out about equal, since each mark stands for the bytes after it. */
static void cut_ranges(ending *self)
{
    PQ_AUTO_ARRAY PQ_ARRAY(pq_run_mark) marks = {0};
    uint64_t total = 0, passed = 0;
    PQ_EACH (run, &self->sorter->runs)
        PQ_EACH (mark, &run->marks) {
            pq_array_push(&marks, *mark);
            total += mark->bytes_after;
        }
    self->range_count = 1;
    if (!marks.count || self->sorter->options.limit)
        return;

    qsort(marks.items, marks.count, sizeof *marks.items, by_unit);
    uint64_t each = PQ_MIN(total / RANGES_PER_THREAD / self->workers, USUAL_RANGE_BYTES);
    each = PQ_MAX(PQ_MAX(each, LEAST_RANGE_BYTES), total / PQ_MOST_RANGES + 1);
    for (size_t i = 0; i < marks.count && self->range_count < PQ_MOST_RANGES; i++) {
        if (passed >= each && by_unit(&marks.items[i - 1], &marks.items[i])) {
            self->starts[self->range_count++] = marks.items[i];
            passed = 0;
        }
        passed += marks.items[i].bytes_after;
    }
}

static pq_status read_range(ending *self, size_t range, unsigned worker, pq_error *err)
{
    pq_merge_plan plan = plan_of(self, self->sorter->runs.items, self->sorter->runs.count);
    if (range)
        plan.first = unit_of(&self->starts[range]);
    if (range + 1 < self->range_count)
        plan.end = unit_of(&self->starts[range + 1]);
    pq_merge *merge;
    pq_status status = pq_merge_open(self->sorter, plan, self->cancel, &merge, err);
    if (status == PQ_OK)
        status = self->reader.read(self->reader.context, merge, range, worker, err);
    pq_merge_close(merge);
    return status;
}

/* Gives back the disk space of the ranges that have all been read, so that the runs shrink as the
 * reader's result grows. */
static void drop_read_ranges(ending *self, size_t range)
{
    pthread_mutex_lock(&self->sorter->lock);
    self->is_read[range] = true;
    while (self->first_unread < self->range_count && self->is_read[self->first_unread])
        self->first_unread++;
    size_t end = self->first_unread;
    bool is_due = end < self->range_count && end - self->first_kept >= RANGES_DROPPED_AT_ONCE;
    self->first_kept = is_due ? end : self->first_kept;
    pthread_mutex_unlock(&self->sorter->lock);

    for (size_t i = 0; is_due && i < self->sorter->runs.count; i++) {
        const pq_run *run = &self->sorter->runs.items[i];
        uint64_t size = pq_run_find(run, unit_of(&self->starts[end])) - run->first;
        if (!run->lane && size >= PQ_SCRATCH_BLOCK_BYTES)
            pq_scratch_drop(run->scratch, run->first, size - size % PQ_SCRATCH_BLOCK_BYTES);
    }
}

/* Runs that are in memory cannot be given up, but are soon read. */
static bool must_give_way(ending *self)
{
    return !bytes_in_lanes(self->sorter) && pq_budget_has_waiters(self->budget) &&
           pq_lease_must_give_way(self->budget, &self->lease, false);
}

static pq_status read_ranges(void *context, size_t worker, pq_error *err)
{
    ending *self = context;
    for (size_t range; !self->has_failed && (range = self->next_range++) < self->range_count;) {
        if (read_range(self, range, (unsigned)worker, err) != PQ_OK) {
            self->has_failed = true;
            return pq_error_status(err);
        }
        drop_read_ranges(self, range);
        if (must_give_way(self))
            break;
    }
    return PQ_OK;
}

/* Works until all is done, or another scan needs the memory. */
static pq_status take_turn(ending *self, pq_error *err)
{
    pq_sorter *sorter = self->sorter;
    pq_pool *pool = sorter->options.runtime->scan_pool;
    if (!sorter->runs.count)
        PQ_TRY(pq_pool_for(pool, sorter->lane_count, sort_lane, sorter, err));
    for (size_t count; (count = fan_in(self, 0)) < sorter->runs.count;) {
        PQ_TRY(merge_oldest(self, PQ_MIN(count, sorter->runs.count - count + 2), err));
        if (must_give_way(self))
            return PQ_OK;
    }
    if (!self->range_count)
        cut_ranges(self);
    PQ_TRY(pq_pool_for(pool, self->workers, read_ranges, self, err));
    bool has_more = self->next_range < self->range_count;
    return has_more && self->reader.next ? pq_sorter_spill(self->reader.next, err) : PQ_OK;
}

pq_status pq_sorter_merge(pq_sorter *sorter, pq_merge_reader reader, const pq_cancel *cancel,
                          pq_error *err)
{
    const pq_runtime *runtime = sorter->options.runtime;
    uint64_t capacity = pq_budget_look(runtime->budget).capacity_bytes;
    ending self = {.sorter = sorter, .reader = reader, .cancel = cancel, .budget = runtime->budget};
    uint64_t affordable = capacity / 4 / PQ_MAX(reader.worker_bytes, 1);
    self.workers = (unsigned)PQ_MAX(PQ_MIN(affordable, sorter->lane_count), 1);
    self.merge_bytes = capacity / 4 / self.workers;

    /* Full lanes have no lease now, so they may not wait for one behind other scans. */
    if (sorter->runs.count ||
        (bytes_in_lanes(sorter) > LITTLE_BYTES && pq_budget_user_count(runtime->budget)))
        PQ_TRY(pq_pool_for(runtime->scan_pool, sorter->lane_count, spill_lane, sorter, err));

    uint64_t buffers = PQ_MIN(self.merge_bytes, sorter->runs.count * MOST_BUFFER_BYTES);
    pq_lease_size size = {.buffer_bytes = bytes_in_lanes(sorter) +
                                          self.workers * (buffers + reader.worker_bytes) +
                                          (reader.next ? reader.next->options.memory_bytes : 0)};
    do {
        PQ_TRY(pq_lease_take(self.budget, &self.lease, size, cancel, err));
        pq_page_cache_trim(runtime->pages);
        pq_status status = take_turn(&self, err);
        pq_lease_end(self.budget, &self.lease);
        PQ_TRY(status);
    } while (!self.range_count || self.next_range < self.range_count);
    return PQ_OK;
}
