/* From the sorted records of each series to its figures. One range holds all of a series, so they
 * cannot depend on where the ranges are cut. */
#include "inspect/profile/moments.h"
#include "inspect/profile/profile.h"
#include "text/cell.h"

enum { KEPT_IN_MEMORY = 32 }; /* this fraction of -o memory, for the figures of all the series */
#define READER_BYTES PQ_MIB

/* A series that is being read. */
typedef struct {
    pq_series *series;
    pq_figures figures;
    pq_buffer values[PQ_QUANTILE_COUNT + PQ_TOP_COUNT];
    uint64_t passed;          /* values so far */
    size_t quantile;          /* the next to come, */
    uint64_t quantile_passed; /* when so many have passed */
    pq_moments moments;
    pq_histogram logarithmic;
    pq_buffer key, value; /* the key whose records are being added up; and scratch */
} reading;

static void free_reading(reading *self)
{
    for (size_t i = 0; i < PQ_COUNT(self->values); i++)
        pq_buffer_free(&self->values[i]);
    pq_buffer_free(&self->key);
    pq_buffer_free(&self->value);
}

static void set(pq_buffer *buffer, pq_bytes bytes)
{
    buffer->size = 0;
    pq_put_bytes(pq_buffer_extend(buffer, bytes.size), bytes, PQ_SLACK);
}

/* Keys that are neighbours in order begin alike, so their ends tell them apart sooner. */
static bool is_same(pq_bytes key, const pq_buffer *before)
{
    size_t tail = key.size - sizeof(uint32_t);
    if (key.size != before->size || (key.size >= sizeof(uint32_t) &&
                                     pq_load32(key.data + tail) != pq_load32(before->data + tail)))
        return false;
    return !memcmp(key.data, before->data, key.size);
}

static void await_quantile(reading *self, size_t quantile)
{
    self->quantile = quantile;
    self->quantile_passed = UINT64_MAX;
    if (self->series->is_ordered && quantile < PQ_QUANTILE_COUNT)
        self->quantile_passed = (uint64_t)(((unsigned __int128)self->series->tally.count *
                                                pq_quantiles[quantile].percent +
                                            99) /
                                           100);
}

static void begin(reading *self, pq_series *series)
{
    const pq_series_tally *tally = &series->tally;
    series->is_ordered &= !tally->has_digests;
    *self = (reading){.series = series};
    await_quantile(self, 0);
    if (series->is_numeric)
        self->moments.type = &series->codec.field->type;
    if (tally->has_places) {
        const pq_type *type = &series->codec.field->type;
        self->figures.histogram = pq_histogram_even(type, tally->least, tally->most);
        self->logarithmic = pq_histogram_logarithmic(type, tally->least, tally->most);
    }
}

/* Values come in order, so of two that are as common, the lesser stays ahead. */
static void add_to_top(reading *self, pq_bytes key, uint64_t count)
{
    pq_figures *figures = &self->figures;
    if (figures->top_count == PQ_TOP_COUNT && count <= figures->top_counts[PQ_TOP_COUNT - 1])
        return;
    figures->top_count += figures->top_count < PQ_TOP_COUNT;
    size_t at = figures->top_count - 1;
    pq_buffer *top = self->values + PQ_QUANTILE_COUNT, spare = top[at];
    for (; at && figures->top_counts[at - 1] < count; at--) {
        figures->top_counts[at] = figures->top_counts[at - 1];
        top[at] = top[at - 1];
    }
    set(&spare, key);
    top[at] = spare;
    figures->top_counts[at] = count;
}

static void add_distinct(reading *self, uint64_t count)
{
    const pq_series *series = self->series;
    size_t prefix_size = series->codec.prefix.size;
    pq_bytes key = {self->key.data + prefix_size, self->key.size - prefix_size};
    self->figures.distinct++;
    add_to_top(self, key, count);
    for (self->passed += count; self->passed >= self->quantile_passed;
         await_quantile(self, self->quantile + 1))
        set(&self->values[self->quantile], key);
    if (!series->is_numeric && !series->tally.has_places)
        return;

    pq_bytes value = pq_key_take_value(&series->codec, &key.data, &self->value);
    if (series->is_numeric)
        pq_moments_add(&self->moments, value, count);
    if (series->tally.has_places) {
        pq_rank place = pq_histogram_place(&series->codec.field->type, value);
        pq_histogram_add(&self->figures.histogram, place, count);
        pq_histogram_add(&self->logarithmic, place, count);
    }
}

static pq_status finish(reading *self, pq_profile *profile, pq_error *err)
{
    pq_series *series = self->series;
    pq_figures *figures = &self->figures;
    if (series->is_numeric)
        figures->mean = pq_moments_mean(&self->moments);
    if (series->is_numeric && self->passed > 1)
        figures->stddev = pq_moments_stddev(&self->moments);
    figures->histogram = pq_histogram_choose(figures->histogram, self->logarithmic);

    PQ_AUTO_BUFFER pq_buffer stored = {0};
    for (size_t i = 0; i < PQ_COUNT(self->values); i++)
        figures->values[i].size = self->values[i].size;
    pq_buffer_add(&stored, figures, sizeof *figures);
    for (size_t i = 0; i < PQ_COUNT(self->values); i++)
        pq_buffer_add(&stored, self->values[i].data, self->values[i].size);
    series->figures_bytes = stored.size;
    const pq_runtime *runtime = pq_table_runtime(pq_view_shape_of(profile->view)->table);
    if (atomic_fetch_add(&profile->figures_bytes, stored.size) + stored.size >
        runtime->settings.memory_bytes / KEPT_IN_MEMORY)
        return pq_scratch_put(profile->scratch, pq_buffer_bytes(&stored), &series->figures_offset,
                              err);
    series->figures = pq_blob_copy(pq_buffer_bytes(&stored));
    return PQ_OK;
}

/* Reads the series of `*record`, and leaves that at the first of the next. */
static pq_status read_series(pq_profile *profile, pq_merge *merge, const pq_record **record,
                             pq_error *err)
{
    const uint8_t *prefix = (*record)->key.data;
    __attribute__((cleanup(free_reading))) reading self = {0};
    begin(&self,
          pq_profile_series(profile, pq_key_take_number(&prefix) % (2 * profile->entries.count)));
    while (*record && self.passed < self.series->tally.count) {
        uint64_t count = 0;
        set(&self.key, (*record)->key);
        do {
            count += (*record)->value.size ? pq_load64((*record)->value.data) : 1;
            PQ_TRY(pq_merge_next(merge, record, err));
        } while (*record && is_same((*record)->key, &self.key));
        add_distinct(&self, count);
    }
    return finish(&self, profile, err);
}

static pq_status read_range(void *context, pq_merge *merge, size_t range, unsigned worker,
                            pq_error *err)
{
    (void)range, (void)worker;
    const pq_record *record;
    PQ_TRY(pq_merge_next(merge, &record, err));
    while (record)
        PQ_TRY(read_series(context, merge, &record, err));
    return PQ_OK;
}

pq_status pq_profile_merge(pq_profile *profile, pq_sorter *sorter, const pq_cancel *cancel,
                           pq_error *err)
{
    pq_merge_reader reader = {.read = read_range, .context = profile, .worker_bytes = READER_BYTES};
    return pq_sorter_merge(sorter, reader, cancel, err);
}

pq_status pq_profile_figures(const pq_profile *profile, const pq_series *series, pq_buffer *storage,
                             pq_figures *out, pq_error *err)
{
    *out = (pq_figures){0};
    if (!series->figures_bytes)
        return PQ_OK;
    storage->size = 0;
    uint8_t *at = pq_buffer_extend(storage, series->figures_bytes);
    if (series->figures)
        memcpy(at, series->figures->data, series->figures_bytes);
    else
        PQ_TRY(pq_scratch_get(profile->scratch, series->figures_offset, series->figures_bytes, at,
                              err));
    memcpy(out, at, sizeof *out);
    at += sizeof *out;
    for (size_t i = 0; i < PQ_COUNT(out->values); at += out->values[i++].size)
        out->values[i].data = at;
    return PQ_OK;
}
