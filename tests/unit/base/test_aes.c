/* The expected bytes are test case 2 of the GCM specification: a key, nonce and text of zeros. */
#include "base/aes.h"
#include "support/unit.h"

static const pq_aes_key KEY = {.size = 16};
static const uint8_t ZEROS[100];
static const uint8_t MESSAGE[] = "\0\0\0\0\0\0\0\0\0\0\0\0"
                                 "\x03\x88\xda\xce\x60\xb6\xa3\x92\xf3\x28\xc2\xb9\x71\xb2\xfe\x78"
                                 "\xab\x6e\x47\xd4\x2c\xec\x13\xbd\xf5\x3a\x67\xb2\x12\x57\xbd\xdf";

static void gcm_decrypts_only_what_its_tag_covers(void **state)
{
    uint8_t plain[16];
    pq_bytes message = {MESSAGE, sizeof MESSAGE - 1};
    assert_true(pq_gcm_decrypt(&KEY, (pq_bytes){0}, message, plain));
    assert_memory_equal(plain, ZEROS, sizeof plain);
    assert_false(pq_gcm_decrypt(&KEY, pq_bytes_of("x"), message, plain));
    for (message.size = 0; message.size < sizeof MESSAGE - 1; message.size++)
        assert_false(pq_gcm_decrypt(&KEY, (pq_bytes){0}, message, plain));
}

/* That of test case 1, which has no bytes at all. */
static void gmac_is_the_tag_of_nothing_encrypted(void **state)
{
    uint8_t empty[PQ_TAG_BYTES], other[PQ_TAG_BYTES];
    pq_gmac(&KEY, (pq_bytes){0}, empty);
    pq_gmac(&KEY, pq_bytes_of("x"), other);
    assert_memory_equal(empty, "\x58\xe2\xfc\xce\xfa\x7e\x30\x61\x36\x7f\x1d\x57\xa4\xe7\x45\x5a",
                        sizeof empty);
    assert_memory_not_equal(empty, other, sizeof empty);
}

static void ctr_starts_at_any_byte(void **state)
{
    uint8_t whole[sizeof ZEROS], part[sizeof ZEROS];
    pq_aes_ctr(&KEY, ZEROS, 0, (pq_bytes){ZEROS, sizeof ZEROS}, whole);
    assert_memory_equal(whole + PQ_GCM_POSITION, MESSAGE + PQ_NONCE_BYTES, 16);
    for (size_t at = 0; at < sizeof ZEROS; at++) {
        pq_aes_ctr(&KEY, ZEROS, at, (pq_bytes){ZEROS, sizeof ZEROS - at}, part);
        assert_memory_equal(part, whole + at, sizeof ZEROS - at);
    }
}

/* A scratch file may be that large, and its key stream must not start again. */
static void ctr_goes_on_past_64_gib(void **state)
{
    const uint64_t edge = (uint64_t)1 << 36;
    uint8_t first[16], across[32], after[16];
    pq_aes_ctr(&KEY, ZEROS, 0, (pq_bytes){ZEROS, sizeof first}, first);
    pq_aes_ctr(&KEY, ZEROS, edge - 16, (pq_bytes){ZEROS, sizeof across}, across);
    pq_aes_ctr(&KEY, ZEROS, edge, (pq_bytes){ZEROS, sizeof after}, after);
    assert_memory_equal(across + 16, after, sizeof after);
    assert_memory_not_equal(first, after, sizeof after);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gcm_decrypts_only_what_its_tag_covers),
        cmocka_unit_test(gmac_is_the_tag_of_nothing_encrypted),
        cmocka_unit_test(ctr_starts_at_any_byte),
        cmocka_unit_test(ctr_goes_on_past_64_gib),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
