/* Thrift's compact protocol, written into a buffer.
 *
 *     pq_thrift_writer t = {.out = &buffer};
 *     pq_thrift_put_struct(&t, PQ_THRIFT_ITEM);
 *     pq_thrift_put_i32(&t, 1, version);
 *     pq_thrift_put_list(&t, 2, PQ_PUT_I64, 1);
 *     pq_thrift_put_i64(&t, PQ_THRIFT_ITEM, 42);
 *     pq_thrift_put_end(&t);
 */
#pragma once

#include "base/buffer.h"

/* In place of a field's id: the value is an item of a list, or the outermost struct. */
enum { PQ_THRIFT_ITEM = 0 };

/* Numbered as on the wire. */
typedef enum {
    PQ_PUT_BOOL = 1,
    PQ_PUT_I8 = 3,
    PQ_PUT_I16,
    PQ_PUT_I32,
    PQ_PUT_I64,
    PQ_PUT_DOUBLE,
    PQ_PUT_BINARY,
    PQ_PUT_LIST,
    PQ_PUT_STRUCT = 12,
} pq_put_type;

/* Set `out` and zero the rest. */
typedef struct {
    pq_buffer *out;
    unsigned depth;
    int last_id[16]; /* in each struct that is open */
} pq_thrift_writer;

void pq_thrift_put_bool(pq_thrift_writer *t, int id, bool value);
void pq_thrift_put_i8(pq_thrift_writer *t, int id, int8_t value);
void pq_thrift_put_i32(pq_thrift_writer *t, int id, int32_t value); /* enums too */
void pq_thrift_put_i64(pq_thrift_writer *t, int id, int64_t value);
void pq_thrift_put_binary(pq_thrift_writer *t, int id, pq_bytes value);
void pq_thrift_put_text(pq_thrift_writer *t, int id, const char *value);

/* Exactly `count` items must follow. Nothing ends a list. */
void pq_thrift_put_list(pq_thrift_writer *t, int id, pq_put_type item, size_t count);

/* A struct or a union, and its end. */
void pq_thrift_put_struct(pq_thrift_writer *t, int id);
void pq_thrift_put_end(pq_thrift_writer *t);

/* A union that holds an empty struct as its field `member`. */
void pq_thrift_put_choice(pq_thrift_writer *t, int id, int member);

/* A value that is already encoded, such as a struct with its end. */
void pq_thrift_put_encoded(pq_thrift_writer *t, int id, pq_put_type type, pq_bytes value);
void pq_thrift_put_encoded_list(pq_thrift_writer *t, int id, pq_put_type item, size_t count,
                                pq_bytes items);

/* ULEB128, plain and zigzagged, which Parquet's own encodings use too. */
void pq_buffer_add_varint(pq_buffer *out, uint64_t value);
void pq_buffer_add_zigzag(pq_buffer *out, int64_t value);
