#include "query/pattern.h"

#include <ctype.h>

#include "base/array.h"
#include "query/caseless.h"
#include "query/regex.h"
#include "query/substring.h"
#include "text/json_scan.h"

#define NUMBER "0123456789+-."
#define FLOAT NUMBER "eNaInfityn"
#define TIME NUMBER ":TZtz"

/* All that the text of some types is made of, with each letter both as written and as folded. */
static const char *const alphabets[PQ_KIND_NULL + 1] = {
    [PQ_KIND_BOOLEAN] = "truefals",
    [PQ_KIND_INT] = NUMBER,
    [PQ_KIND_UINT] = NUMBER,
    [PQ_KIND_INT128] = NUMBER,
    [PQ_KIND_UINT128] = NUMBER,
    [PQ_KIND_DECIMAL] = NUMBER "Ee",
    [PQ_KIND_FLOAT16] = FLOAT,
    [PQ_KIND_FLOAT] = FLOAT,
    [PQ_KIND_DOUBLE] = FLOAT,
    [PQ_KIND_DATE] = TIME,
    [PQ_KIND_TIME] = TIME,
    [PQ_KIND_TIMESTAMP] = TIME,
    [PQ_KIND_INT96] = TIME,
    [PQ_KIND_FIXED] = NUMBER "abcdef",
    [PQ_KIND_UUID] = NUMBER "abcdef",
};

struct pq_pattern {
    pq_pattern_kind kind;
    pq_buffer text; /* folded, if the kind is */
    bool has_letters;
    pq_regex *regex;
};

struct pq_pattern_scratch {
    pq_substring_find *find;
    pq_case_folder folder;
    pq_buffer folded_bytes;
    PQ_ARRAY(pq_bytes) folded;
    pq_buffer unquoted;
    pq_regex_scratch *regex; /* once it is needed */
};

static void destroy(void *object)
{
    pq_pattern *pattern = object;
    pq_buffer_free(&pattern->text);
    pq_release(pattern->regex);
}

static bool folds(const pq_pattern *pattern)
{
    return pattern->kind == PQ_PATTERN_FOLDED_PART || pattern->kind == PQ_PATTERN_SEARCH;
}

pq_status pq_pattern_new(pq_pattern_kind kind, pq_bytes text, pq_pattern **out, pq_error *err)
{
    PQ_AUTO pq_pattern *pattern = pq_shared_new(sizeof *pattern, destroy);
    pattern->kind = kind;
    if (kind == PQ_PATTERN_REGEX) {
        PQ_TRY(pq_regex_new(text, &pattern->regex, err));
    } else if (folds(pattern)) {
        pq_case_folder folder = {0};
        pq_case_fold(&folder, text, &pattern->text);
        pq_case_folder_free(&folder);
    } else {
        pq_buffer_add(&pattern->text, text.data, text.size);
    }
    for (size_t i = 0; i < pattern->text.size; i++)
        pattern->has_letters |= isalpha(pattern->text.data[i]) != 0;
    *out = PQ_STEAL(pattern);
    return PQ_OK;
}

bool pq_pattern_may_match(const pq_pattern *pattern, const pq_type *type)
{
    const char *alphabet = alphabets[type->kind];
    for (size_t i = 0; alphabet && i < pattern->text.size; i++)
        if (!strchr(alphabet, pattern->text.data[i]))
            return false;
    return true;
}

pq_pattern_scratch *pq_pattern_scratch_new(void)
{
    pq_pattern_scratch *scratch = pq_alloc(1, sizeof *scratch);
    scratch->find = pq_substring_best();
    return scratch;
}

void pq_pattern_scratch_free(pq_pattern_scratch *scratch)
{
    pq_case_folder_free(&scratch->folder);
    pq_buffer_free(&scratch->folded_bytes);
    pq_array_free(&scratch->folded);
    pq_buffer_free(&scratch->unquoted);
    pq_regex_scratch_free(scratch->regex);
    free(scratch);
}

/* The folded texts lie end to end. */
static const pq_bytes *fold_all(pq_pattern_scratch *scratch, const pq_bytes *texts, size_t count)
{
    scratch->folded_bytes.size = scratch->folded.count = 0;
    pq_bytes *folded = pq_array_extend(&scratch->folded, count);
    for (size_t i = 0; i < count; i++) {
        size_t start = scratch->folded_bytes.size;
        pq_case_fold(&scratch->folder, texts[i], &scratch->folded_bytes);
        folded[i].size = scratch->folded_bytes.size - start;
    }
    for (size_t i = 0, start = 0; i < count; start += folded[i++].size)
        folded[i].data = scratch->folded_bytes.data + start;
    return folded;
}

static void judge_ends(pq_bytes end, const pq_bytes *texts, size_t count, uint8_t *verdicts)
{
    for (size_t i = 0; i < count; i++)
        verdicts[i] = !end.size ||
                      (texts[i].size >= end.size &&
                       memcmp(texts[i].data + texts[i].size - end.size, end.data, end.size) == 0);
}

/* A string with no escape is a part of the JSON as it stands, so only the others are looked at. */
static bool is_in_escaped_string(pq_bytes needle, pq_pattern_scratch *scratch, pq_bytes json)
{
    if (!json.size || !memchr(json.data, '\\', json.size))
        return false;
    for (pq_bytes string; pq_json_take_escaped(&json, &string);) {
        pq_bytes characters = pq_json_unquote(string, &scratch->unquoted);
        if (scratch->find(*fold_all(scratch, &characters, 1), needle))
            return true;
    }
    return false;
}

pq_status pq_pattern_judge(const pq_pattern *pattern, pq_pattern_scratch *scratch,
                           const pq_type *type, const pq_bytes *texts, size_t count,
                           const pq_cancel *cancel, uint8_t *verdicts, pq_error *err)
{
    if (pattern->regex) {
        if (!scratch->regex)
            PQ_TRY(pq_regex_scratch_new(&scratch->regex, err));
        return pq_regex_judge(pattern->regex, scratch->regex, texts, count, cancel, verdicts, err);
    }
    pq_bytes needle = pq_buffer_bytes(&pattern->text);
    if (pattern->kind == PQ_PATTERN_END) {
        judge_ends(needle, texts, count, verdicts);
        return PQ_OK;
    }
    /* In ASCII, folding changes only letters. */
    bool is_folded = folds(pattern) && (pattern->has_letters || !alphabets[type->kind]);
    pq_substring_judge(scratch->find, needle, is_folded ? fold_all(scratch, texts, count) : texts,
                       count, verdicts);
    if (pattern->kind == PQ_PATTERN_SEARCH && type->kind == PQ_KIND_JSON)
        for (size_t i = 0; i < count; i++)
            verdicts[i] = verdicts[i] || is_in_escaped_string(needle, scratch, texts[i]);
    return PQ_OK;
}
