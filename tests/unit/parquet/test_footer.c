/* Footers as real writers have left them, and as damage does. */
#include "sketch.h"
#include "support/unit.h"

#define SCHEMA "2:[" ROOT(1) INT(OPT, "x") "] "
#define NEEDED "1:1 4:6 5:10L 7:50L " /* of ColumnMetaData: type, codec, values and size */

/* Decodes the only chunk of a footer. Its bytes are gone by the time that this returns. */
static pq_status decode_chunk(const char *chunk, pq_chunk_info *out, pq_error *err)
{
    PQ_AUTO_FREE char *sketch = pq_format("{" SCHEMA "4:[{1:[{%s}] 3:10L}]}", chunk);
    PQ_AUTO pq_footer *footer = NULL;
    PQ_TRY(sketch_footer(sketch, &footer, err));
    return pq_footer_chunk(footer, 0, 0, out, err);
}

static pq_chunk_info chunk_with(const char *metadata)
{
    pq_error err;
    pq_chunk_info info = {0};
    PQ_AUTO_FREE char *chunk = pq_format("2:99999L 3:{" NEEDED "%s}", metadata);
    assert_ok(decode_chunk(chunk, &info, &err));
    return info;
}

static void pages_start_at_the_lowest_valid_offset(void **state)
{
    assert_int_equal(chunk_with("9:40L 11:4L").pages.offset, 4);
    assert_int_equal(chunk_with("9:40L").pages.offset, 40);
    assert_int_equal(chunk_with("9:40L 11:40L").pages.offset, 40);
    assert_int_equal(chunk_with("9:40L 11:70L").pages.offset, 40);
    assert_int_equal(chunk_with("9:0L 11:4L").pages.offset, 4);
    assert_int_equal(chunk_with("9:40L 11:0L").pages.offset, 40);
    assert_int_equal(chunk_with("9:40L 11:0L").dictionary_offset, -1);
}

static void optional_metadata_that_is_odd_is_left_absent(void **state)
{
    pq_chunk_info info = chunk_with("2:[] 9:4L 12:{3:-4L 4:'x'} 13:[7] 14:200L 15:[{1:'fork'}] "
                                    "16:{2:[1L 2L 3L 4L 5L]} 32767:'extension'");
    assert_int_equal(info.codec, PQ_ZSTD);
    assert_int_equal(info.bloom_filter.offset, 200);
    assert_int_equal(info.bloom_filter.size, -1);
    assert_int_equal(info.statistics.null_count, -1);
    assert_int_equal(info.statistics.distinct_count, -1);
    assert_int_equal(info.data_page_count, -1);
    assert_null(info.statistics.min.data);
}

static void an_empty_bound_is_not_an_absent_one(void **state)
{
    pq_statistics s = chunk_with("9:4L 12:{6:'' 5:'z' 7:F 8:T 3:0L 9:2L}").statistics;
    assert_non_null(s.min.data);
    assert_int_equal(s.max.size, 1);
    assert_null(s.deprecated_min.data);
    assert_true(s.min_exact == 1 && s.max_exact == 0 && s.null_count == 0 && s.nan_count == 2);
}

static void only_encoding_stats_prove_that_all_pages_use_the_dictionary(void **state)
{
    assert_true(chunk_with("13:[{1:2 2:0 3:1} {1:0 2:8 3:4} {1:3 2:2 3:1}]").all_dictionary);
    assert_false(chunk_with("13:[{1:2 2:0 3:1} {1:0 2:8 3:4} {1:0 2:0 3:1}]").all_dictionary);
    assert_false(chunk_with("13:[{1:0 2:8 3:4} {2:0 3:1}]").all_dictionary);
    assert_false(chunk_with("2:[8 3]").all_dictionary);
    assert_int_equal(chunk_with("2:[8 3 77]").encodings, 1U << 8 | 1U << 3 | 1U << 31);
}

static void an_encrypted_chunk_need_say_nothing_else(void **state)
{
    pq_error err;
    pq_chunk_info info = {0};
    assert_ok(decode_chunk("2:0L 8:{2:{1:['x']}} 9:'secret'", &info, &err));
    assert_true(pq_file_key_is_locked(info.key));
    assert_null(chunk_with("9:4L").key);

    PQ_AUTO pq_footer *signed_footer = NULL;
    assert_ok(sketch_footer("{" SCHEMA "4:[] 8:{1:{}}} <0102030405>", &signed_footer, &err));
}

static void a_chunk_that_cannot_be_read_by_its_entry_is_refused(void **state)
{
    pq_error err;
    pq_chunk_info info;
    assert_fails(decode_chunk("2:4L", &info, &err), PQ_CORRUPT, "no metadata");
    assert_fails(decode_chunk("3:{1:1 5:1L 7:9L}", &info, &err), PQ_CORRUPT, "no codec");
    assert_fails(decode_chunk("3:{" NEEDED "5:-1L}", &info, &err), PQ_CORRUPT, "count of values");
    assert_fails(decode_chunk("3:{" NEEDED "1:5}", &info, &err), PQ_CORRUPT,
                 "says DOUBLE, but the schema says INT32");
}

static void each_row_group_stands_alone(void **state)
{
    pq_error err;
    PQ_AUTO pq_footer *footer = NULL;
    assert_ok(sketch_footer("{1:2 " SCHEMA "3:0L 4:["
                            "{1:[] 3:0L} "
                            "{1:[{} {}] 3:3000000000L} "
                            "{1:[{3:{" NEEDED "9:77L}}] 3:10L 5:-1L 7:9}]}",
                            &footer, &err));
    assert_int_equal(footer->rows, 3000000010);
    assert_int_equal(footer->stated_rows, 0);
    assert_int_equal(footer->groups[2].first_row, 3000000000);

    pq_chunk_info info;
    assert_ok(pq_footer_chunk(footer, 0, 0, &info, &err));
    assert_fails(pq_footer_chunk(footer, 1, 0, &info, &err), PQ_CORRUPT, "has 2 chunks");
    assert_ok(pq_footer_chunk(footer, 2, 0, &info, &err));
    assert_int_equal(info.pages.offset, 77);
}

static void row_groups_may_outnumber_their_ordinals(void **state)
{
    pq_error err;
    PQ_AUTO_BUFFER pq_buffer sketch = {0};
    pq_buffer_add_text(&sketch, "{" SCHEMA "4:[");
    for (int i = 0; i < 33000; i++)
        pq_buffer_printf(&sketch, "{1:[{3:{" NEEDED "9:%dL}}] 3:1L}", 4 + i);
    pq_buffer_add_text(&sketch, "]}");
    PQ_AUTO pq_footer *footer = NULL;
    pq_chunk_info info;
    assert_ok(sketch_footer(pq_buffer_text(&sketch), &footer, &err));
    assert_ok(pq_footer_chunk(footer, 32999, 0, &info, &err));
    assert_int_equal(info.pages.offset, 33003);
}

#define HUGE_GROUP "{1:[{}] 3:4611686018427387904L}"

static void a_claim_of_many_rows_costs_nothing_until_it_overflows(void **state)
{
    pq_error err;
    PQ_AUTO pq_footer *footer = NULL;
    assert_fails(sketch_footer("{" SCHEMA "4:[" HUGE_GROUP HUGE_GROUP "]}", &footer, &err),
                 PQ_CORRUPT, "more than 2^63 rows");
    assert_fails(sketch_footer("{" SCHEMA "4:[{1:[] 3:-1L}]}", &footer, &err), PQ_CORRUPT,
                 "row group 0");
    assert_ok(sketch_footer("{" SCHEMA "4:[" HUGE_GROUP "]}", &footer, &err));
    assert_int_equal(footer->rows, (uint64_t)1 << 62);
    assert_true(footer->memory_bytes < 256 * PQ_KIB);
}

static void a_footer_cannot_claim_more_chunks_than_it_could_hold(void **state)
{
    PQ_AUTO_BUFFER pq_buffer sketch = {0};
    pq_buffer_add_text(&sketch, "{2:[" ROOT(2000));
    for (int i = 0; i < 4000; i++)
        pq_buffer_printf(&sketch, "%s%s", i == 2000 ? "] 4:[" : "",
                         i < 2000 ? INT(REQ, "x") : "{3:1L}");
    pq_buffer_add_text(&sketch, "]}");
    pq_error err;
    pq_footer *footer;
    assert_fails(sketch_footer(pq_buffer_text(&sketch), &footer, &err), PQ_CORRUPT,
                 "too short for 2000 row groups of 2000 columns");
}

static void lost_row_groups_are_not_an_empty_table(void **state)
{
    pq_error err;
    PQ_AUTO pq_footer *footer = NULL;
    assert_fails(sketch_footer("{" SCHEMA "3:5L}", &footer, &err), PQ_CORRUPT, "row groups");
    assert_fails(sketch_footer("{" SCHEMA "3:5L 4:['']}", &footer, &err), PQ_CORRUPT, "row groups");
    assert_fails(sketch_footer("{3:0L 4:[]}", &footer, &err), PQ_CORRUPT, "no schema");
    assert_fails(sketch_footer("<15>", &footer, &err), PQ_CORRUPT, "the footer is damaged");
    assert_ok(sketch_footer("{2:[" ROOT(0) "] 3:0L 4:[]}", &footer, &err));
}

static void a_footer_that_ends_early_is_not_a_shorter_table(void **state)
{
    pq_error err;
    PQ_AUTO pq_footer *miscounted = NULL, *padded = NULL, *is_signed = NULL;
    assert_fails(sketch_footer("{" SCHEMA "3:5L 4:[]} <00>", &padded, &err), PQ_CORRUPT,
                 "ends early");
    assert_fails(sketch_footer("{" SCHEMA "3:5L 4:[{1:[{}] 3:2L}]} <00>", &padded, &err),
                 PQ_CORRUPT, "it states 5 rows, and its row groups have 2");
    assert_fails(sketch_footer("{" SCHEMA "3:0L} <00>", &padded, &err), PQ_CORRUPT, "no list");

    assert_ok(sketch_footer("{" SCHEMA "3:5L 4:[{1:[{}] 3:2L}]}", &miscounted, &err));
    assert_ok(sketch_footer("{" SCHEMA "3:2L 4:[{1:[{}] 3:2L}]} <00>", &padded, &err));
    assert_ok(sketch_footer("{" SCHEMA "3:5L 4:[{1:[{}] 3:2L}] 8:{1:{}}} <00>", &is_signed, &err));
    assert_true(miscounted->rows == 2 && padded->rows == 2 && is_signed->rows == 2);
}

static void column_orders_are_known_or_not(void **state)
{
    const struct {
        const char *list;
        pq_column_order order;
    } cases[] = {{"[]", PQ_ORDER_ABSENT},
                 {"[{1:{}}]", PQ_ORDER_TYPE},
                 {"[{2:{}}]", PQ_ORDER_IEEE_754},
                 {"[{4:{}}]", PQ_ORDER_UNKNOWN},
                 {"[{1:{}} {1:{}}]", PQ_ORDER_UNKNOWN}};
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        pq_error err;
        PQ_AUTO_FREE char *sketch = pq_format("{7:%s " SCHEMA "4:[]}", cases[i].list);
        PQ_AUTO pq_footer *footer = NULL;
        assert_ok(sketch_footer(sketch, &footer, &err));
        assert_int_equal(footer->orders[0], cases[i].order);
    }
}

static void created_by_is_parsed_loosely(void **state)
{
    const char *cases[][2] = {
        {"parquet-mr version 1.5.0-cdh5.7.1 (build 9)", "parquet-mr/1.5.0"},
        {"parquet-mr version 1.10.99.7.2.7.0-44", "parquet-mr/1.10.99"},
        {"parquet-mr (build 6aa21f8)", "parquet-mr"},
        {"parquet-mr-trino version 481", "parquet-mr-trino/481.0.0"},
        {"parquet-mr compatible Photon version 0.2", "parquet-mr compatible photon/0.2.0"},
        {"DuckDB version v1.5.1 (build 7dbb2e6)", "duckdb/1.5.1"},
        {"parquet-go version latest", "parquet-go"},
        {" Polars ", "polars"},
        {"", ""},
    };
    for (size_t i = 0; i < PQ_COUNT(cases); i++) {
        pq_error err;
        PQ_AUTO_FREE char *sketch = pq_format("{" SCHEMA "4:[] 6:'%s'}", cases[i][0]);
        PQ_AUTO pq_footer *footer = NULL;
        assert_ok(sketch_footer(sketch, &footer, &err));
        const pq_creator *c = &footer->creator;
        PQ_AUTO_FREE char *parsed =
            c->has_version ? pq_format("%s/%u.%u.%u", c->name, c->major, c->minor, c->patch)
                           : pq_strdup(c->name);
        assert_string_equal(parsed, cases[i][1]);
    }
    pq_creator arrow = {"parquet-cpp-arrow", true, 1, 9, 5};
    assert_true(pq_creator_before(&arrow, "parquet-cpp-arrow", 1, 10, 0));
    assert_false(pq_creator_before(&arrow, "parquet-cpp-arrow", 1, 9, 5));
    assert_false(pq_creator_before(&arrow, "parquet-cpp", 2, 0, 0));
    assert_true(pq_creator_before(&(pq_creator){"polars"}, "polars", 0, 0, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pages_start_at_the_lowest_valid_offset),
        cmocka_unit_test(optional_metadata_that_is_odd_is_left_absent),
        cmocka_unit_test(an_empty_bound_is_not_an_absent_one),
        cmocka_unit_test(only_encoding_stats_prove_that_all_pages_use_the_dictionary),
        cmocka_unit_test(an_encrypted_chunk_need_say_nothing_else),
        cmocka_unit_test(a_chunk_that_cannot_be_read_by_its_entry_is_refused),
        cmocka_unit_test(each_row_group_stands_alone),
        cmocka_unit_test(row_groups_may_outnumber_their_ordinals),
        cmocka_unit_test(a_claim_of_many_rows_costs_nothing_until_it_overflows),
        cmocka_unit_test(a_footer_cannot_claim_more_chunks_than_it_could_hold),
        cmocka_unit_test(lost_row_groups_are_not_an_empty_table),
        cmocka_unit_test(a_footer_that_ends_early_is_not_a_shorter_table),
        cmocka_unit_test(column_orders_are_known_or_not),
        cmocka_unit_test(created_by_is_parsed_loosely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
