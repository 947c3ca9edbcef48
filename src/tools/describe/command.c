#include "tools/describe/forms.h"

#include "base/output.h"

static const DkOptionGroup own_options = {
    "Describing",
    (const DkOption[]){
        {"tool", DK_OPTION_TEXT, "TOOL", .help = "the man page of this tool (default: of dimkit)"},
        {"output", DK_OPTION_PATH, "FILE", .help = "(default: standard output)"},
        {0},
    }};

static bool describe_tool(GString *out, const GArray *commands, const char *name, GError **error)
{
    for (size_t i = 0; i < commands->len; i++) {
        const DkCommand *command = &g_array_index(commands, DkCommand, i);
        if (g_str_equal(command->name, name)) {
            dk_describe_man_page(out, command);
            return true;
        }
    }
    return dk_usage(error, "there is no tool \"%s\"; dimkit --help lists them", name);
}

static bool describe(GString *out, const char *form, const char *tool, GError **error)
{
    g_autoptr(GArray) commands = dk_commands();
    if (tool)
        return g_str_equal(form, "man") ? describe_tool(out, commands, tool, error)
                                        : dk_usage(error, "--tool goes with man");
    if (g_str_equal(form, "man"))
        dk_describe_man_overview(out, commands);
    else if (g_str_equal(form, "bash"))
        dk_describe_bash(out, commands);
    else if (g_str_equal(form, "zsh"))
        dk_describe_zsh(out, commands);
    else if (g_str_equal(form, "schema"))
        dk_describe_schema(out);
    return out->len > 0 || dk_usage(error, "say which: dimkit describe man, bash, zsh or schema");
}

static DkExit run(const DkOptions *options, const char *form, GError **error)
{
    const char *path = dk_option_text(options, "output");
    g_autoptr(GString) out = g_string_new(NULL);
    if (!describe(out, form ? form : "", dk_option_text(options, "tool"), error))
        return DK_EXIT_USAGE;
    g_autoptr(DkOutput) output = dk_output_open(path ? path : "-", error);
    return output && dk_output_write(output, out->str, out->len, error) &&
                   dk_output_commit(output, error)
               ? DK_EXIT_DONE
               : DK_EXIT_FAILED;
}

const DkCommand dk_describe_command = {
    "describe",
    "man|bash|zsh|schema",
    "print a man page, shell completion, or the JSON Schema of job files",
    "schema --output dimkit.schema.json",
    (const DkOptionGroup *const[]){&own_options, NULL},
    run};
