#include "parquet/encoding/page.h"
#include "parquet/encoding/values.h"

typedef struct {
    pq_dictionary public;
    const pq_page *page; /* if the values point into it */
    pq_blob *values;
} dictionary;

static void destroy(void *object)
{
    dictionary *self = object;
    pq_release(self->page);
    pq_release(self->values);
}

static uint64_t least_bits(const pq_type *type)
{
    switch (type->physical) {
    case PQ_BOOLEAN: return 1;
    case PQ_BYTE_ARRAY: return 32;
    default: return (uint64_t)type->width * 8;
    }
}

static pq_status decode_entries(dictionary *self, const pq_page *page, const pq_type *type,
                                pq_error *err)
{
    size_t count = self->public.count;
    PQ_TRY(pq_blob_new(count * pq_type_stride(type), &self->values, err));
    self->public.values = self->values->data;
    self->public.memory_bytes += self->values->size;
    pq_values entries = {0};
    PQ_TRY(pq_values_start(&entries, PQ_PLAIN, type, page->values, count, err));
    PQ_TRY(pq_values_read(&entries, count, self->values->data, err));
    const pq_bytes *arrays = self->public.values;
    for (size_t i = 0; type->physical == PQ_BYTE_ARRAY && i < count; i++)
        self->public.longest_bytes = PQ_MAX(self->public.longest_bytes, arrays[i].size);
    return PQ_OK;
}

pq_status pq_dictionary_decode(const pq_page *page, const pq_type *type, pq_dictionary **out,
                               pq_error *err)
{
    const pq_page_header *header = &page->header;
    if (header->encoding != PQ_PLAIN && !pq_encoding_has_indices(header->encoding))
        return pq_fail(err, PQ_UNSUPPORTED, "a dictionary in encoding %d (%s) is not supported",
                       (int)header->encoding, pq_encoding_name(header->encoding));
    if (least_bits(type) && header->values > page->values.size * 8 / least_bits(type))
        return pq_fail(err, PQ_CORRUPT, "a dictionary of %zu bytes cannot have %u entries",
                       page->values.size, header->values);

    PQ_AUTO dictionary *self = pq_shared_new(sizeof *self, destroy);
    self->public = (pq_dictionary){.count = header->values, .values = page->values.data};
    bool arrays = type->physical == PQ_BYTE_ARRAY;
    bool in_place = !arrays && type->physical != PQ_BOOLEAN && page->decompressed; /* aligned */
    if (arrays || in_place) {
        self->page = pq_retain(page);
        self->public.memory_bytes = page->memory_bytes;
    }
    if (!in_place)
        PQ_TRY(decode_entries(self, page, type, err));
    *out = &PQ_STEAL(self)->public;
    return PQ_OK;
}

void pq_dictionary_gather(const pq_dictionary *from, const pq_type *type, const uint32_t *indices,
                          size_t count, void *out)
{
    size_t stride = pq_type_stride(type);
    for (size_t i = 0; i < count; i++)
        out = mempcpy(out, (const uint8_t *)from->values + indices[i] * stride, stride);
}
