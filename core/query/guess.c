/* A guess rewrites the test: it mends each suspect value, and notes each habit that it finds. So a
 * value is suspect if mending it finds any. */
#include "query/guess.h"

#include <utf8proc.h>

#include "base/ascii.h"
#include "query/habits.h"
#include "query/labels.h"
#include "query/typed.h"

/* A longer value was not typed, and FUSE takes no longer name. */
enum { MOST_BYTES = 1024 };

typedef enum { EQUALS, QUOTES, BRACKETS, SPACES, LIST, COMMA, WILDCARD, AND, OR, FORM } habit;

static const char *const reasons[] = {
    [EQUALS] = "a test has one =, not two",
    [QUOTES] = "quotes are part of a value",
    [BRACKETS] = "brackets are part of a value",
    [SPACES] = "spaces are part of a value",
    [LIST] = "only in takes several values, with commas between them",
    [COMMA] = "a comma in a value of in is written %2C",
    [WILDCARD] = "there are no wildcards: use prefix, suffix or contains, or matches for a pattern",
    [AND] = "there is no AND: for a second test, go on with /where/ again",
    [OR] = "OR is not a word: in takes several values, and /or/ another test",
    [FORM] = "the rows have the same text in another Unicode form (NFC or NFD)",
};

typedef struct {
    bool keeps_commas;      /* they are part of a value */
    utf8proc_option_t form; /* into which to put the values, or 0 */
} reading;

static const reading readings[PQ_GUESS_COUNT] = {
    {.keeps_commas = true},
    {.keeps_commas = true, .form = UTF8PROC_COMPOSE},
    {.keeps_commas = true, .form = UTF8PROC_DECOMPOSE},
    {.form = UTF8PROC_COMPOSE},
    {.form = UTF8PROC_DECOMPOSE},
    {0},
};

typedef struct {
    const pq_table *table;
    reading reading;
    pq_guess guess;
    unsigned habits; /* a bit for each that was found */
    bool has_no_path;
    bool has_or, has_and; /* between the tests of the path */

    /* The test that is being written. */
    const pq_field *column;
    pq_operator op;
    PQ_ARRAY(pq_bytes) values;
    pq_arena arena;
} rewriter;

static bool is_equality(pq_operator op)
{
    return op == PQ_IS || op == PQ_EQ || op == PQ_IN;
}

static pq_bytes between(const uint8_t *start, const uint8_t *end)
{
    return (pq_bytes){start, (size_t)(end - start)};
}

static bool note(rewriter *self, habit which, bool is_found)
{
    self->habits |= (unsigned)is_found << which;
    return is_found;
}

/* Escapes the ASCII in `special`, and whatever could not be copied from a terminal. */
static void add_escaped(pq_buffer *out, pq_bytes text, const char *special)
{
    for (pq_bytes taken = text; text.size;) {
        utf8proc_int32_t code;
        utf8proc_ssize_t size = utf8proc_iterate(text.data, (utf8proc_ssize_t)text.size, &code);
        bool is_plain = size > 0 && !pq_is_control(code) && !(size == 1 && strchr(special, code));
        pq_take(&text, is_plain ? (size_t)size : 1, &taken);
        if (is_plain)
            pq_buffer_add(out, taken.data, taken.size);
        else
            pq_buffer_printf(out, "%%%02X", taken.data[0]);
    }
}

/* The new form is written in escapes, since it looks just like the old. */
static bool change_form(rewriter *self, pq_bytes *value)
{
    if (!self->reading.form || pq_operator_orders(self->op) || self->op == PQ_ICONTAINS)
        return false;
    PQ_AUTO_BUFFER pq_buffer old = {0}, escaped = {0};
    pq_bytes_percent_decode(*value, &old);
    PQ_AUTO_FREE uint8_t *changed = NULL;
    utf8proc_ssize_t size =
        utf8proc_map(old.data, (utf8proc_ssize_t)old.size, &changed, self->reading.form);
    if (size < 0 || pq_bytes_equal(pq_buffer_bytes(&old), (pq_bytes){changed, (size_t)size}))
        return false;
    for (const uint8_t *at = changed; at < changed + size; at++)
        pq_buffer_printf(&escaped, *at >= 0x80 || *at == '%' ? "%%%02X" : "%c", *at);
    *value = pq_bytes_of(pq_arena_copy(&self->arena, pq_buffer_bytes(&escaped)));
    return true;
}

static void mend_wildcards(rewriter *self, pq_bytes *value, bool is_piece)
{
    bool open_end = pq_strip_last_wildcard(value), open_start = pq_strip_first_wildcard(value);
    bool has_more = value->size && memchr(value->data, '*', value->size);
    if (!note(self, WILDCARD, open_start || open_end || has_more))
        return;
    self->has_no_path |= is_piece || self->op == PQ_NE || has_more;
    open_start |= self->op >= PQ_SUFFIX;
    open_end |= self->op == PQ_PREFIX || self->op >= PQ_CONTAINS;
    if (!value->size)
        self->op = PQ_NOT_NULL;
    else if (self->op != PQ_ICONTAINS)
        self->op = !open_start ? PQ_PREFIX : open_end ? PQ_CONTAINS : PQ_SUFFIX;
}

static void add_to_proof(rewriter *self, pq_bytes value)
{
    pq_buffer *proof = &self->guess.proof;
    if (proof->size) {
        pq_buffer_add_byte(proof, ',');
    } else {
        pq_field_tree_path(self->column, proof);
        pq_buffer_add_text(
            proof, pq_operator_spelling(pq_operator_tests_text(self->op) ? self->op : PQ_IN));
    }
    add_escaped(proof, value, ",/");
}

static void add_value(rewriter *self, pq_bytes value, bool is_piece)
{
    note(self, SPACES, pq_strip_spaces(&value));
    if (is_piece && note(self, BRACKETS, pq_strip_brackets(&value, true)))
        pq_strip_spaces(&value);
    note(self, QUOTES, pq_strip_quotes(&value, is_piece));
    if (!pq_operator_orders(self->op))
        mend_wildcards(self, &value, is_piece);

    /* A reading needs proof of each value that it alone makes. */
    pq_bytes list = value, first;
    bool needs_proof = !self->reading.keeps_commas || pq_take_alternative(&list, &first);
    if (self->reading.form)
        needs_proof &= note(self, FORM, change_form(self, &value));
    if (needs_proof && (self->reading.form || self->reading.keeps_commas))
        add_to_proof(self, value);
    pq_array_push(&self->values, value);
}

static void add_values(rewriter *self, pq_bytes text)
{
    while (self->op == PQ_IS && note(self, EQUALS, pq_typed_take(&text, "=")))
        continue;
    note(self, SPACES, pq_strip_spaces(&text));
    bool is_json = pq_bytes_starts(text, "{\"") && memchr(text.data, ':', text.size);
    bool may_be_list = !is_json && !pq_operator_orders(self->op) && !self->reading.keeps_commas;
    if (may_be_list)
        note(self, BRACKETS, pq_strip_brackets(&text, false));

    bool is_list = false;
    for (pq_bytes value; may_be_list && pq_take_alternative(&text, &value); is_list = true)
        add_value(self, value, true);
    note(self, LIST, is_list);
    if (text.size || !is_list)
        add_value(self, text, is_list || pq_operator_takes_list(self->op));
}

static void write_test(rewriter *self, pq_operator op, const pq_bytes *values, size_t count)
{
    PQ_AUTO_BUFFER pq_buffer name = {0}, test = {0};
    pq_field_tree_path(self->column, &name);
    add_escaped(&test, pq_buffer_bytes(&name), "");
    pq_buffer_add_text(&test, pq_operator_spelling(self->has_or && op == PQ_IS ? PQ_EQ : op));
    for (size_t i = 0; i < count && op != PQ_NULL && op != PQ_NOT_NULL; i++) {
        pq_buffer_add_text(&test, !i ? "" : op == PQ_RANGE ? ".." : ",");
        add_escaped(&test, values[i], pq_operator_takes_list(op) ? "\"/," : "\"/");
    }
    PQ_AUTO pq_predicate *parsed = NULL;
    pq_error unused;
    if (pq_predicate_parse(self->table, pq_buffer_text(&test), &parsed, &unused) != PQ_OK)
        self->has_no_path = true;
    pq_buffer *path = &self->guess.path;
    self->has_and |= path->size && !self->has_or;
    self->has_no_path |= self->has_or && (self->has_and || (op == PQ_NE && self->values.count > 1));
    const char *step = !path->size ? "where" : self->has_or ? "/or" : "/where";
    pq_buffer_printf(path, "%s/%s", step, pq_buffer_text(&test));
}

static void end_test(rewriter *self)
{
    size_t count = self->values.count;
    self->has_no_path |= count > 1 && (pq_operator_tests_text(self->op) || self->op == PQ_HAS);
    if (self->op == PQ_NE)
        PQ_EACH (value, &self->values)
            write_test(self, PQ_NE, value, 1);
    else
        write_test(self, count > 1 && is_equality(self->op) ? PQ_IN : self->op, self->values.items,
                   count);
    self->values.count = 0;
}

/* Adds the values in `text`, and the tests that are joined to them. */
static void add_tests(rewriter *self, pq_bytes text)
{
    for (pq_join join; pq_find_join(self->table, text, &self->arena, &join);) {
        add_values(self, between(text.data, join.start));
        note(self, join.is_or ? OR : AND, true);
        if (!join.column) {
            self->has_no_path = true;
            return;
        }
        /* AND binds before OR, and or/ before where/, so a path that has both is not offered. */
        if (!join.is_or || join.column != self->column || !is_equality(join.op) ||
            !is_equality(self->op)) {
            self->has_or |= join.is_or;
            self->has_and |= !join.is_or;
            end_test(self);
            self->column = join.column;
            self->op = join.op;
        }
        text = between(join.end, text.data + text.size);
        pq_typed_take(&text, "=");
        pq_strip_spaces(&text);
    }
    add_values(self, text);
}

/* Whether the value looks like the second half of `KOREA, REPUBLIC OF`. */
static bool continues(const pq_typed_value *value)
{
    pq_bytes rest = value->text;
    return value->is_suspect && pq_typed_take(&rest, " ") && rest.size &&
           !strchr("'\"", rest.data[0]);
}

static void rewrite(rewriter *self, const pq_typed_value *values, size_t count)
{
    const uint8_t *end = values[count - 1].text.data + values[count - 1].text.size;
    for (size_t i = 0; i < count; i++) {
        pq_bytes text = values[i].text;
        while (self->reading.keeps_commas && pq_operator_takes_list(self->op) && i + 1 < count &&
               note(self, COMMA, continues(&values[i + 1]))) {
            i++;
            text = between(text.data, values[i].text.data + values[i].text.size);
        }
        pq_join join;
        if (!values[i].is_suspect) {
            pq_array_push(&self->values, text);
        } else if (pq_find_join(self->table, text, &self->arena, &join)) {
            add_tests(self, between(text.data, end));
            return;
        } else {
            add_values(self, text);
        }
    }
}

static rewriter start(const pq_predicate *predicate, reading how)
{
    return (rewriter){.table = predicate->table,
                      .reading = how,
                      .column = predicate->column,
                      .op = predicate->op};
}

static void finish(rewriter *self)
{
    pq_guess_free(&self->guess);
    pq_array_free(&self->values);
    pq_arena_free(&self->arena);
}

pq_guess pq_guess_make(const pq_predicate *predicate, const pq_typed_values *values, size_t number)
{
    __attribute__((cleanup(finish))) rewriter self = start(predicate, readings[number]);
    rewrite(&self, values->items, values->count);
    end_test(&self);
    if (number < PQ_GUESS_COUNT - 1 && !self.guess.proof.size)
        return (pq_guess){0};

    pq_guess guess = self.guess;
    self.guess = (pq_guess){0};
    for (habit which = 0; which < PQ_COUNT(reasons); which++)
        if (self.habits & 1u << which)
            pq_buffer_printf(&guess.reasons, "%s%s", guess.reasons.size ? "; " : "",
                             reasons[which]);
    if (self.has_no_path || guess.path.size > MOST_BYTES)
        guess.path.size = 0;
    return guess;
}

void pq_guess_free(pq_guess *guess)
{
    pq_buffer_free(&guess->reasons);
    pq_buffer_free(&guess->path);
    pq_buffer_free(&guess->proof);
}

static bool has_habits(const pq_predicate *predicate, pq_bytes value, utf8proc_option_t form)
{
    __attribute__((cleanup(finish))) rewriter self = start(predicate, (reading){.form = form});
    add_tests(&self, value);
    return self.habits != 0;
}

/* Any other type refuses a value that is not of its kind, and ignores spaces. */
static bool takes_any_text(const pq_predicate *predicate)
{
    const pq_field *column = predicate->tested;
    if (pq_predicate_tests_null(predicate) || predicate->is_negated || predicate->op >= PQ_MATCHES)
        return false;
    if (pq_operator_tests_text(predicate->op) || predicate->is_mixed ||
        pq_predicate_tests_json(predicate))
        return true;
    bool is_hex = column->type.kind == PQ_KIND_BINARY &&
                  pq_table_runtime(predicate->table)->settings.binary_hex;
    return pq_type_keeps_spaces(&column->type) && !is_hex && !predicate->key &&
           !pq_predicate_needs_categories(predicate);
}

bool pq_suspects_find(const pq_predicate *predicate, pq_typed_values *out)
{
    if (!takes_any_text(predicate))
        return false;
    const char *text = predicate->text;
    pq_bytes rest = pq_bytes_of(text + strcspn(text, ":=") + 1), before;
    if (predicate->op != PQ_IS)
        pq_typed_split(&rest, ":", &before);
    while (out->count + 1 < predicate->value_count &&
           pq_typed_split(&rest, predicate->op == PQ_RANGE ? ".." : ",", &before))
        pq_array_push(out, (pq_typed_value){.text = before});
    pq_array_push(out, (pq_typed_value){.text = rest});

    bool any = false;
    PQ_EACH (value, out) {
        value->is_suspect = value->text.size <= MOST_BYTES &&
                            (has_habits(predicate, value->text, UTF8PROC_COMPOSE) ||
                             has_habits(predicate, value->text, UTF8PROC_DECOMPOSE));
        any |= value->is_suspect;
    }
    return any;
}

char *pq_suspect_test(const pq_predicate *predicate, pq_bytes value)
{
    bool keeps_word = pq_operator_tests_text(predicate->op) || predicate->op == PQ_HAS;
    return pq_format("%s%s%.*s", predicate->name,
                     pq_operator_spelling(keeps_word ? predicate->op : PQ_EQ), PQ_BYTES_ARG(value));
}

void pq_guess_contains(const pq_predicate *predicate, pq_buffer *out)
{
    pq_buffer_add_text(out, "where/");
    add_escaped(out, pq_bytes_of(predicate->name), "");
    pq_buffer_add_text(out, predicate->is_negated ? ":not:contains:" : ":contains:");
    add_escaped(out, predicate->values[0], "\"/%");
}
