/* The rows of a time-of-day dimension. */
#pragma once

#include "steps/calendar/generated.h"

enum {
    DK_DAY_SECONDS = 86400
};

typedef struct {
    int64_t start;
    char *name;
} DkDayPart;

/* Times are seconds from midnight. */
typedef struct {
    int64_t step;
    GArray *parts; /* DkDayPart, in order of time */
    int64_t opens;
    int64_t closes;
    bool has_unknown;
} DkClock;

extern const DkOffer dk_time_columns[];

/* `clock` starts zeroed. */
void dk_clock_read(DkClock *clock, const DkOptions *options);
void dk_clock_clear(DkClock *clock);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkClock, dk_clock_clear)

bool dk_check_clock_step(const char *text, GError **error);
bool dk_check_day_part(const char *pair, GError **error);
bool dk_check_hours(const char *text, GError **error);

DkValue dk_clock_value(const DkClock *clock, const DkOffer *column, int64_t time, DkArena *arena);

/* Both must outlast the source, whose columns the caller adds. */
DkSource *dk_times_source(const DkClock *clock, const DkIndexes *chosen);
