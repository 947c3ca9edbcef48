/* Broken text becomes NUL, which no later check takes for text. */
#include "db/odbc/odbc.h"

#include <unicode/ustring.h>

G_STATIC_ASSERT(sizeof(SQLWCHAR) == sizeof(UChar));

void *dk_odbc_encode(bool wide, const char *text, size_t length, DkArena *arena, size_t *size)
{
    if (!wide) {
        char *copy = dk_arena_alloc(arena, length + 1);
        if (length > 0)
            memcpy(copy, text, length);
        copy[length] = '\0';
        *size = length;
        return copy;
    }
    UChar *units = dk_arena_alloc(arena, (length + 1) * sizeof *units);
    int32_t count = 0;
    u_strFromUTF8WithSub(units, (int32_t)length + 1, &count, text, (int32_t)length, 0, NULL,
                         &(UErrorCode){U_ZERO_ERROR});
    *size = (size_t)count * sizeof *units;
    return units;
}

DkValue dk_odbc_decode(const void *units, size_t size, DkArena *arena)
{
    size_t count = size / sizeof(UChar);
    size_t room = MIN(count * 3 + 1, INT32_MAX);
    char *text = dk_arena_alloc(arena, room);
    int32_t length = 0;
    u_strToUTF8WithSub(text, (int32_t)room, &length, units, (int32_t)count, 0, NULL,
                       &(UErrorCode){U_ZERO_ERROR});
    return dk_bytes(DK_TEXT, text, (size_t)length);
}
