/* Merging one range of keys from several runs, by a tree of losers. */
#include "sort/sorter_private.h"

enum { RECORDS_PER_CHECK = 4096 };

typedef struct {
    pq_key_prefix prefix; /* of the record's key; all ones at the end */
    pq_record record;     /* its key has no data at the end */
    const pq_run *run;
    uint64_t next; /* entry of the lane, or offset of what the buffer lacks */
    pq_buffer buffer;
    size_t used; /* of the buffer */
} source;

struct pq_merge {
    pq_scratch *scratch;
    pq_merge_plan plan;
    pq_key_prefix end_prefix;
    const pq_cancel *cancel;
    uint64_t given, limit;
    source *sources;
    source **losers; /* node n's children are 2n and 2n + 1; item 0 is the winner */
};

/* Reads on until the buffer has `wanted` bytes that are not used. */
static pq_status refill(const pq_merge *merge, source *from, size_t wanted, pq_error *err)
{
    pq_buffer *buffer = &from->buffer;
    buffer->size -= from->used;
    if (buffer->size)
        memmove(buffer->data, buffer->data + from->used, buffer->size);
    from->used = 0;
    size_t more = PQ_MAX(wanted, merge->plan.buffer_bytes) - buffer->size;
    more = PQ_MIN(more, from->run->end - from->next);
    from->next += more;
    return pq_scratch_get(merge->scratch, from->next - more, more, pq_buffer_extend(buffer, more),
                          err);
}

static pq_status read_record(const pq_merge *merge, source *from, pq_error *err)
{
    if (from->buffer.size - from->used < PQ_RECORD_HEADER_BYTES)
        PQ_TRY(refill(merge, from, PQ_RECORD_HEADER_BYTES, err));
    const uint8_t *header = from->buffer.data + from->used;
    size_t size = PQ_RECORD_HEADER_BYTES + (size_t)pq_load32(header) + pq_load32(header + 4);
    if (from->buffer.size - from->used < size)
        PQ_TRY(refill(merge, from, size, err));
    from->record = pq_record_at(from->buffer.data + from->used);
    from->used += size;
    return PQ_OK;
}

static inline pq_status advance(const pq_merge *merge, source *from, pq_error *err)
{
    if (from->next == from->run->end && from->used == from->buffer.size) {
        from->record.key.data = NULL;
        from->prefix = ~(pq_key_prefix)0;
        return PQ_OK;
    }
    if (from->run->lane)
        from->record = pq_lane_record(from->run->lane, from->next++);
    else
        PQ_TRY(read_record(merge, from, err));
    from->prefix = pq_key_prefix_of(from->record.key, 0);
    return PQ_OK;
}

static bool is_before(const source *a, const source *b)
{
    if (__builtin_expect(a->prefix != b->prefix, 1))
        return a->prefix < b->prefix;
    return a->record.key.data &&
           (!b->record.key.data || pq_bytes_compare(a->record.key, b->record.key) < 0);
}

/* `first` is no longer than a mark's key, so a mark that seems to be before it truly is. */
static pq_status seek(const pq_merge *merge, source *from, pq_bytes first, pq_error *err)
{
    from->next = from->run->first;
    PQ_EACH (mark, &from->run->marks)
        if (pq_bytes_compare((pq_bytes){mark->key, mark->size}, first) < 0)
            from->next = mark->offset;
    do
        PQ_TRY(advance(merge, from, err));
    while (from->record.key.data && pq_bytes_compare(from->record.key, first) < 0);
    return PQ_OK;
}

static source *play(pq_merge *merge, size_t node)
{
    if (node >= merge->plan.run_count)
        return &merge->sources[node - merge->plan.run_count];
    source *left = play(merge, 2 * node), *right = play(merge, 2 * node + 1);
    bool right_wins = is_before(right, left);
    merge->losers[node] = right_wins ? left : right;
    return right_wins ? right : left;
}

pq_status pq_merge_open(pq_sorter *sorter, pq_merge_plan plan, const pq_cancel *cancel,
                        pq_merge **out, pq_error *err)
{
    pq_merge *merge = *out = pq_alloc(1, sizeof *merge + PQ_SLACK);
    *merge = (pq_merge){
        .scratch = sorter->scratch,
        .plan = plan,
        .end_prefix = plan.end.data ? pq_key_prefix_of(plan.end, 0) : ~(pq_key_prefix)0,
        .cancel = cancel,
        .limit = sorter->options.limit ? sorter->options.limit : UINT64_MAX,
        .sources = pq_alloc(plan.run_count + 1, sizeof(source)),
        .losers = (source **)pq_alloc(plan.run_count + PQ_SLACK, sizeof(source *)),
    };
    for (size_t i = 0; i < plan.run_count; i++) {
        merge->sources[i].run = &plan.runs[i];
        PQ_TRY(seek(merge, &merge->sources[i], plan.first, err));
    }
    merge->losers[0] = plan.run_count ? play(merge, 1) : merge->sources;
    return PQ_OK;
}

void pq_merge_close(pq_merge *merge)
{
    for (size_t i = 0; i < merge->plan.run_count; i++)
        pq_buffer_free(&merge->sources[i].buffer);
    free(merge->sources);
    free((void *)merge->losers);
    free(merge);
}

pq_status pq_merge_next(pq_merge *merge, const pq_record **out, pq_error *err)
{
    *out = NULL;
    source *winner = merge->losers[0];
    if (merge->given % RECORDS_PER_CHECK == 0)
        PQ_TRY(pq_cancel_check(merge->cancel, err));
    if (merge->given) {
        PQ_TRY(advance(merge, winner, err));
        size_t node = (size_t)(winner - merge->sources) + merge->plan.run_count;
        while (node /= 2) {
            source *rival = merge->losers[node];
            bool rival_wins = is_before(rival, winner);
            merge->losers[node] = rival_wins ? winner : rival;
            winner = rival_wins ? rival : winner;
        }
        merge->losers[0] = winner;
    }
    if (!winner->record.key.data || merge->given++ == merge->limit)
        return PQ_OK;
    if (winner->prefix < merge->end_prefix || !merge->plan.end.data ||
        pq_bytes_compare(winner->record.key, merge->plan.end) < 0)
        *out = &winner->record;
    return PQ_OK;
}
