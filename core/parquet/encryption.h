/* Modular encryption: what a file says of it, and decrypting the parts that the spec calls modules.
 * A module is its length in 4 bytes, a nonce, a ciphertext and, but for a page under CTR, a tag. */
#pragma once

#include "base/aes.h"
#include "base/buffer.h"

/* How one file is encrypted. */
typedef struct {
    bool is_footer_encrypted; /* and not just signed */
    bool has_ctr_pages;       /* AES_GCM_CTR_V1 */
    bool needs_prefix;        /* which the reader must supply */
    bool is_duckdb; /* it has no AAD, and does not mark its chunks or count their frames */
    pq_bytes prefix, file_id; /* with which every AAD starts */
    pq_bytes footer_key_metadata;
} pq_encryption;

/* Decodes an EncryptionAlgorithm into `out`, which then points into it. */
PQ_CHECKED pq_status pq_encryption_decode(pq_bytes algorithm, pq_encryption *out, pq_error *err);

/* The same for the FileCryptoMetaData before an encrypted footer, which it takes from `in`. */
PQ_CHECKED pq_status pq_encryption_take(pq_bytes *in, pq_encryption *out, pq_error *err);

/* The key of a file's footer, or of one of its columns. */
typedef struct {
    const pq_encryption *encryption;
    pq_aes_key aes; /* none if it is locked */
    const char *id; /* for people; empty if the file gives it none */
    bool is_of_footer;
    pq_status fault; /* why it is locked, */
    const char *why; /* and in words */
} pq_file_key;

/* Succeeds if `key` is NULL, as it is for what is not encrypted. */
PQ_CHECKED pq_status pq_file_key_check(const pq_file_key *key, pq_error *err);

static inline bool pq_file_key_is_locked(const pq_file_key *key)
{
    return key && !key->aes.size;
}

/* Numbered as in the AAD. */
typedef enum {
    PQ_MODULE_FOOTER,
    PQ_MODULE_COLUMN_METADATA,
    PQ_MODULE_DATA_PAGE,
    PQ_MODULE_DICTIONARY,
    PQ_MODULE_DATA_HEADER,
    PQ_MODULE_DICTIONARY_HEADER,
    PQ_MODULE_COLUMN_INDEX,
    PQ_MODULE_OFFSET_INDEX,
    PQ_MODULE_BLOOM_HEADER,
    PQ_MODULE_BLOOM_BITS,
} pq_module_type;

/* Which module some bytes should be. Its tag holds only for that. */
typedef struct {
    const pq_file_key *key; /* NULL if it is stored in the clear */
    pq_module_type type;
    size_t group;
    uint32_t leaf;
    uint32_t page; /* among the chunk's data pages */
} pq_module;

enum {
    PQ_MODULE_LENGTH_BYTES = 4,
    PQ_MODULE_FRONT_BYTES = PQ_MODULE_LENGTH_BYTES + PQ_NONCE_BYTES,
    PQ_MODULE_FRAME_BYTES = PQ_MODULE_FRONT_BYTES + PQ_TAG_BYTES, /* all but the ciphertext */
    PQ_SIGNATURE_BYTES = PQ_NONCE_BYTES + PQ_TAG_BYTES,
};

/* The bytes that the module at the front of `in` says it has; UINT64_MAX if it says nothing. */
uint64_t pq_module_bytes(pq_bytes in);

pq_buffer pq_module_aad(const pq_module *module);

/* Decrypts the module at the front of `in`, which has a tag, and whose key is not locked. */
PQ_CHECKED pq_status pq_module_decrypt(const pq_module *module, pq_bytes in, pq_blob **out,
                                       pq_error *err);

/* The error for a module whose tag is wrong, though its key is right. */
pq_status pq_module_fail(const pq_module *module, pq_error *err);

/* Whether a plaintext footer ends in the signature that this key gives the rest of it. */
bool pq_footer_is_signed_by(const pq_file_key *key, pq_bytes footer);
