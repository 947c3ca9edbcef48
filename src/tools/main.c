#include "tools/commands.h"

int main(int count, char **arguments)
{
    return count > 0 ? (int)dk_main(arguments) : DK_EXIT_USAGE;
}
