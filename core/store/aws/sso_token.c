#include "store/aws/sso_token.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <unistd.h>

#include "store/aws/endpoint.h"
#include "store/lexer.h"
#include "store/path.h"
#include "store/settings_file.h"

enum { RENEW_EARLY_SECONDS = 15 * 60 };

static char *cache_path(const char *home, const char *login_name)
{
    uint8_t digest[SHA_DIGEST_LENGTH];
    SHA1((const uint8_t *)login_name, strlen(login_name), digest);
    PQ_AUTO_BUFFER pq_buffer below = {0};
    pq_buffer_add_text(&below, ".aws/sso/cache/");
    for (size_t i = 0; i < sizeof digest; i++)
        pq_buffer_printf(&below, "%02x", digest[i]);
    pq_buffer_add_text(&below, ".json");
    return pq_path_join(home, pq_buffer_text(&below));
}

static time_t member_time(const json_t *cached, const char *key)
{
    return pq_lex_time(pq_json_member_text(cached, key));
}

pq_status pq_aws_sso_token_update(json_t *cached, pq_bytes answer, time_t now, pq_error *err)
{
    json_auto_t *root = pq_json_load(answer);
    uint64_t seconds;
    if (!pq_json_member_text(root, "accessToken") ||
        !pq_json_member_count(root, "expiresIn", &seconds))
        return pq_fail(err, PQ_IO, "the answer is not JSON with accessToken and expiresIn");
    time_t expires_at = now + (time_t)PQ_MIN(seconds, INT32_MAX);
    char stamp[32];
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&expires_at, &(struct tm){0}));
    json_object_set_new(cached, "expiresAt", json_string(stamp));
    json_object_set(cached, "accessToken", json_object_get(root, "accessToken"));
    if (pq_json_member_text(root, "refreshToken"))
        json_object_set(cached, "refreshToken", json_object_get(root, "refreshToken"));
    return PQ_OK;
}

static pq_status renew(const pq_aws_search *search, const char *region, json_t *cached,
                       pq_error *err)
{
    json_auto_t *grant = json_pack("{s:s, s:s, s:s, s:s}", "grantType", "refresh_token", "clientId",
                                   pq_json_member_text(cached, "clientId"), "clientSecret",
                                   pq_json_member_text(cached, "clientSecret"), "refreshToken",
                                   pq_json_member_text(cached, "refreshToken"));
    if (!grant || member_time(cached, "registrationExpiresAt") <= time(NULL))
        return pq_fail(err, PQ_REFUSED, "it has no current means of renewal");
    PQ_AUTO_FREE char *endpoint = NULL;
    PQ_TRY(pq_aws_endpoint(search->profile, PQ_AWS_SSO_OIDC, region, &endpoint, err));
    PQ_AUTO_FREE char *url = pq_format("%s/token", endpoint), *body = json_dumps(grant, 0);
    pq_issuer_request request = {
        .url = url, .headers = "Content-Type: application/json\n", .body = body};
    PQ_AUTO_REPLY pq_reply reply = {0};
    if (pq_issuer_get(search->http, &request, search->cancel, &reply, err) != PQ_OK ||
        pq_aws_sso_token_update(cached, pq_buffer_bytes(&reply.body), time(NULL), err) != PQ_OK)
        return pq_fail_at(err, "%s did not renew it", endpoint);
    return PQ_OK;
}

/* A renewal may spend the old refresh token, and the AWS CLI then needs the new one. The file that
 * mkostemps() makes has mode 0600. */
static void save(const char *path, const json_t *cached, pq_log *log)
{
    PQ_AUTO_FREE char *draft = pq_format("%s.XXXXXX.tmp", path);
    int fd = mkostemps(draft, strlen(".tmp"), O_CLOEXEC);
    if (fd < 0 || json_dumpfd(cached, fd, 0) != 0 || fsync(fd) != 0 || rename(draft, path) != 0) {
        pq_error failure;
        pq_error_set_errno(&failure, errno, "%s", path);
        pq_log_add(log, "the renewed SSO token was not saved: %s", failure.message);
        if (fd >= 0)
            unlink(draft);
    }
    if (fd >= 0)
        close(fd);
}

pq_status pq_aws_sso_token_load(const pq_aws_search *search, const char *session,
                                const char *start_url, const char *region, pq_credential **out,
                                pq_error *err)
{
    const char *home = search->profile->spec->home;
    if (!home)
        return pq_fail(err, PQ_INVALID, "HOME is not set, so there is no ~/.aws/sso/cache");
    PQ_AUTO_FREE char *path = cache_path(home, session ? session : start_url);
    PQ_AUTO_BUFFER pq_buffer text = {0};
    if (pq_settings_file_read(path, &text, err) != PQ_OK)
        return pq_fail_at(err, "there is no login");
    json_auto_t *cached = pq_json_load(pq_buffer_bytes(&text));
    if (!pq_json_member_text(cached, "accessToken") || !member_time(cached, "expiresAt"))
        return pq_fail(err, PQ_IO, "%s is not JSON with accessToken and expiresAt", path);

    pq_status renewal = PQ_OK;
    if (session && member_time(cached, "expiresAt") < time(NULL) + RENEW_EARLY_SECONDS) {
        renewal = renew(search, region, cached, err);
        if (renewal == PQ_OK)
            save(path, cached, search->log);
    }
    if (renewal == PQ_CANCELLED)
        return renewal;
    if (member_time(cached, "expiresAt") <= time(NULL))
        return renewal == PQ_OK ? pq_fail(err, PQ_REFUSED, "the login has expired")
                                : pq_fail_at(err, "the login has expired");
    return pq_credential_token(PQ_BEARER_TOKEN, pq_json_member_text(cached, "accessToken"), out,
                               err);
}
