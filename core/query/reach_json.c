/* Taking a member out of each document of a batch. A Variant is first written as JSON, from only
 * those of its leaves that can hold the member, so that it gives just what its text shows. */
#include <xxhash.h>

#include "query/reach_private.h"
#include "query/variant_texts.h"

enum { INT128_DIGITS = 38 };

enum { OUTPUTS = 4 + PQ_ITEM_LEAVES, REMEMBERED_TEXTS = 256 };
enum { LONG_VALUE_BYTES = 1024, REMEMBERED_COPIES = 256 };

/* What one entry of a dictionary has added to each output, in this batch. */
typedef struct {
    bool is_known;
    uint32_t index;
    size_t first[OUTPUTS], end[OUTPUTS];
} remembered_text;

struct pq_extractor {
    const pq_reach_plan *plan;
    pq_json_scanner scanner;
    pq_workspace work;
    pq_variant_texts variants;

    /* The entries so far. Of items, `def` is for the leaf that `leaves` names. */
    pq_vector_store entries, items[PQ_ITEM_LEAVES];
    pq_buffer leaves;
    pq_buffer text;
    pq_arena copies;                         /* of the values that do not lie in a page */
    pq_bytes long_copies[REMEMBERED_COPIES]; /* some of those, by their hashes */
    bool copies_all;

    pq_buffer *outputs[OUTPUTS]; /* those of the buffers above to which a document adds */
    remembered_text *remembered; /* once a dictionary is met */
};

pq_extractor *pq_extractor_new(const pq_reach_plan *plan)
{
    pq_extractor *self = pq_alloc(1, sizeof *self);
    self->plan = plan;
    self->scanner.path = plan->path;
    self->copies_all = plan->document->shape == PQ_SHAPE_VARIANT;
    pq_buffer **output = self->outputs;
    *output++ = &self->leaves;
    *output++ = &self->entries.def;
    *output++ = &self->entries.rep;
    *output++ = &self->entries.values;
    for (size_t i = 0; i < PQ_ITEM_LEAVES; i++)
        *output++ = &self->items[i].values;
    pq_workspace_init(&self->work, &(pq_text_options){0});
    self->variants = (pq_variant_texts){
        .field = plan->document, .work = &self->work, .limit_bytes = plan->limit_bytes};
    return self;
}

void pq_extractor_free(pq_extractor *extractor)
{
    pq_json_scanner_free(&extractor->scanner);
    pq_variant_texts_free(&extractor->variants);
    pq_workspace_free(&extractor->work);
    pq_vector_store_free(&extractor->entries);
    for (size_t i = 0; i < PQ_ITEM_LEAVES; i++)
        pq_vector_store_free(&extractor->items[i]);
    pq_buffer_free(&extractor->leaves);
    pq_buffer_free(&extractor->text);
    pq_arena_free(&extractor->copies);
    free(extractor->remembered);
    free(extractor);
}

static void add_entry(pq_extractor *self, unsigned def, unsigned rep, unsigned leaf)
{
    pq_buffer_add_byte(&self->entries.def, (uint8_t)def);
    pq_buffer_add_byte(&self->entries.rep, (uint8_t)rep);
    pq_buffer_add_byte(&self->leaves, (uint8_t)leaf);
}

/* A long value that a Variant's dictionaries give to many rows of a batch is copied once. */
static pq_bytes copy_of(pq_extractor *self, pq_bytes value)
{
    if (value.size < LONG_VALUE_BYTES)
        return pq_arena_keep(&self->copies, value);
    pq_bytes *copy = &self->long_copies[XXH3_64bits(value.data, value.size) % REMEMBERED_COPIES];
    if (!pq_bytes_equal(*copy, value))
        *copy = pq_arena_keep(&self->copies, value);
    return *copy;
}

/* `value` lies in the document, or is all of `self->text`. */
static void add_bytes(pq_extractor *self, pq_bytes value, pq_buffer *values)
{
    if (self->copies_all || value.data == self->text.data)
        value = copy_of(self, value);
    pq_buffer_add(values, &value, sizeof value);
}

/* Whether compacting would leave it as it is, as far as that is quick to tell. */
static bool is_compact(const pq_extractor *self, pq_bytes value)
{
    if (value.data[0] == '"')
        return !memchr(value.data, '\\', value.size) && self->work.search->is_utf8(value);
    uint8_t last = value.data[value.size - 1];
    return last <= '9' || last == 'e'; /* a finite number, true or false */
}

/* Adds the finds as one value. */
static pq_status add_json(pq_extractor *self, const pq_bytes *finds, size_t count,
                          pq_buffer *values, pq_error *err)
{
    if (count == 1 && is_compact(self, *finds)) {
        add_bytes(self, *finds, values);
        return PQ_OK;
    }
    pq_buffer *text = &self->text;
    text->size = 0;
    for (size_t i = 0; i < count; i++) {
        if (i && text->data[text->size - 1] != '[' && !pq_bytes_is(finds[i], "]"))
            pq_buffer_add_byte(text, ',');
        if (finds[i].data)
            PQ_TRY(pq_json_compact(&self->work, finds[i], text, err));
        else
            pq_buffer_add_text(text, "null");
    }
    add_bytes(self, pq_buffer_bytes(text), values);
    return PQ_OK;
}

/* Gives the leaf that it went to. */
static unsigned add_number(pq_extractor *self, pq_bytes number)
{
    size_t first = number.data[0] == '-', end = first;
    __int128 integer = 0;
    for (; end < PQ_MIN(number.size, first + INT128_DIGITS); end++) {
        if (number.data[end] < '0' || number.data[end] > '9')
            break;
        integer = integer * 10 + (number.data[end] - '0');
    }
    if (end == number.size) {
        integer = first ? -integer : integer;
        pq_buffer_add(&self->items[PQ_ITEM_INTEGER].values, &integer, sizeof integer);
        return PQ_ITEM_INTEGER;
    }
    self->text.size = 0;
    pq_buffer_add(&self->text, number.data, number.size);
    double real = strtod(pq_buffer_text(&self->text), NULL);
    pq_buffer_add(&self->items[PQ_ITEM_DOUBLE].values, &real, sizeof real);
    return PQ_ITEM_DOUBLE;
}

static pq_status add_item(pq_extractor *self, pq_bytes find, unsigned rep, pq_error *err)
{
    unsigned leaf = PQ_ITEM_LEAVES;
    uint8_t first = find.data ? find.data[0] : 0;
    if (first == '"') {
        leaf = PQ_ITEM_STRING;
        add_bytes(self, pq_json_unquote(find, &self->text), &self->items[leaf].values);
    } else if (first == 't' || first == 'f') {
        leaf = PQ_ITEM_BOOLEAN;
        pq_buffer_add_byte(&self->items[leaf].values, first == 't');
    } else if (first == '{' || first == '[') {
        leaf = PQ_ITEM_JSON;
        PQ_TRY(add_json(self, &find, 1, &self->items[leaf].values, err));
    } else if (first && self->plan->numbers_are_strings) {
        leaf = PQ_ITEM_STRING;
        add_bytes(self, find, &self->items[leaf].values);
    } else if (first) {
        leaf = add_number(self, find);
    }
    add_entry(self, self->plan->def + (first ? 2U : 1U), rep, leaf);
    return PQ_OK;
}

/* No comparison passes a null in an array, so it is left out. An array of nulls then counts as an
 * empty one, and not as a member that is null. */
static pq_status add_items(pq_extractor *self, unsigned rep, pq_error *err)
{
    size_t before = self->leaves.size;
    bool keeps_nulls = self->plan->path.ending == PQ_JSON_WHOLE || self->scanner.finds.count == 1;
    PQ_EACH (find, &self->scanner.finds)
        if (find->data ? !pq_json_is_bracket(*find) : keeps_nulls)
            PQ_TRY(add_item(self, *find, self->leaves.size == before ? rep : self->plan->rep + 1U,
                            err));
    if (self->leaves.size == before)
        add_entry(self, self->plan->def, rep, PQ_ITEM_LEAVES);
    return PQ_OK;
}

static pq_status check_room(const pq_extractor *self, size_t entries, pq_error *err)
{
    uint64_t limit = self->plan->limit_bytes;
    if (self->copies.total_bytes + (self->leaves.size + entries) * sizeof(pq_bytes) <= limit)
        return PQ_OK;
    return pq_fail(err, PQ_LIMIT, "its values need more than the limit of %zu MiB (-o max_page)",
                   (size_t)(limit / PQ_MIB));
}

/* A null document is empty text, which has no member either. */
static pq_status add_document(pq_extractor *self, pq_bytes text, uint8_t def, uint8_t rep,
                              pq_error *err)
{
    const pq_reach_plan *plan = self->plan;
    if (def < plan->def) {
        add_entry(self, def, rep, PQ_ITEM_LEAVES);
        return PQ_OK;
    }
    PQ_TRY(pq_json_scan(&self->scanner, text, err));
    const pq_bytes *finds = self->scanner.finds.items;
    size_t count = self->scanner.finds.count;
    PQ_TRY(check_room(self, count, err));
    if (plan->finish == PQ_FINISH_AS_ITEMS)
        return add_items(self, rep, err);
    add_entry(self, plan->def + (finds->data ? 1U : 0U), rep, 0);
    return finds->data ? add_json(self, finds, count, &self->entries.values, err) : PQ_OK;
}

static pq_status add_again(pq_extractor *self, const remembered_text *text, uint8_t rep,
                           pq_error *err)
{
    size_t first_entry = self->leaves.size;
    for (size_t i = 0; i < OUTPUTS; i++) {
        size_t size = text->end[i] - text->first[i];
        uint8_t *room = pq_buffer_extend(self->outputs[i], size);
        memcpy(room, self->outputs[i]->data + text->first[i], size);
    }
    self->entries.rep.data[first_entry] = rep;
    return check_room(self, 0, err);
}

/* A dictionary may give one long text to every row of a batch, so it is scanned and copied once. */
static pq_status add_from_dictionary(pq_extractor *self, const pq_vector *texts, size_t value,
                                     uint8_t rep, pq_error *err)
{
    const pq_field *leaf = self->plan->document;
    uint32_t index = texts->indices[value];
    remembered_text *text = &self->remembered[index % REMEMBERED_TEXTS];
    if (text->is_known && text->index == index)
        return add_again(self, text, rep, err);
    text->is_known = true;
    text->index = index;
    for (size_t i = 0; i < OUTPUTS; i++)
        text->first[i] = self->outputs[i]->size;
    PQ_TRY(add_document(self, pq_vector_value(texts, &leaf->type, value), leaf->def, rep, err));
    for (size_t i = 0; i < OUTPUTS; i++)
        text->end[i] = self->outputs[i]->size;
    return PQ_OK;
}

static pq_status add_texts(pq_extractor *self, const pq_vector *texts, pq_error *err)
{
    const pq_field *leaf = self->plan->document;
    if (texts->indices && !self->remembered)
        self->remembered = pq_alloc(REMEMBERED_TEXTS, sizeof *self->remembered);
    for (size_t i = 0; texts->indices && i < REMEMBERED_TEXTS; i++)
        self->remembered[i].is_known = false;
    for (size_t i = 0, value = 0; i < texts->entries; i++) {
        uint8_t def = texts->def ? texts->def[i] : leaf->def, rep = texts->rep ? texts->rep[i] : 0;
        if (def < leaf->def)
            PQ_TRY(add_document(self, (pq_bytes){0}, def, rep, err));
        else if (texts->indices)
            PQ_TRY(add_from_dictionary(self, texts, value++, rep, err));
        else
            PQ_TRY(add_document(self, pq_vector_value(texts, &leaf->type, value++), def, rep, err));
    }
    return PQ_OK;
}

static pq_status add_variants(pq_extractor *self, const pq_vector *vectors, size_t rows,
                              pq_error *err)
{
    pq_variant_texts *texts = &self->variants;
    PQ_TRY(pq_variant_texts_start(texts, vectors, rows, err));
    while (texts->rows_left) {
        pq_slots slots;
        PQ_TRY(pq_variant_texts_next(texts, &slots, err));
        self->work.left_bytes = PQ_MIN(self->plan->limit_bytes, UINT32_MAX); /* for compacting */
        for (size_t i = 0; i < slots.count; i++)
            PQ_TRY(add_document(self, pq_cell_bytes(&slots.cells[i]), slots.def[i],
                                slots.rep ? slots.rep[i] : 0, err));
    }
    return PQ_OK;
}

static void empty(pq_buffer *buffer)
{
    buffer->size = 0;
    pq_buffer_room(buffer, 0);
}

static void give_items(pq_extractor *self, pq_vector entries, pq_vector *out)
{
    const uint8_t *leaves = self->leaves.data;
    for (unsigned leaf = 0; leaf < PQ_ITEM_LEAVES; leaf++) {
        uint8_t *def = pq_buffer_room(&self->items[leaf].def, entries.entries);
        size_t count = 0;
        for (size_t i = 0; i < entries.entries; i++) {
            def[i] = (uint8_t)(entries.def[i] + (leaves[i] == leaf));
            count += leaves[i] == leaf;
        }
        out[leaf] = (pq_vector){.entries = entries.entries,
                                .def = def,
                                .rep = self->entries.rep.data,
                                .count = count,
                                .values = self->items[leaf].values.data};
    }
}

pq_status pq_extractor_run(pq_extractor *self, const pq_vector *document, size_t rows,
                           pq_vector *out, pq_error *err)
{
    self->entries.def.size = self->entries.rep.size = self->leaves.size = 0;
    empty(&self->entries.values);
    for (size_t i = 0; i < PQ_ITEM_LEAVES; i++)
        empty(&self->items[i].values);
    pq_arena_free(&self->copies);
    memset(self->long_copies, 0, sizeof self->long_copies);
    pq_workspace_reset(&self->work, self->plan->limit_bytes);
    PQ_TRY(self->plan->document->shape == PQ_SHAPE_VARIANT ? add_variants(self, document, rows, err)
                                                           : add_texts(self, document, err));
    pq_vector entries = {.entries = self->leaves.size,
                         .def = self->entries.def.data,
                         .rep = self->plan->rep ? self->entries.rep.data : NULL,
                         .count = self->entries.values.size / sizeof(pq_bytes),
                         .values = self->entries.values.data};
    if (self->plan->finish == PQ_FINISH_AS_ITEMS)
        give_items(self, entries, out);
    else
        *out = entries;
    return PQ_OK;
}
