/* Running a plan: its lookups in turn, and then its finish. */
#include "query/reach_private.h"

struct pq_reacher {
    const pq_reach_plan *plan;
    pq_vector *vectors;      /* the inputs, as the lookups so far have left them */
    pq_vector_store *stores; /* two for each, which are written in turn */
    pq_pair_choices choices;
    pq_extractor *extractor;
    size_t store_count;
};

void pq_vector_store_free(pq_vector_store *store)
{
    pq_buffer_free(&store->def);
    pq_buffer_free(&store->rep);
    pq_buffer_free(&store->values);
}

pq_reacher *pq_reacher_new(const pq_reach_plan *plan)
{
    pq_reacher *self = pq_alloc(1, sizeof *self);
    self->plan = plan;
    self->vectors = pq_alloc(plan->input_count, sizeof *self->vectors);
    self->store_count = 2 * plan->input_count;
    self->stores = pq_alloc(self->store_count, sizeof *self->stores);
    self->extractor = plan->document ? pq_extractor_new(plan) : NULL;
    return self;
}

void pq_reacher_free(pq_reacher *reacher)
{
    if (!reacher)
        return;
    for (size_t i = 0; i < reacher->store_count; i++)
        pq_vector_store_free(&reacher->stores[i]);
    if (reacher->extractor)
        pq_extractor_free(reacher->extractor);
    pq_array_free(&reacher->choices);
    free(reacher->stores);
    free(reacher->vectors);
    free(reacher);
}

static pq_vector_store *store_for(const pq_reacher *self, size_t input, size_t turn)
{
    return &self->stores[2 * input + turn % 2];
}

static pq_status look_up(pq_reacher *self, size_t turn, pq_error *err)
{
    const pq_reach_plan *plan = self->plan;
    const pq_lookup *lookup = &plan->lookups[turn];
    pq_lookup_choose(lookup, &plan->inputs[turn], &self->vectors[turn], &self->choices);
    for (size_t i = turn + 1; i < plan->input_count; i++)
        PQ_TRY(pq_lookup_narrow(lookup, &self->choices, &plan->inputs[i],
                                plan->inputs[i].field->rep > turn + 1, &self->vectors[i],
                                store_for(self, i, turn), err));
    return PQ_OK;
}

/* A null for each entry of the innermost list that `guide` lies in. */
static pq_vector nulls_like(const pq_reach_plan *plan, const pq_vector *guide,
                            pq_vector_store *store)
{
    uint8_t *def = pq_buffer_room(&store->def, guide->entries);
    uint8_t *rep = pq_buffer_room(&store->rep, guide->entries);
    size_t entries = 0;
    for (size_t i = 0; i < guide->entries; i++) {
        def[entries] = guide->def ? PQ_MIN(guide->def[i], plan->def) : plan->def;
        rep[entries] = guide->rep[i];
        entries += guide->rep[i] <= plan->rep;
    }
    return (pq_vector){
        .entries = entries, .def = def, .rep = rep, .values = pq_buffer_room(&store->values, 0)};
}

static pq_status run(pq_reacher *self, size_t rows, pq_vector *out, pq_error *err)
{
    const pq_reach_plan *plan = self->plan;
    size_t first = plan->lookup_count;
    for (size_t turn = 0; turn < first; turn++)
        PQ_TRY(look_up(self, turn, err));
    if (self->extractor)
        return pq_extractor_run(self->extractor, &self->vectors[first], rows, out, err);
    if (plan->finish == PQ_FINISH_AS_NULLS)
        *out = nulls_like(plan, &self->vectors[first], store_for(self, first, first));
    else
        memcpy(out, &self->vectors[first], (plan->input_count - first) * sizeof *out);
    return PQ_OK;
}

pq_status pq_reacher_run(pq_reacher *reacher, const pq_vector *inputs, size_t rows, pq_vector *out,
                         pq_error *err)
{
    memcpy(reacher->vectors, inputs, reacher->plan->input_count * sizeof *inputs);
    if (run(reacher, rows, out, err) != PQ_OK)
        return pq_fail_at(err, "column %s", reacher->plan->name);
    return PQ_OK;
}
