/* One search for keys: what each place that may have them is given. */
#pragma once

#include "store/auth/issuer.h"
#include "store/aws/profile.h"

typedef struct {
    /* The one that the user chose. Its region and endpoints serve its source profiles too. */
    const pq_aws_profile *profile;
    const char *region_option; /* may be NULL */
    bool withholds_machine_role;
    pq_http *http;
    pq_log *log;
    const pq_cancel *cancel;
} pq_aws_search;
