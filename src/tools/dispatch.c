/* From the program's name and first word to a command. */
#include "config.h"

#include "tools/commands.h"

#include "base/file.h"
#include "base/log.h"
#include "base/platform.h"
#include "base/text.h"
#include "tools/arguments.h"
#include "tools/help.h"

#include <unistd.h>

static DkExit print(const char *text, GError **error)
{
    return dk_write_all(STDOUT_FILENO, "standard output", text, strlen(text), error)
               ? DK_EXIT_DONE
               : DK_EXIT_FAILED;
}

static DkExit print_overview(const GArray *commands, GError **error)
{
    g_autoptr(GString) out =
        g_string_new("dimkit builds and refreshes the dimensions of a data warehouse.\n\n"
                     "Usage: dimkit TOOL [options]\n\nTools:\n");
    for (size_t i = 0; i < commands->len; i++) {
        const DkCommand *command = &g_array_index(commands, DkCommand, i);
        g_string_append_printf(out, "  %-10s%s\n", command->name, command->summary);
    }
    g_string_append(out, "\n`dimkit TOOL --help` lists a tool's options. To begin: dimkit init "
                         "demo && dimkit run demo\n\n"
                         "Exit status: 0 done, 1 failed and rolled back, 2 wrong usage, 3 done "
                         "with rejected rows.\n");
    return print(out->str, error);
}

static DkExit print_help(const DkCommand *command, const DkOptionGroup *const *groups,
                         GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_printf(out, "dimkit %s: %s\n\nUsage:   dimkit %s%s%s%s\nExample: dimkit %s %s\n",
                    command->name, command->summary, command->name, command->operand ? " " : "",
                    command->operand ? command->operand : "", *groups ? " [options]" : "",
                    command->name, command->example);
    dk_help_append_options(out, groups);
    return print(out->str, error);
}

static bool asks_for_help(char *const *words)
{
    return g_strv_contains((const char *const *)words, "--help") ||
           g_strv_contains((const char *const *)words, "-h");
}

/* `words` starts with the command's name. */
static DkExit run_command(const DkCommand *command, char *const *words, bool wants_help,
                          GError **error)
{
    g_autoptr(GPtrArray) groups = dk_command_groups(command);
    g_autoptr(DkOptions) options =
        dk_options_new((const DkOptionGroup *const *)groups->pdata, NULL, 0);
    if (wants_help || asks_for_help(words))
        return print_help(command, options->groups, error);
    g_auto(GStrv) operands = NULL;
    if (!dk_arguments_read(words, options, &operands, error))
        return DK_EXIT_USAGE;
    const char *surplus = operands[0] && command->operand ? operands[1] : operands[0];
    if (command->run && operands[0] && dk_url_is_connection(operands[0])) {
        dk_usage(error, "%s takes no connection; those are in a job's configuration",
                 command->name);
        return DK_EXIT_USAGE;
    }
    if (surplus) {
        dk_usage(error,
                 "\"%s\" belongs to no option; a list is written with commas, and a value with "
                 "spaces in quotes",
                 dk_url_is_connection(surplus) ? "a connection" : surplus);
        return DK_EXIT_USAGE;
    }
    if (!command->run && operands[0] &&
        !dk_options_add(options, dk_options_find(options, "source"), operands[0], true, 0, error))
        return DK_EXIT_USAGE;
    return command->run
               ? command->run(options, operands[0], error)
               : dk_run_tool(dk_tool_find(command->name), g_steal_pointer(&options), error);
}

static DkExit dispatch(char **arguments, GError **error)
{
    g_autoptr(GArray) commands = dk_commands();
    g_autofree char *program = g_path_get_basename(arguments[0]);
    bool is_alias =
        g_str_has_prefix(program, "dimkit-") && g_ascii_isalpha(program[strlen("dimkit-")]);
    bool wants_help = !is_alias && g_strcmp0(arguments[1], "help") == 0;
    char **words = is_alias ? arguments : arguments + 1 + wants_help;
    const char *name = is_alias ? program + strlen("dimkit-") : words[0];
    if (g_strcmp0(arguments[1], "--version") == 0)
        return print(PACKAGE_STRING "\n", error);
    if (!name || (*name == '-' && asks_for_help(words))) {
        DkExit status = print_overview(commands, error);
        return arguments[1] ? status : DK_EXIT_USAGE;
    }
    g_autofree const char **names = g_new(const char *, commands->len);
    for (size_t i = 0; i < commands->len; i++) {
        names[i] = g_array_index(commands, DkCommand, i).name;
        if (g_str_equal(names[i], name))
            return run_command(&g_array_index(commands, DkCommand, i), words, wants_help, error);
    }
    const char *nearest = dk_text_nearest(name, names, commands->len);
    dk_usage(error, "there is no tool \"%.*s\"; ", (int)strcspn(name, "=:"), name);
    if (nearest)
        dk_error_append(error, "did you mean \"%s\"?", nearest);
    else
        dk_error_append(error, "dimkit --help lists them");
    return DK_EXIT_USAGE;
}

DkExit dk_main(char **arguments)
{
    g_autoptr(GError) error = NULL;
    dk_platform_catch_signals();
    dk_platform_return_large_blocks();
    DkExit status = dispatch(arguments, &error);
    if (error)
        dk_log(DK_LOG_ERROR, "%s", error->message);
    dk_log_close();
    return status;
}
