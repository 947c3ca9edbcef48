/* The vector pass of the CSV scanner: it finds delimiters, quotes and line ends. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    DK_CSV_SPARE_MARKS = 16
};

/* Lists their positions, and returns how many there are. `marks` has room for one for each byte,
 * and for the spare ones. */
size_t dk_csv_mark(const char *text, size_t length, char delimiter, uint32_t *marks);

/* The same without vector instructions, for the text from `start` on. */
size_t dk_csv_mark_portably(const char *text, size_t start, size_t length, char delimiter,
                            uint32_t *marks);
