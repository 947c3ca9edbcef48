#include "steps/tool.h"

#include "config/values.h"
#include "engine/expressions.h"
#include "engine/origin.h"
#include "engine/survey.h"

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

const DkOptionGroup dk_source_options = {
    "Source", (const DkOption[]){
                  {"source", DK_OPTION_PLACE, "FILE|CONNECTION",
                   "a CSV file, - for standard input, or a connection", .required = true},
                  {"source-table", DK_OPTION_TEXT, "TABLE", "the table to read from a connection",
                   .check = dk_check_table},
                  {"query", DK_OPTION_TEXT, "SQL", .help = "or the query to run there"},
                  {0},
              }};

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
        {"delimiter", DK_OPTION_TEXT, "CHARACTER",
         "between fields (default: the comma, semicolon, tab or pipe that fits)",
         .check = dk_check_delimiter},
        {"header-line", DK_OPTION_TEXT, "N",
         "the line of the header (default: below any title lines)", .check = dk_check_positive},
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
        {0},
    }};

const DkOptionGroup dk_target_options = {
    "Target",
    (const DkOption[]){
        {"target", DK_OPTION_CONNECTION, "CONNECTION", "a URL, or a name from the configuration",
         .fallback = "warehouse"},
        {"target-timezone", DK_OPTION_TEXT, "ZONE", "the zone that timestamps are kept in", "UTC",
         .check = dk_check_zone},
        {"lock-timeout", DK_OPTION_TEXT, "DURATION",
         "how long to wait for another run on the table", "1h", .check = dk_check_duration},
        {0},
    }};

const DkOptionGroup dk_column_options = {
    "Changing columns",
    (const DkOption[]){
        {"new-columns", DK_OPTION_TEXT, "stop|add|ignore",
         "for a source column that the table lacks", .fallback = "stop"},
        {"missing-columns", DK_OPTION_TEXT, "stop|keep",
         "for a column that the last run supplied and this source lacks", .fallback = "stop"},
        {0},
    }};

const DkOptionGroup dk_key_options = {
    "Keys", (const DkOption[]){
                {"duplicates", DK_OPTION_TEXT, "reject|first|last",
                 "for rows that share a key but differ", .fallback = "reject"},
                {"null-keys", DK_OPTION_TEXT, "reject|match",
                 "for a row with an empty part in its key", .fallback = "reject"},
                {0},
            }};

const DkOptionGroup dk_deletion_options = {
    "Deleting",
    (const DkOption[]){
        {"scope", DK_OPTION_PAIRS, "COLUMN=VALUE",
         .help = "replace and delete only among these rows"},
        {"max-deletes", DK_OPTION_TEXT, "N[%]",
         "fail where more rows would go (default: more than 20% and more than 10)",
         .check = dk_check_limit},
        {"allow-empty", DK_OPTION_FLAG, .help = "let a source with no good rows remove every row"},
        {0},
    }};

const DkOptionGroup dk_reject_options = {
    "Rejected rows",
    (const DkOption[]){
        {"max-errors", DK_OPTION_TEXT, "N[%]",
         "fail with more rejects (default: all rows, or more than 5% and more than 20)",
         .check = dk_check_limit},
        {"error-table", DK_OPTION_TEXT, "TABLE", "where they go", "dimkit_errors",
         .check = dk_check_table},
        {"error-file", DK_OPTION_PATH, "FILE", .help = "also write them as CSV"},
        {0},
    }};
