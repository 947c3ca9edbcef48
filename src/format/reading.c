#include "format/reading.h"

#include "base/interrupt.h"
#include "row/spelling.h"

bool dk_reading_check_size(const DkReading *reading, int64_t packed, int64_t unpacked,
                           GError **error)
{
    /* Real data shrinks to a tenth or so. */
    int64_t limit = reading->max_size ? reading->max_size : 256 * 1024 * 1024 + 200 * packed;
    return dk_keep_going(error) &&
           (unpacked <= limit || dk_fail(error,
                                         "it unpacks to more than the limit of %" G_GINT64_FORMAT
                                         " MB; if it really is that large, raise --max-size",
                                         limit >> 20));
}

DkValue dk_reading_number(const char *text, size_t length, DkArena *arena)
{
    size_t point = dk_decimal_point(text, length);
    if (point > 0)
        return dk_bytes(point == length ? DK_TEXT : DK_DECIMAL, text, length);
    DkNumber number;
    if (!dk_number_read(text, length, '.', &number))
        return dk_bytes(DK_TEXT, text, length);
    return dk_bytes(number.has_fraction ? DK_DECIMAL : DK_TEXT,
                    dk_arena_copy(arena, number.text, number.length), number.length);
}
