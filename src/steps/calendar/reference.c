#include "steps/calendar/reference.h"

#include "steps/calendar/date_options.h"
#include "steps/calendar/times.h"
#include "steps/tool.h"

static void append_row(GString *out, const DkOffer *column, const DkOffer *before, DkValue example)
{
    if (!before || !g_str_equal(before->group, column->group)) {
        g_string_append_printf(
            out, "\n### %s\n\n| Column | Type | Example | Holds |\n|---|---|---|---|\n",
            column->group);
    }
    g_autofree char *text = dk_value_to_string(&example);
    g_string_append_printf(out, "| `%s` | %s | %s | %s |\n", column->name,
                           dk_kind_name(column->kind), text ? text : "NULL", column->help);
}

static bool append_dates(GString *out, DkArena *arena, GError **error)
{
    g_autoptr(DkOptions) options = dk_options_new(dk_tool_find("date")->groups, NULL, 0);
    dk_options_replace(options, "holidays", "US");
    dk_options_replace(options, "fiscal-end-month", "6");
    dk_options_replace(options, "today", "2026-06-01");
    int64_t day = dk_civil_to_days((DkCivil){2026, 5, 25});
    g_auto(DkCalendar) calendar = {0};
    if (!dk_calendar_open(&calendar, &(DkStep){&(DkRun){0}, .options = options}, day, day, error))
        return false;
    g_string_append(out, "\n## dimkit date\n\nThe examples are of 25 May 2026, with\n"
                         "`--holidays US --fiscal-end-month 6 --relative --today 2026-06-01`.\n");
    for (const DkOffer *column = dk_date_columns; column->name; column++) {
        append_row(out, column, column == dk_date_columns ? NULL : column - 1,
                   dk_calendar_value(&calendar, column, day, arena));
    }
    return true;
}

static void append_times(GString *out, DkArena *arena)
{
    g_autoptr(DkOptions) options = dk_options_new(dk_tool_find("time")->groups, NULL, 0);
    g_auto(DkClock) clock = {0};
    dk_clock_read(&clock, options);
    g_string_append(out, "\n## dimkit time\n\nThe examples are of 14:47, with the defaults.\n");
    for (const DkOffer *column = dk_time_columns; column->name; column++) {
        append_row(out, column, column == dk_time_columns ? NULL : column - 1,
                   dk_clock_value(&clock, column, (14 * 60 + 47) * 60, arena));
    }
}

bool dk_calendar_reference(GString *out, GError **error)
{
    g_auto(DkArena) arena = {0};
    g_string_append(out,
                    "# Calendar columns\n\n`dimkit export --format columns` writes this page. "
                    "Each lower heading is a group, which\n"
                    "[`--columns` and `--ignore`](calendar.md#choosing-columns) take by name.\n");
    if (!append_dates(out, &arena, error))
        return false;
    append_times(out, &arena);
    return true;
}
