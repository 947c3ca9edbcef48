/* The spaces that are dropped around a field: space, tab and the two no-break spaces. */
#pragma once

#include "row/value.h"

/* The size in bytes of the space that text starts with, or 0. */
static inline size_t dk_leading_space(const char *text, size_t length)
{
    if (length == 0 || (signed char)text[0] > ' ')
        return 0;
    if (text[0] == ' ' || text[0] == '\t')
        return 1;
    if (length >= 2 && memcmp(text, "\xC2\xA0", 2) == 0)
        return 2;
    return length >= 3 && memcmp(text, "\xE2\x80\xAF", 3) == 0 ? 3 : 0;
}

/* The same for the space that it ends with. */
static inline size_t dk_trailing_space(const char *text, size_t length)
{
    if (length == 0 || (signed char)text[length - 1] > ' ')
        return 0;
    for (size_t size = 1; size <= MIN(length, 3); size++) {
        if (dk_leading_space(text + length - size, size) == size)
            return size;
    }
    return 0;
}

static inline DkValue dk_value_trimmed(DkValue text)
{
    for (size_t size; (size = dk_leading_space(text.text, text.length));)
        text = dk_bytes(text.kind, text.text + size, text.length - size);
    for (size_t size; (size = dk_trailing_space(text.text, text.length));)
        text.length -= (uint32_t)size;
    return text;
}
