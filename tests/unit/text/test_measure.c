/* Measuring gives the length of what writing gives, for any type, values, format and options. */
#include "rendering.h"

enum { ROWS = 300 };

#define FIXED(name, size) .physical = PQ_FIXED_LEN_BYTE_ARRAY, .kind = (name), .width = (size)
#define INT32(name) .physical = PQ_INT32, .kind = (name), .width = 4
#define INT64(name) .physical = PQ_INT64, .kind = (name), .width = 8

static const pq_type types[] = {
    {.physical = PQ_BOOLEAN, .kind = PQ_KIND_BOOLEAN, .width = 1},
    {INT32(PQ_KIND_INT), .bits = 32},
    {INT64(PQ_KIND_INT), .bits = 64},
    {INT32(PQ_KIND_UINT), .bits = 16},
    {INT64(PQ_KIND_UINT), .bits = 64},
    {FIXED(PQ_KIND_FLOAT16, 2)},
    {.physical = PQ_FLOAT, .kind = PQ_KIND_FLOAT, .width = 4},
    {.physical = PQ_DOUBLE, .kind = PQ_KIND_DOUBLE, .width = 8},
    {INT32(PQ_KIND_DECIMAL), .scale = 2},
    {INT64(PQ_KIND_DECIMAL), .scale = 18},
    {FIXED(PQ_KIND_DECIMAL, 7), .scale = 3},
    {FIXED(PQ_KIND_DECIMAL, 16), .scale = 10},
    {.physical = PQ_BYTE_ARRAY, .kind = PQ_KIND_DECIMAL, .scale = 30},
    {INT32(PQ_KIND_DATE)},
    {INT32(PQ_KIND_TIME), .digits = 3},
    {INT64(PQ_KIND_TIME), .digits = 9},
    {INT64(PQ_KIND_TIMESTAMP), .digits = 3, .utc = true},
    {INT64(PQ_KIND_TIMESTAMP), .digits = 6},
    {INT64(PQ_KIND_TIMESTAMP), .digits = 9},
    {.physical = PQ_INT96, .kind = PQ_KIND_INT96, .width = 12},
    {.physical = PQ_BYTE_ARRAY, .kind = PQ_KIND_STRING},
    {.physical = PQ_BYTE_ARRAY, .kind = PQ_KIND_BINARY},
    {FIXED(PQ_KIND_FIXED, 3)},
    {FIXED(PQ_KIND_UUID, 16)},
    {FIXED(PQ_KIND_INTERVAL, 12)},
    {INT32(PQ_KIND_NULL)},
};

static const pq_text_options option_sets[] = {
    {0},
    {.delimiter = '.', .binary_hex = true},
    {.delimiter = '1', .spreadsheet = true},
    {.delimiter = ';', .null_text = "0"},
};

/* The later bytes are often zero, so that numbers of every size occur. */
static uint8_t *random_bytes(pq_arena *arena, uint64_t *seed, size_t size)
{
    uint8_t *bytes = pq_arena_alloc(arena, size, 1);
    size_t filled = test_random(seed) % (2 * size + 1);
    for (size_t i = 0; i < PQ_MIN(filled, size); i++)
        bytes[i] = (uint8_t)test_random(seed);
    return bytes;
}

static void *random_values(pq_arena *arena, uint64_t *seed, const pq_type *type)
{
    size_t stride = pq_type_stride(type);
    uint8_t *values = pq_arena_alloc(arena, ROWS, stride);
    for (size_t i = 0; i < ROWS; i++) {
        size_t size = type->width ? type->width : test_random(seed) % 80;
        pq_bytes value = {random_bytes(arena, seed, size), size};
        memcpy(values + i * stride, type->width ? (const void *)value.data : &value, stride);
    }
    return values;
}

static void compare(const pq_field *field, const pq_vector *vector, size_t rows)
{
    pq_batch batch = {
        .rows = rows, .column_count = 1, .columns = &(pq_batch_column){field, vector}};
    for (size_t i = 0; i < 4 * PQ_COUNT(option_sets); i++) {
        pq_renderer *renderer = pq_renderer_new((pq_text_format)(i % 4), &option_sets[i / 4],
                                                &field->name, 1, UINT64_MAX);
        pq_error err;
        PQ_AUTO_BUFFER pq_buffer text = {0};
        uint64_t bytes = 0;
        size_t done;
        assert_ok(pq_renderer_measure(renderer, &batch, SIZE_MAX, &bytes, &done, &err));
        assert_ok(pq_renderer_write(renderer, &batch, SIZE_MAX, &text, &done, &err));
        assert_int_equal(done, rows);
        assert_int_equal(bytes, text.size);
        pq_renderer_free(renderer);
    }
}

static void measuring_agrees_with_writing(void **state)
{
    (void)state;
    uint64_t seed = 5;
    for (size_t i = 0; i < PQ_COUNT(types); i++) {
        PQ_AUTO_ARENA pq_arena arena = {0};
        uint8_t *def = pq_arena_alloc(&arena, ROWS, 1), *rep = pq_arena_alloc(&arena, ROWS, 1);
        pq_vector vector = {
            .entries = ROWS, .def = def, .values = random_values(&arena, &seed, &types[i])};
        size_t lists = 0;
        for (size_t row = 0; row < ROWS; row++) {
            def[row] = (uint8_t)PQ_MIN(3, row % 7 + test_random(&seed) % 2);
            rep[row] = def[row] > 1 && row && def[row - 1] > 1 && test_random(&seed) % 3;
            vector.count += def[row] == 3;
            lists += !rep[row];
        }
        pq_field leaf = leaf_field("x", types[i], 3, 0, 0);
        compare(&leaf, &vector, ROWS);
        leaf.rep = 1;
        vector.rep = rep;
        pq_field member = group_field("element", PQ_SHAPE_STRUCT, 2, 1, &leaf, 1);
        pq_field list = group_field("x", PQ_SHAPE_LIST, 1, 0, &member, 1);
        compare(&list, &vector, lists);
    }
}

/* A kernel's overlapping stores, and what it remembers, must not reach from one value to the next.
 */
static void a_column_is_its_values_one_at_a_time(void **state)
{
    (void)state;
    uint64_t seed = 6;
    pq_error err;
    for (size_t i = 0; i < PQ_COUNT(types); i++) {
        PQ_AUTO_ARENA pq_arena arena = {0};
        pq_vector vector = {
            .entries = ROWS, .count = ROWS, .values = random_values(&arena, &seed, &types[i])};
        PQ_AUTO_BUFFER pq_buffer expected = {0};
        for (size_t row = 0; row < ROWS; row++) {
            pq_buffer_add_text(&expected, "{\"x\":");
            assert_ok(pq_value_write(&types[i], pq_vector_value(&vector, &types[i], row),
                                     PQ_AS_JSON, &expected, &err));
            pq_buffer_add_text(&expected, "}\n");
        }
        pq_field leaf = leaf_field("x", types[i], 0, 0, 0);
        assert_column(PQ_JSONL, &leaf, &vector, ROWS, pq_buffer_text(&expected));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(measuring_agrees_with_writing),
        cmocka_unit_test(a_column_is_its_values_one_at_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
