/* Files of rows, which are rendered as they are read. */
#include "tree/content.h"
#include "view/cost.h"

static uint64_t source_bytes(const pq_table *table)
{
    uint64_t bytes = 0;
    for (size_t part = 0; part < pq_table_part_count(table); part++)
        bytes += pq_table_part_bytes(table, part);
    return bytes;
}

pq_status pq_check_measure(const pq_tree *tree, const pq_view *view, const pq_cancel *cancel,
                           pq_error *err)
{
    const pq_view_shape *shape = pq_view_shape_of(view);
    uint64_t limit = tree->options.max_measure_bytes;
    if (!limit || !pq_table_is_remote(shape->table) || source_bytes(shape->table) <= limit)
        return PQ_OK;

    /* The first cost is the most that it can be. Where the filter alone is within the limit, it is
     * worth running, since a rare value leaves few pages of the other columns to fetch. */
    pq_cost cost;
    PQ_TRY(pq_view_cost(view, false, NULL, cancel, &cost, err));
    uint64_t filtering = cost.index_bytes + cost.filter_bytes;
    if (shape->predicate_count && filtering <= limit && filtering + cost.column_bytes > limit)
        PQ_TRY(pq_view_cost(view, true, NULL, cancel, &cost, err));
    uint64_t bytes = cost.index_bytes + cost.filter_bytes + cost.column_bytes;
    if (bytes <= limit)
        return PQ_OK;
    return pq_fail(err, PQ_TOO_BIG,
                   "finding the file's size would fetch up to %llu bytes, over the limit of %llu; "
                   "stream it with `cat FILE | ...`, read head.csv or a part under rows/, "
                   "or raise -o max_measure",
                   (unsigned long long)bytes, (unsigned long long)limit);
}

static pq_view *view_of(const pq_node *file, const pq_place *place)
{
    unsigned rows = file->key.kind->rows;
    return rows ? pq_view_head(place->view, rows) : pq_retain(place->view);
}

static void *find(const pq_node *file, const pq_place *place)
{
    const pq_tree_options *options = &file->tree->options;
    PQ_AUTO pq_view *view = view_of(file, place);
    return pq_textfile_get(view, file->key.kind->format, &options->text, options->store.disk_cache);
}

static pq_status make(const pq_node *file, const pq_place *place, bool measure,
                      const pq_cancel *cancel, void **body, pq_error *err)
{
    PQ_AUTO pq_textfile *text = find(file, place);
    uint64_t size;
    if (measure && !pq_textfile_size(text, &size)) {
        PQ_AUTO pq_view *view = view_of(file, place);
        PQ_TRY(pq_check_measure(file->tree, view, cancel, err));
        PQ_TRY(pq_textfile_measure(text, cancel, &size, err));
    }
    *body = PQ_STEAL(text);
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

const pq_content pq_text_content = {
    .find = find, .make = make, .size = size_of, .open_stream = open_stream};
