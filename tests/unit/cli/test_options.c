#include "support/unit.h"

#include "cli/options.h"
#include "cli/quantity.h"

#define AUTO_OPTIONS __attribute__((cleanup(pq_options_free)))

static void test_sizes(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        uint64_t bytes;
    } good[] = {{"0", 0},
                {"4096", 4096},
                {"12b", 12},
                {"2k", 2048},
                {"2KB", 2048},
                {" 2 KiB ", 2048},
                {"1.5M", 1572864},
                {".5g", 536870912},
                {"3Gi", 3221225472},
                {"1T", 1099511627776},
                {"0.1", 1}};
    for (size_t i = 0; i < PQ_COUNT(good); i++) {
        uint64_t bytes;
        assert_true(pq_parse_size(good[i].text, &bytes));
        assert_int_equal(bytes, good[i].bytes);
    }
    static const char *const bad[] = {"",    "M",     "-1",   "1,5G", "1.2.3",       "0x10",
                                      "nan", "1 M B", "1e99", "1Q",   "9999999999T", "."};
    for (size_t i = 0; i < PQ_COUNT(bad); i++)
        assert_false(pq_parse_size(bad[i], &(uint64_t){0}));
}

static void test_times_and_counts(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double seconds;
    } good[] = {{"0", 0}, {"0.5", 0.5}, {"250ms", 0.25}, {"10 s", 10}, {"5m", 300}, {"2H", 7200}};
    for (size_t i = 0; i < PQ_COUNT(good); i++) {
        double seconds;
        assert_true(pq_parse_seconds(good[i].text, &seconds));
        assert_float_equal(seconds, good[i].seconds, 1e-6);
    }
    assert_false(pq_parse_seconds("-1", &(double){0}));
    assert_false(pq_parse_seconds("inf", &(double){0}));
    assert_false(pq_parse_count("1.5", &(uint64_t){0}));
    assert_false(pq_parse_count("2k", &(uint64_t){0}));
}

static void test_defaults(void **state)
{
    (void)state;
    pq_error err;
    AUTO_OPTIONS pq_options options;
    assert_ok(pq_options_parse(1, (char *[]){"parquetfs", NULL}, &options, &err));
    assert_int_equal(options.settings.max_measure_bytes, 1ULL << 30);
    assert_int_equal(options.cache_bytes, 2ULL << 30);
    assert_int_equal(options.tree.writer.codec, PQ_ZSTD);
    assert_null(options.mount.streamers);
    assert_true(options.tree.ttl_seconds < 0);
}

static void test_options_stand_anywhere_among_operands(void **state)
{
    (void)state;
    char *words[] = {"parquetfs", "a",
                     "-do",       "null=\\N,codec=Snappy,timeout=1.5",
                     "b",         "-osizes=exact,header_file=x\\,y=z,cache_size=0",
                     "--",        "-c",
                     NULL};
    pq_error err;
    AUTO_OPTIONS pq_options options;
    assert_ok(pq_options_parse(PQ_COUNT(words) - 1, words, &options, &err));
    assert_int_equal(options.operand_count, 3);
    assert_string_equal(options.operands[1], "b");
    assert_string_equal(options.operands[2], "-c");
    assert_string_equal(options.tree.text.null_text, "\\N");
    assert_string_equal(options.tree.store.header_file, "x,y=z");
    assert_int_equal(options.tree.writer.codec, PQ_SNAPPY);
    assert_int_equal(options.tree.store.timeout_seconds, 2);
    assert_true(options.foreground && options.mount.sizes == PQ_SIZES_EXACT && options.no_cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_sizes),
        cmocka_unit_test(test_times_and_counts),
        cmocka_unit_test(test_defaults),
        cmocka_unit_test(test_options_stand_anywhere_among_operands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
