#include "store/bucket/url.h"

#include "store/azure/host.h"
#include "store/cloud.h"
#include "store/lexer.h"

static char *take_component(const char **rest)
{
    const char *start = *rest;
    *rest = strchrnul(start, '/');
    return pq_format("%.*s", (int)(*rest - start), start);
}

/* What was taken for the bucket may be CONTAINER@HOST, or a HOST that the container follows. */
static void find_azure_host(pq_bucket_url *url)
{
    PQ_AUTO_FREE char *host = NULL;
    char *at_sign = strchr(url->bucket, '@');
    if (at_sign) {
        *at_sign = '\0';
        host = pq_azure_lower_case(pq_bytes_of(at_sign + 1));
    } else if (strchr(url->bucket, '.')) {
        host = pq_azure_lower_case(pq_bytes_of(url->bucket));
        free(url->bucket);
        url->path += *url->path == '/';
        url->bucket = take_component(&url->path);
    }
    url->host = host ? pq_azure_host_for(host, ".blob.", ".dfs.") : NULL;
}

pq_bucket_url pq_bucket_url_parse(const char *url)
{
    static const char *const schemes[] = {
        [PQ_AWS_CLOUD] = "s3", [PQ_GOOGLE_CLOUD] = "gs", [PQ_AZURE_CLOUD] = "az"};
    pq_cloud cloud = pq_cloud_of_url(url);
    pq_bucket_url out = {.path = strchrnul(url, ':')};
    if (pq_lex_starts(out.path, "://"))
        out.path += strlen("://");
    else
        out.path += *out.path == ':';
    out.bucket = take_component(&out.path);
    if (cloud == PQ_AZURE_CLOUD)
        find_azure_host(&out);
    out.name = out.host ? pq_format("abfss://%s@%s", out.bucket, out.host)
                        : pq_format("%s://%s", schemes[cloud], out.bucket);
    return out;
}

void pq_bucket_url_free(pq_bucket_url *url)
{
    free(url->name);
    free(url->bucket);
    free(url->host);
}
