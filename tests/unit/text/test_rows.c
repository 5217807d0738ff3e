/* Whole batches: limits, stopping early, and the text that is kept for dictionaries. */
#include "rendering.h"

enum { ROWS = 1000 };

static pq_vector strings(pq_arena *arena, size_t count, size_t size, char fill)
{
    pq_bytes *values = pq_arena_alloc(arena, count, sizeof *values);
    uint8_t *text = memset(pq_arena_alloc(arena, size + count, 1), fill, size + count);
    for (size_t i = 0; i < count; i++)
        values[i] = (pq_bytes){text, size};
    return (pq_vector){.entries = count, .count = count, .values = values};
}

static void a_row_at_the_limit_passes_and_the_next_size_fails(void **state)
{
    (void)state;
    PQ_AUTO_ARENA pq_arena arena = {0};
    pq_field field = leaf_field("s", string_type, 0, 0, 0);
    pq_vector vector = strings(&arena, ROWS, 10, '"');
    ((pq_bytes *)vector.values)[700].size++;
    AUTO_RENDERING rendering job = {.format = PQ_CSV, .max_row_bytes = 2 * 10 + 3};
    assert_int_equal(render_column(&job, &field, &vector, ROWS), PQ_LIMIT);
    assert_int_equal(job.rows, 700);
    assert_int_equal(job.text.size, 700 * 23);
    assert_non_null(strstr(job.err.message, "row 700"));
    assert_non_null(strstr(job.err.message, "limit of 23 bytes"));
    job.max_row_bytes += 2;
    assert_int_equal(render_column(&job, &field, &vector, ROWS), PQ_OK);
}

static void nulls_beneath_a_null_do_not_count_against_the_limit(void **state)
{
    (void)state;
    PQ_AUTO_ARENA pq_arena arena = {0};
    pq_field members[50];
    pq_vector vectors[50];
    for (uint32_t i = 0; i < 50; i++) {
        members[i] = leaf_field("n", int32_type, 1, 0, i);
        vectors[i] = counting_vector(&arena, &members[i], "0", NULL);
    }
    pq_field field = group_field("s", PQ_SHAPE_STRUCT, 1, 0, members, 50);
    AUTO_RENDERING rendering job = {.format = PQ_JSONL, .max_row_bytes = strlen("{\"s\":null}\n")};
    assert_int_equal(render_column(&job, &field, vectors, 1), PQ_OK);
}

static void large_rows_stop_soon_after_enough(void **state)
{
    (void)state;
    PQ_AUTO_ARENA pq_arena arena = {0};
    pq_field field = leaf_field("s", string_type, 0, 0, 0);
    pq_vector vector = strings(&arena, ROWS, PQ_MIB, '\n');
    pq_batch batch = {
        .rows = ROWS, .column_count = 1, .columns = &(pq_batch_column){&field, &vector}};
    pq_renderer *renderer =
        pq_renderer_new(PQ_TSV, &(pq_text_options){0}, &field.name, 1, UINT64_MAX);
    pq_error err;
    PQ_AUTO_BUFFER pq_buffer text = {0};
    size_t rows;
    assert_ok(pq_renderer_write(renderer, &batch, 3 * PQ_MIB, &text, &rows, &err));
    assert_int_equal(rows, 2);
    assert_ok(pq_renderer_write(renderer, &batch, 0, &text, &rows, &err));
    assert_int_equal(rows, 1);
    assert_int_equal(text.size, 3 * (2 * PQ_MIB + 1));
    pq_renderer_free(renderer);
}

static void a_table_with_no_columns_still_has_rows(void **state)
{
    (void)state;
    static const char *const expected[] = {
        [PQ_CSV] = "\n\n\n", [PQ_TSV] = "\n\n\n", [PQ_JSONL] = "{}\n{}\n", [PQ_VALUES] = "\n\n"};
    for (pq_text_format format = PQ_CSV; format <= PQ_VALUES; format++) {
        pq_renderer *renderer = pq_renderer_new(format, &(pq_text_options){0}, NULL, 0, UINT64_MAX);
        pq_error err;
        PQ_AUTO_BUFFER pq_buffer text = {0};
        size_t rows;
        pq_renderer_header(renderer, &text);
        assert_ok(
            pq_renderer_write(renderer, &(pq_batch){.rows = 2}, SIZE_MAX, &text, &rows, &err));
        assert_string_equal(pq_buffer_text(&text), expected[format]);
        pq_renderer_free(renderer);
    }
}

static void absent_columns_keep_their_places(void **state)
{
    (void)state;
    PQ_AUTO_ARENA pq_arena arena = {0};
    pq_field gone = group_field("g", PQ_SHAPE_ABSENT, 0, 0, NULL, 0);
    pq_field number = leaf_field("n", int32_type, 1, 0, 0);
    pq_vector vector = counting_vector(&arena, &number, "10", NULL);
    pq_batch_column columns[] = {{&gone, NULL}, {&number, &vector}, {&gone, NULL}};
    pq_bytes labels[] = {gone.name, number.name, gone.name};
    pq_renderer *renderer = pq_renderer_new(PQ_CSV, &(pq_text_options){0}, labels, 3, UINT64_MAX);
    pq_batch batch = {.rows = 2, .column_count = 3, .columns = columns};
    pq_error err;
    PQ_AUTO_BUFFER pq_buffer text = {0};
    size_t rows;
    assert_ok(pq_renderer_write(renderer, &batch, SIZE_MAX, &text, &rows, &err));
    assert_string_equal(pq_buffer_text(&text), ",1,\n,,\n");
    pq_renderer_free(renderer);
}

/* Every row is the first of the entries. */
static pq_vector dictionary_vector(pq_arena *arena, pq_dictionary *dictionary, pq_bytes first,
                                   pq_bytes second)
{
    pq_bytes entries[] = {padded_bytes(arena, first), padded_bytes(arena, second)};
    *dictionary = (pq_dictionary){.count = 2, .values = padded(arena, entries, sizeof entries)};
    return (pq_vector){.entries = ROWS,
                       .count = ROWS,
                       .values = dictionary->values,
                       .indices = pq_arena_alloc(arena, ROWS, sizeof(uint32_t)),
                       .dictionary = dictionary};
}

static void assert_repeats(const pq_buffer *text, const char *row)
{
    assert_int_equal(text->size, ROWS * strlen(row));
    for (size_t at = 0; at < text->size; at += strlen(row))
        assert_memory_equal(text->data + at, row, strlen(row));
}

static void kept_text_follows_the_dictionary_and_the_fields(void **state)
{
    (void)state;
    static const struct {
        const char *entry, *row;
        uint64_t generation;
    } steps[] = {{"a,b", "\"a,b\"\n", 0}, {"c\\", "c\\\n", 0}, {"c\\", "c\\x5C\n", 1}};
    pq_field fields[] = {leaf_field("s", string_type, 0, 0, 0),
                         leaf_field("s", binary_type, 0, 0, 0)};
    pq_renderer *renderer = pq_renderer_new(PQ_CSV, &(pq_text_options){0}, &fields->name, 1, 100);
    for (size_t i = 0; i < PQ_COUNT(steps); i++) {
        PQ_AUTO_ARENA pq_arena arena = {0};
        PQ_AUTO pq_dictionary *dictionary = pq_shared_new(sizeof *dictionary, NULL);
        pq_vector vector =
            dictionary_vector(&arena, dictionary, pq_bytes_of(steps[i].entry), BYTES(""));
        pq_batch_column column = {&fields[steps[i].generation], &vector};
        pq_batch batch = {ROWS, 1, &column, steps[i].generation, 0, NULL};
        pq_error err;
        PQ_AUTO_BUFFER pq_buffer text = {0};
        size_t rows;
        assert_ok(pq_renderer_write(renderer, &batch, SIZE_MAX, &text, &rows, &err));
        assert_repeats(&text, steps[i].row);
    }
    pq_renderer_free(renderer);
}

static void a_bad_entry_matters_only_to_the_row_that_uses_it(void **state)
{
    (void)state;
    PQ_AUTO_ARENA pq_arena arena = {0};
    PQ_AUTO pq_dictionary *dictionary = pq_shared_new(sizeof *dictionary, NULL);
    pq_vector vector =
        dictionary_vector(&arena, dictionary, BYTES("\1\2\0\0\0\0\0\0\0"), BYTES("?"));
    pq_field field =
        leaf_field("g", (pq_type){.physical = PQ_BYTE_ARRAY, .kind = PQ_KIND_GEOMETRY}, 0, 0, 0);
    AUTO_RENDERING rendering job = {.format = PQ_CSV};
    assert_int_equal(render_column(&job, &field, &vector, ROWS), PQ_OK);
    assert_repeats(&job.text, "LINESTRING EMPTY\n");
    ((uint32_t *)vector.indices)[ROWS - 1] = 1;
    assert_int_equal(render_column(&job, &field, &vector, ROWS), PQ_CORRUPT);
    assert_int_equal(job.rows, ROWS - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_at_the_limit_passes_and_the_next_size_fails),
        cmocka_unit_test(nulls_beneath_a_null_do_not_count_against_the_limit),
        cmocka_unit_test(large_rows_stop_soon_after_enough),
        cmocka_unit_test(a_table_with_no_columns_still_has_rows),
        cmocka_unit_test(absent_columns_keep_their_places),
        cmocka_unit_test(kept_text_follows_the_dictionary_and_the_fields),
        cmocka_unit_test(a_bad_entry_matters_only_to_the_row_that_uses_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
