/* Merging one range of keys from several runs, by a tree of losers. */
#include "sort/sorter_private.h"

enum { RECORDS_PER_CHECK = 4096 };

typedef struct {
    pq_record record; /* its key has no data at the end */
    const pq_run *run;
    uint64_t next; /* entry of the lane, or offset of what the buffer lacks */
    pq_buffer buffer, key;
    size_t used; /* of the buffer */
} source;

/* A source, and the first 16 bytes of its record's key: all ones at its end. */
typedef struct {
    uint64_t high, low;
    size_t source;
} player;

struct pq_merge {
    pq_merge_plan plan;
    uint64_t end_high; /* as a player's */
    const pq_cancel *cancel;
    uint64_t given, limit;
    source *sources;
    player *losers; /* node n's children are 2n and 2n + 1; item 0 is the winner */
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
    return pq_scratch_get(from->run->scratch, from->next - more, more,
                          pq_buffer_extend(buffer, more), err);
}

static inline size_t take_varint(const uint8_t **at)
{
    size_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        number |= (size_t)(**at & 0x7F) << shift;
        if (*(*at)++ < 0x80)
            return number;
    }
}

static inline pq_status read_record(const pq_merge *merge, source *from, pq_error *err)
{
    if (from->buffer.size - from->used < PQ_MOST_RUN_HEADER_BYTES)
        PQ_TRY(refill(merge, from, PQ_MOST_RUN_HEADER_BYTES, err));
    const uint8_t *at = from->buffer.data + from->used;
    from->key.size = take_varint(&at);
    size_t rest = take_varint(&at), value_size = take_varint(&at);
    from->used = (size_t)(at - from->buffer.data);
    if (from->buffer.size - from->used < rest + value_size)
        PQ_TRY(refill(merge, from, rest + value_size, err));

    at = from->buffer.data + from->used;
    pq_put_bytes(pq_buffer_extend(&from->key, rest), (pq_bytes){at, rest}, 32);
    from->record = (pq_record){pq_buffer_bytes(&from->key), {at + rest, value_size}};
    from->used += rest + value_size;
    return PQ_OK;
}

static inline pq_status advance(const pq_merge *merge, source *from, pq_error *err)
{
    if (from->next == from->run->end && from->used == from->buffer.size) {
        from->record.key.data = NULL;
        return PQ_OK;
    }
    if (from->run->lane)
        from->record = pq_lane_record(from->run->lane, from->next++);
    else
        PQ_TRY(read_record(merge, from, err));
    return PQ_OK;
}

static inline player player_of(const pq_merge *merge, size_t number)
{
    pq_bytes key = merge->sources[number].record.key;
    pq_key_prefix prefix = key.data ? pq_key_prefix_of(key, 0) : ~(pq_key_prefix)0;
    return (player){(uint64_t)(prefix >> 64), (uint64_t)prefix, number};
}

static inline bool is_before(const pq_merge *merge, player a, player b)
{
    if (__builtin_expect((a.high ^ b.high) | (a.low ^ b.low), 1))
        return ((pq_key_prefix)a.high << 64 | a.low) < ((pq_key_prefix)b.high << 64 | b.low);
    pq_bytes first = merge->sources[a.source].record.key;
    pq_bytes second = merge->sources[b.source].record.key;
    return first.data && (!second.data || pq_bytes_compare(first, second) < 0);
}

/* Leaves the earlier in `winner`. Which that is cannot be foreseen, so there is no branch. */
static inline void match(const pq_merge *merge, player *winner, player *loser)
{
    uint64_t swaps = 0 - (uint64_t)is_before(merge, *loser, *winner);
    player change = {(winner->high ^ loser->high) & swaps, (winner->low ^ loser->low) & swaps,
                     (winner->source ^ loser->source) & swaps};
    *loser =
        (player){loser->high ^ change.high, loser->low ^ change.low, loser->source ^ change.source};
    *winner = (player){winner->high ^ change.high, winner->low ^ change.low,
                       winner->source ^ change.source};
}

static pq_status seek(const pq_merge *merge, source *from, pq_bytes first, pq_error *err)
{
    from->next = pq_run_find(from->run, first);
    do
        PQ_TRY(advance(merge, from, err));
    while (from->record.key.data && pq_bytes_compare(from->record.key, first) < 0);
    return PQ_OK;
}

static player play(pq_merge *merge, size_t node)
{
    if (node >= merge->plan.run_count)
        return player_of(merge, node - merge->plan.run_count);
    player winner = play(merge, 2 * node);
    merge->losers[node] = play(merge, 2 * node + 1);
    match(merge, &winner, &merge->losers[node]);
    return winner;
}

pq_status pq_merge_open(const pq_sorter *sorter, pq_merge_plan plan, const pq_cancel *cancel,
                        pq_merge **out, pq_error *err)
{
    pq_merge *merge = *out = pq_alloc(1, sizeof *merge + PQ_SLACK);
    *merge = (pq_merge){
        .plan = plan,
        .end_high = plan.end.data ? (uint64_t)(pq_key_prefix_of(plan.end, 0) >> 64) : UINT64_MAX,
        .cancel = cancel,
        .limit = sorter->options.limit ? sorter->options.limit : UINT64_MAX,
        .sources = pq_alloc(plan.run_count + 1, sizeof(source)),
        .losers = pq_alloc(plan.run_count + PQ_SLACK, sizeof(player)),
    };
    for (size_t i = 0; i < plan.run_count; i++) {
        merge->sources[i].run = &plan.runs[i];
        PQ_TRY(seek(merge, &merge->sources[i], plan.first, err));
    }
    merge->losers[0] = play(merge, plan.run_count > 0);
    return PQ_OK;
}

void pq_merge_close(pq_merge *merge)
{
    for (size_t i = 0; i < merge->plan.run_count; i++) {
        pq_buffer_free(&merge->sources[i].buffer);
        pq_buffer_free(&merge->sources[i].key);
    }
    free(merge->sources);
    free(merge->losers);
    free(merge);
}

pq_status pq_merge_next(pq_merge *merge, const pq_record **out, pq_error *err)
{
    *out = NULL;
    player winner = merge->losers[0];
    if (merge->given % RECORDS_PER_CHECK == 0)
        PQ_TRY(pq_cancel_check(merge->cancel, err));
    if (merge->given) {
        PQ_TRY(advance(merge, &merge->sources[winner.source], err));
        winner = player_of(merge, winner.source);
        for (size_t node = (winner.source + merge->plan.run_count) / 2; node; node /= 2)
            match(merge, &winner, &merge->losers[node]);
        merge->losers[0].source = winner.source;
    }
    const pq_record *record = &merge->sources[winner.source].record;
    if (!record->key.data || merge->given++ == merge->limit)
        return PQ_OK;
    if (winner.high < merge->end_high || !merge->plan.end.data ||
        pq_bytes_compare(record->key, merge->plan.end) < 0)
        *out = record;
    return PQ_OK;
}
