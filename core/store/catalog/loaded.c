/* The metadata stays text, as it does when it comes from a file: it may be large, and have numbers
 * that jansson refuses. So the members are found here, and only the small ones are parsed. */
#include "store/catalog/loaded.h"

#include <strings.h>

#include "base/ascii.h"
#include "store/catalog/prefixes.h"

enum { MOST_PARSED_BYTES = 1 << 20, JANSSON_OVERHEAD_BYTES = 2048 };

/* Takes the text up to the next colon, comma or closing bracket that is not nested or quoted. */
static bool take_part(pq_bytes *rest, pq_bytes *out)
{
    bool is_quoted = false;
    for (size_t i = 0, depth = 0; i < rest->size; i++) {
        uint8_t byte = rest->data[i];
        bool closes = byte == '}' || byte == ']';
        if (is_quoted || byte == '"') {
            is_quoted ^= byte == '"';
            i += byte == '\\';
        } else if (!depth && (closes || byte == ':' || byte == ',')) {
            *out = pq_bytes_trim((pq_bytes){rest->data, i});
            *rest = (pq_bytes){rest->data + i + 1, rest->size - i - 1};
            return true;
        } else {
            depth = depth + (byte == '{' || byte == '[') - closes;
        }
    }
    return false;
}

/* Empty if there is none. */
static pq_bytes member(pq_bytes object, const char *name)
{
    PQ_AUTO_FREE char *quoted = pq_format("\"%s\"", name);
    pq_bytes rest = pq_bytes_trim(object), key, value;
    if (pq_take(&rest, 1, &key) && pq_bytes_is(key, "{"))
        while (take_part(&rest, &key) && take_part(&rest, &value))
            if (pq_bytes_is(key, quoted))
                return value;
    return pq_bytes_of("");
}

/* Leaves `*out` NULL if there is none. */
static pq_status parse_member(pq_bytes object, const char *name, json_t **out, pq_error *err)
{
    pq_bytes text = member(object, name);
    if (text.size && text.size <= MOST_PARSED_BYTES)
        *out = json_loadb((const char *)text.data, text.size, JSON_DECODE_ANY, NULL);
    if (text.size && !*out)
        return pq_fail(err, PQ_IO, "the catalog's %s is not JSON of at most 1 MiB", name);
    return PQ_OK;
}

static void destroy_access(void *object)
{
    pq_table_access *access = object;
    free(access->location);
    json_decref(access->credentials);
    json_decref(access->settings[0]);
}

static void destroy_table(void *object)
{
    pq_catalog_table *table = object;
    pq_release(table->metadata);
    free(table->location);
}

/* Some catalogs write the same metadata in another order each time, so its text tells versions
 * apart only where no file is named. */
static pq_version version_of(pq_bytes json, pq_bytes metadata)
{
    static const char *const names[] = {"table-uuid", "last-updated-ms", "current-snapshot-id"};
    pq_bytes file = member(json, "metadata-location");
    if (file.size <= strlen("null"))
        return pq_version_of(metadata);
    PQ_AUTO_BUFFER pq_buffer identity = {0};
    pq_buffer_add(&identity, file.data, file.size);
    for (size_t i = 0; i < PQ_COUNT(names); i++) {
        pq_bytes value = member(metadata, names[i]);
        pq_buffer_printf(&identity, " %.*s", PQ_BYTES_ARG(value));
    }
    return pq_version_of(pq_buffer_bytes(&identity));
}

const char *pq_table_access_setting(const pq_table_access *access, const char *name)
{
    const char *value = NULL;
    for (size_t i = 0; i < PQ_COUNT(access->settings) && !value; i++)
        value = pq_json_member_text(access->settings[i], name);
    return value;
}

pq_status pq_loaded_table_parse(pq_bytes json, const pq_rest_config *config,
                                pq_catalog_table **table, pq_table_access **access, pq_error *err)
{
    PQ_AUTO pq_table_access *found = pq_shared_new(sizeof *found, destroy_access);
    pq_bytes metadata = member(json, "metadata");
    json_auto_t *location = NULL;
    PQ_TRY(parse_member(metadata, "location", &location, err));
    PQ_TRY(parse_member(json, "storage-credentials", &found->credentials, err));
    PQ_TRY(parse_member(json, "config", &found->settings[0], err));
    found->settings[1] = config->overrides;
    found->settings[2] = config->defaults;
    const char *planning = pq_table_access_setting(found, "scan-planning-mode");
    if (planning && strcasecmp(planning, "server") == 0)
        return pq_fail(err, PQ_UNSUPPORTED,
                       "the catalog has scan-planning-mode=server for it, which is not supported: "
                       "its files may hold rows that the catalog means to hide");
    if (!json_string_length(location))
        return pq_fail(err, PQ_IO,
                       "the catalog's answer is not a table's metadata with a location");
    found->location = pq_strdup(json_string_value(location));
    char *complete;
    PQ_TRY(pq_prefixes_complete(found, found->location, &complete, err));
    free(found->location);
    found->location = complete;
    found->memory_bytes = JANSSON_OVERHEAD_BYTES + json.size - metadata.size;
    pq_bytes uuid = member(metadata, "table-uuid");
    PQ_AUTO_FREE char *identity = pq_format("%.*s %s", PQ_BYTES_ARG(uuid), found->location);
    found->identity = pq_version_of(pq_bytes_of(identity));
    found->loaded_ms = pq_clock_ms();
    if (table) {
        *table = pq_shared_new(sizeof **table, destroy_table);
        **table = (pq_catalog_table){pq_blob_copy(metadata), pq_strdup(found->location),
                                     found->identity, version_of(json, metadata)};
    }
    *access = PQ_STEAL(found);
    return PQ_OK;
}
