/* The key file, and what an encrypted file says of its keys. */
#include "keyring/key_text.h"
#include "keyring/material.h"
#include "parsers.h"

static bool key_file(pq_bytes text, pq_error *err)
{
    PQ_AUTO pq_key_file *file = NULL;
    if (!fuzz_ok(pq_key_file_parse(text, &file, err), err))
        return false;
    size_t count;
    const pq_aes_key *keys = pq_key_file_find(file, "footer", &count);
    for (size_t i = 0; i < count; i++)
        FUZZ_CHECK(keys[i].size == 16 || keys[i].size == 24 || keys[i].size == 32);
    return count > 0;
}

static bool key_material(pq_bytes text, pq_error *err)
{
    (void)err;
    PQ_AUTO_MATERIAL pq_key_material material = pq_key_material_parse(text);
    FUZZ_CHECK(pq_key_material_unwrap(&material, (pq_aes_key){.size = 16}).size >= 16);
    return *material.id || pq_key_material_reference(&material);
}

static const fuzz_parser parsers[] = {
    {key_file,
     "# keys\r\nfooter = text:0123456789012345\n'a=b'=\"HEX:00112233445566778899aabbccddeeff\"\n"
     "footer = base64:q83vEjRWeJCrze8SNFZ4kA== # old\n"},
    {key_material, "kc1"},
    {key_material,
     "{\"keyMaterialType\":\"PKMT1\",\"internalStorage\":false,\"keyReference\":\"k\"}"},
    {key_material, "{\"keyMaterialType\":\"PKMT1\",\"masterKeyID\":\"kf\",\"doubleWrapping\":true,"
                   "\"keyEncryptionKeyID\":\"AAAA\",\"wrappedDEK\":\"AAAA\",\"wrappedKEK\":"
                   "\"AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=\"}"},
};

FUZZ_PARSERS(parsers)
