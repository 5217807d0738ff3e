/* From batches to the records of each series. */
#include "inspect/profile/measure.h"
#include "inspect/profile/profile.h"
#include "sort/combiner.h"
#include "sort/key_value.h"
#include "text/rows.h"

/* Looking for a key's record is worth it if one in four finds one. It is tried on so many keys, and
 * if it fails, many times as many then go straight to the sorter. */
enum { TRIAL_KEYS = 16 * 1024, FOUND_IS_ONE_IN = 4, KEYS_BETWEEN_TRIALS = 32 * TRIAL_KEYS };
#define WORKER_BYTES (2 * PQ_MIB)

/* What one worker knows of one series. */
typedef struct {
    pq_series_tally tally;
    uint32_t tried, found;
    int64_t keys_to_trial;
} watch;

typedef struct {
    const pq_profile *profile;
    pq_lane *lane;
    watch *watches;
    uint64_t rows;
    pq_keys keys;
    PQ_ARRAY(uint8_t *) places;
    pq_lengths lengths, spread; /* the second holds 0, 1, 2... */
    PQ_ARRAY(uint32_t) indices, counts, present;
    PQ_ARRAY(pq_vector) vectors;
    pq_buffer text;
    pq_arena digests; /* of one column of one batch */
} worker;

#define resize(array, size) ((array)->count = 0, pq_array_extend(array, size))

/* Values with no nulls, and how many times each came. */
typedef struct {
    pq_vector vector;
    const uint32_t *weights; /* NULL for once */
} weighted;

static pq_status add_singly(worker *w, pq_error *err)
{
    for (size_t i = 0; i < pq_keys_count(&w->keys); i++) {
        uint8_t *unused;
        PQ_TRY(pq_lane_add(w->lane, pq_keys_at(&w->keys, i), 0, &unused, err));
    }
    return PQ_OK;
}

/* Adds the worker's keys, of which none is a null's. */
static pq_status add_keys(worker *w, size_t number, const uint32_t *weights, pq_error *err)
{
    watch *self = &w->watches[number];
    size_t count = pq_keys_count(&w->keys);
    if (!weights && self->keys_to_trial > 0) {
        self->keys_to_trial -= (int64_t)count;
        self->tally.count += count;
        return add_singly(w, err);
    }
    uint8_t **places = resize(&w->places, count);
    PQ_TRY(pq_lane_find(w->lane, &w->keys, sizeof(uint64_t), places, err));
    for (size_t i = 0; i < count; i++) {
        uint64_t before = pq_load64(places[i]), more = weights ? weights[i] : 1;
        memcpy(places[i], &(uint64_t){before + more}, sizeof before);
        self->found += before > 0;
        self->tally.count += more;
    }
    self->tried += (uint32_t)count;
    if (self->tried >= TRIAL_KEYS) {
        self->keys_to_trial = self->found * FOUND_IS_ONE_IN < self->tried ? KEYS_BETWEEN_TRIALS : 0;
        self->tried = self->found = 0;
    }
    return PQ_OK;
}

/* Where a vector's indices choose from few entries, each entry is taken once. */
static weighted count_entries(worker *w, pq_vector vector, size_t entries)
{
    if (!vector.indices || entries > vector.count)
        return (weighted){vector, NULL};
    uint32_t *counts = memset(resize(&w->counts, entries), 0, entries * sizeof *counts);
    uint32_t *present = resize(&w->present, entries);
    for (size_t i = 0; i < vector.count; i++)
        counts[vector.indices[i]]++;
    size_t kept = 0;
    for (uint32_t entry = 0; entry < entries; entry++) {
        present[kept] = entry;
        counts[kept] = counts[entry];
        kept += counts[entry] > 0;
    }
    vector.indices = present;
    vector.entries = vector.count = kept;
    return (weighted){vector, counts};
}

/* False if it is far. */
static bool note_place(pq_series_tally *tally, pq_rank place)
{
    if (place <= -PQ_FAR_PLACE || place >= PQ_FAR_PLACE)
        return false;
    tally->least = tally->has_places ? PQ_MIN(tally->least, place) : place;
    tally->most = tally->has_places ? PQ_MAX(tally->most, place) : place;
    tally->has_places = true;
    return true;
}

/* Only a batch's least and greatest values need places, unless one of those is far. */
static void note_places(pq_series_tally *tally, const pq_type *type, const pq_vector *vector)
{
    pq_number_form form;
    if (pq_number_form_of(type, false, &form)) {
        uint64_t least = UINT64_MAX, most = 0;
        size_t ends[2] = {0};
        for (size_t i = 0; i < vector->count; i++) {
            uint64_t key = pq_number_key(&form, pq_load64(pq_vector_value(vector, type, i).data));
            ends[0] = key < least ? i : ends[0];
            ends[1] = key > most ? i : ends[1];
            least = PQ_MIN(least, key);
            most = PQ_MAX(most, key);
        }
        if (note_place(tally, pq_histogram_place(type, pq_vector_value(vector, type, ends[0]))) &&
            note_place(tally, pq_histogram_place(type, pq_vector_value(vector, type, ends[1]))))
            return;
    }
    for (size_t i = 0; i < vector->count; i++)
        note_place(tally, pq_histogram_place(type, pq_vector_value(vector, type, i)));
}

static pq_status add_values(worker *w, size_t number, weighted values, pq_error *err)
{
    const pq_series *series = pq_profile_series(w->profile, number);
    const pq_type *type = &series->codec.field->type;
    pq_series_tally *tally = &w->watches[number].tally;
    pq_vector *vector = &values.vector;
    tally->has_digests |= !series->codec.ranking && pq_vector_digest(vector, type, &w->digests);
    PQ_TRY(pq_keys_encode(&series->codec, vector, vector->count, &w->keys, err));
    if (series->has_histogram)
        note_places(tally, type, vector);
    return add_keys(w, number, values.weights, err);
}

/* Adds the worker's lengths. Most are short, and are counted like a dictionary's entries. */
static pq_status add_lengths(worker *w, size_t number, const uint32_t *weights, pq_error *err)
{
    size_t count = w->lengths.count, longest = 0;
    weighted lengths = {{.entries = count, .count = count, .values = w->lengths.items}, weights};
    PQ_EACH (length, &w->lengths)
        longest = PQ_MAX(longest, (size_t)*length);
    if (!weights && longest < count) {
        uint32_t *indices = resize(&w->indices, count);
        for (size_t i = 0; i < count; i++)
            indices[i] = (uint32_t)w->lengths.items[i];
        while (w->spread.count <= longest)
            pq_array_push(&w->spread, (int64_t)w->spread.count);
        lengths.vector.values = w->spread.items;
        lengths.vector.indices = indices;
        lengths = count_entries(w, lengths.vector, longest + 1);
    }
    return count ? add_values(w, number, lengths, err) : PQ_OK;
}

static pq_status add_leaf(worker *w, size_t number, bool has_lengths, pq_vector vector,
                          pq_error *err)
{
    static const uint8_t booleans[2 + PQ_SLACK] = {false, true};
    const pq_type *type = &pq_profile_series(w->profile, number)->codec.field->type;
    if (!vector.count)
        return PQ_OK;
    vector.entries = vector.count;
    vector.def = NULL;
    size_t entries = vector.dictionary ? vector.dictionary->count : SIZE_MAX;
    if (type->physical == PQ_BOOLEAN && !vector.indices) {
        uint32_t *indices = resize(&w->indices, vector.count);
        for (size_t i = 0; i < vector.count; i++)
            indices[i] = ((const uint8_t *)vector.values)[i] != 0;
        vector.values = booleans;
        vector.indices = indices;
        entries = 2;
    }
    weighted values = count_entries(w, vector, entries);
    PQ_TRY(add_values(w, number, values, err));
    if (!has_lengths)
        return PQ_OK;
    pq_measure_texts(&values.vector, &w->lengths);
    return add_lengths(w, number + 1, values.weights, err);
}

static void drop_null_keys(pq_keys *keys, size_t prefix_size)
{
    size_t count = pq_keys_count(keys), *starts = keys->starts.items, kept = 0, size = 0;
    for (size_t i = 0; i < count; i++) {
        pq_bytes key = pq_keys_at(keys, i);
        if (key.data[prefix_size] == PQ_KEY_OF_NULL)
            continue;
        memmove(keys->bytes.data + size, key.data, key.size);
        starts[kept++] = size;
        size += key.size;
    }
    starts[kept] = keys->bytes.size = size;
    keys->starts.count = kept + 1;
}

static pq_status add_nested(worker *w, size_t number, const pq_fold_batch *batch, pq_error *err)
{
    const pq_key_codec *codec = &pq_profile_series(w->profile, number)->codec;
    pq_vector *vectors = resize(&w->vectors, codec->field->leaf_count);
    for (uint32_t i = 0; i < codec->field->leaf_count; i++) {
        uint32_t leaf = codec->field->first_leaf + i;
        vectors[i] = batch->vectors[leaf];
        w->watches[number].tally.has_digests |= pq_vector_digest(
            &vectors[i], &w->profile->schema.schema.leaves[leaf]->type, &w->digests);
    }
    PQ_TRY(pq_keys_encode(codec, vectors, batch->batch->rows, &w->keys, err));
    drop_null_keys(&w->keys, codec->prefix.size);
    return add_keys(w, number, NULL, err);
}

/* A key is the cell's text in JSON lines, which holds no zero and no newline. */
static pq_status add_as_json(worker *w, size_t number, const pq_batch_column *column, size_t rows,
                             pq_error *err)
{
    const pq_settings *settings =
        &pq_table_runtime(pq_view_shape_of(w->profile->view)->table)->settings;
    const pq_bytes no_label = pq_bytes_of("");
    pq_renderer *renderer =
        pq_renderer_new(PQ_JSONL, &(pq_text_options){.binary_hex = settings->binary_hex}, &no_label,
                        1, settings->max_page_bytes);
    pq_batch batch = {.rows = rows, .column_count = 1, .columns = column};
    w->text.size = 0;
    size_t written;
    pq_status status = pq_renderer_write(renderer, &batch, SIZE_MAX, &w->text, &written, err);
    pq_renderer_free(renderer);
    PQ_TRY(status);

    pq_bytes prefix = pq_profile_series(w->profile, number)->codec.prefix;
    pq_keys_clear(&w->keys);
    for (const uint8_t *line = w->text.data, *end; rows--; line = end + 1) {
        end = rawmemchr(line, '\n');
        pq_bytes json = {line + strlen("{\"\":"), (size_t)(end - line) - strlen("{\"\":}")};
        if (pq_bytes_is(json, "null"))
            continue;
        pq_buffer_add(&w->keys.bytes, prefix.data, prefix.size);
        pq_buffer_add(&w->keys.bytes, json.data, json.size);
        pq_keys_end_key(&w->keys);
    }
    return add_keys(w, number, NULL, err);
}

static pq_status add_entry(worker *w, size_t index, const pq_fold_batch *batch, pq_error *err)
{
    const pq_profile_entry *entry = &w->profile->entries.items[index];
    const pq_batch_column *column = &batch->batch->columns[entry->column];
    const pq_field *field = entry->values.codec.field;
    pq_arena_free(&w->digests);
    if (field && field->shape == PQ_SHAPE_LEAF)
        return add_leaf(w, 2 * index, entry->has_lengths, batch->vectors[field->first_leaf], err);
    PQ_TRY(field ? add_nested(w, 2 * index, batch, err)
                 : add_as_json(w, 2 * index, column, batch->batch->rows, err));
    if (!entry->has_lengths)
        return PQ_OK;
    pq_measure_lists(column, &w->lengths);
    return add_lengths(w, 2 * index + 1, NULL, err);
}

static pq_status visit(void *context, const pq_fold_batch *batch, pq_error *err)
{
    worker *w = ((worker **)context)[batch->worker];
    if (!w->watches)
        w->watches = pq_alloc(2 * w->profile->entries.count, sizeof *w->watches);
    w->lane = batch->lane;
    w->rows += batch->batch->rows;
    for (size_t i = 0; i < w->profile->entries.count; i++)
        PQ_TRY(add_entry(w, i, batch, err));
    return PQ_OK;
}

static void collect(pq_profile *profile, const worker *w)
{
    profile->rows += w->rows;
    for (size_t number = 0; w->watches && number < 2 * profile->entries.count; number++) {
        pq_series_tally *all = &pq_profile_series(profile, number)->tally;
        const pq_series_tally *own = &w->watches[number].tally;
        all->count += own->count;
        all->has_digests |= own->has_digests;
        if (own->has_places) {
            note_place(all, own->least);
            note_place(all, own->most);
        }
    }
}

static void free_worker(worker *w)
{
    free(w->watches);
    pq_keys_free(&w->keys);
    pq_array_free(&w->places);
    pq_array_free(&w->lengths);
    pq_array_free(&w->spread);
    pq_array_free(&w->indices);
    pq_array_free(&w->counts);
    pq_array_free(&w->present);
    pq_array_free(&w->vectors);
    pq_buffer_free(&w->text);
    pq_arena_free(&w->digests);
    free(w);
}

pq_status pq_profile_scan(pq_profile *profile, pq_sorter *sorter, const pq_cancel *cancel,
                          pq_error *err)
{
    unsigned threads = pq_sorter_options_of(sorter)->runtime->settings.threads;
    PQ_AUTO_FREE worker **workers = (worker **)pq_alloc(threads, sizeof(worker *));
    for (unsigned i = 0; i < threads; i++) {
        workers[i] = pq_alloc(1, sizeof(worker) + PQ_SLACK); /* in cache lines of its own */
        workers[i]->profile = profile;
    }
    pq_fold fold = {.schema = &profile->schema,
                    .sorter = sorter,
                    .visit = visit,
                    .context = (void *)workers,
                    .worker_bytes = WORKER_BYTES + 2 * profile->entries.count * sizeof(watch)};
    pq_status status = pq_view_fold(profile->scanned, fold, cancel, err);
    for (unsigned i = 0; i < threads; i++) {
        collect(profile, workers[i]);
        free_worker(workers[i]);
    }
    return status;
}
