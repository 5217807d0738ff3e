/* Geometry, from WKB that is spelled out here. */
#include "rendering.h"

static const pq_type geometry = {.physical = PQ_BYTE_ARRAY, .kind = PQ_KIND_GEOMETRY};

static void add_ordered(pq_buffer *wkb, const void *value, size_t size, bool big_endian)
{
    for (size_t i = 0; i < size; i++)
        pq_buffer_add_byte(wkb, ((const uint8_t *)value)[big_endian ? size - 1 - i : i]);
}

/* Each word is a letter and a number: L or B starts a geometry of that type in little-endian or
 * big-endian order, n is a count, and c is a coordinate. */
static pq_buffer wkb_of(const char *words)
{
    pq_buffer wkb = {0};
    bool big_endian = false;
    for (char *end; *words; words = end + (*end == ' ')) {
        double number = strtod(words + 1, &end);
        if (*words == 'L' || *words == 'B') {
            big_endian = *words == 'B';
            pq_buffer_add_byte(&wkb, !big_endian);
        }
        if (*words == 'c')
            add_ordered(&wkb, &number, 8, big_endian);
        else
            add_ordered(&wkb, &(uint32_t){(uint32_t)number}, 4, big_endian);
    }
    return wkb;
}

static const char *const examples[][2] = {
    {"L1 c30 c-10.5", "POINT (30 -10.5)"},
    {"B3001 c1 c2 c3 c4", "POINT ZM (1 2 3 4)"},
    {"L1001 cnan cnan cnan", "POINT Z EMPTY"},
    {"B2002 n2 c1 c2 cnan c1e20 c0.1 c6", "LINESTRING M (1 2 NaN, 1e+20 0.1 6)"},
    {"L3 n2 n2 c0 c0 c1 c1 n0", "POLYGON ((0 0, 1 1), EMPTY)"},
    {"B4 n3 L1 c1 c2 B1 c3 c4 L1 cnan cnan", "MULTIPOINT ((1 2), (3 4), EMPTY)"},
    {"L1005 n1 L1002 n1 c1 c2 c3", "MULTILINESTRING Z ((1 2 3))"},
    {"L6 n1 L3 n1 n1 c1 c2", "MULTIPOLYGON (((1 2)))"},
    {"L7 n2 L1 c1 c2 B7 n0", "GEOMETRYCOLLECTION (POINT (1 2), GEOMETRYCOLLECTION EMPTY)"},
    {"L9 n2 L8 n1 c1 c2 L2 n1 c3 c4", "COMPOUNDCURVE (CIRCULARSTRING (1 2), (3 4))"},
};

static void each_shape_has_its_text(void **state)
{
    (void)state;
    for (size_t i = 0; i < PQ_COUNT(examples); i++) {
        PQ_AUTO_BUFFER pq_buffer wkb = wkb_of(examples[i][0]);
        assert_value(&geometry, pq_buffer_bytes(&wkb), PQ_AS_TEXT, examples[i][1]);
    }
}

static void check_refused(pq_bytes wkb, pq_status status, const char *words)
{
    pq_error err;
    PQ_AUTO_BUFFER pq_buffer text = {0};
    assert_fails(pq_value_write(&geometry, wkb, PQ_AS_TEXT, &text, &err), status, words);
}

static void every_truncation_is_refused(void **state)
{
    (void)state;
    for (size_t i = 0; i < PQ_COUNT(examples); i++) {
        PQ_AUTO_BUFFER pq_buffer wkb = wkb_of(examples[i][0]);
        for (size_t size = 0; size < wkb.size; size++)
            check_refused((pq_bytes){wkb.data, size}, PQ_CORRUPT, "cut short");
    }
}

static void damage_is_named(void **state)
{
    (void)state;
    static const char *const faults[][2] = {
        {"L13 n0", "13 is not a geometry type"},
        {"L4001 c1 c2", "4001 is not a geometry type"},
        {"L2 n4294967295 c1 c2", "cut short"},
        {"L1 c1 c2 c3", "8 bytes follow"},
        {"n2 n0", "byte order"},
    };
    for (size_t i = 0; i < PQ_COUNT(faults); i++) {
        PQ_AUTO_BUFFER pq_buffer wkb = wkb_of(faults[i][0]);
        check_refused(pq_buffer_bytes(&wkb), PQ_CORRUPT, faults[i][1]);
    }
}

static void nesting_is_limited(void **state)
{
    (void)state;
    PQ_AUTO_BUFFER pq_buffer words = {0};
    for (int depth = 0; depth < 10000; depth++)
        pq_buffer_add_text(&words, "L7 n1 ");
    PQ_AUTO_BUFFER pq_buffer wkb = wkb_of(pq_buffer_text(&words));
    check_refused(pq_buffer_bytes(&wkb), PQ_LIMIT, "100 deep");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_shape_has_its_text),
        cmocka_unit_test(every_truncation_is_refused),
        cmocka_unit_test(damage_is_named),
        cmocka_unit_test(nesting_is_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
