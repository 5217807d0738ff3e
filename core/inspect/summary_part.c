/* Adding one file's footer to a summary. */
#include "inspect/summary_private.h"
#include "query/reach.h"

/* One part being added to the summary. */
typedef struct {
    const pq_footer *footer;
    const pq_deletes *deletes;
    size_t first_group, end_group;
    pq_arena *arena; /* the summary's */
    pq_reached bound;
    pq_column_summary *next; /* the summary of the next column that the walk comes to */
} part_walk;

static bool is_summarized_whole(const pq_field *field)
{
    return field->shape == PQ_SHAPE_LEAF || field->shape == PQ_SHAPE_VARIANT || field->mixed;
}

size_t pq_summary_list_columns(const pq_field *field, pq_column_summary *out)
{
    if (is_summarized_whole(field)) {
        if (out)
            *out = (pq_column_summary){.field = field, .distinct = -1};
        return 1;
    }
    size_t count = 0;
    for (uint32_t i = 0; i < field->child_count; i++)
        count += pq_summary_list_columns(&field->children[i], out ? out + count : NULL);
    return count;
}

static pq_range_facts facts_unknown(pq_bound_kind kind)
{
    return (pq_range_facts){.min.kind = kind, .max.kind = kind, .nulls = -1, .nans = -1};
}

static void add_values(pq_column_summary *column, int64_t values, pq_range_facts facts)
{
    if (column->field->mixed && facts.min.kind != PQ_BOUND_NO_VALUES) {
        facts.min = facts.max = (pq_bound){.kind = PQ_BOUND_MIXED};
        facts.doubt = NULL;
    } else if (pq_meaning_of(column->field)->categorical.ordered && !column->key &&
               facts.min.value.data) {
        facts.min.kind = facts.max.kind = PQ_BOUND_DISTRUSTED;
        facts.doubt = "they go by the stored values, and not by the order of the categories";
    }
    column->values = pq_add_known(column->values, values);
    pq_range_merge(&column->range, &column->field->type, column->key, &facts);
}

/* Rewrites a bound in the wider type. `storage` is two buffers, for the old value and the new. */
static bool widen(pq_bound *bound, const pq_type *from, const pq_type *to, pq_buffer *storage)
{
    if (!bound->value.data)
        return true;
    pq_buffer_room(&storage[0], bound->value.size); /* a vector's values are aligned, with slack */
    pq_buffer_add(&storage[0], bound->value.data, bound->value.size);
    pq_bytes copy = pq_buffer_bytes(&storage[0]);
    pq_vector vector = {.entries = 1,
                        .count = 1,
                        .values = from->physical == PQ_BYTE_ARRAY ? (void *)&copy : copy.data};
    pq_error too_wide;
    if (pq_vector_widen(&vector, from, to, &storage[1], &too_wide) != PQ_OK)
        return false;
    bound->value = pq_vector_value(&vector, to, 0);
    return true;
}

/* The bounds are of the type that the part stores. */
static void add_stored_values(pq_column_summary *column, const pq_origin *origin, int64_t values,
                              pq_range_facts facts)
{
    const pq_type *stored = origin->stored, *shown = &column->field->type;
    pq_buffer storage[4] = {0};
    if (origin->widened && !(widen(&facts.min, stored, shown, storage) &&
                             widen(&facts.max, stored, shown, storage + 2)))
        facts.min = facts.max = (pq_bound){.kind = PQ_BOUND_ABSENT};
    else if (!origin->widened && !pq_type_equal(stored, shown) &&
             facts.min.kind != PQ_BOUND_NO_VALUES)
        facts.min = facts.max = (pq_bound){.kind = PQ_BOUND_MIXED};
    add_values(column, values, facts);
    for (size_t i = 0; i < PQ_COUNT(storage); i++)
        pq_buffer_free(&storage[i]);
}

static uint64_t live_rows(const part_walk *walk, size_t number)
{
    pq_row_group group = walk->footer->groups[number];
    return pq_deletes_count_live(walk->deletes, group.first_row, group.first_row + group.rows);
}

/* A footer counts the deleted rows too, so only a count of none, or of all, still holds. */
static void discount_deleted(pq_range_facts *facts, int64_t *values, const pq_field *leaf,
                             uint64_t live)
{
    int64_t left = leaf->rep ? -1 : (int64_t)live;
    facts->nulls = !facts->nulls ? 0 : facts->nulls == *values ? left : -1;
    facts->nans = facts->nans ? -1 : 0;
    *values = left;
    if (facts->min.kind == PQ_BOUND_NO_VALUES || facts->min.kind >= PQ_BOUND_DISTRUSTED)
        return;
    facts->min.kind = facts->max.kind = PQ_BOUND_DISTRUSTED;
    facts->doubt = "the bounds may be those of deleted rows; profile.txt has the true ones";
}

static void add_statistics(const part_walk *walk, size_t group, pq_column_summary *column,
                           const pq_origin *origin, const pq_trust *trust,
                           const pq_chunk_info *info)
{
    pq_range_facts facts = pq_facts_of_chunk(&walk->footer->creator, trust, info);
    if (pq_field_is_null_type(origin->field))
        facts = (pq_range_facts){.nulls = info->values};
    int64_t values = info->values;
    uint64_t live = live_rows(walk, group);
    bool is_whole = live == walk->footer->groups[group].rows;
    if (!is_whole)
        discount_deleted(&facts, &values, origin->field, live);
    if (live)
        add_stored_values(column, origin, values, facts);
    column->distinct = column->chunks == 1 && is_whole ? info->statistics.distinct_count : -1;
}

static void add_storage(pq_column_summary *column, const pq_trust *trust, const pq_chunk_info *info)
{
    column->compressed_bytes = pq_add_known(column->compressed_bytes, info->pages.size);
    column->uncompressed_bytes = pq_add_known(column->uncompressed_bytes, info->uncompressed_bytes);
    if (info->values >= 0) /* a locked chunk may tell nothing */
        column->codecs |= 1U << PQ_MIN((unsigned)info->codec, 31);
    column->encodings |= info->encodings;
    column->page_indexes += info->offset_index.offset >= 0 && info->column_index.offset >= 0;
    column->bloom_filters += info->bloom_filter.offset >= 0 && !trust->bloom_doubt;
}

static void add_chunks(const part_walk *walk, pq_column_summary *column, const pq_origin *origin,
                       bool with_statistics)
{
    pq_trust trust = pq_trust_of(walk->footer, origin->leaf);
    for (size_t group = walk->first_group; group < walk->end_group; group++) {
        if (!walk->footer->groups[group].rows)
            continue;
        column->chunks++;
        pq_chunk_info info;
        pq_error damage; /* reading the column, or verify, words it */
        if (pq_footer_chunk(walk->footer, group, origin->leaf, &info, &damage) != PQ_OK) {
            column->damaged++;
            column->compressed_bytes = column->uncompressed_bytes = column->distinct = -1;
            add_values(column, -1, facts_unknown(PQ_BOUND_ABSENT));
            continue;
        }
        add_storage(column, &trust, &info);
        pq_key_summary_add(&column->keys, info.key, walk->arena);
        if (with_statistics)
            add_statistics(walk, group, column, origin, &trust, &info);
    }
}

static void add_numbered(const part_walk *walk, pq_column_summary *column, const pq_origin *origin,
                         uint64_t first_row, uint64_t rows)
{
    uint64_t before = pq_deletes_count_live(walk->deletes, 0, first_row);
    int64_t ends[] = {
        pq_origin_number(origin, pq_deletes_find_live(walk->deletes, before)),
        pq_origin_number(origin, pq_deletes_find_live(walk->deletes, before + rows - 1))};
    pq_range_facts facts = {
        .min = {PQ_BOUND_EXACT, {(const uint8_t *)&ends[origin->step < 0], sizeof *ends}},
        .max = {PQ_BOUND_EXACT, {(const uint8_t *)&ends[origin->step > 0], sizeof *ends}},
    };
    add_stored_values(column, origin, (int64_t)rows, facts);
}

/* Adds a column that has no chunks. With no `origin`, it is absent. */
static void add_unstored(const part_walk *walk, pq_column_summary *column, const pq_origin *origin)
{
    for (size_t i = walk->first_group; i < walk->end_group; i++) {
        pq_row_group group = {.first_row = walk->footer->groups[i].first_row,
                              .rows = live_rows(walk, i)};
        if (!group.rows)
            continue;
        column->distinct = -1;
        pq_range_facts facts = {.nulls = origin ? 0 : (int64_t)group.rows};
        if (origin && origin->from == PQ_FROM_CONSTANT &&
            (pq_key_is_nan(column->key, origin->constant) ||
             pq_value_is_nan(origin->stored, origin->constant))) {
            facts.nans = (int64_t)group.rows;
        } else if (origin && origin->from == PQ_FROM_CONSTANT) {
            facts.min = facts.max = (pq_bound){PQ_BOUND_EXACT, origin->constant};
        } else if (origin) {
            add_numbered(walk, column, origin, group.first_row, group.rows);
            continue;
        }
        add_values(column, (int64_t)group.rows, facts);
    }
}

/* `bound` is the part's field for this column, and may be of any shape; NULL if it has none. */
static void add_column(const part_walk *walk, pq_column_summary *column, const pq_field *bound)
{
    if (!bound || !bound->leaf_count) {
        add_unstored(walk, column, NULL);
        return;
    }
    const pq_binding *binding = &walk->bound.binding;
    const pq_origin *origins = binding->origins + (bound->first_leaf - binding->field->first_leaf);
    if (origins->from == PQ_FROM_LEVELS) {
        add_values(column, -1, facts_unknown(PQ_BOUND_ABSENT));
        return;
    }
    if (origins->from != PQ_FROM_CHUNK) {
        add_unstored(walk, column, origins);
        return;
    }
    /* Statistics say nothing of one key's values, or of one member's. They cost all that is read.
     */
    bool is_leaf =
        !walk->bound.plan && bound->shape == PQ_SHAPE_LEAF && column->field->shape == PQ_SHAPE_LEAF;
    size_t count = bound->leaf_count;
    if (count == binding->field->leaf_count)
        origins = pq_reached_sources(&walk->bound, &count);
    for (size_t i = 0; i < count; i++)
        if (origins[i].from == PQ_FROM_CHUNK)
            add_chunks(walk, column, &origins[i], is_leaf);
    if (!is_leaf)
        add_values(column, -1, facts_unknown(PQ_BOUND_ABSENT));
}

static void add_field(part_walk *walk, const pq_field *wanted, const pq_field *bound)
{
    if (is_summarized_whole(wanted)) {
        add_column(walk, walk->next++, bound);
        return;
    }
    /* Under schema_first, a later file may give the field another shape that nobody marked mixed.
     */
    if (bound && bound->shape != wanted->shape && bound->shape != PQ_SHAPE_ABSENT) {
        for (size_t count = pq_summary_list_columns(wanted, NULL); count; count--, walk->next++) {
            walk->next->compressed_bytes = walk->next->uncompressed_bytes = -1;
            add_values(walk->next, -1, facts_unknown(PQ_BOUND_MIXED));
        }
        return;
    }
    for (uint32_t i = 0; i < wanted->child_count; i++) {
        const pq_field *child = &wanted->children[i];
        bool held = bound && i < bound->child_count &&
                    strcmp(bound->children[i].tree_name, child->tree_name) == 0;
        add_field(walk, child, held ? &bound->children[i] : NULL);
    }
}

static void note_meaning(pq_summary *summary, size_t part, const pq_footer *footer)
{
    const pq_file_meaning *meaning = &footer->file_schema->meaning;
    summary->legacy_calendar |= meaning->legacy_calendar;
    for (size_t i = 0; i < meaning->ignored_count; i++) {
        size_t at = 0;
        while (at < summary->ignored_count &&
               strcmp(summary->ignored[at].words, meaning->ignored[i]) != 0)
            at++;
        if (at == summary->ignored_count && at < PQ_COUNT(summary->ignored))
            summary->ignored[summary->ignored_count++] = (pq_ignored_metadata){
                pq_arena_copy(&summary->arena, pq_bytes_of(meaning->ignored[i])), part};
    }
}

static void note_writer(pq_summary *summary, const pq_footer *footer)
{
    pq_bytes writer = footer->created_by;
    for (size_t i = 0; i < summary->writer_count; i++)
        if (pq_bytes_equal(summary->writers[i], writer))
            return;
    if (writer.size && summary->writer_count < PQ_LISTED_WRITERS)
        summary->writers[summary->writer_count++] = pq_arena_keep(&summary->arena, writer);
}

pq_status pq_summary_add_part(pq_summary *summary, size_t part, const pq_file *file,
                              const pq_deletes *deletes, pq_error *err)
{
    const pq_view_shape *shape = summary->shape;
    if (!file) {
        summary->skipped_files++;
        return PQ_OK;
    }
    part_walk walk = {
        .footer = file->footer,
        .deletes = deletes,
        .first_group = shape->in_row_group ? shape->group : 0,
        .end_group = shape->in_row_group ? shape->group + 1 : file->footer->group_count,
        .arena = &summary->arena,
        .next = summary->columns,
    };
    pq_row_group all = shape->in_row_group ? file->footer->groups[shape->group]
                                           : (pq_row_group){.rows = file->footer->rows};
    uint64_t deleted = pq_deletes_count(deletes, all.first_row, all.first_row + all.rows);
    uint64_t rows = all.rows - deleted;
    summary->deleted_rows += (int64_t)deleted;
    summary->files++;
    summary->groups += (int64_t)(walk.end_group - walk.first_group);
    summary->rows = pq_add_known(summary->rows, (int64_t)rows);
    summary->file_bytes = pq_add_known(summary->file_bytes, (int64_t)file->size);
    note_writer(summary, file->footer);
    pq_encryption_summary_add(&summary->encryption, file->footer->keys, &summary->arena);
    note_meaning(summary, part, file->footer);

    PQ_AUTO_ARENA pq_arena bindings = {0};
    for (size_t i = 0; all.rows && i < shape->column_count; i++) {
        const pq_field *column = shape->columns[i].field;
        PQ_TRY(pq_reach_bind(shape->table, part, file, column, PQ_TO_SHOW, &bindings, &walk.bound,
                             err));
        add_field(&walk, column, walk.bound.binding.field);
    }
    return PQ_OK;
}
