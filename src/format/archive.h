/* Reads the members of a zip or tar archive, or a zstd, xz or bzip2 stream, with libarchive. */
#pragma once

#include "format/reading.h"

typedef struct DkArchive DkArchive;

typedef enum {
    DK_ARCHIVE_ZIP,
    DK_ARCHIVE_TAR,
    DK_ARCHIVE_STREAM, /* one member without a name */
} DkArchiveKind;

/* `file` and `reading` must outlast it. */
DkArchive *dk_archive_open(DkFile *file, DkArchiveKind kind, const DkReading *reading,
                           GError **error);
void dk_archive_free(DkArchive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkArchive, dk_archive_free)

/* Moves to the next regular file. `*name` lasts until the next call, and is NULL at the end. */
bool dk_archive_next(DkArchive *archive, const char **name, GError **error);

/* Reads on in that file. Returns the count, 0 at its end once its checksum is right, or -1. */
int64_t dk_archive_read(DkArchive *archive, void *bytes, size_t size, GError **error);

/* A zip archive, moved to the member of that name in any case. Fails with DK_ERROR_MISSING. */
DkArchive *dk_zip_open_member(DkFile *file, const char *member, const DkReading *reading,
                              GError **error);
