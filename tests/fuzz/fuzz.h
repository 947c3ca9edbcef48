/* What the fuzz targets share. Each is a libFuzzer program; scripts/fuzz builds and runs them. */
#pragma once

#include "format/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Options that the bits of an input's first byte choose. */
DkReading fuzz_reading(uint8_t choice);

/* Unpacks and reads bytes as a user's file. A refusal must have a message, and a source must give
 * the same valid rows in batches of any size. */
void fuzz_read(const void *bytes, size_t size, const DkReading *reading);
