#include "support/unit.h"
#include "textfile/seek_index.h"

static pq_seek_index *with_a_row_every(uint64_t bytes, uint64_t rows)
{
    pq_seek_index *index = pq_seek_index_new();
    for (uint64_t row = 1; row <= rows; row++)
        pq_seek_index_add(index, (pq_checkpoint){row * bytes, {0, row}});
    return index;
}

static void a_checkpoint_is_near_any_offset_and_survives_storage(void **state)
{
    PQ_AUTO pq_seek_index *index = with_a_row_every(1000, 10000);
    assert_int_equal(pq_seek_index_find(index, UINT64_MAX).position.row, 10000);
    assert_true(pq_seek_index_finish(index, 10000000, 3));
    PQ_AUTO_BUFFER pq_buffer stored = {0};
    pq_seek_index_encode(index, &stored);
    assert_true(stored.size < 4096);

    PQ_AUTO pq_seek_index *again = pq_seek_index_decode(pq_buffer_bytes(&stored));
    uint64_t size, header;
    assert_true(pq_seek_index_size(again, &size, &header) && size == 10000000 && header == 3);
    for (uint64_t offset = 0; offset < size; offset += 77777) {
        pq_checkpoint found = pq_seek_index_find(again, offset);
        assert_int_equal(found.offset, found.position.row * 1000);
        assert_in_range(offset - found.offset, 0, PQ_CHECKPOINT_BYTES);
    }
    stored.size--;
    assert_null(pq_seek_index_decode(pq_buffer_bytes(&stored)));
}

static void rows_that_made_no_text_are_not_scanned_again(void **state)
{
    PQ_AUTO pq_seek_index *index = with_a_row_every(0, 500);
    pq_seek_index_add(index, (pq_checkpoint){80, {0, 600}});
    assert_int_equal(pq_seek_index_find(index, 79).position.row, 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_checkpoint_is_near_any_offset_and_survives_storage),
        cmocka_unit_test(rows_that_made_no_text_are_not_scanned_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
