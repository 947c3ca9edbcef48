/* The page docs/calendar-columns.md. */
#pragma once

#include "base/error.h"

bool dk_calendar_reference(GString *out, GError **error);
