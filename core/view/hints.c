#include "view/hints.h"

#include "parquet/way.h"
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
    PQ_ARRAY(const pq_field *) texts; /* that have been searched for JSON */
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

/* The table's string column that is taken for JSON, to reach a member of `column` or to ask what it
 * has; or NULL. Nothing but its values says that it is JSON. */
static const pq_field *text_taken_for_json(const pq_field *column, bool is_asked)
{
    pq_way way = pq_way_of(column);
    bool is_string = way.end->shape == PQ_SHAPE_LEAF && pq_type_is_text(&way.end->type) &&
                     way.end->type.kind != PQ_KIND_JSON;
    return is_string && (way.member_count || is_asked) ? way.end : NULL;
}

static const pq_field *text_of_test(const pq_predicate *test)
{
    return text_taken_for_json(test->column, test->op == PQ_HAS && pq_predicate_tests_json(test));
}

/* `test` is NULL for a column that is only shown. */
static void hint_at_text(search *self, const pq_field *text, const pq_predicate *test)
{
    PQ_EACH (searched, &self->texts)
        if (*searched == text)
            return;
    pq_array_push(&self->texts, text);
    PQ_AUTO_BUFFER pq_buffer name = {0}, path = {0};
    pq_way_name(&(pq_way){.end = text}, true, &name);
    PQ_AUTO_FREE char *is_json = pq_format("%s:matches:^\\s*[[{]", pq_buffer_text(&name));
    if (look_for_row(self, is_json) != ABSENT)
        return;
    bool is_asked = test && !pq_way_of(test->column).member_count;
    PQ_AUTO_FREE char *words =
        pq_format("no value of %s is a JSON object or array, so %s finds nothing in it",
                  pq_buffer_text(&name), is_asked ? "has" : "a dotted name");
    if (is_asked)
        pq_guess_contains(test, &path);
    self->visit(self->context, words, pq_buffer_text(&path));
}

static size_t test_count(const pq_view *step)
{
    return step->predicate ? pq_predicate_field_count(step->predicate) : 0;
}

/* A step that keeps its parent's columns has none of its own. */
static size_t column_count(const pq_view *step)
{
    return step->parent && step->step == PQ_COLUMNS_STEP ? step->shape.column_count : 0;
}

static void hint_at_steps(search *self, const pq_view *view)
{
    if (view->parent)
        hint_at_steps(self, view->parent);
    for (size_t i = 0; i < test_count(view); i++) {
        const pq_predicate *test = pq_predicate_test(view->predicate, i);
        const pq_field *text = text_of_test(test);
        if (text)
            hint_at_text(self, text, test);
        hint_at_test(self, test);
    }
    for (size_t i = 0; i < column_count(view); i++) {
        const pq_field *text = text_taken_for_json(view->shape.columns[i].field, false);
        if (text)
            hint_at_text(self, text, NULL);
    }
}

bool pq_view_has_suspects(const pq_view *view)
{
    for (; view; view = view->parent) {
        for (size_t i = 0; i < test_count(view); i++) {
            const pq_predicate *test = pq_predicate_test(view->predicate, i);
            PQ_AUTO_ARRAY pq_typed_values values = {0};
            if (text_of_test(test) || pq_suspects_find(test, &values))
                return true;
        }
        for (size_t i = 0; i < column_count(view); i++)
            if (text_taken_for_json(view->shape.columns[i].field, false))
                return true;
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
    search self = {.whole = view,
                   .cancel = {.parent = cancel, .bytes_left = &bytes_left},
                   .is_sure = true,
                   .visit = visit,
                   .context = context};
    while (self.whole->parent)
        self.whole = self.whole->parent;
    hint_at_steps(&self, view);
    pq_array_free(&self.texts);
    return self.is_sure;
}
