/* The options that say where a source is, and how to read it. */
#include "steps/tool.h"

#include "config/values.h"
#include "engine/expressions.h"
#include "engine/sources/files.h"
#include "engine/survey.h"
#include "format/decode.h"
#include "format/encode.h"
#include "format/xlsx/reader.h"

bool dk_check_type(const char *pair, GError **error)
{
    const char *kind = strchr(pair, '=') + 1;
    return dk_kind_from_name(kind) != DK_NULL ||
           dk_usage(error,
                    "\"%s\" is not text, integer, decimal, float, boolean, date or timestamp",
                    kind);
}

static bool check_rename(const char *pair, GError **error)
{
    return strchr(pair, '=')[1] || dk_usage(error, "\"%s\" gives no new name", pair);
}

static bool check_normal_form(const char *text, GError **error)
{
    return g_ascii_strcasecmp(text, "nfc") == 0 || dk_usage(error, "\"%s\" is not nfc", text);
}

const DkOptionGroup dk_source_options = {
    "Source",
    (const DkOption[]){
        {"source", DK_OPTION_PLACE, "FILE|CONNECTION",
         "a CSV, Excel or JSON file, a folder or a pattern such as 'in/*.csv', - for standard "
         "input, an HTTP or LDAP URL, or a connection",
         .required = true},
        {"source-table", DK_OPTION_TEXT, "TABLE", "the table to read from a connection",
         .check = dk_check_table},
        {"query", DK_OPTION_TEXT, "SQL", .help = "or the query to run there"},
        {"expect-file", DK_OPTION_FLAG, .help = "fail where no new file has come to a drop folder"},
        {0},
    }};

/* What two sources of one step may each have their own of. X takes an option's name, form,
 * argument, check and help. A resource is a place, since it may hold a secret. */
/* clang-format off */
#define OPTIONS_OF_ONE_SOURCE(X) \
    X("format", DK_OPTION_TEXT, "csv|xlsx|json|jsonl", NULL, \
      "(default: as the file's first bytes and its name show)") \
    X("delimiter", DK_OPTION_TEXT, "CHARACTER", dk_check_delimiter, \
      "between fields (default: the comma, semicolon, tab or pipe that fits)") \
    X("header-line", DK_OPTION_TEXT, "N", dk_check_positive, \
      "the line or row of the header (default: below any title lines)") \
    X("normalize", DK_OPTION_TEXT, "nfc", check_normal_form, \
      "compose letters and their accents, so that text which looks equal is") \
    X("sheet", DK_OPTION_TEXT, "NAME|NUMBER", NULL, \
      "of a workbook (default: the first visible one)") \
    X("range", DK_OPTION_TEXT, "CELLS", dk_check_cell_range, \
      "the table on that sheet, from its header on, as in A5:F90 or A5:F") \
    X("json-path", DK_OPTION_TEXT, "PATH", NULL, \
      "where the rows are, as in data.items (default: the one list of objects)") \
    X("keep-json", DK_OPTION_LIST, "FIELDS", NULL, \
      "keep these nested objects as JSON text, not as a column for each key") \
    X("member", DK_OPTION_TEXT, "PATTERN", NULL, \
      "the files to read from a zip or tar archive that has several") \
    X("files", DK_OPTION_TEXT, "new|latest|all", NULL, \
      "which files of a folder or pattern (default: those new to the table, or else all)") \
    X("resource", DK_OPTION_PLACE, "PATH", NULL, \
      "HTTP: what to get under the connection's URL, as in customers?active=1") \
    X("next-page", DK_OPTION_TEXT, "PATH", NULL, \
      "HTTP: the JSON field or the header that has the next page's URL or cursor") \
    X("page-parameter", DK_OPTION_TEXT, "NAME", NULL, \
      "HTTP: the parameter for that cursor, or else for the page's number") \
    X("offset-parameter", DK_OPTION_TEXT, "NAME", NULL, \
      "HTTP: or the one for the count of rows to skip") \
    X("ldap-filter", DK_OPTION_TEXT, "FILTER", NULL, \
      "LDAP: the entries to read, as in (objectClass=person)") \
    X("attributes", DK_OPTION_LIST, "NAMES", NULL, \
      "LDAP: their attributes (default: all but passwords)")

#define COMMON(name, form, argument, checker, words) \
    {name, form, argument, words, .check = (checker)},
#define OF_PART(part, name, form, argument, checker) \
    {part "-" name, form, argument, "--" name " for --" part, .check = (checker), .of_part = true},
#define OF_OLD(name, form, argument, checker, words) OF_PART("old", name, form, argument, checker)
#define OF_NEW(name, form, argument, checker, words) OF_PART("new", name, form, argument, checker)
#define OF_IN(name, form, argument, checker, words) OF_PART("in", name, form, argument, checker)

const DkOptionGroup dk_side_options = {
    "Reading one side",
    (const DkOption[]){OPTIONS_OF_ONE_SOURCE(OF_OLD) OPTIONS_OF_ONE_SOURCE(OF_NEW) {0}}};

const DkOptionGroup dk_in_options = {
    "Reading what is looked in",
    (const DkOption[]){
        OPTIONS_OF_ONE_SOURCE(OF_IN)
        OF_PART("in", "columns", DK_OPTION_LIST, "NAMES", NULL)
        {0}}};
/* clang-format on */

const DkOptionGroup dk_reading_options = {
    "Reading",
    (const DkOption[]){
        {"rename", DK_OPTION_PAIRS, "OLD=NEW",
         "rename columns; other options then use the new names", .check = check_rename},
        {"ignore", DK_OPTION_LIST, "COLUMNS", .help = "leave columns out, of the error table too"},
        {"types", DK_OPTION_PAIRS, "COLUMN=TYPE",
         "declare text, integer, decimal, float, boolean, date or timestamp",
         .check = dk_check_type},
        {"derive", DK_OPTION_REPEATED, "NAME=EXPRESSION",
         "add or replace a column, in SQLite's SQL with exact decimals",
         .check = dk_check_derivation},
        {"filter", DK_OPTION_REPEATED, "EXPRESSION", "read only the rows for which it is true",
         .check = dk_check_filter},
        {"encoding", DK_OPTION_TEXT, "NAME",
         "the file's character set, unless it has a byte-order mark (default: UTF-8)",
         .check = dk_check_encoding},
        {"columns", DK_OPTION_LIST, "NAMES",
         .help = "the column names of a file that has no header"},
        {"null", DK_OPTION_LIST, "TEXTS", .help = "other spellings of NULL, such as n/a"},
        {"keep-empty", DK_OPTION_FLAG,
         .help = "read an empty field of a text column as empty text, not NULL"},
        {"no-trim", DK_OPTION_FLAG, .help = "keep the spaces around unquoted fields"},
        {"keep-totals", DK_OPTION_FLAG, .help = "load a last row that looks like totals"},
        {"date-format", DK_OPTION_REPEATED, "[COLUMN=]PATTERN",
         "how dates are written, such as %d/%m/%Y", .check = dk_check_date_format},
        {"decimal-mark", DK_OPTION_REPEATED, "[COLUMN=]MARK", "a point or a comma",
         .check = dk_check_decimal_mark},
        {"timezone", DK_OPTION_TEXT, "ZONE",
         "the zone of timestamps that have no offset (default: keep them as written)",
         .check = dk_check_zone},
        /* clang-format off */
        OPTIONS_OF_ONE_SOURCE(COMMON)
        /* clang-format on */
        {"max-pages", DK_OPTION_TEXT, "N", "HTTP: read no more pages than this",
         .check = dk_check_positive},
        {"file-order", DK_OPTION_TEXT, "name|time", "of a folder's files", .fallback = "name"},
        {"settle", DK_OPTION_TEXT, "DURATION",
         "for how long a folder's file must not have changed (default: 3s)",
         .check = dk_check_duration},
        {"file-column", DK_OPTION_TEXT, "NAME",
         .help = "add a column with the name of each row's file"},
        {"max-size", DK_OPTION_TEXT, "SIZE",
         "the most that a file or a reply may unpack to (default: 256M, and 200 times its size)",
         .check = dk_check_size},
        {0},
    }};

const DkOptionGroup dk_output_options = {
    "Writing", (const DkOption[]){
                   {"output-encoding", DK_OPTION_TEXT, "NAME",
                    "the character set of CSV output; utf-8-bom suits Excel (default: UTF-8)",
                    .check = dk_check_output_encoding},
                   {0},
               }};
