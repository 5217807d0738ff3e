#include "reader/key_finder.h"

#include "keyring/keyring.h"
#include "store/json.h"
#include "store/whole.h"

#define MATERIAL_PREFIX "_KEY_MATERIAL_FOR_"
#define MOST_MATERIAL_BYTES (16 * PQ_MIB)
enum { MOST_PATH_NAMES = 16 };

static pq_keyring *keyring_of(const pq_key_finder *self)
{
    return self->site->runtime->settings.keyring;
}

void pq_key_finder_free(pq_key_finder *self)
{
    json_decref(self->beside);
    pq_array_free(&self->taken);
}

static pq_status look_beside(pq_key_finder *self, pq_error *err)
{
    const pq_footer_site *site = self->site;
    if (self->has_looked_beside)
        return PQ_OK;
    self->has_looked_beside = true;
    PQ_AUTO pq_blob *text = NULL;
    pq_status status = pq_store_read_beside(site->store, site->path, MATERIAL_PREFIX, ".json",
                                            MOST_MATERIAL_BYTES, site->cancel, &text, err);
    /* A passing failure must not lock a key for good. With no keys, it costs only their ids. */
    bool may_pass = pq_status_may_pass(status) || status == PQ_STALE || status == PQ_REFUSED;
    if (status == PQ_CANCELLED || (may_pass && keyring_of(self)))
        return status;
    self->beside = text ? pq_json_load(pq_blob_bytes(text)) : NULL;
    self->beside_fault = text ? (pq_error){PQ_CORRUPT, "that is damaged, or lacks it"} : *err;
    return PQ_OK;
}

/* Material that cannot be found keeps its reference. */
static pq_status read_material(pq_key_finder *self, pq_bytes key_metadata, pq_key_material *out,
                               pq_error *err)
{
    *out = pq_key_material_parse(key_metadata);
    const char *reference = pq_key_material_reference(out);
    if (!reference)
        return PQ_OK;
    PQ_TRY(look_beside(self, err));
    const char *text = pq_json_member_text(self->beside, reference);
    if (text) {
        pq_key_material_free(out);
        *out = pq_key_material_parse(pq_bytes_of(text));
    }
    return PQ_OK;
}

/* One key to find, and the module that it must decrypt. */
typedef struct {
    pq_file_key *key;
    pq_module module;
    pq_bytes stored;
    bool is_signature; /* `stored` is a plaintext footer */
    pq_blob *plain;    /* for the caller to release */
    bool was_tried;
} trial;

static bool fits(void *context, const pq_aes_key *candidate)
{
    trial *t = context;
    pq_error wrong;
    t->was_tried = true;
    t->key->aes = *candidate;
    if (t->is_signature ? pq_footer_is_signed_by(t->key, t->stored)
                        : pq_module_decrypt(&t->module, t->stored, &t->plain, &wrong) == PQ_OK)
        return true;
    t->key->aes = (pq_aes_key){0};
    return false;
}

typedef PQ_ARRAY(const char *) name_array;

static pq_status search(pq_key_finder *self, const pq_key_material *material,
                        const name_array *names, trial *t, pq_error *err)
{
    bool is_lost = pq_key_material_reference(material) != NULL;
    pq_wanted_key wanted = {material, names->items, names->count, fits, t, NULL};
    pq_status status = pq_keyring_find(keyring_of(self), &wanted, self->site->cancel, err);
    if (wanted.taken)
        pq_array_push(&self->taken, *wanted.taken);
    if (status == PQ_OK || status == PQ_CANCELLED || !is_lost)
        return status;
    return pq_fail(err, PQ_DENIED,
                   "its key material should be beside it, in " MATERIAL_PREFIX "NAME.json: %s",
                   self->beside_fault.message);
}

static pq_status find_key(pq_key_finder *self, pq_bytes key_metadata, const name_array *names,
                          trial *t, pq_error *err)
{
    PQ_AUTO_MATERIAL pq_key_material material = {0};
    PQ_TRY(read_material(self, key_metadata, &material, err));
    pq_file_key *key = t->key;
    key->encryption = &self->keys->encryption;
    key->id = pq_arena_copy(&self->keys->arena, pq_bytes_of(material.id));
    t->module.key = key;
    pq_status status = search(self, &material, names, t, err);
    if (status == PQ_OK || status == PQ_CANCELLED)
        return status;
    key->fault = status == PQ_REFUSED ? PQ_REFUSED : PQ_DENIED;
    key->why = pq_arena_copy(&self->keys->arena, pq_bytes_of(err->message));
    return PQ_OK;
}

pq_status pq_key_finder_find_footer(pq_key_finder *self, pq_bytes stored, pq_blob **plain,
                                    pq_error *err)
{
    const name_array names = {(const char *[]){"footer"}, 1, 1};
    trial t = {.key = &self->keys->footer, .stored = stored, .is_signature = !plain};
    t.key->is_of_footer = true;
    pq_status status = find_key(self, self->keys->encryption.footer_key_metadata, &names, &t, err);
    self->has_tried_footer = t.was_tried;
    if (plain)
        *plain = t.plain;
    return status;
}

static void add_name(name_array *names, pq_arena *arena, const pq_buffer *name)
{
    pq_array_push(names, (const char *)pq_arena_copy(arena, pq_buffer_bytes(name)));
}

/* A leaf goes by its name in our tree, by the path that its writer knew, such as tags.list.element,
 * and by those of all that it lies in. */
static void add_names(const pq_field *leaf, pq_thrift path, pq_arena *arena, name_array *names)
{
    PQ_AUTO_BUFFER pq_buffer name = {0};
    for (const pq_field *field = leaf; field->parent; field = field->parent, name.size = 0) {
        pq_field_tree_path(field, &name);
        add_name(names, arena, &name);
    }
    size_t count;
    pq_thrift_list(&path, PQ_WIRE_BINARY, &count);
    for (size_t i = 0; i < PQ_MIN(count, MOST_PATH_NAMES); i++) {
        pq_bytes part = pq_thrift_binary(&path);
        pq_buffer_printf(&name, "%s%.*s", i ? "." : "", PQ_BYTES_ARG(part));
        add_name(names, arena, &name);
    }
}

pq_status pq_key_finder_find_column(pq_key_finder *self, const pq_footer *footer, size_t group,
                                    uint32_t leaf, const pq_chunk_crypto *crypto, pq_error *err)
{
    pq_file_keys *keys = self->keys;
    keys->of_leaves[leaf] = &keys->footer;
    if (!crypto->has_own_key)
        return PQ_OK;
    PQ_AUTO_ARENA pq_arena arena = {0};
    PQ_AUTO_ARRAY name_array names = {0};
    add_names(footer->schema.leaves[leaf], crypto->path, &arena, &names);
    trial t = {.key = pq_arena_alloc(&keys->arena, 1, sizeof *t.key),
               .module = {.type = PQ_MODULE_COLUMN_METADATA, .group = group, .leaf = leaf},
               .stored = crypto->encrypted_metadata};
    keys->of_leaves[leaf] = t.key;
    pq_status status = find_key(self, crypto->key_metadata, &names, &t, err);
    pq_release(t.plain);
    return status;
}

bool pq_key_finder_may_have_footer_key(const pq_key_finder *self)
{
    return self->has_tried_footer ||
           pq_keyring_may_have_other(keyring_of(self), self->taken.items, self->taken.count);
}
