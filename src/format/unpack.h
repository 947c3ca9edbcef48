/* Takes a file out of its compression and its archive, which are told by their first bytes. */
#pragma once

#include "format/reading.h"

/* Bytes that are ready for a format's reader. */
typedef struct {
    DkFile *file;
    char *name; /* a member's is ARCHIVE/MEMBER */
} DkInput;

/* Takes over `file`, and returns DkInput for what it holds: itself, or the members that
 * `reading` asks for in the order of their names. There is at least one. */
GArray *dk_unpack(DkFile *file, const char *name, const DkReading *reading, GError **error);

int64_t dk_inputs_size(const GArray *inputs);

/* XXH3's 128 bits over their first `size` bytes, in hexadecimal. Ledgers store it. */
char *dk_inputs_checksum(const GArray *inputs, int64_t size, GError **error);
