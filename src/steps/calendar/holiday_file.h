/* A user's own list of holidays and working days. */
#pragma once

#include "engine/step.h"
#include "steps/calendar/workdays.h"

/* Applies the file's rows in their order, and marks in `years`, of 10,000, those that it names. */
bool dk_holiday_file_apply(DkStep *step, const char *path, DkWorkdays *workdays, bool *years,
                           GError **error);
