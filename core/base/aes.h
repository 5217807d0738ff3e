/* AES in the two modes that Parquet uses, from libcrypto. `out` may be where the ciphertext is.
 * Like a small allocation, these abort if the library fails. */
#pragma once

#include "base/memory.h"

enum { PQ_NONCE_BYTES = 12, PQ_TAG_BYTES = 16, PQ_AES_BLOCK_BYTES = 16 };

typedef struct {
    size_t size; /* 16, 24 or 32; or 0 for no key */
    uint8_t bytes[32];
} pq_aes_key;

/* False, with `key` unchanged, if no AES key has that many bytes. */
bool pq_aes_key_set(pq_aes_key *key, pq_bytes bytes);

pq_aes_key pq_aes_key_random(void); /* of 32 bytes */

/* Encrypts or decrypts with the key stream from byte `position` on. Its first counter is 0. */
void pq_aes_ctr(const pq_aes_key *key, const uint8_t *nonce, uint64_t position, pq_bytes in,
                uint8_t *out);

/* GCM is CTR from this position on, and a tag. */
enum { PQ_GCM_POSITION = 2 * PQ_AES_BLOCK_BYTES };

/* Decrypts a nonce, a ciphertext and a tag, which leaves 28 bytes fewer. False if it is shorter
 * than that, or if the tag is wrong: `out` must not be used then. */
bool pq_gcm_decrypt(const pq_aes_key *key, pq_bytes aad, pq_bytes in, uint8_t *out);

/* The tag of bytes that are not encrypted. It has no nonce, so it must be kept secret. */
void pq_gmac(const pq_aes_key *key, pq_bytes bytes, uint8_t *tag);

/* Checks the tag of a ciphertext that comes in pieces. The last call frees the check. */
typedef struct pq_gcm_check pq_gcm_check;

PQ_FRESH pq_gcm_check *pq_gcm_check_start(const pq_aes_key *key, const uint8_t *nonce,
                                          pq_bytes aad);
void pq_gcm_check_add(pq_gcm_check *check, pq_bytes ciphertext);
bool pq_gcm_check_end(pq_gcm_check *check, const uint8_t *tag);
