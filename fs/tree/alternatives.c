#include "tree/alternatives.h"

static bool is_alternative(const pq_node *node)
{
    return node->key.parent && node->key.parent->key.kind->traits & PQ_IN_OR;
}

bool pq_goes_on_with_or(const pq_node *directory, const char *name)
{
    unsigned traits = directory->key.kind->traits;
    return traits & PQ_IN_OR || (traits & PQ_IN_TEST && strcmp(name, "or") == 0);
}

/* Adds the path from where/ down to the test, with :eq: for each =. Gives whether there was any. */
static bool respell(const pq_node *test, pq_buffer *out)
{
    bool has_equals = is_alternative(test) && respell(test->key.parent->key.parent, out);
    int name_size = (int)strcspn(test->name, ":=");
    pq_buffer_add_text(out, is_alternative(test) ? "/or/" : "where/");
    if (test->name[name_size] != '=') {
        pq_buffer_add_text(out, test->name);
        return has_equals;
    }
    pq_buffer_printf(out, "%.*s:eq:%s", name_size, test->name, test->name + name_size + 1);
    return true;
}

pq_status pq_alternatives_check(const pq_node *node, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer path = {0};
    if (!is_alternative(node) || !respell(node, &path))
        return PQ_OK;
    return pq_fail(err, PQ_INVALID,
                   "a test beside or/ cannot use =, since DuckDB would overwrite the column with "
                   "that value in every row; did you mean \"%s\"?",
                   pq_buffer_text(&path));
}
