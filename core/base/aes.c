#include "base/aes.h"

#include <endian.h>
#include <openssl/evp.h>
#include <stdio.h>

enum { STEP_BYTES = 1 << 30 /* libcrypto counts in ints */, UNWANTED_BYTES = 16 * 1024 };

static void require(bool succeeded)
{
    if (succeeded)
        return;
    fputs("parquetfs: libcrypto cannot do AES\n", stderr);
    abort();
}

bool pq_aes_key_set(pq_aes_key *key, pq_bytes bytes)
{
    if (bytes.size != 16 && bytes.size != 24 && bytes.size != 32)
        return false;
    *key = (pq_aes_key){.size = bytes.size};
    memcpy(key->bytes, bytes.data, bytes.size);
    return true;
}

static EVP_CIPHER_CTX *start(const EVP_CIPHER *cipher, const pq_aes_key *key, const uint8_t *iv)
{
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    require(context && EVP_DecryptInit_ex(context, cipher, NULL, key->bytes, iv) == 1);
    return context;
}

/* With no `out`, the bytes are GCM's additional data. */
static void update(EVP_CIPHER_CTX *context, pq_bytes in, uint8_t *out)
{
    for (pq_bytes part; in.size && pq_take(&in, PQ_MIN(in.size, STEP_BYTES), &part);) {
        int made;
        require(EVP_DecryptUpdate(context, out, &made, part.data, (int)part.size) == 1);
        out = out ? out + part.size : NULL;
    }
}

void pq_aes_ctr(const pq_aes_key *key, const uint8_t *nonce, uint64_t position, pq_bytes in,
                uint8_t *out)
{
    /* Past 64 GiB, the counter carries into the nonce. */
    uint8_t iv[PQ_AES_BLOCK_BYTES] = {0}, skipped[PQ_AES_BLOCK_BYTES] = {0};
    memcpy(iv, nonce, PQ_NONCE_BYTES);
    uint64_t counter = htobe64(be64toh(pq_load64(iv + 8)) + position / PQ_AES_BLOCK_BYTES);
    memcpy(iv + 8, &counter, sizeof counter);

    EVP_CIPHER_CTX *context = start(key->size == 16   ? EVP_aes_128_ctr()
                                    : key->size == 24 ? EVP_aes_192_ctr()
                                                      : EVP_aes_256_ctr(),
                                    key, iv);
    update(context, (pq_bytes){skipped, position % PQ_AES_BLOCK_BYTES}, skipped);
    update(context, in, out);
    EVP_CIPHER_CTX_free(context);
}

pq_gcm_check *pq_gcm_check_start(const pq_aes_key *key, const uint8_t *nonce, pq_bytes aad)
{
    EVP_CIPHER_CTX *context = start(key->size == 16   ? EVP_aes_128_gcm()
                                    : key->size == 24 ? EVP_aes_192_gcm()
                                                      : EVP_aes_256_gcm(),
                                    key, nonce);
    update(context, aad, NULL);
    return (pq_gcm_check *)context;
}

void pq_gcm_check_add(pq_gcm_check *check, pq_bytes ciphertext)
{
    uint8_t unwanted[UNWANTED_BYTES];
    for (pq_bytes part;
         ciphertext.size && pq_take(&ciphertext, PQ_MIN(ciphertext.size, sizeof unwanted), &part);)
        update((EVP_CIPHER_CTX *)check, part, unwanted);
}

bool pq_gcm_check_end(pq_gcm_check *check, const uint8_t *tag)
{
    EVP_CIPHER_CTX *context = (EVP_CIPHER_CTX *)check;
    uint8_t nothing[PQ_AES_BLOCK_BYTES];
    int made;
    require(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_SET_TAG, PQ_TAG_BYTES, (void *)tag) == 1);
    bool is_right = EVP_DecryptFinal_ex(context, nothing, &made) == 1;
    EVP_CIPHER_CTX_free(context);
    return is_right;
}

bool pq_gcm_decrypt(const pq_aes_key *key, pq_bytes aad, pq_bytes in, uint8_t *out)
{
    pq_bytes nonce, ciphertext;
    if (!pq_take(&in, PQ_NONCE_BYTES, &nonce) || in.size < PQ_TAG_BYTES ||
        !pq_take(&in, in.size - PQ_TAG_BYTES, &ciphertext))
        return false;
    pq_gcm_check *check = pq_gcm_check_start(key, nonce.data, aad);
    update((EVP_CIPHER_CTX *)check, ciphertext, out);
    return pq_gcm_check_end(check, in.data);
}
