/* The footer as it is stored, under the spec's own names. Nothing is corrected or left out, but
 * enums are named and bounds are shown as values. */
#include "inspect/idl.h"
#include "inspect/json.h"
#include "inspect/limit.h"
#include "inspect/reports.h"

typedef struct {
    pq_json json;
    const pq_schema *schema;
    const pq_type *type; /* of the chunk being shown, if that is known */
    const pq_view *view;
    const pq_cancel *cancel;
    uint64_t *discarded_bytes; /* set if the text is only measured */
    pq_status status;
    pq_error *err;
} printer;

static bool goes_on(printer *p)
{
    if (p->discarded_bytes) {
        *p->discarded_bytes += p->json.out->size;
        p->json.out->size = 0;
    }
    if (p->status == PQ_OK)
        p->status = pq_report_may_go_on(p->view, p->json.out->size, p->cancel, p->err);
    return p->status == PQ_OK;
}

static void put_struct(printer *p, pq_thrift *t, const pq_idl_member *members);

static void open_container(printer *p, const char *key, char bracket, bool flat)
{
    (flat ? pq_json_open_flat : pq_json_open)(&p->json, key, bracket);
}

static void put_integer(printer *p, const char *key, const pq_idl_member *member, int64_t number)
{
    const char *name =
        member->enum_name && number == (int)number ? member->enum_name((int)number) : "unknown";
    if (strcmp(name, "unknown") == 0)
        pq_json_int(&p->json, key, number);
    else
        pq_json_text(&p->json, key, name);
}

static void put_binary(printer *p, const char *key, const pq_idl_member *member, pq_bytes bytes)
{
    if (member->flags & PQ_IDL_VALUE)
        pq_json_value(&p->json, key, p->type, bytes);
    else if (member->flags & PQ_IDL_HEX)
        pq_json_hex(&p->json, key, bytes);
    else
        pq_json_bytes(&p->json, key, bytes);
}

static void put_double(printer *p, const char *key, double number)
{
    static const pq_type type = {.physical = PQ_DOUBLE, .kind = PQ_KIND_DOUBLE, .width = 8};
    pq_json_value(&p->json, key, &type, (pq_bytes){(const uint8_t *)&number, sizeof number});
}

static void put_value(printer *p, pq_thrift *t, const char *key, const pq_idl_member *member)
{
    switch (member->wire) {
    case PQ_WIRE_I8: pq_json_int(&p->json, key, pq_thrift_i8(t)); break;
    case PQ_WIRE_DOUBLE: put_double(p, key, pq_thrift_double(t)); break;
    case PQ_WIRE_BINARY: put_binary(p, key, member, pq_thrift_binary(t)); break;
    case PQ_WIRE_STRUCT:
        open_container(p, key, '{', member->flags & PQ_IDL_FLAT);
        put_struct(p, t, member->members);
        pq_json_close(&p->json, '}');
        break;
    default: put_integer(p, key, member, pq_thrift_int(t));
    }
}

static void put_list(printer *p, pq_thrift *t, const pq_idl_member *member)
{
    size_t count;
    if (!pq_thrift_list(t, member->wire, &count)) {
        pq_json_null(&p->json, member->name);
        return;
    }
    open_container(p, member->name, '[',
                   member->flags & PQ_IDL_FLAT && member->wire != PQ_WIRE_STRUCT);
    for (size_t i = 0; i < count && goes_on(p); i++) {
        if (member->flags & PQ_IDL_PER_LEAF)
            p->type = count == p->schema->root.leaf_count ? &p->schema->leaves[i]->type : NULL;
        put_value(p, t, NULL, member);
    }
    pq_json_close(&p->json, ']');
}

/* The place in `members` of the one that this field is, or -1. */
static int place_of(const pq_idl_member *members, const pq_thrift_field *field)
{
    for (int i = 0; members[i].name; i++)
        if (members[i].id == field->id &&
            field->wire == (members[i].flags & PQ_IDL_LIST ? PQ_WIRE_LIST : members[i].wire))
            return i;
    return -1;
}

static void put_unknown_fields(printer *p, pq_thrift t, const pq_idl_member *members)
{
    pq_json_open_flat(&p->json, "unknown_fields", '[');
    for (pq_thrift_field f = {0}; pq_thrift_next(&t, &f); pq_thrift_skip(&t, &f))
        if (place_of(members, &f) < 0)
            pq_json_int(&p->json, NULL, f.id);
    pq_json_close(&p->json, ']');
}

/* A first pass finds the fields, so that they come out in our order and each only once. */
static void put_struct(printer *p, pq_thrift *t, const pq_idl_member *members)
{
    struct {
        const uint8_t *at;
        bool truth;
    } found[PQ_IDL_MAX_MEMBERS] = {0};
    const pq_thrift start = *t;
    bool has_unknown = false;
    for (pq_thrift_field f = {0}; pq_thrift_next(t, &f); pq_thrift_skip(t, &f)) {
        int place = place_of(members, &f);
        has_unknown |= place < 0;
        if (place >= 0) {
            found[place].at = t->at;
            found[place].truth = f.truth;
        }
    }
    for (int i = 0; members[i].name; i++) {
        if (!found[i].at)
            continue;
        pq_thrift value = start;
        value.at = found[i].at;
        if (members[i].flags & PQ_IDL_LIST)
            put_list(p, &value, &members[i]);
        else if (members[i].wire == PQ_WIRE_BOOL)
            pq_json_bool(&p->json, members[i].name, found[i].truth);
        else
            put_value(p, &value, members[i].name, &members[i]);
    }
    if (has_unknown)
        put_unknown_fields(p, start, members);
}

static pq_status put_footer(printer p)
{
    PQ_AUTO pq_file *file = NULL;
    PQ_TRY(pq_table_part_open(pq_view_shape_of(p.view)->table, 0, p.cancel, &file, p.err));
    p.schema = &file->footer->schema;
    pq_thrift t = pq_thrift_start(file->footer->encoded);
    pq_json_open(&p.json, NULL, '{');
    put_struct(&p, &t, pq_idl_file_metadata);
    pq_json_close(&p.json, '}');
    return goes_on(&p) ? PQ_OK : p.status;
}

pq_status pq_report_metadata_json(const pq_view *view, const pq_cancel *cancel, pq_buffer *out,
                                  pq_error *err)
{
    return put_footer((printer){.json.out = out, .view = view, .cancel = cancel, .err = err});
}

pq_status pq_report_metadata_size(const pq_view *view, const pq_cancel *cancel, uint64_t *bytes,
                                  pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer scratch = {0};
    *bytes = 0;
    return put_footer((printer){.json.out = &scratch,
                                .view = view,
                                .cancel = cancel,
                                .discarded_bytes = bytes,
                                .err = err});
}
