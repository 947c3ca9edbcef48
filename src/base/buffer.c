#include "base/buffer.h"

void dk_buffer_grow(DkBuffer *buffer, size_t extra)
{
    buffer->capacity = MAX(buffer->capacity * 2, buffer->length + extra + 64);
    buffer->data = g_realloc(buffer->data, buffer->capacity);
}

void dk_buffer_clear(DkBuffer *buffer)
{
    g_free(buffer->data);
    *buffer = (DkBuffer){0};
}
