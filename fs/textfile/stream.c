/* One open of a textfile. It has a pump for each place that is being read, since a program with
 * threads, or with a mapping, reads a file in several places at once. */
#include "textfile/pump.h"

enum { MOST_PUMPS = 4, MOST_LOAN_PIECES = 64 };

/* A pump that starts further than this from its goal should not write the text on the way. */
#define FAR_BYTES (8 * PQ_MIB)

/* How far back a pump starts for a reader that is going backwards. It keeps a little more. */
#define STEP_BACK_BYTES (PQ_KEPT_BEHIND_BYTES / 4 * 3)

struct pq_stream {
    pq_textfile *file;
    pq_blob *header;
    pq_blob *small_body; /* the whole of it, or NULL */
    pq_blob *newline;

    pthread_mutex_t lock;
    pq_cond started;
    bool starting;
    uint64_t last_start;        /* the offset from which the latest pump was started */
    pq_pump *pumps[MOST_PUMPS]; /* the one used last comes first; any may be NULL */
};

pq_stream *pq_stream_open(pq_textfile *file)
{
    pq_stream *stream = pq_alloc(1, sizeof *stream);
    stream->file = pq_retain(file);
    stream->header = pq_textfile_header(file);
    stream->small_body = pq_textfile_small_body(file);
    stream->newline = pq_blob_copy(pq_bytes_of("\n"));
    pthread_mutex_init(&stream->lock, NULL);
    pq_cond_init(&stream->started);
    return stream;
}

static void drop(pq_pump *pump)
{
    if (pump)
        pq_pump_stop(pump);
    pq_release(pump);
}

void pq_stream_close(pq_stream *stream)
{
    for (size_t i = 0; i < MOST_PUMPS; i++)
        drop(stream->pumps[i]);
    pq_release(stream->newline);
    pq_release(stream->small_body);
    pq_release(stream->header);
    pq_release(stream->file);
    free(stream);
}

static pq_pump *bring_forward(pq_stream *stream, size_t from, pq_pump *pump)
{
    memmove(stream->pumps + 1, stream->pumps, from * sizeof(pq_pump *));
    stream->pumps[0] = pump;
    return pq_retain(pump);
}

/* The lock is held. */
static pq_pump *find_pump(pq_stream *stream, uint64_t offset)
{
    uint64_t nearest = pq_seek_index_find(stream->file->index, offset).offset;
    for (size_t i = 0; i < MOST_PUMPS; i++)
        if (stream->pumps[i] && pq_pump_serves(stream->pumps[i], offset, nearest))
            return bring_forward(stream, i, stream->pumps[i]);
    return NULL;
}

/* Makes room for one more: in the place of one that has stopped, or of the one used longest ago. */
static size_t vacate(pq_stream *stream)
{
    size_t at = 0;
    while (at < MOST_PUMPS - 1 && stream->pumps[at] && !pq_pump_is_stopped(stream->pumps[at]))
        at++;
    pq_pump *old = PQ_STEAL(stream->pumps[at]);
    if (old)
        pq_pump_retire(old);
    pq_release(old);
    return at;
}

/* A read just before the latest start is one of many, as from tac, and a start is dear. */
static pq_checkpoint choose_start(pq_stream *stream, uint64_t offset)
{
    if (offset < stream->last_start && stream->last_start - offset < PQ_CHECKPOINT_BYTES)
        offset -= PQ_MIN(offset, STEP_BACK_BYTES);
    pq_checkpoint start = pq_seek_index_find(stream->file->index, offset);
    stream->last_start = start.offset;
    return start;
}

/* One starts at a time, since the reads that wait meanwhile are likely to be its next. */
static pq_status get_pump(pq_stream *stream, uint64_t offset, const pq_cancel *cancel,
                          pq_pump **out, pq_error *err)
{
    PQ_LOCK(&stream->lock);
    while (!(*out = find_pump(stream, offset)) && stream->starting)
        PQ_TRY(pq_cancel_wait(cancel, &stream->started, &stream->lock, err));
    if (*out)
        return PQ_OK;

    stream->starting = true;
    vacate(stream);
    pq_checkpoint start = choose_start(stream, offset);
    pthread_mutex_unlock(&stream->lock);
    pq_pump *pump;
    pq_status status = pq_pump_start(stream->file, start, false, cancel, &pump, err);
    pthread_mutex_lock(&stream->lock);
    stream->starting = false;
    pq_cond_wake(&stream->started);
    if (status == PQ_OK)
        *out = bring_forward(stream, vacate(stream), pump);
    return status;
}

static uint64_t lend_blob(const pq_blob *blob, uint64_t offset, uint64_t end, pq_loan *out)
{
    end = PQ_MIN(end, blob->size);
    if (offset >= end)
        return offset;
    pq_loan_add(out, blob, (pq_bytes){blob->data + offset, end - offset});
    return end;
}

/* Lends what needs no rows to be made, and says what is then wanted of the body. */
static pq_demand lend_known(pq_stream *stream, uint64_t offset, size_t size, bool eager,
                            pq_loan *out)
{
    uint64_t header = stream->header->size, end = offset + size, body, unused;
    offset = lend_blob(stream->header, offset, end, out);
    if (offset == end)
        return (pq_demand){0};

    pq_demand demand = {.offset = offset - header, .end = end - header};
    if (stream->small_body) {
        lend_blob(stream->small_body, demand.offset, demand.end, out);
        return (pq_demand){0};
    }
    if (pq_seek_index_size(stream->file->index, &body, &unused)) {
        demand.end = PQ_MIN(demand.end, body);
        /* The mount asks for the last byte at every open, and a row ends with a newline. */
        if (demand.offset + 1 == body)
            demand.offset += lend_blob(stream->newline, 0, 1, out);
    }
    demand.needed = eager ? PQ_MIN(demand.offset + !out->size, demand.end) : demand.end;
    return demand;
}

static pq_status read_body(pq_stream *stream, pq_demand *demand, const pq_cancel *cancel,
                           pq_loan *out, pq_error *err)
{
    pq_seek_index *index = stream->file->index;
    uint64_t size, header;
    if (demand->offset - pq_seek_index_find(index, demand->offset).offset > FAR_BYTES)
        PQ_TRY(pq_textfile_explore(stream->file, demand->offset, cancel, err));
    while (demand->offset < demand->needed) {
        if (pq_seek_index_size(index, &size, &header) && demand->offset >= size)
            break;
        PQ_AUTO pq_pump *pump = NULL;
        PQ_TRY(get_pump(stream, demand->offset, cancel, &pump, err));
        PQ_TRY(pq_pump_read(pump, demand, cancel, out, err));
    }
    return PQ_OK;
}

/* Many small files give many small pieces, but a reply can have only so many. */
static void tidy(pq_loan *loan)
{
    if (loan->pieces.count <= MOST_LOAN_PIECES)
        return;
    PQ_AUTO_BUFFER pq_buffer text = {0};
    pq_loan_copy(loan, &text);
    PQ_AUTO pq_blob *joined = pq_blob_copy(pq_buffer_bytes(&text));
    pq_loan_end(loan);
    pq_loan_add(loan, joined, pq_blob_bytes(joined));
}

pq_status pq_stream_read(pq_stream *stream, uint64_t offset, size_t size, bool eager,
                         const pq_cancel *cancel, pq_loan *out, pq_error *err)
{
    pq_demand demand = lend_known(stream, offset, size, eager, out);
    pq_status status = PQ_OK;
    if (demand.offset < demand.needed)
        status = read_body(stream, &demand, cancel, out, err);
    if (status != PQ_OK)
        pq_loan_end(out);
    tidy(out);
    return status;
}

bool pq_stream_try_read(pq_stream *stream, uint64_t offset, size_t size, bool eager, pq_loan *out)
{
    pq_demand demand = lend_known(stream, offset, size, eager, out);
    if (demand.offset >= demand.needed)
        return true;
    pthread_mutex_lock(&stream->lock);
    PQ_AUTO pq_pump *pump = find_pump(stream, demand.offset);
    pthread_mutex_unlock(&stream->lock);
    bool met = pump && pq_pump_try_read(pump, demand, out);
    if (!met)
        pq_loan_end(out);
    tidy(out);
    return met;
}
