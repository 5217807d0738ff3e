/* The files of .parquetfs/. */
#include <inttypes.h>

#include "text/value.h"
#include "tree/content.h"

static size_t count_nodes(pq_tree *tree)
{
    PQ_LOCK(&tree->lock);
    return HASH_COUNT(tree->nodes);
}

pq_status pq_compose_status(const pq_place *place, const pq_cancel *cancel, pq_buffer *out,
                            pq_error *err)
{
    pq_tree *tree = place->tree;
    pq_runtime *runtime = tree->runtime;
    pq_budget_state budget = pq_budget_look(runtime->budget);
    const struct {
        const char *key;
        uint64_t value;
    } figures[] = {
        {"bytes_read", runtime->counters.bytes_read},
        {"requests", runtime->counters.requests},
        {"retries", runtime->counters.retries},
        {"cache_hit_bytes", runtime->counters.cache_hit_bytes},
        {"cache_written_bytes", runtime->counters.cache_written_bytes},
        {"memory_limit_bytes", runtime->settings.memory_bytes},
        {"scan_memory_bytes", budget.leased_bytes},
        {"page_memory_bytes", pq_page_cache_bytes(runtime->pages)},
        {"cache_memory_bytes", pq_cache_bytes(runtime->cache)},
        {"nodes", count_nodes(tree)},
        {"open_files", tree->open_files},
        {"scans", budget.leases},
        {"scans_waiting", budget.waiting},
        {"scan_pauses", runtime->counters.scan_pauses},
    };

    PQ_AUTO_FREE char *source = pq_store_describe(tree->store, "");
    pq_buffer_add_text(out, "{\n  \"version\": \"" PQ_VERSION "\",\n  \"source\": ");
    pq_json_string(pq_bytes_of(source), out);
    for (size_t i = 0; i < PQ_COUNT(figures); i++)
        pq_buffer_printf(out, ",\n  \"%s\": %" PRIu64, figures[i].key, figures[i].value);
    pq_buffer_printf(out, ",\n  \"oversized_scan\": %s\n}\n", budget.oversized ? "true" : "false");
    return pq_cancel_check(cancel, err);
}

pq_status pq_compose_log(const pq_place *place, const pq_cancel *cancel, pq_buffer *out,
                         pq_error *err)
{
    pq_log_copy(place->tree->runtime->log, out);
    return pq_cancel_check(cancel, err);
}
