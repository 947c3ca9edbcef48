/* Files that can be read at any offset, and so read again: inputs and private scratch files. */
#pragma once

#include "base/error.h"

typedef struct DkFile DkFile;

/* Opens `path`, or standard input for "-". A pipe is first copied to a private file. */
DkFile *dk_file_open(const char *path, GError **error);

/* An empty file that only this user can read, and that vanishes on any exit. */
DkFile *dk_file_private(GError **error);

/* Another owner's reference, to be freed like the first. */
DkFile *dk_file_share(DkFile *file);

/* A part of `whole` as a file of its own, which keeps `whole` open. */
DkFile *dk_file_slice(DkFile *whole, int64_t offset, int64_t size);

void dk_file_free(DkFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkFile, dk_file_free)

int64_t dk_file_size(const DkFile *file);

/* Reads exactly `size` bytes. */
bool dk_file_read(DkFile *file, int64_t offset, void *bytes, size_t size, GError **error);

/* Adds to a private file. */
bool dk_file_append(DkFile *file, const void *bytes, size_t size, GError **error);

/* Fails where someone wrote to the file since it was opened. */
bool dk_file_check_unchanged(const DkFile *file, GError **error);

/* Writes all of `bytes` to a descriptor. `name` is for the message. */
bool dk_write_all(int descriptor, const char *name, const void *bytes, size_t size, GError **error);

/* `path` as seen from `folder`, which may be NULL for the working folder. */
char *dk_path_resolve(const char *folder, const char *path);

/* `path` with `suffix` before its extension. */
char *dk_path_with_suffix(const char *path, const char *suffix);
