#include "store/gcs/jwt.h"

#include <openssl/err.h>
#include <openssl/pem.h>

/* Base64 with a URL's letters, and no padding. */
static void add_base64url(pq_buffer *out, pq_bytes bytes)
{
    uint8_t *text = pq_buffer_room(out, (bytes.size + 2) / 3 * 4 + 1);
    EVP_EncodeBlock(text, bytes.data, (int)bytes.size);
    for (; *text && *text != '='; text++, out->size++)
        *text = *text == '+' ? '-' : *text == '/' ? '_' : *text;
}

static void add_json(pq_buffer *out, const json_t *value)
{
    PQ_AUTO_BUFFER pq_buffer text = {0};
    size_t size = json_dumpb(value, NULL, 0, JSON_COMPACT);
    json_dumpb(value, pq_buffer_extend(&text, size), size, JSON_COMPACT);
    add_base64url(out, pq_buffer_bytes(&text));
}

/* Without a callback, libcrypto would prompt on the terminal. */
// NOLINTNEXTLINE(readability-non-const-parameter): the type is libcrypto's
static int give_no_password(char *password, int size, int is_writing, void *was_asked)
{
    (void)password, (void)size, (void)is_writing;
    *(bool *)was_asked = true;
    return -1;
}

static EVP_PKEY *read_key(const char *pem, bool *is_encrypted)
{
    BIO *text = BIO_new_mem_buf(pem, -1);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(text, NULL, give_no_password, is_encrypted);
    BIO_free(text);
    return key;
}

static bool sign(EVP_PKEY *key, pq_bytes message, pq_buffer *signature)
{
    size_t size = (size_t)EVP_PKEY_size(key);
    EVP_MD_CTX *signer = EVP_MD_CTX_new();
    bool is_signed = signer && EVP_DigestSignInit(signer, NULL, EVP_sha256(), NULL, key) == 1 &&
                     EVP_DigestSign(signer, pq_buffer_room(signature, size), &size, message.data,
                                    message.size) == 1;
    EVP_MD_CTX_free(signer);
    signature->size = is_signed ? size : 0;
    return is_signed;
}

pq_status pq_jwt_sign(const json_t *claims, const char *pem_key, const char *key_id, pq_buffer *out,
                      pq_error *err)
{
    json_auto_t *header =
        json_pack("{s:s, s:s, s:s*}", "alg", "RS256", "typ", "JWT", "kid", key_id);
    PQ_AUTO_BUFFER pq_buffer message = {0}, signature = {0};
    add_json(&message, header);
    pq_buffer_add_byte(&message, '.');
    add_json(&message, claims);

    bool is_encrypted = false;
    EVP_PKEY *key = read_key(pem_key, &is_encrypted);
    bool is_signed = key && EVP_PKEY_base_id(key) == EVP_PKEY_RSA &&
                     sign(key, pq_buffer_bytes(&message), &signature);
    EVP_PKEY_free(key);
    ERR_clear_error();
    if (is_encrypted)
        return pq_fail(err, PQ_UNSUPPORTED, "it is encrypted; decrypt it with `openssl pkey`");
    if (!is_signed)
        return pq_fail(err, PQ_INVALID, "it is not an RSA private key in PEM");
    pq_buffer_printf(out, "%s.", pq_buffer_text(&message));
    add_base64url(out, pq_buffer_bytes(&signature));
    return PQ_OK;
}
