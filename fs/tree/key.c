#include "tree/key.h"

#include "base/digest.h"

static void add_text(pq_buffer *description, const char *text)
{
    pq_buffer_add_byte(description, text != NULL);
    pq_buffer_add_text(description, text ? text : "");
    pq_buffer_add_byte(description, 0);
}

pq_version pq_rules_of(const pq_runtime *runtime, const pq_tree_options *options)
{
    const pq_settings *settings = &runtime->settings;
    const uint64_t numbers[] = {
        PQ_RENDERER_VERSION,
        settings->no_prune,
        settings->stored_types,
        settings->ignores_logs,
        settings->max_page_bytes, /* a larger index or bloom filter is not read, so cannot prune */
        settings->keyring ? runtime->identity : 0, /* nothing tells one run's keys from another's */
        (uint8_t)options->text.delimiter,
        options->text.no_header,
        options->text.binary_hex,
        options->text.spreadsheet,
        options->dataset.schema_first,
        options->dataset.skip_bad_files,
        options->external_paths,
        options->writer.codec,
        options->writer.row_group_bytes,
        options->writer.page_bytes,
    };
    PQ_AUTO_BUFFER pq_buffer description = {0};
    pq_buffer_add(&description, numbers, sizeof numbers);
    add_text(&description, PQ_VERSION);
    add_text(&description, pq_core_digest);
    add_text(&description, options->text.null_text);
    add_text(&description, options->writer.bloom_columns);
    return pq_version_of(pq_buffer_bytes(&description));
}

pq_buffer pq_result_key(const pq_tree *tree, const pq_view *view, const char *product)
{
    pq_buffer key = {0};
    pq_view_key(view, "result:", &key);
    pq_buffer_add(&key, &tree->rules, sizeof tree->rules);
    pq_buffer_add_text(&key, product);
    return key;
}
