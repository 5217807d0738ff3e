/* Reads of any size, order and concurrency give the same bytes. */
#include "support/craft.h"
#include "support/unit.h"
#include "textfile/textfile.h"

enum { GROUPS = 3, PAGES = 12, PAGE_ROWS = 1500, READERS = 6 };

static const pq_text_options options = {0};

typedef struct {
    craft source;
    pq_buffer expected;
    size_t good_bytes; /* before the damaged page, if there is one */
    pq_view *view;
    pq_textfile *file;
    pq_stream *shared;
} subject;

/* Short rows, but in one page a few so long that they upset every estimate. */
static void add_page(subject *self, uint64_t *seed, size_t number, bool damaged)
{
    PQ_AUTO_BUFFER pq_buffer body = {0};
    if (damaged)
        self->good_bytes = self->expected.size;
    for (size_t row = 0; row < PAGE_ROWS; row++) {
        uint32_t size = 1 + test_random(seed) % (number == 20 && row % 100 == 0 ? 1000000 : 60);
        int letter = (int)('a' + test_random(seed) % 26);
        pq_buffer_add(&body, &size, sizeof size);
        memset(pq_buffer_extend(&body, size), letter, size);
        memset(pq_buffer_extend(&self->expected, size), letter, size);
        pq_buffer_add_byte(&self->expected, '\n');
    }
    craft_page(&self->source, (page_spec){.values = PAGE_ROWS,
                                          .body = pq_buffer_bytes(&body),
                                          .has_crc = damaged,
                                          .crc = 1});
}

static void begin(subject *self, pq_settings settings, size_t damaged_page)
{
    uint64_t seed = 11;
    *self = (subject){.source = {.type = PQ_BYTE_ARRAY}};
    pq_buffer_add_text(&self->expected, "x\n");
    for (size_t page = 1; page <= GROUPS * PAGES; page++) {
        add_page(self, &seed, page, page == damaged_page);
        if (page % PAGES == 0)
            craft_end_group(&self->source, (chunk_spec){.rows = PAGES * PAGE_ROWS});
    }
    self->view = pq_view_of_table(craft_open(&self->source, settings));
    self->file = pq_textfile_get(self->view, PQ_CSV, &options, pq_bytes_of("text"), NULL);
    self->shared = pq_stream_open(self->file);
}

static void end(subject *self)
{
    pq_stream_close(self->shared);
    pq_release(self->file);
    pq_release(self->view);
    pq_buffer_free(&self->expected);
    craft_close(&self->source);
}

/* Reads at `*offset`, checks what came, and moves on. */
static pq_status check_read(const subject *self, pq_stream *stream, uint64_t *offset, size_t size,
                            bool eager, pq_error *err)
{
    __attribute__((cleanup(pq_loan_end))) pq_loan loan = {0};
    if (!pq_stream_try_read(stream, *offset, size, eager, &loan))
        PQ_TRY(pq_stream_read(stream, *offset, size, eager, NULL, &loan, err));
    size_t most = PQ_MIN(size, self->expected.size - PQ_MIN(*offset, self->expected.size));
    if (loan.size > most || loan.size < (eager ? most > 0 : most))
        return pq_fail(err, PQ_IO, "%zu bytes came where %zu were due", loan.size, most);
    const struct iovec *pieces = loan.pieces.items;
    for (size_t i = 0; i < loan.pieces.count; *offset += pieces[i++].iov_len)
        if (memcmp(pieces[i].iov_base, self->expected.data + *offset, pieces[i].iov_len))
            return pq_fail(err, PQ_IO, "wrong bytes after %zu", (size_t)*offset);
    return PQ_OK;
}

static pq_status wander(void *context, size_t reader, pq_error *err)
{
    const subject *self = context;
    uint64_t seed = reader, offset = 0, size;
    pq_stream *stream = reader % 2 ? self->shared : pq_stream_open(self->file);
    pq_status status = PQ_OK;
    for (int i = 0; i < 40 && status == PQ_OK; i++) {
        if (test_random(&seed) % 3 == 0)
            offset = test_random(&seed) % (self->expected.size + 1000);
        size = 1 + test_random(&seed) % ((uint64_t)2 << test_random(&seed) % 20);
        status = check_read(self, stream, &offset, size, test_random(&seed) % 2, err);
        if (status == PQ_OK && reader == 0 && i == 20)
            status = pq_textfile_measure(self->file, NULL, &size, err);
    }
    if (stream != self->shared)
        pq_stream_close(stream);
    return status;
}

static void wander_together(pq_settings settings)
{
    pq_error err;
    subject self;
    uint64_t size;
    begin(&self, settings, 0);
    pq_pool *readers = pq_pool_new(READERS);
    assert_ok(pq_pool_for(readers, READERS, wander, &self, &err));
    pq_pool_free(readers);
    assert_true(pq_textfile_size(self.file, &size));
    assert_int_equal(size, self.expected.size);
    end(&self);
}

static void readers_agree_on_one_thread_or_many(void **state)
{
    wander_together((pq_settings){.threads = 1});
    wander_together((pq_settings){.threads = 5});
}

static void readers_take_turns_when_memory_is_short(void **state)
{
    wander_together((pq_settings){.threads = 3, .memory_bytes = 32 * PQ_MIB});
}

static void readers_share_pages_that_come_in_pieces(void **state)
{
    wander_together((pq_settings){.threads = 3, .large_page_bytes = 32 * PQ_KIB});
    wander_together(
        (pq_settings){.threads = 3, .large_page_bytes = 32 * PQ_KIB, .memory_bytes = 8 * PQ_MIB});
}

/* One thread reads two streams by turns, as paste does, where only one of them fits. */
static void a_paused_stream_makes_nothing_twice(void **state)
{
    pq_error err;
    subject self;
    begin(&self, (pq_settings){.threads = 2, .memory_bytes = 4 * PQ_MIB}, 0);
    pq_stream *other = pq_stream_open(self.file);
    for (uint64_t first = 0, second = 0; second < self.expected.size;) {
        assert_ok(check_read(&self, self.shared, &first, 64 * PQ_KIB, false, &err));
        assert_ok(check_read(&self, other, &second, 64 * PQ_KIB, false, &err));
        assert_true(pq_budget_look(self.source.runtime->budget).leases <= 1);
    }
    assert_in_range(self.source.runtime->counters.bytes_read, 1, 3 * self.source.bytes.size);
    pq_stream_close(other);
    end(&self);
}

static void a_stream_reads_each_byte_of_the_source_about_once(void **state)
{
    pq_error err;
    subject self;
    uint64_t offset = 0, size;
    begin(&self, (pq_settings){.threads = 1}, 0);
    _Atomic uint64_t *bytes_read = &self.source.runtime->counters.bytes_read;
    *bytes_read = 0;
    while (offset < 4096)
        assert_ok(check_read(&self, self.shared, &offset, 4096, true, &err));
    pq_runtime_drain(self.source.runtime);
    assert_in_range(*bytes_read, 1, self.source.bytes.size / 10);
    assert_false(pq_textfile_size(self.file, &size));

    for (uint64_t before = 0; offset > before;) {
        before = offset;
        assert_ok(check_read(&self, self.shared, &offset, PQ_MIB, true, &err));
    }
    assert_in_range(*bytes_read, 1, self.source.bytes.size * 101 / 100);
    assert_true(pq_textfile_size(self.file, &size));
    assert_int_equal(size, self.expected.size);
    end(&self);
}

static void damage_comes_after_the_good_rows_and_is_never_an_end(void **state)
{
    pq_error err;
    subject self;
    uint64_t offset = 0, size;
    begin(&self, (pq_settings){.threads = 4}, 17);
    while (offset < self.good_bytes)
        assert_ok(check_read(&self, self.shared, &offset, PQ_MIB, true, &err));
    assert_int_equal(offset, self.good_bytes);
    for (int again = 0; again < 2; again++)
        assert_fails(check_read(&self, self.shared, &offset, 1, true, &err), PQ_CORRUPT, "CRC");
    offset -= 10;
    assert_fails(check_read(&self, self.shared, &offset, 20, false, &err), PQ_CORRUPT, "CRC");
    assert_fails(pq_textfile_measure(self.file, NULL, &size, &err), PQ_CORRUPT, "row group 1");
    assert_false(pq_textfile_size(self.file, &size));
    end(&self);
}

static void a_far_seek_finds_the_last_good_rows(void **state)
{
    pq_error err;
    subject self;
    begin(&self, (pq_settings){.threads = 2}, 30);
    uint64_t offset = self.good_bytes - 10;
    assert_true(offset > 8 * PQ_MIB); /* so the way there is measured, not written */
    assert_ok(check_read(&self, self.shared, &offset, 10, false, &err));
    assert_fails(check_read(&self, self.shared, &offset, 1, true, &err), PQ_CORRUPT, "CRC");
    end(&self);
}

static void a_cancelled_caller_leaves_the_file_usable(void **state)
{
    pq_error err;
    subject self;
    uint64_t size;
    pq_loan loan = {0};
    pq_cancel cancel = {.requested = true};
    begin(&self, (pq_settings){0}, 0);
    assert_fails(pq_textfile_measure(self.file, &cancel, &size, &err), PQ_CANCELLED, "interrupted");
    assert_fails(pq_stream_read(self.shared, 0, 99, false, &cancel, &loan, &err), PQ_CANCELLED,
                 "interrupted");
    assert_ok(pq_textfile_measure(self.file, NULL, &size, &err));
    for (uint64_t back = 1; back < 4; back++) {
        uint64_t offset = size - back;
        assert_ok(check_read(&self, self.shared, &offset, 99, false, &err));
    }
    end(&self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(readers_agree_on_one_thread_or_many),
        cmocka_unit_test(readers_take_turns_when_memory_is_short),
        cmocka_unit_test(readers_share_pages_that_come_in_pieces),
        cmocka_unit_test(a_paused_stream_makes_nothing_twice),
        cmocka_unit_test(a_stream_reads_each_byte_of_the_source_about_once),
        cmocka_unit_test(damage_comes_after_the_good_rows_and_is_never_an_end),
        cmocka_unit_test(a_far_seek_finds_the_last_good_rows),
        cmocka_unit_test(a_cancelled_caller_leaves_the_file_usable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
