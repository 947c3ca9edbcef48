/* A growing run of bytes, cheap enough for per-cell loops. Start it zeroed. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    char *data;
    size_t length;
    size_t capacity;
} DkBuffer;

void dk_buffer_grow(DkBuffer *buffer, size_t extra);
void dk_buffer_clear(DkBuffer *buffer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkBuffer, dk_buffer_clear)

/* Makes room for `extra` bytes and returns where they go. The caller adds to `length`. */
static inline char *dk_buffer_reserve(DkBuffer *buffer, size_t extra)
{
    if (G_UNLIKELY(buffer->capacity - buffer->length <= extra))
        dk_buffer_grow(buffer, extra);
    return buffer->data + buffer->length;
}

/* Adds `size` bytes for the caller to fill. */
static inline void *dk_buffer_extend(DkBuffer *buffer, size_t size)
{
    char *place = dk_buffer_reserve(buffer, size);
    buffer->length += size;
    return place;
}

static inline void dk_buffer_append(DkBuffer *buffer, const void *bytes, size_t size)
{
    if (size > 0)
        memcpy(dk_buffer_extend(buffer, size), bytes, size);
}

static inline void dk_buffer_append_byte(DkBuffer *buffer, char byte)
{
    *(char *)dk_buffer_extend(buffer, 1) = byte;
}

enum {
    DK_COPY_SLACK = 32
};

/* Copies text of varying length much quicker than memcpy, by moving one fixed size; or is false. It
 * writes the slack after `to`. It reads past `from` too, but only within its page, as the C
 * library's string functions do. */
static inline bool dk_copy_short(void *to G_GNUC_UNUSED, const void *from G_GNUC_UNUSED,
                                 size_t size G_GNUC_UNUSED)
{
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) &&      \
    !defined(__clang__)
    if (G_LIKELY(size - 1 < DK_COPY_SLACK && (uintptr_t)from % 4096 <= 4096 - DK_COPY_SLACK)) {
        __asm__("" : "+r"(from)); /* so that the compiler assumes nothing of its size */
        memcpy(to, from, DK_COPY_SLACK);
        return true;
    }
#endif
    return false;
}

/* For qsort and bsearch, on items that start with an int64_t. */
int dk_compare_int64(const void *one, const void *other);

/* A buffer can serve as an array of one type. */
#define dk_buffer_items(buffer, Type) ((Type *)(void *)(buffer)->data)
#define dk_buffer_count(buffer, Type) ((buffer)->length / sizeof(Type))
#define dk_buffer_push(buffer, Type) ((Type *)dk_buffer_extend(buffer, sizeof(Type)))
