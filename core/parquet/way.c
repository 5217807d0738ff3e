#include "parquet/way.h"

#include "parquet/names.h"

const pq_way_key *pq_way_key_in(const pq_way *way, const pq_field *map)
{
    for (size_t i = 0; i < way->key_count; i++)
        if (way->keys[i].map == map)
            return &way->keys[i];
    return NULL;
}

/* Adds a key or a member. One that is spelled as a part of a list or a map is told from that part
 * by an escape. */
static void add_word(pq_bytes word, bool in_map, bool escaped, pq_buffer *out)
{
    if (!escaped) {
        pq_buffer_add(out, word.data, word.size);
        return;
    }
    bool is_part = pq_bytes_is(word, "element") ||
                   (in_map && (pq_bytes_is(word, "key") || pq_bytes_is(word, "value")));
    PQ_AUTO_BUFFER pq_buffer text = {0};
    pq_name_escape(word, SIZE_MAX, &text);
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if ((is_part && i == 0) || strchr(PQ_FOREIGN_MARKS, byte) ||
            (byte == ' ' && i + 1 == text.size))
            pq_buffer_printf(out, "%%%02X", byte);
        else
            pq_buffer_add_byte(out, byte);
    }
}

/* `names_element` says whether `field` is named if it is a list's element. */
static void add_names(const pq_way *way, const pq_field *field, bool names_element, bool escaped,
                      pq_buffer *out)
{
    const pq_field *parent = field->parent;
    if (parent && parent->parent) {
        bool is_element = parent->shape == PQ_SHAPE_LIST;
        add_names(way, parent, is_element ? names_element : pq_bytes_is(field->name, "element"),
                  escaped, out);
        if (is_element && !names_element)
            return;
        pq_buffer_add_byte(out, '.');
    }
    const pq_way_key *key = pq_way_key_in(way, parent);
    pq_bytes name = escaped ? pq_bytes_of(field->tree_name) : field->name;
    if (key)
        add_word(key->text, true, escaped, out);
    else
        pq_buffer_add(out, name.data, name.size);
}

void pq_way_name(const pq_way *way, bool escaped, pq_buffer *out)
{
    add_names(way, way->end, !way->member_count, escaped, out);
    for (size_t i = 0; i < way->member_count; i++) {
        pq_buffer_add_byte(out, '.');
        add_word(way->members[i], false, escaped, out);
    }
}
