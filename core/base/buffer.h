/* Bytes that grow: text being written, or an array being built. A zeroed buffer is empty. */
#pragma once

#include "base/memory.h"

typedef struct {
    uint8_t *data;
    size_t size;
    size_t capacity; /* PQ_SLACK more is allocated */
} pq_buffer;

#define PQ_AUTO_BUFFER __attribute__((cleanup(pq_buffer_free)))

void pq_buffer_free(pq_buffer *buffer); /* and leaves it empty */
void pq_buffer_grow(pq_buffer *buffer, size_t more);

/* Makes room for `more` bytes and gives where they go. The caller adds what it wrote to `size`. */
static inline uint8_t *pq_buffer_room(pq_buffer *buffer, size_t more)
{
    if (!buffer->data || more > buffer->capacity - buffer->size)
        pq_buffer_grow(buffer, more);
    return buffer->data + buffer->size;
}

/* Adds `more` bytes for the caller to fill. */
static inline void *pq_buffer_extend(pq_buffer *buffer, size_t more)
{
    uint8_t *at = pq_buffer_room(buffer, more);
    buffer->size += more;
    return at;
}

static inline void pq_buffer_add(pq_buffer *buffer, const void *data, size_t size)
{
    if (size)
        memcpy(pq_buffer_extend(buffer, size), data, size);
}

static inline void pq_buffer_add_byte(pq_buffer *buffer, uint8_t byte)
{
    *(uint8_t *)pq_buffer_extend(buffer, 1) = byte;
}

static inline void pq_buffer_add_text(pq_buffer *buffer, const char *text)
{
    pq_buffer_add(buffer, text, strlen(text));
}

static inline pq_bytes pq_buffer_bytes(const pq_buffer *buffer)
{
    return (pq_bytes){buffer->data, buffer->size};
}

void pq_buffer_printf(pq_buffer *buffer, const char *format, ...) PQ_PRINTF(2, 3);

/* The contents with a NUL after them, until the buffer next changes. */
const char *pq_buffer_text(pq_buffer *buffer);
