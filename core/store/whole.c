#include "store/whole.h"

#include "store/backend.h"
#include "store/path.h"

pq_status pq_store_read_whole(pq_store *store, const char *path, const pq_stat *stat,
                              uint64_t most_bytes, const pq_cancel *cancel, pq_blob **out,
                              pq_error *err)
{
    pq_stat found;
    if (!stat) {
        PQ_TRY(pq_store_stat(store, path, cancel, &found, err));
        stat = &found;
    }
    if (stat->is_directory || stat->size > most_bytes) {
        PQ_AUTO_FREE char *name = pq_store_describe(store, path);
        if (stat->is_directory)
            return pq_fail(err, PQ_CORRUPT, "%s: it is a directory, and not a file", name);
        return pq_fail(err, PQ_LIMIT, "%s: its %llu bytes are over the limit of %llu", name,
                       (unsigned long long)stat->size, (unsigned long long)most_bytes);
    }
    PQ_AUTO pq_object *object = NULL;
    PQ_AUTO pq_blob *blob = NULL;
    PQ_TRY(pq_object_open(store, path, stat, &object, err));
    PQ_TRY(pq_blob_new(stat->size, &blob, err));
    if (stat->size)
        PQ_TRY(pq_object_read(object, &(pq_range){0, stat->size, blob->data}, 1, cancel, err));
    *out = PQ_STEAL(blob);
    return PQ_OK;
}

static pq_status read_beside_root(const pq_store *store, const char *before, const char *after,
                                  uint64_t most_bytes, const pq_cancel *cancel, pq_blob **out,
                                  pq_error *err)
{
    PQ_AUTO_FREE char *name = NULL;
    PQ_AUTO_FREE char *source =
        store->source ? pq_source_climb_literally(store->source, 1, &name) : NULL;
    if (!source)
        return pq_fail(err, PQ_NOT_FOUND, "SOURCE does not say which folder it is in");
    pq_store *folder;
    PQ_TRY(pq_store_open(store->runtime, source, &store->options, cancel, &folder, err));
    pq_status status =
        pq_store_read_beside(folder, name, before, after, most_bytes, cancel, out, err);
    pq_store_close(folder);
    return status;
}

pq_status pq_store_read_beside(pq_store *store, const char *path, const char *before,
                               const char *after, uint64_t most_bytes, const pq_cancel *cancel,
                               pq_blob **out, pq_error *err)
{
    if (!*path)
        return read_beside_root(store, before, after, most_bytes, cancel, out, err);
    const char *name = basename(path);
    PQ_AUTO_FREE char *other =
        pq_format("%.*s%s%s%s", (int)(name - path), path, before, name, after);
    return pq_store_read_whole(store, other, NULL, most_bytes, cancel, out, err);
}
