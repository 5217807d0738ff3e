#include "tree/mistakes.h"

#include <strings.h>

static const struct {
    const char *meant;
    const char *names[7];
} mistakes[] = {
    {"sort/NAME/ or sort/NAME:desc/",
     {"order", "orderby", "order_by", "order by", "sortby", "sort_by"}},
    {"group/NAME/", {"groupby", "group_by", "group by", "distinct", "value_counts"}},
    {"rows/:N/", {"limit"}},
    {"where/TEST/", {"filter", "and"}},
    {"where/NAME:matches:PATTERN/", {"regex", "regexp"}},
    {"where/NAME:contains:TEXT/ or search/TEXT/", {"like", "grep"}},
};

static const char *meant_by(const char *name)
{
    for (size_t i = 0; i < PQ_COUNT(mistakes); i++)
        for (const char *const *tried = mistakes[i].names; *tried; tried++)
            if (strcasecmp(name, *tried) == 0)
                return mistakes[i].meant;
    return NULL;
}

/* The place has a fault from then on, so this is not asked of the names that follow. */
static pq_status refuse(pq_place *place, const char *name, const pq_cancel *cancel, pq_error *err)
{
    (void)place, (void)cancel;
    return pq_fail(err, PQ_INVALID, "there is no %s/; did you mean %s?", name, meant_by(name));
}

const pq_node_kind *pq_mistake_named(const char *name)
{
    static const pq_node_kind kind = {.traits = PQ_IN_QUERY, .step = refuse, .each = &kind};
    return meant_by(name) ? &kind : NULL;
}
