#include "store/cloud.h"

#include "base/ascii.h"

pq_cloud pq_cloud_of_url(const char *url)
{
    static const char *const schemes[][7] = {
        [PQ_AWS_CLOUD] = {"s3", "s3a", "s3n"},
        [PQ_GOOGLE_CLOUD] = {"gs", "gcs"},
        [PQ_AZURE_CLOUD] = {"az", "azure", "abfs", "abfss", "wasb", "wasbs"},
    };
    pq_bytes scheme = {(const uint8_t *)url, strcspn(url, ":")};
    for (pq_cloud cloud = 0; cloud < PQ_COUNT(schemes); cloud++)
        for (const char *const *known = schemes[cloud]; *known; known++)
            if (pq_bytes_is_any_case(scheme, *known))
                return cloud;
    return PQ_NO_CLOUD;
}
