/* The service account of a machine or pod in Google's cloud. */
#pragma once

#include "store/auth/machine.h"
#include "store/http/client.h"

/* The server's URL, to free. It is NULL if no server may be asked on such a machine. */
PQ_CHECKED pq_status pq_google_metadata_find(pq_cloud cloud, char **url, pq_error *err);

/* PQ_NOT_FOUND if the machine has no account, and PQ_UNAVAILABLE if the server is out of reach. */
PQ_CHECKED pq_status pq_google_metadata_token(pq_http *http, const char *url,
                                              const pq_cancel *cancel, pq_credential **out,
                                              pq_error *err);
