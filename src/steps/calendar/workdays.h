/* Which days are weekends, holidays and business days. */
#pragma once

#include "steps/calendar/holiday_data.h"

enum {
    DK_LONGEST_HOLIDAY_NAME = 500, /* in characters */
    DK_USUAL_WEEKEND = 1 << 5 | 1 << 6,
};

typedef struct {
    const char *holiday; /* its name, which may be empty; or NULL */
    int32_t count;       /* of business days, up to and with this one */
    bool is_weekend;
    bool is_worked; /* whatever else it is */
} DkWorkday;

typedef struct {
    int64_t first; /* of `days` */
    int64_t last;
    DkWorkday *days;
    int64_t first_known; /* the days that every region's data covers */
    int64_t last_known;
    bool has_region;
    bool has_own_weekend;
    GStringChunk *names;
} DkWorkdays;

/* Makes room for all that the days from `first` to `last` depend on. `weekend` has a bit for each
 * weekday, or is -1 for that of the first region. */
void dk_workdays_start(DkWorkdays *workdays, int64_t first, int64_t last, int weekend);
void dk_workdays_add_region(DkWorkdays *workdays, const DkRegion *region);

typedef enum {
    DK_DAY_ADD, /* a holiday */
    DK_DAY_REMOVE,
    DK_DAY_WORK,
} DkDayAction;

void dk_workdays_amend(DkWorkdays *workdays, int64_t day, DkDayAction action, const char *name);

/* Counts the business days, once all are known. */
void dk_workdays_finish(DkWorkdays *workdays);
void dk_workdays_clear(DkWorkdays *workdays);

static inline const DkWorkday *dk_workday(const DkWorkdays *workdays, int64_t day)
{
    return &workdays->days[day - workdays->first];
}

static inline bool dk_workday_is_business(const DkWorkday *day)
{
    return day->is_worked || (!day->is_weekend && !day->holiday);
}

static inline bool dk_workdays_cover(const DkWorkdays *workdays, int64_t first, int64_t last)
{
    return first >= workdays->first_known && last <= workdays->last_known;
}

/* The business days from `first` to `last`. */
static inline int64_t dk_workdays_count(const DkWorkdays *workdays, int64_t first, int64_t last)
{
    return dk_workday(workdays, last)->count - dk_workday(workdays, first - 1)->count;
}

/* Moves `day` by `direction`, 1 or -1, to a business day. False where none is known in a year. */
bool dk_workdays_step(const DkWorkdays *workdays, int direction, int64_t *day);
