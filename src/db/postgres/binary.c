/* Reads COPY's binary format, which the server writes quicker than text. */
#include "db/postgres/connection.h"

#include "row/calendar.h"
#include "row/number.h"

enum {
    FILE_HEADER_SIZE = 19,
    NUMERIC_NAN = 0xC000,
    NUMERIC_INFINITY = 0xD000,
};

bool dk_postgres_reads_binary(const DkSchema *columns)
{
    for (const DkColumn *column = columns->columns; column < columns->columns + columns->count;
         column++) {
        DkKind kind = column->type.kind;
        if (kind == DK_NULL ? g_strcmp0(column->type.native, "tid") != 0
                            : kind >= DK_FLOAT && kind != DK_TEXT && kind != DK_DECIMAL)
            return false;
    }
    return true;
}

static inline uint16_t take_16(const char *bytes)
{
    uint16_t number;
    memcpy(&number, bytes, sizeof number);
    return GUINT16_FROM_BE(number);
}

static inline uint32_t take_32(const char *bytes)
{
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return GUINT32_FROM_BE(number);
}

static inline int64_t take_signed(const char *bytes, size_t size)
{
    if (size == 8)
        return (int64_t)((uint64_t)take_32(bytes) << 32 | take_32(bytes + 4));
    if (size == 4)
        return (int32_t)take_32(bytes);
    return size == 2 ? (int16_t)take_16(bytes) : *bytes != 0;
}

/* A count, a weight, a sign and a scale; then digits of base 10,000, aligned on the point. */
static DkValue take_numeric(const char *bytes, DkArena *arena)
{
    int count = take_16(bytes);
    int weight = (int16_t)take_16(bytes + 2);
    int sign = take_16(bytes + 4);
    if (sign >= NUMERIC_NAN)
        return dk_string(sign == NUMERIC_NAN ? "NaN" : &"-Infinity"[sign == NUMERIC_INFINITY]);
    int scale = take_16(bytes + 6);
    int whole = MAX(weight + 1, 1);
    char *start = dk_arena_alloc(arena, (size_t)whole * 4 + (size_t)scale + 8);
    char *out = ++start;
    for (int place = whole - 1; place >= -(scale + 3) / 4; place--) {
        int index = weight - place;
        int group = index >= 0 && index < count ? take_16(bytes + 8 + 2 * (size_t)index) : 0;
        if (place == -1)
            *out++ = '.';
        for (int i = 3; i >= 0; i--, group /= 10)
            out[i] = (char)('0' + group % 10);
        out += 4;
    }
    char *point = start + (size_t)whole * 4;
    while (*start == '0' && start + 1 < point)
        start++;
    if (sign == DK_NUMERIC_NEGATIVE)
        *--start = '-';
    return dk_bytes(DK_DECIMAL, start, (size_t)(point - start) + (scale ? (size_t)scale + 1 : 0));
}

static DkValue take_tid(const char *bytes, DkArena *arena)
{
    char *text = dk_arena_alloc(arena, 2 * (size_t)DK_NUMBER_SIZE);
    size_t length = 1 + dk_integer_format(take_32(bytes), text + 1);
    text[0] = '(';
    text[length++] = ',';
    length += dk_integer_format(take_16(bytes + 4), text + length);
    text[length++] = ')';
    return dk_bytes(DK_TEXT, text, length);
}

static DkValue take_time(DkKind kind, const char *bytes, size_t size)
{
    int64_t time = take_signed(bytes, size);
    int64_t day = kind == DK_DATE ? 1 : DK_DAY;
    int64_t endless = kind == DK_DATE ? INT32_MAX : INT64_MAX;
    if (time >= (DK_FIRST_DAY - DK_DAYS_TO_2000) * day &&
        time < (DK_LAST_DAY + 1 - DK_DAYS_TO_2000) * day)
        return dk_whole(kind, time + DK_DAYS_TO_2000 * day);
    if (time == endless || time == -endless - 1)
        return dk_whole(kind, time > 0 ? DK_ENDLESS_FUTURE : DK_ENDLESS_PAST);
    return dk_bytes(DK_BINARY, bytes, size); /* off dimkit's calendar, so it equals no time */
}

static inline DkValue take_value(DkKind kind, const char *bytes, size_t size, DkArena *arena)
{
    if (kind == DK_TEXT)
        return dk_bytes(DK_TEXT, bytes, size);
    if (kind == DK_NULL)
        return take_tid(bytes, arena);
    if (kind <= DK_BOOLEAN)
        return dk_whole(kind, take_signed(bytes, size));
    return kind == DK_DECIMAL ? take_numeric(bytes, arena) : take_time(kind, bytes, size);
}

bool dk_postgres_split_binary(const char *message, bool is_first, const DkSchema *columns,
                              DkValue *row, DkArena *arena)
{
    if (is_first)
        message += FILE_HEADER_SIZE + take_32(message + FILE_HEADER_SIZE - 4);
    if (take_16(message) != columns->count)
        return false;
    message += 2;
    for (size_t i = 0; i < columns->count; i++) {
        uint32_t size = take_32(message);
        message += 4;
        row[i] = size == UINT32_MAX
                     ? dk_null()
                     : take_value(columns->columns[i].type.kind, message, size, arena);
        message += size == UINT32_MAX ? 0 : size;
    }
    return true;
}
