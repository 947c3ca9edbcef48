#include "format/xlsx/cells.h"

#include "format/reading.h"
#include "row/calendar.h"
#include "row/number.h"

#include <inttypes.h>
#include <unicode/utf16.h>

enum {
    ESCAPE_SIZE = 7,
    DAYS_FROM_1900_TO_1904 = 1462,
    LONGEST_DURATION = 1000, /* in days; a cell past it that shows only a time holds a date too */
};

bool dk_cell_place_read(const char *text, size_t length, DkCellPlace *place)
{
    *place = (DkCellPlace){0};
    size_t at = length > 0 && text[0] == '$';
    for (; at < length && g_ascii_isalpha(text[at]) && place->column <= DK_XLSX_COLUMNS; at++)
        place->column = place->column * 26 + (text[at] & 0x1F);
    at += at < length && text[at] == '$';
    return length > 0 && place->column <= DK_XLSX_COLUMNS &&
           (at == length ||
            (dk_integer_read_plain(text + at, length - at, &place->row) && place->row > 0));
}

DkCellName dk_cell_name(DkCellPlace place)
{
    char letters[8] = {0};
    char *first = letters + sizeof letters - 1;
    for (int64_t column = place.column; column > 0; column = (column - 1) / 26)
        *--first = (char)('A' + (column - 1) % 26);
    DkCellName name;
    g_snprintf(name.text, sizeof name.text, "%s%" PRId64, first, place.row);
    return name;
}

bool dk_cell_range_read(const char *text, DkCellRange *range)
{
    const char *colon = strchr(text, ':');
    *range = (DkCellRange){0};
    if (!dk_cell_place_read(text, strcspn(text, ":"), &range->first) ||
        (colon && !dk_cell_place_read(colon + 1, strlen(colon + 1), &range->last)))
        return false;
    range->last.column = range->last.column ? range->last.column : INT64_MAX;
    range->last.row = range->last.row ? range->last.row : INT64_MAX;
    return range->first.column <= range->last.column && range->first.row <= range->last.row;
}

/* The code unit that text starts by escaping, or -1. */
static int32_t escaped_unit(const char *text, size_t length)
{
    if (length < ESCAPE_SIZE || text[0] != '_' || text[1] != 'x' || text[6] != '_')
        return -1;
    int32_t unit = 0;
    for (size_t i = 2; i < 6; i++) {
        if (!g_ascii_isxdigit(text[i]))
            return -1;
        unit = unit * 16 + g_ascii_xdigit_value(text[i]);
    }
    return unit;
}

size_t dk_xlsx_unescape(char *text, size_t length)
{
    if (length < ESCAPE_SIZE || !memchr(text, '_', length))
        return length;
    size_t kept = 0;
    for (size_t at = 0; at < length;) {
        int32_t character = escaped_unit(text + at, length - at);
        size_t size = ESCAPE_SIZE;
        int32_t trail = character > 0 ? escaped_unit(text + at + size, length - at - size) : -1;
        if (U16_IS_LEAD(character) && U16_IS_TRAIL(trail)) {
            character = U16_GET_SUPPLEMENTARY(character, trail);
            size *= 2;
        }
        if (character <= 0 || U_IS_SURROGATE(character)) {
            text[kept++] = text[at++];
        } else {
            kept += (size_t)g_unichar_to_utf8((gunichar)character, text + kept);
            at += size;
        }
    }
    return kept;
}

DkCellFormat dk_cell_format_built_in(int64_t id)
{
    /* From 27 on they are East Asian and Thai. */
    static const struct {
        int first, last;
        DkShownAs shown_as;
    } ranges[] = {
        {14, 17, DK_SHOWN_AS_DATE}, {18, 21, DK_SHOWN_AS_TIME},     {22, 22, DK_SHOWN_AS_TIMESTAMP},
        {27, 31, DK_SHOWN_AS_DATE}, {32, 33, DK_SHOWN_AS_TIME},     {34, 36, DK_SHOWN_AS_DATE},
        {45, 45, DK_SHOWN_AS_TIME}, {46, 46, DK_SHOWN_AS_DURATION}, {47, 47, DK_SHOWN_AS_TIME},
        {50, 58, DK_SHOWN_AS_DATE}, {71, 74, DK_SHOWN_AS_DATE},     {75, 80, DK_SHOWN_AS_TIME},
        {81, 81, DK_SHOWN_AS_DATE}};
    for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++) {
        if (id >= ranges[i].first && id <= ranges[i].last)
            return (DkCellFormat){.shown_as = (uint8_t)ranges[i].shown_as};
    }
    return (DkCellFormat){0};
}

DkCellFormat dk_cell_format_read(const char *code)
{
    size_t zeros = strspn(code, "0");
    if (!code[zeros] && zeros > 1)
        return (DkCellFormat){.zeros = (uint8_t)MIN(zeros, UINT8_MAX)};
    bool has_day = false;
    bool has_time = false;
    bool has_month_or_minute = false;
    for (const char *at = code; *at && *at != ';'; at++) {
        char letter = g_ascii_tolower(*at);
        if (letter == '[' && at[1] && at[1 + strspn(at + 1, "hHmMsS")] == ']' && at[1] != ']')
            return (DkCellFormat){.shown_as = DK_SHOWN_AS_DURATION};
        if (letter == '"' || letter == '[') {
            at += strcspn(at + 1, letter == '"' ? "\"" : "]");
            at += at[1] != '\0';
        } else if (strchr("\\_*", letter) && at[1])
            at++;
        has_day |= letter == 'd' || letter == 'y';
        has_time |= letter == 'h' || letter == 's';
        has_month_or_minute |= letter == 'm';
    }
    if (has_time)
        return (DkCellFormat){.shown_as = has_day ? DK_SHOWN_AS_TIMESTAMP : DK_SHOWN_AS_TIME};
    return (DkCellFormat){.shown_as = has_day || has_month_or_minute ? DK_SHOWN_AS_DATE : 0};
}

static DkValue clock_text(int64_t milliseconds, char *out)
{
    int64_t seconds = milliseconds / 1000;
    int length =
        g_snprintf(out, DK_TIMESTAMP_SIZE, "%02" PRId64 ":%02d:%02d.%03d", seconds / 3600,
                   (int)(seconds / 60 % 60), (int)(seconds % 60), (int)(milliseconds % 1000));
    return dk_bytes(DK_TEXT, out, (size_t)length - (milliseconds % 1000 ? 0 : strlen(".000")));
}

/* NULL for a number that is no time. Excel's clock counts milliseconds. */
static DkValue time_text(double serial, DkShownAs shown_as, bool from_1904, DkArena *arena)
{
    const int64_t day = DK_DAY / 1000;
    if (!(serial >= 0 && serial < DK_LAST_DAY + DK_XLSX_EPOCH + 1))
        return dk_null();
    int64_t milliseconds = (int64_t)(serial * (double)day + 0.5); /* NOLINT: never negative */
    int64_t days = milliseconds / day + (from_1904 ? DAYS_FROM_1900_TO_1904 : 0);
    char *out = dk_arena_alloc(arena, DK_TIMESTAMP_SIZE);
    if (shown_as == DK_SHOWN_AS_DURATION || (days == 0 && milliseconds > 0) ||
        (shown_as == DK_SHOWN_AS_TIME && serial < LONGEST_DURATION))
        return clock_text(milliseconds, out);
    /* As Excel shows them. No date column accepts these. */
    if (days == 0 || days == DK_XLSX_MARCH_1900 - 1)
        return dk_string(days ? "1900-02-29" : "1900-01-00");
    days += (days < DK_XLSX_MARCH_1900) - DK_XLSX_EPOCH;
    if (days > DK_LAST_DAY)
        return dk_null();
    return dk_bytes(DK_TEXT, out,
                    shown_as == DK_SHOWN_AS_DATE && milliseconds % day == 0
                        ? dk_date_format(days, out)
                        : dk_timestamp_format(days * DK_DAY + milliseconds % day * 1000, out));
}

/* A workbook holds doubles, such as 2.2999999999999998 for what was typed as 2.3. */
static DkValue as_typed(DkValue decimal, DkArena *arena)
{
    const char *text = decimal.text;
    long point = (long)dk_decimal_point(text, decimal.length);
    long first = 0;
    while (first < (long)decimal.length && text[first] <= '0')
        first++;
    long scale = MAX(DK_XLSX_DIGITS - (point - first + (first > point)), 0);
    size_t length = decimal.length;
    if ((long)length > point + 1 + scale) {
        char *rounded = dk_arena_alloc(arena, length + 2);
        length = dk_decimal_round(text, length, (int)scale, rounded);
        text = rounded;
    }
    length = dk_decimal_trimmed_length(text, length);
    return dk_bytes(memchr(text, '.', length) ? DK_DECIMAL : DK_TEXT, text, length);
}

DkValue dk_xlsx_number(DkValue stored, DkCellFormat format, bool from_1904, DkArena *arena)
{
    DkValue number = dk_reading_number(stored.text, stored.length, arena);
    if (format.shown_as != DK_SHOWN_AS_NUMBER && dk_decimal_point(number.text, number.length)) {
        int64_t whole;
        double serial = dk_integer_read_plain(number.text, number.length, &whole)
                            ? (double)whole
                            : dk_decimal_to_float(number.text, number.length);
        DkValue time = time_text(serial, format.shown_as, from_1904, arena);
        if (time.kind != DK_NULL)
            return time;
    }
    if (number.kind == DK_DECIMAL)
        number = as_typed(number, arena);
    if (number.length >= format.zeros || number.kind != DK_TEXT || number.text[0] == '-')
        return number;
    char *padded = dk_arena_alloc(arena, format.zeros);
    for (size_t i = 0; i < format.zeros - number.length; i++)
        padded[i] = '0';
    memcpy(padded + format.zeros - number.length, number.text, number.length);
    return dk_bytes(DK_TEXT, padded, format.zeros);
}
