#include <math.h>

#include "query/bounds.h"
#include "support/unit.h"
#include "types.h"

#define NULLABLE(of) (&(pq_field){.type = (of), .nullable = true, .def = 1})
#define INT32_DECIMAL TYPE(INT32, DECIMAL, .width = 4, .scale = 2)

static pq_trust trust_in(const char *name, unsigned major, unsigned minor, pq_column_order order,
                         const pq_field *leaf)
{
    pq_footer footer = {.schema.leaves = &leaf,
                        .created_by = pq_bytes_of(name),
                        .creator = {.has_version = major || minor, .major = major, .minor = minor},
                        .orders = &order};
    return pq_trust_of(&footer, 0);
}

static pq_bounds believed(const pq_field *leaf, pq_statistics stated)
{
    pq_trust trust = trust_in("parquetfs", 0, 1, PQ_ORDER_TYPE, leaf);
    return pq_bounds_of_chunk(&trust, &(pq_chunk_info){.values = 10, .statistics = stated});
}

static void assert_doubt(const char *doubt, const char *words)
{
    if (words ? !doubt || !strstr(doubt, words) : doubt != NULL)
        fail_msg("expected %s, got %s", words ? words : "no doubt", doubt ? doubt : "none");
}

static void writers_are_doubted_until_their_fix(void **state)
{
    (void)state;
    const struct {
        const char *name;
        unsigned major, minor;
        pq_column_order order;
        pq_type type;
        const char *doubt;
    } cases[] = {
        {"parquet-mr", 1, 9, PQ_ORDER_TYPE, STRING, "parquet-mr"},
        {"parquet-mr", 0, 0, PQ_ORDER_TYPE, UINT32, "parquet-mr"},
        {"parquet-mr", 1, 10, PQ_ORDER_TYPE, STRING, NULL},
        {"parquet-mr", 1, 4, PQ_ORDER_ABSENT, INT64, NULL},
        {"parquet-cpp-arrow", 3, 0, PQ_ORDER_TYPE, FIXED_DECIMAL(9), "decimals"},
        {"parquet-cpp-arrow", 4, 0, PQ_ORDER_TYPE, FIXED_DECIMAL(9), NULL},
        {"parquet-rs", 99, 0, PQ_ORDER_TYPE, BYTE_DECIMAL, "parquet-rs"},
        {"datafusion", 34, 0, PQ_ORDER_TYPE, FLOAT16, "DataFusion"},
        {"datafusion", 35, 0, PQ_ORDER_TYPE, FLOAT16, NULL},
        {"ClickHouse", 25, 7, PQ_ORDER_TYPE, INT32_DECIMAL, "ClickHouse"},
        {"ClickHouse", 25, 8, PQ_ORDER_TYPE, INT32_DECIMAL, NULL},
        {"hyparquet", 0, 0, PQ_ORDER_ABSENT, INT32_DECIMAL, "hyparquet"},
        {"hyparquet", 0, 0, PQ_ORDER_TYPE, STRING, "hyparquet"},
        {"hyparquet", 0, 0, PQ_ORDER_ABSENT, INT32, NULL},
        {"other", 1, 0, PQ_ORDER_ABSENT, INT32_DECIMAL, NULL},
        {"Polars", 0, 0, PQ_ORDER_TYPE, DOUBLE, "NaN"},
        {"Polars", 0, 0, PQ_ORDER_TYPE, INT64, NULL},
        {"", 0, 0, PQ_ORDER_TYPE, STRING, "names no writer"},
        {"DuckDB", 0, 0, PQ_ORDER_ABSENT, STRING, NULL},
        {"other", 1, 0, PQ_ORDER_ABSENT, STRING, "in which order"},
        {"other", 1, 0, PQ_ORDER_UNKNOWN, INT32, "not known"},
        {"other", 1, 0, PQ_ORDER_IEEE_754, INT32, "not known"},
        {"other", 1, 0, PQ_ORDER_IEEE_754, FLOAT16, NULL},
        {"other", 1, 0, PQ_ORDER_TYPE, INT96, "INT96"},
        {"other", 1, 0, PQ_ORDER_INT96, INT96, NULL},
        {"other", 1, 0, PQ_ORDER_TYPE, TYPE(INT32, INT, .annotation_dropped = true), "no order"},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++)
        assert_doubt(trust_in(cases[i].name, cases[i].major, cases[i].minor, cases[i].order,
                              NULLABLE(cases[i].type))
                         .chunk_doubt,
                     cases[i].doubt);
    assert_doubt(trust_in("parquet-python", 0, 0, 0, NULLABLE(INT32)).dictionary_doubt, "categor");
    assert_doubt(trust_in("parquet-mr-trino", 440, 0, 0, NULLABLE(INT32)).bloom_doubt, "Trino");
    assert_doubt(trust_in("parquet-mr-trino", 481, 0, 0, NULLABLE(INT32)).bloom_doubt, NULL);
}

static void bounds_must_make_sense(void **state)
{
    (void)state;
    const struct {
        pq_type type;
        pq_bytes min, max;
        const char *doubt;
    } cases[] = {
        {INT8, VALUE(int32_t, -128), VALUE(int32_t, 127), NULL},
        {INT8, VALUE(int32_t, 0), VALUE(int32_t, 128), "not a value"},
        {UINT8, VALUE(int32_t, 0), VALUE(int32_t, -1), "not a value"},
        {INT64, VALUE(int32_t, 0), VALUE(int32_t, 1), "not a value"},
        {INT32, VALUE(int32_t, 2), VALUE(int32_t, 1), "above"},
        {DOUBLE, VALUE(double, 1), VALUE(double, NAN), "NaN"},
        {DOUBLE, VALUE(double, 0.0), VALUE(double, -0.0), NULL},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        pq_bounds bounds = believed(NULLABLE(cases[i].type),
                                    (pq_statistics){.min = cases[i].min, .max = cases[i].max});
        assert_doubt(bounds.doubt, cases[i].doubt);
        assert_int_equal(bounds.known, !cases[i].doubt);
    }
}

static void deprecated_bounds_serve_only_signed_types(void **state)
{
    (void)state;
    pq_statistics old = {.deprecated_min = BYTES("aaaa"), .deprecated_max = BYTES("aaaa")};
    assert_true(believed(NULLABLE(INT32), old).known);
    assert_doubt(believed(NULLABLE(UINT32), old).doubt, "deprecated");
    assert_doubt(believed(NULLABLE(STRING), old).doubt, "deprecated");
}

static void what_is_missing_is_unknown(void **state)
{
    (void)state;
    pq_bounds bounds =
        believed(NULLABLE(FLOAT), (pq_statistics){.null_count = -1, .nan_count = -1});
    assert_true(!bounds.known && !bounds.doubt && bounds.nulls == -1 && bounds.nans == -1);
    assert_int_equal(believed(NULLABLE(FLOAT), (pq_statistics){.null_count = 10}).nulls, 10);
    assert_int_equal(believed(NULLABLE(FLOAT), (pq_statistics){.null_count = 11}).nulls, -1);
    assert_int_equal(believed(&(pq_field){.type = FLOAT}, (pq_statistics){.null_count = 10}).nulls,
                     0);
}

static void a_page_is_all_null_only_if_it_is_counted_so(void **state)
{
    (void)state;
    pq_trust trust = trust_in("other", 1, 0, PQ_ORDER_TYPE, NULLABLE(STRING));
    for (int64_t stated = -1; stated <= 6; stated++) {
        pq_page_bounds page = {.all_null = true, .null_count = stated};
        pq_bounds bounds = pq_bounds_of_indexed_page(&trust, &page, 5);
        assert_false(bounds.known);
        assert_int_equal(bounds.nulls, stated == 5 ? 5 : -1);
    }
}

static void empty_page_bounds_are_none(void **state)
{
    (void)state;
    pq_trust trust = trust_in("other", 1, 0, PQ_ORDER_TYPE, NULLABLE(STRING));
    pq_page_bounds page = {.min = BYTES(""), .max = BYTES("")};
    assert_false(pq_bounds_of_indexed_page(&trust, &page, 5).known);
    page.max = BYTES("a");
    assert_true(pq_bounds_of_indexed_page(&trust, &page, 5).known);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writers_are_doubted_until_their_fix),
        cmocka_unit_test(bounds_must_make_sense),
        cmocka_unit_test(deprecated_bounds_serve_only_signed_types),
        cmocka_unit_test(what_is_missing_is_unknown),
        cmocka_unit_test(a_page_is_all_null_only_if_it_is_counted_so),
        cmocka_unit_test(empty_page_bounds_are_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
