/* Making runs. Each keeps a few hundred marks, whatever its size, by which a merge finds where a
 * range of keys starts in it. */
#include "sort/sorter_private.h"

enum { MARKS = 512, LEAST_MARK_GAP_BYTES = 8192, WRITE_BYTES = 256 * 1024 };

static void add_mark(const pq_sorter *sorter, pq_run *run, const pq_record *record, uint64_t offset)
{
    pq_run_mark mark = {.offset = offset};
    mark.size = (uint8_t)PQ_MIN(record->key.size, sizeof mark.key);
    size_t unit = sorter->options.unit_bytes ? sorter->options.unit_bytes(record) : mark.size;
    mark.unit_size = (uint8_t)PQ_MIN(unit, mark.size);
    memcpy(mark.key, record->key.data, mark.size);
    pq_array_push(&run->marks, mark);
}

static uint64_t mark_gap(uint64_t run_bytes)
{
    return PQ_MAX(run_bytes / MARKS, LEAST_MARK_GAP_BYTES);
}

pq_run pq_run_of_lane(pq_lane *lane)
{
    pq_run run = {.end = lane->count, .lane = lane};
    uint64_t gap = mark_gap(lane->records.size);
    size_t step = lane->count * gap / lane->records.size + 1;
    for (size_t entry = 0; entry < lane->count; entry += step) {
        pq_record record = pq_lane_record(lane, entry);
        add_mark(lane->sorter, &run, &record, entry);
        run.marks.items[run.marks.count - 1].bytes_after = gap;
    }
    return run;
}

pq_run_writer pq_run_writer_start(pq_sorter *sorter, uint64_t most_bytes)
{
    uint64_t first = pq_scratch_reserve(sorter->scratch, most_bytes);
    return (pq_run_writer){sorter, {.first = first, .end = first}, mark_gap(most_bytes), {0}};
}

static pq_status flush(pq_run_writer *writer, pq_error *err)
{
    pq_bytes pending = pq_buffer_bytes(&writer->pending);
    writer->pending.size = 0;
    return pq_scratch_write(writer->sorter->scratch, writer->run.end - pending.size, pending, err);
}

pq_status pq_run_writer_add(pq_run_writer *writer, const pq_record *record, pq_error *err)
{
    pq_run *run = &writer->run;
    pq_bytes stored = pq_record_stored(record);
    if (!run->marks.count ||
        run->marks.items[run->marks.count - 1].bytes_after >= writer->mark_every)
        add_mark(writer->sorter, run, record, run->end);
    run->marks.items[run->marks.count - 1].bytes_after += stored.size;
    run->longest_bytes = PQ_MAX(run->longest_bytes, stored.size);
    run->end += stored.size;
    pq_put_bytes(pq_buffer_extend(&writer->pending, stored.size), stored, PQ_SLACK);
    return writer->pending.size >= WRITE_BYTES ? flush(writer, err) : PQ_OK;
}

pq_status pq_run_writer_finish(pq_run_writer *writer, pq_error *err)
{
    PQ_TRY(flush(writer, err));
    PQ_LOCK(&writer->sorter->lock);
    pq_array_push(&writer->sorter->runs, writer->run);
    writer->run = (pq_run){0};
    return PQ_OK;
}

void pq_run_writer_free(pq_run_writer *writer)
{
    pq_array_free(&writer->run.marks);
    pq_buffer_free(&writer->pending);
}
