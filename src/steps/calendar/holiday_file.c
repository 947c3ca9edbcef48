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
static const char *const remarks[] = {"note",   "notes",   "comment", "comments",
                                      "remark", "remarks", "weekday", NULL};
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

static void name_columns(DkOptions *options, size_t count)
{
    for (size_t role = 0; role < MIN(count, ROLES); role++) {
        if (!dk_options_add(options, dk_options_find(options, "columns"), role_names[role][0], true,
                            0, NULL))
            return;
    }
}

static bool is_written_like_a_day(const DkValue *text)
{
    g_autofree char *copy = dk_value_to_string(text);
    return dk_moment_read(text->text, text->length, DK_ORDER_DAY_FIRST, &(DkMoment){0}) ||
           g_regex_match_simple("^[\\d./ -]{6,}$", copy, G_REGEX_RAW, 0);
}

/* How many fields a list has whose first line is a day and no header; or else 0. */
static size_t bare_width(DkStep *step, const char *path)
{
    g_autoptr(DkOptions) options = reading_options(step->options, path);
    name_columns(options, 1);
    g_autoptr(DkSource) source = dk_origin_open(step, options, &dk_source_origin, NULL);
    g_auto(DkBatch) batch = {.size_hint = 1};
    if (!source || !dk_source_next(source, &batch, NULL) || batch.rows == 0)
        return 0;
    const DkValue *first = dk_batch_row(&batch, 0);
    bool is_day = first->kind == DK_TEXT ? is_written_like_a_day(first) : first->kind != DK_NULL;
    return is_day ? MAX(dk_batch_origin(&batch, 0)->field_count, 1) : 0;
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
                                        [ACTION] = {.kind = DK_TEXT}};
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
        dk_feed_bind(feed, field, role, &types[role]);
    }
    return bound[DATE] || dk_fail(error, "%s has no column \"date\"", feed->source->name);
}

static bool read_action(const DkValue *value, DkDayAction *action)
{
    g_autofree char *word = dk_value_to_string(value);
    for (*action = DK_DAY_ADD; word && actions[*action]; (*action)++) {
        if (g_ascii_strcasecmp(g_strstrip(word), actions[*action]) == 0)
            return true;
    }
    return !word;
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
        DkDayAction action;
        if (!read_action(&row[ACTION], &action)) {
            g_autofree char *place = dk_source_place(feed->source, dk_batch_origin(batch, i)->line);
            g_autofree char *word = dk_value_quote(&row[ACTION]);
            return dk_fail(error, "%s: the action %s is not add, remove or work", place, word);
        }
        dk_workdays_amend(workdays, day, action, name ? name : "");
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
    name_columns(options, bare_width(&reader, path));
    DkSource *source = dk_origin_open(&reader, options, &dk_source_origin, error);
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
