#include "format/csv_writer.h"

#include <csv.h>

enum {
    WRITE_SIZE = 128 * 1024
};

static inline void append_text(DkBuffer *out, const DkValue *value)
{
    /* The other delimiters too, so that no reader takes one of them for the file's own. */
    static const bool special[256] = {
        [','] = true, ['"'] = true, ['\n'] = true, ['\r'] = true,
        [';'] = true, ['|'] = true, ['\t'] = true,
    };
    const char *text = value->text;
    size_t length = value->length;
    size_t room = length * 2 + 2;
    char *place = dk_buffer_reserve(out, room);
    bool quoted = length == 0 || text[0] == ' ' || text[length - 1] == ' ';
    size_t i = 0;
    for (const unsigned char *bytes = (const void *)text; i + 4 <= length; i += 4) {
        quoted |= special[bytes[i]] | special[bytes[i + 1]] | special[bytes[i + 2]] |
                  special[bytes[i + 3]];
        memcpy(place + i, text + i, 4);
    }
    for (; i < length; i++) {
        quoted |= special[(unsigned char)text[i]];
        place[i] = text[i];
    }
    out->length += quoted ? csv_write(place, room, length ? text : "", length) : length;
}

void dk_csv_append_row(DkBuffer *out, const DkValue *row, size_t width)
{
    for (size_t i = 0; i < width; i++) {
        if (row[i].kind == DK_TEXT || row[i].kind == DK_OTHER)
            append_text(out, &row[i]);
        else if (row[i].kind == DK_NULL && width == 1)
            dk_buffer_append(out, "\"\"", 2); /* a blank line is no record */
        else
            dk_value_format(&row[i], out);
        dk_buffer_append_byte(out, i + 1 < width ? ',' : '\n');
    }
}

bool dk_csv_writer_open(DkCsvWriter *writer, const char *path, GError **error)
{
    writer->output = dk_output_open(path, error);
    return writer->output != NULL;
}

static bool flush(DkCsvWriter *writer, GError **error)
{
    size_t size = writer->pending.length;
    writer->pending.length = 0;
    return size == 0 || dk_output_write(writer->output, writer->pending.data, size, error);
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
    dk_csv_append_row(&writer->pending, row, width);
    return writer->pending.length < WRITE_SIZE || flush(writer, error);
}

bool dk_csv_writer_records(DkCsvWriter *writer, const DkBuffer *records, GError **error)
{
    return flush(writer, error) &&
           dk_output_write(writer->output, records->data, records->length, error);
}

bool dk_csv_writer_commit(DkCsvWriter *writer, GError **error)
{
    return flush(writer, error) && dk_output_commit(writer->output, error);
}

void dk_csv_writer_clear(DkCsvWriter *writer)
{
    g_clear_pointer(&writer->output, dk_output_free);
    dk_buffer_clear(&writer->pending);
}
