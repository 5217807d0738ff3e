/* Pages that come in pieces, in the shapes that no peer writes. */
#include <libdeflate.h>

#include "reader/column.h"
#include "support/craft.h"
#include "support/unit.h"

enum { ROWS = 1200 * 1000, ROW_BYTES = 4, REPEAT_ROWS = 100 * 1000, COPY_BYTES = 64 };

/* Row n holds n % REPEAT_ROWS. Snappy stores the first of those, and copies the rest from 400 kB
 * back, as only some writers in Go would. */
static void add_far_snappy(pq_buffer *out)
{
    for (uint32_t size = ROWS * ROW_BYTES; size; size >>= 7)
        pq_buffer_add_byte(out, (uint8_t)((size & 0x7F) | (size > 0x7F ? 0x80 : 0)));
    pq_buffer_add_byte(out, 63 << 2);
    pq_buffer_add(out, &(uint32_t){REPEAT_ROWS * ROW_BYTES - 1}, 4);
    for (uint32_t row = 0; row < REPEAT_ROWS; row++)
        pq_buffer_add(out, &row, ROW_BYTES);
    for (size_t copied = 0; copied < (ROWS - REPEAT_ROWS) * ROW_BYTES; copied += COPY_BYTES) {
        pq_buffer_add_byte(out, (COPY_BYTES - 1) << 2 | 3);
        pq_buffer_add(out, &(uint32_t){REPEAT_ROWS * ROW_BYTES}, 4);
    }
}

static pq_chunk *open_chunk(craft *file)
{
    pq_error err;
    PQ_AUTO pq_file *opened = NULL;
    pq_chunk *chunk = NULL;
    assert_ok(pq_table_part_open(craft_open(file, (pq_settings){0}), 0, NULL, &opened, &err));
    assert_ok(pq_chunk_open(opened, 0, 0, NULL, &chunk, &err));
    return chunk;
}

/* Gives the status that reading ends with, and how many rows came before it, all right. */
static pq_status read_page(page_spec page, uint64_t *rows, pq_error *err)
{
    craft file = {.type = PQ_INT32, .codec = PQ_SNAPPY};
    page.values = ROWS;
    page.uncompressed_bytes = ROWS * ROW_BYTES;
    craft_page(&file, page);
    craft_end_group(&file, (chunk_spec){.rows = ROWS});
    pq_chunk *chunk = open_chunk(&file);
    pq_column *column = pq_column_new();
    pq_status status = PQ_OK;
    uint64_t ready;
    pq_vector vector;
    for (*rows = 0; *rows < ROWS &&
                    (status = pq_column_seek(column, chunk, *rows, NULL, &ready, err)) == PQ_OK &&
                    (status = pq_column_read(column, ready, NULL, &vector, err)) == PQ_OK;)
        for (size_t i = 0; i < ready; i++, ++*rows)
            if (((const uint32_t *)vector.values)[i] != *rows % REPEAT_ROWS)
                fail_msg("row %llu is wrong", (unsigned long long)*rows);
    pq_column_free(column);
    pq_release(chunk);
    craft_close(&file);
    return status;
}

static void snappy_may_copy_from_further_back_than_its_window(void **state)
{
    pq_error err;
    uint64_t rows;
    PQ_AUTO_BUFFER pq_buffer body = {0};
    add_far_snappy(&body);
    assert_ok(read_page((page_spec){.body = pq_buffer_bytes(&body)}, &rows, &err));
    assert_int_equal(rows, ROWS);
}

static void a_page_that_ends_wrongly_fails_before_its_last_rows(void **state)
{
    pq_error err;
    uint64_t rows;
    PQ_AUTO_BUFFER pq_buffer body = {0};
    add_far_snappy(&body);
    pq_buffer_add(&body, "\0x", 2); /* one more literal */
    for (size_t cut = 0; cut <= 7; cut += 7) {
        assert_fails(read_page((page_spec){.body = {body.data, body.size - cut}}, &rows, &err),
                     PQ_CORRUPT, "does not decompress to the stated 4800000");
        assert_in_range(rows, ROWS / 2, ROWS - 1);
    }
}

static void no_row_comes_from_a_page_whose_crc_is_wrong(void **state)
{
    pq_error err;
    uint64_t rows;
    PQ_AUTO_BUFFER pq_buffer body = {0};
    add_far_snappy(&body);
    page_spec page = {.body = pq_buffer_bytes(&body),
                      .has_crc = true,
                      .crc = libdeflate_crc32(0, body.data, body.size)};
    assert_ok(read_page(page, &rows, &err));
    body.data[body.size - 2] ^= 1;
    assert_fails(read_page(page, &rows, &err), PQ_CORRUPT, "CRC");
    assert_int_equal(rows, 0);
}

static void a_read_of_strings_stays_within_a_piece(void **state)
{
    enum { SHORT = 200000, LONG = 200, LONG_BYTES = 100000 };
    pq_error err;
    craft file = {.type = PQ_BYTE_ARRAY};
    PQ_AUTO_BUFFER pq_buffer body = {0};
    for (uint32_t row = 0; row < SHORT + LONG; row++) {
        uint32_t size = row < SHORT ? 1 : LONG_BYTES;
        pq_buffer_add(&body, &size, sizeof size);
        memset(pq_buffer_extend(&body, size), 'a', size);
    }
    craft_page(&file, (page_spec){.values = SHORT + LONG, .body = pq_buffer_bytes(&body)});
    craft_end_group(&file, (chunk_spec){.rows = SHORT + LONG});
    pq_chunk *chunk = open_chunk(&file);
    pq_column *column = pq_column_new();
    uint64_t ready;
    assert_ok(pq_column_seek(column, chunk, SHORT - 10, NULL, &ready, &err));
    assert_in_range(ready, 10, 10 + PQ_MIB / LONG_BYTES);
    pq_column_free(column);
    pq_release(chunk);
    craft_close(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(snappy_may_copy_from_further_back_than_its_window),
        cmocka_unit_test(a_page_that_ends_wrongly_fails_before_its_last_rows),
        cmocka_unit_test(a_read_of_strings_stays_within_a_piece),
        cmocka_unit_test(no_row_comes_from_a_page_whose_crc_is_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
