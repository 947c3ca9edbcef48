#include "config/values.h"
#include "engine/transaction.h"
#include "steps/calendar/remembered.h"
#include "steps/calendar/times.h"
#include "steps/loader.h"
#include "steps/tool.h"

static const DkOptionGroup own_options = {
    "Time of day",
    (const DkOption[]){
        {"table", DK_OPTION_TEXT, "TABLE", "the time dimension", "dim_time",
         .check = dk_check_table},
        {"step", DK_OPTION_TEXT, "DURATION", "the time from one row to the next, such as 1s or 15m",
         "1m", .check = dk_check_clock_step},
        {"day-parts", DK_OPTION_PAIRS, "NAME=TIME",
         "where each starts (default: Night=00:00, Morning=06:00, Afternoon=12:00, Evening=18:00)",
         .check = dk_check_day_part},
        {"business-hours", DK_OPTION_TEXT, "FROM-TO", "which may pass midnight", "09:00-17:00",
         .check = dk_check_hours},
        {"max-deletes", DK_OPTION_TEXT, "N[%]", "how many rows a longer step may remove", "0",
         .check = dk_check_limit},
        {0},
    }};

static bool validate(const DkOptions *options, const DkConfiguration *configuration G_GNUC_UNUSED,
                     GError **error)
{
    g_auto(DkClock) clock = {0};
    dk_clock_read(&clock, options);
    for (size_t i = 1; i < clock.parts->len; i++) {
        const DkDayPart *part = &g_array_index(clock.parts, DkDayPart, i);
        if (part->start == part[-1].start)
            return dk_options_refuse(options, "day-parts", error,
                                     "--day-parts: %s and %s start at the same time", part[-1].name,
                                     part->name);
    }
    return dk_offers_check(options, dk_time_columns, error);
}

static bool claims(const DkOptions *options G_GNUC_UNUSED, const char *group G_GNUC_UNUSED,
                   bool is_first_run)
{
    return is_first_run;
}

static bool fill(void *context, GError **error)
{
    static const char *const rule_names[] = {"day-parts", "business-hours", NULL};
    DkStep *step = context;
    g_auto(DkClock) clock = {0};
    g_auto(DkIndexes) chosen = {0};
    g_autoptr(DkOptions) no_options = dk_options_new((const DkOptionGroup *const[]){NULL}, NULL, 0);
    dk_clock_read(&clock, step->options);
    dk_offers_choose(step->options, dk_time_columns, &chosen);
    g_autoptr(DkTarget) target = dk_target_open(step, step->table_name, error);
    /* Rows of two steps must not mix, but facts may refer to those that would go. */
    return target && dk_remembered_options_check(target, rule_names, error) &&
           dk_generated_fit(target, dk_time_columns, &chosen, claims, error) &&
           dk_generated_bind(target, dk_time_columns, &chosen, dk_times_source(&clock, &chosen),
                             no_options, error) &&
           dk_loader_run(target, DK_LOAD_SYNC, false, error) &&
           dk_remembered_options_store(target, rule_names, error);
}

static bool run(DkStep *step, GError **error)
{
    return dk_transaction_run(step, fill, step, error);
}

const DkTool dk_time_tool = {
    .name = "time",
    .summary = "build a time-of-day dimension",
    .example = "--step 15m",
    .groups = (const DkOptionGroup *const[]){&own_options, &dk_generated_options,
                                             &dk_target_options, NULL},
    .validate = validate,
    .run = run,
};
