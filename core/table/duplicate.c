#include "table/duplicate.h"

#include <ctype.h>

#include "reader/tail.h"
#include "store/filename.h"
#include "store/listing.h"

const pq_entry *pq_duplicate_find_original(const pq_listing *listing, const char *name)
{
    PQ_AUTO_FREE char *front = pq_strdup(name);
    size_t first_dot = strcspn(name, ".");
    for (size_t length = strlen(name); length-- > first_dot;) {
        bool in_number =
            length && isdigit((uint8_t)name[length]) && isdigit((uint8_t)name[length - 1]);
        if (in_number || isalpha((uint8_t)name[length]))
            continue;
        front[length] = '\0';
        const pq_entry *entry = pq_listing_find(listing, front);
        if (entry && !pq_filename_ignored(front, false) &&
            (!entry->stat.is_directory || pq_filename_is_archive(name)))
            return entry;
    }
    return NULL;
}

/* gzip ends with the size of what it holds. That tells a copy from an earlier file of the same
 * name, which was packed to make room for this one. */
static bool may_unpack_to(const pq_contents *contents, uint64_t size)
{
    if (memcmp(contents->head, PQ_GZIP_MAGIC, strlen(PQ_GZIP_MAGIC)) == 0)
        return pq_load32(contents->tail) == (uint32_t)size;
    return pq_head_is_compressed((pq_bytes){contents->head, sizeof contents->head});
}

pq_status pq_duplicate_judge(pq_runtime *runtime, pq_store *store, const char *path,
                             const pq_contents *contents, const char *original,
                             const pq_cancel *cancel, pq_duplicate_kind *out, pq_error *err)
{
    const char *name = basename(path);
    bool is_named_parquet = pq_filename_naming(name) == PQ_NAMED_PARQUET;
    *out = PQ_NOT_A_COPY;
    if (contents->is_parquet == is_named_parquet)
        return PQ_OK;

    PQ_AUTO_FREE char *other_path = pq_format("%.*s%s", (int)(name - path), path, original);
    pq_stat other_stat;
    pq_contents other;
    pq_status status = pq_store_stat(store, other_path, cancel, &other_stat, err);
    if (status == PQ_NOT_FOUND)
        return PQ_OK;
    PQ_TRY(status);
    PQ_TRY(pq_datafile_probe(runtime, store, other_path, &other_stat, cancel, &other, err));
    bool is_archive = pq_filename_is_archive(name);
    if (!other.is_parquet && !(is_archive && other_stat.is_directory))
        return PQ_OK;
    if (contents->is_parquet)
        *out = PQ_MAY_BE_COPY;
    else if (is_archive || may_unpack_to(contents, other_stat.size))
        *out = PQ_PACKED_COPY;
    return PQ_OK;
}
