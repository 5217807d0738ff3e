#include "rendering.h"

const pq_type int32_type = {.physical = PQ_INT32, .kind = PQ_KIND_INT, .width = 4, .bits = 32};
const pq_type string_type = {.physical = PQ_BYTE_ARRAY, .kind = PQ_KIND_STRING};
const pq_type binary_type = {.physical = PQ_BYTE_ARRAY, .kind = PQ_KIND_BINARY};

void assert_value(const pq_type *type, pq_bytes value, pq_notation notation, const char *expected)
{
    pq_error err;
    PQ_AUTO_BUFFER pq_buffer text = {0};
    assert_ok(pq_value_write(type, value, notation, &text, &err));
    assert_string_equal(pq_buffer_text(&text), expected);
    assert_int_equal(text.size, strlen(expected));
}

void *padded(pq_arena *arena, const void *data, size_t size)
{
    return pq_arena_copy(arena, (pq_bytes){data, size});
}

pq_bytes padded_bytes(pq_arena *arena, pq_bytes bytes)
{
    return (pq_bytes){padded(arena, bytes.data, bytes.size), bytes.size};
}

pq_field leaf_field(const char *name, pq_type type, uint8_t def, uint8_t rep, uint32_t number)
{
    return (pq_field){.name = pq_bytes_of(name),
                      .type = type,
                      .def = def,
                      .rep = rep,
                      .first_leaf = number,
                      .leaf_count = 1};
}

pq_field group_field(const char *name, pq_shape shape, uint8_t def, uint8_t rep, pq_field *children,
                     uint32_t child_count)
{
    pq_field group = {.name = pq_bytes_of(name),
                      .shape = shape,
                      .def = def,
                      .rep = rep,
                      .children = children,
                      .child_count = child_count};
    for (uint32_t i = child_count; i-- > 0;) {
        group.leaf_count += children[i].leaf_count;
        if (children[i].leaf_count)
            group.first_leaf = children[i].first_leaf;
    }
    return group;
}

static const uint8_t *levels_of(pq_arena *arena, const char *digits)
{
    uint8_t *levels = padded(arena, digits, strlen(digits));
    for (size_t i = 0; digits[i]; i++)
        levels[i] -= '0';
    return levels;
}

pq_vector counting_vector(pq_arena *arena, const pq_field *leaf, const char *def, const char *rep)
{
    int32_t *values = pq_arena_alloc(arena, strlen(def), sizeof *values);
    pq_vector vector = {.entries = strlen(def),
                        .def = levels_of(arena, def),
                        .rep = rep ? levels_of(arena, rep) : NULL,
                        .values = values};
    for (size_t i = 0; i < vector.entries; i++) {
        values[i] = (int32_t)i + 1;
        vector.count += vector.def[i] == leaf->def;
    }
    return vector;
}

void rendering_free(rendering *job)
{
    pq_buffer_free(&job->text);
}

pq_status render_column(rendering *job, const pq_field *field, const pq_vector *vectors,
                        size_t rows)
{
    pq_batch batch = {
        .rows = rows, .column_count = 1, .columns = &(pq_batch_column){field, vectors}};
    pq_renderer *renderer = pq_renderer_new(job->format, &(pq_text_options){0}, &field->name, 1,
                                            job->max_row_bytes ? job->max_row_bytes : UINT64_MAX);
    uint64_t bytes = 0;
    size_t measured_rows;
    pq_status measured =
        pq_renderer_measure(renderer, &batch, SIZE_MAX, &bytes, &measured_rows, &job->err);
    job->text.size = 0;
    pq_status written =
        pq_renderer_write(renderer, &batch, SIZE_MAX, &job->text, &job->rows, &job->err);
    pq_renderer_free(renderer);
    assert_int_equal(measured, written);
    assert_int_equal(measured_rows, job->rows);
    assert_int_equal(bytes, job->text.size);
    return written;
}

void assert_column(pq_text_format format, const pq_field *field, const pq_vector *vectors,
                   size_t rows, const char *expected)
{
    AUTO_RENDERING rendering job = {.format = format};
    if (render_column(&job, field, vectors, rows) != PQ_OK)
        fail_msg("%s", job.err.message);
    assert_string_equal(pq_buffer_text(&job.text), expected);
}
