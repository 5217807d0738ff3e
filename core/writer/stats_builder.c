#include "writer/stats_builder.h"

#include <math.h>
#include <utf8proc.h>

#include "query/order.h"

/* The least and greatest of a page's values. They point into it, or at `numbers`. */
typedef struct {
    pq_bytes min, max;
    uint64_t nans;
    uint8_t numbers[2][8];
} found;

/* A NaN fails both comparisons, so it moves neither bound. */
#define DEFINE_SEARCH(name, type, lowest, highest, is_nan)                                         \
    static void name(const pq_page_builder *builder, found *out)                                   \
    {                                                                                              \
        const type *values = (const type *)builder->values.data;                                   \
        type min = (highest);                                                                      \
        type max = (lowest);                                                                       \
        uint64_t nans = 0;                                                                         \
        for (size_t i = 0; i < builder->count; i++) {                                              \
            min = values[i] < min ? values[i] : min;                                               \
            max = values[i] > max ? values[i] : max;                                               \
            nans += is_nan(values[i]) != 0;                                                        \
        }                                                                                          \
        out->nans = nans;                                                                          \
        out->min = (pq_bytes){memcpy(out->numbers[0], &min, sizeof min), sizeof min};              \
        out->max = (pq_bytes){memcpy(out->numbers[1], &max, sizeof max), sizeof max};              \
    }
#define NEVER(value) 0

DEFINE_SEARCH(search_booleans, uint8_t, 0, UINT8_MAX, NEVER)
DEFINE_SEARCH(search_int32, int32_t, INT32_MIN, INT32_MAX, NEVER)
DEFINE_SEARCH(search_int64, int64_t, INT64_MIN, INT64_MAX, NEVER)
DEFINE_SEARCH(search_uint32, uint32_t, 0, UINT32_MAX, NEVER)
DEFINE_SEARCH(search_uint64, uint64_t, 0, UINT64_MAX, NEVER)
DEFINE_SEARCH(search_floats, float, -INFINITY, INFINITY, isnan)
DEFINE_SEARCH(search_doubles, double, -INFINITY, INFINITY, isnan)

/* By physical type, then by whether it is unsigned. */
static void (*const number_searches[PQ_FIXED_LEN_BYTE_ARRAY + 1][2])(const pq_page_builder *,
                                                                     found *) = {
    [PQ_BOOLEAN] = {search_booleans},
    [PQ_INT32] = {search_int32, search_uint32},
    [PQ_INT64] = {search_int64, search_uint64},
    [PQ_FLOAT] = {search_floats},
    [PQ_DOUBLE] = {search_doubles},
};

/* The first 8 bytes as a number, which settles most comparisons. */
static inline uint64_t lead_of(pq_bytes value)
{
    uint64_t lead = __builtin_bswap64(pq_load64(value.data));
    return value.size >= 8 ? lead : lead & ~(UINT64_MAX >> (8 * value.size));
}

static inline bool comes_before(pq_bytes a, uint64_t a_lead, pq_bytes b, uint64_t b_lead)
{
    if (a.size > 8 && a_lead == b_lead)
        return pq_bytes_compare(a, b) < 0;
    return (a_lead < b_lead) | ((a_lead == b_lead) & (a.size < b.size));
}

static void search_bytes(const pq_type *type, const pq_page_builder *builder, found *out)
{
    const uint8_t *at = builder->values.data;
    pq_bytes min = pq_plain_next(&at, type);
    pq_bytes max = min;
    uint64_t min_lead = lead_of(min);
    uint64_t max_lead = min_lead;
    for (size_t i = 1; i < builder->count; i++) {
        pq_bytes value = pq_plain_next(&at, type);
        uint64_t lead = lead_of(value);
        if (comes_before(value, lead, min, min_lead)) {
            min = value;
            min_lead = lead;
        } else if (comes_before(max, max_lead, value, lead)) {
            max = value;
            max_lead = lead;
        }
    }
    out->min = min;
    out->max = max;
}

static void search_by_meaning(const pq_type *type, const pq_page_builder *builder, found *out)
{
    const uint8_t *at = builder->values.data;
    for (size_t i = 0; i < builder->count; i++) {
        pq_bytes value = pq_plain_next(&at, type);
        if (pq_value_is_nan(type, value)) {
            out->nans++;
            continue;
        }
        if (!out->min.data || pq_value_compare(type, value, out->min) < 0)
            out->min = value;
        if (!out->max.data || pq_value_compare(type, value, out->max) > 0)
            out->max = value;
    }
}

static void search(const pq_type *type, const pq_page_builder *builder, found *out)
{
    bool is_unsigned = type->kind == PQ_KIND_UINT;
    if (number_searches[type->physical][is_unsigned])
        number_searches[type->physical][is_unsigned](builder, out);
    else if (type->kind == PQ_KIND_DECIMAL || type->kind == PQ_KIND_FLOAT16)
        search_by_meaning(type, builder, out);
    else
        search_bytes(type, builder, out);
}

static void set(pq_stats_bound *extreme, pq_bytes value, bool exact)
{
    extreme->value.size = 0;
    pq_buffer_add(&extreme->value, value.data, value.size);
    extreme->exact = exact;
}

static void set_sign_of_zero(pq_buffer *number, bool negative)
{
    uint8_t *last = &number->data[number->size - 1];
    unsigned magnitude = *last & 0x7F;
    for (const uint8_t *byte = number->data; byte < last; byte++)
        magnitude |= *byte;
    if (!magnitude)
        *last = negative ? 0x80 : 0;
}

/* Where the character that holds byte `at` starts. */
static size_t character_start(const uint8_t *text, size_t at)
{
    size_t start = at;
    while (start && at - start < 3 && (text[start] & 0xC0) == 0x80)
        start--;
    return start;
}

/* Turns a prefix into something greater than all that start with it, by raising its last character
 * that can be raised. UTF-8 stays valid, since readers check it. */
static bool raise_prefix(pq_buffer *prefix)
{
    while (prefix->size) {
        size_t start = character_start(prefix->data, prefix->size - 1);
        utf8proc_ssize_t length = (utf8proc_ssize_t)(prefix->size - start);
        utf8proc_int32_t point;
        if (utf8proc_iterate(prefix->data + start, length, &point) != length) {
            if (++prefix->data[prefix->size - 1] != 0)
                return true;
            prefix->size--;
            continue;
        }
        prefix->size = start;
        point = point == 0xD7FF ? 0xE000 : point + 1;
        if (utf8proc_codepoint_valid(point)) {
            uint8_t *into = pq_buffer_room(prefix, 4);
            prefix->size += (size_t)utf8proc_encode_char(point, into);
            return true;
        }
    }
    return false;
}

/* Gives false if there is no bound short enough. A bound must be a value of its type, so JSON and
 * decimals, for two, cannot be cut. */
static bool set_bound(pq_stats_bound *bound, const pq_type *type, pq_bytes value, bool upper)
{
    bool can_cut = type->kind == PQ_KIND_STRING || type->kind == PQ_KIND_BINARY;
    if (can_cut && value.size > PQ_SHORT_BOUND_BYTES) {
        size_t size = character_start(value.data, PQ_SHORT_BOUND_BYTES);
        set(bound, (pq_bytes){value.data, size}, false);
        if (!upper || raise_prefix(&bound->value))
            return true;
    }
    if (value.size > PQ_LONGEST_BOUND_BYTES)
        return false;
    set(bound, value, true);
    if (pq_type_is_float(type))
        set_sign_of_zero(&bound->value, !upper);
    return true;
}

void pq_stats_builder_find(const pq_type *type, const pq_page_builder *builder,
                           pq_stats_builder *out)
{
    out->values = builder->count;
    out->nulls = builder->entries - builder->count;
    /* INT96 has an order only under a column order that few readers know. */
    out->unbounded = !pq_type_is_ordered(type) || type->physical == PQ_INT96;
    found ends = {0};
    if (builder->values.size && (!out->unbounded || pq_type_is_float(type)))
        search(type, builder, &ends);
    out->nans = ends.nans;
    if (pq_stats_builder_have_bounds(out))
        out->unbounded = !set_bound(&out->min, type, ends.min, false) ||
                         !set_bound(&out->max, type, ends.max, true);
}

/* `outwards` is -1 for a least value, and 1 for a greatest. */
static void widen(pq_stats_bound *bound, const pq_type *type, const pq_stats_bound *other,
                  int outwards)
{
    pq_bytes value = pq_buffer_bytes(&other->value);
    int order = pq_value_compare(type, value, pq_buffer_bytes(&bound->value));
    if (order == 0)
        bound->exact |= other->exact;
    else if ((order > 0) == (outwards > 0))
        set(bound, value, other->exact);
}

void pq_stats_builder_merge(pq_stats_builder *into, const pq_type *type,
                            const pq_stats_builder *other)
{
    if (pq_stats_builder_have_bounds(other) && pq_stats_builder_have_bounds(into)) {
        widen(&into->min, type, &other->min, -1);
        widen(&into->max, type, &other->max, 1);
    } else if (pq_stats_builder_have_bounds(other)) {
        set(&into->min, pq_buffer_bytes(&other->min.value), other->min.exact);
        set(&into->max, pq_buffer_bytes(&other->max.value), other->max.exact);
    }
    into->values += other->values;
    into->nulls += other->nulls;
    into->nans += other->nans;
    into->unbounded |= other->unbounded;
}

void pq_stats_builder_free(pq_stats_builder *stats)
{
    pq_buffer_free(&stats->min.value);
    pq_buffer_free(&stats->max.value);
    *stats = (pq_stats_builder){0};
}
