/* Azure accounts in a catalog's settings. A host here may also be a bare account. */
#pragma once

#include "base/error.h"
#include "store/json.h"

/* Whether they agree as far as both go. */
bool pq_account_hosts_agree(const char *a, const char *b);

/* Adds `host` to what is known, which is NULL or to free. Fails if that is another account. */
PQ_CHECKED pq_status pq_account_note_host(const char *host, char **known, pq_error *err);

/* Adds the account that `settings`, which may be NULL, are for. */
PQ_CHECKED pq_status pq_account_note_settings(json_t *settings, char **known, pq_error *err);

/* False if `settings` are for one account, and `host`, which may be NULL, is not it. */
bool pq_account_settings_allow(json_t *settings, const char *host);
