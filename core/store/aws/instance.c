#include "store/aws/instance.h"

#include <strings.h>

#include "base/ascii.h"
#include "store/aws/keys.h"
#include "store/environment.h"
#include "store/http/headers.h"
#include "store/http/url.h"
#include "store/lexer.h"

#define ENDPOINT_VARIABLE "AWS_EC2_METADATA_SERVICE_ENDPOINT"
#define ROLES_PATH "/latest/meta-data/iam/security-credentials/"

enum { MOST_TRIES_OR_SECONDS = 1000 };

pq_status pq_aws_instance_endpoint(const pq_aws_profile *profile, pq_cloud cloud, char **out,
                                   pq_error *err)
{
    PQ_AUTO_FREE char *disabled = pq_environment_trimmed("AWS_EC2_METADATA_DISABLED");
    if (disabled && strcasecmp(disabled, "true") == 0)
        return pq_fail(err, PQ_NOT_FOUND, "AWS_EC2_METADATA_DISABLED turns an instance's role off");
    PQ_AUTO_FREE char *named =
        pq_aws_setting(profile, ENDPOINT_VARIABLE, "ec2_metadata_service_endpoint");
    if (named)
        return pq_url_endpoint(named, out, err) == PQ_OK ? PQ_OK
                                                         : pq_fail_at(err, ENDPOINT_VARIABLE);
    if (cloud != PQ_AWS_CLOUD)
        return pq_fail(err, PQ_NOT_FOUND,
                       "this machine does not look like an EC2 instance (if it is one, "
                       "set " ENDPOINT_VARIABLE "=http://169.254.169.254)");
    PQ_AUTO_FREE char *mode =
        pq_aws_setting(profile, ENDPOINT_VARIABLE "_MODE", "ec2_metadata_service_endpoint_mode");
    bool is_ipv6 = mode ? strcasecmp(mode, "IPv6") == 0
                        : pq_aws_flag(profile, "AWS_IMDS_USE_IPV6", "imds_use_ipv6");
    if (mode && !is_ipv6 && strcasecmp(mode, "IPv4") != 0)
        return pq_fail(err, PQ_INVALID, ENDPOINT_VARIABLE "_MODE must be IPv4 or IPv6");
    *out = pq_strdup(is_ipv6 ? "http://[fd00:ec2::254]" : "http://169.254.169.254");
    return PQ_OK;
}

/* It is 1 unless it is set. */
static pq_status read_count(const pq_aws_profile *profile, const char *variable, const char *key,
                            unsigned *out, pq_error *err)
{
    PQ_AUTO_FREE char *text = pq_aws_setting(profile, variable, key);
    uint64_t count = 1;
    if (text && !pq_lex_is_number(text, &count))
        return pq_fail(err, PQ_INVALID, "%s or %s is not a whole number", variable, key);
    *out = (unsigned)PQ_MIN(PQ_MAX(count, 1), MOST_TRIES_OR_SECONDS);
    return PQ_OK;
}

/* Adds the header of IMDSv2's token. Version 1 needs none, and is all that works where the answer
 * to a PUT is dropped, as it is for a container that is one hop too far. */
static pq_status add_token(const pq_aws_search *search, const char *endpoint,
                           pq_issuer_request request, pq_buffer *headers, pq_error *err)
{
    PQ_AUTO_FREE char *url = pq_format("%s/latest/api/token", endpoint);
    request.method = "PUT";
    request.url = url;
    request.headers = "x-aws-ec2-metadata-token-ttl-seconds: 21600\n";
    request.body = "";
    PQ_AUTO_REPLY pq_reply reply = {0};
    pq_status status = pq_issuer_get(search->http, &request, search->cancel, &reply, err);
    if (status == PQ_CANCELLED || status == PQ_UNAVAILABLE || reply.status == 400)
        return status;
    pq_bytes token = pq_bytes_trim(pq_buffer_bytes(&reply.body));
    if (status == PQ_OK && token.size && pq_header_value_is_safe(token))
        pq_buffer_printf(headers, "x-aws-ec2-metadata-token: %.*s\n", PQ_BYTES_ARG(token));
    else if (pq_aws_flag(search->profile, "AWS_EC2_METADATA_V1_DISABLED",
                         "ec2_metadata_v1_disabled"))
        return pq_fail(err, PQ_IO, "there was no IMDSv2 token, and IMDSv1 is disabled");
    return PQ_OK;
}

static pq_status ask(const pq_aws_search *search, const char *endpoint, pq_issuer_request request,
                     pq_credential **out, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer headers = {0}, url = {0};
    PQ_TRY(add_token(search, endpoint, request, &headers, err));
    request.headers = pq_buffer_text(&headers);
    pq_buffer_printf(&url, "%s" ROLES_PATH, endpoint);
    request.url = pq_buffer_text(&url);
    PQ_AUTO_REPLY pq_reply reply = {0};
    pq_status status = pq_issuer_get(search->http, &request, search->cancel, &reply, err);
    if (status == PQ_NOT_FOUND)
        return pq_fail(err, status, "the instance has no role");
    if (reply.status == 401 && !headers.size)
        return pq_fail(err, PQ_IO,
                       "it needs an IMDSv2 token, and gave none (a container needs the instance's "
                       "hop limit to be 2)");
    PQ_TRY(status);

    PQ_AUTO_FREE char *role = pq_lex_copy(pq_bytes_trim(pq_buffer_bytes(&reply.body)));
    pq_url_encode(&url, role, "+=,@");
    request.url = pq_buffer_text(&url);
    PQ_TRY(pq_issuer_get(search->http, &request, search->cancel, &reply, err));
    PQ_TRY(pq_aws_instance_keys_parse(pq_buffer_bytes(&reply.body), time(NULL), out, err));
    pq_credential_advise(*out, "the keys came from the instance's role %.64s", role);
    return PQ_OK;
}

pq_status pq_aws_instance_load(const pq_aws_search *search, pq_credential **out, pq_error *err)
{
    const pq_aws_profile *profile = search->profile;
    PQ_AUTO_FREE char *endpoint = NULL;
    PQ_TRY(pq_aws_instance_endpoint(profile, pq_machine_cloud(), &endpoint, err));
    if (search->withholds_machine_role)
        return pq_fail(err, PQ_NOT_FOUND, PQ_MACHINE_ROLE_WITHHELD);
    unsigned tries, seconds;
    PQ_TRY(read_count(profile, "AWS_METADATA_SERVICE_NUM_ATTEMPTS", "metadata_service_num_attempts",
                      &tries, err));
    PQ_TRY(read_count(profile, "AWS_METADATA_SERVICE_TIMEOUT", "metadata_service_timeout", &seconds,
                      err));
    pq_issuer_request request = {.is_metadata = true, .tries = tries, .stall_ms = seconds * 1000};
    if (ask(search, endpoint, request, out, err) != PQ_OK)
        return pq_fail_at(err, "the instance's metadata service gave no keys");
    return PQ_OK;
}
