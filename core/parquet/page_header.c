#include "parquet/page_header.h"

#include "parquet/footer_private.h"

/* An inner header, with its integer fields by id. One that is missing is -1. */
typedef struct {
    int32_t numbers[7];
    bool is_compressed;
    pq_statistics statistics;
} inner_header;

enum { V1_STATISTICS = 5, V2_STATISTICS = 8, FIRST_INNER = 5, LAST_INNER = 8 };

static inner_header read_inner(pq_bytes encoded, int statistics_id)
{
    inner_header inner = {{-1, -1, -1, -1, -1, -1, -1}, true, pq_statistics_absent()};
    pq_thrift t = pq_thrift_start(encoded);
    for (pq_thrift_field f = {0}; pq_thrift_next(&t, &f);)
        if (f.wire == PQ_WIRE_I32 && f.id > 0 && f.id < (int)PQ_COUNT(inner.numbers))
            inner.numbers[f.id] = pq_thrift_i32(&t);
        else if (f.wire == PQ_WIRE_STRUCT && f.id == statistics_id)
            inner.statistics = pq_statistics_read(&t);
        else if (f.key == PQ_KEY(7, BOOL))
            inner.is_compressed = f.truth;
        else
            pq_thrift_skip(&t, &f);
    return inner;
}

static pq_status require(int32_t number, const char *name, uint32_t *out, pq_error *err)
{
    if (number < 0)
        return pq_fail(err, PQ_CORRUPT, "the %s in its header is missing or negative", name);
    *out = (uint32_t)number;
    return PQ_OK;
}

static pq_status fill_v2(const inner_header *inner, pq_page_header *out, pq_error *err)
{
    out->is_compressed = inner->is_compressed;
    PQ_TRY(require(inner->numbers[2], "count of nulls", &out->nulls, err));
    PQ_TRY(require(inner->numbers[3], "count of rows", &out->rows, err));
    PQ_TRY(require(inner->numbers[5], "size of the definition levels", &out->def_bytes, err));
    return require(inner->numbers[6], "size of the repetition levels", &out->rep_bytes, err);
}

static pq_status fill(pq_bytes encoded, pq_page_header *out, pq_statistics *statistics,
                      pq_error *err)
{
    if (!encoded.data)
        return pq_fail(err, PQ_CORRUPT, "its header lacks the part that its type calls for");
    bool v2 = out->type == PQ_DATA_PAGE_V2;
    inner_header inner = read_inner(encoded, v2 ? V2_STATISTICS : V1_STATISTICS);
    if (statistics)
        *statistics = inner.statistics;
    uint32_t encoding;
    PQ_TRY(require(inner.numbers[1], "count of values", &out->values, err));
    PQ_TRY(require(inner.numbers[v2 ? 4 : 2], "encoding", &encoding, err));
    out->encoding = (pq_encoding)encoding;
    if (out->type == PQ_DATA_PAGE) {
        out->def_encoding = inner.numbers[3] < 0 ? PQ_RLE : (pq_encoding)inner.numbers[3];
        out->rep_encoding = inner.numbers[4] < 0 ? PQ_RLE : (pq_encoding)inner.numbers[4];
    }
    return v2 ? fill_v2(&inner, out, err) : PQ_OK;
}

pq_status pq_page_header_decode(pq_bytes in, pq_page_header *out, pq_statistics *statistics,
                                pq_error *err)
{
    *out = (pq_page_header){.def_encoding = PQ_RLE, .rep_encoding = PQ_RLE, .is_compressed = true};
    if (statistics)
        *statistics = pq_statistics_absent();
    int32_t type = -1, uncompressed = -1, compressed = -1;
    pq_bytes inner[LAST_INNER - FIRST_INNER + 1] = {0}; /* by page type, which is their order */
    pq_thrift t = pq_thrift_start(in);
    for (pq_thrift_field f = {0}; pq_thrift_next(&t, &f);)
        switch (f.key) {
        case PQ_KEY(1, I32): type = pq_thrift_i32(&t); break;
        case PQ_KEY(2, I32): uncompressed = pq_thrift_i32(&t); break;
        case PQ_KEY(3, I32): compressed = pq_thrift_i32(&t); break;
        case PQ_KEY(4, I32):
            out->crc = (uint32_t)pq_thrift_int(&t);
            out->has_crc = out->crc != 0; /* Parquet.jl gives every page a CRC of 0 */
            break;
        default:
            if (f.wire == PQ_WIRE_STRUCT && f.id >= FIRST_INNER && f.id <= LAST_INNER)
                inner[f.id - FIRST_INNER] = pq_thrift_struct_bytes(&t);
            else
                pq_thrift_skip(&t, &f);
        }
    PQ_TRY(pq_thrift_check(&t, "its header", err));

    uint32_t number;
    PQ_TRY(require(type, "page type", &number, err));
    PQ_TRY(require(uncompressed, "uncompressed size", &out->uncompressed_bytes, err));
    PQ_TRY(require(compressed, "compressed size", &out->compressed_bytes, err));
    out->type = (pq_page_type)number;
    out->header_bytes = (uint32_t)(t.at - t.start);
    if (type == PQ_INDEX_PAGE || type > PQ_DATA_PAGE_V2)
        return PQ_OK;
    return fill(inner[type], out, statistics, err);
}
