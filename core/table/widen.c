#include "table/widen.h"

#include <math.h>

#include "table/table.h"
#include "text/float16.h"

typedef __int128 int128;
typedef unsigned __int128 uint128;

static pq_type type_of(pq_physical physical, pq_kind kind, uint32_t width)
{
    return (pq_type){.physical = physical, .kind = kind, .width = width, .edge_algorithm = -1};
}

pq_type pq_integer_type(pq_kind kind, unsigned bits)
{
    pq_type type = bits > 32 ? type_of(PQ_INT64, kind, 8) : type_of(PQ_INT32, kind, 4);
    type.bits = (uint8_t)bits;
    return type;
}

pq_type pq_decimal_type(int32_t precision, int32_t scale)
{
    pq_type type = precision <= 9    ? type_of(PQ_INT32, PQ_KIND_DECIMAL, 4)
                   : precision <= 18 ? type_of(PQ_INT64, PQ_KIND_DECIMAL, 8)
                                     : type_of(PQ_FIXED_LEN_BYTE_ARRAY, PQ_KIND_DECIMAL, 16);
    type.precision = precision;
    type.scale = scale;
    return type;
}

static bool is_integer(const pq_type *type)
{
    return type->kind == PQ_KIND_INT || type->kind == PQ_KIND_UINT;
}

static bool is_exact(const pq_type *type)
{
    return is_integer(type) || type->kind == PQ_KIND_DECIMAL;
}

static bool is_float(const pq_type *type)
{
    return type->kind == PQ_KIND_FLOAT16 || type->kind == PQ_KIND_FLOAT ||
           type->kind == PQ_KIND_DOUBLE;
}

static bool is_text(const pq_type *type)
{
    return type->kind == PQ_KIND_STRING || type->kind == PQ_KIND_ENUM || type->kind == PQ_KIND_JSON;
}

static int32_t scale_of(const pq_type *type)
{
    return type->kind == PQ_KIND_DECIMAL ? type->scale : 0;
}

static int64_t whole_digits(const pq_type *type)
{
    if (type->kind == PQ_KIND_DECIMAL)
        return (int64_t)type->precision - type->scale;
    return (int64_t)((type->bits - (type->kind == PQ_KIND_INT)) * log10(2)) + 1;
}

static unsigned signed_bits(const pq_type *type)
{
    return type->kind == PQ_KIND_UINT ? 2U * type->bits : type->bits;
}

static bool unite_exact(const pq_type *a, const pq_type *b, pq_type *out)
{
    if (is_integer(a) && a->kind == b->kind) {
        *out = pq_integer_type(a->kind, PQ_MAX(a->bits, b->bits));
        return true;
    }
    unsigned bits = PQ_MAX(signed_bits(a), signed_bits(b));
    if (is_integer(a) && is_integer(b) && bits <= 64) {
        *out = pq_integer_type(PQ_KIND_INT, bits);
        return true;
    }
    int32_t scale = PQ_MAX(scale_of(a), scale_of(b));
    int64_t precision = PQ_MAX(whole_digits(a), whole_digits(b)) + scale;
    if (precision > PQ_WIDEST_DECIMAL)
        return false;
    *out = pq_decimal_type((int32_t)precision, scale);
    return true;
}

/* The bytes of a float that holds every value of this type; over 8 if none does. */
static uint32_t float_bytes(const pq_type *type)
{
    if (is_float(type))
        return type->width;
    return is_integer(type) ? type->bits / 4U : UINT32_MAX;
}

bool pq_type_unite(const pq_type *a, const pq_type *b, pq_type *out)
{
    uint32_t bytes = PQ_MAX(float_bytes(a), float_bytes(b));
    bool is_clock = a->kind == PQ_KIND_TIME || a->kind == PQ_KIND_TIMESTAMP;
    if (pq_type_equal(a, b) || b->kind == PQ_KIND_NULL)
        *out = *a;
    else if (a->kind == PQ_KIND_NULL)
        *out = *b;
    else if (is_exact(a) && is_exact(b))
        return unite_exact(a, b, out);
    else if (bytes <= 4)
        *out = type_of(PQ_FLOAT, PQ_KIND_FLOAT, 4);
    else if (bytes <= 8)
        *out = type_of(PQ_DOUBLE, PQ_KIND_DOUBLE, 8);
    else if (is_clock && a->kind == b->kind && a->utc == b->utc)
        *out = a->digits > b->digits ? *a : *b;
    else if (is_text(a) && is_text(b))
        *out = type_of(PQ_BYTE_ARRAY, PQ_KIND_STRING, 0);
    else
        return false;
    return true;
}

bool pq_type_widens_to(const pq_type *from, const pq_type *to)
{
    pq_type united;
    return pq_type_unite(to, from, &united) && pq_type_equal(&united, to);
}

enum { MICROSECONDS = 6, NANOSECONDS = 9 };

static uint8_t bound_digits(const pq_type *type, pq_bytes bound)
{
    if (bound.size != sizeof(int64_t))
        return MICROSECONDS; /* which hold 292,000 years */
    int64_t value = (int64_t)pq_load64(bound.data);
    uint8_t digits = type->digits;
    while (digits < NANOSECONDS && !__builtin_mul_overflow(value, 1000, &value))
        digits += 3;
    return digits;
}

static uint8_t chunk_digits(const pq_type *type, const pq_chunk_info *chunk)
{
    const pq_statistics *stated = &chunk->statistics;
    if (!chunk->values || (stated->null_count == chunk->values && !stated->min.data))
        return NANOSECONDS;
    uint8_t low = bound_digits(type, stated->min.data ? stated->min : stated->deprecated_min);
    uint8_t high = bound_digits(type, stated->max.data ? stated->max : stated->deprecated_max);
    return PQ_MIN(low, high);
}

uint8_t pq_leaf_finest_digits(const pq_footer *footer, uint32_t leaf)
{
    const pq_type *type = &footer->schema.leaves[leaf]->type;
    uint8_t finest = NANOSECONDS;
    if (type->kind != PQ_KIND_TIMESTAMP || type->digits == NANOSECONDS)
        return finest;
    for (size_t group = 0; group < footer->group_count; group++) {
        pq_chunk_info chunk;
        pq_error ignored; /* a read will meet it */
        if (pq_footer_chunk(footer, group, leaf, &chunk, &ignored) != PQ_OK)
            continue;
        uint8_t digits = chunk_digits(type, &chunk);
        finest = PQ_MIN(finest, digits);
    }
    return finest;
}

static bool load_big_endian(pq_bytes value, int128 *out)
{
    *out = value.size && value.data[0] >= 0x80 ? -1 : 0;
    for (size_t i = 0; i < value.size; i++)
        if (__builtin_mul_overflow(*out, 256, out) ||
            __builtin_add_overflow(*out, value.data[i], out))
            return false;
    return true;
}

static bool load_integer(const pq_type *type, pq_bytes value, int128 *out)
{
    if (type->physical != PQ_INT32 && type->physical != PQ_INT64)
        return load_big_endian(value, out);
    int64_t stored = type->physical == PQ_INT32 ? (int32_t)pq_load32(value.data)
                                                : (int64_t)pq_load64(value.data);
    if (type->kind == PQ_KIND_UINT)
        *out = (uint64_t)stored & (UINT64_MAX >> (64 - type->bits));
    else
        *out = stored;
    return true;
}

static bool store_integer(const pq_type *type, int128 number, uint8_t *into)
{
    if (type->physical == PQ_FIXED_LEN_BYTE_ARRAY) {
        for (uint32_t i = 0; i < type->width; i++)
            into[type->width - 1 - i] = (uint8_t)((uint128)number >> (8 * i));
        return true;
    }
    memcpy(into, &number, type->width);
    return type->kind == PQ_KIND_UINT ||
           number == (type->physical == PQ_INT32 ? (int32_t)number : (int64_t)number);
}

static double load_float(const pq_type *type, pq_bytes value)
{
    if (type->kind == PQ_KIND_FLOAT16)
        return pq_float16_to_float((uint16_t)(value.data[0] | value.data[1] << 8));
    if (type->kind == PQ_KIND_FLOAT) {
        float single;
        memcpy(&single, value.data, sizeof single);
        return single;
    }
    int128 number;
    load_integer(type, value, &number);
    return (double)(int64_t)number;
}

static void widen_floats(const pq_vector *vector, const pq_type *from, const pq_type *to,
                         void *into)
{
    for (size_t i = 0; i < vector->count; i++) {
        double number = load_float(from, pq_vector_value(vector, from, i));
        if (to->kind == PQ_KIND_FLOAT)
            ((float *)into)[i] = (float)number;
        else
            ((double *)into)[i] = number;
    }
}

static bool widen_integers(const pq_vector *vector, const pq_type *from, const pq_type *to,
                           uint8_t *into)
{
    int128 factor = 1;
    for (int32_t i = scale_of(from) + from->digits; i < scale_of(to) + to->digits; i++)
        factor *= 10;
    for (size_t i = 0; i < vector->count; i++) {
        int128 number;
        if (!load_integer(from, pq_vector_value(vector, from, i), &number) ||
            __builtin_mul_overflow(number, factor, &number) ||
            !store_integer(to, number, into + i * to->width))
            return false;
    }
    return true;
}

static pq_status refuse(const pq_type *from, const pq_type *to, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer narrow = {0};
    PQ_AUTO_BUFFER pq_buffer wide = {0};
    pq_type_describe(from, &narrow);
    pq_type_describe(to, &wide);
    return pq_fail(err, PQ_UNSUPPORTED,
                   "a value of this file's type, %s, does not fit the dataset's, %s; "
                   "read the file by itself",
                   pq_buffer_text(&narrow), pq_buffer_text(&wide));
}

pq_status pq_vector_widen(pq_vector *vector, const pq_type *from, const pq_type *to,
                          pq_buffer *storage, pq_error *err)
{
    if (is_text(from) || pq_type_equal(from, to))
        return PQ_OK;
    if (from->kind == PQ_KIND_NULL && vector->count)
        return refuse(from, to, err);
    storage->size = 0;
    uint8_t *into = pq_buffer_extend(storage, vector->count * to->width);
    if (is_float(to))
        widen_floats(vector, from, to, into);
    else if (!widen_integers(vector, from, to, into))
        return refuse(from, to, err);
    vector->values = into;
    vector->indices = NULL;
    vector->dictionary = NULL;
    return PQ_OK;
}
