/* Files of rows, which are rendered as they are read. */
#include "tree/body.h"
#include "tree/key.h"
#include "tree/max_measure.h"

/* `rows` is the file's view, perhaps resolved. If it is pending, the textfile cannot be read. */
static pq_textfile *textfile_of(const pq_node *file, const pq_view *view, const pq_view *rows)
{
    const pq_tree_options *options = &file->tree->options;
    pq_text_format format = file->key.kind->format;
    PQ_AUTO_FREE char *product = pq_format("text %d", (int)format);
    PQ_AUTO_BUFFER pq_buffer key = pq_result_key(file->tree, view, product);
    return pq_textfile_get(rows, format, &options->text, pq_buffer_bytes(&key),
                           options->store.disk_cache);
}

static void *find(const pq_node *file, const pq_place *place)
{
    PQ_AUTO pq_view *view = pq_body_view(file, place);
    return textfile_of(file, view, view);
}

static pq_status make(const pq_node *file, const pq_place *place, bool measure,
                      const pq_cancel *cancel, void **body, pq_error *err)
{
    PQ_AUTO pq_view *view = pq_body_view(file, place), *rows = NULL;
    PQ_TRY(pq_view_resolve(view, PQ_FOR_ROWS, cancel, &rows, err));
    PQ_AUTO pq_textfile *text = textfile_of(file, view, rows);
    uint64_t size;
    if (measure && !pq_textfile_size(text, &size)) {
        PQ_TRY(pq_max_measure_check(place, rows, cancel, err));
        PQ_TRY(pq_textfile_measure(text, cancel, &size, err));
    }
    *body = PQ_STEAL(text);
    return PQ_OK;
}

/* Every row has text, if only its newline. */
static pq_status is_empty(const pq_node *file, const pq_place *place, const pq_cancel *cancel,
                          bool *out, pq_error *err)
{
    PQ_AUTO pq_textfile *text = find(file, place);
    PQ_AUTO pq_blob *header = pq_textfile_header(text);
    bool has_rows = false;
    if (!header->size)
        PQ_TRY(pq_view_has_rows(place->view, cancel, &has_rows, err));
    *out = !header->size && !has_rows;
    return PQ_OK;
}

static bool size_of(void *body, uint64_t *size)
{
    return pq_textfile_size(body, size);
}

static pq_stream *open_stream(void *body)
{
    return pq_stream_open(body);
}

const pq_content pq_text_content = {.find = find,
                                    .make = make,
                                    .foresees_cost = true,
                                    .is_empty = is_empty,
                                    .size = size_of,
                                    .open_stream = open_stream};
