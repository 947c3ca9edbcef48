/* An output file that appears under its name only when complete. */
#pragma once

#include "base/error.h"

typedef struct DkOutput DkOutput;

/* "-" is standard output, and NULL standard error. `{date}` in the path becomes today's date, and
 * makes the file an archive: it never replaces another, but takes the next free number. */
DkOutput *dk_output_open(const char *path, GError **error);

bool dk_output_write(DkOutput *output, const void *bytes, size_t size, GError **error);

/* Where the file is until its commit, for a library that writes by name; NULL for a stream. */
const char *dk_output_partial_path(const DkOutput *output);

/* Makes the file durable and gives it its name. */
bool dk_output_commit(DkOutput *output, GError **error);

/* Removes the file unless it was committed. */
void dk_output_free(DkOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkOutput, dk_output_free)
