/* A tree over a temporary folder that holds a copy of sample.parquet as t.parquet. */
#pragma once

#include "support/folder.h"
#include "tree/tree.h"

typedef struct {
    char *folder;
    pq_runtime *runtime;
    pq_tree *tree;
} browser;

int browser_set_up(void **state);
int browser_tear_down(void **state);
#define BROWSER_TEST(name) cmocka_unit_test_setup_teardown(name, browser_set_up, browser_tear_down)

/* Opens the tree at `below` the folder. */
void browser_open(browser *b, const char *below, double ttl_seconds, uint64_t memory_bytes);

pq_node *browser_node(const browser *b, const char *path);
pq_node_info browser_stat(const browser *b, const char *path);
pq_buffer browser_cat(const browser *b, const char *path);
uint64_t browser_figure(const browser *b, const char *key); /* of status.json */

/* Reads from the start to the end. It asserts nothing, so any thread may call it. */
PQ_CHECKED pq_status read_all(pq_handle *handle, pq_buffer *out, pq_error *err);

void assert_fixture_text(const pq_buffer *text, const char *fixture);
