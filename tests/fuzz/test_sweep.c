/* Cuts small files at every length, and damages each of their bytes in turn. A crash or a hang
 * fails anywhere. What more can be asked depends on whether the format protects the byte. */
#include <unistd.h>
#include <xxhash.h>

#include "browser.h"
#include "fixtures.h"
#include "support/unit.h"
#include "table/table.h"

typedef struct {
    fuzz_fixture *fixture;
    pq_blob *expected; /* its data.tsv */
} subject;

static subject subject_open(const char *name)
{
    PQ_AUTO_FREE char *path = pq_format("%s/%s.parquet", PQ_TEST_DATA, name);
    PQ_AUTO_FREE char *text =
        pq_format("%s/expected/%.*s.tsv", PQ_TEST_DATA, (int)strcspn(name, "."), name);
    return (subject){fuzz_fixture_open(path), fuzz_read_file(text)};
}

static void subject_close(subject *it)
{
    pq_release(it->fixture);
    pq_release(it->expected);
}

typedef enum { TSV_ALONE, TSV_IN_PIECES, EVERY_FILE } reading;

static bool read_tsv(pq_bytes contents, reading how, pq_buffer *text)
{
    PQ_AUTO_FREE char *path = fuzz_scratch_file(contents);
    FUZZ_AUTO_BROWSER fuzz_browser browser =
        how == TSV_IN_PIECES ? fuzz_browser_open_in_pieces(path, 1) : fuzz_browser_open(path);
    bool whole = fuzz_browse(&browser, "data.tsv", text);
    if (how == EVERY_FILE && browser.tree)
        fuzz_browse_everything(&browser, XXH3_64bits(contents.data, contents.size));
    unlink(path);
    return whole;
}

static size_t count_lines(pq_bytes text)
{
    size_t lines = 0;
    for (size_t i = 0; i < text.size; i++)
        lines += text.data[i] == '\n';
    return lines;
}

static bool holds(pq_bytes part, const uint8_t *byte)
{
    return byte >= part.data && byte < part.data + part.size;
}

typedef enum {
    IN_FOOTER,   /* it may now describe another table, quite soundly */
    IN_PAGE,     /* values may change, but the footer says how many rows there are */
    UNDER_A_CRC, /* an error, after nothing but right bytes */
    ELSEWHERE,   /* filters, indexes and the leading magic: the right bytes, or an error */
} region;

static region region_of(const fuzz_fixture *fixture, size_t offset)
{
    if (offset >= fixture->contents->size - 8 - fixture->footer->encoded.size)
        return IN_FOOTER;
    const uint8_t *byte = fixture->contents->data + offset;
    for (const fuzz_page *page = fixture->pages; page < fixture->pages + fixture->page_count;
         page++)
        if (holds(page->stored, byte))
            return page->header.has_crc && holds(page->body, byte) ? UNDER_A_CRC : IN_PAGE;
    return ELSEWHERE;
}

static bool acceptable(region where, bool whole, pq_bytes text, pq_bytes expected)
{
    bool right_so_far =
        pq_bytes_equal(text, (pq_bytes){expected.data, PQ_MIN(text.size, expected.size)});
    switch (where) {
    case IN_PAGE: return !whole || count_lines(text) == count_lines(expected);
    case UNDER_A_CRC: return !whole && right_so_far;
    case ELSEWHERE: return right_so_far && (!whole || text.size == expected.size);
    default: return true;
    }
}

static void damage_each_byte(const char *name, uint8_t mask, reading how)
{
    __attribute__((cleanup(subject_close))) subject it = subject_open(name);
    PQ_AUTO pq_blob *copy = pq_blob_copy(pq_blob_bytes(it.fixture->contents));
    PQ_AUTO_BUFFER pq_buffer text = {0};
    assert_true(read_tsv(pq_blob_bytes(copy), how, &text));
    assert_true(pq_bytes_equal(pq_buffer_bytes(&text), pq_blob_bytes(it.expected)));

    for (size_t offset = 0; offset < copy->size; offset++) {
        copy->data[offset] ^= mask;
        bool whole = read_tsv(pq_blob_bytes(copy), how, &text);
        if (!acceptable(region_of(it.fixture, offset), whole, pq_buffer_bytes(&text),
                        pq_blob_bytes(it.expected)))
            fail_msg("%s, with byte %zu xor %#x, gave %s:\n%s", name, offset, mask,
                     whole ? "no error" : "an error after", pq_buffer_text(&text));
        copy->data[offset] ^= mask;
    }
}

static void a_cut_file_is_refused(void **state)
{
    (void)state;
    __attribute__((cleanup(subject_close))) subject it = subject_open("tiny");
    PQ_AUTO_BUFFER pq_buffer text = {0};
    const pq_blob *contents = it.fixture->contents;
    for (size_t size = 0; size < contents->size; size++) {
        assert_false(read_tsv((pq_bytes){contents->data, size}, TSV_ALONE, &text));
        assert_int_equal(text.size, 0);
    }
}

static void every_file_of_a_damaged_table_can_be_asked_for(void **state)
{
    (void)state;
    damage_each_byte("tiny", 0x02, EVERY_FILE);
    damage_each_byte("tiny.bare", 0x80, EVERY_FILE);
}

static void damage_never_passes_for_data_where_the_format_can_tell(void **state)
{
    (void)state;
    static const char *const names[] = {"tiny",          "tiny.bare",      "geometry",
                                        "duckdb",        "codecs.zstd_v2", "variant.shredded",
                                        "codecs.lz4_raw"};
    for (size_t i = 0; i < PQ_COUNT(names); i++) {
        damage_each_byte(names[i], 0x01, TSV_ALONE);
        damage_each_byte(names[i], 0xFF, TSV_ALONE);
        damage_each_byte(names[i], 0x10, TSV_IN_PIECES);
    }
}

/* Where the last page ends. Indexes and filters follow, which data.tsv does not read. */
static size_t end_of_pages(const char *path)
{
    pq_error err;
    FUZZ_AUTO_BROWSER fuzz_browser browser = fuzz_browser_open(path);
    PQ_AUTO pq_node *root = pq_tree_root(browser.tree);
    PQ_AUTO pq_view *view = NULL;
    PQ_AUTO pq_file *file = NULL;
    pq_chunk_info last;
    assert_ok(pq_node_view(root, NULL, &view, &err));
    assert_ok(pq_table_part_open(pq_view_shape_of(view)->table, 0, NULL, &file, &err));
    assert_ok(
        pq_footer_chunk(file->footer, 0, file->footer->schema.root.leaf_count - 1, &last, &err));
    return (size_t)(last.pages.offset + last.pages.size);
}

static void change_each_encrypted_byte(const char *path, uint8_t mask, reading how)
{
    PQ_AUTO pq_blob *expected = fuzz_read_file(PQ_TEST_DATA "/expected/tiny.tsv");
    PQ_AUTO pq_blob *copy = fuzz_read_file(path);
    PQ_AUTO_BUFFER pq_buffer text = {0};
    assert_true(read_tsv(pq_blob_bytes(copy), how, &text));
    assert_true(pq_bytes_equal(pq_buffer_bytes(&text), pq_blob_bytes(expected)));

    size_t end = end_of_pages(path);
    for (size_t offset = 0; offset < copy->size; offset++) {
        copy->data[offset] ^= mask;
        bool whole = read_tsv(pq_blob_bytes(copy), how, &text);
        region where = offset >= strlen("PARE") && offset < end ? UNDER_A_CRC : ELSEWHERE;
        if (!acceptable(where, whole, pq_buffer_bytes(&text), pq_blob_bytes(expected)))
            fail_msg("%s, with byte %zu xor %#x, gave %s:\n%s", path, offset, mask,
                     whole ? "no error" : "an error after", pq_buffer_text(&text));
        copy->data[offset] ^= mask;
    }
}

/* Not even in the footer. The mask 0x30 turns the name of one algorithm into the other's. */
static void no_change_to_an_encrypted_file_passes_for_data(void **state)
{
    (void)state;
    glob_t paths = fuzz_glob(PQ_TEST_DATA, "encrypted/*.parquet");
    assert_int_equal(paths.gl_pathc, 6);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        change_each_encrypted_byte(paths.gl_pathv[i], 0x30, TSV_ALONE);
        change_each_encrypted_byte(paths.gl_pathv[i], 0x01, TSV_IN_PIECES);
    }
    globfree(&paths);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_file_is_refused),
        cmocka_unit_test(every_file_of_a_damaged_table_can_be_asked_for),
        cmocka_unit_test(damage_never_passes_for_data_where_the_format_can_tell),
        cmocka_unit_test(no_change_to_an_encrypted_file_passes_for_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
