/* PCRE2's match limit starts again at each place in the text, so it does not bound the work on a
 * long one. It is therefore kept low, and a text that passes it is matched again by a slower copy
 * of the expression, which calls out at every step. That counts all the steps, and can be stopped.
 */
#include "query/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/buffer.h"
#include "text/search.h"

enum { QUICK_STEPS_PER_PLACE = 1000, LEAST_STEPS = 10000000, STEPS_PER_BYTE = 200 };
enum { MOST_STACK_KIB = 8192, STEPS_BETWEEN_CANCEL_CHECKS = 1 << 16, MOST_QUOTED_BYTES = 200 };

struct pq_regex {
    pcre2_code *quick, *counting;
    char *quoted;
};

struct pq_regex_scratch {
    const pq_search *search;
    pcre2_match_data *match;
    pcre2_match_context *quick, *counting;
    pcre2_jit_stack *stack;
    pq_buffer mended;
};

typedef struct {
    uint64_t steps_left;
    const pq_cancel *cancel;
} allowance;

static void destroy(void *object)
{
    pq_regex *regex = object;
    pcre2_code_free(regex->quick);
    pcre2_code_free(regex->counting);
    free(regex->quoted);
}

static pq_status compile(const pq_regex *regex, pq_bytes text, uint32_t options, pcre2_code **out,
                         pq_error *err)
{
    int fault;
    PCRE2_SIZE offset;
    *out = pcre2_compile(text.data, text.size, options | PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C,
                         &fault, &offset, NULL);
    if (*out) {
        /* Where there is no JIT, PCRE2 interprets the expression. */
        pcre2_jit_compile(*out, PCRE2_JIT_COMPLETE);
        return PQ_OK;
    }
    PCRE2_UCHAR words[256];
    pcre2_get_error_message(fault, words, sizeof words);
    return pq_fail(err, PQ_INVALID,
                   "\"%s\" is not a regular expression: %s, at offset %zu; for plain text, use "
                   "contains",
                   regex->quoted, (const char *)words, (size_t)offset);
}

pq_status pq_regex_new(pq_bytes text, pq_regex **out, pq_error *err)
{
    PQ_AUTO pq_regex *regex = pq_shared_new(sizeof *regex, destroy);
    regex->quoted =
        pq_format("%.*s", (int)PQ_MIN(text.size, MOST_QUOTED_BYTES), (const char *)text.data);
    PQ_TRY(compile(regex, text, 0, &regex->quick, err));
    PQ_TRY(compile(regex, text, PCRE2_AUTO_CALLOUT, &regex->counting, err));
    *out = PQ_STEAL(regex);
    return PQ_OK;
}

static pcre2_match_context *new_context(pcre2_jit_stack *stack, uint32_t match_limit)
{
    pcre2_match_context *context = pcre2_match_context_create(NULL);
    if (context) {
        pcre2_jit_stack_assign(context, NULL, stack);
        pcre2_set_heap_limit(context, MOST_STACK_KIB);
        pcre2_set_match_limit(context, match_limit);
    }
    return context;
}

pq_status pq_regex_scratch_new(pq_regex_scratch **out, pq_error *err)
{
    pq_regex_scratch *scratch = pq_alloc(1, sizeof *scratch);
    scratch->search = pq_search_best();
    scratch->match = pcre2_match_data_create(1, NULL);
    scratch->stack = pcre2_jit_stack_create(32 * PQ_KIB, MOST_STACK_KIB * PQ_KIB, NULL);
    scratch->quick = new_context(scratch->stack, QUICK_STEPS_PER_PLACE);
    scratch->counting = new_context(scratch->stack, INT32_MAX);
    if (!scratch->match || !scratch->quick || !scratch->counting) {
        pq_regex_scratch_free(scratch);
        return pq_fail(err, PQ_LIMIT, "there is no memory for a regular expression");
    }
    *out = scratch;
    return PQ_OK;
}

void pq_regex_scratch_free(pq_regex_scratch *scratch)
{
    if (!scratch)
        return;
    pcre2_match_data_free(scratch->match);
    pcre2_match_context_free(scratch->quick);
    pcre2_match_context_free(scratch->counting);
    pcre2_jit_stack_free(scratch->stack);
    pq_buffer_free(&scratch->mended);
    free(scratch);
}

/* What is not UTF-8 becomes U+FFFD, as in JSON, so that PCRE2 need not check. */
static pq_bytes as_utf8(pq_regex_scratch *scratch, pq_bytes text)
{
    if (text.size && scratch->search->is_utf8(text))
        return text;
    scratch->mended.size = 0;
    pq_buffer_room(&scratch->mended, text.size);
    for (pq_bytes one; text.size;) {
        if (!pq_take_utf8(&text, &one))
            one = pq_bytes_of("\uFFFD");
        pq_buffer_add(&scratch->mended, one.data, one.size);
    }
    return pq_buffer_bytes(&scratch->mended);
}

static int count_step(pcre2_callout_block *block, void *context)
{
    (void)block;
    allowance *left = context;
    if (--left->steps_left % STEPS_BETWEEN_CANCEL_CHECKS)
        return 0;
    return !left->steps_left || pq_cancel_requested(left->cancel) ? PCRE2_ERROR_MATCHLIMIT : 0;
}

/* Gives PCRE2's result. */
static int match(const pq_regex *regex, pq_regex_scratch *scratch, pq_bytes text,
                 const pq_cancel *cancel)
{
    int result = pcre2_match(regex->quick, text.data, text.size, 0, PCRE2_NO_UTF_CHECK,
                             scratch->match, scratch->quick);
    if (result != PCRE2_ERROR_MATCHLIMIT || pq_cancel_requested(cancel))
        return result;
    allowance left = {LEAST_STEPS + (uint64_t)STEPS_PER_BYTE * text.size, cancel};
    pcre2_set_callout(scratch->counting, count_step, &left);
    return pcre2_match(regex->counting, text.data, text.size, 0, PCRE2_NO_UTF_CHECK, scratch->match,
                       scratch->counting);
}

static pq_status refuse(const pq_regex *regex, int fault, size_t size, pq_error *err)
{
    PCRE2_UCHAR words[256];
    pcre2_get_error_message(fault, words, sizeof words);
    return pq_fail(err, PQ_LIMIT,
                   "the pattern \"%s\" backtracks too much on a value of %zu bytes (%s); avoid a "
                   "repeat within a repeat, as in (a+)+, or make it possessive, as in (a+)++",
                   regex->quoted, size, (const char *)words);
}

pq_status pq_regex_judge(const pq_regex *regex, pq_regex_scratch *scratch, const pq_bytes *texts,
                         size_t count, const pq_cancel *cancel, uint8_t *verdicts, pq_error *err)
{
    for (size_t i = 0; i < count; i++) {
        int result = match(regex, scratch, as_utf8(scratch, texts[i]), cancel);
        if (result < 0 && result != PCRE2_ERROR_NOMATCH) {
            PQ_TRY(pq_cancel_check(cancel, err));
            return refuse(regex, result, texts[i].size, err);
        }
        verdicts[i] = result >= 0;
    }
    return pq_cancel_check(cancel, err);
}
