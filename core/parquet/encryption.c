#include "parquet/encryption.h"

#include "parquet/thrift.h"

enum { AES_GCM_V1 = 1, AES_GCM_CTR_V1, SIGNING_STEP_BYTES = 16 * 1024 };

pq_status pq_encryption_decode(pq_bytes algorithm, pq_encryption *out, pq_error *err)
{
    pq_bytes member = {0};
    pq_thrift outer = pq_thrift_start(algorithm);
    int number = pq_thrift_union(&outer, &member);
    if (!number)
        return pq_fail(err, PQ_CORRUPT, "the footer names no algorithm for its encryption");
    if (number != AES_GCM_V1 && number != AES_GCM_CTR_V1)
        return pq_fail(err, PQ_UNSUPPORTED, "it is encrypted with an unknown algorithm, number %d",
                       number);
    out->has_ctr_pages = number == AES_GCM_CTR_V1;
    pq_thrift t = pq_thrift_start(member);
    for (pq_thrift_field f = {0}; pq_thrift_next(&t, &f);)
        switch (f.key) {
        case PQ_KEY(1, BINARY): out->prefix = pq_thrift_binary(&t); break;
        case PQ_KEY(2, BINARY): out->file_id = pq_thrift_binary(&t); break;
        case PQ_KEY(3, BOOL): out->needs_prefix = f.truth; break;
        default: pq_thrift_skip(&t, &f);
        }
    out->needs_prefix &= !out->prefix.size;
    return PQ_OK;
}

pq_status pq_encryption_take(pq_bytes *in, pq_encryption *out, pq_error *err)
{
    pq_bytes algorithm = {0}, taken;
    pq_thrift t = pq_thrift_start(*in);
    for (pq_thrift_field f = {0}; pq_thrift_next(&t, &f);)
        switch (f.key) {
        case PQ_KEY(1, STRUCT): algorithm = pq_thrift_struct_bytes(&t); break;
        case PQ_KEY(2, BINARY): out->footer_key_metadata = pq_thrift_binary(&t); break;
        default: pq_thrift_skip(&t, &f);
        }
    PQ_TRY(pq_thrift_check_whole(&t, "the front of the encrypted footer", err));
    PQ_TRY(pq_encryption_decode(algorithm, out, err));
    pq_take(in, (size_t)(t.at - t.start), &taken);
    out->is_footer_encrypted = true;
    out->is_duckdb = !out->file_id.size && !out->prefix.size && !out->needs_prefix;
    return PQ_OK;
}

pq_status pq_file_key_check(const pq_file_key *key, pq_error *err)
{
    return pq_file_key_is_locked(key) ? pq_fail(err, key->fault, "%s", key->why) : PQ_OK;
}

uint64_t pq_module_bytes(pq_bytes in)
{
    uint64_t length;
    return pq_take_uint(&in, PQ_MODULE_LENGTH_BYTES, &length) ? PQ_MODULE_LENGTH_BYTES + length
                                                              : UINT64_MAX;
}

pq_buffer pq_module_aad(const pq_module *module)
{
    const pq_encryption *encryption = module->key->encryption;
    pq_buffer aad = {0};
    if (encryption->is_duckdb)
        return aad;
    const uint16_t ordinals[] = {(uint16_t)module->group, (uint16_t)module->leaf,
                                 (uint16_t)module->page};
    bool is_of_page = module->type == PQ_MODULE_DATA_PAGE || module->type == PQ_MODULE_DATA_HEADER;
    size_t count = module->type == PQ_MODULE_FOOTER ? 0 : is_of_page ? 3 : 2;
    pq_buffer_add(&aad, encryption->prefix.data, encryption->prefix.size);
    pq_buffer_add(&aad, encryption->file_id.data, encryption->file_id.size);
    pq_buffer_add_byte(&aad, (uint8_t)module->type);
    pq_buffer_add(&aad, ordinals, count * sizeof *ordinals);
    return aad;
}

pq_status pq_module_fail(const pq_module *module, pq_error *err)
{
    static const char *const NAMES[] = {
        "footer",      "column metadata", "page",         "dictionary",   "page header",
        "page header", "column index",    "offset index", "bloom filter", "bloom filter"};
    return pq_fail(err, PQ_CORRUPT,
                   "the encrypted %s fails authentication: the file was changed or damaged",
                   NAMES[module->type]);
}

pq_status pq_module_decrypt(const pq_module *module, pq_bytes in, pq_blob **out, pq_error *err)
{
    uint64_t size = pq_module_bytes(in);
    if (size > in.size || size < PQ_MODULE_FRAME_BYTES)
        return pq_module_fail(module, err);
    PQ_AUTO pq_blob *plain = NULL;
    PQ_TRY(pq_blob_new(size - PQ_MODULE_FRAME_BYTES, &plain, err));
    PQ_AUTO_BUFFER pq_buffer aad = pq_module_aad(module);
    pq_bytes after_length = {in.data + PQ_MODULE_LENGTH_BYTES, size - PQ_MODULE_LENGTH_BYTES};
    if (!pq_gcm_decrypt(&module->key->aes, pq_buffer_bytes(&aad), after_length, plain->data))
        return pq_module_fail(module, err);
    *out = PQ_STEAL(plain);
    return PQ_OK;
}

/* A signature is the nonce and the tag of the footer's encryption, so that is made again. */
bool pq_footer_is_signed_by(const pq_file_key *key, pq_bytes footer)
{
    if (footer.size < PQ_SIGNATURE_BYTES)
        return false;
    size_t size = footer.size - PQ_SIGNATURE_BYTES;
    const uint8_t *nonce = footer.data + size;
    PQ_AUTO_BUFFER pq_buffer aad = pq_module_aad(&(pq_module){.key = key});
    pq_gcm_check *check = pq_gcm_check_start(&key->aes, nonce, pq_buffer_bytes(&aad));
    uint8_t ciphertext[SIGNING_STEP_BYTES];
    for (size_t done = 0; done < size; done += sizeof ciphertext) {
        pq_bytes part = {footer.data + done, PQ_MIN(size - done, sizeof ciphertext)};
        pq_aes_ctr(&key->aes, nonce, PQ_GCM_POSITION + done, part, ciphertext);
        pq_gcm_check_add(check, (pq_bytes){ciphertext, part.size});
    }
    return pq_gcm_check_end(check, nonce + PQ_NONCE_BYTES);
}
