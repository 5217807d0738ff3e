/* Deciding how each column is profiled. */
#include "inspect/profile/profile.h"

#include "inspect/profile/moments.h"
#include "parquet/meaning.h"

static const pq_field length_field = {
    .shape = PQ_SHAPE_LEAF,
    .leaf_count = 1,
    .type = {.physical = PQ_INT64, .kind = PQ_KIND_INT, .width = 8, .bits = 64},
};

static void add_entries(pq_profile *profile, const pq_field *field, pq_bytes name, unsigned depth)
{
    bool has_fields = field->shape == PQ_SHAPE_STRUCT && !field->mixed;
    bool is_text =
        field->shape == PQ_SHAPE_LEAF && pq_type_is_text(&field->type) && !field->type.is_member;
    pq_array_push(
        &profile->entries,
        (pq_profile_entry){.field = field,
                           .name = name,
                           .depth = depth,
                           .has_fields = has_fields,
                           .has_lengths = !field->mixed && (is_text || pq_field_repeats(field))});
    for (uint32_t i = 0; has_fields && i < field->child_count; i++)
        add_entries(profile, &field->children[i], field->children[i].name, depth + 1);
}

/* Whether its values have one type in every file, perhaps once they are merged, and no Variant. */
static bool has_one_type(const pq_field *field, bool merges)
{
    if (field->shape == PQ_SHAPE_VARIANT || (field->mixed && !(merges && field->merged_type)))
        return false;
    for (uint32_t i = 0; i < field->child_count; i++)
        if (!has_one_type(&field->children[i], merges))
            return false;
    return true;
}

/* Any other column is profiled by its text in JSON lines. */
static bool has_keys(const pq_field *field, bool merges)
{
    for (const pq_field *outer = field->parent; outer; outer = outer->parent)
        if (outer->mixed)
            return false;
    return !pq_field_is_null_type(field) && has_one_type(field, merges);
}

static pq_status choose_columns(pq_profile *profile, bool merges, pq_error *err)
{
    PQ_AUTO_ARRAY PQ_ARRAY(const pq_field *) columns = {0};
    size_t keyed = 0;
    for (int pass = 0; pass < 2; pass++) {
        keyed = columns.count;
        PQ_EACH (entry, &profile->entries)
            if (has_keys(entry->field, merges) == !pass) {
                entry->column = columns.count;
                pq_array_push(&columns, entry->field);
            }
    }
    profile->scanned = pq_view_columns(profile->view, columns.items, columns.count);
    pq_view_shape shape = *pq_view_shape_of(profile->scanned);
    shape.column_count = keyed;
    PQ_TRY(pq_fold_schema_build(&shape, &profile->schema, err));

    /* The names of classes are shown beside their numbers. */
    for (size_t n = 0; n < profile->schema.schema.root.leaf_count; n++)
        ((pq_field *)profile->schema.schema.leaves[n])->meaning =
            profile->schema.sources[n]->meaning;
    return PQ_OK;
}

static bool has_order(const pq_field *field)
{
    const pq_type *type = &field->type;
    return field->shape == PQ_SHAPE_LEAF && type->kind != PQ_KIND_INTERVAL &&
           !pq_type_is_geometry(type) && !type->is_member;
}

static void start_series(const pq_profile *profile, size_t number, const pq_field *field,
                         const pq_ranking *ranking)
{
    pq_series *series = pq_profile_series(profile, number);
    /* One thread merges all of a series, so those that are slowest to merge go first. */
    bool is_quick = field && field->shape == PQ_SHAPE_LEAF && field->type.physical != PQ_BYTE_ARRAY;
    size_t turn = number + (is_quick ? 2 * profile->entries.count : 0);
    size_t prefix_size = (size_t)(pq_key_put_number(series->prefix, turn) - series->prefix);
    series->codec = (pq_key_codec){field, ranking, .prefix = {series->prefix, prefix_size}};
    series->is_ordered = field && has_order(field) && !(ranking && ranking->doubt);
    bool is_plain = series->is_ordered && !ranking;
    series->is_numeric = is_plain && pq_type_is_number(&field->type);
    series->has_histogram =
        is_plain && profile->draws_histograms && pq_type_has_histogram(&field->type);
}

/* `is_bold` counts on every value fitting the type to which its column's merge, and having a place
 * among its categories. */
static pq_status plan(pq_profile *profile, bool is_bold, const pq_cancel *cancel, pq_error *err)
{
    static const pq_ranking unknown = {.doubt = "a value may not be among its categories"};
    const pq_view_shape *shape = pq_view_shape_of(profile->view);
    for (size_t i = 0; i < shape->column_count; i++)
        add_entries(profile, shape->columns[i].field, shape->columns[i].label, 0);
    PQ_TRY(choose_columns(profile, is_bold, err));

    const pq_field *root = &profile->schema.schema.root;
    for (size_t i = 0; i < profile->entries.count; i++) {
        const pq_profile_entry *entry = &profile->entries.items[i];
        const pq_field *field =
            entry->column < root->child_count ? &root->children[entry->column] : NULL;
        PQ_AUTO pq_ranking *ranking = NULL;
        if (field)
            PQ_TRY(pq_ranking_find(profile->view, entry->field, cancel, &ranking, err));
        pq_references_add(&profile->rankings, ranking);
        bool is_doubted = ranking && !is_bold && pq_meaning_of(entry->field)->categorical.ordered;
        start_series(profile, 2 * i, field, is_doubted ? &unknown : ranking);
        start_series(profile, 2 * i + 1, &length_field, NULL);
    }
    return PQ_OK;
}

static bool may_be_too_bold(const pq_profile *profile)
{
    PQ_EACH (entry, &profile->entries)
        if (entry->values.codec.ranking ||
            has_keys(entry->field, true) != has_keys(entry->field, false))
            return true;
    return false;
}

static size_t prefix_bytes(const pq_record *record)
{
    return record->key.data[0];
}

static pq_status attempt(pq_profile *profile, bool is_bold, const pq_cancel *cancel, pq_error *err)
{
    const pq_table *table = pq_view_shape_of(profile->view)->table;
    PQ_AUTO pq_sorter *sorter =
        pq_fold_sorter(profile->view, (pq_sorter_options){.unit_bytes = prefix_bytes});
    profile->scratch = pq_scratch_new(pq_table_runtime(table), pq_table_disk_cache(table));
    PQ_TRY(plan(profile, is_bold, cancel, err));
    PQ_TRY(pq_profile_scan(profile, sorter, cancel, err));
    return pq_profile_merge(profile, sorter, cancel, err);
}

/* One odd value must not cost the figures of every other column. */
pq_status pq_profile_take(pq_profile *profile, const pq_cancel *cancel, pq_error *err)
{
    pq_status status = attempt(profile, true, cancel, err);
    if (status != PQ_INVALID || !may_be_too_bold(profile))
        return status;
    pq_profile_free(profile);
    *profile = (pq_profile){.view = profile->view, .draws_histograms = profile->draws_histograms};
    return attempt(profile, false, cancel, err);
}

void pq_profile_free(pq_profile *profile)
{
    for (size_t number = 0; number < 2 * profile->entries.count; number++)
        pq_release(pq_profile_series(profile, number)->figures);
    pq_array_free(&profile->entries);
    pq_out_schema_free(&profile->schema);
    pq_references_free(&profile->rankings);
    pq_release(profile->scanned);
    pq_release(profile->scratch);
}
