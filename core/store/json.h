/* The JSON that servers and credential files hold. Take a value with json_auto_t. */
#pragma once

#include <jansson.h>

#include "base/bytes.h"

json_t *pq_json_load(pq_bytes text); /* NULL if it is not JSON */

/* The member of an object, which may be NULL. NULL unless it is a string, and not empty. */
const char *pq_json_member_text(const json_t *object, const char *key);

/* False unless the member is a whole number that is not negative, or its digits in a string. */
bool pq_json_member_count(const json_t *object, const char *key, uint64_t *out);
