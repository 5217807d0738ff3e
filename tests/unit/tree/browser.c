#include "browser.h"

int browser_set_up(void **state)
{
    browser *b = *state = pq_alloc(1, sizeof *b);
    b->folder = test_folder_new();
    test_folder_copy(b->folder, "t.parquet", "sample.parquet");
    return 0;
}

int browser_tear_down(void **state)
{
    browser *b = *state;
    pq_tree_close(b->tree);
    pq_runtime_free(b->runtime);
    test_folder_remove(b->folder);
    free(b);
    return 0;
}

void browser_open(browser *b, const char *below, double ttl_seconds, uint64_t memory_bytes)
{
    PQ_AUTO_FREE char *source = pq_format("%s/%s", b->folder, below);
    pq_tree_options options = {.writer = PQ_WRITER_DEFAULTS, .ttl_seconds = ttl_seconds};
    b->runtime = pq_runtime_new((pq_settings){.memory_bytes = memory_bytes});
    pq_error err;
    assert_ok(pq_tree_open(b->runtime, source, &options, NULL, &b->tree, &err));
}

pq_node *browser_node(const browser *b, const char *path)
{
    pq_node *node = NULL;
    pq_error err;
    assert_ok(pq_tree_resolve(b->tree, path, NULL, &node, &err));
    return node;
}

pq_node_info browser_stat(const browser *b, const char *path)
{
    PQ_AUTO pq_node *node = browser_node(b, path);
    pq_error err;
    assert_ok(pq_node_stat(node, PQ_NEED_NOTHING, NULL, &err));
    return pq_node_peek(node);
}

pq_status read_all(pq_handle *handle, pq_buffer *out, pq_error *err)
{
    for (size_t got = 1; got;) {
        pq_loan loan = {0};
        pq_status status = pq_handle_read(handle, out->size, 5000, false, NULL, &loan, err);
        pq_loan_copy(&loan, out);
        got = loan.size;
        pq_loan_end(&loan);
        PQ_TRY(status);
    }
    return PQ_OK;
}

pq_buffer browser_cat(const browser *b, const char *path)
{
    PQ_AUTO pq_node *node = browser_node(b, path);
    pq_handle *handle = NULL;
    pq_buffer text = {0};
    pq_error err;
    assert_ok(pq_node_open(node, false, NULL, &handle, &err));
    assert_ok(read_all(handle, &text, &err));
    pq_handle_close(handle);
    return text;
}

uint64_t browser_figure(const browser *b, const char *key)
{
    PQ_AUTO_BUFFER pq_buffer status = browser_cat(b, ".parquetfs/status.json");
    PQ_AUTO_FREE char *label = pq_format("\"%s\": ", key);
    const char *found = strstr(pq_buffer_text(&status), label);
    assert_non_null(found);
    return strtoull(found + strlen(label), NULL, 10);
}

void assert_fixture_text(const pq_buffer *text, const char *fixture)
{
    PQ_AUTO_BUFFER pq_buffer expected = test_fixture_bytes(fixture);
    assert_int_equal(text->size, expected.size);
    assert_memory_equal(text->data, expected.data, expected.size);
}
