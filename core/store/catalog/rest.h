/* Finding a catalog, and asking it. Every request is a GET to SOURCE's own origin. */
#pragma once

#include "store/catalog/login.h"
#include "store/json.h"

/* What /v1/config says. */
typedef struct {
    json_t *defaults, *overrides; /* either may be NULL */
    char *routes;                 /* the URL up to the end of the prefix */
    char *separator;              /* of a namespace's levels, decoded */
} pq_rest_config;

/* `url` is the catalog's, and `prefix` the user's or NULL. PQ_NOT_FOUND if this is no
 * configuration. Free `out` even after a failure. */
PQ_CHECKED pq_status pq_rest_config_parse(pq_bytes json, const char *url, const char *prefix,
                                          pq_rest_config *out, pq_error *err);
void pq_rest_config_free(pq_rest_config *config);

bool pq_rest_origin_needs_sigv4(const char *origin);

typedef struct {
    char *origin, *url;
    pq_login login;
    pq_http *http;
    pq_rest_config config;
} pq_rest;

/* The catalog is at the longest front of `url` that has a configuration, and `*rest_of_url` is what
 * follows that. `out` comes zeroed, must not move, and is to be closed even after a failure. */
PQ_CHECKED pq_status pq_rest_open(pq_runtime *runtime, const char *url,
                                  const pq_store_options *options, const pq_cancel *cancel,
                                  pq_rest *out, const char **rest_of_url, pq_error *err);
void pq_rest_close(pq_rest *rest);

/* `route` follows the prefix. Anything but a 200 fails: a 403 as PQ_DENIED. */
PQ_CHECKED pq_status pq_rest_get(pq_rest *rest, const char *route, const pq_cancel *cancel,
                                 pq_reply *reply, pq_error *err);

/* The same, asking for keys too. A catalog may call a cloud to make them. */
PQ_CHECKED pq_status pq_rest_load_table(pq_rest *rest, const char *route, const pq_cancel *cancel,
                                        pq_reply *reply, pq_error *err);

/* As pq_rest_get(), but only the outcome matters, and no failure is retried. */
PQ_CHECKED pq_status pq_rest_probe(pq_rest *rest, const char *route, const pq_cancel *cancel,
                                   pq_error *err);
