#include "cli/copy.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static pq_status write_loan(pq_loan *loan, pq_copy_target *sink, const pq_cancel *cancel,
                            pq_error *err)
{
    struct iovec *piece = loan->pieces.items;
    for (size_t left = loan->pieces.count; left;) {
        PQ_TRY(pq_cancel_check(cancel, err));
        ssize_t result = writev(sink->fd, piece, (int)PQ_MIN(left, IOV_MAX));
        if (result < 0 && errno != EINTR) {
            sink->write_errno = errno;
            return pq_fail_errno(err, sink->write_errno, "cannot write the output");
        }
        size_t written = (size_t)PQ_MAX(result, 0);
        for (; left && written >= piece->iov_len; piece++, left--)
            written -= piece->iov_len;
        if (left)
            *piece = (struct iovec){(char *)piece->iov_base + written, piece->iov_len - written};
    }
    return PQ_OK;
}

/* The reader of a pipe may print what it was given at any time, on the same terminal. */
static bool may_leave_mid_line(int fd, const pq_loan *loan)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
        return true;
    const struct iovec *last = &loan->pieces.items[loan->pieces.count - 1];
    while (!last->iov_len)
        last--;
    return isatty(fd) && ((const char *)last->iov_base)[last->iov_len - 1] != '\n';
}

static pq_status copy_all(pq_handle *handle, pq_copy_target *sink, const pq_cancel *cancel,
                          pq_error *err)
{
    for (uint64_t offset = 0;;) {
        __attribute__((cleanup(pq_loan_end))) pq_loan loan = {0};
        PQ_TRY(pq_handle_read(handle, offset, PQ_COPY_BYTES, true, cancel, &loan, err));
        if (!loan.size)
            return PQ_OK;
        offset += loan.size;
        pq_ticker_pause(sink->ticker);
        sink->may_be_mid_line = sink->ticker && may_leave_mid_line(sink->fd, &loan);
        PQ_TRY(write_loan(&loan, sink, cancel, err));
        if (sink->progress)
            pq_progress_show(sink->progress, offset);
        else if (!sink->may_be_mid_line)
            pq_ticker_resume(sink->ticker);
    }
}

pq_status pq_copy_file(pq_node *file, pq_copy_target *sink, const pq_cancel *cancel, pq_error *err)
{
    pq_handle *handle;
    PQ_TRY(pq_node_open(file, false, cancel, &handle, err));
    pq_status status = copy_all(handle, sink, cancel, err);
    pq_handle_close(handle);
    return status;
}
