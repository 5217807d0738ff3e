/* Sizes, opens and reads, for a file of any content. */
#include "tree/content.h"
#include "tree/place.h"
#include "tree/source.h"

static const pq_content *content_of(const pq_node *file)
{
    return file->key.kind->content;
}

/* False if the node has reported another size. */
static bool note_size(pq_node *file, uint64_t size)
{
    uint64_t known = PQ_SIZE_UNKNOWN;
    return atomic_compare_exchange_strong(&file->size, &known, size) || known == size;
}

/* The same, once the body knows it. */
static bool learn_size(pq_node *file, void *body)
{
    uint64_t size;
    return file->key.kind->is_snapshot || !content_of(file)->size(body, &size) ||
           note_size(file, size);
}

static pq_status noting_change(const pq_node *file, pq_status status)
{
    if (status == PQ_STALE && file->anchor)
        pq_source_doubt(file->anchor);
    return status;
}

static pq_status make_body(pq_node *file, const pq_place *place, bool measure,
                           const pq_cancel *cancel, void **out, pq_error *err)
{
    if (file->key.kind->resolves != PQ_IN_FAULT)
        PQ_TRY(pq_place_check(place, err));
    PQ_AUTO void *body = NULL;
    PQ_TRY(noting_change(file, content_of(file)->make(file, place, measure, cancel, &body, err)));
    if (!learn_size(file, body))
        return pq_fail(err, PQ_STALE, "%s is no longer what it was when it was looked up",
                       file->name);
    *out = PQ_STEAL(body);
    return PQ_OK;
}

static bool stat_measures(const pq_node *file, const pq_place *place)
{
    pq_expense expense = file->key.kind->expense;
    if (expense == PQ_COSTS_SCHEMA || place->small || file->tree->options.exact_sizes)
        return true;
    if (expense == PQ_COSTS_DATA || !place->view)
        return false;
    /* The point of schema_first is not to open every file, which ls -l would do. */
    const pq_view_shape *shape = pq_view_shape_of(place->view);
    if (file->tree->options.dataset.schema_first && pq_table_is_dataset(shape->table) &&
        !shape->in_row_group)
        return false;
    return expense == PQ_COSTS_FOOTERS || !shape->predicate_count;
}

static pq_status find_size(pq_node *file, const pq_cancel *cancel, pq_error *err)
{
    PQ_AUTO_PLACE pq_place place = {0};
    PQ_TRY(pq_place_of_file(file, cancel, &place, err));
    if (file->key.kind->measure && place.view) {
        uint64_t size;
        PQ_TRY(noting_change(file, file->key.kind->measure(place.view, cancel, &size, err)));
        note_size(file, size);
        return PQ_OK;
    }
    PQ_AUTO void *body = NULL;
    if (stat_measures(file, &place))
        return make_body(file, &place, true, cancel, &body, err);
    body = place.view ? content_of(file)->find(file, &place) : NULL;
    if (body)
        learn_size(file, body);
    return PQ_OK;
}

/* Nothing looks the root up, so its mtime is renewed here. */
static pq_status renew_root(pq_node *root, const pq_cancel *cancel, pq_error *err)
{
    pq_sighting seen = pq_node_sighting(root);
    if (pq_store_is_remote(root->tree->store) || pq_clock_ms() < seen.expires_ms)
        return PQ_OK;
    if (root->anchor)
        return pq_source_current(root, cancel, &seen, err);
    PQ_TRY(pq_source_stat(root->tree, root->path, false, cancel, &seen, err));
    pq_node_renew(root, &seen);
    return PQ_OK;
}

pq_status pq_node_stat(pq_node *node, const pq_cancel *cancel, pq_node_info *out, pq_error *err)
{
    pq_status status = PQ_OK;
    if (!node->key.parent)
        status = renew_root(node, cancel, err);
    else if (content_of(node) && !node->key.kind->is_snapshot && node->size == PQ_SIZE_UNKNOWN)
        status = find_size(node, cancel, err);
    *out = pq_node_peek(node);
    return status == PQ_CANCELLED ? status : PQ_OK;
}

pq_status pq_node_open(pq_node *file, bool measure, const pq_cancel *cancel, pq_handle **out,
                       pq_error *err)
{
    const pq_content *content = content_of(file);
    if (!content)
        return pq_fail(err, PQ_INVALID, "it is a directory");
    PQ_AUTO_PLACE pq_place place = {0};
    PQ_TRY(pq_place_of_file(file, cancel, &place, err));
    void *body;
    PQ_TRY(make_body(file, &place, measure, cancel, &body, err));
    *out = pq_alloc(1, sizeof **out);
    **out = (pq_handle){pq_retain(file), body,
                        content->open_stream ? content->open_stream(body) : NULL};
    file->tree->open_files++;
    return PQ_OK;
}

void pq_handle_close(pq_handle *handle)
{
    if (!handle)
        return;
    if (handle->stream)
        pq_stream_close(handle->stream);
    learn_size(handle->node, handle->body);
    handle->node->tree->open_files--;
    pq_release(handle->body);
    pq_release(handle->node);
    free(handle);
}

bool pq_handle_size(pq_handle *handle, uint64_t *size)
{
    bool known = content_of(handle->node)->size(handle->body, size);
    if (known)
        learn_size(handle->node, handle->body);
    return known;
}

static pq_status read_whole_body(const pq_handle *handle, uint64_t offset, size_t size,
                                 pq_loan *out, pq_error *err)
{
    const pq_content *content = content_of(handle->node);
    uint64_t end = 0;
    content->size(handle->body, &end);
    if (offset >= end || !size)
        return PQ_OK;
    return content->read(handle->body, offset, PQ_MIN(size, end - offset), out, err);
}

static void after_stream_read(pq_handle *handle)
{
    if (handle->node->size == PQ_SIZE_UNKNOWN)
        learn_size(handle->node, handle->body);
}

pq_status pq_handle_read(pq_handle *handle, uint64_t offset, size_t size, bool eager,
                         const pq_cancel *cancel, pq_loan *out, pq_error *err)
{
    if (!handle->stream)
        return read_whole_body(handle, offset, size, out, err);
    pq_status status = pq_stream_read(handle->stream, offset, size, eager, cancel, out, err);
    after_stream_read(handle);
    return noting_change(handle->node, status);
}

bool pq_handle_try_read(pq_handle *handle, uint64_t offset, size_t size, bool eager, pq_loan *out)
{
    pq_error unused;
    if (!handle->stream)
        return content_of(handle->node)->in_memory &&
               read_whole_body(handle, offset, size, out, &unused) == PQ_OK;
    bool ready = pq_stream_try_read(handle->stream, offset, size, eager, out);
    after_stream_read(handle);
    return ready;
}
