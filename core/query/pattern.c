#include "query/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/array.h"
#include "query/fold.h"
#include "query/substring.h"
#include "text/search.h"

/* What a regular expression may spend on one text. */
enum { LEAST_STEPS = 1000000, STEPS_PER_BYTE = 100, MOST_STACK_KIB = 8192 };

enum { TEXTS_BETWEEN_CANCEL_CHECKS = 16, MOST_QUOTED_BYTES = 200 };

struct pq_pattern {
    pq_pattern_kind kind;
    pq_buffer text; /* folded, if the kind is */
    pcre2_code *regex;
};

struct pq_pattern_scratch {
    pq_substring_find *find;
    const pq_search *search;
    pq_folder folder;
    pq_buffer rewritten; /* texts, folded or mended */
    PQ_ARRAY(pq_bytes) folded;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    pcre2_jit_stack *stack;
};

static void destroy(void *object)
{
    pq_pattern *pattern = object;
    pq_buffer_free(&pattern->text);
    pcre2_code_free(pattern->regex);
}

static pq_bytes quoted(const pq_pattern *pattern)
{
    return (pq_bytes){pattern->text.data, PQ_MIN(pattern->text.size, MOST_QUOTED_BYTES)};
}

static pq_status compile(pq_pattern *pattern, pq_error *err)
{
    int fault;
    PCRE2_SIZE offset;
    pattern->regex = pcre2_compile(pattern->text.data, pattern->text.size,
                                   PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C, &fault, &offset, NULL);
    if (pattern->regex) {
        /* Where there is no JIT, PCRE2 interprets the pattern. */
        pcre2_jit_compile(pattern->regex, PCRE2_JIT_COMPLETE);
        return PQ_OK;
    }
    PCRE2_UCHAR words[256];
    pcre2_get_error_message(fault, words, sizeof words);
    return pq_fail(err, PQ_INVALID,
                   "\"%.*s\" is not a regular expression: %s, at offset %zu; for plain text, use "
                   "contains",
                   PQ_BYTES_ARG(quoted(pattern)), (const char *)words, (size_t)offset);
}

pq_status pq_pattern_new(pq_pattern_kind kind, pq_bytes text, pq_pattern **out, pq_error *err)
{
    PQ_AUTO pq_pattern *pattern = pq_shared_new(sizeof *pattern, destroy);
    pattern->kind = kind;
    pq_buffer_room(&pattern->text, 0);
    pq_buffer_add(&pattern->text, text.data, text.size);
    if (kind == PQ_PATTERN_REGEX)
        PQ_TRY(compile(pattern, err));
    if (kind == PQ_PATTERN_FOLDED_PART) {
        PQ_AUTO_BUFFER pq_buffer typed = pattern->text;
        pq_folder folder = {0};
        pattern->text = (pq_buffer){0};
        pq_fold(&folder, pq_buffer_bytes(&typed), &pattern->text);
        pq_folder_free(&folder);
    }
    *out = PQ_STEAL(pattern);
    return PQ_OK;
}

bool pq_pattern_may_match(const pq_pattern *pattern, const pq_type *type)
{
#define NUMBER "0123456789+-."
#define FLOAT NUMBER "eNaInfityn"
#define TIME NUMBER ":TZtz"
    /* Each has its letters both as written and as folded. */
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
    const char *alphabet = pattern->regex ? NULL : alphabets[type->kind];
    for (size_t i = 0; alphabet && i < pattern->text.size; i++)
        if (!strchr(alphabet, pattern->text.data[i]))
            return false;
    return true;
}

pq_pattern_scratch *pq_pattern_scratch_new(void)
{
    pq_pattern_scratch *scratch = pq_alloc(1, sizeof *scratch);
    scratch->find = pq_substring_best();
    scratch->search = pq_search_best();
    return scratch;
}

void pq_pattern_scratch_free(pq_pattern_scratch *scratch)
{
    if (!scratch)
        return;
    pq_folder_free(&scratch->folder);
    pq_buffer_free(&scratch->rewritten);
    pq_array_free(&scratch->folded);
    pcre2_match_data_free(scratch->match);
    pcre2_match_context_free(scratch->limits);
    pcre2_jit_stack_free(scratch->stack);
    free(scratch);
}

/* The folded texts lie end to end. */
static const pq_bytes *fold_all(pq_pattern_scratch *scratch, const pq_bytes *texts, size_t count)
{
    scratch->rewritten.size = scratch->folded.count = 0;
    pq_bytes *folded = pq_array_extend(&scratch->folded, count);
    for (size_t i = 0; i < count; i++) {
        size_t start = scratch->rewritten.size;
        pq_fold(&scratch->folder, texts[i], &scratch->rewritten);
        folded[i].size = scratch->rewritten.size - start;
    }
    for (size_t i = 0, start = 0; i < count; start += folded[i++].size)
        folded[i].data = scratch->rewritten.data + start;
    return folded;
}

static void judge_ends(pq_bytes end, const pq_bytes *texts, size_t count, uint8_t *verdicts)
{
    for (size_t i = 0; i < count; i++)
        verdicts[i] = !end.size ||
                      (texts[i].size >= end.size &&
                       memcmp(texts[i].data + texts[i].size - end.size, end.data, end.size) == 0);
}

static pq_status prepare_to_match(pq_pattern_scratch *scratch, pq_error *err)
{
    if (!scratch->match) {
        scratch->match = pcre2_match_data_create(1, NULL);
        scratch->limits = pcre2_match_context_create(NULL);
        scratch->stack = pcre2_jit_stack_create(32 * PQ_KIB, MOST_STACK_KIB * PQ_KIB, NULL);
    }
    if (!scratch->match || !scratch->limits)
        return pq_fail(err, PQ_LIMIT, "there is no memory for a regular expression");
    pcre2_jit_stack_assign(scratch->limits, NULL, scratch->stack);
    pcre2_set_heap_limit(scratch->limits, MOST_STACK_KIB);
    return PQ_OK;
}

/* What is not UTF-8 becomes U+FFFD, as in JSON. PCRE2_MATCH_INVALID_UTF would spare this, but
 * before PCRE2 10.43 its JIT lets \D and \W match nothing beyond ASCII. */
static pq_bytes as_utf8(pq_pattern_scratch *scratch, pq_bytes text)
{
    if (text.size && scratch->search->is_utf8(text))
        return text;
    scratch->rewritten.size = 0;
    pq_buffer_room(&scratch->rewritten, text.size);
    for (pq_bytes one; text.size;) {
        if (!pq_take_utf8(&text, &one))
            one = pq_bytes_of("\uFFFD");
        pq_buffer_add(&scratch->rewritten, one.data, one.size);
    }
    return pq_buffer_bytes(&scratch->rewritten);
}

static pq_status refuse_match(const pq_pattern *pattern, int fault, size_t size, pq_error *err)
{
    PCRE2_UCHAR words[256];
    pcre2_get_error_message(fault, words, sizeof words);
    return pq_fail(err, PQ_LIMIT,
                   "the pattern \"%.*s\" backtracks too much on a value of %zu bytes (%s); avoid a "
                   "repeat within a repeat, as in (a+)+, or make it possessive, as in (a+)++",
                   PQ_BYTES_ARG(quoted(pattern)), size, (const char *)words);
}

static pq_status judge_matches(const pq_pattern *pattern, pq_pattern_scratch *scratch,
                               const pq_bytes *texts, size_t count, const pq_cancel *cancel,
                               uint8_t *verdicts, pq_error *err)
{
    PQ_TRY(prepare_to_match(scratch, err));
    for (size_t i = 0; i < count; i++) {
        if (i % TEXTS_BETWEEN_CANCEL_CHECKS == 0)
            PQ_TRY(pq_cancel_check(cancel, err));
        pq_bytes text = as_utf8(scratch, texts[i]);
        uint64_t steps = LEAST_STEPS + (uint64_t)STEPS_PER_BYTE * text.size;
        pcre2_set_match_limit(scratch->limits, (uint32_t)PQ_MIN(steps, INT32_MAX));
        int result = pcre2_match(pattern->regex, text.data, text.size, 0, PCRE2_NO_UTF_CHECK,
                                 scratch->match, scratch->limits);
        if (result < 0 && result != PCRE2_ERROR_NOMATCH)
            return refuse_match(pattern, result, texts[i].size, err);
        verdicts[i] = result >= 0;
    }
    return PQ_OK;
}

pq_status pq_pattern_judge(const pq_pattern *pattern, pq_pattern_scratch *scratch,
                           const pq_bytes *texts, size_t count, const pq_cancel *cancel,
                           uint8_t *verdicts, pq_error *err)
{
    if (pattern->kind == PQ_PATTERN_REGEX)
        return judge_matches(pattern, scratch, texts, count, cancel, verdicts, err);
    if (pattern->kind == PQ_PATTERN_FOLDED_PART)
        texts = fold_all(scratch, texts, count);
    if (pattern->kind == PQ_PATTERN_END)
        judge_ends(pq_buffer_bytes(&pattern->text), texts, count, verdicts);
    else
        pq_substring_judge(scratch->find, pq_buffer_bytes(&pattern->text), texts, count, verdicts);
    return PQ_OK;
}
