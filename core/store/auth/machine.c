#include "store/auth/machine.h"

#include "store/environment.h"
#include "store/path.h"
#include "store/settings_file.h"

pq_cloud pq_cloud_of_dmi(const char *directory)
{
    static const struct {
        const char *field, *text;
        pq_cloud cloud;
    } marks[] = {
        {"sys_vendor", "Amazon EC2", PQ_AWS_CLOUD},
        {"product_version", ".amazon", PQ_AWS_CLOUD}, /* the older instances, on Xen */
        {"product_name", "Google", PQ_GOOGLE_CLOUD},
        /* The vendor would be Microsoft under any Hyper-V. */
        {"chassis_asset_tag", "7783-7084-3265-9085-8269-3286-77", PQ_AZURE_CLOUD},
    };
    for (size_t i = 0; i < PQ_COUNT(marks); i++) {
        PQ_AUTO_FREE char *path = pq_path_join(directory, marks[i].field);
        PQ_AUTO_BUFFER pq_buffer value = {0};
        if (pq_settings_file_read(path, &value, &(pq_error){0}) == PQ_OK &&
            strstr(pq_buffer_text(&value), marks[i].text))
            return marks[i].cloud;
    }
    return PQ_NO_CLOUD;
}

pq_cloud pq_machine_cloud(void)
{
    return pq_environment("PARQUETFS_IGNORE_DMI") ? PQ_NO_CLOUD
                                                  : pq_cloud_of_dmi("/sys/class/dmi/id");
}
