#include "format/archive.h"

#include "base/platform.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>

enum {
    PIECE_SIZE = 64 * 1024
};

struct DkArchive {
    struct archive *library;
    struct archive_entry *entry;
    DkFile *file;
    const DkReading *reading;
    int64_t offset;
    int64_t packed; /* how much has been read, and what came of it */
    int64_t unpacked;
    GError *failure; /* of reading the file */
    char *name;
    char piece[PIECE_SIZE];
};

static la_ssize_t read_piece(struct archive *library G_GNUC_UNUSED, void *context,
                             const void **bytes)
{
    DkArchive *archive = context;
    size_t size = (size_t)MIN(dk_file_size(archive->file) - archive->offset, PIECE_SIZE);
    if (archive->failure ||
        !dk_file_read(archive->file, archive->offset, archive->piece, size, &archive->failure))
        return -1;
    archive->offset += (int64_t)size;
    /* Members may overlap, so that the same bytes are read again and again. */
    archive->packed = MIN(archive->packed + (int64_t)size, dk_file_size(archive->file));
    *bytes = archive->piece;
    return (la_ssize_t)size;
}

static la_int64_t seek(struct archive *library G_GNUC_UNUSED, void *context, la_int64_t offset,
                       int whence)
{
    DkArchive *archive = context;
    int64_t size = dk_file_size(archive->file);
    int64_t base = whence == SEEK_END ? size : 0;
    if (whence == SEEK_CUR)
        base = archive->offset;
    if (offset < -base || offset > size - base)
        return ARCHIVE_FATAL;
    return archive->offset = base + offset;
}

static bool fail(DkArchive *archive, GError **error)
{
    if (archive->failure)
        return dk_fail_with(error, &archive->failure);
    if (archive->entry && archive_entry_is_encrypted(archive->entry))
        return dk_fail(error, "it is protected by a password; save it without one");
    const char *cause = archive_error_string(archive->library);
    g_autofree char *words = g_utf8_make_valid(cause ? cause : "no end", -1);
    return dk_fail(error, "it is damaged or incomplete (%s)", g_strstrip(words));
}

DkArchive *dk_archive_open(DkFile *file, DkArchiveKind kind, const DkReading *reading,
                           GError **error)
{
    g_autoptr(DkArchive) archive = g_new0(DkArchive, 1);
    struct archive *library = archive->library = archive_read_new();
    archive->file = file;
    archive->reading = reading;
    if (kind == DK_ARCHIVE_ZIP) {
        archive_read_support_format_zip_seekable(library);
        archive_read_set_seek_callback(library, seek);
    } else if (kind == DK_ARCHIVE_TAR) {
        archive_read_support_format_tar(library);
    } else {
        archive_read_support_format_raw(library);
        archive_read_support_format_empty(library);
        archive_read_support_filter_zstd(library);
        archive_read_support_filter_xz(library);
        archive_read_support_filter_bzip2(library);
    }
    if (archive_read_open(library, archive, NULL, read_piece, NULL) == ARCHIVE_OK)
        return g_steal_pointer(&archive);
    fail(archive, error);
    return NULL;
}

void dk_archive_free(DkArchive *archive)
{
    if (!archive)
        return;
    archive_read_free(archive->library);
    g_clear_error(&archive->failure);
    g_free(archive->name);
    g_free(archive);
}

static int read_header(void *context)
{
    DkArchive *archive = context;
    int status = archive_read_next_header(archive->library, &archive->entry);
    const char *name = status == ARCHIVE_OK || status == ARCHIVE_WARN
                           ? archive_entry_pathname(archive->entry)
                           : NULL;
    g_free(archive->name);
    archive->name = g_strdelimit(g_utf8_make_valid(name ? name : "?", -1), "\\", '/');
    return status;
}

bool dk_archive_next(DkArchive *archive, const char **name, GError **error)
{
    int status;
    *name = NULL;
    do {
        status = dk_platform_in_utf8(read_header, archive);
        if (status == ARCHIVE_EOF)
            return true;
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return fail(archive, error);
    } while (archive_entry_filetype(archive->entry) != AE_IFREG);
    *name = archive->name;
    return true;
}

int64_t dk_archive_read(DkArchive *archive, void *bytes, size_t size, GError **error)
{
    la_ssize_t count = archive_read_data(archive->library, bytes, size);
    archive->unpacked += MAX(count, 0);
    bool done = count < 0 ? fail(archive, error)
                          : dk_reading_check_size(archive->reading, archive->packed,
                                                  archive->unpacked, error);
    return done ? count : -1;
}

DkArchive *dk_zip_open_member(DkFile *file, const char *member, const DkReading *reading,
                              GError **error)
{
    g_autoptr(DkArchive) archive = dk_archive_open(file, DK_ARCHIVE_ZIP, reading, error);
    for (const char *name; archive && dk_archive_next(archive, &name, error);) {
        if (!name) {
            dk_fail_as(error, DK_ERROR_MISSING, "it is damaged: it lacks %s", member);
            break;
        }
        if (g_ascii_strcasecmp(name + (*name == '/'), member) == 0) {
            archive->packed = 0;
            return g_steal_pointer(&archive);
        }
    }
    return NULL;
}
