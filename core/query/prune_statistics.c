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

static bool may_hold_wanted_null(const pq_probe *probe, const pq_bounds *bounds)
{
    /* Writers disagree on whether a null struct counts as a null of its fields. */
    bool under_optional = probe->leaf->def > probe->leaf->nullable;
    return pq_condition_passes_nulls(probe->condition) && (bounds->nulls != 0 || under_optional);
}

static bool may_hold_wanted_nan(const pq_probe *probe, const pq_bounds *bounds)
{
    if (!pq_type_is_float(&probe->leaf->type) || bounds->nans == 0)
        return false;
    pq_point nan = pq_point_at_rank(pq_infinity_rank(&probe->leaf->type) + 1);
    return pq_set_holds(probe->condition->values, nan);
}

static bool holds_only_nulls_and_nans(const pq_bounds *bounds, int64_t entries)
{
    uint64_t counted = (uint64_t)PQ_MAX(bounds->nulls, 0) + (uint64_t)PQ_MAX(bounds->nans, 0);
    return counted == (uint64_t)entries && (!bounds->known || bounds->nans <= 0);
}

static bool may_hold_wanted_value(const pq_probe *probe, const pq_bounds *bounds)
{
    const pq_type *type = &probe->leaf->type;
    pq_point min = PQ_BOTTOM, max = PQ_TOP;
    if (bounds->known) {
        min = pq_point_of(type, bounds->min);
        max = pq_point_of(type, bounds->max);
    } else if (pq_type_is_float(type)) {
        min = pq_point_at_rank(-pq_infinity_rank(type));
        max = pq_point_at_rank(pq_infinity_rank(type));
    }
    return pq_set_meets(probe->condition->values, &min, &max);
}

bool pq_probe_may_pass(const pq_probe *probe, const pq_bounds *bounds, int64_t entries)
{
    if (may_hold_wanted_null(probe, bounds))
        return true;
    if (bounds->nulls == entries)
        return false;
    return may_hold_wanted_nan(probe, bounds) ||
           (!holds_only_nulls_and_nans(bounds, entries) && may_hold_wanted_value(probe, bounds));
}

bool pq_probe_suits_bounds(const pq_probe *probe)
{
    return !pq_set_is_everything(probe->condition->values) ||
           !pq_condition_needs_text(probe->condition);
}

static void note_kept(const pq_pruning *pruning, const pq_probe *probe, const pq_bounds *bounds)
{
    if (pq_condition_passes_nulls(probe->condition) && bounds->null_doubt)
        pq_probe_note(pruning, probe, &doubted, bounds->null_doubt);
    else if (may_hold_wanted_null(probe, bounds) || may_hold_wanted_nan(probe, bounds))
        pq_probe_note(pruning, probe, &may_be_counted, NULL);
    else if (pq_set_is_everything(probe->condition->values) ||
             !pq_type_is_ordered(&probe->leaf->type))
        pq_probe_note(pruning, probe, &unsuited, NULL);
    else if (bounds->doubt)
        pq_probe_note(pruning, probe, &doubted, bounds->doubt);
    else if (!bounds->known)
        pq_probe_note(pruning, probe, &missing, NULL);
    else
        pq_probe_note(pruning, probe, pruning->file->footer->group_count > 1 ? &overlap : &alone,
                      NULL);
}

static bool wants_every_row(const pq_probe *probe, const pq_bounds *bounds)
{
    if (!bounds->known || bounds->nulls != 0 || pq_condition_needs_text(probe->condition))
        return false;
    pq_point min = pq_point_of(&probe->leaf->type, bounds->min);
    pq_point max = pq_point_of(&probe->leaf->type, bounds->max);
    return pq_set_covers(probe->condition->values, &min, &max);
}

static void judge(const pq_pruning *pruning, pq_probe *probe)
{
    pq_bounds bounds = pq_bounds_of_chunk(&probe->test->trust, &probe->info);
    bool has_values = probe->condition->values.count;
    if (wants_every_row(probe, &bounds)) {
        pq_probe_note(pruning, probe, &all_wanted, NULL);
        probe->is_settled = true;
        return;
    }
    if (pq_probe_may_pass(probe, &bounds, probe->info.values))
        note_kept(pruning, probe, &bounds);
    else if (!has_values && !pq_condition_passes_nulls(probe->condition))
        pq_probe_rule_out(pruning, probe, &impossible);
    else
        pq_probe_rule_out(pruning, probe, has_values && bounds.known ? &outside : &counted_out);
}

pq_status pq_prune_by_statistics(pq_pruning *pruning, pq_error *err)
{
    (void)err;
    for (size_t i = 0; i < pruning->probe_count; i++)
        if (pq_probe_is_live(&pruning->probes[i]))
            judge(pruning, &pruning->probes[i]);
    return PQ_OK;
}
