/* The role that a cloud gives to the machine, container or pod that we run in.
 *
 * A metadata address is asked only if the environment names it, or pq_machine_cloud() says that the
 * machine is that cloud's. So a laptop waits for none. */
#pragma once

#include "store/cloud.h"
#include "store/store.h"

/* By the firmware's DMI data; PQ_NO_CLOUD if $PARQUETFS_IGNORE_DMI is set. */
pq_cloud pq_machine_cloud(void);
pq_cloud pq_cloud_of_dmi(const char *directory); /* one like /sys/class/dmi/id */

/* Under allow_other the role would serve every user, though nobody chose to mount with it. */
static inline bool pq_machine_role_is_withheld(const pq_store_options *options)
{
    return options->public_only && !options->share_machine_role;
}

#define PQ_MACHINE_ROLE_WITHHELD                                                                   \
    "under allow_other, this machine's own role is used only with -o share_machine_role"
