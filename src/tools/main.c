#include "base/platform.h"
#include "tools/commands.h"

int main(int count, char **arguments)
{
    g_auto(GStrv) words = dk_platform_start(arguments);
    return count > 0 ? (int)dk_main(words) : DK_EXIT_USAGE;
}
