/* Arithmetic on decimals of up to 38 digits. */
#pragma once

#include <stddef.h>

enum {
    DK_EXACT_SIZE = 96
};

/* Writes `one OPERATION other`, for + - * / or %, and returns its length; or 0 where it needs more
 * digits, or divides by zero. A quotient that does not end is rounded to 20 significant digits. */
size_t dk_exact_compute(char operation, const char *one, size_t one_length, const char *other,
                        size_t other_length, char *out);
