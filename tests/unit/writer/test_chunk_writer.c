/* A chunk's bytes are the same however its rows are handed over. */
#include "support/unit.h"
#include "writer/chunk_writer.h"

enum { ROWS = 3000, MOST_ENTRIES = 4 * ROWS, DISTINCT = 2000, PAGE_BYTES = 700 };

/* Its values repeat at first, and later outgrow a dictionary. */
typedef struct {
    pq_field leaf;
    uint8_t def[MOST_ENTRIES + PQ_SLACK], rep[MOST_ENTRIES + PQ_SLACK];
    uint32_t indices[MOST_ENTRIES];
    size_t row_entry[ROWS + 1], row_value[ROWS + 1]; /* where each row starts */
    uint64_t noise[DISTINCT + PQ_SLACK];
    pq_bytes strings[DISTINCT];
} column;

static column *make_column(pq_type type, bool repeats, uint64_t *seed)
{
    column *c = pq_alloc(1, sizeof *c);
    c->leaf = (pq_field){.type = type, .def = repeats ? 2 : 1, .rep = repeats};
    for (size_t i = 0; i < DISTINCT; i++) {
        c->noise[i] = test_random(seed);
        c->strings[i] = (pq_bytes){(const uint8_t *)&c->noise[i], c->noise[i] % 70};
    }
    size_t entries = 0, count = 0;
    for (size_t row = 0; row < ROWS; row++) {
        size_t length = repeats ? 1 + test_random(seed) % 4 : 1;
        for (size_t i = 0; i < length; i++, entries++) {
            c->rep[entries] = i > 0;
            c->def[entries] = (uint8_t)(c->leaf.def - (test_random(seed) % 5 == 0));
            if (c->def[entries] == c->leaf.def)
                c->indices[count++] = test_random(seed) % (row < ROWS / 2 ? 3 : DISTINCT);
        }
        c->row_entry[row + 1] = entries;
        c->row_value[row + 1] = count;
    }
    return c;
}

/* With `storage`, the values are gathered there, and the vector has no dictionary. */
static pq_vector vector_of(const column *c, size_t first, size_t end, pq_buffer *storage)
{
    const pq_type *type = &c->leaf.type;
    pq_vector vector = {
        .entries = c->row_entry[end] - c->row_entry[first],
        .def = c->def + c->row_entry[first],
        .rep = c->leaf.rep ? c->rep + c->row_entry[first] : NULL,
        .count = c->row_value[end] - c->row_value[first],
        .values = type->width ? (const void *)c->noise : (const void *)c->strings,
        .indices = c->indices + c->row_value[first],
    };
    if (vector.count == vector.entries)
        vector.def = NULL;
    if (storage) {
        size_t stride = pq_type_stride(type);
        for (size_t i = 0; i < vector.count; i++)
            pq_buffer_add(storage, (const uint8_t *)vector.values + vector.indices[i] * stride,
                          stride);
        vector.values = storage->data;
        vector.indices = NULL;
    }
    return vector;
}

static pq_status collect(void *out, pq_bytes piece, pq_error *err)
{
    (void)err;
    pq_buffer_add(out, piece.data, piece.size);
    return PQ_OK;
}

static void write_in_batches(const column *c, size_t most_rows, uint64_t *seed, pq_buffer *out)
{
    pq_error err;
    pq_encoder encoder = {.compressor.codec = PQ_ZSTD};
    pq_spill *spill = pq_spill_new(&(pq_runtime){0}, NULL, PQ_MIB);
    pq_chunk_writer chunk = pq_chunk_writer_make(&c->leaf, PAGE_BYTES, PAGE_BYTES / 4, true, spill);
    for (size_t first = 0, end; first < ROWS; first = end) {
        PQ_AUTO_BUFFER pq_buffer storage = {0};
        end = first + 1 + test_random(seed) % PQ_MIN(most_rows, ROWS - first);
        pq_supply supply = {.vector = vector_of(c, first, end, end % 2 ? &storage : NULL)};
        size_t half = (end - first) / 2;
        assert_ok(pq_chunk_writer_add(&chunk, &supply, half, &encoder, &err));
        assert_ok(pq_chunk_writer_add(&chunk, &supply, end - first - half, &encoder, &err));
    }
    assert_ok(pq_chunk_writer_finish(&chunk, &encoder, &err));
    assert_int_equal(chunk.pages.rows, ROWS);
    assert_int_equal(chunk.stats.values, c->row_value[ROWS]);
    assert_in_range(chunk.coded_pages, 1, chunk.pages.count - 1);

    assert_ok(pq_spool_drain(&chunk.dictionary_page, collect, out, &err));
    assert_ok(pq_spool_drain(&chunk.data_pages, collect, out, &err));
    assert_ok(pq_spool_drain(&chunk.bloom_filter, collect, out, &err));
    pq_page_list_column_index(&chunk.pages, &c->leaf.type, out);
    pq_page_list_offset_index(&chunk.pages, 4, out);
    pq_chunk_writer_reset(&chunk);
    pq_spill_free(spill);
    pq_encoder_free(&encoder);
}

static void batches_leave_no_trace(void **state)
{
    (void)state;
    static const pq_type types[] = {
        {.physical = PQ_INT64, .kind = PQ_KIND_INT, .width = 8, .bits = 64},
        {.physical = PQ_FIXED_LEN_BYTE_ARRAY, .kind = PQ_KIND_FIXED, .width = 7},
        {.physical = PQ_BYTE_ARRAY, .kind = PQ_KIND_BINARY},
    };
    uint64_t seed = 6;
    for (size_t i = 0; i < 2 * PQ_COUNT(types); i++) {
        PQ_AUTO_FREE column *c = make_column(types[i / 2], i % 2, &seed);
        PQ_AUTO_BUFFER pq_buffer row_by_row = {0};
        write_in_batches(c, 1, &seed, &row_by_row);
        for (size_t most_rows = 3; most_rows < 2 * ROWS; most_rows *= 4) {
            PQ_AUTO_BUFFER pq_buffer batched = {0};
            write_in_batches(c, most_rows, &seed, &batched);
            assert_true(pq_bytes_equal(pq_buffer_bytes(&batched), pq_buffer_bytes(&row_by_row)));
        }
    }
}

static void narrow_unsigned_values_lose_an_extended_sign(void **state)
{
    (void)state;
    const pq_field leaf = {
        .type = {.physical = PQ_INT32, .kind = PQ_KIND_UINT, .width = 4, .bits = 8}};
    const int32_t stored[] = {-1, 7};
    pq_supply supply = {.vector = {.entries = 2, .count = 2, .values = stored}};
    pq_page_builder builder = {0};
    assert_int_equal(pq_page_builder_take(&builder, &leaf, &supply, 2, PAGE_BYTES), 2);
    assert_memory_equal(builder.values.data, ((const int32_t[]){255, 7}), sizeof stored);
    pq_page_builder_free(&builder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_leave_no_trace),
        cmocka_unit_test(narrow_unsigned_values_lose_an_extended_sign),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
