#include "steps/calendar/workdays.h"

#include "row/calendar.h"

enum {
    LONGEST_SEARCH = 366,
    MARGIN = 400, /* more than that search, and than any year */
};

static DkWorkday *find(DkWorkdays *workdays, int64_t day)
{
    return day < workdays->first || day > workdays->last ? NULL
                                                         : &workdays->days[day - workdays->first];
}

static void mark_weekends(DkWorkdays *workdays, int weekend, const DkBuffer *changes)
{
    const int64_t *days = dk_buffer_items(changes, int64_t);
    size_t next = 0;
    for (int64_t day = workdays->first; day <= workdays->last; day++) {
        for (; next < dk_buffer_count(changes, int64_t) && days[next] <= day; next++)
            weekend ^= 1 << dk_weekday(days[next]);
        find(workdays, day)->is_weekend = weekend >> dk_weekday(day) & 1;
    }
}

void dk_workdays_start(DkWorkdays *workdays, int64_t first, int64_t last, int weekend)
{
    /* The running count starts in 1970, so that it does not depend on the range. */
    *workdays = (DkWorkdays){MIN(first, 0) - MARGIN,          MAX(last, 0) + MARGIN,
                             .first_known = INT64_MIN,        .last_known = INT64_MAX,
                             .has_own_weekend = weekend >= 0, .names = g_string_chunk_new(4096)};
    workdays->days = g_new0(DkWorkday, (size_t)(workdays->last - workdays->first + 1));
    mark_weekends(workdays, weekend >= 0 ? weekend : DK_USUAL_WEEKEND, &(DkBuffer){0});
}

/* A day's several names are joined as the data joins them. */
static void add_holiday(DkWorkdays *workdays, DkWorkday *day, const char *name)
{
    if (!day->holiday || !*day->holiday) {
        day->holiday = g_string_chunk_insert_const(workdays->names, name);
        return;
    }
    g_autofree char *both = g_strconcat(day->holiday, "; ", name, NULL);
    if (!strstr(day->holiday, name) && g_utf8_strlen(both, -1) <= DK_LONGEST_HOLIDAY_NAME)
        day->holiday = g_string_chunk_insert_const(workdays->names, both);
}

void dk_workdays_amend(DkWorkdays *workdays, int64_t number, DkDayAction action, const char *name)
{
    DkWorkday *day = find(workdays, number);
    if (!day)
        return;
    day->is_worked = action == DK_DAY_WORK;
    if (action == DK_DAY_ADD)
        add_holiday(workdays, day, name);
    else if (action == DK_DAY_REMOVE)
        day->holiday = NULL;
}

static void add_named_day(void *day, void *name, void *workdays)
{
    dk_workdays_amend(workdays, GPOINTER_TO_INT(day), DK_DAY_ADD, name);
}

void dk_workdays_add_region(DkWorkdays *workdays, const DkRegion *region)
{
    workdays->first_known = MAX(workdays->first_known, region->first);
    workdays->last_known = MIN(workdays->last_known, region->last);
    g_hash_table_foreach(region->names, add_named_day, workdays);
    if (workdays->has_region)
        return;
    workdays->has_region = true;
    if (!workdays->has_own_weekend)
        mark_weekends(workdays, DK_USUAL_WEEKEND, &region->weekend_changes);
    for (size_t i = 0; i < dk_buffer_count(&region->working_days, int64_t); i++)
        dk_workdays_amend(workdays, dk_buffer_items(&region->working_days, int64_t)[i], DK_DAY_WORK,
                          NULL);
}

void dk_workdays_finish(DkWorkdays *workdays)
{
    int32_t count = 0;
    for (int64_t number = workdays->first; number <= workdays->last; number++) {
        DkWorkday *day = find(workdays, number);
        count += dk_workday_is_business(day);
        day->count = count;
    }
}

void dk_workdays_clear(DkWorkdays *workdays)
{
    g_clear_pointer(&workdays->days, g_free);
    g_clear_pointer(&workdays->names, g_string_chunk_free);
}

bool dk_workdays_step(const DkWorkdays *workdays, int direction, int64_t *day)
{
    for (int i = 0; i < LONGEST_SEARCH; i++) {
        *day += direction;
        if (!dk_workdays_cover(workdays, *day, *day))
            return false;
        if (dk_workday_is_business(dk_workday(workdays, *day)))
            return true;
    }
    return false;
}
