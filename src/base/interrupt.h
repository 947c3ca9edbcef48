/* Long work asks here whether to go on, so that a signal ends in a rollback and a log line. */
#pragma once

#include "base/error.h"

bool dk_interrupted(void);

/* False, with DK_ERROR_INTERRUPTED, once a signal has come. */
bool dk_keep_going(GError **error);

/* Between these two, signals are not reported: the rollback and its record must finish. */
void dk_interrupt_hold(void);
void dk_interrupt_release(void);

/* Sleeps, unless a signal comes first. */
bool dk_pause(int64_t microseconds, GError **error);
