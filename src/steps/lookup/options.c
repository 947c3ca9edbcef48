#include "steps/lookup/lookup.h"

#include "config/values.h"
#include "engine/expressions.h"
#include "engine/origin.h"
#include "engine/survey.h"
#include "steps/scd/layout.h"
#include "steps/tool.h"

static bool check_cache(const char *text, GError **error)
{
    return g_str_equal(text, "all") || g_str_equal(text, "none") || g_str_equal(text, "0") ||
           dk_check_positive(text, NULL) ||
           dk_usage(error, "\"%s\" is not all, none or a number of rows", text);
}

static bool check_condition(const char *text, GError **error)
{
    return g_regex_match_simple("^[^<>=!]+(<=|>=|<>|!=|<|>|=)[^<>=!]+$", text, 0, 0) ||
           dk_usage(error, "\"%s\" is not of the form COLUMN OPERATOR FIELD, such as low<=age",
                    text);
}

const DkOptionGroup dk_lookup_options = {
    "Looking up",
    (const DkOption[]){
        {"in", DK_OPTION_PLACE, "FILE|CONNECTION", .help = "what to look in (default: the target)"},
        {"in-table", DK_OPTION_TEXT, "TABLE", "the table there", .check = dk_check_table},
        {"in-query", DK_OPTION_TEXT, "SQL", .help = "or the query"},
        {"on", DK_OPTION_LIST, "FIELD[=COLUMN]", .help = "what must be equal"},
        {"where", DK_OPTION_LIST, "CONDITIONS", "what else must hold, as in low<=age,high>age",
         .check = check_condition},
        {"as-of", DK_OPTION_TEXT, "FIELD",
         .help = "find a dimension's version at this time (default: the current one)"},
        {"order-by", DK_OPTION_TEXT, "COLUMN [desc]", .help = "take the first of several matches"},
        {"return", DK_OPTION_LIST, "COLUMN[=NAME]",
         .help =
             "what to append (default: a dimension's surrogate key, or all of a join's columns)"},
        {"join", DK_OPTION_TEXT, "SQL",
         .help = "or run this query for each row, and emit a row for each result"},
        {"params", DK_OPTION_LIST, "FIELDS", .help = "the values for its ? marks"},
        {"miss", DK_OPTION_TEXT, "keep|reject|drop|infer|insert",
         "for a row without a match; infer adds a placeholder to the dimension, and insert a row "
         "to a junk dimension",
         .fallback = "keep"},
        {"default", DK_OPTION_PAIRS, "NAME=VALUE",
         .help = "what a kept miss gets (default: NULL, or the unknown member's key)"},
        {"max-misses", DK_OPTION_TEXT, "N[%]", "fail with more", .check = dk_check_limit},
        {"cache", DK_OPTION_TEXT, "all|none|ROWS",
         "(default: read the table once or probe it in batches, whichever is quicker)",
         .check = check_cache},
        {"in-filter", DK_OPTION_REPEATED, "EXPRESSION", "--filter for what is looked in",
         .check = dk_check_filter, .of_part = true},
        {"in-derive", DK_OPTION_REPEATED, "NAME=EXPRESSION", "--derive for it",
         .check = dk_check_derivation, .of_part = true},
        {"in-types", DK_OPTION_PAIRS, "COLUMN=TYPE", "--types for it", .check = dk_check_type,
         .of_part = true},
        {"in-encoding", DK_OPTION_TEXT, "NAME", "--encoding for it", .check = dk_check_encoding,
         .of_part = true},
        {"in-null", DK_OPTION_LIST, "TEXTS", "--null for it", .of_part = true},
        {"in-date-format", DK_OPTION_REPEATED, "[COLUMN=]PATTERN", "--date-format for it",
         .check = dk_check_date_format, .of_part = true},
        {"in-decimal-mark", DK_OPTION_REPEATED, "[COLUMN=]MARK", "--decimal-mark for it",
         .check = dk_check_decimal_mark, .of_part = true},
        {0},
    }};

/* In a job's list of lookups, the reading options can only mean what is looked in. */
const DkOptionGroup dk_enrichment_options = {
    "Keys of facts",
    (const DkOption[]){
        {"date-key", DK_OPTION_LIST, "FIELD[=NAME]",
         .help = "add a date's day_id, such as 20260331"},
        {"lookups", DK_OPTION_NESTED, "LIST",
         "in a job file: lookups to make, each with the options of dimkit lookup",
         .nested =
             (const DkOptionGroup *const[]){&dk_lookup_options, &dk_layout_options, &dk_key_options,
                                            &dk_reading_options, &dk_in_options, NULL}},
        {0},
    }};

static bool refuse_beside(const DkOptions *options, const char *given, const char *const *others,
                          GError **error)
{
    for (; *others; others++) {
        if (dk_option_given(options, *others))
            return dk_options_refuse(options, *others, error, "--%s does not go with --%s", *others,
                                     given);
    }
    return true;
}

static bool check_place(const DkOptions *options, const DkOptions *step_options,
                        const DkConfiguration *configuration, GError **error)
{
    bool selects = dk_option_given(options, "in-table") || dk_option_given(options, "in-query");
    bool has_place = dk_option_given(options, "in");
    if (has_place && !dk_option_given(options, "join"))
        return dk_origin_check(options, configuration,
                               &(DkOriginOptions){"in", "in-table", "in-query"}, error);
    if (!selects && !dk_option_given(options, "join"))
        return dk_options_refuse(
            options, NULL, error,
            "say what to look in, with --in, --in-table, --in-query or --join");
    if (dk_option_given(options, "in-table") &&
        !refuse_beside(options, "in-table", (const char *const[]){"in-query", NULL}, error))
        return false;
    return dk_reference_check(configuration,
                              has_place ? dk_option_text(options, "in")
                                        : dk_option_text(step_options, "target"),
                              error) ||
           dk_options_locate(options, "in", error);
}

bool dk_lookup_validate(const DkOptions *options, const DkOptions *step_options,
                        const DkConfiguration *configuration, GError **error)
{
    static const char *const not_with_join[] = {"in-table", "in-query", "on",        "where",
                                                "as-of",    "order-by", "in-filter", "in-derive",
                                                "in-types", NULL};
    static const char *const not_with_adding[] = {"in-query",  "join",     "where",   "in-filter",
                                                  "in-derive", "in-types", "default", NULL};
    DkMissPolicy miss = (DkMissPolicy)dk_option_choice(options, "miss");
    if (!check_place(options, step_options, configuration, error))
        return false;
    if (miss >= DK_MISS_INFER &&
        !refuse_beside(options, miss == DK_MISS_INFER ? "miss infer" : "miss insert",
                       not_with_adding, error))
        return false;
    if (miss >= DK_MISS_INFER && !dk_option_given(options, "in-table"))
        return dk_options_refuse(options, "miss", error, "--miss %s needs an --in-table to add to",
                                 dk_option_text(options, "miss"));
    if (dk_option_given(options, "join"))
        return refuse_beside(options, "join", not_with_join, error);
    if (dk_option_given(options, "params"))
        return dk_options_refuse(options, "params", error, "--params needs a --join");
    return dk_option_given(options, "on") || dk_option_given(options, "where") ||
           dk_options_refuse(options, NULL, error, "say what must match, with --on or --where");
}
