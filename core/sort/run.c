/* Making runs. Each keeps a few hundred marks, whatever its size, by which a merge finds where a
 * range of keys starts in it. */
#include "sort/sorter_private.h"

enum { MARKS = 512, LEAST_MARK_GAP_BYTES = 8192, WRITE_BYTES = 256 * 1024, USUAL_KEY_BYTES = 32 };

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

/* A mark's key may be cut short, but one that seems to be before `first` truly is. */
uint64_t pq_run_find(const pq_run *run, pq_bytes first)
{
    uint64_t offset = run->first;
    PQ_EACH (mark, &run->marks) {
        if (pq_bytes_compare((pq_bytes){mark->key, mark->size}, first) >= 0)
            break;
        offset = mark->offset;
    }
    return offset;
}

pq_run_writer pq_run_writer_start(pq_lane *lane, uint64_t lane_bytes)
{
    uint64_t first = pq_scratch_reserve(lane->scratch, 2 * lane_bytes); /* for longer headers */
    return (pq_run_writer){
        lane->sorter, {first, first, .scratch = lane->scratch}, .mark_every = mark_gap(lane_bytes)};
}

static pq_status flush(pq_run_writer *writer, pq_error *err)
{
    pq_bytes pending = pq_buffer_bytes(&writer->pending);
    writer->pending.size = 0;
    return pq_scratch_write(writer->run.scratch, writer->run.end - pending.size, pending, err);
}

/* Both have slack. */
static size_t shared_bytes(pq_bytes a, pq_bytes b)
{
    size_t most = PQ_MIN(a.size, b.size);
    for (size_t at = 0; at < most; at += sizeof(uint64_t)) {
        uint64_t differences = pq_load64(a.data + at) ^ pq_load64(b.data + at);
        if (differences)
            return PQ_MIN(at + (size_t)__builtin_ctzll(differences) / 8, most);
    }
    return most;
}

static inline uint8_t *put_varint(uint8_t *at, size_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at = (uint8_t)number;
    return at + 1;
}

pq_status pq_run_writer_add(pq_run_writer *writer, const pq_record *record, pq_error *err)
{
    pq_run *run = &writer->run;
    pq_bytes key = record->key, value = record->value;
    if (!run->marks.count ||
        run->marks.items[run->marks.count - 1].bytes_after >= writer->mark_every) {
        add_mark(writer->sorter, run, record, run->end);
        writer->last_key.size = 0;
    }
    size_t shared = shared_bytes(key, pq_buffer_bytes(&writer->last_key));
    writer->last_key.size = 0;
    pq_put_bytes(pq_buffer_extend(&writer->last_key, key.size), key, USUAL_KEY_BYTES);

    size_t size = PQ_RECORD_HEADER_BYTES + key.size + value.size;
    uint8_t *start = pq_buffer_room(&writer->pending, PQ_MOST_RUN_HEADER_BYTES + size);
    uint8_t *at = put_varint(put_varint(put_varint(start, shared), key.size - shared), value.size);
    at = pq_put_bytes(at, (pq_bytes){key.data + shared, key.size - shared}, USUAL_KEY_BYTES);
    at = pq_put_bytes(at, value, USUAL_KEY_BYTES);
    writer->pending.size += (size_t)(at - start);
    run->end += (size_t)(at - start);

    run->marks.items[run->marks.count - 1].bytes_after += size;
    run->lane_bytes += size;
    run->longest_bytes = PQ_MAX(run->longest_bytes, size);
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
    pq_buffer_free(&writer->last_key);
}
