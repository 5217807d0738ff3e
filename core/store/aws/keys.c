#include "store/aws/keys.h"

#include "base/ascii.h"
#include "store/http/xml.h"
#include "store/json.h"
#include "store/lexer.h"

enum { STALE_KEYS_RETRY_SECONDS = 5 * 60 };

/* Any may be NULL. */
typedef struct {
    const char *id, *secret, *token, *expiration;
} key_fields;

static pq_status make_until(key_fields fields, time_t now, time_t expires_at, pq_credential **out,
                            pq_error *err)
{
    if (!fields.id || !fields.secret)
        return pq_fail(err, PQ_IO, "the answer has no keys in it");
    if (expires_at && expires_at <= now)
        return pq_fail(err, PQ_IO, "the keys that it gave have expired, by this machine's clock");
    PQ_TRY(pq_credential_keys(fields.id, fields.secret, fields.token, out, err));
    if (expires_at)
        pq_credential_set_expiry(*out, now, expires_at);
    return PQ_OK;
}

static pq_status make(key_fields fields, time_t now, pq_credential **out, pq_error *err)
{
    time_t expires_at = pq_lex_time(fields.expiration);
    if (fields.expiration && !expires_at)
        return pq_fail(err, PQ_IO, "its Expiration is not an ISO 8601 time");
    return make_until(fields, now, expires_at, out, err);
}

static key_fields fields_of(const json_t *root, const char *token_key)
{
    return (key_fields){
        pq_json_member_text(root, "AccessKeyId"), pq_json_member_text(root, "SecretAccessKey"),
        pq_json_member_text(root, token_key), pq_json_member_text(root, "Expiration")};
}

pq_status pq_aws_process_keys_parse(pq_bytes text, time_t now, pq_credential **out, pq_error *err)
{
    json_auto_t *root = pq_json_load(text);
    key_fields fields = fields_of(root, "SessionToken");
    if (json_integer_value(json_object_get(root, "Version")) != 1 || !fields.id || !fields.secret)
        return pq_fail(err, PQ_IO,
                       "its output is not JSON with Version 1, AccessKeyId and SecretAccessKey");
    return make(fields, now, out, err);
}

static void collect_element(void *members, const pq_xml_element *element)
{
    pq_bytes text = pq_bytes_trim(pq_bytes_of(element->text));
    json_object_set_new(members, element->name, json_stringn((const char *)text.data, text.size));
}

pq_status pq_aws_session_keys_parse(pq_bytes text, time_t now, pq_credential **out, pq_error *err)
{
    json_auto_t *members = json_object();
    if (pq_xml_read(text, collect_element, members, err) != PQ_OK)
        return pq_fail(err, PQ_IO, "the answer is not XML");
    return make(fields_of(members, "SessionToken"), now, out, err);
}

pq_status pq_aws_sso_keys_parse(pq_bytes text, time_t now, pq_credential **out, pq_error *err)
{
    json_auto_t *root = pq_json_load(text);
    const json_t *role = json_object_get(root, "roleCredentials");
    key_fields fields = {.id = pq_json_member_text(role, "accessKeyId"),
                         .secret = pq_json_member_text(role, "secretAccessKey"),
                         .token = pq_json_member_text(role, "sessionToken")};
    uint64_t expires_ms;
    if (!pq_json_member_count(role, "expiration", &expires_ms))
        expires_ms = 0;
    return make_until(fields, now, (time_t)(expires_ms / 1000), out, err);
}

pq_status pq_aws_container_keys_parse(pq_bytes text, time_t now, pq_credential **out, pq_error *err)
{
    json_auto_t *root = pq_json_load(text);
    return make(fields_of(root, "Token"), now, out, err);
}

pq_status pq_aws_instance_keys_parse(pq_bytes text, time_t now, pq_credential **out, pq_error *err)
{
    json_auto_t *root = pq_json_load(text);
    key_fields fields = fields_of(root, "Token");
    const char *code = pq_json_member_text(root, "Code");
    if (!fields.id && code)
        return pq_fail(err, PQ_IO, "it has no keys for the instance's role (%.64s)", code);
    time_t expires_at = pq_lex_time(fields.expiration);
    PQ_TRY(make_until(fields, now, expires_at > now ? expires_at : 0, out, err));
    (*out)->expires_at = 0;
    if (expires_at <= now)
        (*out)->renew_at = now + STALE_KEYS_RETRY_SECONDS;
    return PQ_OK;
}
