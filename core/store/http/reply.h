/* What a server answered, and what its headers mean. */
#pragma once

#include "base/buffer.h"

typedef struct {
    long status;
    pq_buffer headers; /* each name and each value, ended by a NUL */
    pq_buffer body;    /* unless `on_body` took it */
    uint64_t received; /* bytes of the body that were kept */
    bool cut;          /* we stopped it before its end */
    char *url;         /* that gave it; may hold a signature */
    char *redirect;    /* absolute; NULL for none */
} pq_reply;

#define PQ_AUTO_REPLY __attribute__((cleanup(pq_reply_free)))
void pq_reply_free(pq_reply *reply); /* and leaves it empty */

/* Takes one line of the head. A status line starts afresh, as after a proxy's own answer. */
void pq_reply_add_line(pq_reply *reply, pq_bytes line);

bool pq_reply_succeeded(const pq_reply *reply);
const char *pq_reply_header(const pq_reply *reply, const char *name); /* NULL if absent */
bool pq_reply_number(const pq_reply *reply, const char *name, uint64_t *out);

typedef struct {
    uint64_t offset, size, total;
} pq_content_range;

/* False if there is no Content-Range, or it is not a range within a known total. */
bool pq_reply_range(const pq_reply *reply, pq_content_range *out);

/* A hash of the validators, which tells this version of a file from its others; 0 for none. */
uint64_t pq_reply_validator_hash(const pq_reply *reply);
uint64_t pq_etag_hash(const char *etag);
bool pq_reply_has_strong_tag(const pq_reply *reply);

/* Whether the file was modified this very second, so that another change would keep its
 * validators. */
bool pq_reply_is_just_modified(const pq_reply *reply);

uint64_t pq_reply_retry_after_ms(const pq_reply *reply); /* 0 if it names no wait */
uint64_t pq_reply_rate_limit_ms(const pq_reply *reply);  /* until a spent quota returns, or 0 */
char *pq_reply_next_page(const pq_reply *reply);         /* from Link; NULL on the last */

bool pq_reply_is_html(const pq_reply *reply); /* by its Content-Type */
