#include "steps/calendar/holiday_file.h"

#include "engine/origin.h"
#include "engine/rejects.h"
#include "engine/survey.h"
#include "steps/tool.h"

typedef enum {
    DATE,
    NAME,
    ACTION,
    ROLES,
} Role;

static const char *const role_names[ROLES][6] = {
    [DATE] = {"date", "day_date", "holiday_date", "day", "day_id"},
    [NAME] = {"name", "holiday_name", "holiday", "title", "description"},
    [ACTION] = {"action"},
};
static const char *const remarks[] = {"note", "notes", "comment", "weekday", NULL};
static const char *const actions[] = {"add", "remove", "work", NULL};

static DkOptions *reading_options(const DkOptions *step_options, const char *path)
{
    static const DkOptionGroup *const groups[] = {&dk_source_options, &dk_reading_options, NULL};
    static const char *const passed[] = {"encoding", "date-format"};
    DkOptions *options = dk_options_new(groups, step_options->file, step_options->line);
    dk_options_replace(options, "source", path);
    dk_options_replace(options, "keep-totals", "true");
    for (size_t i = 0; i < G_N_ELEMENTS(passed); i++) {
        if (dk_option_given(step_options, passed[i]))
            dk_options_replace(options, passed[i], dk_option_text(step_options, passed[i]));
    }
    return options;
}

/* A bare list has a day where the header would be, and that day must not be lost. */
static DkSource *open_list(DkStep *step, DkOptions *options, GError **error)
{
    g_autoptr(DkSource) source = dk_origin_open(step, options, &dk_source_origin, error);
    if (!source || source->schema.count == 0 ||
        !g_regex_match_simple("\\d{4}|\\d[-./]\\d", source->schema.columns[0].name, 0, 0))
        return g_steal_pointer(&source);
    for (size_t role = 0; role < MIN(source->schema.count, ROLES); role++) {
        if (!dk_options_add(options, dk_options_find(options, "columns"), role_names[role][0], true,
                            0, error))
            return NULL;
    }
    return dk_origin_open(step, options, &dk_source_origin, error);
}

/* Of one or two columns, whatever their names, the first is the date and the other the name. */
static int role_of(const DkFeed *feed, size_t index)
{
    for (int role = 0; role < ROLES; role++) {
        if (dk_names_contain(role_names[role], feed->fields[index].name))
            return role;
    }
    if (feed->field_count > 2 || g_ascii_strcasecmp(feed->fields[index].name, "type") == 0)
        return -1;
    bool date_is_second =
        feed->field_count == 2 && dk_names_contain(role_names[DATE], feed->fields[1].name);
    return index == 0 && !date_is_second ? DATE : NAME;
}

static bool bind_fields(DkFeed *feed, GError **error)
{
    static const DkType types[ROLES] = {[DATE] = {.kind = DK_DATE},
                                        [NAME] = {DK_TEXT, .length = DK_LONGEST_HOLIDAY_NAME},
                                        [ACTION] = {.kind = DK_INTEGER}};
    bool bound[ROLES] = {0};
    for (size_t i = 0; i < feed->field_count; i++) {
        DkField *field = &feed->fields[i];
        int role = role_of(feed, i);
        if (role < 0 && dk_names_contain(remarks, field->name))
            continue;
        if (role < 0 || bound[role]) {
            return dk_fail(
                error,
                "%s has a column \"%s\"; a list of holidays has date, and may have name, "
                "action (add, remove or work) and note",
                feed->source->name, field->name);
        }
        bound[role] = true;
        field->required = role == DATE;
        field->settled = role == ACTION;
        dk_feed_bind(feed, field, role, &types[role]);
        if (role == ACTION)
            field->steps[0].words = actions;
    }
    return bound[DATE] || dk_fail(error, "%s has no column \"date\"", feed->source->name);
}

static bool apply_rows(const DkFeed *feed, DkBatch *batch, DkWorkdays *workdays, bool *years,
                       GError **error)
{
    for (size_t i = 0; i < batch->rows; i++) {
        DkValue row[ROLES] = {0};
        DkFault fault;
        if (!dk_feed_convert(feed, batch, i, false, row, &batch->arena, &fault))
            return dk_fault_fail(feed, batch, &fault, error);
        int64_t day = CLAMP(row[DATE].integer, DK_FIRST_DAY, DK_LAST_DAY);
        g_autofree char *name = dk_value_to_string(&row[NAME]);
        dk_workdays_amend(workdays, day,
                          row[ACTION].kind ? (DkDayAction)row[ACTION].integer : DK_DAY_ADD,
                          name ? name : "");
        years[dk_civil_from_days(day).year] = true;
    }
    return true;
}

bool dk_holiday_file_apply(DkStep *step, const char *path, DkWorkdays *workdays, bool *years,
                           GError **error)
{
    /* The list is small, so even a check reads all of it. */
    DkRun run = *step->run;
    run.mode = DK_RUN_DRY;
    DkStep reader = *step;
    reader.run = &run;
    g_autoptr(DkOptions) options = reading_options(step->options, path);
    DkSource *source = open_list(&reader, options, error);
    g_autoptr(DkFeed) feed = source ? dk_feed_new(&reader, options, source, error) : NULL;
    if (!feed || !bind_fields(feed, error) || !dk_survey(feed, 1, error))
        return false;
    dk_source_rewind(feed->source);
    g_auto(DkBatch) batch = {.size_hint = 1 << 16};
    do {
        if (!dk_source_next(feed->source, &batch, error) ||
            !apply_rows(feed, &batch, workdays, years, error))
            return false;
    } while (batch.rows > 0);
    return true;
}
