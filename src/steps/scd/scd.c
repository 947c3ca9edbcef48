#include "config/values.h"
#include "engine/intake.h"
#include "engine/transaction.h"
#include "steps/lookup/enrich.h"
#include "steps/lookup/lookup.h"
#include "steps/scd/backfill.h"
#include "steps/scd/changelog.h"
#include "steps/scd/layout.h"
#include "steps/scd/snapshot.h"
#include "steps/sets/in_database.h"
#include "steps/tool.h"

static const DkOptionGroup own_options = {
    "Dimension",
    (const DkOption[]){
        {"table", DK_OPTION_TEXT, "TABLE", "the dimension; it is created if missing",
         .check = dk_check_table, .required = true},
        {"key", DK_OPTION_LIST, "COLUMNS", "what identifies a member in the source",
         .required = true},
        {"type0", DK_OPTION_LIST, "COLUMNS", .help = "a change is ignored"},
        {"type1", DK_OPTION_LIST, "COLUMNS", .help = "a change overwrites every version"},
        {"type1-current", DK_OPTION_LIST, "COLUMNS",
         .help = "a change overwrites the current version"},
        {"type3", DK_OPTION_LIST, "COLUMNS",
         .help = "a change overwrites every version, and the value before goes to previous_COLUMN"},
        {"type6", DK_OPTION_LIST, "COLUMNS",
         .help = "a change opens a version, as in any other column, and current_COLUMN has the "
                 "latest value"},
        {"at", DK_OPTION_TEXT, "TIMESTAMP",
         "when the changes take effect (default: the start of the run)",
         .check = dk_check_timestamp},
        {"effective", DK_OPTION_TEXT, "COLUMN",
         .help = "read a change log: each row holds from its time in this column, in whatever "
                 "order rows come"},
        {"change-column", DK_OPTION_TEXT, "COLUMN",
         .help = "in a change log, a D here ends the member"},
        {"flags", DK_OPTION_LIST, "NEW,CHANGED,DELETED", .help = "other words for I, U and D"},
        {"backfill", DK_OPTION_FLAG,
         .help = "the source is a folder of snapshots with dates in their names: load those not "
                 "loaded yet, oldest first"},
        {"deletes", DK_OPTION_TEXT, "ignore|close|mark",
         "for members that a snapshot lacks; in a change log, mark makes a D row a version",
         .fallback = "ignore"},
        {"unknown", DK_OPTION_PAIRS, "COLUMN=VALUE",
         .help = "values for the unknown member, whose surrogate key is 0"},
        {"no-unknown", DK_OPTION_FLAG, .help = "keep no unknown member"},
        {0},
    }};

static bool check_one_role_each(const DkOptions *options, GError **error)
{
    for (DkRole role = DK_TYPE0; role <= DK_TYPE6; role++) {
        const char *option = dk_role_options[role];
        for (const char *const *name = option ? dk_option_list(options, option) : NULL;
             name && *name; name++) {
            for (DkRole earlier = DK_TYPE0; earlier <= role; earlier++) {
                const char *other = earlier == role ? "key" : dk_role_options[earlier];
                if (other && dk_names_contain(dk_option_list(options, other), *name))
                    return dk_options_refuse(options, option, error,
                                             "\"%s\" is in both --%s and --%s", *name, other,
                                             option);
            }
        }
    }
    return true;
}

static bool validate(const DkOptions *options, const DkConfiguration *configuration G_GNUC_UNUSED,
                     GError **error)
{
    if (dk_option_is(options, "valid-from", "none") || dk_option_is(options, "valid-to", "none"))
        return dk_options_refuse(options, NULL, error,
                                 "a dimension needs both --valid-from and --valid-to");
    if (dk_option_given(options, "unknown") && dk_option_given(options, "no-unknown"))
        return dk_options_refuse(options, "unknown", error,
                                 "give either --unknown or --no-unknown");
    static const char *const rivals[][2] = {{"effective", "at"},       {"effective", "scope"},
                                            {"effective", "backfill"}, {"backfill", "at"},
                                            {"backfill", "watermark"}, {"backfill", "source-table"},
                                            {"backfill", "query"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rivals); i++) {
        if (dk_option_given(options, rivals[i][0]) && dk_option_given(options, rivals[i][1]))
            return dk_options_refuse(options, rivals[i][1], error, "--%s does not go with --%s",
                                     rivals[i][1], rivals[i][0]);
    }
    bool is_log = dk_option_given(options, "effective");
    if (dk_option_given(options, "change-column") && !is_log)
        return dk_options_refuse(options, "change-column", error,
                                 "--change-column needs --effective, for the time of each change");
    if (is_log && !dk_option_given(options, "change-column") &&
        !dk_option_is(options, "deletes", "ignore"))
        return dk_options_refuse(
            options, "deletes", error,
            "a change log deletes only by its D rows; name their --change-column");
    return check_one_role_each(options, error) && dk_in_database_validate(options, error) &&
           dk_watermark_check(
               options, is_log || dk_option_is(options, "deletes", "ignore") ? NULL : "deletes",
               error);
}

static bool load(void *context, GError **error)
{
    DkStep *step = context;
    g_autoptr(DkTarget) target = dk_target_open(step, step->table_name, error);
    g_auto(DkDimension) dimension = {.target = target};
    DkField *effective;
    DkField *flag;
    g_auto(DkWatermark) watermark = {0};
    return target && dk_intake_open(target, &watermark, error) &&
           dk_enrich(target->feed, NULL, error) &&
           dk_target_set_key(target, dk_option_list(step->options, "key"), error) &&
           dk_intake_set_aside(target, "effective", &effective, error) &&
           dk_intake_set_aside(target, "change-column", &flag, error) &&
           dk_dimension_bind(&dimension, error) &&
           (effective ? dk_changelog_load(&dimension, error)
                      : dk_snapshot_load(&dimension, error)) &&
           dk_dimension_finish(&dimension, error) &&
           dk_watermark_advance(&watermark, target, error);
}

static bool run(DkStep *step, GError **error)
{
    if (dk_in_database_is_chosen(step))
        return dk_in_database_run(step, dk_sets_scd, error);
    return dk_option_given(step->options, "backfill") ? dk_backfill(step, load, error)
                                                      : dk_transaction_run(step, load, step, error);
}

const DkTool dk_scd_tool = {
    .name = "scd",
    .summary = "load a slowly changing dimension",
    .example = "--source customers.csv --table dim_customer --key id --type1 email",
    .groups =
        (const DkOptionGroup *const[]){&own_options, &dk_source_options, &dk_target_options,
                                       &dk_key_options, &dk_watermark_options,
                                       &dk_enrichment_options, &dk_deletion_options,
                                       &dk_column_options, &dk_reject_options, &dk_layout_options,
                                       &dk_in_database_options, &dk_reading_options, NULL},
    .validate = validate,
    .run = run,
};
