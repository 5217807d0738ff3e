#include "store/s3/address.h"

#include <strings.h>

#include "store/aws/endpoint.h"
#include "store/http/url.h"

static bool is(const char *value, const char *word)
{
    return value && strcasecmp(value, word) == 0;
}

static const char *host_of(const char *endpoint)
{
    return strstr(endpoint, "://") + strlen("://");
}

static bool is_ip_address(const char *endpoint)
{
    const char *host = host_of(endpoint);
    return *host == '[' || strspn(host, "0123456789.") == strcspn(host, ":/");
}

static pq_status choose_style(const pq_aws_profile *profile, pq_s3_address *out, pq_error *err)
{
    PQ_AUTO_FREE char *style = pq_aws_profile_config(profile, "s3", "addressing_style");
    if (out->endpoint && is_ip_address(out->endpoint))
        out->is_virtual = false;
    else if (out->name.kind != PQ_S3_BUCKET || is(style, "virtual"))
        out->is_virtual = true;
    else
        out->is_virtual =
            !out->endpoint && !is(style, "path") && pq_s3_label_fits_host(out->name.label);
    if (out->name.kind == PQ_S3_ACCESS_POINT && !out->is_virtual)
        return pq_fail(err, PQ_INVALID,
                       "an access point goes in the host's name, so the endpoint cannot be an IP "
                       "address");
    return PQ_OK;
}

static pq_status check_arn_region(const pq_aws_profile *profile, const char *ours, const char *arns,
                                  pq_error *err)
{
    if (pq_aws_partition_of(ours) != pq_aws_partition_of(arns))
        return pq_fail(err, PQ_INVALID,
                       "the access point is in %s, and keys for %s are no good there; choose "
                       "others with -o profile, or set -o region",
                       arns, ours);
    PQ_AUTO_FREE char *allowed =
        pq_aws_setting(profile, "AWS_S3_USE_ARN_REGION", "s3_use_arn_region");
    if (!allowed)
        allowed = pq_aws_profile_config(profile, "s3", "use_arn_region");
    if (allowed && !is(allowed, "true") && strcmp(ours, arns) != 0)
        return pq_fail(err, PQ_INVALID,
                       "the access point is in %s and not %s, which s3_use_arn_region forbids",
                       arns, ours);
    return PQ_OK;
}

static pq_status choose_region(const char *option, const pq_aws_profile *profile,
                               pq_s3_address *out, pq_error *err)
{
    PQ_AUTO_FREE char *chosen = pq_aws_region_find(option, profile);
    const char *arns = out->name.region;
    if (chosen)
        PQ_TRY(pq_aws_region_check(chosen, err));
    if (chosen && arns)
        PQ_TRY(check_arn_region(profile, chosen, arns, err));
    const char *region = arns ? arns : chosen;
    out->region = pq_strdup(region ? region : "us-east-1");
    return PQ_OK;
}

static pq_status choose_aws_host(const pq_aws_profile *profile, pq_s3_address *out, pq_error *err)
{
    PQ_AUTO_FREE char *for_s3 = pq_aws_profile_config(profile, "s3", "use_dualstack_endpoint");
    out->dual_stack = is(for_s3, "true") || pq_aws_wants_dual_stack(profile);
    out->fips = pq_aws_wants_fips(profile);
    if (out->fips && is(pq_s3_place(out), "aws-cn"))
        return pq_fail(err, PQ_INVALID, "S3 has no FIPS hosts in %s; turn use_fips_endpoint off",
                       out->region);
    return PQ_OK;
}

pq_status pq_s3_address_find(const char *source, const pq_store_options *options,
                             const pq_aws_profile_spec *spec, pq_s3_address *out, pq_error *err)
{
    PQ_TRY(pq_s3_name_parse(source, &out->name, err));
    PQ_AUTO_PROFILE pq_aws_profile profile = {0};
    /* With a catalog's keys, the profile only fills gaps, so one that cannot be read is empty. */
    if (pq_aws_profile_read(spec, &profile, err) != PQ_OK && !options->vended.load)
        return pq_error_status(err);
    PQ_TRY(options->endpoint
               ? pq_url_endpoint(options->endpoint, &out->endpoint, err)
               : pq_aws_configured_endpoint(&profile, PQ_AWS_S3, &out->endpoint, err));
    PQ_TRY(choose_region(options->region, &profile, out, err));
    PQ_TRY(choose_style(&profile, out, err));
    out->ca_file = pq_aws_setting(&profile, "AWS_CA_BUNDLE", "ca_bundle");
    out->uses_sessions = out->name.kind == PQ_S3_DIRECTORY_BUCKET &&
                         !pq_aws_flag(&profile, "AWS_S3_DISABLE_EXPRESS_SESSION_AUTH",
                                      "s3_disable_express_session_auth");
    return out->endpoint ? PQ_OK : choose_aws_host(&profile, out, err);
}

void pq_s3_address_free(pq_s3_address *address)
{
    pq_s3_name_free(&address->name);
    free(address->endpoint);
    free(address->region);
    free(address->ca_file);
}

static char *aws_endpoint(const pq_s3_address *address, const char *region)
{
    static const char *const services[] = {[PQ_S3_BUCKET] = "s3",
                                           [PQ_S3_DIRECTORY_BUCKET] = "s3express",
                                           [PQ_S3_ACCESS_POINT] = "s3-accesspoint"};
    const pq_s3_name *name = &address->name;
    if (name->kind == PQ_S3_BUCKET && is(region, PQ_AWS_GLOBAL) && !address->fips &&
        !address->dual_stack)
        return pq_strdup("https://s3.amazonaws.com");
    return pq_format("https://%s%s%s%s%s.%s.%s", services[name->kind], address->fips ? "-fips" : "",
                     name->zone ? "-" : "", name->zone ? name->zone : "",
                     address->dual_stack ? ".dualstack" : "", pq_aws_signing_region(region),
                     pq_aws_partition_of(region)->domain);
}

void pq_s3_bucket_url(const pq_s3_address *address, const char *region, pq_buffer *out)
{
    PQ_AUTO_FREE char *endpoint =
        address->endpoint ? pq_strdup(address->endpoint) : aws_endpoint(address, region);
    const char *host = host_of(endpoint), *label = address->name.label;
    if (address->is_virtual)
        pq_buffer_printf(out, "%.*s%s.%s", (int)(host - endpoint), endpoint, label, host);
    else
        pq_buffer_printf(out, "%s/%s", endpoint, label);
}

const char *pq_s3_place(const pq_s3_address *address)
{
    return address->endpoint ? address->endpoint : pq_aws_partition_of(address->region)->name;
}

/* Another partition's hosts must not see our token. */
bool pq_s3_may_be_in(const pq_s3_address *address, const char *region)
{
    return pq_aws_region_is_valid(region) &&
           (address->endpoint ||
            pq_aws_partition_of(region) == pq_aws_partition_of(address->region));
}
