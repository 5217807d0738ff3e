#include "sort/key_value.h"

#include "query/order.h"
#include "text/calendar.h"
#include "text/json_order.h"

/* Bytes of varying length end in two zeros, and a zero among them is followed by this. */
enum { ESCAPED_ZERO = 0xFF, SIGN_BIT = 0x80, INSTANT_BYTES = 16, LENGTH_BYTES = 4 };
#define SIGN_64 ((uint64_t)1 << 63)
#define SIGN_32 ((uint64_t)1 << 31)

bool pq_number_form_of(const pq_type *type, bool tells_zeros_apart, pq_number_form *out)
{
    bool is_integer = type->physical == PQ_INT32 || type->physical == PQ_INT64;
    if (!(is_integer && !pq_type_is_bool8(type)) && !pq_type_is_float(type))
        return false;
    bool is_unsigned = type->kind == PQ_KIND_UINT;
    *out = (pq_number_form){
        .width = type->width,
        .sign = is_unsigned ? 0 : (uint64_t)1 << (8 * type->width - 1),
        .mask = UINT64_MAX >> (64 - (is_unsigned ? type->bits : 8 * type->width)),
        .infinity = pq_type_is_float(type) ? (uint64_t)pq_infinity_rank(type) : 0,
        .tells_zeros_apart = tells_zeros_apart,
    };
    return true;
}

size_t pq_key_value_bytes(const pq_type *type)
{
    return type->kind == PQ_KIND_BOOLEAN ? 1
           : type->physical == PQ_INT96  ? INSTANT_BYTES
                                         : type->width;
}

static void put_number(uint64_t number, size_t width, pq_buffer *out)
{
    number = __builtin_bswap64(number << (64 - 8 * width));
    memcpy(pq_buffer_extend(out, width), &number, sizeof number);
}

static uint64_t take_number(const uint8_t **key, size_t width, uint8_t flip)
{
    uint64_t number = __builtin_bswap64(pq_load64(*key) ^ (flip ? UINT64_MAX : 0));
    *key += width;
    return number >> (64 - 8 * width);
}

static uint8_t *take_bytes(const uint8_t **key, size_t size, uint8_t flip, pq_buffer *out)
{
    uint8_t *bytes = pq_buffer_extend(out, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (*key)[i] ^ flip;
    *key += size;
    return bytes;
}

static void put_string(pq_bytes text, pq_buffer *out)
{
    for (const uint8_t *zero; text.size && (zero = memchr(text.data, 0, text.size));) {
        pq_bytes piece = {0};
        pq_take(&text, (size_t)(zero - text.data) + 1, &piece);
        pq_buffer_add(out, piece.data, piece.size);
        pq_buffer_add_byte(out, ESCAPED_ZERO);
    }
    pq_buffer_add(out, text.data, text.size);
    pq_buffer_add(out, "\0", 2);
}

static void take_string(const uint8_t **key, uint8_t flip, pq_buffer *out)
{
    for (;; pq_buffer_add_byte(out, 0)) {
        const uint8_t *zero = rawmemchr(*key, flip);
        take_bytes(key, (size_t)(zero - *key), flip, out);
        *key += 2;
        if (zero[1] == flip)
            return;
    }
}

/* A member of JSON is its place in the order, and then its text, which that does not give back. */
static void put_member(pq_bytes value, pq_buffer *out)
{
    PQ_AUTO_BUFFER pq_buffer place = {0};
    pq_json_order_key(value, &place);
    put_string(pq_buffer_bytes(&place), out);
    put_string(value, out);
}

static void take_member(const uint8_t **key, uint8_t flip, pq_buffer *out)
{
    size_t start = out->size;
    take_string(key, flip, out);
    out->size = start;
    take_string(key, flip, out);
}

/* In its shortest form, a decimal is further from zero the longer it is. */
static void put_varying_decimal(pq_bytes value, pq_buffer *out)
{
    bool is_negative = value.size && value.data[0] >= SIGN_BIT;
    for (; value.size && value.data[0] == (is_negative ? 0xFF : 0); value.size--)
        value.data++;
    put_number(is_negative ? SIGN_32 - 1 - value.size : SIGN_32 + value.size, LENGTH_BYTES, out);
    pq_buffer_add(out, value.data, value.size);
}

static void take_varying_decimal(const uint8_t **key, uint8_t flip, pq_buffer *out)
{
    uint64_t length = take_number(key, LENGTH_BYTES, flip);
    pq_buffer_add_byte(out, length < SIGN_32 ? 0xFF : 0);
    take_bytes(key, length < SIGN_32 ? SIGN_32 - 1 - length : length - SIGN_32, flip, out);
}

static void reverse(uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size / 2; i++) {
        uint8_t first = bytes[i];
        bytes[i] = bytes[size - 1 - i];
        bytes[size - 1 - i] = first;
    }
}

static bool is_signed(const pq_type *type)
{
    return type->kind == PQ_KIND_DECIMAL || type->kind == PQ_KIND_INT128;
}

void pq_key_value_put(const pq_type *type, bool tells_zeros_apart, pq_bytes value, pq_buffer *out)
{
    pq_number_form form;
    if (type->is_member) {
        put_member(value, out);
    } else if (type->physical == PQ_BYTE_ARRAY) {
        (type->kind == PQ_KIND_DECIMAL ? put_varying_decimal : put_string)(value, out);
    } else if (pq_number_form_of(type, tells_zeros_apart, &form)) {
        put_number(pq_number_key(&form, pq_load64(value.data)), form.width, out);
    } else if (type->kind == PQ_KIND_BOOLEAN) {
        pq_buffer_add_byte(out, pq_value_rank(type, value) != 0);
    } else if (type->physical == PQ_INT96) {
        pq_instant instant = pq_int96_instant(value.data);
        put_number((uint64_t)instant.day ^ SIGN_64, sizeof instant.day, out);
        put_number((uint64_t)instant.nanos, sizeof instant.nanos, out);
    } else if (value.size) {
        uint8_t *bytes = memcpy(pq_buffer_extend(out, value.size), value.data, value.size);
        if (pq_type_is_int128(type))
            reverse(bytes, value.size);
        bytes[0] ^= is_signed(type) ? SIGN_BIT : 0;
    }
}

void pq_key_value_take(const pq_type *type, const uint8_t **key, uint8_t flip, pq_buffer *out)
{
    pq_number_form form;
    if (type->is_member) {
        take_member(key, flip, out);
    } else if (type->physical == PQ_BYTE_ARRAY) {
        (type->kind == PQ_KIND_DECIMAL ? take_varying_decimal : take_string)(key, flip, out);
    } else if (pq_number_form_of(type, false, &form)) {
        uint64_t number = take_number(key, form.width, flip);
        number ^= form.infinity && !(number & form.sign) ? form.mask : form.sign;
        memcpy(pq_buffer_extend(out, form.width), &number, sizeof number);
    } else if (type->kind == PQ_KIND_BOOLEAN) {
        uint64_t truth = take_number(key, 1, flip);
        memcpy(pq_buffer_extend(out, type->width), &truth, sizeof truth);
    } else if (type->physical == PQ_INT96) {
        uint32_t day = (uint32_t)(take_number(key, sizeof(int64_t), flip) + PQ_JULIAN_EPOCH_DAY);
        uint64_t nanos = take_number(key, sizeof nanos, flip);
        pq_buffer_add(out, &nanos, sizeof nanos);
        pq_buffer_add(out, &day, sizeof day);
    } else if (type->width) {
        uint8_t *bytes = take_bytes(key, type->width, flip, out);
        bytes[0] ^= is_signed(type) ? SIGN_BIT : 0;
        if (pq_type_is_int128(type))
            reverse(bytes, type->width);
    }
}
