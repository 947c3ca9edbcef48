#include "steps/calendar/times.h"

#include "config/values.h"

enum {
    MINUTE = 60,
    HOUR = 3600,
    LONGEST_PART_NAME = 64,
};

typedef enum {
    ID,
    CLOCK_TEXT,
    END_TEXT,
    TEXT_12,
    SLOT_TEXT,
    INDEX,
    OF_DAY,
    OF_NEXT_UNIT,
    HOUR_12,
    AM_PM,
    PART,
    PART_NUMBER,
    IS_BUSINESS,
} Measure;

/* A column's grain is its unit, in seconds. */
const DkOffer dk_time_columns[] = {
    {"time_id", "time", DK_INTEGER, ID, 1, "the key: hours, minutes and seconds"},
    {"time_of_day", "time", DK_TEXT, CLOCK_TEXT, 1, "where the step starts"},
    {"end_time", "time", DK_TEXT, END_TEXT, 1, "the step's last second"},
    {"time_label_12", "time", DK_TEXT, TEXT_12, 1, "the start on a 12-hour clock"},
    {"time_index", "time", DK_INTEGER, INDEX, 1, "a running number, from 0"},
    {"hour_of_day", "time", DK_INTEGER, OF_DAY, HOUR, "0 to 23"},
    {"minute_of_hour", "time", DK_INTEGER, OF_NEXT_UNIT, MINUTE, "0 to 59"},
    {"second_of_minute", "time", DK_INTEGER, OF_NEXT_UNIT, 1, "0 to 59"},
    {"minute_of_day", "time", DK_INTEGER, OF_DAY, MINUTE, "the minutes since midnight"},
    {"second_of_day", "time", DK_INTEGER, OF_DAY, 1, "the seconds since midnight"},
    {"hour_12", "time", DK_INTEGER, HOUR_12, 1, "1 to 12"},
    {"am_pm", "time", DK_TEXT, AM_PM, 1, "AM or PM"},
    {"hour_label", "time", DK_TEXT, SLOT_TEXT, HOUR, "the start of the hour"},
    {"half_hour_label", "time", DK_TEXT, SLOT_TEXT, HOUR / 2, "the start of the half hour"},
    {"quarter_hour_label", "time", DK_TEXT, SLOT_TEXT, HOUR / 4, "the start of the quarter hour"},
    {"day_part", "time", DK_TEXT, PART, 1, "the part of the day"},
    {"day_part_number", "time", DK_INTEGER, PART_NUMBER, 1, "its place in the day, from 1"},
    {"is_business_hours", "time", DK_BOOLEAN, IS_BUSINESS, 1,
     "whether the step starts within business hours"},
    {0},
};

/* H, H:MM or H:MM:SS, up to 24:00; or -1. */
static int64_t read_time(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", 3);
    int64_t time = 0;
    int64_t unit = HOUR;
    for (char **part = parts; *part; part++, unit /= 60) {
        gint64 number;
        if (!g_ascii_string_to_signed(g_strstrip(*part), 10, 0, 59, &number, NULL))
            return -1;
        time += number * unit;
    }
    return *parts && time <= DK_DAY_SECONDS ? time : -1;
}

/* In microseconds. A bare unit is one of it. */
static int64_t read_step(const char *text)
{
    g_autofree char *amount = g_strconcat(g_ascii_isalpha(*text) ? "1" : "", text, NULL);
    return dk_read_duration(amount);
}

bool dk_check_clock_step(const char *text, GError **error)
{
    int64_t step = read_step(text);
    return (step > 0 && step <= DK_DAY && step % DK_SECOND == 0) ||
           dk_usage(error, "\"%s\" is not a step from 1s to 1d in whole seconds, such as 15m",
                    text);
}

bool dk_check_day_part(const char *pair, GError **error)
{
    const char *text;
    g_autofree char *name = dk_pair_split(pair, &text);
    if (g_utf8_strlen(name, -1) > LONGEST_PART_NAME)
        return dk_usage(error, "a name may have up to %d characters", LONGEST_PART_NAME);
    return (read_time(text) >= 0 && read_time(text) < DK_DAY_SECONDS) ||
           dk_usage(error, "\"%s\" is not a time from 00:00 to 23:59:59", text);
}

static bool read_hours(const char *text, DkClock *clock)
{
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    clock->opens = read_time(ends[0]);
    clock->closes = ends[1] ? read_time(ends[1]) : -1;
    return clock->opens >= 0 && clock->closes >= 0 && clock->opens != clock->closes;
}

bool dk_check_hours(const char *text, GError **error)
{
    return read_hours(text, &(DkClock){0}) ||
           dk_usage(error, "\"%s\" is not a span of hours such as 09:00-17:00", text);
}

static void clear_part(void *part)
{
    g_free(((DkDayPart *)part)->name);
}

void dk_clock_read(DkClock *clock, const DkOptions *options)
{
    static const char *const usual[] = {"Night=0", "Morning=6", "Afternoon=12", "Evening=18", NULL};
    const char *const *pairs = dk_option_list(options, "day-parts");
    clock->step = read_step(dk_option_text(options, "step")) / DK_SECOND;
    clock->has_unknown = dk_option_given(options, "unknown-row");
    read_hours(dk_option_text(options, "business-hours"), clock);
    clock->parts = g_array_new(FALSE, FALSE, sizeof(DkDayPart));
    g_array_set_clear_func(clock->parts, clear_part);
    for (const char *const *pair = pairs ? pairs : usual; *pair; pair++) {
        const char *time;
        DkDayPart part = {.name = dk_pair_split(*pair, &time)};
        part.start = read_time(time);
        g_array_append_val(clock->parts, part);
    }
    g_array_sort(clock->parts, dk_compare_int64);
}

void dk_clock_clear(DkClock *clock)
{
    g_clear_pointer(&clock->parts, g_array_unref);
}

/* The last part goes on past midnight. */
static size_t part_at(const DkClock *clock, int64_t time)
{
    size_t count = clock->parts->len;
    size_t started = 0;
    while (started < count && g_array_index(clock->parts, DkDayPart, started).start <= time)
        started++;
    return started ? started - 1 : count - 1;
}

/* HH:MM or HH:MM:SS, and then `suffix`. */
static DkValue clock_text(int64_t time, bool has_seconds, const char *suffix, DkArena *arena)
{
    char *stamp = dk_arena_alloc(arena, DK_TIMESTAMP_SIZE);
    dk_timestamp_format(time * DK_SECOND, stamp);
    char *text = stamp + DK_DATE_LENGTH + 1;
    char *end = g_stpcpy(text + (has_seconds ? 8 : 5), suffix);
    return dk_bytes(DK_TEXT, text, (size_t)(end - text));
}

DkValue dk_clock_value(const DkClock *clock, const DkOffer *column, int64_t time, DkArena *arena)
{
    int64_t hour_12 = (time / HOUR + 11) % 12 + 1;
    bool is_pm = time >= 12 * HOUR;
    switch ((Measure)column->measure) {
    case ID:
        return dk_integer(time / HOUR * 10000 + time / MINUTE % 60 * 100 + time % 60);
    case CLOCK_TEXT:
        return clock_text(time, true, "", arena);
    case END_TEXT:
        return clock_text(MIN(time + clock->step, DK_DAY_SECONDS) - 1, true, "", arena);
    case TEXT_12:
        return clock_text(hour_12 * HOUR + time % HOUR, clock->step % MINUTE != 0,
                          is_pm ? " PM" : " AM", arena);
    case SLOT_TEXT:
        return clock_text(time - time % column->grain, false, "", arena);
    case INDEX:
        return dk_integer(time / clock->step);
    case OF_DAY:
        return dk_integer(time / column->grain);
    case OF_NEXT_UNIT:
        return dk_integer(time / column->grain % 60);
    case HOUR_12:
        return dk_integer(hour_12);
    case AM_PM:
        return dk_string(is_pm ? "PM" : "AM");
    case PART:
        return dk_string(g_array_index(clock->parts, DkDayPart, part_at(clock, time)).name);
    case PART_NUMBER:
        return dk_integer((int64_t)part_at(clock, time) + 1);
    default:
        return dk_whole(DK_BOOLEAN, clock->opens < clock->closes
                                        ? time >= clock->opens && time < clock->closes
                                        : time >= clock->opens || time < clock->closes);
    }
}

typedef struct {
    DkSource source;
    const DkClock *clock;
    const DkIndexes *chosen;
} Times;

static bool fill(DkSource *source, DkBatch *batch, GError **error G_GNUC_UNUSED)
{
    const Times *times = (Times *)source;
    const DkClock *clock = times->clock;
    for (int64_t i = source->position; !dk_batch_is_full(batch); i++) {
        int64_t time = (i - clock->has_unknown) * clock->step;
        if (time >= DK_DAY_SECONDS)
            break;
        DkValue *row = dk_batch_add(batch, (DkRowOrigin){.line = i + 1});
        for (size_t k = 0; k < times->chosen->count; k++) {
            const DkOffer *column = &dk_time_columns[times->chosen->items[k]];
            row[k] = time < 0 ? dk_offer_unknown(column)
                              : dk_clock_value(clock, column, time, &batch->arena);
        }
        if (time < 0)
            row[0] = dk_integer(-1); /* since 0 is midnight */
    }
    return true;
}

DkSource *dk_times_source(const DkClock *clock, const DkIndexes *chosen)
{
    static const DkSourceMethods methods = {.fill = fill};
    Times *times = g_new(Times, 1);
    *times = (Times){{&methods, g_strdup("the clock"), .unique_keys = true, .from_database = true,
                      .size = DK_DAY_SECONDS / clock->step * (int64_t)(chosen->count * 8)},
                     clock,
                     chosen};
    return &times->source;
}
