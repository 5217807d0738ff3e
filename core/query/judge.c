/* An array of values is judged whole, into a byte for each. A dictionary is judged once, and its
 * rows only look their verdicts up. */
#include "query/judge.h"

#include "query/key_ranges.h"
#include "text/cells.h"

enum { TEXTS_AT_ONCE = 1024, TEXT_BYTES_AT_ONCE = 64 * 1024 };

struct pq_judge {
    const pq_criterion *criterion;
    pq_judge_scratch *scratch;
    bool keyed;
    pq_key_ranges ranges; /* if so, the criterion's values */
    const pq_dictionary *dictionary;
    pq_buffer dictionary_verdicts;
};

void pq_judge_scratch_init(pq_judge_scratch *scratch, bool binary_hex)
{
    *scratch = (pq_judge_scratch){.patterns = pq_pattern_scratch_new()};
    pq_workspace_init(&scratch->work, &(pq_text_options){.binary_hex = binary_hex});
}

void pq_judge_scratch_free(pq_judge_scratch *scratch)
{
    pq_workspace_free(&scratch->work);
    pq_pattern_scratch_free(scratch->patterns);
    pq_buffer_free(&scratch->widened);
    pq_buffer_free(&scratch->verdicts);
    pq_buffer_free(&scratch->text_verdicts);
    pq_array_free(&scratch->texts);
}

pq_judge *pq_judge_new(const pq_criterion *criterion, pq_judge_scratch *scratch)
{
    pq_judge *judge = pq_alloc(1, sizeof *judge);
    judge->criterion = criterion;
    judge->scratch = scratch;
    judge->keyed = pq_type_has_keys(criterion->stored);
    if (judge->keyed)
        judge->ranges = pq_key_ranges_of(criterion->stored, criterion->condition.values);
    return judge;
}

void pq_judge_free(pq_judge *judge)
{
    pq_array_free(&judge->ranges);
    pq_buffer_free(&judge->dictionary_verdicts);
    pq_release(judge->dictionary);
    free(judge);
}

/* The last eight bytes, or all of fewer. Keys tend to share their starts. */
static uint64_t ending_of(pq_bytes value)
{
    if (value.size >= 8)
        return pq_load64(value.data + value.size - 8);
    return pq_load64(value.data) & ~(UINT64_MAX << 8 * value.size);
}

static void judge_equal(const pq_type *type, const void *values, size_t count, pq_bytes wanted,
                        uint8_t *restrict verdicts)
{
    uint64_t ending = 0; /* `wanted` has no slack */
    for (size_t i = wanted.size; i-- > wanted.size - PQ_MIN(wanted.size, 8);)
        ending = ending << 8 | wanted.data[i];
    for (size_t i = 0; i < count; i++) {
        pq_bytes value = pq_values_at(type, values, i);
        verdicts[i] = ending_of(value) == ending && pq_bytes_equal(value, wanted);
    }
}

static void judge_values(const pq_judge *judge, const void *values, size_t count, uint8_t *verdicts)
{
    const pq_type *type = judge->criterion->stored;
    pq_set set = judge->criterion->condition.values;
    if (!set.count || pq_set_is_everything(set)) {
        memset(verdicts, set.count != 0, count);
    } else if (judge->keyed) {
        pq_key_ranges_judge(&judge->ranges, type, values, count, verdicts);
    } else if (type->physical == PQ_BOOLEAN) {
        const uint8_t passes[2] = {pq_set_holds(set, pq_point_at_rank(0)),
                                   pq_set_holds(set, pq_point_at_rank(1))};
        for (size_t i = 0; i < count; i++)
            verdicts[i] = passes[((const uint8_t *)values)[i] != 0];
    } else if (set.count == 1 && pq_interval_is_one_string(set.intervals)) {
        judge_equal(type, values, count, set.intervals->first.bytes, verdicts);
    } else {
        for (size_t i = 0; i < count; i++)
            verdicts[i] = pq_set_holds(set, pq_point_of(type, pq_values_at(type, values, i)));
    }
}

/* How many of the values to take next, so that their text stays in the processor's cache. */
static size_t texts_to_take(const pq_type *type, const void *values, size_t count)
{
    size_t taken = 0, most = PQ_MIN(count, TEXTS_AT_ONCE);
    for (size_t bytes = 0; taken < most && bytes < TEXT_BYTES_AT_ONCE; taken++)
        bytes += pq_values_at(type, values, taken).size;
    return taken;
}

/* A string is its own text, and stays in its page. */
static pq_status texts_of(const pq_judge *judge, const void *values, size_t count,
                          const pq_bytes **out, pq_error *err)
{
    const pq_type *stored = judge->criterion->stored, *shown = judge->criterion->shown;
    pq_judge_scratch *scratch = judge->scratch;
    *out = values;
    if (pq_type_is_text(shown))
        return PQ_OK;
    pq_vector vector = {.entries = count, .count = count, .values = values};
    scratch->widened.size = scratch->texts.count = 0;
    if (!pq_type_equal(stored, shown))
        PQ_TRY(pq_vector_widen(&vector, stored, shown, &scratch->widened, err));
    pq_workspace_reset(&scratch->work, UINT32_MAX);
    pq_cell *cells = pq_workspace_array(&scratch->work, count, sizeof *cells);
    PQ_TRY(pq_cells_render(&scratch->work, (pq_values_run){shown, vector.values, count}, PQ_TO_TEXT,
                           false, cells, err));
    pq_bytes *texts = pq_array_extend(&scratch->texts, count);
    for (size_t i = 0; i < count; i++)
        texts[i] = pq_cell_bytes(&cells[i]);
    *out = texts;
    return PQ_OK;
}

/* Clears the verdict on each text that fails. */
static pq_status judge_texts(const pq_judge *judge, const pq_bytes *texts, size_t count,
                             const pq_cancel *cancel, uint8_t *restrict verdicts, pq_error *err)
{
    const pq_condition *condition = &judge->criterion->condition;
    for (size_t i = pq_set_is_everything(condition->texts) ? count : 0; i < count; i++)
        verdicts[i] &= pq_set_holds(condition->texts, pq_point_at_bytes(texts[i]));
    if (!condition->pattern)
        return PQ_OK;
    uint8_t *matches = pq_buffer_room(&judge->scratch->text_verdicts, count);
    PQ_TRY(pq_pattern_judge(condition->pattern, judge->scratch->patterns, judge->criterion->shown,
                            texts, count, cancel, matches, err));
    for (size_t i = 0; i < count; i++)
        verdicts[i] &= matches[i] ^ condition->shuns_pattern;
    return PQ_OK;
}

static pq_status judge_array(const pq_judge *judge, const void *values, size_t count,
                             const pq_cancel *cancel, uint8_t *verdicts, pq_error *err)
{
    const pq_type *type = judge->criterion->stored;
    judge_values(judge, values, count, verdicts);
    if (!pq_condition_needs_text(&judge->criterion->condition))
        return PQ_OK;
    for (size_t done = 0, now; done < count; done += now) {
        const uint8_t *next = (const uint8_t *)values + done * pq_type_stride(type);
        const pq_bytes *texts;
        now = texts_to_take(type, next, count - done);
        PQ_TRY(texts_of(judge, next, now, &texts, err));
        PQ_TRY(judge_texts(judge, texts, now, cancel, verdicts + done, err));
    }
    return PQ_OK;
}

pq_status pq_judge_run(pq_judge *judge, const pq_vector *vector, const pq_cancel *cancel,
                       const uint8_t **out, pq_error *err)
{
    uint8_t *verdicts = pq_buffer_room(&judge->scratch->verdicts, vector->count);
    *out = verdicts;
    if (!judge->criterion->condition.values.count || !vector->count) {
        memset(verdicts, 0, vector->count);
        return PQ_OK;
    }
    if (!vector->indices)
        return judge_array(judge, vector->values, vector->count, cancel, verdicts, err);

    const pq_dictionary *dictionary = vector->dictionary;
    if (judge->dictionary != dictionary) {
        pq_release(PQ_STEAL(judge->dictionary));
        PQ_TRY(judge_array(judge, dictionary->values, dictionary->count, cancel,
                           pq_buffer_room(&judge->dictionary_verdicts, dictionary->count), err));
        judge->dictionary = pq_retain(dictionary);
    }
    const uint8_t *of_entry = judge->dictionary_verdicts.data;
    const uint32_t *indices = vector->indices;
    size_t count = vector->count;
    PQ_UNROLLED
    for (size_t i = 0; i < count; i++)
        verdicts[i] = of_entry[indices[i]];
    return PQ_OK;
}
