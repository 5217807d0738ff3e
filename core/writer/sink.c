#include "writer/sink.h"

#include <errno.h>
#include <unistd.h>

pq_status pq_destination_clear(pq_destination *to, pq_error *err)
{
    if (to->scratch) {
        pq_scratch_drop(to->scratch, to->start, to->size);
        *to = (pq_destination){.scratch = to->scratch, .start = pq_scratch_size(to->scratch)};
    } else if (ftruncate(to->fd, 0) != 0 || lseek(to->fd, 0, SEEK_SET) != 0) {
        return pq_fail_errno(err, errno, "starting the file again");
    }
    return PQ_OK;
}

static pq_status flush_to_scratch(pq_sink *sink, pq_error *err)
{
    pq_destination *to = sink->to;
    PQ_TRY(pq_cancel_check(sink->cancel, err));
    pq_scratch_reserve(to->scratch, sink->pending.size);
    PQ_TRY(
        pq_scratch_write(to->scratch, to->start + to->size, pq_buffer_bytes(&sink->pending), err));
    to->size += sink->pending.size;
    sink->pending.size = 0;
    return PQ_OK;
}

pq_status pq_sink_flush(pq_sink *sink, pq_error *err)
{
    if (sink->to->scratch)
        return flush_to_scratch(sink, err);
    for (size_t done = 0; done < sink->pending.size;) {
        PQ_TRY(pq_cancel_check(sink->cancel, err));
        ssize_t n = write(sink->to->fd, sink->pending.data + done, sink->pending.size - done);
        if (n < 0 && errno != EINTR)
            return pq_fail_errno(err, errno, "cannot write the output");
        done += (size_t)PQ_MAX(n, 0);
    }
    sink->pending.size = 0;
    return PQ_OK;
}

pq_status pq_sink_add(pq_sink *sink, pq_bytes bytes, pq_error *err)
{
    sink->offset += bytes.size;
    for (pq_bytes part; pq_take(&bytes, PQ_SINK_BYTES - sink->pending.size, &part);) {
        pq_buffer_add(&sink->pending, part.data, part.size);
        PQ_TRY(pq_sink_flush(sink, err));
    }
    pq_buffer_add(&sink->pending, bytes.data, bytes.size);
    return PQ_OK;
}

static pq_status add_piece(void *sink, pq_bytes piece, pq_error *err)
{
    return pq_sink_add(sink, piece, err);
}

pq_status pq_sink_add_spool(pq_sink *sink, pq_spool *spool, pq_extent *out, pq_error *err)
{
    *out = (pq_extent){(int64_t)sink->offset, (int64_t)spool->size};
    return pq_spool_drain(spool, add_piece, sink, err);
}
