#include "steps/tool.h"

#include "config/values.h"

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
