#include "row/convert_time.h"

bool dk_spelling_match_patterns(const DkSpelling *spelling, const DkValue *text, DkMoment *moment)
{
    for (const char *const *pattern = spelling->patterns; pattern && *pattern; pattern++) {
        if (dk_moment_read_pattern(text->text, text->length, *pattern, moment))
            return true;
    }
    return false;
}

static DkMisfit read_moment(const DkSpelling *spelling, DkValue value, DkMoment *moment)
{
    char digits[DK_NUMBER_SIZE];
    if (value.kind == DK_INTEGER) /* such as 20260331 */
        value = dk_bytes(DK_TEXT, digits, dk_integer_format(value.integer, digits));
    if (dk_kind_is_time(value.kind)) {
        bool endless = value.integer == DK_ENDLESS_FUTURE || value.integer == DK_ENDLESS_PAST;
        *moment =
            (DkMoment){value.kind == DK_DATE && !endless ? value.integer * DK_DAY : value.integer,
                       .has_time = value.kind != DK_DATE, .has_offset = value.kind == DK_INSTANT};
        return DK_FITS;
    }
    if (value.kind != DK_TEXT)
        return DK_NOT_A_DATE;
    if (spelling->patterns && dk_spelling_match_patterns(spelling, &value, moment))
        return DK_FITS;
    if (dk_moment_read(value.text, value.length, spelling->day_order, moment))
        return moment->short_year ? DK_SHORT_YEAR : DK_FITS;
    if (!dk_value_is_word(&value, "infinity") && !dk_value_is_word(&value, "-infinity"))
        return spelling->unsettled ? DK_UNSETTLED : DK_NOT_A_DATE;
    *moment = (DkMoment){.time = value.text[0] == '-' ? DK_ENDLESS_PAST : DK_ENDLESS_FUTURE};
    return DK_FITS;
}

static int64_t round_to_ticks(int64_t time, int ticks_per_minute)
{
    const int64_t minute = 60 * DK_SECOND;
    int64_t start = dk_floor_divide(time, minute) * minute;
    int64_t ticks = ((time - start) * ticks_per_minute + minute / 2) / minute;
    if (start + ticks * minute / ticks_per_minute == (DK_LAST_DAY + 1) * DK_DAY)
        ticks--;
    return start + ticks * minute / ticks_per_minute;
}

static int64_t round_time(int64_t time, int digits)
{
    int64_t unit = 1;
    for (; digits < 6; digits++)
        unit *= 10;
    int64_t rounded = dk_floor_divide(time + unit / 2, unit) * unit;
    return rounded == (DK_LAST_DAY + 1) * DK_DAY ? rounded - unit : rounded;
}

/* Moves a moment to the column's clock: UTC for instants, else the target zone's. */
static bool change_clock(const DkConverter *converter, const DkMoment *moment, int64_t *time)
{
    DkKind kind = converter->type.kind;
    DkZone *zone = converter->source_zone ? converter->source_zone : converter->target_zone;
    *time = moment->time;
    /* The calendar's first and last days stand for "always", which no zone changes. */
    if (!moment->has_offset &&
        (*time >= DK_LAST_DAY * DK_DAY || *time < (DK_FIRST_DAY + 1) * DK_DAY))
        return true;
    if (!moment->has_offset) {
        if (kind == DK_DATE || (kind == DK_TIMESTAMP && !converter->source_zone))
            return true;
        if (!dk_zone_to_utc(zone, moment->time, time))
            return false;
    }
    if (kind != DK_INSTANT && *time < DK_LAST_DAY * DK_DAY)
        *time = dk_zone_from_utc(converter->target_zone, *time);
    return true;
}

DkMisfit dk_convert_time(const DkConverter *converter, DkValue *value)
{
    const DkType *type = &converter->type;
    DkMoment moment;
    DkMisfit misfit = read_moment(&converter->spelling, *value, &moment);
    if (misfit)
        return misfit;
    int64_t time = moment.time;
    if (time != DK_ENDLESS_FUTURE && time != DK_ENDLESS_PAST) {
        if (!change_clock(converter, &moment, &time))
            return DK_SKIPPED_TIME;
        if (type->ticks_per_minute)
            time = round_to_ticks(time, type->ticks_per_minute);
        if (type->has_scale)
            time = round_time(time, type->scale);
        if (time < DK_FIRST_DAY * DK_DAY || time >= (DK_LAST_DAY + 1) * DK_DAY)
            return DK_OUT_OF_RANGE;
        if (type->kind == DK_DATE) {
            if (time % DK_DAY != 0)
                return DK_HAS_TIME;
            time /= DK_DAY;
        }
    }
    *value = dk_whole(type->kind, time);
    return DK_FITS;
}
