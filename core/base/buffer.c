#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void pq_buffer_free(pq_buffer *buffer)
{
    free(buffer->data);
    *buffer = (pq_buffer){0};
}

void pq_buffer_grow(pq_buffer *buffer, size_t more)
{
    buffer->capacity = PQ_MAX(buffer->size + more, buffer->capacity + buffer->capacity / 2 + 64);
    buffer->data = pq_realloc(buffer->data, buffer->capacity + PQ_SLACK, 1);
}

void pq_buffer_printf(pq_buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    if (length <= 0)
        return;
    va_start(args, format);
    vsnprintf(pq_buffer_extend(buffer, (size_t)length), (size_t)length + 1, format, args);
    va_end(args);
}

const char *pq_buffer_text(pq_buffer *buffer)
{
    *pq_buffer_room(buffer, 0) = '\0';
    return (const char *)buffer->data;
}
