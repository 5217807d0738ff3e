#include "store/bucket_kind.h"

#include "base/ascii.h"

pq_bucket_kind pq_bucket_kind_of(const char *url)
{
    static const struct {
        const char *scheme;
        pq_bucket_kind kind;
    } schemes[] = {
        {"s3", PQ_S3_BUCKET},          {"s3a", PQ_S3_BUCKET},         {"s3n", PQ_S3_BUCKET},
        {"gs", PQ_GCS_BUCKET},         {"gcs", PQ_GCS_BUCKET},        {"az", PQ_AZURE_CONTAINER},
        {"abfs", PQ_AZURE_CONTAINER},  {"abfss", PQ_AZURE_CONTAINER}, {"wasb", PQ_AZURE_CONTAINER},
        {"wasbs", PQ_AZURE_CONTAINER},
    };
    pq_bytes scheme = {(const uint8_t *)url, strcspn(url, ":")};
    for (size_t i = 0; i < PQ_COUNT(schemes); i++)
        if (pq_bytes_is_any_case(scheme, schemes[i].scheme))
            return schemes[i].kind;
    return PQ_NO_BUCKET;
}
