/* From unpacked bytes to a source, whatever their format. */
#pragma once

#include "format/unpack.h"

/* By its first bytes where they settle it, else by the options, its name or its first character.
 * Fails for a format that dimkit knows and cannot read. */
bool dk_input_format(const DkInput *input, const DkReading *reading, DkFormat *format,
                     GError **error);

/* The input stays the caller's, and can be opened again. */
DkSource *dk_input_open(const DkInput *input, const DkReading *reading, GError **error);
