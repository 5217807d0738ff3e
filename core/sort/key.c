/* The key of a field is a mark, for a value or a null, and then its value. That of a struct is its
 * fields' keys. That of a list or a map is MORE and the keys of an entry, for each, and then END.
 * In falling order, every byte after the first mark is inverted. */
#include "sort/key.h"

#include "sort/key_value.h"
#include "text/cell.h"

enum { END, MORE, RANK_BYTES = 4 };

void pq_keys_clear(pq_keys *keys)
{
    keys->bytes.size = keys->starts.count = 0;
    pq_buffer_room(&keys->bytes, 0);
    pq_keys_end_key(keys);
}

void pq_keys_free(pq_keys *keys)
{
    pq_buffer_free(&keys->bytes);
    pq_array_free(&keys->starts);
}

const pq_keys *pq_keys_join(const pq_keys *columns, size_t count, pq_keys *out)
{
    if (count == 1)
        return columns;
    pq_keys_clear(out);
    for (size_t row = 0; row < pq_keys_count(columns); row++) {
        for (size_t i = 0; i < count; i++) {
            pq_bytes key = pq_keys_at(&columns[i], row);
            pq_put_bytes(pq_buffer_extend(&out->bytes, key.size), key, 16);
        }
        pq_keys_end_key(out);
    }
    return out;
}

static const pq_ranking *ranking_of(const pq_key_codec *codec)
{
    return codec->ranking && !codec->ranking->doubt ? codec->ranking : NULL;
}

size_t pq_key_fixed_bytes(const pq_key_codec *codec)
{
    if (codec->field->shape != PQ_SHAPE_LEAF)
        return 0;
    size_t size = ranking_of(codec) ? RANK_BYTES : pq_key_value_bytes(&codec->field->type);
    return size ? 1 + size : 0;
}

typedef struct {
    const pq_key_codec *codec;
    pq_supply *leaves; /* from the column's first */
    pq_buffer *out;
    bool lacks_rank;
} encoder;

static pq_supply *first_leaf(const encoder *self, const pq_field *field)
{
    return &self->leaves[field->first_leaf - self->codec->field->first_leaf];
}

static void put_value(encoder *self, const pq_type *type, pq_bytes value)
{
    const pq_ranking *ranking = ranking_of(self->codec);
    if (!ranking) {
        pq_key_value_put(type, self->codec->tells_zeros_apart, value, self->out);
        return;
    }
    uint32_t rank = 0;
    self->lacks_rank |= !pq_ranking_rank(ranking, value, &rank);
    rank = __builtin_bswap32(rank);
    pq_buffer_add(self->out, &rank, sizeof rank);
}

/* Whether the leaf's next entry is in the same list as the one before. */
static bool list_goes_on(const pq_supply *leaf, const pq_field *list)
{
    const pq_vector *vector = &leaf->vector;
    return vector->rep && leaf->entry < vector->entries && vector->rep[leaf->entry] > list->rep;
}

/* The leaves of a damaged file may disagree on the length of a list, and so run out. */
static uint8_t next_def(const pq_supply *leaf)
{
    if (leaf->entry >= leaf->vector.entries)
        return 0;
    return leaf->vector.def ? leaf->vector.def[leaf->entry] : UINT8_MAX;
}

static void put_field(encoder *self, const pq_field *field)
{
    pq_supply *leaf = first_leaf(self, field);
    uint8_t def = field->leaf_count ? next_def(leaf) : UINT8_MAX;
    pq_buffer_add_byte(self->out, def < field->def ? PQ_KEY_OF_NULL : PQ_KEY_OF_VALUE);

    bool is_empty = pq_field_repeats(field) && (def == field->def || !field->leaf_count);
    if (def < field->def || is_empty) {
        for (uint32_t i = 0; i < field->leaf_count; i++)
            leaf[i].entry++;
    } else if (field->shape == PQ_SHAPE_LEAF) {
        if (leaf->value < leaf->vector.count)
            put_value(self, &field->type,
                      pq_vector_value(&leaf->vector, &field->type, leaf->value));
        leaf->value++;
        leaf->entry++;
    } else {
        do {
            if (pq_field_repeats(field))
                pq_buffer_add_byte(self->out, MORE);
            for (uint32_t i = 0; i < field->child_count; i++)
                put_field(self, &field->children[i]);
        } while (pq_field_repeats(field) && list_goes_on(leaf, field));
    }
    if (pq_field_repeats(field) && def >= field->def)
        pq_buffer_add_byte(self->out, END);
}

/* The fast twin of put_field(), for a leaf of numbers. */
static void encode_numbers(const pq_key_codec *codec, pq_number_form form, pq_vector vector,
                           pq_keys *out)
{
    size_t *ends = pq_array_extend(&out->starts, vector.entries);
    size_t prefix_size = codec->prefix.size;
    uint8_t *start = pq_buffer_room(&out->bytes, vector.entries * (prefix_size + 1 + form.width));
    uint8_t *at = start, present = codec->field->def;
    uint64_t flip = codec->descending ? UINT64_MAX : 0;
    for (size_t row = 0, value = 0; row < vector.entries; ends[row++] = (size_t)(at - start)) {
        for (size_t i = 0; i < prefix_size; i++)
            *at++ = codec->prefix.data[i];
        if (vector.def && vector.def[row] != present) {
            *at++ = PQ_KEY_OF_NULL;
            continue;
        }
        size_t index = vector.indices ? vector.indices[value] : value;
        uint64_t stored = pq_load64((const uint8_t *)vector.values + index * form.width);
        uint64_t key = (pq_number_key(&form, stored) ^ flip) << (64 - 8 * form.width);
        key = __builtin_bswap64(key);
        *at = PQ_KEY_OF_VALUE;
        memcpy(at + 1, &key, sizeof key);
        at += 1 + form.width;
        value++;
    }
    out->bytes.size = (size_t)(at - start);
}

static bool leaves_are_used_up(const encoder *self)
{
    for (uint32_t i = 0; i < self->codec->field->leaf_count; i++)
        if (self->leaves[i].entry != self->leaves[i].vector.entries ||
            self->leaves[i].value != self->leaves[i].vector.count)
            return false;
    return true;
}

pq_status pq_keys_encode(const pq_key_codec *codec, const pq_vector *vectors, size_t rows,
                         pq_keys *out, pq_error *err)
{
    const pq_field *field = codec->field;
    pq_number_form form;
    pq_keys_clear(out);
    if (field->shape == PQ_SHAPE_LEAF && !ranking_of(codec) &&
        pq_number_form_of(&field->type, codec->tells_zeros_apart, &form)) {
        encode_numbers(codec, form, *vectors, out);
        return PQ_OK;
    }

    PQ_AUTO_FREE pq_supply *leaves = pq_alloc(field->leaf_count, sizeof *leaves);
    for (uint32_t i = 0; i < field->leaf_count; i++)
        leaves[i].vector = vectors[i];
    encoder self = {codec, leaves, &out->bytes, false};
    for (size_t row = 0; row < rows; row++) {
        pq_buffer_add(&out->bytes, codec->prefix.data, codec->prefix.size);
        size_t after_mark = out->bytes.size + 1;
        put_field(&self, field);
        for (size_t i = after_mark; codec->descending && i < out->bytes.size; i++)
            out->bytes.data[i] ^= UINT8_MAX;
        pq_keys_end_key(out);
    }
    if (!leaves_are_used_up(&self))
        return pq_fail(err, PQ_CORRUPT, "the leaves of %.*s disagree on its structure",
                       PQ_BYTES_ARG(field->name));
    if (self.lacks_rank)
        return pq_fail(err, PQ_INVALID,
                       "%.*s has a value that is not among its categories, so its order cannot be "
                       "known; -o types=stored orders it as stored",
                       PQ_BYTES_ARG(field->name));
    return PQ_OK;
}

typedef struct {
    const pq_key_codec *codec;
    const uint8_t **key;
    uint8_t flip;
    pq_page_builder *builders; /* from the column's first leaf */
} decoder;

static decoder decoder_of(const pq_key_codec *codec, const uint8_t **key, pq_page_builder *builders)
{
    return (decoder){codec, key, codec->descending ? UINT8_MAX : 0, builders};
}

static void take_value(const decoder *self, const pq_type *type, pq_buffer *out)
{
    const pq_ranking *ranking = ranking_of(self->codec);
    if (!ranking) {
        pq_key_value_take(type, self->key, self->flip, out);
        return;
    }
    uint32_t rank = __builtin_bswap32(pq_load32(*self->key)) ^ (self->flip ? UINT32_MAX : 0);
    *self->key += RANK_BYTES;
    pq_buffer_add(out, ranking->labels.items[rank].data, ranking->labels.items[rank].size);
}

pq_bytes pq_key_take_value(const pq_key_codec *codec, const uint8_t **key, pq_buffer *storage)
{
    if (*(*key)++ == PQ_KEY_OF_NULL)
        return (pq_bytes){0};
    decoder self = decoder_of(codec, key, NULL);
    storage->size = 0;
    pq_buffer_room(storage, 0);
    take_value(&self, &codec->field->type, storage);
    return pq_buffer_bytes(storage);
}

static pq_page_builder *builder_of(const decoder *self, const pq_field *leaf)
{
    return &self->builders[leaf->first_leaf - self->codec->field->first_leaf];
}

/* Gives each leaf beneath the field an entry. */
static void add_levels(const decoder *self, const pq_field *field, uint8_t def, uint8_t rep)
{
    for (uint32_t i = 0; i < field->child_count; i++)
        add_levels(self, &field->children[i], def, rep);
    if (field->shape == PQ_SHAPE_LEAF)
        pq_page_builder_add_entry(builder_of(self, field), field, def, rep);
}

static void take_leaf(const decoder *self, const pq_field *leaf)
{
    pq_buffer *values = &builder_of(self, leaf)->values;
    size_t start = values->size;
    if (leaf->type.physical == PQ_BYTE_ARRAY)
        pq_buffer_extend(values, sizeof(uint32_t));
    take_value(self, &leaf->type, values);
    uint32_t size = (uint32_t)(values->size - start - sizeof size);
    if (leaf->type.physical == PQ_BYTE_ARRAY)
        memcpy(values->data + start, &size, sizeof size);
}

static uint8_t take_mark(const decoder *self)
{
    return *(*self->key)++ ^ self->flip;
}

static void take_field(const decoder *self, const pq_field *field, uint8_t mark, uint8_t rep)
{
    if (mark == PQ_KEY_OF_NULL) {
        add_levels(self, field, (uint8_t)(field->def - 1), rep);
    } else if (field->shape == PQ_SHAPE_LEAF) {
        add_levels(self, field, field->def, rep);
        take_leaf(self, field);
    } else if (pq_field_repeats(field) && take_mark(self) == END) {
        add_levels(self, field, field->def, rep);
    } else {
        do {
            for (uint32_t i = 0; i < field->child_count; i++)
                take_field(self, &field->children[i], take_mark(self), rep);
            rep = (uint8_t)(field->rep + 1);
        } while (pq_field_repeats(field) && take_mark(self) == MORE);
    }
}

void pq_key_take_row(const pq_key_codec *codec, const uint8_t **key, pq_page_builder *builders)
{
    decoder self = decoder_of(codec, key, builders);
    take_field(&self, codec->field, *(*key)++, 0);
}
