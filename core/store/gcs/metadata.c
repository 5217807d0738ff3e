#include "store/gcs/metadata.h"

#include <strings.h>

#include "store/auth/issuer.h"
#include "store/environment.h"
#include "store/gcs/address.h"
#include "store/gcs/gcloud.h"
#include "store/http/url.h"
#include "store/lexer.h"

enum { TRIES = 3, STALL_MS = 3000 }; /* as in Google's libraries */

pq_status pq_google_metadata_find(pq_cloud cloud, char **url, pq_error *err)
{
    *url = NULL;
    PQ_AUTO_FREE char *is_off = pq_environment_trimmed("NO_GCE_CHECK");
    if (is_off && strcasecmp(is_off, "true") == 0)
        return PQ_OK;
    PQ_AUTO_FREE char *host = pq_environment_either("GCE_METADATA_HOST", "GCE_METADATA_ROOT");
    if (!host) {
        *url = cloud == PQ_GOOGLE_CLOUD ? pq_strdup("http://metadata.google.internal") : NULL;
        return PQ_OK;
    }
    PQ_AUTO_FREE char *typed = pq_format("%s%s", strstr(host, "://") ? "" : "http://", host);
    if (pq_url_endpoint(typed, url, err) != PQ_OK)
        return pq_fail(err, PQ_INVALID,
                       "GCE_METADATA_HOST or GCE_METADATA_ROOT is not HOST[:PORT]");
    return PQ_OK;
}

static pq_status get(pq_http *http, const char *server, const char *path, const pq_cancel *cancel,
                     pq_reply *reply, pq_error *err)
{
    PQ_AUTO_FREE char *url = pq_format("%s/computeMetadata/v1/%s", server, path);
    pq_issuer_request request = {.url = url,
                                 .headers = "Metadata-Flavor: Google\n",
                                 .is_metadata = true,
                                 .tries = TRIES,
                                 .stall_ms = STALL_MS};
    pq_status status = pq_issuer_get(http, &request, cancel, reply, err);
    /* A firewall may drop the request, as well as refuse it. */
    return status == PQ_IO && !reply->status ? err->status = PQ_UNAVAILABLE : status;
}

/* A server that names no universe is in Google's own. */
static pq_status check_universe(pq_http *http, const char *url, const pq_cancel *cancel,
                                pq_error *err)
{
    PQ_AUTO_REPLY pq_reply reply = {0};
    pq_status status = get(http, url, "universe/universe-domain", cancel, &reply, err);
    if (status != PQ_OK)
        return status == PQ_NOT_FOUND ? PQ_OK : status;
    PQ_AUTO_FREE char *domain = pq_lex_trimmed(pq_buffer_bytes(&reply.body));
    return pq_gcs_check_universe(domain, err);
}

pq_status pq_google_metadata_token(pq_http *http, const char *url, const pq_cancel *cancel,
                                   pq_credential **out, pq_error *err)
{
    PQ_TRY(check_universe(http, url, cancel, err));
    PQ_AUTO_REPLY pq_reply reply = {0};
    PQ_TRY(get(http, url, "instance/service-accounts/default/token", cancel, &reply, err));
    return pq_oauth_token_parse(pq_buffer_bytes(&reply.body), time(NULL), out, err);
}
