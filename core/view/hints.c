#include "view/hints.h"

#include "query/guess.h"
#include "query/predicate.h"
#include "view/count.h"
#include "view/view_private.h"

#define LEAST_LOCAL_BYTES (16 * PQ_MIB)
#define LEAST_REMOTE_BYTES (256 * PQ_KIB)

/* A value and the guesses at it may each take a scan like the caller's own. */
enum { SCANS_ALLOWED = 4, MOST_QUOTED_BYTES = 200 };

typedef struct {
    const pq_view *whole;
    pq_cancel cancel;
    bool is_sure; /* so far */
    pq_hint_visit *visit;
    void *context;
} search;

typedef enum { FOUND, ABSENT, UNKNOWN } finding;

static finding look_for_row(search *self, const char *test)
{
    PQ_AUTO pq_view *view = NULL;
    pq_span span;
    pq_count count;
    pq_error unused;
    if (pq_cancel_requested(&self->cancel) ||
        pq_view_where(self->whole, test, &view, &unused) != PQ_OK ||
        pq_view_span(view, &self->cancel, &span, &unused) != PQ_OK ||
        pq_count_take(view, span, 1, &self->cancel, &count, &unused) != PQ_OK) {
        self->is_sure = false;
        return UNKNOWN;
    }
    pq_array_free(&count.stretches);
    return count.matches ? FOUND : ABSENT;
}

/* Clears each suspect that a row may have, and quotes the others. */
static void find_absent(search *self, const pq_predicate *predicate, pq_typed_values *values,
                        pq_buffer *quoted)
{
    PQ_EACH (value, values) {
        if (!value->is_suspect)
            continue;
        PQ_AUTO_FREE char *test = pq_suspect_test(predicate, value->text);
        value->is_suspect = look_for_row(self, test) == ABSENT;
        if (value->is_suspect && quoted->size < MOST_QUOTED_BYTES)
            pq_buffer_printf(quoted, "%s\"%.*s\"", quoted->size ? " or " : "",
                             PQ_BYTES_ARG(value->text));
    }
}

static void hint_at_test(search *self, const pq_predicate *predicate)
{
    PQ_AUTO_ARRAY pq_typed_values values = {0};
    PQ_AUTO_BUFFER pq_buffer absent = {0};
    if (pq_suspects_find(predicate, &values))
        find_absent(self, predicate, &values, &absent);
    for (size_t number = 0; absent.size && number < PQ_GUESS_COUNT; number++) {
        PQ_AUTO_GUESS pq_guess guess = pq_guess_make(predicate, &values, number);
        if (!guess.reasons.size ||
            (guess.proof.size && look_for_row(self, pq_buffer_text(&guess.proof)) != FOUND))
            continue;
        PQ_AUTO_FREE char *words = pq_format(
            "no value of %s %s %s: %s", predicate->name,
            pq_operator_meaning(pq_operator_tests_text(predicate->op) ? predicate->op : PQ_EQ),
            pq_buffer_text(&absent), pq_buffer_text(&guess.reasons));
        self->visit(self->context, words, pq_buffer_text(&guess.path));
        return;
    }
}

static void hint_at_steps(search *self, const pq_view *view)
{
    if (view->parent)
        hint_at_steps(self, view->parent);
    for (size_t i = 0; view->predicate && i < pq_predicate_field_count(view->predicate); i++)
        hint_at_test(self, pq_predicate_test(view->predicate, i));
}

bool pq_view_has_suspects(const pq_view *view)
{
    for (; view; view = view->parent) {
        for (size_t i = 0; view->predicate && i < pq_predicate_field_count(view->predicate); i++) {
            PQ_AUTO_ARRAY pq_typed_values values = {0};
            if (pq_suspects_find(pq_predicate_test(view->predicate, i), &values))
                return true;
        }
    }
    return false;
}

uint64_t pq_hints_limit_bytes(const pq_view *view, uint64_t spent_bytes)
{
    bool is_far = pq_table_io(view->shape.table).round_trips;
    return (is_far ? LEAST_REMOTE_BYTES : LEAST_LOCAL_BYTES) + SCANS_ALLOWED * spent_bytes;
}

bool pq_view_hints(const pq_view *view, uint64_t limit_bytes, const pq_cancel *cancel,
                   pq_hint_visit *visit, void *context)
{
    _Atomic int64_t bytes_left = (int64_t)PQ_MIN(limit_bytes, INT64_MAX);
    search self = {view, {.parent = cancel, .bytes_left = &bytes_left}, true, visit, context};
    while (self.whole->parent)
        self.whole = self.whole->parent;
    hint_at_steps(&self, view);
    return self.is_sure;
}
