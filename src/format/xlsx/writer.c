#include "format/xlsx/writer.h"

#include "config.h"

#ifdef HAVE_XLSXWRITER

#include "base/interrupt.h"
#include "base/text.h"
#include "format/archive.h"
#include "format/xlsx/cells.h"
#include "row/calendar.h"
#include "row/number.h"

#include <math.h>
#include <xlsxwriter.h>

enum {
    WIDEST_COLUMN = 60,
    ROWS_THAT_SET_WIDTHS = 200,
};

struct DkXlsxWriter {
    const char *path;
    lxw_workbook *book;
    lxw_worksheet *sheet;
    lxw_format *heading, *date, *timestamp, *whole;
    lxw_row_t row;
    DkBuffer widths; /* uint8_t for each column */
    DkBuffer text;
    GString *escaped;
};

static lxw_format *number_format(lxw_workbook *book, const char *code)
{
    lxw_format *format = workbook_add_format(book);
    format_set_num_format(format, code);
    return format;
}

DkXlsxWriter *dk_xlsx_writer_new(DkOutput *output, GError **error)
{
    const char *path = dk_output_partial_path(output);
    if (!path) {
        dk_fail(error, "a workbook can be written only to a regular file");
        return NULL;
    }
    lxw_workbook_options options = {.constant_memory = true, .tmpdir = (char *)g_get_tmp_dir()};
    DkXlsxWriter *writer = g_new0(DkXlsxWriter, 1);
    writer->path = path;
    writer->escaped = g_string_new(NULL);
    lxw_workbook *book = writer->book = workbook_new_opt(path, &options);
    writer->sheet = book ? workbook_add_worksheet(book, NULL) : NULL;
    if (!writer->sheet) {
        dk_xlsx_writer_free(writer);
        dk_fail(error, "cannot start a workbook in %s; TMPDIR names another folder",
                g_get_tmp_dir());
        return NULL;
    }
    writer->heading = workbook_add_format(book);
    format_set_bold(writer->heading);
    writer->date = number_format(book, "yyyy-mm-dd");
    writer->timestamp = number_format(book, "yyyy-mm-dd hh:mm:ss");
    writer->whole = number_format(book, "0"); /* never as 1.23E+11 */
    worksheet_freeze_panes(writer->sheet, 1, 0);
    return writer;
}

static bool digits_fit(const char *text, size_t length)
{
    size_t digits = 0;
    length = dk_decimal_trimmed_length(text, length);
    for (size_t i = 0; i < length; i++)
        digits += g_ascii_isdigit(text[i]) && (digits > 0 || text[i] != '0');
    return digits <= DK_XLSX_DIGITS && length < 100;
}

/* Whether a numeric cell gives the value back. */
static bool as_number(const DkXlsxWriter *writer, const DkValue *value, double *number,
                      lxw_format **format)
{
    const int64_t first_day = DK_XLSX_MARCH_1900 - DK_XLSX_EPOCH;
    const int64_t too_long = INT64_C(1000000000000000);
    int64_t integer = value->integer;
    switch (value->kind) {
    case DK_INTEGER:
        *number = (double)integer;
        *format = writer->whole;
        return integer > -too_long && integer < too_long;
    case DK_DECIMAL:
        *number = dk_decimal_to_float(value->text, value->length);
        return digits_fit(value->text, value->length);
    case DK_FLOAT:
        *number = value->real;
        return isfinite(value->real);
    case DK_DATE:
        *number = (double)integer + DK_XLSX_EPOCH;
        *format = writer->date;
        return integer >= first_day && integer <= DK_LAST_DAY;
    case DK_TIMESTAMP:
    case DK_INSTANT:
        *number = (double)integer / (double)DK_DAY + DK_XLSX_EPOCH;
        *format = writer->timestamp;
        return integer >= first_day * DK_DAY && integer / DK_DAY <= DK_LAST_DAY &&
               integer % 1000 == 0;
    default:
        return false;
    }
}

/* The library escapes control characters, but not text that only looks like such an escape, nor
 * the two characters that XML forbids. */
static const char *escaped_text(DkXlsxWriter *writer, const DkValue *value)
{
    static const char *const escapes[][2] = {
        {"_x", "_x005F_x"}, {"\xEF\xBF\xBE", "_xFFFE_"}, {"\xEF\xBF\xBF", "_xFFFF_"}};
    writer->text.length = 0;
    dk_value_format(value, &writer->text);
    GString *text = g_string_truncate(writer->escaped, 0);
    if (dk_text_valid_length(writer->text.data, writer->text.length) < writer->text.length)
        dk_text_append_escaped(text, writer->text.data, writer->text.length);
    else
        g_string_append_len(text, writer->text.data, (gssize)writer->text.length);
    for (size_t i = 0; strpbrk(text->str, "_\xEF") && i < G_N_ELEMENTS(escapes); i++)
        g_string_replace(text, escapes[i][0], escapes[i][1], 0);
    /* The library takes this for the markup of rich text, and would write it as it is. */
    if (g_str_has_prefix(text->str, "<r>"))
        g_string_prepend(g_string_erase(text, 0, 1), "_x003C_");
    return text->str;
}

static lxw_error write_cell(DkXlsxWriter *writer, lxw_col_t column, const DkValue *value)
{
    lxw_format *format = NULL;
    double number;
    if (value->kind == DK_NULL)
        return LXW_NO_ERROR;
    if (value->kind == DK_BOOLEAN)
        return worksheet_write_boolean(writer->sheet, writer->row, column, (int)value->integer,
                                       NULL);
    if (as_number(writer, value, &number, &format))
        return worksheet_write_number(writer->sheet, writer->row, column, number, format);
    return worksheet_write_string(writer->sheet, writer->row, column, escaped_text(writer, value),
                                  writer->row ? NULL : writer->heading);
}

/* In a column that is too narrow, a date shows as ####. */
static void note_width(DkXlsxWriter *writer, size_t column, const DkValue *value)
{
    if (column == writer->widths.length)
        dk_buffer_append_byte(&writer->widths, 0);
    uint8_t *width = dk_buffer_items(&writer->widths, uint8_t) + column;
    writer->text.length = 0;
    dk_value_format(value, &writer->text);
    *width = (uint8_t)MAX(*width, MIN(writer->text.length + 2, WIDEST_COLUMN));
}

bool dk_xlsx_writer_row(DkXlsxWriter *writer, const DkValue *row, size_t width, GError **error)
{
    if (writer->row == DK_XLSX_ROWS)
        return dk_fail(error, "a sheet holds at most %s rows; write CSV instead",
                       dk_count_text(DK_XLSX_ROWS).text);
    for (size_t i = 0; i < width; i++) {
        lxw_error status = write_cell(writer, (lxw_col_t)i, &row[i]);
        if (status != LXW_NO_ERROR)
            return dk_fail(error, "cannot write the cell %s: %s",
                           dk_cell_name((DkCellPlace){(int64_t)i + 1, writer->row + 1}).text,
                           status == LXW_ERROR_MAX_STRING_LENGTH_EXCEEDED
                               ? "Excel holds at most 32,767 characters; write CSV instead"
                               : lxw_strerror(status));
        if (writer->row < ROWS_THAT_SET_WIDTHS)
            note_width(writer, i, &row[i]);
    }
    writer->row++;
    return true;
}

/* The library does not notice when a write to one of its temporary files fails. */
static bool sheet_is_whole(const char *path, GError **cause)
{
    static const char ending[] = "</worksheet>";
    const DkReading reading = {.max_size = INT64_MAX};
    g_autoptr(DkFile) file = dk_file_open(path, cause);
    g_autoptr(DkArchive) sheet =
        file ? dk_zip_open_member(file, "xl/worksheets/sheet1.xml", &reading, cause) : NULL;
    char bytes[64 * 1024] = {0};
    const size_t kept = strlen(ending);
    int64_t count = -1;
    while (sheet && (count = dk_archive_read(sheet, bytes + kept, sizeof bytes - kept, cause)) > 0)
        memmove(bytes, bytes + count, kept);
    return count == 0 && memcmp(bytes, ending, kept) == 0;
}

bool dk_xlsx_writer_finish(DkXlsxWriter *writer, GError **error)
{
    FILE *rows = writer->sheet->optimize_tmpfile;
    bool has_rows = fflush(rows) == 0 && !ferror(rows);
    for (lxw_col_t i = 0; i < (lxw_col_t)writer->widths.length; i++)
        worksheet_set_column(writer->sheet, i, i, (uint8_t)writer->widths.data[i], NULL);
    lxw_error status = workbook_close(g_steal_pointer(&writer->book));
    if (status != LXW_NO_ERROR)
        return dk_fail(error, "cannot write the workbook: %s", lxw_strerror(status));
    g_autoptr(GError) cause = NULL;
    if (has_rows && sheet_is_whole(writer->path, &cause))
        return true;
    return dk_keep_going(error) &&
           dk_fail(error,
                   "cannot write the workbook: %s; if %s is full, TMPDIR names another folder",
                   cause ? cause->message : "a part of it was lost", g_get_tmp_dir());
}

void dk_xlsx_writer_free(DkXlsxWriter *writer)
{
    if (writer->book)
        lxw_workbook_free(writer->book);
    dk_buffer_clear(&writer->widths);
    dk_buffer_clear(&writer->text);
    g_string_free(writer->escaped, TRUE);
    g_free(writer);
}

#else

DkXlsxWriter *dk_xlsx_writer_new(DkOutput *output G_GNUC_UNUSED, GError **error)
{
    dk_fail(error, "this dimkit was built without libxlsxwriter, which .xlsx output needs");
    return NULL;
}

/* With no writer to be had, nothing reaches the rest. */

bool dk_xlsx_writer_row(DkXlsxWriter *writer G_GNUC_UNUSED, const DkValue *row G_GNUC_UNUSED,
                        size_t width G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    g_assert_not_reached();
}

bool dk_xlsx_writer_finish(DkXlsxWriter *writer G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    g_assert_not_reached();
}

void dk_xlsx_writer_free(DkXlsxWriter *writer G_GNUC_UNUSED)
{
}

#endif
