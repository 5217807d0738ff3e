/* No key is kept until a tag has shown it to be right: the footer's, or that of the column's
 * metadata. So a tag that is wrong later means that the file was changed. */
#include "reader/unlock.h"

#include "keyring/keyring.h"
#include "store/json.h"
#include "store/whole.h"

#define MATERIAL_PREFIX "_KEY_MATERIAL_FOR_"
#define MOST_MATERIAL_BYTES (16 * PQ_MIB)
enum { MOST_PATH_NAMES = 16 };

typedef struct {
    const pq_footer_site *site;
    pq_keyring *keyring;
    pq_file_keys *keys;
    pq_footer *footer;

    bool has_looked_beside;
    json_t *beside;        /* the file of key material, */
    pq_error beside_fault; /* or why it cannot be had */
} unlocking;

static void unlocking_free(unlocking *self)
{
    pq_release(self->keys);
    pq_release(self->footer);
    json_decref(self->beside);
}

static void destroy_keys(void *object)
{
    pq_file_keys *keys = object;
    pq_array_free(&keys->metadata);
    pq_arena_free(&keys->arena);
}

static pq_status look_beside(unlocking *self, pq_error *err)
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
    if (status == PQ_CANCELLED || (may_pass && self->keyring))
        return status;
    self->beside = text ? pq_json_load(pq_blob_bytes(text)) : NULL;
    self->beside_fault = text ? (pq_error){PQ_CORRUPT, "that is damaged, or lacks it"} : *err;
    return PQ_OK;
}

/* Material that cannot be found keeps its reference. */
static pq_status read_material(unlocking *self, pq_bytes key_metadata, pq_key_material *out,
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

static pq_status search(unlocking *self, const pq_key_material *material, const name_array *names,
                        trial *t, pq_error *err)
{
    bool is_lost = pq_key_material_reference(material) != NULL;
    pq_wanted_key wanted = {material, names->items, names->count, fits, t};
    pq_status status = pq_keyring_find(self->keyring, &wanted, self->site->cancel, err);
    if (status == PQ_OK || status == PQ_CANCELLED || !is_lost)
        return status;
    t->was_tried = false; /* a master key cannot be judged without what it wraps */
    return pq_fail(err, PQ_DENIED,
                   "its key material should be beside it, in " MATERIAL_PREFIX "NAME.json: %s",
                   self->beside_fault.message);
}

/* A key that is not found is left locked, which is no failure. */
static pq_status find_key(unlocking *self, pq_bytes key_metadata, const name_array *names, trial *t,
                          pq_error *err)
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

/* The footer's bytes will not last, and the prefix may have to come from the user. */
static pq_status adopt_encryption(unlocking *self, pq_encryption stated, pq_error *err)
{
    PQ_TRY(pq_keyring_check_allowed(self->keyring, err));
    pq_bytes supplied = pq_keyring_aad_prefix(self->keyring);
    if (self->keyring && stated.needs_prefix && !supplied.size)
        return pq_fail(err, PQ_DENIED,
                       "it is encrypted, and its writer left out the AAD prefix: give that with -o "
                       "aad_prefix");
    if (supplied.size && stated.prefix.size && !pq_bytes_equal(supplied, stated.prefix))
        return pq_fail(err, PQ_DENIED, "its AAD prefix is %.*s, and not that of -o aad_prefix",
                       PQ_BYTES_ARG(stated.prefix));
    pq_file_keys *keys = self->keys = pq_shared_new(sizeof *keys, destroy_keys);
    stated.prefix = pq_arena_keep(&keys->arena, stated.needs_prefix ? supplied : stated.prefix);
    stated.file_id = pq_arena_keep(&keys->arena, stated.file_id);
    stated.footer_key_metadata = pq_arena_keep(&keys->arena, stated.footer_key_metadata);
    keys->encryption = stated;
    keys->footer.is_of_footer = true;
    return PQ_OK;
}

static pq_status find_footer_key(unlocking *self, trial *t, pq_error *err)
{
    const name_array names = {(const char *[]){"footer"}, 1, 1};
    t->key = &self->keys->footer;
    return find_key(self, self->keys->encryption.footer_key_metadata, &names, t, err);
}

static pq_status decode(unlocking *self, const pq_blob *encoded, pq_error *err)
{
    pq_runtime *runtime = self->site->runtime;
    pq_cache *schemas = runtime->settings.stored_types ? NULL : runtime->cache;
    return pq_footer_decode(encoded, schemas, &self->footer, err);
}

static pq_status decrypt_footer(unlocking *self, pq_bytes stored, pq_error *err)
{
    pq_encryption stated = {0};
    PQ_TRY(pq_encryption_take(&stored, &stated, err));
    PQ_TRY(adopt_encryption(self, stated, err));
    trial t = {.stored = stored};
    PQ_TRY(find_footer_key(self, &t, err));
    PQ_AUTO pq_blob *plain = t.plain;
    if (pq_file_key_check(t.key, err) != PQ_OK)
        return pq_fail_at(err, "the footer is encrypted");
    return decode(self, plain, err);
}

/* A plaintext footer is meant to be read without its key too, and is then taken on trust. */
static pq_status check_signature(unlocking *self, pq_error *err)
{
    const pq_footer *footer = self->footer;
    pq_encryption stated = {.footer_key_metadata = footer->signing_key_metadata};
    PQ_TRY(pq_encryption_decode(footer->encryption_algorithm, &stated, err));
    PQ_TRY(adopt_encryption(self, stated, err));
    trial t = {.stored = footer->encoded, .is_signature = true};
    PQ_TRY(find_footer_key(self, &t, err));
    if (!self->keyring || pq_file_key_check(t.key, err) == PQ_OK)
        return PQ_OK;
    if (t.was_tried)
        return pq_fail_at(err, "the footer's signature cannot be confirmed");
    pq_log_add_once(self->site->runtime->log, "a footer's signature is not checked: %s",
                    err->message);
    return PQ_OK;
}

/* A change to a signed footer can cut off, or hide, the very field that says it is signed. */
static pq_status check_unsigned(const pq_footer *footer, pq_error *err)
{
    bool was_signed = footer->trailing_bytes >= PQ_SIGNATURE_BYTES;
    for (uint32_t leaf = 0; footer->group_count && leaf < footer->schema.root.leaf_count; leaf++)
        was_signed |= pq_footer_chunk_crypto(footer, 0, leaf).is_encrypted;
    if (was_signed)
        return pq_fail(err, PQ_CORRUPT,
                       "the footer is that of an encrypted file, but does not say how it is "
                       "signed: the file was changed or damaged");
    return PQ_OK;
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

static pq_status find_column_key(unlocking *self, size_t group, uint32_t leaf,
                                 const pq_chunk_crypto *crypto, pq_error *err)
{
    pq_file_keys *keys = self->keys;
    keys->of_leaves[leaf] = &keys->footer;
    if (!crypto->has_own_key)
        return PQ_OK;
    PQ_AUTO_ARENA pq_arena arena = {0};
    PQ_AUTO_ARRAY name_array names = {0};
    add_names(self->footer->schema.leaves[leaf], crypto->path, &arena, &names);
    trial t = {.key = pq_arena_alloc(&keys->arena, 1, sizeof *t.key),
               .module = {.type = PQ_MODULE_COLUMN_METADATA, .group = group, .leaf = leaf},
               .stored = crypto->encrypted_metadata};
    keys->of_leaves[leaf] = t.key;
    pq_status status = find_key(self, crypto->key_metadata, &names, &t, err);
    pq_release(t.plain);
    return status;
}

/* Metadata that fails is left absent, for whoever asks for that chunk to meet. */
static void decrypt_metadata(pq_file_keys *keys, const pq_module *module, pq_bytes stored,
                             pq_bytes *out)
{
    PQ_AUTO pq_blob *plain = NULL;
    pq_error damage;
    if (stored.data && !pq_file_key_is_locked(module->key) &&
        pq_module_decrypt(module, stored, &plain, &damage) == PQ_OK)
        *out = pq_arena_keep(&keys->arena, pq_blob_bytes(plain));
}

static pq_status unlock_columns(unlocking *self, pq_error *err)
{
    pq_file_keys *keys = self->keys;
    uint32_t leaves = self->footer->schema.root.leaf_count;
    keys->of_leaves = (const pq_file_key **)pq_arena_alloc(&keys->arena, leaves, sizeof(void *));
    for (size_t group = 0; group < self->footer->group_count; group++) {
        PQ_TRY(pq_cancel_check(self->site->cancel, err));
        for (uint32_t leaf = 0; leaf < leaves; leaf++) {
            pq_chunk_crypto crypto = pq_footer_chunk_crypto(self->footer, group, leaf);
            pq_bytes *metadata = pq_array_extend(&keys->metadata, 1);
            *metadata = (pq_bytes){0};
            if (!crypto.is_encrypted && !keys->encryption.is_duckdb)
                continue;
            if (!keys->of_leaves[leaf])
                PQ_TRY(find_column_key(self, group, leaf, &crypto, err));
            pq_module module = {keys->of_leaves[leaf], PQ_MODULE_COLUMN_METADATA, group, leaf, 0};
            decrypt_metadata(keys, &module, crypto.encrypted_metadata, metadata);
        }
    }
    return PQ_OK;
}

pq_status pq_footer_unlock(const pq_footer_site *site, const pq_blob *stored, bool is_encrypted,
                           pq_footer **out, pq_error *err)
{
    __attribute__((cleanup(unlocking_free)))
    unlocking self = {.site = site, .keyring = site->runtime->settings.keyring};
    PQ_TRY(is_encrypted ? decrypt_footer(&self, pq_blob_bytes(stored), err)
                        : decode(&self, stored, err));
    if (!is_encrypted && self.footer->encryption_algorithm.data)
        PQ_TRY(check_signature(&self, err));
    else if (!is_encrypted && self.keyring)
        PQ_TRY(check_unsigned(self.footer, err));
    if (self.keys) {
        PQ_TRY(unlock_columns(&self, err));
        pq_footer_set_keys(self.footer, self.keys, stored->size);
    }
    *out = PQ_STEAL(self.footer);
    return PQ_OK;
}
