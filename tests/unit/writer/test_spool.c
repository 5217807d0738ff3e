/* Bytes on their way out: through a spool, in memory or not, and a sink. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/unit.h"
#include "writer/sink.h"

static pq_status collect(void *out, pq_bytes piece, pq_error *err)
{
    (void)err;
    pq_buffer_add(out, piece.data, piece.size);
    return PQ_OK;
}

static void spools_that_share_a_spill_keep_their_own_order(void **state)
{
    (void)state;
    pq_error err;
    uint64_t seed = 5;
    for (uint64_t memory = 0; memory <= 2000; memory += 500) {
        pq_spill *spill = pq_spill_new(&(pq_runtime){0}, NULL, memory);
        pq_spool spools[] = {{.spill = spill}, {.spill = spill}};
        pq_buffer expected[2] = {0};
        for (int i = 0; i < 300; i++) {
            uint64_t word = test_random(&seed);
            pq_bytes piece = {(const uint8_t *)&word, word % 9};
            assert_ok(pq_spool_add(&spools[word >> 63], piece, &err));
            pq_buffer_add(&expected[word >> 63], piece.data, piece.size);
        }
        for (size_t i = 0; i < PQ_COUNT(spools); i++) {
            PQ_AUTO_BUFFER pq_buffer drained = {0};
            assert_int_equal(spools[i].size, expected[i].size);
            assert_ok(pq_spool_drain(&spools[i], collect, &drained, &err));
            assert_true(pq_bytes_equal(pq_buffer_bytes(&drained), pq_buffer_bytes(&expected[i])));
            assert_int_equal(spools[i].size, 0);
            pq_buffer_free(&expected[i]);
        }
        pq_spill_free(spill);
    }
}

static void small_pieces_go_out_in_large_writes(void **state)
{
    (void)state;
    pq_error err;
    static const uint8_t piece[1000];
    pq_sink sink = {.to = &(pq_destination){.fd = memfd_create("sink", MFD_CLOEXEC)}};
    off_t written = 0;
    for (int i = 0; i < 3000; i++) {
        assert_ok(pq_sink_add(&sink, (pq_bytes){piece, sizeof piece}, &err));
        off_t now = lseek(sink.to->fd, 0, SEEK_CUR);
        assert_true(now == written || now - written >= (off_t)(256 * PQ_KIB));
        written = now;
    }
    assert_true(written > 0);
    assert_ok(pq_sink_flush(&sink, &err));
    assert_int_equal(lseek(sink.to->fd, 0, SEEK_CUR), 3000 * sizeof piece);
    pq_buffer_free(&sink.pending);
    close(sink.to->fd);
}

static void a_full_disk_is_an_error(void **state)
{
    (void)state;
    pq_error err;
    pq_sink sink = {.to = &(pq_destination){.fd = open("/dev/full", O_WRONLY | O_CLOEXEC)}};
    assert_ok(pq_sink_add(&sink, pq_bytes_of("PAR1"), &err));
    assert_fails(pq_sink_flush(&sink, &err), PQ_IO, "No space left");
    pq_buffer_free(&sink.pending);
    close(sink.to->fd);
}

/* An export may start again, and an encrypted scratch file must not have a byte written twice. */
static void a_scratch_file_starts_again_further_on(void **state)
{
    pq_error err;
    PQ_AUTO pq_scratch *scratch = pq_scratch_new(&(pq_runtime){0}, NULL);
    pq_sink sink = {.to = &(pq_destination){.scratch = scratch}};
    assert_ok(pq_sink_add(&sink, pq_bytes_of("first try"), &err));
    assert_ok(pq_sink_flush(&sink, &err));
    assert_ok(pq_destination_clear(sink.to, &err));
    assert_ok(pq_sink_add(&sink, pq_bytes_of("again"), &err));
    assert_ok(pq_sink_flush(&sink, &err));

    char text[16] = "";
    assert_true(sink.to->start >= strlen("first try"));
    assert_ok(pq_scratch_get(scratch, sink.to->start, sink.to->size, text, &err));
    assert_string_equal(text, "again");
    pq_buffer_free(&sink.pending);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spools_that_share_a_spill_keep_their_own_order),
        cmocka_unit_test(small_pieces_go_out_in_large_writes),
        cmocka_unit_test(a_full_disk_is_an_error),
        cmocka_unit_test(a_scratch_file_starts_again_further_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
