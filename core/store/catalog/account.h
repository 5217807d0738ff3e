/* Azure accounts in a catalog's settings. A host here may also be a bare account. */
#pragma once

#include "base/error.h"
#include "store/json.h"

/* Whether they are one account's, as its replica and its private link are. A bare account may be in
 * any cloud. */
bool pq_account_hosts_agree(const char *a, const char *b);

typedef struct {
    const char *wanted; /* if not NULL, other accounts are passed over */
    char *host;         /* the first that was noted, or the first with a domain; NULL or to free */
} pq_account_search;

/* Fails if another account has been noted. */
PQ_CHECKED pq_status pq_account_note_host(const char *host, pq_account_search *search,
                                          pq_error *err);

/* Notes the account that `settings`, which may be NULL, are for. */
PQ_CHECKED pq_status pq_account_note_settings(json_t *settings, pq_account_search *search,
                                              pq_error *err);

/* False if `settings` are for one account, and `host`, which may be NULL, is not it. */
bool pq_account_settings_allow(json_t *settings, const char *host);

/* False if they name an account outright, and `host` is another. Keys whose own names have no
 * account are for that one. */
bool pq_account_may_use_plain_keys(json_t *settings, const char *host);
