#include "store/aws/container.h"

#include <arpa/inet.h>

#include "store/auth/machine.h"
#include "store/aws/keys.h"
#include "store/environment.h"
#include "store/http/headers.h"
#include "store/http/url.h"
#include "store/lexer.h"

#define RELATIVE_URI "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"
#define FULL_URI "AWS_CONTAINER_CREDENTIALS_FULL_URI"
#define ECS_AGENT "169.254.170.2"

enum { TRIES = 3, STALL_MS = 2000 };

bool pq_aws_container_is_named(void)
{
    PQ_AUTO_FREE char *uri = pq_environment_either(RELATIVE_URI, FULL_URI);
    return uri != NULL;
}

/* Whether the token and the keys stay on this machine. */
static bool is_local(const char *origin)
{
    static const char *const names[] = {ECS_AGENT, "169.254.170.23", "[fd00:ec2::23]", "localhost",
                                        "[::1]"};
    const char *start = origin + strlen("http://");
    size_t length = *start == '[' ? strcspn(start, "]") + 1 : strcspn(start, ":");
    PQ_AUTO_FREE char *host = pq_format("%.*s", (int)length, start);
    for (size_t i = 0; i < PQ_COUNT(names); i++)
        if (strcmp(host, names[i]) == 0)
            return true;
    uint8_t address[4];
    return inet_pton(AF_INET, host, address) == 1 && address[0] == IN_LOOPBACKNET;
}

pq_status pq_aws_container_url(const char *relative, const char *full, char **out, pq_error *err)
{
    if (!relative && !full)
        return pq_fail(err, PQ_INVALID, "neither " RELATIVE_URI " nor " FULL_URI " is set");
    if (relative && *relative != '/')
        return pq_fail(err, PQ_INVALID, RELATIVE_URI " must start with a slash");
    PQ_AUTO_FREE char *origin = relative ? NULL : pq_url_origin(full);
    if (!relative && !(origin && (pq_lex_starts(origin, "https:") || is_local(origin))))
        return pq_fail(err, PQ_INVALID,
                       FULL_URI " must be an https URL, or an http one on loopback or at the "
                                "address of ECS's or EKS's agent");
    *out = relative ? pq_format("http://" ECS_AGENT "%s", relative) : pq_strdup(full);
    return PQ_OK;
}

static pq_status add_authorization(const pq_aws_profile_spec *spec, pq_buffer *headers,
                                   pq_error *err)
{
    PQ_AUTO_FREE char *file = pq_environment_trimmed("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    PQ_AUTO_FREE char *token =
        file ? NULL : pq_environment_trimmed("AWS_CONTAINER_AUTHORIZATION_TOKEN");
    if (file && pq_aws_token_file_read(spec, file, &token, err) != PQ_OK)
        return pq_fail_at(err, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    if (token && !pq_header_value_is_safe(pq_bytes_of(token)))
        return pq_fail(err, PQ_INVALID,
                       "the container's authorization token has a control character in it");
    if (token)
        pq_buffer_printf(headers, "Authorization: %s\n", token);
    return PQ_OK;
}

pq_status pq_aws_container_load(const pq_aws_search *search, pq_credential **out, pq_error *err)
{
    if (search->withholds_machine_role)
        return pq_fail(err, PQ_REFUSED, PQ_MACHINE_ROLE_WITHHELD);
    PQ_AUTO_FREE char *relative = pq_environment_trimmed(RELATIVE_URI);
    PQ_AUTO_FREE char *full = pq_environment_trimmed(FULL_URI), *url = NULL;
    PQ_TRY(pq_aws_container_url(relative, full, &url, err));
    PQ_AUTO_BUFFER pq_buffer headers = {0};
    pq_buffer_add_text(&headers, "Accept: application/json\n");
    PQ_TRY(add_authorization(search->profile->spec, &headers, err));

    pq_issuer_request request = {.url = url,
                                 .headers = pq_buffer_text(&headers),
                                 .is_metadata = true,
                                 .tries = TRIES,
                                 .stall_ms = STALL_MS};
    PQ_AUTO_REPLY pq_reply reply = {0};
    if (pq_issuer_get(search->http, &request, search->cancel, &reply, err) != PQ_OK ||
        pq_aws_container_keys_parse(pq_buffer_bytes(&reply.body), time(NULL), out, err) != PQ_OK)
        return pq_fail(err, pq_error_status(err),
                       "the container's agent (%s) gave no keys: %s; check the task's or pod's "
                       "role, or use -o no_sign_request",
                       relative ? RELATIVE_URI : FULL_URI, err->message);
    pq_credential_advise(*out, "the keys came from the container's role");
    return PQ_OK;
}
