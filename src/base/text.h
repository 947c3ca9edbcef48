/* Text for people and for JSON. */
#pragma once

#include "base/error.h"

/* How many bytes at the start of `text` are UTF-8 without NUL. */
size_t dk_text_valid_length(const char *text, size_t length);

/* Decoders write an undecodable byte as this mark and then the byte's two hexadecimal digits. */
#define DK_UNDECODED_MARK '\xff'

/* Appends text with each invalid byte as \xNN and each backslash doubled, which is reversible. */
void dk_text_append_escaped(GString *out, const char *text, size_t length);

/* Appends text that stays on one line and cannot steer a terminal. */
void dk_text_append_printable(GString *out, const char *text, size_t length);

/* Appends valid text as a JSON string. */
void dk_text_append_json(GString *out, const char *text, size_t length);

/* Appends valid text with everything past ASCII written as JSON's \uNNNN. */
void dk_text_append_ascii(GString *out, const char *text, size_t length);

/* The start of a user's value, in quotes, for a message. */
char *dk_text_quote(const char *text, size_t length);

/* How many terminal cells valid text takes. */
size_t dk_text_width(const char *text);

/* Of `candidates`, the one that `word` is probably a misspelling of, or NULL. */
const char *dk_text_nearest(const char *word, const char *const *candidates, size_t count);

/* A count with its thousands separated, such as 1,234,567. */
typedef struct {
    char text[28];
} DkCountText;
DkCountText dk_count_text(int64_t count);

static inline const char *dk_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

/* The local time now, in a format of g_date_time_format. */
char *dk_now_text(const char *format);
