#include "query/trace.h"

void pq_trace_free(pq_trace *trace)
{
    if (!trace)
        return;
    pq_array_free(&trace->notes);
    pq_arena_free(&trace->arena);
}

void pq_trace_add(pq_trace *trace, const pq_finding *finding, const char *column,
                  const char *because)
{
    if (!trace)
        return;
    PQ_EACH (note, &trace->notes) {
        if (note->finding == finding && note->because == because &&
            strcmp(note->column, column) == 0) {
            note->groups++;
            return;
        }
    }
    pq_trace_note note = {finding, pq_arena_copy(&trace->arena, pq_bytes_of(column)), because, 1};
    pq_array_push(&trace->notes, note);
}

void pq_trace_add_bytes(pq_trace *trace, pq_prune_level level, uint64_t bytes)
{
    if (trace)
        trace->levels[level].bytes += bytes;
}
