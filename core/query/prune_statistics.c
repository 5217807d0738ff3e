/* Ruling out row groups by the bounds and counts in the footer. */
#include "query/prune_private.h"

#define FINDING(name, words, lack) static const pq_finding name = {PQ_BY_STATISTICS, words, lack}

FINDING(impossible, "ruled out: no value of its type passes", NULL);
FINDING(outside, "ruled out: no wanted value lies between the minimum and the maximum", NULL);
FINDING(counted_out, "ruled out by the count of nulls or NaNs", NULL);
FINDING(overlap, "kept: a wanted value lies between the minimum and the maximum", "a sort order");
FINDING(alone, "kept: it is the only one in its file", "more than one row group");
FINDING(all_wanted, "kept: every value between the minimum and the maximum is wanted", NULL);
FINDING(may_be_counted, "kept: there may be a wanted null or NaN", NULL);
FINDING(missing, "kept: there is no minimum and maximum", "statistics");
FINDING(doubted, "kept: the statistics are not believed", "statistics that can be believed");
FINDING(unsuited, "kept: bounds say nothing of this test", NULL);

static bool may_hold_wanted_null(const pq_test *test, const pq_bounds *bounds)
{
    /* Writers disagree on whether a null struct counts as a null of its fields. */
    bool under_optional = test->field->def > test->field->nullable;
    return pq_test_passes_nulls(test) && (bounds->nulls != 0 || under_optional);
}

static bool may_hold_wanted_nan(const pq_test *test, const pq_bounds *bounds)
{
    if (!pq_type_is_float(&test->field->type) || bounds->nans == 0)
        return false;
    pq_point nan = pq_point_at_rank(pq_infinity_rank(&test->field->type) + 1);
    return pq_set_holds(test->condition.values, nan);
}

static bool holds_only_nulls_and_nans(const pq_bounds *bounds, uint64_t rows)
{
    uint64_t counted = (uint64_t)PQ_MAX(bounds->nulls, 0) + (uint64_t)PQ_MAX(bounds->nans, 0);
    return counted == rows && (!bounds->known || bounds->nans <= 0);
}

static bool may_hold_wanted_value(const pq_test *test, const pq_bounds *bounds)
{
    const pq_type *type = &test->field->type;
    pq_point min = PQ_BOTTOM, max = PQ_TOP;
    if (bounds->known) {
        min = pq_point_of(type, bounds->min);
        max = pq_point_of(type, bounds->max);
    } else if (pq_type_is_float(type)) {
        min = pq_point_at_rank(-pq_infinity_rank(type));
        max = pq_point_at_rank(pq_infinity_rank(type));
    }
    return pq_set_meets(test->condition.values, &min, &max);
}

bool pq_test_may_pass(const pq_test *test, const pq_bounds *bounds, uint64_t rows)
{
    if (may_hold_wanted_null(test, bounds))
        return true;
    if (bounds->nulls == (int64_t)rows)
        return false;
    return may_hold_wanted_nan(test, bounds) ||
           (!holds_only_nulls_and_nans(bounds, rows) && may_hold_wanted_value(test, bounds));
}

bool pq_test_suits_bounds(const pq_test *test)
{
    return !pq_set_is_everything(test->condition.values) ||
           pq_set_is_everything(test->condition.texts);
}

static void note_kept(const pq_pruning *pruning, const pq_probe *probe, const pq_bounds *bounds)
{
    const pq_test *test = probe->test;
    if (pq_test_passes_nulls(test) && bounds->null_doubt)
        pq_probe_note(pruning, probe, &doubted, bounds->null_doubt);
    else if (may_hold_wanted_null(test, bounds) || may_hold_wanted_nan(test, bounds))
        pq_probe_note(pruning, probe, &may_be_counted, NULL);
    else if (pq_set_is_everything(test->condition.values) ||
             !pq_type_is_ordered(&test->field->type))
        pq_probe_note(pruning, probe, &unsuited, NULL);
    else if (bounds->doubt)
        pq_probe_note(pruning, probe, &doubted, bounds->doubt);
    else if (!bounds->known)
        pq_probe_note(pruning, probe, &missing, NULL);
    else
        pq_probe_note(pruning, probe, pruning->file->footer->group_count > 1 ? &overlap : &alone,
                      NULL);
}

static bool wants_every_row(const pq_test *test, const pq_bounds *bounds)
{
    if (!bounds->known || bounds->nulls != 0 || !pq_set_is_everything(test->condition.texts))
        return false;
    pq_point min = pq_point_of(&test->field->type, bounds->min);
    pq_point max = pq_point_of(&test->field->type, bounds->max);
    return pq_set_covers(test->condition.values, &min, &max);
}

/* Gives whether the later levels might rule out any of its rows. */
static bool judge(const pq_pruning *pruning, const pq_probe *probe)
{
    const pq_test *test = probe->test;
    pq_bounds bounds = pq_bounds_of_chunk(&test->trust, &probe->info);
    bool has_values = test->condition.values.count;
    if (wants_every_row(test, &bounds)) {
        pq_probe_note(pruning, probe, &all_wanted, NULL);
        return false;
    }
    if (pq_test_may_pass(test, &bounds, probe->rows))
        note_kept(pruning, probe, &bounds);
    else if (!has_values && !pq_test_passes_nulls(test))
        pq_probe_rule_out(pruning, probe, &impossible);
    else
        pq_probe_rule_out(pruning, probe, has_values && bounds.known ? &outside : &counted_out);
    return pq_probe_is_live(probe);
}

pq_status pq_prune_by_statistics(pq_pruning *pruning, pq_error *err)
{
    (void)err;
    size_t kept = 0;
    for (size_t i = 0; i < pruning->probe_count; i++)
        if (pq_probe_is_live(&pruning->probes[i]) && judge(pruning, &pruning->probes[i]))
            pruning->probes[kept++] = pruning->probes[i];
    pruning->probe_count = kept;
    return PQ_OK;
}
