#include "keyring/material.h"

#include "base/log.h"
#include "store/json.h"
#include "store/lexer.h"

static char *name_of(pq_bytes metadata)
{
    PQ_AUTO_FREE char *text = pq_lex_copy(metadata);
    if (strlen(text) == metadata.size && pq_is_printable(text))
        return PQ_STEAL(text);
    PQ_AUTO_BUFFER pq_buffer hex = {0};
    for (size_t i = 0; i < metadata.size; i++)
        pq_buffer_printf(&hex, "%02x", metadata.data[i]);
    return pq_strdup(pq_buffer_text(&hex));
}

pq_key_material pq_key_material_parse(pq_bytes key_metadata)
{
    pq_key_material material = {0};
    pq_buffer_add(&material.text, key_metadata.data, key_metadata.size);
    json_auto_t *json = pq_json_load(key_metadata);
    const char *type = pq_json_member_text(json, "keyMaterialType");
    if (type && strcmp(type, "PKMT1") == 0) {
        const char *master = pq_json_member_text(json, "masterKeyID");
        material.json = json_incref(json);
        key_metadata = pq_bytes_of(master ? master : "");
    }
    material.id = name_of(key_metadata);
    return material;
}

void pq_key_material_free(pq_key_material *material)
{
    pq_buffer_free(&material->text);
    free(material->id);
    json_decref(material->json);
}

const char *pq_key_material_reference(const pq_key_material *material)
{
    bool is_beside = json_is_false(json_object_get(material->json, "internalStorage"));
    return is_beside ? pq_json_member_text(material->json, "keyReference") : NULL;
}

static bool is_wrapped_twice(const pq_key_material *material)
{
    return json_is_true(json_object_get(material->json, "doubleWrapping"));
}

const char *pq_key_material_outer_key(const pq_key_material *material)
{
    return pq_json_member_text(material->json,
                               is_wrapped_twice(material) ? "wrappedKEK" : "wrappedDEK");
}

/* Replaces `key` with the one in `wrapped`, if that is the base64 of its encryption by GCM. */
static void unwrap(const char *wrapped, pq_bytes aad, pq_aes_key *key)
{
    PQ_AUTO_BUFFER pq_buffer in = {0};
    if (!wrapped || !pq_lex_base64(pq_bytes_of(wrapped), &in) || in.size < PQ_NONCE_BYTES)
        return;
    uint8_t *plain = in.data + PQ_NONCE_BYTES;
    if (pq_gcm_decrypt(key, aad, pq_buffer_bytes(&in), plain))
        pq_aes_key_set(key, (pq_bytes){plain, in.size - PQ_NONCE_BYTES - PQ_TAG_BYTES});
}

/* The outer wrapping is the KMS's own affair. This knows that of Spark's InMemoryKMS. */
pq_aes_key pq_key_material_unwrap(const pq_key_material *material, pq_aes_key given)
{
    const char *master = pq_json_member_text(material->json, "masterKeyID");
    if (master)
        unwrap(pq_key_material_outer_key(material), pq_bytes_of(master), &given);
    const char *inner_id = pq_json_member_text(material->json, "keyEncryptionKeyID");
    PQ_AUTO_BUFFER pq_buffer aad = {0};
    if (is_wrapped_twice(material) && inner_id && pq_lex_base64(pq_bytes_of(inner_id), &aad))
        unwrap(pq_json_member_text(material->json, "wrappedDEK"), pq_buffer_bytes(&aad), &given);
    return given;
}
