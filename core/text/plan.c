#include "text/plan_private.h"
#include "text/value.h"

static pq_status plan_field(pq_planner *self, const pq_field *field, pq_target target,
                            pq_render_node *out);

pq_bytes pq_planner_keep(pq_planner *self, pq_buffer *text)
{
    pq_bytes kept = {(uint8_t *)pq_arena_copy(&self->plan->arena, pq_buffer_bytes(text)),
                     text->size};
    text->size = 0;
    return kept;
}

pq_render_node pq_planner_node(pq_planner *self, pq_render_kind kind, const pq_field *field,
                               size_t children)
{
    return (pq_render_node){
        .kind = kind,
        .def = field ? field->def : 0,
        .rep = field ? field->rep : 0,
        .children = pq_arena_alloc(&self->plan->arena, children, sizeof(pq_render_node)),
    };
}

void pq_json_key(pq_bytes name, bool first, pq_buffer *text)
{
    pq_buffer_add_text(text, first ? "" : ",");
    pq_json_string(name, text);
    pq_buffer_add_byte(text, ':');
}

/* The JSON of a field with no leaves. Nothing in the file says whether a struct is null. */
static void add_constant(const pq_field *field, pq_buffer *text)
{
    if (field->shape != PQ_SHAPE_STRUCT) {
        pq_buffer_add_text(text, "null");
        return;
    }
    pq_buffer_add_byte(text, '{');
    for (size_t i = 0; i < field->child_count; i++) {
        pq_json_key(field->children[i].name, i == 0, text);
        add_constant(&field->children[i], text);
    }
    pq_buffer_add_byte(text, '}');
}

/* Adds the constant as pq_cells_finish makes it. */
static pq_status add_finished_constant(pq_planner *self, const pq_field *field, pq_target target,
                                       pq_buffer *text)
{
    PQ_AUTO_BUFFER pq_buffer json = {0};
    add_constant(field, &json);
    pq_cell cell = {json.data, (uint32_t)json.size, 0};
    PQ_TRY(pq_cells_finish(self->work, target, false, &cell, 1, self->err));
    pq_put_cell(pq_buffer_extend(text, pq_cell_size(&cell)), cell);
    return PQ_OK;
}

/* Adds a field to a join, after the fixed text that has gathered in `text`. */
static pq_status join_field(pq_planner *self, const pq_field *field, pq_target target,
                            pq_buffer *text, pq_render_node *join)
{
    if (field->leaf_count == 0) {
        add_constant(field, text);
        return PQ_OK;
    }
    pq_render_node *child = &join->children[join->child_count++];
    PQ_TRY(plan_field(self, field, target, child));
    child->prefix = pq_planner_keep(self, text);
    return PQ_OK;
}

void pq_planner_leaf(pq_planner *self, const pq_field *field, pq_target target, pq_render_node *out)
{
    pq_leaf *leaf = pq_arena_alloc(&self->plan->arena, 1, sizeof *leaf);
    *leaf = (pq_leaf){.field = field,
                      .target = target,
                      .null = pq_null_cell,
                      .column = self->column,
                      .vector_index = field->first_leaf - self->first_leaf,
                      .next = self->plan->leaves};
    self->plan->leaves = leaf;
    self->plan->leaf_count++;
    *out = (pq_render_node){
        .kind = PQ_RENDER_LEAF, .def = field->def, .rep = field->rep, .leaf = leaf};
}

static pq_status plan_struct(pq_planner *self, const pq_field *field, pq_render_node *out)
{
    *out = pq_planner_node(self, PQ_RENDER_JOIN, field, field->child_count);
    PQ_AUTO_BUFFER pq_buffer text = {0};
    pq_buffer_add_byte(&text, '{');
    for (size_t i = 0; i < field->child_count; i++) {
        pq_json_key(field->children[i].name, i == 0, &text);
        PQ_TRY(join_field(self, &field->children[i], PQ_TO_JSON, &text, out));
    }
    pq_buffer_add_byte(&text, '}');
    out->suffix = pq_planner_keep(self, &text);
    return PQ_OK;
}

static void finish_as(pq_render_node *node, pq_target target, pq_cell null)
{
    node->finishes = true;
    node->finish = target;
    node->null = null;
}

static pq_status plan_map_entry(pq_planner *self, const pq_field *map, pq_render_node *out)
{
    *out = pq_planner_node(self, PQ_RENDER_JOIN, map, 2);
    out->def++;
    out->rep++;
    PQ_AUTO_BUFFER pq_buffer text = {0};
    const pq_field *key = &map->children[0];
    if (key->leaf_count) {
        PQ_TRY(join_field(self, key, PQ_TO_TEXT, &text, out));
        finish_as(&out->children[0], PQ_TO_JSON,
                  (pq_cell){pq_null_cell.data, pq_null_cell.size, 1});
    } else {
        PQ_TRY(add_finished_constant(self, key, PQ_TO_JSON, &text));
    }
    pq_buffer_add_text(&text, map->child_count > 1 ? ":" : ":null");
    if (map->child_count > 1)
        PQ_TRY(join_field(self, &map->children[1], PQ_TO_JSON, &text, out));
    out->suffix = pq_planner_keep(self, &text);
    return PQ_OK;
}

pq_render_node *pq_planner_list(pq_planner *self, const pq_field *field, pq_render_node *out)
{
    *out = pq_planner_node(self, PQ_RENDER_LIST, field, 1);
    out->child_count = 1;
    out->suffix = pq_bytes_of(field->shape == PQ_SHAPE_MAP ? "{}" : "[]");
    return out->children;
}

/* The field has leaves. Unless it is one, it comes out as JSON whatever the target. */
static pq_status plan_field(pq_planner *self, const pq_field *field, pq_target target,
                            pq_render_node *out)
{
    switch (field->shape) {
    case PQ_SHAPE_STRUCT: return plan_struct(self, field, out);
    case PQ_SHAPE_MAP: return plan_map_entry(self, field, pq_planner_list(self, field, out));
    case PQ_SHAPE_VARIANT: return pq_planner_shredded(self, field, NULL, out);
    case PQ_SHAPE_LIST:
        return plan_field(self, field->children, PQ_TO_JSON, pq_planner_list(self, field, out));
    default: pq_planner_leaf(self, field, target, out); return PQ_OK;
    }
}

static pq_cell plan_null(pq_planner *self, pq_target target, size_t columns)
{
    const char *given = self->work->options.null_text;
    const char *csv = given ? given : columns == 1 ? "\"\"" : ""; /* readers drop blank lines */
    pq_bytes text = pq_bytes_of(target == PQ_TO_CSV ? csv : target == PQ_TO_JSON ? "null" : "\\N");
    return (pq_cell){(uint8_t *)pq_arena_copy(&self->plan->arena, text), (uint32_t)text.size, 0};
}

static pq_status plan_column(pq_planner *self, const pq_field *field, pq_target target,
                             pq_cell null, pq_buffer *text)
{
    pq_render_node *row = &self->plan->row;
    if (field->leaf_count == 0 && target != PQ_TO_JSON) {
        if (field->shape == PQ_SHAPE_STRUCT)
            return add_finished_constant(self, field, target, text);
        pq_buffer_add(text, null.data, null.size);
        return PQ_OK;
    }
    self->first_leaf = field->first_leaf;
    PQ_TRY(join_field(self, field, target, text, row));
    if (field->leaf_count == 0)
        return PQ_OK;
    pq_render_node *column = &row->children[row->child_count - 1];
    if (column->leaf)
        column->leaf->null = null;
    else if (target != PQ_TO_JSON)
        finish_as(column, target, null);
    return PQ_OK;
}

pq_status pq_text_plan_build(pq_workspace *work, pq_target target, const pq_batch *batch,
                             const pq_bytes *labels, pq_text_plan *out, pq_error *err)
{
    pq_planner self = {.work = work, .plan = out, .err = err};
    out->row = pq_planner_node(&self, PQ_RENDER_JOIN, NULL, batch->column_count);
    pq_cell null = plan_null(&self, target, batch->column_count);
    PQ_AUTO_BUFFER pq_buffer text = {0};
    pq_buffer_add_text(&text, target == PQ_TO_JSON ? "{" : "");
    for (size_t i = 0; i < batch->column_count; i++) {
        if (target == PQ_TO_JSON)
            pq_json_key(labels[i], i == 0, &text);
        else if (i)
            pq_buffer_add_byte(&text, (uint8_t)work->options.delimiter);
        self.column = i;
        pq_render_node *column = &out->row.children[out->row.child_count];
        if (plan_column(&self, batch->columns[i].field, target, null, &text) != PQ_OK)
            return pq_fail_at(err, "column %.*s", PQ_BYTES_ARG(labels[i]));
        column->name = labels[i];
    }
    pq_buffer_add_text(&text, target == PQ_TO_JSON ? "}\n" : "\n");
    size_t stored = out->row.child_count;
    out->row.delimited = target != PQ_TO_JSON && stored && stored == batch->column_count;
    out->row.suffix = pq_planner_keep(&self, &text);
    return PQ_OK;
}

void pq_text_plan_free(pq_workspace *work, pq_text_plan *plan)
{
    for (pq_leaf *leaf = plan->leaves; leaf; leaf = leaf->next)
        pq_leaf_drop_cache(work, leaf);
    pq_arena_free(&plan->arena);
    *plan = (pq_text_plan){0};
}
