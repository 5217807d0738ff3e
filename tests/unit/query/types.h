/* Types and values for the tests of this directory. */
#pragma once

#include "parquet/type.h"

#define TYPE(stored, meaning, ...)                                                                 \
    ((pq_type){.physical = PQ_##stored, .kind = PQ_KIND_##meaning, __VA_ARGS__})

#define INT8 TYPE(INT32, INT, .width = 4, .bits = 8)
#define INT32 TYPE(INT32, INT, .width = 4, .bits = 32)
#define INT64 TYPE(INT64, INT, .width = 8, .bits = 64)
#define UINT8 TYPE(INT32, UINT, .width = 4, .bits = 8)
#define UINT32 TYPE(INT32, UINT, .width = 4, .bits = 32)
#define UINT64 TYPE(INT64, UINT, .width = 8, .bits = 64)
#define FLOAT16 TYPE(FIXED_LEN_BYTE_ARRAY, FLOAT16, .width = 2)
#define FLOAT TYPE(FLOAT, FLOAT, .width = 4)
#define DOUBLE TYPE(DOUBLE, DOUBLE, .width = 8)
#define INT96 TYPE(INT96, INT96, .width = 12)
#define STRING TYPE(BYTE_ARRAY, STRING, .width = 0)
#define BYTE_DECIMAL TYPE(BYTE_ARRAY, DECIMAL, .scale = 2)
#define FIXED_DECIMAL(bytes) TYPE(FIXED_LEN_BYTE_ARRAY, DECIMAL, .width = (bytes), .scale = 2)

#define BYTES(text) ((pq_bytes){(const uint8_t *)(text), sizeof(text) - 1})
#define VALUE(type, value) ((pq_bytes){(const uint8_t *)&(type){value}, sizeof(type)})
