/* One HTTP exchange at a time for each caller, all carried by one thread over shared connections.
 * It follows no redirect and retries nothing. Safe for any thread. */
#pragma once

#include "base/runtime.h"
#include "store/http/reply.h"

typedef struct pq_transfers pq_transfers;

/* Takes the next bytes of a successful body, which start at `reply->received`; false cuts it. It
 * runs on the transfer thread. */
typedef bool pq_http_body_callback(void *context, const pq_reply *reply, pq_bytes bytes);

typedef struct {
    const char *url;
    const char *headers;            /* lines of "Name: value", each ended by LF */
    uint64_t most_bytes;            /* a successful body is cut after this many */
    uint64_t stall_ms;              /* it fails after this long with no progress */
    pq_http_body_callback *on_body; /* NULL to collect the body in the reply */
    void *context;
    const char *method; /* NULL for a GET, or a POST if there is a body */
    const char *body;   /* may be NULL */
    bool bypasses_proxy;
} pq_exchange;

typedef enum {
    PQ_FAULT_PERMANENT,   /* another try would end the same way */
    PQ_FAULT_TRANSIENT,   /* a broken or stalled transfer */
    PQ_FAULT_UNREACHABLE, /* no connection was made */
} pq_fault;

/* `ca_file` may be NULL, for the system's authorities. */
PQ_CHECKED pq_status pq_transfers_new(pq_counters *counters, const char *ca_file,
                                      pq_transfers **out, pq_error *err);
void pq_transfers_free(pq_transfers *transfers); /* when none is running; accepts NULL */

/* Any complete reply is a success, whatever its status. A failure sets `fault`. */
PQ_CHECKED pq_status pq_transfer(pq_transfers *transfers, const pq_exchange *exchange,
                                 const pq_cancel *cancel, pq_reply *reply, pq_fault *fault,
                                 pq_error *err);
