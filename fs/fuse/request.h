/* Requests that have to wait, each answered by a thread of its own. */
#pragma once

#include "fuse/session.h"

typedef struct pq_request pq_request;

/* Either replies to pq_request_take() and gives PQ_OK, or fails, and then its caller sends the
 * error. */
typedef pq_status pq_request_work(pq_request *request, pq_error *err);

/* Copies, since libfuse's own last only until the callback returns. */
typedef struct {
    fuse_ino_t id;
    struct fuse_file_info info;
    uint64_t offset;
    size_t size;
} pq_arguments;

struct pq_request {
    pq_mount *mount;
    pq_arguments arguments;
    pid_t caller;
    pq_cancel cancel; /* set when the caller is told to end, or the mount closes */

    fuse_req_t req;
    pq_request_work *work;
    atomic_bool taken;
    char name[]; /* of a lookup */
};

void pq_request_defer(fuse_req_t req, pq_request_work *work, pq_arguments arguments,
                      const char *name);

/* Stops listening for interrupts, and gives what to reply to. */
fuse_req_t pq_request_take(pq_request *request);

/* Runs a job off the receiving thread. It must end once the mount is closing. */
void pq_mount_run_job(pq_mount *mount, void (*run)(void *context), void *context);
