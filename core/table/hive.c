#include "table/hive.h"

#include <ctype.h>

#include "base/ascii.h"
#include "table/widen.h"
#include "text/calendar.h"

/* Each key costs memory for every file, and no real dataset comes near this. */
enum { MAX_KEYS = 256, INT64_DIGITS = 18 };

typedef struct {
    size_t file_count;
    pq_arena *arena;
    pq_partition_key keys[MAX_KEYS];
    size_t count;
    pq_buffer decoded;
} parser;

static pq_bytes decode(pq_buffer *scratch, pq_bytes text)
{
    scratch->size = 0;
    pq_bytes_percent_decode(text, scratch);
    return pq_buffer_bytes(scratch);
}

/* Moves past the next key=value directory of a path. */
static bool take_pair(const char **path, pq_bytes *key, pq_bytes *value)
{
    for (const char *at = *path, *end; (end = strchr(at, '/')); at = end + 1) {
        const char *equals = memchr(at, '=', (size_t)(end - at));
        if (!equals || equals == at)
            continue;
        *key = (pq_bytes){(const uint8_t *)at, (size_t)(equals - at)};
        *value = (pq_bytes){(const uint8_t *)equals + 1, (size_t)(end - equals - 1)};
        *path = end + 1;
        return true;
    }
    return false;
}

void pq_partitions_hash(const char *path, pq_partition_hashes *out)
{
    PQ_AUTO_BUFFER pq_buffer scratch = {0};
    for (pq_bytes key, value; take_pair(&path, &key, &value);) {
        pq_partition_hash hash = {.key = pq_version_of(decode(&scratch, key)).low};
        hash.value = pq_version_of(decode(&scratch, value)).low;
        size_t count = out->count, at = 0;
        while (at < count && out->items[at].key < hash.key)
            at++;
        if (at == count || out->items[at].key != hash.key) {
            pq_array_extend(out, 1);
            memmove(out->items + at + 1, out->items + at, (count - at) * sizeof hash);
        }
        out->items[at] = hash;
    }
}

static pq_bytes keep(parser *p, pq_bytes text)
{
    return (pq_bytes){(const uint8_t *)pq_arena_copy(p->arena, text), text.size};
}

static pq_partition_key *key_named(parser *p, pq_bytes name)
{
    for (size_t i = 0; i < p->count; i++)
        if (pq_bytes_equal(p->keys[i].name, name))
            return &p->keys[i];
    if (p->count == MAX_KEYS)
        return NULL;
    pq_partition_key *added = &p->keys[p->count++];
    added->name = keep(p, name);
    added->values = pq_arena_alloc(p->arena, p->file_count, sizeof *added->values);
    return added;
}

static void set_value(parser *p, pq_partition_key *key, size_t file, pq_bytes text)
{
    pq_bytes *value = &key->values[file];
    if (pq_bytes_is(text, "__HIVE_DEFAULT_PARTITION__"))
        *value = (pq_bytes){0};
    else if (file && value[-1].data && pq_bytes_equal(value[-1], text))
        *value = value[-1];
    else
        *value = keep(p, text);
}

static pq_status parse_path(parser *p, size_t file, const char *path, pq_error *err)
{
    const char *rest = path;
    for (pq_bytes name, value; take_pair(&rest, &name, &value);) {
        pq_partition_key *key = key_named(p, decode(&p->decoded, name));
        if (!key)
            return pq_fail(err, PQ_LIMIT,
                           "the dataset is over the limit of %d partition keys, at %s", MAX_KEYS,
                           path);
        pq_bytes outer = key->values[file];
        set_value(p, key, file, decode(&p->decoded, value));
        if (outer.data && !key->conflict && !pq_bytes_equal(outer, key->values[file]))
            key->conflict = path;
    }
    return PQ_OK;
}

static size_t take_digits(pq_bytes *text)
{
    size_t count = 0;
    while (count < text->size && isdigit(text->data[count]))
        count++;
    text->data += count;
    text->size -= count;
    return count;
}

static bool take_one_of(pq_bytes *text, const char *letters)
{
    pq_bytes taken;
    return text->size && text->data[0] && strchr(letters, text->data[0]) &&
           pq_take(text, 1, &taken);
}

/* Raises the counts of digits before and after the point to those of this number. */
static bool measure_number(pq_bytes text, size_t *whole, size_t *fraction)
{
    take_one_of(&text, "+-");
    size_t before = take_digits(&text);
    bool has_point = take_one_of(&text, ".");
    size_t after = take_digits(&text);
    *whole = PQ_MAX(*whole, before);
    *fraction = PQ_MAX(*fraction, after);
    return before && (after || !has_point) && !text.size;
}

static bool is_date(pq_bytes text)
{
    pq_bytes rest = text;
    if (take_digits(&rest) != 4 || !take_one_of(&rest, "-") || take_digits(&rest) != 2 ||
        !take_one_of(&rest, "-") || take_digits(&rest) != 2 || rest.size)
        return false;
    const char *digits = (const char *)text.data;
    long year = strtol(digits, NULL, 10), month = strtol(digits + 5, NULL, 10);
    long day = strtol(digits + 8, NULL, 10);
    return month >= 1 && month <= 12 && day >= 1 && day <= pq_days_in_month(year, (int)month);
}

static void infer_type(pq_partition_key *key, size_t file_count, pq_arena *arena)
{
    bool numbers = true, dates = true;
    size_t whole = 0, fraction = 0;
    const uint8_t *last = NULL;
    for (const pq_bytes *value = key->values; value < key->values + file_count; value++) {
        key->has_null |= !value->data;
        if (!value->data || value->data == last)
            continue;
        last = value->data;
        numbers = numbers && measure_number(*value, &whole, &fraction);
        dates = dates && is_date(*value);
    }
    if (!last || !(dates || (numbers && whole + fraction <= PQ_WIDEST_DECIMAL)))
        return;
    pq_type *type = pq_arena_alloc(arena, 1, sizeof *type);
    if (dates)
        *type =
            (pq_type){.physical = PQ_INT32, .kind = PQ_KIND_DATE, .width = 4, .edge_algorithm = -1};
    else if (!fraction && whole <= INT64_DIGITS)
        *type = pq_integer_type(PQ_KIND_INT, 64);
    else
        *type = pq_decimal_type((int32_t)(whole + fraction), (int32_t)fraction);
    key->compare_as = type;
}

pq_status pq_partitions_parse(const pq_inventory_item *files, size_t file_count, pq_arena *arena,
                              pq_partitions *out, pq_error *err)
{
    parser p = {.file_count = file_count, .arena = arena};
    pq_status status = PQ_OK;
    for (size_t i = 0; i < file_count && status == PQ_OK; i++) {
        /* A directory that could not be listed stands for files within it. */
        PQ_AUTO_FREE char *inside =
            files[i].stat.is_directory ? pq_format("%s/", files[i].name) : NULL;
        const char *path = inside ? pq_arena_copy(arena, pq_bytes_of(inside)) : files[i].name;
        status = parse_path(&p, i, path, err);
    }
    pq_buffer_free(&p.decoded);
    PQ_TRY(status);

    *out = (pq_partitions){pq_arena_alloc(arena, p.count, sizeof *out->keys), p.count};
    for (size_t i = 0; i < p.count; i++) {
        infer_type(&p.keys[i], file_count, arena);
        out->keys[i] = p.keys[i];
    }
    return PQ_OK;
}
