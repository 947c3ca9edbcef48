/* One cell. A value is a view: its text belongs to a batch, an arena or a driver. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

typedef enum {
    DK_NULL,
    DK_INTEGER,
    DK_BOOLEAN,   /* `integer` is 0 or 1 */
    DK_DATE,      /* `integer` counts days from 1970-01-01 */
    DK_TIMESTAMP, /* `integer` counts microseconds from then, on a clock with no zone */
    DK_INSTANT,   /* the same, in UTC */
    DK_FLOAT,     /* `length` is sizeof(float) where only single precision counts */
    /* The kinds from here on are held in `text`. */
    DK_TEXT,
    DK_DECIMAL, /* as -?(0|[1-9][0-9]*)(\.[0-9]+)? */
    DK_BINARY,
    DK_UUID,  /* in lower case, with hyphens */
    DK_OTHER, /* a type that only the database understands, as its text */
    DK_ANY,   /* of columns only: values keep their own kinds */
} DkKind;

/* Dates and timestamps may be these, which stand for PostgreSQL's infinities. */
#define DK_ENDLESS_FUTURE INT64_MAX
#define DK_ENDLESS_PAST INT64_MIN

typedef struct {
    union {
        int64_t integer;
        double real;
        const char *text; /* not NUL-terminated */
    };
    uint32_t length;
    DkKind kind;
} DkValue;

static inline DkValue dk_null(void)
{
    return (DkValue){.kind = DK_NULL};
}

static inline DkValue dk_whole(DkKind kind, int64_t integer)
{
    return (DkValue){.integer = integer, .kind = kind};
}

static inline DkValue dk_integer(int64_t integer)
{
    return dk_whole(DK_INTEGER, integer);
}

static inline DkValue dk_float(double real)
{
    return (DkValue){.real = real, .kind = DK_FLOAT};
}

static inline DkValue dk_bytes(DkKind kind, const char *text, size_t length)
{
    return (DkValue){.text = text, .length = (uint32_t)length, .kind = kind};
}

/* A view of a C string, or NULL. */
static inline DkValue dk_string(const char *text)
{
    return text ? dk_bytes(DK_TEXT, text, strlen(text)) : dk_null();
}

static inline bool dk_value_has_text(const DkValue *value)
{
    return value->kind >= DK_TEXT;
}

static inline bool dk_value_is(const DkValue *value, const char *text)
{
    return dk_value_has_text(value) && value->length == strlen(text) &&
           memcmp(value->text, text, value->length) == 0;
}

/* The same in any case, for a value that has text. */
static inline bool dk_value_is_word(const DkValue *value, const char *word)
{
    return value->length == strlen(word) &&
           g_ascii_strncasecmp(value->text, word, value->length) == 0;
}

/* A stored key or counter as a number, whichever kind holds it; INT64_MIN where it is none. */
int64_t dk_whole_number(const DkValue *value);

/* False for text that is not UTF-8, or that holds a NUL. */
bool dk_value_is_valid(const DkValue *value);

/* The value with everything that makes no difference taken off, such as the last zero of 1.50.
 * Two values are equal when their kinds and the bytes of these forms are. */
DkValue dk_value_canonical(DkValue value);

bool dk_value_equal(const DkValue *one, const DkValue *other);

/* Orders two values of one column like strcmp, with NULL first. */
int dk_value_compare(const DkValue *one, const DkValue *other);

/* Appends the value as CSV output spells it. NULL appends nothing; binary is \x and hexadecimal. */
void dk_value_format(const DkValue *value, DkBuffer *out);

/* The same as a new string, or NULL for NULL. */
char *dk_value_to_string(const DkValue *value);

/* The start of the value in quotes, or NULL spelled out, for a message. */
char *dk_value_quote(const DkValue *value);

/* Puts a row in `copy`, which may be the row itself, and its text in `arena`. */
static inline void dk_row_copy_to(DkValue *copy, const DkValue *row, size_t width, DkArena *arena)
{
    for (size_t i = 0; i < width; i++) {
        copy[i] = row[i];
        if (dk_value_has_text(&row[i]))
            copy[i].text = dk_arena_copy(arena, row[i].text, row[i].length);
    }
}

/* A copy of a row, with its text, that lasts as long as `arena`. */
DkValue *dk_row_copy(const DkValue *row, size_t width, DkArena *arena);

/* Appends a row's bytes, from which dk_row_decode makes views. It returns where the row ends. */
void dk_row_encode(const DkValue *row, size_t width, DkBuffer *out);
const char *dk_row_decode(const char *bytes, DkValue *row, size_t width);
