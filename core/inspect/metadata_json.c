/* The footer as it is stored, under the spec's own names. Nothing is corrected or left out, but
 * enums are named, bounds are shown as values, and what can be decrypted is.
 *
 * The row groups come last and are nearly all of it, so an instalment ends after one of them. */
#include <assert.h>

#include "inspect/idl.h"
#include "inspect/json.h"
#include "inspect/limit.h"
#include "inspect/reports.h"

typedef struct {
    pq_json json;
    const pq_footer *footer;
    size_t group;        /* that is being shown */
    pq_bytes decrypted;  /* the metadata of the chunk being shown, if that was encrypted apart */
    const pq_type *type; /* of the chunk being shown, if that is known */
    uint64_t limit;
    const pq_cancel *cancel;
    pq_status status;
    pq_error *err;
} printer;

static bool goes_on(printer *p)
{
    if (p->status == PQ_OK)
        p->status = pq_report_may_go_on(p->json.output, p->limit, p->cancel, p->err);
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

static void put_stored_value(printer *p, const char *key, pq_bytes value)
{
    pq_type stored = p->type ? pq_type_stored(p->type) : (pq_type){0};
    stored.julian = false;
    pq_json_value(&p->json, key, p->type ? &stored : NULL, value);
}

static void put_binary(printer *p, const char *key, const pq_idl_member *member, pq_bytes bytes)
{
    if (member->flags & PQ_IDL_VALUE)
        put_stored_value(p, key, bytes);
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

static void come_to_leaf(printer *p, uint32_t leaf, size_t count)
{
    const pq_schema *schema = &p->footer->schema;
    bool is_known = count == schema->root.leaf_count;
    p->type = is_known ? &schema->leaves[leaf]->type : NULL;
    p->decrypted = is_known && p->group < p->footer->group_count
                       ? pq_footer_decrypted_metadata(p->footer, p->group, leaf)
                       : (pq_bytes){0};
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
            come_to_leaf(p, (uint32_t)i, count);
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

/* Where the value of each member of one struct lies. */
typedef struct {
    pq_thrift start;
    struct {
        const uint8_t *at; /* NULL if the struct lacks it */
        bool truth;
    } values[PQ_IDL_MAX_MEMBERS];
    bool has_unknown;
} found_members;

/* Finding them first lets the members come out in our order, and each only once. */
static void find_members(pq_thrift *t, const pq_idl_member *members, found_members *found)
{
    *found = (found_members){.start = *t};
    for (pq_thrift_field f = {0}; pq_thrift_next(t, &f); pq_thrift_skip(t, &f)) {
        int place = place_of(members, &f);
        found->has_unknown |= place < 0;
        if (place >= 0) {
            found->values[place].at = t->at;
            found->values[place].truth = f.truth;
        }
    }
}

static void put_member(printer *p, const pq_idl_member *members, const found_members *found,
                       int place)
{
    const pq_idl_member *member = &members[place];
    pq_thrift value = found->start;
    value.at = found->values[place].at;
    if (member->flags & PQ_IDL_DECRYPTED && p->decrypted.data)
        value = pq_thrift_start(p->decrypted);
    if (!value.at)
        return;
    if (member->flags & PQ_IDL_LIST)
        put_list(p, &value, member);
    else if (member->wire == PQ_WIRE_BOOL)
        pq_json_bool(&p->json, member->name, found->values[place].truth);
    else
        put_value(p, &value, member->name, member);
}

static void put_struct(printer *p, pq_thrift *t, const pq_idl_member *members)
{
    found_members found;
    find_members(t, members, &found);
    for (int i = 0; members[i].name; i++)
        put_member(p, members, &found, i);
    if (found.has_unknown)
        put_unknown_fields(p, found.start, members);
}

static int place_of_groups(void)
{
    int last = 0;
    while (pq_idl_file_metadata[last + 1].name)
        last++;
    assert(strcmp(pq_idl_file_metadata[last].name, "row_groups") == 0);
    return last;
}

/* Writes all that comes before the first row group, and leaves their list open if there is one. */
static void put_front(printer *p, pq_thrift t, pq_report_bookmark *bookmark)
{
    int groups = place_of_groups();
    found_members found;
    find_members(&t, pq_idl_file_metadata, &found);
    bookmark->has_unknown_fields = found.has_unknown;
    pq_json_open(&p->json, NULL, '{');
    for (int i = 0; i < groups; i++)
        put_member(p, pq_idl_file_metadata, &found, i);

    t.at = found.values[groups].at;
    if (t.at)
        pq_thrift_list(&t, PQ_WIRE_STRUCT, &bookmark->groups_left);
    if (!bookmark->groups_left) {
        put_member(p, pq_idl_file_metadata, &found, groups);
        return;
    }
    pq_json_open(&p->json, pq_idl_file_metadata[groups].name, '[');
    bookmark->next_group_offset = (size_t)(t.at - t.start);
}

/* Writes at least one, so that the next instalment starts after an item of the list. */
static void put_groups(printer *p, pq_thrift t, pq_report_bookmark *bookmark, uint64_t enough_bytes)
{
    const pq_idl_member *member = &pq_idl_file_metadata[place_of_groups()];
    t.at = t.start + bookmark->next_group_offset;
    do {
        p->group = p->footer->group_count - bookmark->groups_left;
        put_value(p, &t, NULL, member);
    } while (--bookmark->groups_left && goes_on(p) &&
             pq_output_size(p->json.output) < enough_bytes);
    bookmark->next_group_offset = (size_t)(t.at - t.start);
    if (!bookmark->groups_left)
        pq_json_close(&p->json, ']');
}

pq_status pq_report_metadata_json(const pq_view *view, pq_report_bookmark *bookmark,
                                  uint64_t enough_bytes, const pq_cancel *cancel, pq_output *out,
                                  pq_error *err)
{
    assert(!bookmark->is_at_end);
    PQ_AUTO pq_file *file = NULL;
    PQ_TRY(pq_table_part_open_briefly(pq_view_shape_of(view)->table, 0, cancel, &file, err));
    printer p = {.json.output = out,
                 .footer = file->footer,
                 .limit = pq_report_limit_for(view, file->footer->encoded.size),
                 .cancel = cancel,
                 .err = err};
    const pq_thrift footer = pq_thrift_start(file->footer->encoded);
    if (bookmark->groups_left)
        p.json = (pq_json){.output = out, .depth = 2, .has_items = true}; /* in that list */
    else
        put_front(&p, footer, bookmark);
    if (bookmark->groups_left)
        put_groups(&p, footer, bookmark, enough_bytes);

    bookmark->is_at_end = !bookmark->groups_left;
    if (bookmark->is_at_end && bookmark->has_unknown_fields)
        put_unknown_fields(&p, footer, pq_idl_file_metadata);
    if (bookmark->is_at_end)
        pq_json_close(&p.json, '}');
    return goes_on(&p) ? PQ_OK : p.status;
}
