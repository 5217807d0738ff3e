/* The value is base64 of an Arrow IPC message: a FlatBuffer, laid out by Message.fbs and
 * Schema.fbs. It is built anew, so that nothing of a column that is left out reaches the copy. A
 * table comes before all that it refers to, and has a cell of 8 bytes for each slot. */
#include "writer/arrow_schema.h"

#include <openssl/evp.h>

#include "table/unite.h"

/* A layout has a letter for each slot of a table: a scalar's width, or s for a string, t for a
 * field's type, i for an Int, d for a dictionary, F for a list of fields, P for one of pairs. A
 * slot marked - is not copied. */
#define FIELD "s11tdFP"
#define COLUMN "--1tdFP"

/* In the order of the union Type. Parquet has no union. */
static const char *const type_layouts[] = {
    NULL, "",  "41", "2", "",  "", "", "444", "2", "24", "2s", "2", "", "",
    NULL, "4", "4",  "1", "2", "", "", "",    "",  "",   "",   "",  "",
};

enum { TYPE_INT = 2, TYPE_UTF8 = 5, HEADER_SCHEMA = 1 };
enum { MESSAGE_KIND = 1, MESSAGE_HEADER = 2, SCHEMA_FIELDS = 1 };
enum { FIELD_NAME, FIELD_NULLABLE, FIELD_KIND, FIELD_TYPE, FIELD_CHILDREN = 5 };
enum { CELL = 8, VTABLE_BYTES = 24, MAX_DEPTH = 2 * PQ_MAX_NESTING };

/* A damaged buffer can refer to one table many times over. */
#define MAX_BYTES (16 * PQ_MIB)

/* Places in both buffers are offsets. After a failure, loads give 0. */
typedef struct {
    pq_bytes in;
    pq_buffer out;
    unsigned depth;
    bool failed;
} copier;

static pq_bytes bytes_at(copier *c, uint64_t at, uint64_t size)
{
    pq_bytes rest = c->in, found = {0};
    c->failed |=
        c->out.size > MAX_BYTES || !pq_take(&rest, at, &found) || !pq_take(&rest, size, &found);
    return c->failed ? (pq_bytes){0} : found;
}

static uint64_t load(copier *c, uint64_t at, size_t width)
{
    pq_bytes bytes = bytes_at(c, at, width);
    uint64_t value;
    return pq_take_uint(&bytes, width, &value) ? value : 0;
}

static uint64_t follow(copier *c, uint64_t at)
{
    c->failed |= !at;
    return at + load(c, at, 4);
}

/* 0 if the table does not have it. */
static uint64_t slot_at(copier *c, uint64_t table, size_t slot)
{
    uint64_t vtable = table - (uint64_t)(int32_t)load(c, table, 4), entry = 4 + 2 * slot;
    uint64_t offset = entry < load(c, vtable, 2) ? load(c, vtable + entry, 2) : 0;
    return offset ? table + offset : 0;
}

/* The tag of a union, which is 0 if the table does not have it. */
static uint64_t load_kind(copier *c, uint64_t table, size_t slot)
{
    uint64_t at = slot_at(c, table, slot);
    return at ? load(c, at, 1) : 0;
}

static size_t add_zeros(copier *c, size_t size)
{
    size_t at = c->out.size, padded = (size + CELL - 1) / CELL * CELL;
    memset(pq_buffer_extend(&c->out, padded), 0, padded);
    return at;
}

static void store(copier *c, size_t at, uint64_t value, size_t width)
{
    memcpy(c->out.data + at, &value, width);
}

static void set(copier *c, size_t table, size_t slot, uint64_t value)
{
    store(c, table - VTABLE_BYTES + 4 + 2 * slot, CELL * (slot + 1), 2);
    store(c, table + CELL * (slot + 1), value, CELL);
}

static void refer(copier *c, size_t table, size_t slot, size_t target)
{
    set(c, table, slot, target - (table + CELL * (slot + 1)));
}

static size_t add_table(copier *c, size_t slots)
{
    size_t vtable = add_zeros(c, VTABLE_BYTES + CELL * (slots + 1));
    store(c, vtable, 4 + 2 * slots, 2);
    store(c, vtable + 2, CELL * (slots + 1), 2);
    store(c, vtable + VTABLE_BYTES, VTABLE_BYTES, 4);
    return vtable + VTABLE_BYTES;
}

static size_t add_string(copier *c, pq_bytes text)
{
    size_t at = add_zeros(c, 4 + text.size + 1);
    store(c, at, text.size, 4);
    if (text.size)
        memcpy(c->out.data + at + 4, text.data, text.size);
    return at;
}

static size_t add_list(copier *c, size_t count)
{
    size_t at = add_zeros(c, 4 + 4 * count);
    store(c, at, count, 4);
    return at;
}

static void set_item(copier *c, size_t list, size_t index, size_t target)
{
    size_t at = list + 4 + 4 * index;
    store(c, at, target - at, 4);
}

static size_t copy_table(copier *c, uint64_t from, const char *layout);

static size_t copy_list(copier *c, uint64_t from, const char *layout)
{
    size_t count = bytes_at(c, from + 4, 4 * load(c, from, 4)).size / 4;
    size_t list = add_list(c, count);
    for (size_t i = 0; i < count && !c->failed; i++)
        set_item(c, list, i, copy_table(c, follow(c, from + 4 + 4 * i), layout));
    return list;
}

static size_t copy_referent(copier *c, uint64_t table, uint64_t from, char letter)
{
    if (letter == 's')
        return add_string(c, bytes_at(c, from + 4, load(c, from, 4)));
    if (letter == 'F' || letter == 'P')
        return copy_list(c, from, letter == 'F' ? FIELD : "ss");
    if (letter != 't')
        return copy_table(c, from, letter == 'd' ? "8i12" : type_layouts[TYPE_INT]);
    uint64_t kind = load_kind(c, table, FIELD_KIND);
    return copy_table(c, from, kind < PQ_COUNT(type_layouts) ? type_layouts[kind] : NULL);
}

static size_t copy_table(copier *c, uint64_t from, const char *layout)
{
    c->failed |= !layout || c->depth == MAX_DEPTH;
    size_t slots = c->failed || !layout ? 0 : strlen(layout), table = add_table(c, slots);
    c->depth++;
    for (size_t slot = 0; slot < slots; slot++) {
        char letter = layout[slot];
        uint64_t at = letter == '-' ? 0 : slot_at(c, from, slot);
        if (at && letter <= '8')
            set(c, table, slot, load(c, at, (size_t)(letter - '0')));
        else if (at)
            refer(c, table, slot, copy_referent(c, from, follow(c, at), letter));
    }
    c->depth--;
    return table;
}

/* The table of one of the file's fields. Arrow's fields go with Parquet's by position. */
static uint64_t find_field(copier *c, uint64_t schema, const pq_field *stored)
{
    const pq_field *parent = stored->parent;
    if (!parent)
        return schema;
    size_t slot = parent->parent ? FIELD_CHILDREN : SCHEMA_FIELDS;
    uint64_t list = follow(c, slot_at(c, find_field(c, schema, parent), slot));
    c->failed |= load(c, list, 4) != parent->child_count;
    return follow(c, list + 4 + 4 * (uint64_t)(stored - parent->children));
}

/* A partition key, _file or _row. */
static size_t add_computed(copier *c, const pq_field *field)
{
    bool is_number = field->type.kind == PQ_KIND_INT;
    c->failed |=
        field->shape != PQ_SHAPE_LEAF || (!is_number && field->type.kind != PQ_KIND_STRING);
    size_t table = add_table(c, strlen(FIELD)), type = add_table(c, is_number ? 2 : 0);
    set(c, table, FIELD_KIND, is_number ? TYPE_INT : TYPE_UTF8);
    refer(c, table, FIELD_TYPE, type);
    if (is_number) {
        set(c, type, 0, field->type.bits);
        set(c, type, 1, true);
    }
    refer(c, table, FIELD_CHILDREN, add_list(c, 0));
    return table;
}

static size_t add_column(copier *c, uint64_t schema, const pq_field *root, const pq_table *table,
                         const pq_view_heading *heading)
{
    const pq_field *field = heading->field;
    bool is_hidden = field == pq_table_hidden_column(table, field->name);
    const pq_field *stored = is_hidden ? NULL : pq_field_find(field, root);
    c->failed |= stored && !pq_fields_alike(field, stored);
    size_t column =
        stored ? copy_table(c, find_field(c, schema, stored), COLUMN) : add_computed(c, field);
    if (c->failed)
        return column;
    bool nullable = false;
    for (; field; field = field->parent)
        nullable |= field->nullable;
    refer(c, column, FIELD_NAME, add_string(c, heading->label));
    set(c, column, FIELD_NULLABLE, nullable);
    return column;
}

/* The schema's own pairs are left out: they repeat the file's, and tell of all its columns. */
static void copy_message(copier *c, const pq_field *stored, const pq_view_shape *shape)
{
    uint64_t message = follow(c, load(c, 0, 4) == UINT32_MAX ? 8 : 4); /* before Arrow 0.15, 4 */
    c->failed |= load_kind(c, message, MESSAGE_KIND) != HEADER_SCHEMA;
    uint64_t schema = follow(c, slot_at(c, message, MESSAGE_HEADER));

    add_zeros(c, CELL);
    size_t start = add_zeros(c, CELL), new_message = copy_table(c, message, "21-");
    size_t new_schema = copy_table(c, schema, "2-"), columns = add_list(c, shape->column_count);
    for (size_t i = 0; i < shape->column_count && !c->failed; i++)
        set_item(c, columns, i, add_column(c, schema, stored, shape->table, &shape->columns[i]));
    if (c->failed)
        return;
    refer(c, new_message, MESSAGE_HEADER, new_schema);
    refer(c, new_schema, SCHEMA_FIELDS, columns);
    store(c, 0, UINT32_MAX, 4);
    store(c, 4, c->out.size - start, 4);
    store(c, start, new_message - start, 4);
}

bool pq_arrow_schema_project(pq_bytes value, const pq_field *stored, const pq_view_shape *shape,
                             pq_buffer *out)
{
    PQ_AUTO_BUFFER pq_buffer decoded = {0};
    uint8_t *room = pq_buffer_room(&decoded, value.size);
    int size = value.size ? EVP_DecodeBlock(room, value.data, (int)value.size) : 0;
    copier c = {.in = {room, (size_t)PQ_MAX(size, 0)}};
    copy_message(&c, stored, shape);
    if (!c.failed) {
        uint8_t *text = pq_buffer_room(out, 2 * c.out.size);
        out->size += (size_t)EVP_EncodeBlock(text, c.out.data, (int)c.out.size);
    }
    pq_buffer_free(&c.out);
    return !c.failed;
}
