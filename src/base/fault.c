#include "base/fault.h"

static bool (*armed)(void);

void dk_fault_arm(bool (*fails)(void))
{
    armed = fails;
}

bool dk_fault_pass(const char *operation, GError **error)
{
    return !armed || !armed() || dk_fail(error, "injected fault in %s", operation);
}
