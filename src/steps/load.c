#include "config/values.h"
#include "engine/intake.h"
#include "engine/transaction.h"
#include "steps/loader.h"
#include "steps/lookup/enrich.h"
#include "steps/lookup/lookup.h"
#include "steps/sets/in_database.h"
#include "steps/tool.h"

static const DkOptionGroup own_options = {
    "Loading",
    (const DkOption[]){
        {"table", DK_OPTION_TEXT, "TABLE", "the table to load; it is created if missing",
         .check = dk_check_table, .required = true},
        {"mode", DK_OPTION_TEXT, "full|append|upsert|sync",
         "replace the contents; add rows; insert and update by key; or also delete",
         .required = true},
        {"key", DK_OPTION_LIST, "COLUMNS", .help = "what identifies a row"},
        {"update", DK_OPTION_LIST, "COLUMNS", .help = "update only these"},
        {"insert-only", DK_OPTION_FLAG, .help = "update nothing"},
        {"change-column", DK_OPTION_TEXT, "COLUMN", .help = "apply a feed of I, U and D rows"},
        {"flags", DK_OPTION_LIST, "NEW,CHANGED,DELETED", .help = "other words for those"},
        {0},
    }};

static bool validate(const DkOptions *options, const DkConfiguration *configuration G_GNUC_UNUSED,
                     GError **error)
{
    static const struct {
        const char *option;
        const char *modes;
    } limits[] = {{"update", "upsert or sync"},
                  {"insert-only", "upsert or sync"},
                  {"change-column", "upsert"},
                  {"scope", "full or sync"}};
    const char *mode = dk_option_text(options, "mode");
    if (dk_option_choice(options, "mode") >= DK_LOAD_UPSERT && !dk_option_given(options, "key"))
        return dk_options_refuse(options, "mode", error, "--mode %s needs a --key", mode);
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        if (dk_option_given(options, limits[i].option) && !strstr(limits[i].modes, mode)) {
            return dk_options_refuse(options, limits[i].option, error,
                                     "--%s goes with --mode %s, not %s", limits[i].option,
                                     limits[i].modes, mode);
        }
    }
    if (dk_option_given(options, "update") && dk_option_given(options, "insert-only"))
        return dk_options_refuse(options, "update", error, "give either --update or --insert-only");
    return dk_in_database_validate(options, error) &&
           dk_watermark_check(options, strstr("full sync", mode) ? "mode" : NULL, error);
}

static bool load(void *context, GError **error)
{
    DkStep *step = context;
    g_autoptr(DkTarget) target = dk_target_open(step, step->table_name, error);
    g_auto(DkWatermark) watermark = {0};
    return target && dk_intake_open(target, &watermark, error) &&
           dk_enrich(target->feed, NULL, error) &&
           dk_target_set_key(target, dk_option_list(step->options, "key"), error) &&
           dk_loader_bind(target, error) &&
           dk_loader_run(target, (DkLoadMode)dk_option_choice(step->options, "mode"), false,
                         error) &&
           dk_watermark_advance(&watermark, target, error);
}

static bool run(DkStep *step, GError **error)
{
    if (dk_in_database_is_chosen(step))
        return dk_in_database_run(step, dk_sets_load, error);
    return dk_transaction_run(step, load, step, error);
}

const DkTool dk_load_tool = {
    .name = "load",
    .summary = "load a table: full, append, upsert or sync",
    .example = "--source products.csv --table product --mode upsert --key sku",
    .groups = (const DkOptionGroup *const[]){&own_options, &dk_source_options, &dk_target_options,
                                             &dk_key_options, &dk_watermark_options,
                                             &dk_enrichment_options, &dk_deletion_options,
                                             &dk_column_options, &dk_reject_options,
                                             &dk_in_database_options, &dk_reading_options, NULL},
    .validate = validate,
    .run = run,
};
