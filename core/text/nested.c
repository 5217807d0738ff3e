/* Running a plan: the slots of each node, from those of its children.
 *
 * Each leaf's levels also describe every field above it, so in a damaged file the leaves of one
 * struct can contradict each other. Levels are checked before anything is indexed by them. */
#include "text/plan.h"

enum { NULL_BYTES = 6 }; /* "null", as a key */

static pq_status disagree(pq_error *err)
{
    return pq_fail(err, PQ_CORRUPT, "its fields disagree on where their nulls and lists are");
}

/* Whether two nodes say the same of everything down to definition level `def`. */
static bool agree(const pq_slots *a, const pq_slots *b, uint8_t def)
{
    if (a->count != b->count || (a->rep && b->rep && memcmp(a->rep, b->rep, a->count) != 0))
        return false;
    uint8_t differences = 0;
    for (size_t i = 0; i < a->count; i++)
        differences |= PQ_MIN(a->def[i], def) ^ PQ_MIN(b->def[i], def);
    return !differences;
}

static pq_status check_siblings(const pq_render_node *nodes, size_t count, uint8_t def,
                                pq_error *err)
{
    for (size_t i = 1; i < count; i++)
        if (!agree(&nodes[0].slots, &nodes[i].slots, def))
            return disagree(err);
    return PQ_OK;
}

size_t pq_join_fixed_bytes(const pq_render_node *join)
{
    size_t bytes = join->suffix.size;
    for (size_t i = 0; i < join->child_count; i++)
        bytes += join->children[i].prefix.size;
    return bytes;
}

/* Columns differ in how much is worth copying, but in a pattern that the processor learns. */
PQ_INLINE uint8_t *put_slot(uint8_t *at, const pq_slots *slots, size_t slot)
{
    const pq_cell *cell = &slots->cells[slot];
    size_t size = cell->size;
    if (slots->total.bound < 16)
        memcpy(at, cell->data, 16);
    else if (slots->total.bound < 32)
        memcpy(at, cell->data, 32);
    else
        return pq_put_cell(at, *cell);
    return at + size;
}

/* Rows with one byte between their cells, and one at the end. */
static void put_delimited(uint8_t *at, const pq_render_node *join, size_t count, pq_cell *places)
{
    const pq_render_node *first = join->children, *end = first + join->child_count;
    uint8_t delimiter = end[-1].prefix.data[0], last = join->suffix.data[0];
    for (size_t i = 0; i < count; i++) {
        const uint8_t *start = at;
        for (const pq_render_node *child = first; child != end; child++)
            at = pq_put_byte(put_slot(at, &child->slots, i), delimiter);
        at[-1] = last;
        if (places)
            places[i] = (pq_cell){start, (uint32_t)(at - start), 0};
    }
}

void pq_join_write(const pq_render_node *join, size_t count, const pq_cell *wanted, uint8_t *at,
                   pq_cell *places)
{
    const pq_render_node *first = join->children, *end = first + join->child_count;
    pq_bytes suffix = join->suffix;
    if (join->delimited) {
        put_delimited(at, join, count, places);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (wanted && !wanted[i].size)
            continue;
        const uint8_t *start = at;
        for (const pq_render_node *child = first; child != end; child++)
            at = put_slot(pq_put_bytes(at, child->prefix, 32), &child->slots, i);
        at = pq_put_bytes(at, suffix, 8);
        if (places)
            places[i] = (pq_cell){start, (uint32_t)(at - start), 0};
    }
}

/* Each way to assemble sets the size of every cell, to 0 for a null, and adds their text unless
 * `text` is NULL. */

static pq_status assemble_join(pq_workspace *work, pq_render_node *node, pq_buffer *text,
                               pq_error *err)
{
    pq_slots slots = node->slots;
    uint64_t fixed = pq_join_fixed_bytes(node), bytes = 0;
    for (size_t i = 0; i < slots.count; i++) {
        uint64_t size = fixed;
        for (size_t child = 0; child < node->child_count; child++)
            size += pq_cell_size(&node->children[child].slots.cells[i]);
        size = slots.def[i] >= node->def ? size : 0;
        slots.cells[i].size = (uint32_t)size;
        bytes += size;
    }
    PQ_TRY(pq_workspace_allow(work, bytes, err));
    if (text)
        pq_join_write(node, slots.count, slots.cells, pq_buffer_extend(text, bytes), NULL);
    return PQ_OK;
}

/* Finds the list's own slots among its element's: those that do not continue a list. */
static pq_status find_lists(pq_render_node *list, uint8_t *def, uint8_t *rep, pq_error *err)
{
    pq_slots elements = list->children->slots;
    uint8_t list_def = list->def, list_rep = list->rep;
    size_t count = 0;
    bool open = false, faulty = false;
    for (size_t i = 0; i < elements.count; i++) {
        bool continues = elements.rep[i] > list_rep, occupied = elements.def[i] > list_def;
        faulty |= continues & !(open & occupied);
        open = occupied;
        def[count] = elements.def[i];
        rep[count] = elements.rep[i];
        count += !continues;
    }
    list->slots.count = count;
    return faulty ? pq_fail(err, PQ_CORRUPT, "its levels continue a list that is null or empty")
                  : PQ_OK;
}

static pq_status measure_lists(pq_workspace *work, pq_render_node *list, pq_error *err)
{
    pq_slots elements = list->children->slots, lists = list->slots;
    uint64_t bytes = 0;
    for (size_t i = 0, next = 0; i < lists.count; i++) {
        uint64_t size = 1;
        do
            size += pq_cell_size(&elements.cells[next]) + 1;
        while (++next < elements.count && elements.rep[next] > list->rep);
        size = lists.def[i] > list->def ? size : lists.def[i] == list->def ? 2 : 0;
        lists.cells[i].size = (uint32_t)size;
        bytes += size;
    }
    return pq_workspace_allow(work, bytes, err);
}

static pq_status assemble_list(pq_workspace *work, pq_render_node *list, pq_buffer *text,
                               pq_error *err)
{
    if (!text)
        return measure_lists(work, list, err);
    pq_slots elements = list->children->slots, lists = list->slots;
    uint8_t def = list->def, rep = list->rep;
    uint8_t *at = pq_buffer_room(text, elements.total.bytes + 2 * elements.count);
    for (size_t i = 0, next = 0; i < lists.count; i++) {
        uint8_t *start = at;
        do
            at = put_slot(pq_put_byte(at, ','), &elements, next);
        while (++next < elements.count && elements.rep[next] > rep);
        *start = list->suffix.data[0];
        at = pq_put_byte(lists.def[i] > def ? at : start + 1, list->suffix.data[1]);
        at = lists.def[i] >= def ? at : start;
        lists.cells[i].size = (uint32_t)(at - start);
    }
    text->size = (size_t)(at - text->data);
    return pq_workspace_allow(work, text->size, err);
}

static void anchor(pq_slots slots, const pq_buffer *text)
{
    size_t offset = 0;
    for (size_t i = 0; i < slots.count; i++) {
        uint32_t size = slots.cells[i].size;
        slots.cells[i] =
            size ? (pq_cell){text ? text->data + offset : NULL, size, 0} : pq_null_cell;
        offset += size;
    }
}

/* Gives a node levels and cells of its own in `home`, since its children's scratch is reused. */
static pq_status make_slots(pq_render_node *node, pq_buffer *home, pq_error *err)
{
    const pq_slots *first = &node->children->slots;
    pq_cell *cells = (pq_cell *)pq_buffer_room(home, first->count * (sizeof *cells + 2));
    uint8_t *def = (uint8_t *)(cells + first->count), *rep = def + first->count;
    node->slots = (pq_slots){first->count, def, node->rep ? rep : NULL, cells, {0}};
    if (node->kind == PQ_RENDER_LIST)
        return find_lists(node, def, rep, err);
    memcpy(def, first->def, first->count);
    if (node->rep)
        memcpy(rep, first->rep, first->count);
    const pq_shredding *parts = node->shredding;
    if (parts)
        PQ_TRY(check_siblings(parts->fields, parts->field_count, parts->object_def, err));
    return check_siblings(node->children, node->child_count, node->def, err);
}

static void fill_levels(pq_workspace *work, pq_render_node *node)
{
    if (!node->slots.def)
        node->slots.def =
            memset(pq_workspace_array(work, node->slots.count, 1), node->def, node->slots.count);
}

static pq_status render_group(pq_workspace *work, pq_render_node *node, size_t rows,
                              bool sizes_only, pq_error *err)
{
    static pq_status (*const assemble[])(pq_workspace *, pq_render_node *, pq_buffer *,
                                         pq_error *) = {
        [PQ_RENDER_JOIN] = assemble_join,
        [PQ_RENDER_LIST] = assemble_list,
        [PQ_RENDER_SHREDDED] = pq_shredded_assemble,
    };
    sizes_only = sizes_only && node->kind != PQ_RENDER_SHREDDED;
    pq_buffer *home = pq_workspace_buffer(work);
    pq_buffer *text = sizes_only ? NULL : pq_workspace_buffer(work);
    pq_workspace_entry **mark = work->unused;
    size_t left_bytes = work->left_bytes;
    PQ_TRY(pq_render_node_render_children(work, node, rows, sizes_only, err));
    work->left_bytes = left_bytes;
    for (size_t i = 0; i < node->child_count; i++)
        fill_levels(work, &node->children[i]);
    PQ_TRY(make_slots(node, home, err));
    PQ_TRY(assemble[node->kind](work, node, text, err));
    anchor(node->slots, text);
    pq_workspace_rewind(work, mark);
    return PQ_OK;
}

static pq_status finish(pq_workspace *work, pq_render_node *node, pq_error *err)
{
    pq_slots slots = node->slots;
    /* JSON that starts with a minus sign is a number. */
    PQ_TRY(pq_cells_finish(work, node->finish, true, slots.cells, slots.count, err));
    for (size_t i = 0; slots.def && i < slots.count; i++)
        if (slots.def[i] < node->def)
            slots.cells[i] = node->null;
    return PQ_OK;
}

static pq_status render(pq_workspace *work, pq_render_node *node, size_t rows, bool sizes_only,
                        pq_error *err)
{
    sizes_only = sizes_only && !node->finishes;
    PQ_TRY(node->leaf ? pq_leaf_render(work, node->leaf, rows, sizes_only, &node->slots, err)
                      : render_group(work, node, rows, sizes_only, err));
    if (node->leaf && node->leaf->target == PQ_TO_BYTES)
        return PQ_OK; /* not text yet */
    if (node->finishes)
        PQ_TRY(finish(work, node, err));
    pq_slots *slots = &node->slots;
    slots->total = pq_cells_sum(slots->cells, slots->count);

    /* Nulls beneath a null never reach the row, so they must not count against its limit. */
    uint64_t certain = slots->total.bytes - PQ_MIN(slots->total.bytes, NULL_BYTES * slots->count);
    PQ_TRY(pq_workspace_allow(work, certain, err));
    work->left_bytes -= certain;
    return PQ_OK;
}

pq_status pq_render_node_render_children(pq_workspace *work, pq_render_node *node, size_t rows,
                                         bool sizes_only, pq_error *err)
{
    for (pq_render_node *child = node->children; child < node->children + node->child_count;
         child++) {
        pq_status status = render(work, child, rows, sizes_only, err);
        if (status == PQ_OK)
            continue;
        if (!child->name.data)
            return status;
        return pq_fail_at(err, "%s %.*s", node->shredding ? "field" : "column",
                          PQ_BYTES_ARG(child->name));
    }
    return PQ_OK;
}
