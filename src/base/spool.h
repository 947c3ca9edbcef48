/* Bytes to read back later: in memory up to a limit, and in a private file past it. */
#pragma once

#include "base/buffer.h"
#include "base/file.h"

/* Start it zeroed, but for the limit. */
typedef struct {
    size_t memory_limit;
    DkBuffer head; /* the first bytes, which stay in memory */
    DkFile *file;  /* those that follow */
    DkBuffer tail; /* the last, not yet written to the file */
    int64_t size;
} DkSpool;

bool dk_spool_append(DkSpool *spool, const void *bytes, size_t size, GError **error);

bool dk_spool_read(DkSpool *spool, int64_t offset, void *bytes, size_t size, GError **error);

/* Those bytes where they lie in memory; or NULL. */
static inline const char *dk_spool_peek(const DkSpool *spool, int64_t offset, size_t size)
{
    return spool->head.data && (size_t)offset + size <= spool->head.length
               ? spool->head.data + offset
               : NULL;
}

void dk_spool_clear(DkSpool *spool);
