#include "format/encode.h"

#include "format/decode.h"

#include <unicode/ucnv.h>

struct DkEncoder {
    char *name;
    UConverter *from;
    UConverter *to;
    bool needs_mark;
    int64_t lines;   /* written so far */
    UChar32 lacking; /* the character that stopped it */
};

static bool is_marked_utf8(const char *name)
{
    return ucnv_compareNames(name, "utf-8-bom") == 0 || ucnv_compareNames(name, "utf-8-sig") == 0;
}

bool dk_check_output_encoding(const char *name, GError **error)
{
    return is_marked_utf8(name) || dk_check_encoding(name, error);
}

/* ICU's own way to stop would drop invisible characters in silence. */
static void stop(const void *context, UConverterFromUnicodeArgs *arguments G_GNUC_UNUSED,
                 const UChar *units G_GNUC_UNUSED, int32_t length G_GNUC_UNUSED, UChar32 character,
                 UConverterCallbackReason reason, UErrorCode *status G_GNUC_UNUSED)
{
    if (reason <= UCNV_IRREGULAR)
        ((DkEncoder *)context)->lacking = character;
}

DkEncoder *dk_encoder_new(const char *name)
{
    UErrorCode status = U_ZERO_ERROR;
    DkEncoder *encoder = g_new0(DkEncoder, 1);
    encoder->name = g_strdup(name);
    encoder->needs_mark = is_marked_utf8(name);
    encoder->from = ucnv_open("UTF-8", &status);
    encoder->to = ucnv_open(encoder->needs_mark ? "UTF-8" : name, &status);
    ucnv_setFromUCallBack(encoder->to, stop, encoder, NULL, NULL, &status);
    return encoder;
}

void dk_encoder_free(DkEncoder *encoder)
{
    ucnv_close(encoder->from);
    ucnv_close(encoder->to);
    g_free(encoder->name);
    g_free(encoder);
}

static int64_t count_lines(const char *text, const char *end)
{
    int64_t count = 0;
    for (; text < end; text++)
        count += *text == '\n';
    return count;
}

static bool refuse(const DkEncoder *encoder, const char *text, size_t size, GError **error)
{
    char character[8] = {0};
    g_unichar_to_utf8((gunichar)encoder->lacking, character);
    const char *place = g_strstr_len(text, (gssize)size, character);
    return dk_fail(error,
                   "line %" G_GINT64_FORMAT " of the output has \"%s\" (U+%04X), which %s lacks; "
                   "choose another --output-encoding",
                   encoder->lines + 1 + count_lines(text, place ? place : text), character,
                   (unsigned)encoder->lacking, encoder->name);
}

bool dk_encoder_write(DkEncoder *encoder, DkOutput *output, const char *text, size_t size,
                      GError **error)
{
    if (encoder->needs_mark && !dk_output_write(output, "\xEF\xBB\xBF", 3, error))
        return false;
    encoder->needs_mark = false;
    char bytes[64 * 1024];
    UChar pivot[4096];
    UChar *pivot_from = pivot;
    UChar *pivot_to = pivot;
    UErrorCode status = U_BUFFER_OVERFLOW_ERROR;
    for (const char *next = text; status == U_BUFFER_OVERFLOW_ERROR;) {
        char *end = bytes;
        status = U_ZERO_ERROR;
        ucnv_convertEx(encoder->to, encoder->from, &end, bytes + sizeof bytes, &next, text + size,
                       pivot, &pivot_from, &pivot_to, pivot + G_N_ELEMENTS(pivot), false, false,
                       &status);
        if (!dk_output_write(output, bytes, (size_t)(end - bytes), error))
            return false;
    }
    if (U_FAILURE(status))
        return refuse(encoder, text, size, error);
    encoder->lines += count_lines(text, text + size);
    return true;
}
