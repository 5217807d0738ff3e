#include "writer/sink.h"

#include <errno.h>
#include <unistd.h>

pq_status pq_sink_flush(pq_sink *sink, pq_error *err)
{
    for (size_t done = 0; done < sink->pending.size;) {
        PQ_TRY(pq_cancel_check(sink->cancel, err));
        ssize_t n = write(sink->fd, sink->pending.data + done, sink->pending.size - done);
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
