#include "reading.h"

#include "reader/column.h"
#include "support/unit.h"

static pq_status open_chunk(craft *file, pq_chunk **out, pq_error *err)
{
    PQ_AUTO pq_file *opened = NULL;
    PQ_AUTO pq_blob *stored = NULL;
    PQ_AUTO pq_offset_index *index = NULL;
    pq_chunk_info info;
    PQ_TRY(pq_table_part_open(file->table, 0, NULL, &opened, err));
    PQ_TRY(pq_footer_chunk(opened->footer, 0, 0, &info, err));
    PQ_TRY(
        pq_file_read(opened, (pq_region[]){pq_offset_index_region(&info)}, 1, NULL, &stored, err));
    if (stored)
        PQ_TRY(pq_offset_index_decode(pq_blob_bytes(stored), opened->footer->rows, &index, err));
    return pq_chunk_open(opened, 0, 0, index, out, err);
}

static void add_vector(const craft *file, const pq_vector *vector, pq_buffer *out)
{
    pq_type type = {.physical = file->type, .width = file->type == PQ_INT32 ? 4 : 0};
    for (size_t i = 0, value = 0; i < vector->entries; i++) {
        if (vector->def && !vector->def[i]) {
            pq_buffer_add_byte(out, '-');
        } else {
            pq_bytes bytes = pq_vector_value(vector, &type, value++);
            if (type.width)
                pq_buffer_printf(out, "%d", (int)pq_load32(bytes.data));
            else
                pq_buffer_add(out, bytes.data, bytes.size);
        }
        pq_buffer_add_byte(out, vector->rep && i + 1 < vector->entries && vector->rep[i + 1] ? ','
                                                                                             : ' ');
    }
}

static pq_status add_rows(const craft *file, pq_column *column, pq_chunk *chunk, uint64_t row,
                          uint64_t end, pq_buffer *out, pq_error *err)
{
    out->size = 0;
    for (uint64_t ready; row < end; row += ready) {
        pq_vector vector;
        PQ_TRY(pq_column_seek(column, chunk, row, NULL, &ready, err));
        ready = PQ_MIN(ready, end - row);
        PQ_TRY(pq_column_read(column, ready, NULL, &vector, err));
        add_vector(file, &vector, out);
    }
    return PQ_OK;
}

void expect_rows(craft *file, const char *expected)
{
    pq_error err;
    const char *starts[16] = {expected};
    size_t rows = 0;
    for (; *starts[rows]; rows++)
        starts[rows + 1] = strchr(starts[rows], ' ') + 1;
    craft_open(file, (pq_settings){0});

    PQ_AUTO_BUFFER pq_buffer text = {0};
    pq_column *column = pq_column_new();
    for (size_t first = 0; first < rows; first++) {
        PQ_AUTO pq_chunk *chunk = NULL;
        assert_ok(open_chunk(file, &chunk, &err));
        assert_ok(add_rows(file, column, chunk, first, rows, &text, &err));
        assert_string_equal(pq_buffer_text(&text), starts[first]);
        for (size_t row = rows; row--;) {
            assert_ok(add_rows(file, column, chunk, row, row + 1, &text, &err));
            assert_int_equal(text.size, starts[row + 1] - starts[row]);
            assert_memory_equal(text.data, starts[row], text.size);
        }
    }
    pq_column_free(column);
    craft_close(file);
}

void expect_fault(craft *file, const char *good, pq_status status, const char *words)
{
    pq_error err;
    pq_part_size size;
    assert_ok(pq_table_part_size(craft_open(file, (pq_settings){0}), 0, NULL, &size, &err));

    PQ_AUTO_BUFFER pq_buffer text = {0};
    pq_column *column = pq_column_new();
    pq_chunk *chunk = NULL;
    pq_status found = open_chunk(file, &chunk, &err);
    assert_fails(found ? found : add_rows(file, column, chunk, 0, size.rows, &text, &err), status,
                 words);
    assert_string_equal(pq_buffer_text(&text), good);
    assert_non_null(strstr(err.message, file->path));
    assert_non_null(strstr(err.message, "row group 0, column x"));
    pq_release(chunk);
    pq_column_free(column);
    craft_close(file);
}
