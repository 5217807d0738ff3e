#include "store/s3/address.h"

#include <strings.h>

#include "base/ascii.h"
#include "store/aws/ini.h"
#include "store/http/url.h"
#include "store/lexer.h"

#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-"
#define NAME_LETTERS HOST_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"
enum { LONGEST_LABEL = 63 };

static bool is_made_of(const char *text, const char *letters)
{
    return *text && !text[strspn(text, letters)];
}

bool pq_s3_region_is_valid(const char *region)
{
    return is_made_of(region, NAME_LETTERS) && strlen(region) <= LONGEST_LABEL;
}

/* A key is taken as it is written: s3:// has no percent escapes. */
static pq_status parse_source(const char *source, pq_s3_address *out, pq_error *err)
{
    const char *bucket = strstr(source, "://") + strlen("://");
    size_t length = strcspn(bucket, "/");
    out->bucket = pq_format("%.*s", (int)length, bucket);
    if (!is_made_of(out->bucket, NAME_LETTERS ".") || *out->bucket == '.')
        return pq_fail(err, PQ_INVALID,
                       "SOURCE must be s3://BUCKET[/KEY], where a bucket's name has only letters, "
                       "digits, dots, hyphens and underscores");
    out->key = pq_strdup(bucket + length + (bucket[length] == '/'));
    return PQ_OK;
}

static char *configured_endpoint(const pq_aws_profile *profile)
{
    PQ_AUTO_FREE char *ignore = pq_aws_variable("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", NULL);
    if (!ignore)
        ignore = pq_aws_profile_get(profile, "ignore_configured_endpoint_urls");
    if (ignore && strcasecmp(ignore, "true") == 0)
        return NULL;
    char *endpoint = pq_aws_variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL");
    PQ_AUTO_FREE char *services = pq_aws_profile_get(profile, "services");
    if (!endpoint && services) {
        PQ_AUTO_FREE char *section = pq_format("services %s", services);
        endpoint = pq_aws_ini_get(pq_buffer_bytes(&profile->config), section, "s3", "endpoint_url");
    }
    return endpoint ? endpoint : pq_aws_profile_get(profile, "endpoint_url");
}

static char *choose_region(const char *option, const pq_aws_profile *profile)
{
    char *region = option ? pq_lex_copy(pq_bytes_trim(pq_bytes_of(option)))
                          : pq_aws_variable("AWS_REGION", "AWS_DEFAULT_REGION");
    if (!region)
        region = pq_aws_profile_get(profile, "region");
    return region ? region : pq_strdup("us-east-1");
}

static pq_s3_style choose_style(const pq_aws_profile *profile)
{
    PQ_AUTO_FREE char *style = pq_aws_profile_config(profile, "s3", "addressing_style");
    if (style && strcasecmp(style, "virtual") == 0)
        return PQ_S3_VIRTUAL_HOST;
    return style && strcasecmp(style, "path") == 0 ? PQ_S3_PATH_STYLE : PQ_S3_AUTOMATIC;
}

pq_status pq_s3_address_find(const char *source, const pq_store_options *options,
                             const pq_aws_profile_spec *spec, pq_s3_address *out, pq_error *err)
{
    PQ_TRY(parse_source(source, out, err));
    PQ_AUTO_PROFILE pq_aws_profile profile = {0};
    PQ_TRY(pq_aws_profile_read(spec, &profile, err));
    PQ_AUTO_FREE char *endpoint =
        options->endpoint ? pq_strdup(options->endpoint) : configured_endpoint(&profile);
    if (endpoint)
        PQ_TRY(pq_url_endpoint(endpoint, &out->endpoint, err));
    out->region = choose_region(options->region, &profile);
    if (!pq_s3_region_is_valid(out->region))
        return pq_fail(err, PQ_INVALID, "\"%s\" is not a region's name, such as eu-west-1",
                       out->region);
    out->style = choose_style(&profile);
    out->ca_file = pq_aws_variable("AWS_CA_BUNDLE", NULL);
    if (!out->ca_file)
        out->ca_file = pq_aws_profile_get(&profile, "ca_bundle");
    return PQ_OK;
}

void pq_s3_address_free(pq_s3_address *address)
{
    free(address->bucket);
    free(address->key);
    free(address->endpoint);
    free(address->region);
    free(address->ca_file);
}

void pq_s3_bucket_url(const pq_s3_address *address, const char *region, pq_buffer *out)
{
    PQ_AUTO_FREE char *aws = pq_format("https://s3.%s.amazonaws.com%s", region,
                                       pq_lex_starts(region, "cn-") ? ".cn" : "");
    const char *endpoint = address->endpoint ? address->endpoint : aws;
    /* A dot in the name would not match the wildcard in AWS's certificate. */
    bool fits_host =
        is_made_of(address->bucket, HOST_LETTERS) && strlen(address->bucket) <= LONGEST_LABEL;
    if (address->style == PQ_S3_VIRTUAL_HOST ||
        (address->style == PQ_S3_AUTOMATIC && !address->endpoint && fits_host)) {
        const char *host = strstr(endpoint, "://") + strlen("://");
        pq_buffer_printf(out, "%.*s%s.%s", (int)(host - endpoint), endpoint, address->bucket, host);
    } else {
        pq_buffer_printf(out, "%s/%s", endpoint, address->bucket);
    }
}
