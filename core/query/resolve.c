/* Finding a column by the name that was typed, and saying what was probably meant. */
#include "base/ascii.h"
#include "parquet/names.h"
#include "query/filter.h"
#include "query/nearest.h"

enum { NAMES_LISTED = 8 };

/* A dot leads into a struct if it can, and otherwise is a dot in a name that was not escaped. Sets
 * `*closed` if the way leads into a list, a map or a variant. */
static const pq_field *find(const pq_field *parent, pq_bytes typed, const pq_field **closed)
{
    for (size_t dot = 0; dot < typed.size; dot++) {
        const pq_field *child =
            typed.data[dot] == '.' ? pq_field_child(parent, (pq_bytes){typed.data, dot}) : NULL;
        if (!child || child->shape == PQ_SHAPE_LEAF)
            continue;
        pq_bytes rest = {typed.data + dot + 1, typed.size - dot - 1};
        const pq_field *found = child->shape == PQ_SHAPE_STRUCT ? find(child, rest, closed) : NULL;
        if (found)
            return found;
        if (child->shape != PQ_SHAPE_STRUCT)
            *closed = child;
    }
    return pq_field_child(parent, typed);
}

static const pq_field *find_any(const pq_table *table, pq_bytes typed, const pq_field **closed)
{
    const pq_field *found = find(pq_table_root(table), typed, closed);
    return found ? found : pq_table_hidden_column(table, typed);
}

/* A struct's field is also offered by its own name, for one who left the struct out. */
static void offer_fields(const pq_field *parent, pq_nearest *nearest, pq_buffer *best)
{
    for (const pq_field *field = parent->children; field < parent->children + parent->child_count;
         field++) {
        PQ_AUTO_BUFFER pq_buffer path = {0};
        pq_field_tree_path(field, &path);
        bool nearer = pq_nearest_offer(nearest, pq_buffer_text(&path));
        if (pq_nearest_offer(nearest, field->tree_name) || nearer) {
            nearest->name = field->tree_name; /* `path` is about to go */
            best->size = 0;
            pq_buffer_add(best, path.data, path.size);
        }
        if (field->shape == PQ_SHAPE_STRUCT && field->child_count)
            offer_fields(field, nearest, best);
    }
}

static void advise(const pq_field *root, pq_bytes typed, pq_buffer *out)
{
    PQ_AUTO_BUFFER pq_buffer best = {0};
    pq_nearest nearest = {.typed = typed};
    if (root->child_count)
        offer_fields(root, &nearest, &best);
    bool hidden = typed.size && typed.data[0] == '_' && pq_nearest_offer(&nearest, "_row");
    hidden |= typed.size && typed.data[0] == '_' && pq_nearest_offer(&nearest, "_file");
    if (nearest.name) {
        pq_buffer_printf(out, "; did you mean \"%s\"?",
                         hidden ? nearest.name : pq_buffer_text(&best));
        return;
    }
    for (size_t i = 0; i < PQ_MIN(root->child_count, NAMES_LISTED); i++)
        pq_buffer_printf(out, "%s%s", i ? ", " : "; the columns are ", root->children[i].tree_name);
    if (root->child_count > NAMES_LISTED)
        pq_buffer_printf(out, " and %u more", root->child_count - NAMES_LISTED);
}

pq_status pq_column_resolve(const pq_table *table, pq_bytes typed, const pq_field **out,
                            pq_error *err)
{
    const pq_field *closed = NULL;
    *out = find_any(table, typed, &closed);
    if (!*out)
        *out = find_any(table, pq_bytes_trim(typed), &closed);
    if (*out)
        return PQ_OK;

    PQ_AUTO_BUFFER pq_buffer words = {0};
    if (closed) {
        pq_field_tree_path(closed, &words);
        pq_buffer_add_text(&words, " is a ");
        pq_field_describe(closed, &words);
        return pq_fail(err, PQ_INVALID, "\"%.*s\": %s, and a dot reaches only into a struct",
                       PQ_BYTES_ARG(typed), pq_buffer_text(&words));
    }
    advise(pq_table_root(table), pq_bytes_trim(typed), &words);
    return pq_fail(err, PQ_INVALID, "no column is named \"%.*s\"%s", PQ_BYTES_ARG(typed),
                   pq_buffer_text(&words));
}
