/* A sorter's lanes: filling them, and emptying them when they are full. */
#include "sort/sorter_private.h"

enum { LEAST_SURPLUS = 1024 };
#define MARGIN_BYTES (PQ_LEAST_SLOTS * sizeof(uint64_t) + PQ_SLACK) /* for a few records' index */
#define LEAST_LANE_BYTES (32 * PQ_KIB)
#define MOST_LANE_BYTES (1024 * PQ_MIB)
#define MOST_RECORD_BYTES (2048 * PQ_MIB)

/* It keeps the memory of the records, for the next ones. */
static void empty(pq_lane *lane)
{
    lane->records.size = lane->count = lane->slot_count = lane->slots_used = 0;
    lane->epoch++;
}

static void destroy(void *object)
{
    pq_sorter *sorter = object;
    for (unsigned i = 0; i < sorter->lane_count; i++) {
        pq_lane *lane = sorter->lanes[i];
        pq_buffer_free(&lane->records);
        pq_buffer_free(&lane->cutoff);
        pq_release(lane->scratch);
        free(lane);
    }
    free((void *)sorter->lanes);
    PQ_EACH (run, &sorter->runs)
        pq_array_free(&run->marks);
    pq_array_free(&sorter->runs);
}

pq_sorter *pq_sorter_new(pq_sorter_options options)
{
    if (!options.memory_bytes)
        options.memory_bytes = pq_budget_look(options.runtime->budget).capacity_bytes / 2;
    pq_sorter *sorter = pq_shared_new(sizeof *sorter, destroy);
    pthread_mutex_init(&sorter->lock, NULL);
    sorter->options = options;
    sorter->lane_count = options.runtime->settings.threads;
    sorter->lane_bytes = PQ_MIN(PQ_MAX(options.memory_bytes / sorter->lane_count, LEAST_LANE_BYTES),
                                MOST_LANE_BYTES);
    sorter->lanes = (pq_lane **)pq_alloc(sorter->lane_count, sizeof(pq_lane *));
    for (unsigned i = 0; i < sorter->lane_count; i++) {
        /* The slack keeps two threads' lanes out of one cache line. */
        sorter->lanes[i] = pq_alloc(1, sizeof(pq_lane) + PQ_SLACK);
        sorter->lanes[i]->sorter = sorter;
        sorter->lanes[i]->scratch = pq_scratch_new(options.runtime, options.disk_cache);
    }
    return sorter;
}

const pq_sorter_options *pq_sorter_options_of(const pq_sorter *sorter)
{
    return &sorter->options;
}

pq_lane *pq_sorter_lane(pq_sorter *sorter, unsigned worker)
{
    return sorter->lanes[worker];
}

/* Records past the limit are then left out of `count`. */
void pq_lane_sort(pq_lane *lane)
{
    lane->slot_count = lane->slots_used = 0;
    lane->sorted = pq_lane_far_end(lane, lane->count * PQ_BYTES_BESIDE_RECORD);
    pq_records_sort(lane->records.data, lane->count, lane->sorted);
    uint64_t limit = lane->sorter->options.limit;
    if (!limit || lane->count < limit)
        return;
    lane->count = limit;
    pq_bytes last = pq_lane_record(lane, limit - 1).key;
    lane->cutoff.size = 0;
    pq_buffer_add(&lane->cutoff, last.data, last.size);
}

pq_status pq_lane_spill(pq_lane *lane, pq_error *err)
{
    if (!lane->count) {
        empty(lane); /* of its index */
        return PQ_OK;
    }
    pq_lane_sort(lane);
    __attribute__((cleanup(pq_run_writer_free))) pq_run_writer writer =
        pq_run_writer_start(lane, lane->records.size);
    for (size_t i = 0; i < lane->count; i++) {
        pq_record record = pq_lane_record(lane, i);
        PQ_TRY(pq_run_writer_add(&writer, &record, err));
    }
    empty(lane);
    return pq_run_writer_finish(&writer, err);
}

pq_status pq_sorter_spill(pq_sorter *sorter, pq_error *err)
{
    for (unsigned i = 0; i < sorter->lane_count; i++) {
        PQ_TRY(pq_lane_spill(sorter->lanes[i], err));
        pq_buffer_free(&sorter->lanes[i]->records);
    }
    return PQ_OK;
}

static void drop_past_limit(pq_lane *lane)
{
    pq_lane_sort(lane);
    PQ_AUTO_BUFFER pq_buffer kept = {0};
    size_t count = lane->count;
    for (size_t i = 0; i < count; i++) {
        pq_record record = pq_lane_record(lane, i);
        pq_buffer_add(&kept, pq_record_stored(&record).data, pq_record_stored(&record).size);
    }
    empty(lane);
    pq_buffer_add(&lane->records, kept.data, kept.size);
    lane->count = count;
}

pq_bytes pq_sorter_cutoff(pq_sorter *sorter)
{
    pq_bytes least = {0};
    for (unsigned i = 0; i < sorter->lane_count; i++) {
        pq_lane *lane = sorter->lanes[i];
        if (lane->count >= sorter->options.limit)
            drop_past_limit(lane);
        pq_bytes cutoff = pq_buffer_bytes(&lane->cutoff);
        if (cutoff.size && (!least.data || pq_bytes_compare(cutoff, least) < 0))
            least = cutoff;
    }
    return least;
}

pq_status pq_lane_make_room(pq_lane *lane, size_t count, size_t bytes, pq_error *err)
{
    uint64_t most = lane->sorter->lane_bytes;
    bytes += count * PQ_RECORD_HEADER_BYTES;
    if (bytes > MOST_RECORD_BYTES)
        return pq_fail(err, PQ_LIMIT, "a row is over the limit of 2 GiB for sorting");
    size_t far_bytes = PQ_MAX((lane->count + count) * PQ_BYTES_BESIDE_RECORD,
                              lane->slot_count * sizeof *lane->slots);
    if (lane->records.data && lane->records.size + bytes + far_bytes <= most)
        return PQ_OK;
    PQ_TRY(pq_lane_spill(lane, err));

    /* Taken at once, it is never copied to grow, and costs nothing until it is touched. */
    pq_buffer_room(&lane->records,
                   PQ_MAX(bytes + count * PQ_BYTES_BESIDE_RECORD, most) + MARGIN_BYTES);
    pq_prefer_huge_pages(lane->records.data, lane->records.capacity);
    return PQ_OK;
}

pq_status pq_lane_add(pq_lane *lane, pq_bytes key, size_t value_bytes, uint8_t **value,
                      pq_error *err)
{
    uint64_t limit = lane->sorter->options.limit;
    if (limit && lane->count / 2 >= PQ_MAX(limit, LEAST_SURPLUS))
        drop_past_limit(lane);
    *value = NULL;
    if (lane->cutoff.size && pq_bytes_compare(key, pq_buffer_bytes(&lane->cutoff)) > 0)
        return PQ_OK;
    PQ_TRY(pq_lane_make_room(lane, 1, key.size + value_bytes, err));
    *value = pq_lane_append(lane, key, value_bytes);
    return PQ_OK;
}
