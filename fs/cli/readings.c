#include "cli/readings.h"

#include "store/filename.h"
#include "store/lexer.h"
#include "tree/node.h"

typedef struct {
    const char *text;
    size_t first; /* where the first name that can start a PATH may stand */
    size_t query; /* of an http(s) URL: where its first ? is; otherwise, or with none, SIZE_MAX */
    bool is_remote;
} operand_text;

typedef enum { IMPOSSIBLE, POSSIBLE, LIKELY } likelihood;

static const pq_node_kind *kind_named(const char *name)
{
    return pq_kind_named(name, ~0U);
}

bool pq_is_tree_name(const char *name)
{
    return kind_named(name) != NULL;
}

bool pq_is_tree_file_name(const char *name)
{
    return pq_is_tree_name(name) && kind_named(name)->content;
}

/* The component at `start`, which in a URL ends at a ? as well. */
static char *name_at(const operand_text *operand, size_t start)
{
    const char *name = operand->text + start;
    return pq_format("%.*s", (int)strcspn(name, operand->query == SIZE_MAX ? "/" : "/?"), name);
}

/* Whether the name before `end`, past any slashes and query string, is that of a Parquet file. */
static bool follows_parquet(const operand_text *operand, size_t end)
{
    end = PQ_MIN(end, operand->query);
    while (end && operand->text[end - 1] == '/')
        end--;
    const char *slash = memrchr(operand->text, '/', end);
    PQ_AUTO_FREE char *name = name_at(operand, slash ? (size_t)(slash + 1 - operand->text) : 0);
    return pq_filename_naming(name) == PQ_NAMED_PARQUET;
}

/* Of PATH's starting at `start`. A likely start is tried before the operand as a whole. */
static likelihood judge(const operand_text *operand, size_t start)
{
    PQ_AUTO_FREE char *name = name_at(operand, start);
    if (pq_kind_named(name, PQ_IN_MIRROR))
        return LIKELY;
    if (!start)
        return IMPOSSIBLE;
    bool in_query = start > operand->query;
    if (!pq_is_tree_name(name)) /* a slash at the end, or a name that is mistyped */
        return !in_query && follows_parquet(operand, start) ? POSSIBLE : IMPOSSIBLE;
    bool may_be_real = pq_filename_naming(name) == PQ_NAMED_PARQUET;
    bool ends_as_glob = strcspn(operand->text, "*[") < start &&
                        pq_filename_naming(basename(operand->text)) == PQ_NAMED_PARQUET;
    if (ends_as_glob && !follows_parquet(operand, start))
        return IMPOSSIBLE;
    if (ends_as_glob && may_be_real) /* as a match of the glob */
        return POSSIBLE;
    /* A server may ignore the end of a query string, and so seem to have the whole operand. */
    bool is_swallowed = in_query && !may_be_real;
    return is_swallowed || follows_parquet(operand, start) ? LIKELY : POSSIBLE;
}

/* Where a URL's query string starts in `path`, or its end. A ? in a test is part of the value. */
static size_t find_query(const char *path, bool *is_ambiguous)
{
    bool is_test = false, was_test = false;
    for (const char *name = path; *name;) {
        size_t length = strcspn(name, "/");
        const char *mark = memchr(name, '?', length);
        if (mark && !is_test)
            return (size_t)(mark - path);
        const char *next = name + length + strspn(name + length, "/");
        PQ_AUTO_FREE char *next_name = pq_format("%.*s", (int)strcspn(next, "/?"), next);
        *is_ambiguous |= mark && *next_name ? !pq_is_tree_name(next_name) : mark && !name[length];
        pq_bytes step = {(const uint8_t *)name, length};
        bool is_or = was_test && pq_bytes_is(step, "or");
        was_test = is_test;
        is_test = !is_test && (is_or || pq_bytes_is(step, "where") || pq_bytes_is(step, "search"));
        name = next;
    }
    return strlen(path);
}

static const char *keep(pq_readings *readings, char *text)
{
    PQ_AUTO_FREE char *owned = text;
    return pq_arena_copy(&readings->strings, pq_bytes_of(owned));
}

static void add_reading(pq_readings *readings, const operand_text *operand, size_t start)
{
    pq_reading *reading = &readings->items[readings->count++];
    const char *path = operand->text + start;
    reading->next_name = keep(readings, name_at(operand, start));
    bool has_query = operand->query != SIZE_MAX && operand->query > start;
    size_t length = has_query ? find_query(path, &reading->is_ambiguous) : strlen(path);
    reading->path = keep(readings, pq_format("%.*s", (int)length, path));

    /* A remote directory that keeps its slash is not asked for as a file first. */
    bool keeps_slash = start == 1 || (operand->is_remote && start <= operand->query &&
                                      pq_kind_named(reading->next_name, PQ_IN_MIRROR));
    int front = (int)start - !keeps_slash;
    reading->source =
        start ? keep(readings, pq_format("%.*s%s", front, operand->text, path + length)) : ".";
}

static void add_readings(pq_readings *readings, const operand_text *operand, likelihood wanted,
                         size_t most)
{
    size_t length = strlen(operand->text);
    for (size_t start = operand->first; start <= length && readings->count < most; start++) {
        const char *at = operand->text + start;
        if ((!start || at[-1] == '/') && *at != '/' && judge(operand, start) == wanted)
            add_reading(readings, operand, start);
    }
}

pq_readings pq_readings_of(const char *text, size_t real)
{
    operand_text operand = {text, real, SIZE_MAX, pq_source_is_remote(text)};
    if (operand.is_remote) {
        const char *host = strstr(text, "://") + strlen("://"), *mark = strchr(host, '?');
        operand.first = (size_t)(host - text) + strcspn(host, "/") + 1;
        if (mark && pq_lex_starts(text + strspn(text, " \t\r\n"), "http"))
            operand.query = (size_t)(mark - text);
    }
    pq_readings readings = {0};
    add_readings(&readings, &operand, LIKELY, PQ_MOST_READINGS - 1);
    readings.items[readings.count++] = (pq_reading){keep(&readings, pq_strdup(text)), .path = ""};
    add_readings(&readings, &operand, POSSIBLE, PQ_MOST_READINGS);
    return readings;
}

void pq_readings_free(pq_readings *readings)
{
    pq_arena_free(&readings->strings);
}
