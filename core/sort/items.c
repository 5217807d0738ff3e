/* The syntax that sort/ and group/ share, and what they ask of a column. */
#include "base/ascii.h"
#include "query/order.h"
#include "query/reach.h"
#include "query/typed.h"
#include "sort/results_private.h"

static pq_status parse_item(pq_own_stage *stage, const pq_table *table, pq_bytes text,
                            pq_item_advice *advise, pq_stage_item *out, pq_error *err)
{
    pq_bytes name = text, word = text;
    *out = (pq_stage_item){0};
    if (pq_typed_split(&word, ":", &name))
        out->word = pq_bytes_trim(word);
    if (!name.size)
        return pq_fail(err, PQ_INVALID,
                       "\"%s\" lacks a name; write columns with a comma between each two",
                       stage->stage.text);
    if (pq_column_reach(table, name, &stage->arena, &out->field, err) != PQ_OK) {
        advise(table, pq_bytes_trim(text), err);
        return PQ_INVALID;
    }
    PQ_AUTO_BUFFER pq_buffer path = {0};
    pq_field_tree_path(out->field, &path);
    out->name = pq_arena_copy(&stage->arena, pq_buffer_bytes(&path));
    return PQ_OK;
}

pq_status pq_stage_items_parse(pq_own_stage *stage, const pq_view *view, pq_item_advice *advise,
                               pq_stage_items *out, pq_error *err)
{
    pq_bytes rest = pq_bytes_of(stage->stage.text);
    for (bool has_more = true; has_more;) {
        pq_bytes text = rest;
        has_more = pq_typed_split(&rest, ",", &text);
        PQ_TRY(parse_item(stage, pq_view_shape_of(view)->table, text, advise,
                          pq_array_extend(out, 1), err));
    }
    return PQ_OK;
}

/* Why its values cannot be keys, to read on from its name; or NULL. */
static const char *obstacle(const pq_field *field, bool in_order)
{
    if (field->mixed && !field->merged_type)
        return "has conflicting types in different files, which files.txt names";
    if (field->shape == PQ_SHAPE_VARIANT)
        return "has Variants, in which one value can be stored in many ways; name a member, as in "
               "NAME.MEMBER";
    if (in_order && field->shape == PQ_SHAPE_LEAF &&
        (pq_type_is_geometry(&field->type) || field->type.kind == PQ_KIND_INTERVAL))
        return "has values with no order";
    const char *found = NULL;
    for (uint32_t i = 0; !found && i < field->child_count; i++) {
        const pq_field *child = &field->children[i];
        if (in_order && pq_meaning_of(child)->categorical.ordered)
            return "has an ordered categorical within it, whose order it cannot follow; name a "
                   "struct's field, as in NAME.FIELD, or order it as stored with -o types=stored";
        found = obstacle(child, in_order);
    }
    return found;
}

pq_status pq_stage_item_check(const pq_stage_item *item, bool in_order, pq_error *err)
{
    const char *found = obstacle(item->field, in_order);
    return found ? pq_fail(err, PQ_INVALID, "%s %s", item->name, found) : PQ_OK;
}

pq_status pq_codec_rank(pq_key_codec *codec, const pq_view *view, const pq_field *field,
                        bool in_order, pq_references *held, const pq_cancel *cancel, pq_error *err)
{
    PQ_AUTO pq_ranking *ranking = NULL;
    PQ_TRY(pq_ranking_find(view, field, cancel, &ranking, err));
    pq_references_add(held, ranking);
    codec->ranking = ranking;
    if (!in_order || !ranking || !ranking->doubt)
        return PQ_OK;
    PQ_AUTO_BUFFER pq_buffer name = {0};
    pq_field_tree_path(field, &name);
    return pq_fail(err, PQ_INVALID,
                   "%s is an ordered categorical whose order cannot be known, because %s; order it "
                   "as stored with -o types=stored",
                   pq_buffer_text(&name), ranking->doubt);
}
