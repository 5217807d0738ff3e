/* data.parquet. Its readers start at the end and jump about, so it is encoded whole, at open, into
 * a scratch file. Many open it several times over, so the latest few are kept. */
#include "tree/content.h"
#include "tree/key.h"
#include "tree/max_measure.h"

/* What is kept with no handle open. The newest stays even if it is larger. */
#define KEPT_BYTES (1024 * PQ_MIB)
enum { KEPT_FILES = 8 };

typedef struct {
    const pq_place *place;
    bool limited; /* by max_measure */
    const pq_cancel *cancel;
} request;

pq_cache *pq_exports_new(void)
{
    return pq_cache_new(KEPT_BYTES);
}

static void destroy(void *object)
{
    pq_release(((pq_destination *)object)->scratch);
}

static pq_status encode(void *context, void **object, size_t *bytes, pq_error *err)
{
    const request *r = context;
    const pq_tree *tree = r->place->tree;
    if (r->limited)
        PQ_TRY(pq_max_measure_check(r->place, r->place->view, r->cancel, err));
    PQ_AUTO pq_destination *file = pq_shared_new(sizeof *file, destroy);
    file->scratch = pq_scratch_new(tree->runtime, tree->options.store.disk_cache);
    PQ_TRY(pq_write_view(r->place->view, &tree->options.writer, file, r->cancel, err));
    *bytes = PQ_MAX(file->size, KEPT_BYTES / KEPT_FILES);
    *object = PQ_STEAL(file);
    return PQ_OK;
}

static void *find(const pq_node *file, const pq_place *place)
{
    PQ_AUTO_BUFFER pq_buffer key = pq_result_key(file->tree, place->view, file->name);
    return pq_cache_peek(file->tree->exports, pq_buffer_bytes(&key));
}

static pq_status make(const pq_node *file, const pq_place *place, bool measure,
                      const pq_cancel *cancel, void **body, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer key = pq_result_key(file->tree, place->view, file->name);
    request r = {place, measure, cancel};
    return pq_cache_get(file->tree->exports, pq_buffer_bytes(&key), encode, &r, cancel, body, err);
}

static bool size_of(void *body, uint64_t *size)
{
    *size = ((const pq_destination *)body)->size;
    return true;
}

static pq_status read_file(void *body, uint64_t offset, size_t size, bool eager,
                           const pq_cancel *cancel, pq_loan *out, pq_error *err)
{
    (void)eager;
    (void)cancel;
    const pq_destination *file = body;
    if (offset >= file->size || !size)
        return PQ_OK;
    size = PQ_MIN(size, file->size - offset);
    PQ_AUTO pq_blob *blob = NULL;
    PQ_TRY(pq_blob_new(size, &blob, err));
    PQ_TRY(pq_scratch_get(file->scratch, file->start + offset, size, blob->data, err));
    pq_loan_add(out, blob, pq_blob_bytes(blob));
    return PQ_OK;
}

const pq_content pq_parquet_content = {
    .find = find, .make = make, .foresees_cost = true, .size = size_of, .read = read_file};
