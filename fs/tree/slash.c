#include "tree/slash.h"

#include <ctype.h>

#include "query/nearest.h"
#include "query/predicate.h"
#include "query/reach.h"
#include "tree/place.h"

#define ADVICE "a slash ends a test, so write one in a value as %%2F"

static bool is_misspelt(const char *name)
{
    pq_nearest nearest = {.typed = pq_bytes_of(name)};
    for (const pq_node_kind *kind = pq_named_kinds; kind->name; kind++)
        if (strlen(name) + 1 >= strlen(kind->name) && !(kind->traits & PQ_IN_OR))
            pq_nearest_offer(&nearest, kind->name);
    return nearest.name && nearest.edits == 1;
}

/* Whether somebody, or some program, was looking for a file: data.csv.gz, *.csv, _delta_log, or the
 * HEAD for which git asks in every directory. */
static bool is_meant_as_file(const char *name)
{
    for (const pq_node_kind *kind = pq_named_kinds; kind->name; kind++)
        if (strncmp(name, kind->name, strcspn(kind->name, ".") + 1) == 0)
            return true;
    return strchr("._*", name[0]) || strcmp(name, "HEAD") == 0;
}

static pq_status parse(const pq_place *place, const char *test, pq_error *err)
{
    PQ_AUTO pq_view *view = NULL;
    return pq_view_where(place->view, test, &view, err);
}

/* Finds the place to which the directory's test is put. */
static bool find_tested(const pq_node *directory, const pq_cancel *cancel, pq_place *out)
{
    pq_error unused;
    return directory->key.kind->traits & PQ_IN_TEST &&
           pq_place_of_directory(directory->key.parent, cancel, out, &unused) == PQ_OK && out->view;
}

/* A date has digits after its slash, and text has anything. */
static bool may_go_on(const pq_place *place, const char *test, const char *name)
{
    PQ_AUTO_ARENA pq_arena arena = {0};
    const pq_field *column;
    pq_error unused;
    pq_bytes tested = {(const uint8_t *)test, strcspn(test, ":=")};
    if (pq_column_reach(pq_view_shape_of(place->view)->table, tested, &arena, &column, &unused) !=
        PQ_OK)
        return false;
    PQ_AUTO_FREE char *joined = pq_format("%s%%2F%s", test, name);
    return isdigit((uint8_t)name[0]) || parse(place, joined, &unused) == PQ_OK;
}

/* How much of `path` comes before a directory of ours, or before a file of ours that ends it. */
static size_t value_size(const char *path)
{
    for (size_t end = 0;;) {
        size_t start = end + strspn(path + end, "/"), size = strcspn(path + start, "/");
        PQ_AUTO_FREE char *name = pq_format("%.*s", (int)size, path + start);
        const pq_node_kind *kind = pq_kind_named(name, ~0u);
        if (!size || (kind && (!kind->content || !path[start + size])))
            return end;
        end = start + size;
    }
}

static char *join(const char *test, const char *path, size_t size, const char *slash)
{
    PQ_AUTO_BUFFER pq_buffer joined = {0};
    pq_buffer_add_text(&joined, test);
    for (size_t i = 0; i < size; i++)
        if (path[i] == '/')
            pq_buffer_add_text(&joined, slash);
        else
            pq_buffer_add_byte(&joined, (uint8_t)path[i]);
    return pq_strdup(pq_buffer_text(&joined));
}

/* Whether the name is a test that lacks its where/. A value of _file has such names in it. */
static bool is_second_test(const pq_place *place, const char *test, const char *name)
{
    pq_error unused;
    return strncmp(test, "_file", strlen("_file")) != 0 && parse(place, name, &unused) == PQ_OK;
}

/* `step` is where or or. */
static void explain_value(const pq_place *place, const char *step, const char *test,
                          const char *path, size_t size, pq_error *err)
{
    PQ_AUTO_FREE char *escaped = join(test, path, size, "%2F");
    PQ_AUTO_FREE char *dashed = join(test, path, size, "-");
    /* A timestamp's day is a period, which only eq takes. */
    size_t name_size = strcspn(test, ":=");
    PQ_AUTO_FREE char *period =
        pq_format("%.*s:eq:%s", (int)name_size, test, dashed + name_size + 1);
    const char *tries[] = {escaped, dashed, test[name_size] == '=' ? period : dashed};

    pq_error refusal, unused;
    for (size_t i = 0; i < PQ_COUNT(tries); i++) {
        if (parse(place, tries[i], i ? &unused : &refusal) == PQ_OK) {
            pq_error_set(err, err->status, ADVICE "%s; did you mean \"%s/%s\"?",
                         i ? ", and a date with dashes" : "", step, tries[i]);
            return;
        }
    }
    pq_error_set(err, err->status, ADVICE "; but %s", refusal.message);
}

static void explain_search(const char *text, const char *path, size_t size, pq_error *err)
{
    PQ_AUTO_FREE char *escaped = join(text, path, size, "%2F");
    pq_error_set(err, err->status,
                 "a slash ends a search, so write one in its text as %%2F; did you mean "
                 "\"search/%s\"?",
                 escaped);
}

void pq_slash_explain(const pq_node *directory, const char *path, const pq_cancel *cancel,
                      pq_error *err)
{
    if (directory->key.kind->content && directory->key.parent->key.kind->traits & PQ_IN_TEST) {
        /* As in _file=2024/data.parquet/count.txt. */
        path -= strlen("/") + strlen(directory->name);
        directory = directory->key.parent;
    }
    const char *test = directory->name, *start = path + strspn(path, "/");
    PQ_AUTO_FREE char *name = pq_format("%.*s", (int)strcspn(start, "/"), start);
    PQ_AUTO_PLACE pq_place place = {0};
    size_t size = value_size(path);
    bool is_last = !path[size];
    bool is_search = !directory->key.kind->content && directory->key.parent &&
                     directory->key.parent->key.kind->traits & PQ_IN_SEARCH;
    if (!size || is_misspelt(name) || (is_last && is_meant_as_file(name)) ||
        (!is_search && !find_tested(directory, cancel, &place)))
        return;
    if (is_search)
        explain_search(test, path, size, err);
    else if (err->status == PQ_NOT_FOUND && is_second_test(&place, test, name))
        pq_error_set(err, err->status,
                     "each test has its own where/; did you mean \"where/%s/where/%s\"?", test,
                     name);
    else if (strpbrk(test, ":=") && may_go_on(&place, test, name))
        explain_value(&place, directory->key.parent->name, test, path, size, err);
    else
        return;
    if (err->status == PQ_NOT_FOUND)
        pq_error_prefix(err, "no such file or directory");
}

void pq_slash_log(const pq_node *directory, const char *name, const pq_cancel *cancel)
{
    const char *test = directory->name;
    PQ_AUTO_PLACE pq_place place = {0};
    if (!find_tested(directory, cancel, &place) || is_misspelt(name) || is_meant_as_file(name))
        return;
    pq_log *log = directory->tree->runtime->log;
    if (is_second_test(&place, test, name))
        pq_log_add_once(log, "where/%s/ has no \"%s\": each test has its own where/", test, name);
    else if (may_go_on(&place, test, name))
        pq_log_add_once(log, "where/%s/ has no \"%s\": " ADVICE ", and a date with dashes", test,
                        name);
}
