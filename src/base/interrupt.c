#include "base/interrupt.h"

#include "base/platform.h"

#include <stdatomic.h>

static atomic_int holds;

bool dk_interrupted(void)
{
    return dk_platform_stop_request() && holds == 0;
}

bool dk_keep_going(GError **error)
{
    return !dk_interrupted() ||
           dk_fail_as(error, DK_ERROR_INTERRUPTED, "interrupted by %s", dk_platform_stop_request());
}

void dk_interrupt_hold(void)
{
    holds++;
}

void dk_interrupt_release(void)
{
    holds--;
}

bool dk_pause(int64_t microseconds, GError **error)
{
    const int64_t slice = 50 * G_TIME_SPAN_MILLISECOND;
    for (; microseconds > 0 && !dk_interrupted(); microseconds -= slice)
        g_usleep((gulong)MIN(microseconds, slice));
    return dk_keep_going(error);
}
