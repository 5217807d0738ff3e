#include "store/gcs/page.h"

#include <inttypes.h>

#include "store/http/reply.h"
#include "store/json.h"
#include "store/lexer.h"

static pq_status fail_malformed(pq_error *err)
{
    return pq_fail(err, PQ_CORRUPT, "the server's answer is not a bucket's listing");
}

/* As pq_remote_validator_hash() finds it in a reply's x-goog-generation; 0 for none. */
static uint64_t generation_hash(const json_t *item)
{
    uint64_t generation;
    if (!pq_json_member_count(item, "generation", &generation))
        return 0;
    PQ_AUTO_FREE char *digits = pq_format("%" PRIu64, generation);
    return pq_etag_hash(digits);
}

static pq_status add_item(pq_bucket_page *page, const json_t *item, pq_error *err)
{
    const char *key = pq_json_member_text(item, "name");
    if (!key)
        return fail_malformed(err);
    uint64_t size;
    bool sized = pq_json_member_count(item, "size", &size);
    pq_stat stat = {.size = sized ? size : 0,
                    .mtime.tv_sec = pq_lex_time(pq_json_member_text(item, "updated")),
                    .version.high = generation_hash(item)};
    pq_bucket_page_add(page, pq_bytes_of(key), stat, sized);
    return PQ_OK;
}

static bool is_absent_or(const json_t *member, json_type type)
{
    return !member || json_is_null(member) || json_typeof(member) == type;
}

pq_status pq_gcs_page_parse(pq_bytes text, pq_bucket_page *page, pq_error *err)
{
    json_auto_t *root = pq_json_load(text);
    const char *kind = pq_json_member_text(root, "kind");
    const json_t *items = json_object_get(root, "items");
    const json_t *prefixes = json_object_get(root, "prefixes");
    if (!kind || strcmp(kind, "storage#objects") != 0 || !is_absent_or(items, JSON_ARRAY) ||
        !is_absent_or(prefixes, JSON_ARRAY) ||
        !is_absent_or(json_object_get(root, "nextPageToken"), JSON_STRING))
        return fail_malformed(err);
    for (size_t i = 0; i < json_array_size(items); i++)
        PQ_TRY(add_item(page, json_array_get(items, i), err));
    for (size_t i = 0; i < json_array_size(prefixes); i++) {
        const char *prefix = json_string_value(json_array_get(prefixes, i));
        if (!prefix)
            return fail_malformed(err);
        pq_bucket_page_add(page, pq_bytes_of(prefix), (pq_stat){.is_directory = true}, false);
    }
    const char *next = pq_json_member_text(root, "nextPageToken");
    page->next = next ? pq_strdup(next) : NULL;
    return PQ_OK;
}
