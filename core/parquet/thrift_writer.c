#include "parquet/thrift_writer.h"

#include <assert.h>

enum { WIRE_TRUE = 1, WIRE_FALSE = 2, MAX_VARINT_BYTES = 10 };

void pq_buffer_add_varint(pq_buffer *out, uint64_t value)
{
    uint8_t *at = pq_buffer_room(out, MAX_VARINT_BYTES);
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    out->size = (size_t)(at - out->data);
}

void pq_buffer_add_zigzag(pq_buffer *out, int64_t value)
{
    pq_buffer_add_varint(out, ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0));
}

static void put_header(pq_thrift_writer *t, int id, unsigned type)
{
    if (id == PQ_THRIFT_ITEM)
        return;
    int step = id - t->last_id[t->depth];
    t->last_id[t->depth] = id;
    if (step > 0 && step <= 15) {
        pq_buffer_add_byte(t->out, (uint8_t)((unsigned)step << 4 | type));
        return;
    }
    pq_buffer_add_byte(t->out, (uint8_t)type);
    pq_buffer_add_zigzag(t->out, id);
}

void pq_thrift_put_bool(pq_thrift_writer *t, int id, bool value)
{
    uint8_t wire = value ? WIRE_TRUE : WIRE_FALSE;
    if (id == PQ_THRIFT_ITEM)
        pq_buffer_add_byte(t->out, wire);
    else
        put_header(t, id, wire);
}

void pq_thrift_put_i8(pq_thrift_writer *t, int id, int8_t value)
{
    put_header(t, id, PQ_PUT_I8);
    pq_buffer_add_byte(t->out, (uint8_t)value);
}

void pq_thrift_put_i32(pq_thrift_writer *t, int id, int32_t value)
{
    put_header(t, id, PQ_PUT_I32);
    pq_buffer_add_zigzag(t->out, value);
}

void pq_thrift_put_i64(pq_thrift_writer *t, int id, int64_t value)
{
    put_header(t, id, PQ_PUT_I64);
    pq_buffer_add_zigzag(t->out, value);
}

void pq_thrift_put_binary(pq_thrift_writer *t, int id, pq_bytes value)
{
    put_header(t, id, PQ_PUT_BINARY);
    pq_buffer_add_varint(t->out, value.size);
    pq_buffer_add(t->out, value.data, value.size);
}

void pq_thrift_put_text(pq_thrift_writer *t, int id, const char *value)
{
    pq_thrift_put_binary(t, id, pq_bytes_of(value));
}

void pq_thrift_put_list(pq_thrift_writer *t, int id, pq_put_type item, size_t count)
{
    put_header(t, id, PQ_PUT_LIST);
    pq_buffer_add_byte(t->out, (uint8_t)(PQ_MIN(count, 15) << 4 | item));
    if (count >= 15)
        pq_buffer_add_varint(t->out, count);
}

void pq_thrift_put_struct(pq_thrift_writer *t, int id)
{
    assert(t->depth + 1 < PQ_COUNT(t->last_id));
    put_header(t, id, PQ_PUT_STRUCT);
    t->last_id[++t->depth] = 0;
}

void pq_thrift_put_end(pq_thrift_writer *t)
{
    assert(t->depth > 0);
    pq_buffer_add_byte(t->out, 0);
    t->depth--;
}

void pq_thrift_put_choice(pq_thrift_writer *t, int id, int member)
{
    pq_thrift_put_struct(t, id);
    pq_thrift_put_struct(t, member);
    pq_thrift_put_end(t);
    pq_thrift_put_end(t);
}

void pq_thrift_put_encoded(pq_thrift_writer *t, int id, pq_put_type type, pq_bytes value)
{
    put_header(t, id, type);
    pq_buffer_add(t->out, value.data, value.size);
}

void pq_thrift_put_encoded_list(pq_thrift_writer *t, int id, pq_put_type item, size_t count,
                                pq_bytes items)
{
    pq_thrift_put_list(t, id, item, count);
    pq_buffer_add(t->out, items.data, items.size);
}
