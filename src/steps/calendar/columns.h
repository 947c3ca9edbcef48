/* The columns of a date dimension. Each is a measure of one grain. */
#pragma once

#include "steps/calendar/generated.h"
#include "steps/calendar/spans.h"

typedef enum {
    /* These are the same on every day of a span. */
    DK_SPAN_ID,
    DK_SPAN_LABEL,
    DK_SPAN_NAME,
    DK_SPAN_SHORT_NAME,
    DK_SPAN_YEAR,
    DK_SPAN_NUMBER,
    DK_SPAN_PLACE_IN_QUARTER,
    DK_SPAN_INDEX,
    DK_SPAN_START,
    DK_SPAN_END,
    DK_SPAN_LENGTH,
    DK_SPAN_PREVIOUS,
    DK_SPAN_LAST_QUARTER,
    DK_SPAN_LAST_YEAR,
    DK_SPAN_BUSINESS_DAYS,
    DK_SPAN_OFFSET,
    /* These depend on the day. */
    DK_DAY_ID,
    DK_DAY_PLACE,
    DK_DAY_WEEK_PLACE,
    DK_DAY_ENDS_SPAN,
    DK_DAY_WEEKDAY,
    DK_DAY_ISO_WEEKDAY,
    DK_DAY_ISO_WEEK,
    DK_DAY_ISO_YEAR,
    DK_DAY_NEXT,
    DK_DAY_SPAN_EARLIER,
    DK_DAY_364_EARLIER,
    DK_DAY_FISCAL_YEAR_EARLIER,
    DK_DAY_IS_WEEKEND,
    DK_DAY_IS_PAST,
    DK_DAY_IS_TO_DATE,
    /* These are NULL for a day that the holidays do not cover. */
    DK_DAY_IS_HOLIDAY,
    DK_DAY_HOLIDAY,
    DK_DAY_IS_BUSINESS,
    DK_DAY_BUSINESS_INDEX,
    DK_DAY_BUSINESS_PLACE,
    DK_DAY_ENDS_BUSINESS,
    DK_DAY_PREVIOUS_BUSINESS,
    DK_DAY_NEXT_BUSINESS,
} DkDateMeasure;

extern const DkOffer dk_date_columns[];

static inline bool dk_date_column_is_of_span(const DkOffer *column)
{
    return column->measure < DK_DAY_ID;
}

/* The column that is the key of a grain's table. */
int dk_date_key_column(DkGrain grain);
