/* GLib's conversions stop at a NUL and at broken text, and allocate for each value. */
#include "db/odbc/odbc.h"

G_STATIC_ASSERT(sizeof(SQLWCHAR) == sizeof(gunichar2));

enum {
    HIGH_HALF = 0xd800,
    LOW_HALF = 0xdc00,
    FIRST_PAIRED = 0x10000,
};

void *dk_odbc_encode(bool wide, const char *text, size_t length, DkArena *arena, size_t *size)
{
    if (!wide) {
        char *copy = dk_arena_alloc(arena, length + 1);
        if (length > 0)
            memcpy(copy, text, length);
        copy[ *size = length] = '\0';
        return copy;
    }
    gunichar2 *units = dk_arena_alloc(arena, (length + 1) * sizeof *units);
    size_t count = 0;
    for (size_t i = 0; i < length;) {
        gunichar code = (unsigned char)text[i];
        if (code >= 0x80)
            code = g_utf8_get_char_validated(text + i, (gssize)(length - i));
        bool is_valid = code <= 0x10ffff;
        i += is_valid ? (size_t)g_unichar_to_utf8(code, NULL) : 1;
        if (is_valid && code >= FIRST_PAIRED) {
            units[count++] = (gunichar2)(HIGH_HALF + ((code - FIRST_PAIRED) >> 10));
            code = LOW_HALF + (code & 0x3ff);
        }
        units[count++] = is_valid ? (gunichar2)code : LOW_HALF;
    }
    units[count] = 0;
    *size = count * sizeof *units;
    return units;
}

DkValue dk_odbc_decode(const void *units, size_t size, DkArena *arena)
{
    const gunichar2 *unit = units;
    const gunichar2 *end = unit + size / sizeof *unit;
    char *text = dk_arena_alloc(arena, size / sizeof *unit * 3 + 1);
    size_t length = 0;
    for (; unit < end; unit++) {
        gunichar code = *unit;
        if ((code & 0xfc00) == HIGH_HALF && unit + 1 < end && (unit[1] & 0xfc00) == LOW_HALF)
            code = FIRST_PAIRED + ((code - HIGH_HALF) << 10) + (*++unit - LOW_HALF);
        length += (size_t)g_unichar_to_utf8(code, text + length);
    }
    text[length] = '\0';
    return dk_bytes(DK_TEXT, text, length);
}
