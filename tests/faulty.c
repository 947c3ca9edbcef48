/* dimkit, with the operation that DIMKIT_FAULT numbers made to fail. With DIMKIT_FAULT_SIGNAL, that
 * signal comes instead. A run that does not get so far says how many operations it had. */
#include "base/fault.h"
#include "config/values.h"
#include "tools/commands.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_int operations;
static int chosen;
static int stop_signal;

static bool fails(void)
{
    if (++operations != chosen)
        return false;
    return stop_signal == 0 || raise(stop_signal) != 0;
}

int main(int count, char **arguments)
{
    if (count < 1 || !g_getenv("DIMKIT_FAULT")) {
        fputs("usage: DIMKIT_FAULT=N [DIMKIT_FAULT_SIGNAL=N] faulty TOOL [options]\n", stderr);
        return DK_EXIT_USAGE;
    }
    chosen = (int)dk_read_integer(g_getenv("DIMKIT_FAULT"));
    stop_signal = (int)dk_read_integer(g_getenv("DIMKIT_FAULT_SIGNAL"));
    dk_fault_arm(fails);
    DkExit status = dk_main(arguments);
    if (chosen < 1 || operations < chosen)
        fprintf(stderr, "no fault in %d operations\n", (int)operations);
    return (int)status;
}
