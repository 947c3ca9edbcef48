#include "format/csv_writer.h"

#include "row/calendar.h"
#include "row/number.h"
#include "row/spaces.h"

#include <csv.h>

enum {
    WRITE_SIZE = 128 * 1024
};

typedef signed char Bytes __attribute__((vector_size(16)));
typedef uint64_t Words __attribute__((vector_size(16)));

/* The other delimiters too, so that no reader takes one of them for the file's own. Any control
 * character stands in for the tab and the line ends. */
static inline Words specials_in(uint64_t first, uint64_t second)
{
    Bytes bytes = (Bytes)(Words){first, second};
    return (Words)((bytes == ',') | (bytes == '"') | (bytes == ';') | (bytes == '|') |
                   ((bytes & -32) == 0));
}

/* Copies text that is not empty, and says whether it has a special character. */
static inline bool copy_and_check(char *place, const char *text, size_t length)
{
    uint64_t first;
    uint64_t last;
    Words found = {0};
    if (length < sizeof(uint32_t)) {
        place[0] = text[0];
        place[length / 2] = text[length / 2];
        place[length - 1] = text[length - 1];
        first = last = (uint8_t)text[0] * UINT64_C(0x0101010101010000) |
                       (uint64_t)(uint8_t)text[length / 2] << 8 | (uint8_t)text[length - 1];
    } else if (length < sizeof(uint64_t)) {
        uint32_t ends[2];
        memcpy(&ends[0], text, sizeof *ends);
        memcpy(&ends[1], text + length - sizeof *ends, sizeof *ends);
        memcpy(place, &ends[0], sizeof *ends);
        memcpy(place + length - sizeof *ends, &ends[1], sizeof *ends);
        first = last = (uint64_t)ends[0] << 32 | ends[1];
    } else {
        memcpy(&last, text + length - sizeof last, sizeof last);
        memcpy(place + length - sizeof last, &last, sizeof last);
        first = last;
        for (size_t i = 0; i + sizeof first < length; i += sizeof first) {
            memcpy(&first, text + i, sizeof first);
            memcpy(place + i, &first, sizeof first);
            found |= specials_in(first, last);
        }
    }
    found |= specials_in(first, last);
    return (found[0] | found[1]) != 0;
}

static inline char *put_text(char *place, const char *text, size_t length, bool is_for_a_file)
{
    bool quoted = length == 0 || copy_and_check(place, text, length) ||
                  (is_for_a_file ? dk_leading_space(text, length) || dk_trailing_space(text, length)
                                 : text[0] == ' ' || text[length - 1] == ' ');
    return place + (quoted ? csv_write(place, length * 2 + 2, length ? text : "", length) : length);
}

static inline void append_row(DkBuffer *out, const DkValue *row, size_t width, bool is_for_a_file)
{
    size_t room = width * (DK_TIMESTAMP_SIZE + DK_NUMBER_SIZE);
    for (size_t i = 0; i < width; i++)
        room += (size_t)row[i].length * 2;
    char *place = dk_buffer_reserve(out, room);
    for (const DkValue *value = row; value < row + width; value++) {
        if (value->kind == DK_TEXT || value->kind == DK_OTHER) {
            place = put_text(place, value->text, value->length, is_for_a_file);
        } else if (value->kind == DK_INTEGER) {
            place += dk_integer_format(value->integer, place);
        } else if (value->kind == DK_NULL && width == 1) {
            place = put_text(place, "", 0, is_for_a_file); /* a blank line is no record */
        } else {
            out->length = (size_t)(place - out->data);
            dk_value_format(value, out); /* within the room */
            place = out->data + out->length;
        }
        *place++ = ',';
    }
    if (width > 0)
        place[-1] = '\n';
    out->length = (size_t)(place - out->data);
}

void dk_csv_append_row(DkBuffer *out, const DkValue *row, size_t width)
{
    append_row(out, row, width, false);
}

void dk_csv_writer_prepare(const DkCsvWriter *writer, DkBuffer *records, const DkValue *row,
                           size_t width)
{
    if (writer->workbook)
        dk_row_encode(row, width, records);
    else
        append_row(records, row, width, true);
}

bool dk_csv_writer_open(DkCsvWriter *writer, const char *path, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(path ? path : "", -1);
    writer->output = dk_output_open(path, error);
    if (!writer->output || !g_str_has_suffix(lower, ".xlsx"))
        return writer->output != NULL;
    writer->workbook = dk_xlsx_writer_new(writer->output, error);
    return writer->workbook != NULL;
}

void dk_csv_writer_encode(DkCsvWriter *writer, const char *encoding)
{
    writer->encoder = encoding ? dk_encoder_new(encoding) : NULL;
}

static bool write_cells(DkCsvWriter *writer, const DkBuffer *records, GError **error)
{
    g_autofree DkValue *row = g_new(DkValue, writer->width);
    for (const char *at = records->data; at < records->data + records->length;) {
        at = dk_row_decode(at, row, writer->width);
        if (!dk_xlsx_writer_row(writer->workbook, row, writer->width, error))
            return false;
    }
    return true;
}

static bool write_records(DkCsvWriter *writer, const DkBuffer *records, GError **error)
{
    if (records->length == 0)
        return true;
    if (writer->workbook)
        return write_cells(writer, records, error);
    if (writer->encoder)
        return dk_encoder_write(writer->encoder, writer->output, records->data, records->length,
                                error);
    return dk_output_write(writer->output, records->data, records->length, error);
}

static bool flush(DkCsvWriter *writer, GError **error)
{
    bool done = write_records(writer, &writer->pending, error);
    writer->pending.length = 0;
    return done;
}

bool dk_csv_writer_header(DkCsvWriter *writer, const DkSchema *schema, GError **error)
{
    g_autofree DkValue *names = g_new(DkValue, schema->count);
    for (size_t i = 0; i < schema->count; i++)
        names[i] = dk_string(schema->columns[i].name);
    return dk_csv_writer_row(writer, names, schema->count, error);
}

bool dk_csv_writer_row(DkCsvWriter *writer, const DkValue *row, size_t width, GError **error)
{
    writer->width = width;
    dk_csv_writer_prepare(writer, &writer->pending, row, width);
    return writer->pending.length < WRITE_SIZE || flush(writer, error);
}

bool dk_csv_writer_records(DkCsvWriter *writer, const DkBuffer *records, GError **error)
{
    return flush(writer, error) && write_records(writer, records, error);
}

bool dk_csv_writer_commit(DkCsvWriter *writer, GError **error)
{
    return flush(writer, error) &&
           (!writer->workbook || dk_xlsx_writer_finish(writer->workbook, error)) &&
           dk_output_commit(writer->output, error);
}

void dk_csv_writer_clear(DkCsvWriter *writer)
{
    g_clear_pointer(&writer->workbook, dk_xlsx_writer_free);
    g_clear_pointer(&writer->encoder, dk_encoder_free);
    g_clear_pointer(&writer->output, dk_output_free);
    dk_buffer_clear(&writer->pending);
}
