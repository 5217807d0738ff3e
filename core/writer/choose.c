/* We write only what pyarrow, DuckDB and Polars all read. That rules out BYTE_STREAM_SPLIT for
 * integers (DuckDB), and the two DELTA encodings of byte arrays, which pyarrow cannot read into a
 * categorical column and which save only a few percent once the page is compressed. */
#include "writer/choose.h"

#include "writer/encode.h"

enum {
    SAMPLE_BYTES = 32 << 10,
    EXPECTED_PAGES = 16, /* that will share a dictionary, when the chunk has more than one */
};

static const pq_encoding rivals_of_plain[PQ_FIXED_LEN_BYTE_ARRAY + 1] = {
    [PQ_INT32] = PQ_DELTA_BINARY_PACKED,
    [PQ_INT64] = PQ_DELTA_BINARY_PACKED,
    [PQ_FLOAT] = PQ_BYTE_STREAM_SPLIT,
    [PQ_DOUBLE] = PQ_BYTE_STREAM_SPLIT,
};

void pq_encode_direct(pq_encoding encoding, const pq_type *type, pq_bytes values, pq_buffer *out)
{
    if (encoding == PQ_DELTA_BINARY_PACKED)
        pq_encode_delta(values, type->width, out);
    else if (encoding == PQ_BYTE_STREAM_SPLIT)
        pq_encode_split(values, type->width, out);
    else if (type->physical == PQ_BOOLEAN)
        pq_encode_booleans(values, out);
    else
        pq_buffer_add(out, values.data, values.size);
}

void pq_encode_indices(const uint32_t *indices, size_t count, size_t dictionary_count,
                       pq_buffer *out)
{
    /* A width of 0 is allowed, but readers disagree about what follows it. */
    unsigned width = pq_bit_width(PQ_MAX(dictionary_count, 2) - 1);
    pq_buffer_add_byte(out, (uint8_t)width);
    pq_encode_runs(indices, count, width, out);
}

static pq_status compressed_size(pq_encoder *encoder, pq_bytes bytes, size_t *out, pq_error *err)
{
    pq_bytes compressed;
    PQ_TRY(pq_compress(&encoder->compressor, bytes, &compressed, err));
    *out = compressed.size;
    return PQ_OK;
}

static pq_status try_direct(const pq_type *type, const pq_page_builder *builder,
                            pq_encoder *encoder, pq_direct_choice *choice, pq_error *err)
{
    /* Text repeats from afar, so only numbers can be judged by a sample. */
    pq_bytes sample = pq_buffer_bytes(&builder->values);
    if (rivals_of_plain[type->physical] != PQ_PLAIN)
        sample.size = PQ_MIN(sample.size, SAMPLE_BYTES);
    encoder->body.size = 0;
    pq_encode_direct(choice->encoding, type, sample, &encoder->body);
    PQ_TRY(compressed_size(encoder, pq_buffer_bytes(&encoder->body), &choice->bytes, err));
    choice->bytes = choice->bytes * builder->values.size / PQ_MAX(sample.size, 1);
    return PQ_OK;
}

pq_status pq_choose_direct(const pq_type *type, const pq_page_builder *builder, pq_encoder *encoder,
                           pq_direct_choice *out, pq_error *err)
{
    *out = (pq_direct_choice){.encoding = PQ_PLAIN};
    PQ_TRY(try_direct(type, builder, encoder, out, err));
    pq_direct_choice rival = {.encoding = rivals_of_plain[type->physical]};
    if (rival.encoding == PQ_PLAIN)
        return PQ_OK;
    PQ_TRY(try_direct(type, builder, encoder, &rival, err));
    /* PLAIN is the quickest to read, and is read by all, so it must lose clearly. */
    if (rival.bytes + rival.bytes / 32 + 8 < out->bytes)
        *out = rival;
    return PQ_OK;
}

/* If values are drawn from a fixed set, each half of a page brings fewer new ones than the half
 * before, by a steady ratio. The sum of that series is the size of the set. */
static bool stops_growing(const pq_dict_builder *dictionary, const pq_indices *indices,
                          size_t limit_bytes)
{
    size_t early = 0;
    for (size_t i = 0; i < indices->count / 2; i++)
        early = PQ_MAX(early, (size_t)indices->items[i] + 1);
    size_t late = dictionary->count - early;
    if (late >= early)
        return false;
    double final_count = (double)early * (double)early / (double)(early - late);
    return final_count * (double)dictionary->values.size <=
           (double)limit_bytes * (double)dictionary->count;
}

pq_status pq_choose_dictionary(const pq_dict_builder *dictionary, size_t limit_bytes,
                               bool more_follow, size_t direct_bytes, pq_encoder *encoder,
                               bool *out, pq_error *err)
{
    const pq_indices *indices = &encoder->indices;
    size_t count = indices->count;
    /* Nulls alone tell nothing, and a dictionary can still be given up. */
    *out = !count && more_follow;
    if (dictionary->count == count)
        return PQ_OK;

    size_t index_bytes;
    size_t value_bytes;
    encoder->body.size = 0;
    pq_encode_indices(indices->items, count, dictionary->count, &encoder->body);
    PQ_TRY(compressed_size(encoder, pq_buffer_bytes(&encoder->body), &index_bytes, err));
    PQ_TRY(compressed_size(encoder, pq_buffer_bytes(&dictionary->values), &value_bytes, err));
    if (more_follow && stops_growing(dictionary, indices, limit_bytes))
        value_bytes /= EXPECTED_PAGES;

    /* A dictionary is quicker to read and to prune by, so it may lose by a little. */
    *out = index_bytes + value_bytes <= direct_bytes + direct_bytes / 16 + 16;
    return PQ_OK;
}
