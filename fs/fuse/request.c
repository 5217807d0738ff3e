/* The kernel sends an interrupt for any signal with a handler, and for Ctrl-Z. Many programs take
 * EINTR from a file for a failure, so we give it only to one that is being told to end. The kernel
 * sends just one interrupt for a request, though: a kill that follows a harmless signal comes
 * unannounced. So from the first interrupt on, a job watches the caller. */
#include "fuse/request.h"

#include <errno.h>
#include <unistd.h>

#include "fuse/caller.h"

typedef struct {
    pq_mount *mount;
    void (*run)(void *context);
    void *context;
} job;

static void run_job(void *context)
{
    PQ_AUTO_FREE job *own = context;
    own->run(own->context);
    own->mount->jobs--;
}

void pq_mount_run_job(pq_mount *mount, void (*run)(void *), void *context)
{
    job *added = pq_alloc(1, sizeof *added);
    *added = (job){mount, run, context};
    mount->jobs++;
    pq_pool_submit(mount->job_pool, run_job, added);
}

static void watch_caller(void *context)
{
    PQ_AUTO pq_request *request = context;
    while (!request->taken && !pq_cancel_requested(&request->cancel)) {
        if (pq_caller_is_ending(request->caller))
            pq_cancel_request(&request->cancel);
        else
            usleep(PQ_TICK_MS * 1000);
    }
}

static void on_interrupt(fuse_req_t req, void *context)
{
    (void)req;
    pq_request *request = context;
    pq_mount_run_job(request->mount, watch_caller, pq_retain(request));
}

fuse_req_t pq_request_take(pq_request *request)
{
    fuse_req_interrupt_func(request->req, NULL, NULL); /* waits for a call in progress */
    request->taken = true;
    return request->req;
}

static int errno_of(const pq_request *request, pq_status status)
{
    switch (status) {
    case PQ_NOT_FOUND: return *request->name ? ENOENT : ESTALE; /* it was there when looked up */
    case PQ_DENIED:
    case PQ_REFUSED: return EACCES;
    case PQ_INVALID: return EINVAL;
    case PQ_TOO_BIG: return EFBIG;
    case PQ_STALE: return ESTALE;
    case PQ_CANCELLED: return pq_cancel_requested(&request->mount->closing) ? ENOTCONN : EINTR;
    default: return EIO;
    }
}

static void run_request(void *context)
{
    PQ_AUTO pq_request *request = context;
    pq_mount *mount = request->mount;
    pq_error err;
    pq_status status = pq_cancel_check(&request->cancel, &err);
    if (status == PQ_OK)
        status = request->work(request, &err);
    if (status != PQ_OK) {
        int number = errno_of(request, status);
        if (status != PQ_CANCELLED && number != ENOENT)
            pq_log_add(mount->runtime->log, "%s", err.message);
        fuse_reply_err(pq_request_take(request), number);
    }
    mount->jobs--;
}

void pq_request_defer(fuse_req_t req, pq_request_work *work, pq_arguments arguments,
                      const char *name)
{
    pq_mount *mount = fuse_req_userdata(req);
    if (pq_cancel_requested(&mount->closing)) {
        fuse_reply_err(req, ENOTCONN);
        return;
    }
    size_t name_size = strlen(name) + 1;
    pq_request *request = pq_shared_new(sizeof *request + name_size, NULL);
    request->mount = mount;
    request->arguments = arguments;
    request->caller = fuse_req_ctx(req)->pid;
    request->cancel.parent = &mount->closing;
    request->req = req;
    request->work = work;
    memcpy(request->name, name, name_size);

    mount->jobs++;
    fuse_req_interrupt_func(req, on_interrupt, request);
    pq_pool_submit(mount->request_pool, run_request, request);
}
