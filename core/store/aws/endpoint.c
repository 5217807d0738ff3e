#include "store/aws/endpoint.h"

#include "base/ascii.h"
#include "store/environment.h"
#include "store/http/url.h"
#include "store/ini.h"
#include "store/lexer.h"

#define REGION_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
enum { LONGEST_REGION = 63 };

static const struct {
    const char *key, *variable, *host;
} services[] = {
    [PQ_AWS_S3] = {"s3", "AWS_ENDPOINT_URL_S3", "s3"},
    [PQ_AWS_STS] = {"sts", "AWS_ENDPOINT_URL_STS", "sts"},
    [PQ_AWS_SSO] = {"sso", "AWS_ENDPOINT_URL_SSO", "portal.sso"},
    [PQ_AWS_SSO_OIDC] = {"sso_oidc", "AWS_ENDPOINT_URL_SSO_OIDC", "oidc"},
};

const pq_aws_partition *pq_aws_partition_of(const char *region)
{
    static const pq_aws_partition partitions[] = {
        {"aws-cn", "cn-", "amazonaws.com.cn", "api.amazonwebservices.com.cn"},
        {"aws-eusc", "eusc-", "amazonaws.eu", "api.amazonwebservices.eu"},
        {"aws-iso", "us-iso-", "c2s.ic.gov", "api.aws.ic.gov"},
        {"aws-iso-b", "us-isob-", "sc2s.sgov.gov", "api.aws.scloud"},
        {"aws-iso-e", "eu-isoe-", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk"},
        {"aws-iso-f", "us-isof-", "csp.hci.ic.gov", "api.aws.hci.ic.gov"},
        {"aws-us-gov", "us-gov-", "amazonaws.com", "api.aws"},
        {"aws", "", "amazonaws.com", "api.aws"},
    };
    const pq_aws_partition *partition = partitions;
    while (!pq_lex_starts(region, partition->region_prefix))
        partition++;
    return partition;
}

const char *pq_aws_signing_region(const char *region)
{
    return strcmp(region, PQ_AWS_GLOBAL) == 0 ? "us-east-1" : region;
}

bool pq_aws_region_is_valid(const char *region)
{
    size_t length = strspn(region, REGION_LETTERS);
    return length && length <= LONGEST_REGION && !region[length];
}

pq_status pq_aws_region_check(const char *region, pq_error *err)
{
    if (!pq_aws_region_is_valid(region))
        return pq_fail(err, PQ_INVALID, "\"%s\" is not a region's name, such as eu-west-1", region);
    return PQ_OK;
}

char *pq_aws_region_find(const char *option, const pq_aws_profile *profile)
{
    char *region = option ? pq_lex_copy(pq_bytes_trim(pq_bytes_of(option)))
                          : pq_environment_either("AWS_REGION", "AWS_DEFAULT_REGION");
    return region ? region : pq_aws_profile_get(profile, "region");
}

bool pq_aws_wants_fips(const pq_aws_profile *profile)
{
    return pq_aws_flag(profile, "AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint");
}

bool pq_aws_wants_dual_stack(const pq_aws_profile *profile)
{
    return pq_aws_flag(profile, "AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint");
}

/* A mistyped name must not send the requests to AWS instead. */
static pq_status from_services_section(const pq_aws_profile *profile, pq_aws_service service,
                                       char **out, pq_error *err)
{
    PQ_AUTO_FREE char *name = pq_aws_profile_get(profile, "services");
    if (!name)
        return PQ_OK;
    pq_bytes config = pq_buffer_bytes(&profile->config);
    PQ_AUTO_FREE char *section = pq_format("services %s", name);
    PQ_AUTO_FREE char *exists = pq_ini_get(config, section, NULL, NULL);
    if (!exists)
        return pq_fail(err, PQ_INVALID, "the profile %s names [%s], which the config file lacks",
                       profile->name, section);
    *out = pq_ini_get(config, section, services[service].key, "endpoint_url");
    return PQ_OK;
}

pq_status pq_aws_configured_endpoint(const pq_aws_profile *profile, pq_aws_service service,
                                     char **out, pq_error *err)
{
    if (pq_aws_flag(profile, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
                    "ignore_configured_endpoint_urls"))
        return PQ_OK;
    PQ_AUTO_FREE char *typed =
        pq_environment_either(services[service].variable, "AWS_ENDPOINT_URL");
    if (!typed)
        PQ_TRY(from_services_section(profile, service, &typed, err));
    if (!typed)
        typed = pq_aws_profile_get(profile, "endpoint_url");
    if (typed && pq_url_endpoint(typed, out, err) != PQ_OK)
        return pq_fail_at(err, "%s, AWS_ENDPOINT_URL or endpoint_url", services[service].variable);
    return PQ_OK;
}

pq_status pq_aws_endpoint(const pq_aws_profile *profile, pq_aws_service service, const char *region,
                          char **out, pq_error *err)
{
    PQ_TRY(pq_aws_region_check(region, err));
    PQ_TRY(pq_aws_configured_endpoint(profile, service, out, err));
    if (*out)
        return PQ_OK;
    const pq_aws_partition *partition = pq_aws_partition_of(region);
    bool dual_stack = pq_aws_wants_dual_stack(profile);
    /* GovCloud's usual hosts are its FIPS hosts. */
    bool fips =
        pq_aws_wants_fips(profile) && (dual_stack || strcmp(partition->name, "aws-us-gov") != 0);
    if (service == PQ_AWS_STS && strcmp(region, PQ_AWS_GLOBAL) == 0 && !fips && !dual_stack)
        *out = pq_strdup("https://sts.amazonaws.com");
    else
        *out = pq_format("https://%s%s.%s.%s", services[service].host, fips ? "-fips" : "",
                         pq_aws_signing_region(region),
                         dual_stack ? partition->dual_stack_domain : partition->domain);
    return PQ_OK;
}
