#include "cells/cell.h"

#include <inttypes.h>
#include <stdio.h>

#include "text/indent.h"
#include "text/value.h"
#include "view/plan.h"

#define STEP_BYTES (256 * PQ_KIB) /* by which a large value moves to the scratch file */

typedef struct {
    const pq_text_options *text;
    const pq_batch *batch;
    const pq_batch_column *column;
    const pq_batch_source *source;
    pq_cell *cell;
} maker;

static pq_cell_file *begin_file(pq_cell *cell, const char *extension)
{
    pq_array_push(&cell->files, (pq_cell_file){.offset = pq_output_size(&cell->bytes)});
    pq_cell_file *file = &cell->files.items[cell->files.count - 1];
    snprintf(file->extension, sizeof file->extension, "%s", extension);
    return file;
}

static void end_file(const pq_cell *cell, pq_cell_file *file)
{
    file->size = pq_output_size(&cell->bytes) - file->offset;
}

static pq_cell_file *add_file(pq_cell *cell, pq_bytes contents, const char *extension)
{
    const pq_file_format *format = extension ? NULL : pq_file_format_of(contents);
    pq_cell_file *file = begin_file(cell, extension ? extension
                                          : format  ? format->extension
                                                    : "bin");
    file->is_known_format = format != NULL;
    for (pq_bytes step;
         pq_take(&contents, PQ_MIN(contents.size, STEP_BYTES), &step) && step.size;) {
        pq_buffer_add(&cell->bytes.text, step.data, step.size);
        pq_output_flush(&cell->bytes);
    }
    end_file(cell, file);
    return file;
}

static pq_cell_file *add_fault(const maker *self, const char *words)
{
    pq_cell_file *file = begin_file(self->cell, "bin");
    PQ_AUTO_BUFFER pq_buffer column = {0};
    pq_field_tree_path(self->column->field, &column);
    file->fault = pq_format("%s: row %" PRIu64 ", column %s: %s",
                            self->source->morsel->segment->part->file->name,
                            pq_batch_row(self->batch, 0), pq_buffer_text(&column), words);
    return file;
}

/* A FILE with an offset and no uri has its bytes elsewhere in the Parquet file. */
static pq_status add_extent(const maker *self, pq_bytes offset, pq_bytes size, pq_cell_file **out,
                            pq_error *err)
{
    const pq_file *file = self->source->morsel->segment->part->file;
    pq_extent extent = {(int64_t)pq_load64(offset.data),
                        size.size ? (int64_t)pq_load64(size.data) : -1};
    if (file->footer->keys) {
        *out =
            add_fault(self, "the cell is elsewhere in an encrypted file, which the format forbids");
        return PQ_OK;
    }
    PQ_AUTO pq_blob *contents = extent.size ? NULL : pq_blob_copy((pq_bytes){0});
    if (extent.size)
        PQ_TRY(pq_file_read(file, &(pq_region){.extent = extent}, 1, self->source->cancel,
                            &contents, err));
    *out = contents ? add_file(self->cell, pq_blob_bytes(contents), NULL)
                    : add_fault(self, "the cell's offset and size are not within the file's data, "
                                      "or are over the limit of -o max_page");
    return PQ_OK;
}

typedef struct {
    pq_leaf_walk bytes, path, content_type, offset, size;
} media_walk;

static media_walk start_media_walk(const pq_batch_column *column, const pq_media_fields *media)
{
    return (media_walk){
        pq_leaf_walk_start(column, media->bytes), pq_leaf_walk_start(column, media->path),
        pq_leaf_walk_start(column, media->content_type), pq_leaf_walk_start(column, media->offset),
        pq_leaf_walk_start(column, media->size)};
}

/* One that says nothing of where its bytes are counts as null, which is what some writers make of a
 * null struct. */
static pq_status add_next_medium(const maker *self, media_walk *walk, pq_error *err)
{
    pq_bytes bytes, path, content_type, offset, size;
    bool has_bytes = pq_leaf_walk_next(&walk->bytes, &bytes);
    pq_leaf_walk_next(&walk->path, &path);
    pq_leaf_walk_next(&walk->content_type, &content_type);
    pq_leaf_walk_next(&walk->offset, &offset);
    pq_leaf_walk_next(&walk->size, &size);

    pq_cell_file *file;
    if (has_bytes) {
        file = add_file(self->cell, bytes, NULL);
    } else if (path.size) {
        PQ_AUTO_BUFFER pq_buffer words = {0};
        pq_buffer_add_text(&words, "the cell has only a path, which is never followed: ");
        pq_buffer_add_printable(&words, (pq_bytes){path.data, PQ_MIN(path.size, PQ_KIB)});
        file = add_fault(self, pq_buffer_text(&words));
    } else if (offset.size) {
        PQ_TRY(add_extent(self, offset, size, &file, err));
    } else {
        file = begin_file(self->cell, "");
        file->is_null = true;
    }
    pq_media_extension(path, content_type, file->extension);
    return PQ_OK;
}

/* Whether the list's elements are media, as binary ones are if the first is a known kind of file.
 */
static bool start_list_walk(const pq_batch_column *column, media_walk *out)
{
    const pq_field *element = column->field->children;
    pq_media_fields media;
    bool is_struct = pq_media_fields_find(element, &media);
    if (!is_struct)
        media = (pq_media_fields){.bytes = pq_field_is_binary(element) ? element : NULL};
    *out = start_media_walk(column, &media);
    const pq_vector *binary = out->bytes.vector;
    return is_struct || (binary && binary->count &&
                         pq_file_format_of(pq_vector_value(binary, &element->type, 0)));
}

static pq_status add_list(const maker *self, media_walk *walk, pq_error *err)
{
    const pq_vector *first = self->column->vectors;
    bool is_empty = first->def && first->def[0] == self->column->field->def;
    self->cell->is_list = true;
    for (size_t entry = 0; entry < first->entries && !is_empty; entry++)
        PQ_TRY(add_next_medium(self, walk, err));
    return PQ_OK;
}

static pq_status add_json(const maker *self, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer json = {0};
    PQ_TRY(pq_json_of_cell(self->column, self->text,
                           self->cell->bytes.runtime->settings.max_page_bytes, &json, err));
    pq_cell_file *file = begin_file(self->cell, "json");
    pq_bytes rest = pq_buffer_bytes(&json);
    pq_json_indenter indenter = {0};
    for (pq_bytes step; pq_take(&rest, PQ_MIN(rest.size, 4 * PQ_KIB), &step) && step.size;) {
        pq_json_indent(&indenter, step, &self->cell->bytes.text);
        pq_output_flush(&self->cell->bytes);
    }
    end_file(self->cell, file);
    return PQ_OK;
}

static pq_status add_value(const maker *self, pq_error *err)
{
    const pq_field *leaf = self->column->field;
    pq_bytes value = pq_vector_value(self->column->vectors, &leaf->type, 0);
    PQ_AUTO_BUFFER pq_buffer text = {0};
    if (!pq_bytes_leaf_of(leaf)) {
        PQ_TRY(pq_value_write(&leaf->type, value, PQ_AS_TEXT, &text, err));
        value = pq_buffer_bytes(&text);
    }
    add_file(self->cell, value, pq_type_extension(leaf));
    return PQ_OK;
}

static bool is_null(const pq_batch_column *column)
{
    const pq_field *field = column->field;
    if (field->shape == PQ_SHAPE_ABSENT || pq_field_is_null_type(field))
        return true;
    return field->leaf_count && column->vectors->def && column->vectors->def[0] < field->def;
}

static pq_status fill(const maker *self, pq_error *err)
{
    const pq_field *field = self->column->field;
    pq_media_fields media;
    media_walk walk;
    if (is_null(self->column)) {
        begin_file(self->cell, "")->is_null = true;
        return PQ_OK;
    }
    if (pq_media_fields_find(field, &media)) {
        walk = start_media_walk(self->column, &media);
        return add_next_medium(self, &walk, err);
    }
    if (field->shape == PQ_SHAPE_LIST && field->leaf_count && start_list_walk(self->column, &walk))
        return add_list(self, &walk, err);
    if ((field->shape == PQ_SHAPE_LEAF ? add_value : add_json)(self, err) == PQ_OK)
        return PQ_OK;
    pq_morsel_blame(self->source->morsel, err);
    return pq_error_status(err);
}

static void destroy(void *object)
{
    pq_cell *cell = object;
    PQ_EACH (file, &cell->files)
        free(file->fault);
    pq_array_free(&cell->files);
    pq_output_free(&cell->bytes);
}

pq_status pq_cell_make(pq_output bytes, const pq_text_options *text, const pq_batch *batch,
                       size_t column, const pq_batch_source *source, pq_cell **out, pq_error *err)
{
    PQ_AUTO pq_cell *cell = pq_shared_new(sizeof *cell, destroy);
    cell->bytes = bytes;
    PQ_TRY(fill(&(maker){text, batch, &batch->columns[column], source, cell}, err));
    PQ_TRY(pq_output_finish(&cell->bytes, err));
    *out = PQ_STEAL(cell);
    return PQ_OK;
}

pq_status pq_cell_read(const pq_cell *cell, const pq_cell_file *file, uint64_t offset, size_t size,
                       pq_loan *out, pq_error *err)
{
    offset = PQ_MIN(offset, file->size);
    uint64_t at = file->offset + offset, end = at + PQ_MIN(size, file->size - offset);
    while (at < end) {
        pq_output_block block = pq_output_find(&cell->bytes, at);
        PQ_TRY(pq_loan_add_block(out, &cell->bytes, &block, &at, end, err));
    }
    return PQ_OK;
}
