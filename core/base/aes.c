#include "base/aes.h"

#include <endian.h>
#include <openssl/evp.h>
#include <stdio.h>

enum { STEP_BYTES = 1 << 30 /* libcrypto counts in ints */, UNWANTED_BYTES = 16 * 1024 };
enum { DECRYPT, ENCRYPT };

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

pq_aes_key pq_aes_key_random(void)
{
    pq_aes_key key = {.size = sizeof key.bytes};
    arc4random_buf(key.bytes, key.size);
    return key;
}

static const EVP_CIPHER *ctr_for(const pq_aes_key *key)
{
    return key->size == 16   ? EVP_aes_128_ctr()
           : key->size == 24 ? EVP_aes_192_ctr()
                             : EVP_aes_256_ctr();
}

static const EVP_CIPHER *gcm_for(const pq_aes_key *key)
{
    return key->size == 16   ? EVP_aes_128_gcm()
           : key->size == 24 ? EVP_aes_192_gcm()
                             : EVP_aes_256_gcm();
}

static EVP_CIPHER_CTX *start(const EVP_CIPHER *cipher, const pq_aes_key *key, const uint8_t *iv,
                             int direction)
{
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    require(context && EVP_CipherInit_ex(context, cipher, NULL, key->bytes, iv, direction) == 1);
    return context;
}

/* With no `out`, the bytes are GCM's additional data. */
static void update(EVP_CIPHER_CTX *context, pq_bytes in, uint8_t *out)
{
    for (pq_bytes part; in.size && pq_take(&in, PQ_MIN(in.size, STEP_BYTES), &part);) {
        int made;
        require(EVP_CipherUpdate(context, out, &made, part.data, (int)part.size) == 1);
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

    EVP_CIPHER_CTX *context = start(ctr_for(key), key, iv, DECRYPT);
    update(context, (pq_bytes){skipped, position % PQ_AES_BLOCK_BYTES}, skipped);
    update(context, in, out);
    EVP_CIPHER_CTX_free(context);
}

void pq_gmac(const pq_aes_key *key, pq_bytes bytes, uint8_t *tag)
{
    static const uint8_t nonce[PQ_NONCE_BYTES];
    EVP_CIPHER_CTX *context = start(gcm_for(key), key, nonce, ENCRYPT);
    update(context, bytes, NULL);
    int made;
    require(EVP_EncryptFinal_ex(context, tag, &made) == 1 &&
            EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_GET_TAG, PQ_TAG_BYTES, tag) == 1);
    EVP_CIPHER_CTX_free(context);
}

pq_gcm_check *pq_gcm_check_start(const pq_aes_key *key, const uint8_t *nonce, pq_bytes aad)
{
    EVP_CIPHER_CTX *context = start(gcm_for(key), key, nonce, DECRYPT);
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
