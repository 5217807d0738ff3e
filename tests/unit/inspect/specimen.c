#include "specimen.h"

#include "inspect/verify.h"
#include "support/folder.h"

static const char *or_else(const char *text, const char *otherwise)
{
    return text ? text : otherwise;
}

/* Gives the size of the part. */
static size_t add_at(pq_buffer *bytes, size_t offset, const char *sketch)
{
    assert_true(bytes->size <= offset);
    while (bytes->size < offset)
        pq_buffer_add_byte(bytes, 0);
    sketch_add(bytes, "%s", or_else(sketch, ""));
    return bytes->size - offset;
}

static void assemble(specimen s, pq_buffer *bytes)
{
    pq_buffer_add_text(bytes, "PAR1");
    size_t pages = add_at(bytes, bytes->size, or_else(s.pages, PAGE("", "")));
    PQ_AUTO_BUFFER pq_buffer indexes = {0};
    if (s.offset_index)
        pq_buffer_printf(&indexes, "4:%dL 5:%zu ", OFFSET_INDEX_AT,
                         add_at(bytes, OFFSET_INDEX_AT, s.offset_index));
    if (s.column_index)
        pq_buffer_printf(&indexes, "6:%dL 7:%zu ", COLUMN_INDEX_AT,
                         add_at(bytes, COLUMN_INDEX_AT, s.column_index));
    add_at(bytes, BLOOM_AT, s.bloom);

    PQ_AUTO_FREE char *footer = pq_format(
        "{1:1 2:[" ROOT(1) "%s] 3:3L 4:[{1:[{3:{4:0 5:3L 6:%zuL 7:%zuL 9:4L 14:%dL %s} %s %s}] "
                           "3:3L %s}] 6:'a writer' 7:[{1:{}}] %s}",
        or_else(s.column, INT(OPT, "x")), pages, pages, s.bloom ? BLOOM_AT : 0,
        or_else(s.metadata, ""), pq_buffer_text(&indexes), or_else(s.chunk, ""),
        or_else(s.group, ""), or_else(s.footer, ""));
    uint32_t size = (uint32_t)add_at(bytes, FOOTER_AT, footer);
    pq_buffer_add(bytes, &size, sizeof size);
    pq_buffer_add_text(bytes, "PAR1");
}

static void add_fault(void *context, const char *message)
{
    const char *name = strstr(message, "x.parquet: ");
    assert_non_null(name);
    pq_buffer_printf(context, "%s\n", name + strlen("x.parquet: "));
}

static void examine(const pq_table *table, pq_report *report, pq_output *out)
{
    pq_error err;
    if (report) {
        PQ_AUTO pq_view *whole = pq_view_of_table(table);
        PQ_AUTO pq_view *group = pq_view_row_group(whole, 0, 0);
        assert_ok(report(report == pq_report_pages_txt ? group : whole, NULL, out, &err));
        return;
    }
    PQ_AUTO pq_file *file = NULL;
    assert_ok(pq_table_part_open(table, 0, NULL, &file, &err));
    assert_ok(pq_verify(file, &(pq_verify_listener){add_fault, NULL, &out->text}, NULL, &err));
}

char *specimen_report(specimen file, pq_report *report)
{
    PQ_AUTO_BUFFER pq_buffer bytes = {0};
    assemble(file, &bytes);
    char *folder = test_folder_new();
    test_folder_put(folder, "x.parquet", pq_buffer_bytes(&bytes));

    pq_error err;
    pq_runtime *runtime = pq_runtime_new((pq_settings){0});
    pq_store *store = NULL;
    pq_stat stat;
    pq_table *table = NULL;
    assert_ok(pq_store_open(runtime, folder, &(pq_store_options){0}, NULL, &store, &err));
    assert_ok(pq_store_stat(store, "x.parquet", NULL, &stat, &err));
    assert_ok(pq_table_open_file(runtime, store, "x.parquet", &stat, NULL, &table, &err));
    PQ_AUTO_OUTPUT pq_output out = {0};
    examine(table, report, &out);
    pq_release(table);
    pq_runtime_drain(runtime);
    pq_store_close(store);
    pq_runtime_free(runtime);
    test_folder_remove(folder);
    return pq_strdup(pq_buffer_text(&out.text));
}

char *specimen_faults(specimen file)
{
    return specimen_report(file, NULL);
}
