#include "inspect/profile/measure.h"

#include <openssl/sha.h>

#include "inspect/glimpse_value.h"
#include "parquet/media.h"

enum { LONGEST_WHOLE_BYTES = 4096 };

/* Every byte of UTF-8 begins a character, unless it is 10xxxxxx. The text has slack. */
static int64_t count_characters(pq_bytes text)
{
    const uint64_t ones = 0x0101010101010101;
    size_t continuations = 0;
    for (size_t at = 0; at < text.size; at += sizeof ones) {
        uint64_t word = pq_load64(text.data + at);
        if (text.size - at < sizeof word)
            word &= ~(UINT64_MAX << 8 * (text.size - at));
        continuations += (word >> 7 & ~(word >> 6) & ones) * ones >> 56;
    }
    return (int64_t)(text.size - continuations);
}

void pq_measure_texts(const pq_vector *texts, pq_lengths *out)
{
    out->count = 0;
    int64_t *lengths = pq_array_extend(out, texts->count);
    for (size_t i = 0; i < texts->count; i++)
        lengths[i] = count_characters(pq_vector_value(texts, &pq_text_type, i));
}

/* By the levels of the first leaf. */
void pq_measure_lists(const pq_batch_column *column, pq_lengths *out)
{
    const pq_field *list = column->field;
    const pq_vector *leaf = column->vectors;
    out->count = 0;
    for (size_t i = 0; pq_field_repeats(list) && list->leaf_count && i < leaf->entries; i++) {
        uint8_t def = leaf->def ? leaf->def[i] : UINT8_MAX, rep = leaf->rep ? leaf->rep[i] : 0;
        if (!rep && def >= list->def)
            pq_array_push(out, (int64_t)(def > list->def));
        else if (rep == 1 && out->count)
            out->items[out->count - 1]++;
    }
}

static pq_bytes digest_of(pq_bytes value, pq_arena *arena)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256(value.data, value.size, digest);
    const pq_file_format *format = pq_file_format_of(value);
    PQ_AUTO_BUFFER pq_buffer text = {0};
    pq_glimpse_stand_in(format ? format->label : "binary", value.size, &text);
    text.size--; /* the digest goes inside its brackets */
    pq_buffer_add_text(&text, PQ_DIGEST_MARK);
    for (size_t i = 0; i < sizeof digest; i++)
        pq_buffer_printf(&text, "%02x", digest[i]);
    pq_buffer_add_byte(&text, '>');
    return pq_arena_keep(arena, pq_buffer_bytes(&text));
}

bool pq_vector_digest(pq_vector *vector, const pq_type *type, pq_arena *arena)
{
    bool has_long = false;
    for (size_t i = 0; type->kind == PQ_KIND_BINARY && !has_long && i < vector->count; i++)
        has_long = pq_vector_value(vector, type, i).size > LONGEST_WHOLE_BYTES;
    if (!has_long)
        return false;
    pq_bytes *values = pq_arena_alloc(arena, vector->count, sizeof *values);
    for (size_t i = 0; i < vector->count; i++) {
        pq_bytes value = pq_vector_value(vector, type, i);
        values[i] = value.size > LONGEST_WHOLE_BYTES ? digest_of(value, arena) : value;
    }
    vector->values = values;
    vector->indices = NULL;
    vector->dictionary = NULL;
    return true;
}
