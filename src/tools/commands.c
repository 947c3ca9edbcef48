#include "tools/commands.h"

static const DkCommand *const own_commands[] = {
    &dk_init_command, &dk_run_command, &dk_check_command, &dk_export_command, &dk_describe_command};

GArray *dk_commands(void)
{
    GArray *commands = g_array_new(FALSE, FALSE, sizeof(DkCommand));
    for (size_t i = 0; i < G_N_ELEMENTS(own_commands); i++)
        g_array_append_vals(commands, own_commands[i], 1);
    for (const DkTool *const *tool = dk_tools; *tool; tool++) {
        DkCommand command = {(*tool)->name,    (*tool)->takes_source ? "SOURCE" : NULL,
                             (*tool)->summary, (*tool)->example,
                             (*tool)->groups,  NULL};
        g_array_append_val(commands, command);
    }
    return commands;
}

GPtrArray *dk_command_groups(const DkCommand *command)
{
    GPtrArray *groups = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (const DkOptionGroup *const *group = command->groups; *group; group++)
        g_ptr_array_add(groups, (void *)*group);
    if (!command->run)
        g_ptr_array_add(groups, (void *)&dk_run_options);
    return groups;
}
