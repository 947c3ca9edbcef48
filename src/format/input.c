#include "format/input.h"

#include "format/json/reader.h"
#include "format/xlsx/reader.h"

enum {
    HEAD_SIZE = 1024
};

static DkFormat format_of_name(const char *name)
{
    static const struct {
        const char *pattern;
        DkFormat format;
    } kinds[] = {{"csv|tsv", DK_FORMAT_CSV},
                 {"json", DK_FORMAT_JSON},
                 {"jsonl|ndjson", DK_FORMAT_JSON_LINES}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *pattern =
            g_strdup_printf("\\.(%s)(\\.(gz|zst|xz|bz2))?$", kinds[i].pattern);
        if (g_regex_match_simple(pattern, name, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return kinds[i].format;
    }
    return DK_FORMAT_UNKNOWN;
}

static const char *unreadable_kind(const char *head)
{
    static const char *const kinds[][2] = {
        {"\xD0\xCF\x11\xE0",
         "an old .xls workbook, or one with a password; save it as .xlsx without one"},
        {"PAR1\x15", "a Parquet file; export it as CSV or JSON"},
        {"%PDF-", "a PDF file; export its table as CSV"},
        {"SQLite format 3", "a SQLite database; write sqlite:PATH, and name a table or a query"},
        {"<!doctype html", "a web page, not data"},
        {"<html", "a web page, not data"},
        {"<table", "a web page, not data; if a spreadsheet opens it, save it as .xlsx"},
        {"<?xml", "XML; export it as CSV, JSON or .xlsx"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_ascii_strncasecmp(head, kinds[i][0], strlen(kinds[i][0])) == 0)
            return kinds[i][1];
    }
    return NULL;
}

static const char *past_spaces(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* A header such as [id],[name] is not. */
static bool looks_like_json(const char *head)
{
    char second = *past_spaces(head + (*head != '\0'));
    return second &&
           ((*head == '{' && strchr("\"}", second)) || (*head == '[' && strchr("{[]", second)));
}

bool dk_input_format(const DkInput *input, const DkReading *reading, DkFormat *format,
                     GError **error)
{
    char bytes[HEAD_SIZE + 1] = {0};
    if (!dk_file_read(input->file, 0, bytes, (size_t)MIN(dk_file_size(input->file), HEAD_SIZE),
                      error))
        return false;
    const char *head = past_spaces(bytes + (g_str_has_prefix(bytes, "\xEF\xBB\xBF") ? 3 : 0));
    const char *unreadable = reading->format == DK_FORMAT_CSV ? NULL : unreadable_kind(head);
    if (unreadable)
        return dk_fail(error, "%s is %s", input->name, unreadable);
    *format = reading->format;
    if (g_str_has_prefix(bytes, "PK\3\4"))
        *format = DK_FORMAT_XLSX;
    if (!*format)
        *format = format_of_name(input->name);
    if (!*format)
        *format = looks_like_json(head) ? DK_FORMAT_JSON : DK_FORMAT_CSV;
    return true;
}

DkSource *dk_input_open(const DkInput *input, const DkReading *reading, GError **error)
{
    DkFormat format;
    if (!dk_input_format(input, reading, &format, error))
        return NULL;
    if (format == DK_FORMAT_XLSX)
        return dk_xlsx_open(input->file, input->name, reading, error);
    DkFile *file = dk_file_share(input->file);
    if (format == DK_FORMAT_CSV)
        return dk_csv_open(file, input->name, &reading->csv, error);
    g_autoptr(DkJsonReader) reader = dk_json_reader_new(input->name, reading);
    return dk_json_reader_add(reader, file, NULL, format == DK_FORMAT_JSON_LINES, error)
               ? dk_json_reader_finish(reader, error)
               : NULL;
}
