/* The vector pass of the CSV scanner: it marks delimiters, quotes and line ends. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Sets bit i % 64 of marks[i / 64] for each such byte i. `marks` holds length / 64 + 1 words. */
void dk_csv_mark(const char *text, size_t length, char delimiter, uint64_t *marks);

/* The same without vector instructions. */
void dk_csv_mark_portably(const char *text, size_t length, char delimiter, uint64_t *marks);
