/* Character sets: any file as UTF-8. */
#pragma once

#include "base/file.h"

bool dk_check_encoding(const char *name, GError **error);

/* Takes over `file`, and returns it as UTF-8 text that begins at `*start`. A byte-order mark, or
 * else `encoding`, says what the file is in; NULL is UTF-8. Bytes that cannot be decoded are kept,
 * as invalid UTF-8 (DK_UNDECODED_MARK), so that only their rows are rejected. */
DkFile *dk_text_decode(DkFile *file, const char *encoding, int64_t *start, GError **error);

/* The whole of a small text file, such as a job or a script, which must be valid. */
char *dk_text_file_read(const char *path, int64_t size_limit, GError **error);
