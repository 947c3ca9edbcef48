#include "base/spool.h"

enum {
    WRITE_SIZE = 256 * 1024
};

bool dk_spool_append(DkSpool *spool, const void *bytes, size_t size, GError **error)
{
    spool->size += (int64_t)size;
    if ((size_t)spool->size <= spool->memory_limit) {
        dk_buffer_append(&spool->head, bytes, size);
        return true;
    }
    dk_buffer_append(&spool->tail, bytes, size);
    if (spool->tail.length < WRITE_SIZE)
        return true;
    if (!spool->file)
        spool->file = dk_file_private(error);
    if (!spool->file || !dk_file_append(spool->file, spool->tail.data, spool->tail.length, error))
        return false;
    spool->tail.length = 0;
    return true;
}

bool dk_spool_read(DkSpool *spool, int64_t offset, void *bytes, size_t size, GError **error)
{
    size_t file_start = spool->head.length;
    size_t tail_start = (size_t)spool->size - spool->tail.length;
    size_t at = (size_t)offset;
    size_t end = at + size;
    for (char *out = bytes; at < end;) {
        size_t count = end - at;
        if (at < file_start) {
            count = MIN(count, file_start - at);
            memcpy(out, spool->head.data + at, count);
        } else if (at < tail_start) {
            count = MIN(count, tail_start - at);
            if (!dk_file_read(spool->file, (int64_t)(at - file_start), out, count, error))
                return false;
        } else {
            memcpy(out, spool->tail.data + (at - tail_start), count);
        }
        out += count;
        at += count;
    }
    return true;
}

void dk_spool_clear(DkSpool *spool)
{
    dk_buffer_clear(&spool->head);
    dk_buffer_clear(&spool->tail);
    g_clear_pointer(&spool->file, dk_file_free);
    spool->size = 0;
}
