/* What others need to know of a `periods` step. */
#pragma once

#include "config/options.h"

/* The table that it reads. */
char *dk_periods_calendar(const DkOptions *options);
