#include "base/fault.h"

#include <stdatomic.h>

static atomic_int remaining;
static atomic_bool fired;

void dk_fault_arm(int number)
{
    remaining = number;
    fired = false;
}

bool dk_fault_fired(void)
{
    return fired;
}

bool dk_fault_pass(const char *operation, GError **error)
{
    if (remaining <= 0 || atomic_fetch_sub(&remaining, 1) != 1)
        return true;
    fired = true;
    return dk_fail(error, "injected fault in %s", operation);
}
