#include "parquet/encoding/values.h"

static const pq_decoder *decoder_of(pq_encoding encoding)
{
    switch (encoding) {
    case PQ_PLAIN: return &pq_plain_decoder;
    case PQ_PLAIN_DICTIONARY:
    case PQ_RLE_DICTIONARY: return &pq_index_decoder;
    case PQ_RLE: return &pq_boolean_decoder;
    case PQ_DELTA_BINARY_PACKED: return &pq_delta_decoder;
    case PQ_DELTA_LENGTH_BYTE_ARRAY: return &pq_delta_length_decoder;
    case PQ_DELTA_BYTE_ARRAY: return &pq_delta_prefix_decoder;
    case PQ_BYTE_STREAM_SPLIT: return &pq_split_decoder;
    case PQ_ALP: return &pq_alp_decoder;
    default: return NULL;
    }
}

pq_status pq_values_start(pq_values *values, pq_encoding encoding, const pq_type *type, pq_bytes in,
                          uint64_t total, pq_error *err)
{
    const pq_decoder *decoder = decoder_of(encoding);
    if (!decoder)
        return pq_fail(err, PQ_UNSUPPORTED, "values in encoding %d (%s) are not supported",
                       (int)encoding, pq_encoding_name(encoding));
    if (!(decoder->types >> type->physical & 1))
        return pq_fail(err, PQ_CORRUPT, "encoding %s cannot hold %s values",
                       pq_encoding_name(encoding), pq_physical_name(type->physical));
    values->decoder = decoder;
    values->type = type;
    values->in = in;
    values->total = total;
    values->position = values->longest = values->scratch_first = values->scratch_count = 0;
    return decoder->start ? decoder->start(values, err) : PQ_OK;
}

pq_status pq_values_read(pq_values *values, size_t count, void *out, pq_error *err)
{
    if (count)
        PQ_TRY(values->decoder->read(values, count, out, err));
    values->position += count;
    return PQ_OK;
}

pq_status pq_values_skip(pq_values *values, uint64_t count, pq_error *err)
{
    if (count && values->decoder->skip) {
        PQ_TRY(values->decoder->skip(values, count, err));
        values->position += count;
        return PQ_OK;
    }
    /* An encoding with no skip of its own holds nothing wider than a pq_bytes. */
    enum { BLOCK = 512 };
    pq_bytes unwanted[BLOCK + PQ_SLACK / sizeof(pq_bytes)];
    for (uint64_t step; count; count -= step) {
        step = PQ_MIN(count, BLOCK);
        PQ_TRY(pq_values_read(values, step, unwanted, err));
    }
    return PQ_OK;
}

void pq_values_free(pq_values *values)
{
    pq_release(values->built);
    pq_buffer_free(&values->previous);
    pq_buffer_free(&values->scratch);
}

static pq_status start_indices(pq_values *values, pq_error *err)
{
    uint64_t width = 1; /* a page of nulls may not even have this; then no read can succeed */
    if (pq_take_uint(&values->in, 1, &width) && width > 32)
        return pq_fail(err, PQ_CORRUPT, "dictionary indices have %u bits, over the 32 allowed",
                       (unsigned)width);
    values->runs = pq_rle_start(values->in, (unsigned)width);
    return PQ_OK;
}

static pq_status read_indices(pq_values *values, size_t count, void *out, pq_error *err)
{
    return pq_rle_read(&values->runs, count, out, err);
}

/* Booleans have a length before their runs, in v2 pages too. */
static pq_status start_booleans(pq_values *values, pq_error *err)
{
    uint64_t bytes;
    pq_bytes runs = {0};
    if (pq_take_uint(&values->in, 4, &bytes) && !pq_take(&values->in, bytes, &runs))
        return pq_fail(err, PQ_CORRUPT, "RLE booleans need %llu bytes, but the page has %zu left",
                       (unsigned long long)bytes, values->in.size);
    values->runs = pq_rle_start(runs, 1);
    return PQ_OK;
}

static pq_status read_booleans(pq_values *values, size_t count, void *out, pq_error *err)
{
    return pq_rle_read_bytes(&values->runs, count, out, err);
}

static pq_status skip_runs(pq_values *values, uint64_t count, pq_error *err)
{
    return pq_rle_skip(&values->runs, count, err);
}

const pq_decoder pq_index_decoder = {~0U, start_indices, read_indices, skip_runs};
const pq_decoder pq_boolean_decoder = {1U << PQ_BOOLEAN, start_booleans, read_booleans, skip_runs};
