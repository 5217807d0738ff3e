/* Google Cloud Storage's listings and refusals, its credentials files, and gcloud's properties. The
 * first byte chooses the parser. Nothing is fetched or run. */
#include "parsers.h"
#include "store/gcs/address.h"
#include "store/gcs/grant.h"
#include "store/gcs/page.h"
#include "store/http/refusal.h"
#include "store/http/url.h"
#include "store/lexer.h"

static bool page(pq_bytes text, pq_error *err)
{
    PQ_AUTO pq_listing *listing = pq_listing_new();
    pq_bucket_page summary = {.prefix = "d/", .into = listing};
    bool accepted = fuzz_ok(pq_gcs_page_parse(text, &summary, err), err);
    FUZZ_CHECK(accepted || !summary.next);
    free(summary.next);
    pq_listing_finish(listing);
    for (size_t i = 0; i < listing->count; i++) {
        const char *name = listing->entries[i].name;
        FUZZ_CHECK(*name && !strchr(name, '/') && strcmp(name, ".") && strcmp(name, ".."));
    }
    return accepted && listing->count;
}

static bool refusal(pq_bytes text, pq_error *err)
{
    PQ_AUTO_REPLY pq_reply reply = {.status = 403};
    pq_reply_add_line(&reply, pq_bytes_of("X-GUploader-UploadID: 1"));
    pq_buffer_add(&reply.body, text.data, text.size);
    FUZZ_CHECK(!fuzz_ok(pq_reply_fail(&reply, err), err));
    return pq_reply_asks_for_retry(&reply);
}

static bool credentials_file(pq_bytes text, pq_error *err)
{
    PQ_AUTO_GOOGLE_GRANT pq_google_grant grant = {0};
    if (!fuzz_ok(pq_google_grant_parse(text, NULL, 1700000000, &grant, err), err))
        return false;
    PQ_AUTO_FREE char *origin = pq_url_origin(grant.url);
    FUZZ_CHECK(origin && strcspn(pq_buffer_text(&grant.form), " \"\r\n") == grant.form.size);
    return true;
}

/* A line with what follows gs://, and then the properties. */
static bool address(pq_bytes text, pq_error *err)
{
    pq_bytes line;
    if (!pq_lex_line(&text, &line))
        return false;
    PQ_AUTO_FREE char *source = pq_format("gs://%.*s", PQ_BYTES_ARG(line));
    __attribute__((cleanup(pq_gcs_address_free))) pq_gcs_address found = {0};
    if (!fuzz_ok(pq_gcs_address_find(source, &(pq_store_options){0}, text, &found, err), err))
        return false;
    FUZZ_CHECK(*found.bucket && !strpbrk(found.bucket, "/?#%") && !strpbrk(found.endpoint, "?#@"));
    return true;
}

static const fuzz_parser parsers[] = {
    {page, "{\"kind\":\"storage#objects\",\"nextPageToken\":\"a+b=\",\"prefixes\":[\"d/b/\"],"
           "\"items\":[{\"name\":\"d/a\\u00e9\",\"size\":\"12\",\"generation\":\"17\","
           "\"updated\":\"2024-01-31T12:00:00.000Z\"}]}"},
    {refusal, "User Rate Limit Exceeded"},
    {refusal, "{\"error\":{\"message\":\"No\",\"errors\":[{\"reason\":\"rateLimitExceeded\"}]}}"},
    {credentials_file,
     "{\"type\":\"authorized_user\",\"client_id\":\"a\",\"client_secret\":\"b\",\"refresh_token\":"
     "\"1//c\",\"rapt_token\":\"d\",\"quota_project_id\":\"e\",\"universe_domain\":\"\"}"},
    {credentials_file, /* The key is a toy of 512 bits, made for this seed. */
     "{\"type\":\"service_account\",\"client_email\":\"a@b\",\"private_key_id\":\"c\","
     "\"token_uri\":\"http://127.0.0.1/token\",\"private_key\":\""
     "-----BEGIN PRIVATE KEY-----\\n"
     "MIIBVAIBADANBgkqhkiG9w0BAQEFAASCAT4wggE6AgEAAkEAqy+MwDHHTp/S0tkB\\n"
     "Gb/qJDbYYPvRgZXNa53l+Uyo8FPeQuG/YAsrnovgIGocajcPXs06ILr2vXpixpjU\\n"
     "R7Jz7QIDAQABAkEAiZWY+WvItW+M4TvaP5jYlayi8ifSdeUxidoJWPn9GdHsqMyd\\n"
     "RnyAXCBsepsF4XtSWAcPzLjhJ7vEmdOArZzEHQIhAOP+yd2Coe9BVNryR9KfLr7C\\n"
     "9mAERW8alzomi/wsT6EjAiEAwDZpGuxAEiQGu0B/g4ZQQE0Y/DiOrU30xnOeMemo\\n"
     "z68CIFVOOqd3vjEv55j4N+lVh/72IYrxbi1Q7K5kR9I1niGzAiAgumMFIYr7S8UV\\n"
     "pzLPG1SYzkfd0meA3NA75j3ec9G5owIgaeG3Vkm7ZlmYq5fO7fXUJMCgX01EYXof\\n"
     "ny0IRYS5UDQ=\\n"
     "-----END PRIVATE KEY-----\\n"
     "\"}"},
    {address, "lake/a b\n[core]\nuniverse_domain = googleapis.com\ncustom_ca_certs_file = /a\n"
              "[api_endpoint_overrides]\nstorage = http://127.0.0.1:1/storage/v1/\n"},
};

FUZZ_PARSERS(parsers)
