#include "reader/unlock.h"

#include "keyring/keyring.h"
#include "reader/key_finder.h"

typedef struct {
    const pq_footer_site *site;
    pq_keyring *keyring;
    pq_file_keys *keys;
    pq_footer *footer;
    pq_key_finder finder;
} unlocking;

static void unlocking_free(unlocking *self)
{
    pq_release(self->keys);
    pq_release(self->footer);
    pq_key_finder_free(&self->finder);
}

static void destroy_keys(void *object)
{
    pq_file_keys *keys = object;
    pq_array_free(&keys->metadata);
    pq_arena_free(&keys->arena);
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
    self->finder = (pq_key_finder){.site = self->site, .keys = keys};
    return PQ_OK;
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
    PQ_AUTO pq_blob *plain = NULL;
    PQ_TRY(pq_key_finder_find_footer(&self->finder, stored, &plain, err));
    if (pq_file_key_check(&self->keys->footer, err) != PQ_OK)
        return pq_fail_at(err, "the footer is encrypted");
    return decode(self, plain, err);
}

static pq_status find_signing_key(unlocking *self, pq_error *err)
{
    const pq_footer *footer = self->footer;
    pq_encryption stated = {.footer_key_metadata = footer->signing_key_metadata};
    PQ_TRY(pq_encryption_decode(footer->encryption_algorithm, &stated, err));
    PQ_TRY(adopt_encryption(self, stated, err));
    return pq_key_finder_find_footer(&self->finder, footer->encoded, NULL, err);
}

/* A plaintext footer is meant to be read without its key too. But a change to it can also change
 * the id of that key, so it is trusted only if the user has no key to spare. The file may well be
 * sound, so -o skip_bad_files must not leave it out. */
static pq_status check_signed(unlocking *self, pq_error *err)
{
    const pq_file_key *key = &self->keys->footer;
    if (!self->keyring || !pq_file_key_is_locked(key))
        return PQ_OK;
    if (!pq_keyring_trusts_footers(self->keyring) &&
        pq_key_finder_may_have_footer_key(&self->finder))
        return pq_fail(err, PQ_REFUSED,
                       "the footer's signature cannot be confirmed: %s (-o trust_footer reads it "
                       "all the same)",
                       key->why);
    pq_log_add_once(self->site->runtime->log, "a footer's signature is not checked: %s", key->why);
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
                PQ_TRY(pq_key_finder_find_column(&self->finder, self->footer, group, leaf, &crypto,
                                                 err));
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
        PQ_TRY(find_signing_key(&self, err));
    else if (!is_encrypted && self.keyring)
        PQ_TRY(check_unsigned(self.footer, err));
    if (self.keys) {
        PQ_TRY(unlock_columns(&self, err));
        PQ_TRY(check_signed(&self, err));
        pq_footer_set_keys(self.footer, self.keys, stored->size);
    }
    *out = PQ_STEAL(self.footer);
    return PQ_OK;
}
