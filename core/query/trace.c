#include "query/trace.h"

void pq_trace_free(pq_trace *trace)
{
    if (!trace)
        return;
    pq_buffer_free(&trace->notes);
    pq_arena_free(&trace->arena);
}

void pq_trace_add(pq_trace *trace, const pq_finding *finding, const char *column,
                  const char *because)
{
    if (!trace)
        return;
    pq_trace_note *notes = (pq_trace_note *)trace->notes.data;
    for (size_t i = 0; i < trace->notes.size / sizeof *notes; i++) {
        if (notes[i].finding == finding && notes[i].because == because &&
            strcmp(notes[i].column, column) == 0) {
            notes[i].groups++;
            return;
        }
    }
    pq_trace_note note = {finding, pq_arena_copy(&trace->arena, pq_bytes_of(column)), because, 1};
    pq_buffer_add(&trace->notes, &note, sizeof note);
}

void pq_trace_add_bytes(pq_trace *trace, pq_prune_level level, uint64_t bytes)
{
    if (trace)
        trace->levels[level].bytes += bytes;
}
