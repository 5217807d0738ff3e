/* One page: its codec, levels and values. The header is a few plain bytes here rather than Thrift,
 * so that a single mutation can try the same body in another encoding or type. */
#include "fuzz.h"
#include "parquet/encoding/page.h"
#include "parquet/encoding/values.h"

typedef struct {
    uint8_t type, codec, encoding, level_encoding;
    uint8_t physical, width, def, rep;
    uint16_t values, uncompressed_bytes, def_bytes, rep_bytes;
} description;

enum { STEP = 37 }; /* so that reads end in the middle of runs and blocks */

static pq_type type_of(description page)
{
    static const uint8_t widths[] = {1, 4, 8, 12, 4, 8, 0};
    pq_physical physical = page.physical % (PQ_FIXED_LEN_BYTE_ARRAY + 1);
    return (pq_type){.physical = physical,
                     .width =
                         physical < PQ_COUNT(widths) ? widths[physical] : PQ_MAX(page.width, 1)};
}

static pq_status count_greatest(pq_levels levels, size_t count, size_t *out, pq_error *err)
{
    *out = count;
    if (!levels.greatest)
        return PQ_OK;
    PQ_AUTO_BUFFER pq_buffer read = {0};
    PQ_TRY(pq_levels_read(&levels, count, pq_buffer_extend(&read, count), err));
    for (size_t i = 0; i < count; i++)
        FUZZ_CHECK(read.data[i] <= levels.greatest);
    *out = pq_levels_count(read.data, count, levels.greatest);
    return PQ_OK;
}

/* Adds the bytes of every second step's values to `out`. The others are skipped, or read. */
static pq_status decode(const pq_page *page, const pq_type *type, size_t count, bool skip,
                        pq_buffer *out, pq_error *err)
{
    static const pq_type index_type = {.physical = PQ_INT32, .width = 4};
    const pq_type *read_type = pq_encoding_has_indices(page->header.encoding) ? &index_type : type;
    __attribute__((cleanup(pq_values_free))) pq_values values = {.max_bytes = PQ_MIB};
    PQ_TRY(pq_values_start(&values, page->header.encoding, type, page->values, count, err));
    for (size_t first = 0; first < count; first += STEP) {
        size_t step = PQ_MIN(STEP, count - first);
        bool wanted = first / STEP % 2;
        if (skip && !wanted) {
            PQ_TRY(pq_values_skip(&values, step, err));
            continue;
        }
        PQ_AUTO pq_blob *read = NULL;
        PQ_TRY(pq_blob_new(step * pq_type_stride(read_type), &read, err));
        PQ_TRY(pq_values_read(&values, step, read->data, err));
        for (size_t i = 0; wanted && i < step && out->size < PQ_MIB; i++) {
            pq_bytes value = pq_values_at(read_type, read->data, i);
            pq_buffer_add(out, value.data, value.size);
        }
    }
    return PQ_OK;
}

static pq_status read_data_page(const pq_page *page, const pq_type *type, pq_error *err)
{
    size_t count;
    PQ_TRY(count_greatest(page->rep, page->header.values, &count, err));
    PQ_TRY(count_greatest(page->def, page->header.values, &count, err));
    PQ_AUTO_BUFFER pq_buffer skipping = {0}, reading = {0};
    pq_status skipped = decode(page, type, count, true, &skipping, err);
    PQ_TRY(decode(page, type, count, false, &reading, err));
    FUZZ_CHECK(skipped == PQ_OK);
    FUZZ_CHECK(pq_bytes_equal(pq_buffer_bytes(&skipping), pq_buffer_bytes(&reading)));
    return PQ_OK;
}

static pq_status read_page(description page, pq_bytes body, pq_error *err)
{
    static const pq_page_type types[] = {PQ_DATA_PAGE, PQ_DATA_PAGE, PQ_DICTIONARY_PAGE,
                                         PQ_DATA_PAGE_V2};
    const pq_page_header header = {.type = types[page.type % PQ_COUNT(types)],
                                   .compressed_bytes = (uint32_t)body.size,
                                   .uncompressed_bytes = page.uncompressed_bytes,
                                   .values = page.values,
                                   .encoding = page.encoding,
                                   .def_encoding = page.level_encoding,
                                   .rep_encoding = page.level_encoding,
                                   .def_bytes = page.def_bytes,
                                   .rep_bytes = page.rep_bytes,
                                   .is_compressed = true};
    const pq_field leaf = {
        .type = type_of(page), .def = page.def, .rep = PQ_MIN(page.rep, page.def)};
    PQ_AUTO pq_blob *stored = pq_blob_copy(body);
    PQ_AUTO pq_page *opened = NULL;
    PQ_TRY(pq_page_open(&(pq_page_format){.leaf = &leaf, .codec = page.codec}, &header, stored,
                        pq_blob_bytes(stored), &opened, err));
    if (header.type != PQ_DICTIONARY_PAGE)
        return read_data_page(opened, &leaf.type, err);
    PQ_AUTO pq_dictionary *dictionary = NULL;
    return pq_dictionary_decode(opened, &leaf.type, &dictionary, err);
}

bool fuzz_one(pq_bytes input)
{
    description page;
    pq_bytes front;
    if (!pq_take(&input, sizeof page, &front))
        return false;
    memcpy(&page, front.data, sizeof page);
    pq_error err = {0};
    return fuzz_ok(read_page(page, input, &err), &err);
}

static void seed(fuzz_sink *sink, description page, pq_bytes body)
{
    PQ_AUTO_BUFFER pq_buffer input = {0};
    pq_buffer_add(&input, &page, sizeof page);
    pq_buffer_add(&input, body.data, body.size);
    sink(pq_buffer_bytes(&input));
}

static description describe(const fuzz_page *page)
{
    const pq_page_header *header = &page->header;
    const pq_field *leaf = page->chunk.leaf;
    return (description){.type = header->type,
                         .codec = header->is_compressed ? page->chunk.info.codec : PQ_UNCOMPRESSED,
                         .encoding = header->encoding,
                         .level_encoding = PQ_RLE,
                         .physical = leaf->type.physical,
                         .width = leaf->type.width,
                         .def = leaf->def,
                         .rep = leaf->rep,
                         .values = header->values,
                         .uncompressed_bytes = header->uncompressed_bytes,
                         .def_bytes = header->def_bytes,
                         .rep_bytes = header->rep_bytes};
}

/* No peer writes these two. */
static void seed_rare_encodings(fuzz_sink *sink)
{
    static const uint8_t alp[] = {
        0,    0, 3, 3, 0, 0,    0,          /* vectors of 8, and 3 values */
        4,    0, 0, 0,                      /* the offset of the only vector */
        1,    0, 1, 0, 5, 0,    0,    0, 2, /* exponent, factor, 1 exception, base 5, 2 bits */
        0x24, 1, 0, 0, 0, 0xC0, 0x7F,       /* the deltas, then a NaN at position 1 */
    };
    seed(sink, (description){.encoding = PQ_ALP, .physical = PQ_FLOAT, .values = 3},
         (pq_bytes){alp, sizeof alp});
    static const uint8_t bit_packed[] = {0xA0, 0x01}; /* true, null, false */
    seed(sink, (description){.level_encoding = PQ_BIT_PACKED, .def = 1, .values = 3},
         (pq_bytes){bit_packed, sizeof bit_packed});
}

void fuzz_seeds(fuzz_sink *sink)
{
    glob_t paths = fuzz_fixture_paths();
    for (size_t n = 0; n < paths.gl_pathc; n++) {
        PQ_AUTO fuzz_fixture *fixture = fuzz_fixture_open(paths.gl_pathv[n]);
        for (size_t i = 0; i < fixture->page_count; i++)
            seed(sink, describe(&fixture->pages[i]), fixture->pages[i].body);
    }
    globfree(&paths);
    seed_rare_encodings(sink);
}
