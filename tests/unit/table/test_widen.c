#include "support/unit.h"

#include "table/table.h"
#include "table/widen.h"

#define INT(bits) pq_integer_type(PQ_KIND_INT, bits)
#define UINT(bits) pq_integer_type(PQ_KIND_UINT, bits)
#define DECIMAL pq_decimal_type
#define TYPE(...) ((pq_type){.edge_algorithm = -1, __VA_ARGS__})
#define HALF TYPE(.physical = PQ_FIXED_LEN_BYTE_ARRAY, .kind = PQ_KIND_FLOAT16, .width = 2)
#define FLOAT TYPE(.physical = PQ_FLOAT, .kind = PQ_KIND_FLOAT, .width = 4)
#define DOUBLE TYPE(.physical = PQ_DOUBLE, .kind = PQ_KIND_DOUBLE, .width = 8)
#define BYTES(of_kind) TYPE(.physical = PQ_BYTE_ARRAY, .kind = (of_kind))
#define STAMP(fraction, is_utc)                                                                    \
    TYPE(.physical = PQ_INT64, .kind = PQ_KIND_TIMESTAMP, .width = 8, .digits = (fraction),        \
         .utc = (is_utc))

static void check_union(pq_type a, pq_type b, const char *expected)
{
    PQ_AUTO_BUFFER pq_buffer described = {0};
    pq_type united;
    if (pq_type_unite(&a, &b, &united)) {
        pq_type_describe(&united, &described);
        assert_true(pq_type_widens_to(&a, &united) && pq_type_widens_to(&b, &united));
    }
    assert_string_equal(pq_buffer_text(&described), expected);
}

static void types_unite_only_without_loss(void **state)
{
    (void)state;
    const struct {
        pq_type a, b;
        const char *united;
    } cases[] = {
        {INT(8), INT(64), "int64"},
        {UINT(8), UINT(32), "uint32"},
        {UINT(8), INT(8), "int16"},
        {UINT(32), INT(32), "int64"},
        {UINT(64), INT(8), "decimal(20,0)"},
        {INT(32), DECIMAL(4, 2), "decimal(12,2)"},
        {INT(64), DECIMAL(4, 2), "decimal(21,2)"},
        {DECIMAL(9, 0), DECIMAL(5, 4), "decimal(13,4)"},
        {DECIMAL(38, 0), DECIMAL(5, 4), ""},
        {HALF, FLOAT, "float"},
        {FLOAT, DOUBLE, "double"},
        {INT(16), FLOAT, "float"},
        {INT(32), FLOAT, "double"},
        {INT(64), DOUBLE, ""},
        {DECIMAL(4, 2), DOUBLE, ""},
        {STAMP(3, true), STAMP(9, true), "timestamp(ns,utc)"},
        {STAMP(6, true), STAMP(6, false), ""},
        {STAMP(6, true), INT(64), ""},
        {BYTES(PQ_KIND_ENUM), BYTES(PQ_KIND_STRING), "string"},
        {BYTES(PQ_KIND_BINARY), BYTES(PQ_KIND_STRING), ""},
        {BYTES(PQ_KIND_NULL), INT(8), "int8"},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        check_union(cases[i].a, cases[i].b, cases[i].united);
        check_union(cases[i].b, cases[i].a, cases[i].united);
    }
}

static void check_values(pq_type from, pq_type to, pq_vector vector, const void *expected)
{
    PQ_AUTO_BUFFER pq_buffer storage = {0};
    pq_error err;
    assert_ok(pq_vector_widen(&vector, &from, &to, &storage, &err));
    assert_null(vector.indices);
    assert_memory_equal(vector.values, expected, vector.count * to.width);
}

#define VALUES(type, ...)                                                                          \
    ((pq_vector){.count = PQ_COUNT(((type[]){__VA_ARGS__})), .values = (type[]){__VA_ARGS__}})

static void values_keep_their_meaning(void **state)
{
    (void)state;
    check_values(INT(32), INT(64), VALUES(int32_t, INT32_MIN, 7), (int64_t[]){INT32_MIN, 7});
    check_values(UINT(32), INT(64), VALUES(int32_t, -1), (int64_t[]){UINT32_MAX});
    check_values(UINT(8), INT(16), VALUES(int32_t, -1, 255), (int32_t[]){255, 255});
    check_values(INT(32), DOUBLE, VALUES(int32_t, INT32_MAX), (double[]){2147483647.0});
    check_values(FLOAT, DOUBLE, VALUES(float, -0.0F, 0.1F), (double[]){-0.0, (double)0.1F});
    check_values(HALF, FLOAT, VALUES(uint16_t, 0x3C00, 0xC100), (float[]){1.0F, -2.5F});
    check_values(DECIMAL(4, 1), DECIMAL(12, 3), VALUES(int32_t, -15), (int64_t[]){-1500});
    check_values(STAMP(3, true), STAMP(9, true), VALUES(int64_t, -2), (int64_t[]){-2000000});
    check_values(UINT(64), DECIMAL(20, 0), VALUES(int64_t, -1),
                 "\0\0\0\0\0\0\0\0\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF");

    pq_type stored_as_bytes = DECIMAL(4, 1);
    stored_as_bytes.physical = PQ_BYTE_ARRAY;
    stored_as_bytes.width = 0;
    pq_bytes minus_256 = {(const uint8_t *)"\xFF\x00", 2};
    check_values(stored_as_bytes, DECIMAL(5, 2), VALUES(pq_bytes, minus_256), (int32_t[]){-2560});
}

static void a_dictionary_is_looked_through(void **state)
{
    (void)state;
    pq_vector coded = {.count = 3, .values = (int32_t[]){5, -6}, .indices = (uint32_t[]){1, 1, 0}};
    check_values(INT(32), INT(64), coded, (int64_t[]){-6, -6, 5});
}

static void a_value_that_does_not_fit_is_an_error(void **state)
{
    (void)state;
    PQ_AUTO_BUFFER pq_buffer storage = {0};
    pq_vector year_9999 = VALUES(int64_t, 253402214400000);
    pq_error err;
    assert_fails(pq_vector_widen(&year_9999, &STAMP(3, true), &STAMP(9, true), &storage, &err),
                 PQ_UNSUPPORTED, "does not fit the dataset's, timestamp(ns,utc)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_unite_only_without_loss),
        cmocka_unit_test(values_keep_their_meaning),
        cmocka_unit_test(a_dictionary_is_looked_through),
        cmocka_unit_test(a_value_that_does_not_fit_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
