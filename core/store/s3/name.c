#include "store/s3/name.h"

#include "store/aws/endpoint.h"
#include "store/lexer.h"

#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-"
#define BUCKET_LETTERS HOST_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_."

enum { SHORTEST_LABEL = 3, LONGEST_LABEL = 63 };

bool pq_s3_label_fits_host(const char *label)
{
    size_t length = strspn(label, HOST_LETTERS);
    return !label[length] && length >= SHORTEST_LABEL && length <= LONGEST_LABEL && *label != '-' &&
           label[length - 1] != '-';
}

static pq_status refuse(const char *what, pq_error *err)
{
    return pq_fail(err, PQ_UNSUPPORTED, "%s; name a bucket, or a regional access point", what);
}

#define OUTPOSTS "S3 on Outposts is not supported"

static pq_status fail_arn(pq_error *err)
{
    return pq_fail(err, PQ_INVALID,
                   "an ARN in SOURCE must be s3://arn:PARTITION:s3:REGION:ACCOUNT:accesspoint/"
                   "NAME[/KEY]; for a bucket, write s3://BUCKET[/KEY]");
}

/* Sets `*length` to that of the ARN at the start of `text`. */
static pq_status parse_arn(const char *text, size_t *length, pq_s3_name *out, pq_error *err)
{
    PQ_AUTO_FREE char *copy = pq_strdup(text);
    char *rest = copy + strlen("arn:");
    const char *partition = strsep(&rest, ":"), *service = strsep(&rest, ":");
    const char *region = strsep(&rest, ":"), *account = strsep(&rest, ":");
    const char *type = strsep(&rest, ":/"), *name = strsep(&rest, "/");
    if (!name)
        return fail_arn(err);
    if (strcmp(service, "s3-outposts") == 0)
        return refuse(OUTPOSTS, err);
    if (strcmp(service, "s3-object-lambda") == 0)
        return refuse("Object Lambda access points are not supported", err);
    if (strcmp(service, "s3") != 0 || strcmp(type, "accesspoint") != 0)
        return fail_arn(err);
    if (!*region)
        return refuse("multi-region access points need SigV4a, which is not supported", err);
    out->label = pq_format("%s-%s", name, account);
    if (!*account || !pq_s3_label_fits_host(out->label) || !pq_aws_region_is_valid(region))
        return fail_arn(err);
    if (strcmp(partition, pq_aws_partition_of(region)->name) != 0)
        return pq_fail(err, PQ_INVALID, "the ARN's region %s is in the partition %s", region,
                       pq_aws_partition_of(region)->name);
    out->kind = PQ_S3_ACCESS_POINT;
    out->region = pq_strdup(region);
    *length = (size_t)(name - copy) + strlen(name);
    return PQ_OK;
}

static const char *find_last(const char *text, const char *end, const char *wanted)
{
    for (size_t size = strlen(wanted); (size_t)(end - text) >= size; end--)
        if (memcmp(end - size, wanted, size) == 0)
            return end - size;
    return NULL;
}

/* A directory bucket is NAME--ZONE--x-s3, and an access point of one is NAME--ZONE--xa-s3. */
static pq_status parse_bucket(const char *text, size_t length, pq_s3_name *out, pq_error *err)
{
    const char *label = out->label = pq_format("%.*s", (int)length, text);
    if (!length || strspn(label, BUCKET_LETTERS) != length || *label == '.')
        return pq_fail(err, PQ_INVALID,
                       "SOURCE must be s3://BUCKET[/KEY], where a bucket's name has only letters, "
                       "digits, dots, hyphens and underscores");
    const char *suffix = find_last(label, label + length, "--");
    if (suffix && strcmp(suffix, "--op-s3") == 0)
        return refuse(OUTPOSTS, err);
    if (!suffix || (strcmp(suffix, "--x-s3") != 0 && strcmp(suffix, "--xa-s3") != 0))
        return PQ_OK;
    const char *dashes = find_last(label, suffix, "--");
    out->zone = dashes ? pq_format("%.*s", (int)(suffix - dashes - 2), dashes + 2) : NULL;
    if (!out->zone || !pq_s3_label_fits_host(out->zone) || !pq_s3_label_fits_host(label))
        return pq_fail(err, PQ_INVALID,
                       "a directory bucket's name must be like name--usw2-az1--x-s3");
    out->kind = PQ_S3_DIRECTORY_BUCKET;
    return PQ_OK;
}

/* A key is taken as it is written: s3:// has no percent escapes. */
pq_status pq_s3_name_parse(const char *source, pq_s3_name *out, pq_error *err)
{
    const char *text = strstr(source, "://") + strlen("://");
    size_t length = strcspn(text, "/");
    PQ_TRY(pq_lex_starts(text, "arn:") ? parse_arn(text, &length, out, err)
                                       : parse_bucket(text, length, out, err));
    out->bucket = pq_format("%.*s", (int)length, text);
    out->key = pq_strdup(text + length + (text[length] == '/'));
    return PQ_OK;
}

void pq_s3_name_free(pq_s3_name *name)
{
    free(name->bucket);
    free(name->key);
    free(name->label);
    free(name->zone);
    free(name->region);
}
