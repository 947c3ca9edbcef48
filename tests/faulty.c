/* dimkit, with the operation that DIMKIT_FAULT numbers made to fail. */
#include "base/fault.h"
#include "tools/commands.h"

#include <stdio.h>

int main(int count, char **arguments)
{
    const char *setting = g_getenv("DIMKIT_FAULT");
    gint64 number = 0;
    if (count < 1 || !setting ||
        !g_ascii_string_to_signed(setting, 10, 1, G_MAXINT, &number, NULL)) {
        fputs("usage: DIMKIT_FAULT=N faulty TOOL [options]\n", stderr);
        return DK_EXIT_USAGE;
    }
    dk_fault_arm((int)number);
    DkExit status = dk_main(arguments);
    if (!dk_fault_fired())
        fputs("the fault was never reached\n", stderr);
    return (int)status;
}
