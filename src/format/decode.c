#include "format/decode.h"

#include "base/interrupt.h"
#include "base/text.h"

#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(UConverter, ucnv_close)

enum {
    PIECE_SIZE = 64 * 1024,
    ESCAPED_BYTE = 0xDC00, /* plus the byte: a lone surrogate, which no valid text decodes to */
};

static UConverter *open_converter(const char *name)
{
    UErrorCode status = U_ZERO_ERROR;
    return *name ? ucnv_open(name, &status) : NULL;
}

bool dk_check_encoding(const char *name, GError **error)
{
    g_autoptr(UConverter) converter = open_converter(name);
    return converter ||
           dk_usage(error, "\"%s\" is not a known character set, such as windows-1252", name);
}

static void escape_bytes(const void *context G_GNUC_UNUSED, UConverterToUnicodeArgs *arguments,
                         const char *bytes, int32_t length, UConverterCallbackReason reason,
                         UErrorCode *status)
{
    UChar units[32];
    if (reason > UCNV_IRREGULAR)
        return;
    length = MIN(length, (int32_t)G_N_ELEMENTS(units));
    for (int32_t i = 0; i < length; i++)
        units[i] = (UChar)(ESCAPED_BYTE + (unsigned char)bytes[i]);
    *status = U_ZERO_ERROR;
    ucnv_cbToUWriteUChars(arguments, units, length, 0, status);
}

static void mark_bytes(const void *context G_GNUC_UNUSED, UConverterFromUnicodeArgs *arguments,
                       const UChar *units G_GNUC_UNUSED, int32_t length G_GNUC_UNUSED,
                       UChar32 character, UConverterCallbackReason reason, UErrorCode *status)
{
    char mark[4];
    if (reason > UCNV_IRREGULAR)
        return;
    g_snprintf(mark, sizeof mark, "%c%02X", DK_UNDECODED_MARK, (unsigned)character & 0xFF);
    *status = U_ZERO_ERROR;
    ucnv_cbFromUWriteBytes(arguments, mark, 3, 0, status);
}

static DkFile *decode(DkFile *file, int64_t offset, UConverter *from, GError **error)
{
    UErrorCode status = U_ZERO_ERROR;
    g_autoptr(UConverter) to = open_converter("UTF-8");
    ucnv_setToUCallBack(from, escape_bytes, NULL, NULL, NULL, &status);
    ucnv_setFromUCallBack(to, mark_bytes, NULL, NULL, NULL, &status);
    g_autoptr(DkFile) decoded = dk_file_private(error);
    char input[PIECE_SIZE];
    char output[PIECE_SIZE];
    UChar pivot[4096];
    UChar *pivot_from = pivot;
    UChar *pivot_to = pivot;
    while (decoded && offset < dk_file_size(file)) {
        size_t size = (size_t)MIN(dk_file_size(file) - offset, PIECE_SIZE);
        if (!dk_keep_going(error) || !dk_file_read(file, offset, input, size, error))
            return NULL;
        offset += (int64_t)size;
        const char *next = input;
        do {
            char *end = output;
            status = U_ZERO_ERROR;
            ucnv_convertEx(to, from, &end, output + sizeof output, &next, input + size, pivot,
                           &pivot_from, &pivot_to, pivot + G_N_ELEMENTS(pivot), false,
                           (UBool)(offset == dk_file_size(file)), &status);
            if (!dk_file_append(decoded, output, (size_t)(end - output), error))
                return NULL;
        } while (status == U_BUFFER_OVERFLOW_ERROR);
        if (U_FAILURE(status)) {
            dk_fail(error, "cannot decode the file (%s); check --encoding", u_errorName(status));
            return NULL;
        }
    }
    return decoded && dk_file_check_unchanged(file, error) ? g_steal_pointer(&decoded) : NULL;
}

DkFile *dk_text_decode(DkFile *given, const char *encoding, int64_t *start, GError **error)
{
    g_autoptr(DkFile) file = given;
    char head[4];
    size_t size = file ? (size_t)MIN(dk_file_size(file), (int64_t)sizeof head) : 0;
    if (!file || !dk_file_read(file, 0, head, size, error))
        return NULL;
    UErrorCode status = U_ZERO_ERROR;
    int32_t mark_size = 0;
    const char *marked = ucnv_detectUnicodeSignature(head, (int32_t)size, &mark_size, &status);
    *start = mark_size;
    if (!marked && !encoding)
        return g_steal_pointer(&file);
    g_autoptr(UConverter) from = open_converter(marked ? marked : encoding);
    if (!from) {
        dk_usage(error, "the character set %s is unknown", marked ? marked : encoding);
        return NULL;
    }
    if (ucnv_getType(from) == UCNV_UTF8)
        return g_steal_pointer(&file);
    *start = 0;
    return decode(file, mark_size, from, error);
}

char *dk_text_file_read(const char *path, int64_t size_limit, GError **error)
{
    int64_t start;
    g_autoptr(DkFile) file = dk_text_decode(dk_file_open(path, error), NULL, &start, error);
    if (!file)
        return NULL;
    if (dk_file_size(file) > size_limit) {
        dk_fail(error, "%s is larger than the limit of %d MB", path, (int)(size_limit >> 20));
        return NULL;
    }
    size_t size = (size_t)(dk_file_size(file) - start);
    g_autofree char *text = g_malloc0(size + 1);
    if (!dk_file_read(file, start, text, size, error))
        return NULL;
    size_t valid = dk_text_valid_length(text, size);
    if (valid == size)
        return g_steal_pointer(&text);
    int line = 1;
    for (size_t i = 0; i < valid; i++)
        line += text[i] == '\n';
    dk_fail(error, "%s:%d: this line is not UTF-8; save the file as UTF-8", path, line);
    return NULL;
}
