#include "parquet/footer_private.h"

/* Lists and maps put a group between a field and its children. */
enum { MAX_ELEMENT_DEPTH = 2 * PQ_MAX_NESTING };

static pq_status check(const pq_element *e, int32_t children, pq_error *err)
{
    if (children < 0)
        return pq_fail(err, PQ_CORRUPT, "it has %d children", children);
    if ((unsigned)e->repetition > PQ_REPEATED)
        return pq_fail(err, PQ_CORRUPT, "its repetition, %d, is not one that Parquet has",
                       (int)e->repetition);
    if (e->physical > PQ_FIXED_LEN_BYTE_ARRAY)
        return pq_fail(err, PQ_CORRUPT, "its physical type is not one that Parquet has");
    return PQ_OK;
}

static pq_status read_element(pq_thrift *t, bool is_root, pq_element *e, pq_error *err)
{
    *e = (pq_element){.physical = -1,
                      .type_length = -1,
                      .converted = PQ_CONVERTED_NONE,
                      .scale = -1,
                      .precision = -1};
    int32_t children = 0;
    for (pq_thrift_field f = {0}; pq_thrift_next(t, &f);)
        switch (f.key) {
        case PQ_KEY(1, I32):
            e->physical = pq_thrift_i32(t);
            e->physical = e->physical < 0 ? INT32_MAX : e->physical;
            break;
        case PQ_KEY(2, I32): e->type_length = pq_thrift_i32(t); break;
        case PQ_KEY(3, I32): e->repetition = (pq_repetition)pq_thrift_i32(t); break;
        case PQ_KEY(4, BINARY): e->name = pq_thrift_binary(t); break;
        case PQ_KEY(5, I32): children = pq_thrift_i32(t); break;
        case PQ_KEY(6, I32): e->converted = (pq_converted)pq_thrift_i32(t); break;
        case PQ_KEY(7, I32): e->scale = pq_thrift_i32(t); break;
        case PQ_KEY(8, I32): e->precision = pq_thrift_i32(t); break;
        case PQ_KEY(9, I32):
            e->field_id = pq_thrift_i32(t);
            e->has_field_id = true;
            break;
        case PQ_KEY(10, STRUCT): e->logical = pq_thrift_struct_bytes(t); break;
        default: pq_thrift_skip(t, &f);
        }
    PQ_TRY(pq_thrift_check_whole(t, "the footer", err));
    if (!e->name.data && !is_root)
        return pq_fail(err, PQ_CORRUPT, "a field of the schema has no name");

    /* Some writers give leaves zero children, groups a type, and the root a repetition. */
    if (children > 0 || is_root)
        e->physical = -1;
    if (is_root)
        e->repetition = PQ_REQUIRED;
    e->child_count = (uint32_t)children;
    if (check(e, children, err) != PQ_OK)
        return pq_fail_at(err, "field %.*s of the schema", PQ_BYTES_ARG(e->name));
    return PQ_OK;
}

static pq_status link_children(pq_element *e, const pq_element *end, unsigned depth, pq_error *err)
{
    if (depth > MAX_ELEMENT_DEPTH)
        return pq_fail(err, PQ_LIMIT, "the schema's nesting is over the limit of %d levels",
                       PQ_MAX_NESTING);
    for (uint32_t i = 0; i < e->child_count; i++) {
        pq_element *child = e + 1 + e->descendants;
        if (child == end)
            return pq_fail(err, PQ_CORRUPT, "the schema ends after %u of the %u fields of %.*s", i,
                           e->child_count, PQ_BYTES_ARG(e->name));
        child->parent = e;
        PQ_TRY(link_children(child, end, depth + 1, err));
        e->descendants += 1 + child->descendants;
    }
    return PQ_OK;
}

/* Copies the bytes that the elements were read from, and makes them point into the copy. */
static void copy_bytes(pq_element *elements, size_t count, pq_bytes encoded, pq_arena *arena)
{
    const uint8_t *copy = (const uint8_t *)pq_arena_copy(arena, encoded);
    for (pq_element *e = elements; e < elements + count; e++) {
        if (e->name.data)
            e->name.data = copy + (e->name.data - encoded.data);
        if (e->logical.data)
            e->logical.data = copy + (e->logical.data - encoded.data);
    }
}

pq_status pq_elements_read(pq_thrift *t, pq_arena *arena, const pq_element **root, pq_error *err)
{
    size_t count;
    pq_thrift_list(t, PQ_WIRE_STRUCT, &count);
    PQ_TRY(pq_thrift_check_whole(t, "the footer", err));
    if (!count)
        return pq_fail(err, PQ_CORRUPT, "the schema has no root");
    if (count > PQ_MAX_SCHEMA_ELEMENTS)
        return pq_fail(err, PQ_LIMIT, "a schema of %zu fields is over the limit of %d", count,
                       PQ_MAX_SCHEMA_ELEMENTS);

    pq_element *elements = pq_arena_alloc(arena, count, sizeof *elements);
    const uint8_t *start = t->at;
    for (size_t i = 0; i < count; i++)
        PQ_TRY(read_element(t, i == 0, &elements[i], err));
    copy_bytes(elements, count, (pq_bytes){start, (size_t)(t->at - start)}, arena);
    PQ_TRY(link_children(elements, elements + count, 0, err));
    if (elements->descendants != count - 1)
        return pq_fail(err, PQ_CORRUPT, "the schema has %zu fields, but its root holds only %u",
                       count - 1, elements->descendants);
    *root = elements;
    return PQ_OK;
}
