#include "base/text.h"

#include <inttypes.h>
#include <string.h>
#include <unicode/utf8.h>

#if defined(__x86_64__)
#include <immintrin.h>

/* A bit for each of 32 bytes that is past ASCII and below `limit`. */
__attribute__((target("avx2"))) static inline uint64_t bytes_below(__m256i bytes, int limit)
{
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpgt_epi8(_mm256_set1_epi8((char)limit), bytes));
}

/* Passes over the characters whose first byte alone says that they are valid: all but a few of
 * those below U+10000. */
__attribute__((target("avx2"))) static size_t skip_common(const char *text, size_t at,
                                                          size_t length)
{
    uint64_t awaited = 0;
    size_t start = at;
    for (; length - at >= 32; at += 32) {
        __m256i bytes = _mm256_loadu_si256((const void *)(text + at));
        uint64_t unusual = bytes_below(bytes, 1);
        uint64_t trails = bytes_below(bytes, 0xC0);
        uint64_t pairs = bytes_below(bytes, 0xE0) & ~bytes_below(bytes, 0xC2);
        uint64_t triples = bytes_below(bytes, 0xED) & ~bytes_below(bytes, 0xE1);
        awaited |= (pairs | triples) << 1 | triples << 2;
        if (((uint32_t)awaited ^ trails) | (unusual ^ (trails | pairs | triples)))
            break;
        awaited >>= 32;
    }
    if (at > start) /* the last character may be unfinished */
        U8_BACK_1_UNSAFE((const uint8_t *)text, at);
    return at;
}
#endif

size_t dk_text_valid_length(const char *text, size_t length)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    const uint8_t *bytes = (const uint8_t *)text;
    size_t at = 0;
    for (size_t retry = 0; at < length;) {
#if defined(__x86_64__)
        if (at >= retry && length - at >= 64 && __builtin_cpu_supports("avx2")) {
            at = skip_common(text, at, length);
            retry = at + 256;
        }
#endif
        uint64_t word;
        if (length - at >= sizeof word) {
            memcpy(&word, bytes + at, sizeof word);
            word = GUINT64_FROM_LE(word);
            uint64_t unusual = (word | (word - ones)) & (ones << 7); /* NUL, or past ASCII */
            if (!unusual) {
                at += sizeof word;
                continue;
            }
            at += (size_t)__builtin_ctzll(unusual) / 8;
        }
        size_t start = at;
        UChar32 character;
        U8_NEXT(bytes, at, length, character);
        if (character <= 0)
            return start;
    }
    return length;
}

/* Appends the invalid byte at `text` as \xNN, and returns how many bytes it stood for. */
static size_t append_invalid(GString *out, const char *text, size_t length)
{
    if (length >= 3 && text[0] == DK_UNDECODED_MARK && g_ascii_isxdigit(text[1]) &&
        g_ascii_isxdigit(text[2])) {
        g_string_append_printf(out, "\\x%.2s", text + 1);
        return 3;
    }
    g_string_append_printf(out, "\\x%02X", (unsigned char)*text);
    return 1;
}

typedef void (*CharacterWriter)(GString *out, gunichar character);

static void append_each(GString *out, const char *text, size_t length, CharacterWriter write)
{
    for (const char *end = text + length; text < end;) {
        const char *valid_end = text + dk_text_valid_length(text, (size_t)(end - text));
        for (; text < valid_end; text = g_utf8_next_char(text))
            write(out, g_utf8_get_char(text));
        if (text < end)
            text += append_invalid(out, text, (size_t)(end - text));
    }
}

static void write_escaped(GString *out, gunichar character)
{
    if (character == '\\')
        g_string_append_c(out, '\\');
    g_string_append_unichar(out, character);
}

void dk_text_append_escaped(GString *out, const char *text, size_t length)
{
    append_each(out, text, length, write_escaped);
}

static void write_printable(GString *out, gunichar character)
{
    bool steers_layout = (character >= 0x2028 && character <= 0x202E) ||
                         (character >= 0x2066 && character <= 0x2069);
    if (character == '\n')
        g_string_append(out, "\\n");
    else if (character == '\r')
        g_string_append(out, "\\r");
    else if (character == '\t')
        g_string_append(out, "\\t");
    else if (g_unichar_iscntrl(character) || steers_layout)
        g_string_append_printf(out, "\\u%04x", character);
    else
        g_string_append_unichar(out, character);
}

void dk_text_append_printable(GString *out, const char *text, size_t length)
{
    append_each(out, text, length, write_printable);
}

static void write_json(GString *out, gunichar character)
{
    if (character == '"' || character == '\\')
        g_string_append_c(out, '\\');
    write_printable(out, character);
}

void dk_text_append_json(GString *out, const char *text, size_t length)
{
    g_string_append_c(out, '"');
    append_each(out, text, length, write_json);
    g_string_append_c(out, '"');
}

static void write_ascii(GString *out, gunichar character)
{
    if (character < 0x80)
        g_string_append_c(out, (char)character);
    else if (character < 0x10000)
        g_string_append_printf(out, "\\u%04x", character);
    else
        g_string_append_printf(out, "\\u%04x\\u%04x", 0xD7C0 + (character >> 10),
                               0xDC00 + (character & 0x3FF));
}

void dk_text_append_ascii(GString *out, const char *text, size_t length)
{
    append_each(out, text, length, write_ascii);
}

char *dk_text_quote(const char *text, size_t length)
{
    size_t shown = MIN(length, 60);
    while (shown > 0 && shown < length && U8_IS_TRAIL(text[shown]))
        shown--;
    GString *out = g_string_new("\"");
    dk_text_append_printable(out, text, shown);
    g_string_append(out, shown < length ? "...\"" : "\"");
    return g_string_free(out, FALSE);
}

size_t dk_text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        if (!g_unichar_iszerowidth(character))
            width += g_unichar_iswide(character) ? 2 : 1;
    }
    return width;
}

enum {
    LONGEST_WORD = 64
};

static size_t edit_distance(const char *one, const char *other)
{
    size_t costs[LONGEST_WORD + 1];
    size_t length = strlen(other);
    if (length > LONGEST_WORD)
        return SIZE_MAX;
    for (size_t j = 0; j <= length; j++)
        costs[j] = j;
    for (; *one; one++) {
        size_t diagonal = costs[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace = diagonal + (g_ascii_tolower(*one) != g_ascii_tolower(other[j - 1]));
            diagonal = costs[j];
            costs[j] = MIN(replace, MIN(costs[j], costs[j - 1]) + 1);
        }
    }
    return costs[length];
}

const char *dk_text_nearest(const char *word, const char *const *candidates, size_t count)
{
    const char *nearest = NULL;
    size_t least = strlen(word) > 3 ? 3 : 2;
    for (size_t i = 0; i < count; i++) {
        size_t distance = edit_distance(word, candidates[i]);
        if (distance < least) {
            least = distance;
            nearest = candidates[i];
        }
    }
    return nearest;
}

DkCountText dk_count_text(int64_t count)
{
    char digits[21];
    int length = g_snprintf(digits, sizeof digits, "%" PRId64, count);
    DkCountText result = {{0}};
    char *out = result.text;
    for (int i = 0; i < length; i++) {
        if (i > (count < 0) && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return result;
}

char *dk_now_text(const char *format)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    return g_date_time_format(now, format);
}
