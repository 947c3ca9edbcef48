#include "base/buffer.h"

#include "base/platform.h"

void dk_buffer_grow(DkBuffer *buffer, size_t extra)
{
    buffer->capacity = MAX(buffer->capacity * 2, buffer->length + extra + 64);
    buffer->data = g_realloc(buffer->data, buffer->capacity);
    dk_platform_prefer_huge_pages(buffer->data, buffer->capacity);
}

void dk_buffer_clear(DkBuffer *buffer)
{
    g_free(buffer->data);
    *buffer = (DkBuffer){0};
}

int dk_compare_int64(const void *one, const void *other)
{
    int64_t first = *(const int64_t *)one;
    int64_t second = *(const int64_t *)other;
    return (first > second) - (first < second);
}
