#include "tools/describe/forms.h"

#include "tools/help.h"

static bool takes_a_file(const DkOption *option)
{
    return option->form == DK_OPTION_PATH || option->form == DK_OPTION_PLACE;
}

/* The words of `one|other`, with spaces between them; NULL for any other text. */
static char *words_of(const char *argument)
{
    return dk_option_has_choices(&(DkOption){.argument = argument})
               ? g_strdelimit(g_strdup(argument), "|", ' ')
               : NULL;
}

/* The options that a command line can have. */
static GPtrArray *options_of(const DkCommand *command)
{
    g_autoptr(GPtrArray) groups = dk_command_groups(command);
    GPtrArray *options = g_ptr_array_new();
    for (size_t i = 0; i < groups->len; i++) {
        for (const DkOption *option = ((DkOptionGroup *)groups->pdata[i])->options; option->name;
             option++) {
            if (!option->nested)
                g_ptr_array_add(options, (void *)option);
        }
    }
    return options;
}

static void append_names(GString *out, const GArray *commands, const char *prefix)
{
    for (size_t i = 0; i < commands->len; i++)
        g_string_append_printf(out, " %s%s", prefix, g_array_index(commands, DkCommand, i).name);
}

static void append_bash_command(GString *out, const DkCommand *command)
{
    g_autoptr(GPtrArray) options = options_of(command);
    g_autoptr(GString) names = g_string_new("--help");
    g_autofree char *operands = words_of(command->operand);
    g_string_append_printf(out, "    %s)\n        case $previous in\n", command->name);
    for (size_t i = 0; i < options->len; i++) {
        const DkOption *option = options->pdata[i];
        g_autofree char *choices = words_of(option->argument);
        g_string_append_printf(names, " --%s", option->name);
        if (choices)
            g_string_append_printf(out, "        --%s) words='%s' ;;\n", option->name, choices);
        else if (option->form != DK_OPTION_FLAG)
            g_string_append_printf(out, "        --%s) %s ;;\n", option->name,
                                   takes_a_file(option) ? "files=1" : "return");
    }
    g_string_append_printf(out, "        *) words='%s'", names->str);
    if (operands)
        g_string_append_printf(out, "; [[ $current == -* ]] || words='%s'", operands);
    else if (command->operand)
        g_string_append(out, "; [[ $current == -* ]] || files=1");
    g_string_append(out, " ;;\n        esac\n        ;;\n");
}

void dk_describe_bash(GString *out, const GArray *commands)
{
    g_string_append(out, "# shellcheck shell=bash\n"
                         "_dimkit() {\n"
                         "    local program=${1##*/} current=$2 previous=$3 words='' files=''\n"
                         "    local tool=${COMP_WORDS[1]}\n"
                         "    COMPREPLY=()\n"
                         "    # Bash splits --option=value into three words.\n"
                         "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
                         "    current=${current#=}\n"
                         "    if [[ $program == dimkit-* ]]; then\n"
                         "        tool=${program#dimkit-}\n"
                         "    elif ((COMP_CWORD == 1)); then\n"
                         "        tool=help\n"
                         "    fi\n"
                         "    case $tool in\n"
                         "    help) words='--help --version");
    append_names(out, commands, "");
    g_string_append(out, "' ;;\n");
    for (size_t i = 0; i < commands->len; i++)
        append_bash_command(out, &g_array_index(commands, DkCommand, i));
    g_string_append(out, "    esac\n"
                         "    if [[ $files ]]; then\n"
                         "        compopt -o default\n"
                         "    else\n"
                         "        mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
                         "    fi\n"
                         "}\n"
                         "complete -F _dimkit dimkit");
    append_names(out, commands, "dimkit-");
    g_string_append_c(out, '\n');
}

/* Puts a backslash before each character that _arguments would act on. */
static void append_escaped(GString *out, const char *text, const char *specials)
{
    for (; *text; text++)
        g_string_append_printf(out, "%s%c", strchr(specials, *text) ? "\\" : "", *text);
}

static void append_zsh_value(GString *spec, const char *argument, bool is_file)
{
    g_autofree char *choices = words_of(argument);
    g_string_append_c(spec, ':');
    append_escaped(spec, argument, "\\:");
    if (choices)
        g_string_append_printf(spec, ":(%s)", choices);
    else
        g_string_append(spec, is_file ? ":_files" : ": ");
}

static void append_word(GString *out, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);
    g_string_append_printf(out, " \\\n        %s", quoted);
}

static void append_zsh_command(GString *out, const DkCommand *command)
{
    g_autoptr(GPtrArray) options = options_of(command);
    g_autoptr(GString) spec = g_string_new("1");
    g_string_append_printf(out, "%s)\n    _arguments '--help[list the options]'", command->name);
    if (command->operand) {
        append_zsh_value(spec, command->operand, true);
        append_word(out, spec->str);
    }
    for (size_t i = 0; i < options->len; i++) {
        const DkOption *option = options->pdata[i];
        g_autofree char *help = dk_help_of(option);
        g_string_printf(spec, "%s--%s%s[", option->form >= DK_OPTION_LIST ? "*" : "", option->name,
                        option->argument ? "=" : "");
        append_escaped(spec, help, "\\[]:");
        g_string_append_c(spec, ']');
        if (option->argument)
            append_zsh_value(spec, option->argument, takes_a_file(option));
        append_word(out, spec->str);
    }
    g_string_append(out, "\n    ;;\n");
}

void dk_describe_zsh(GString *out, const GArray *commands)
{
    g_string_append(out, "#compdef dimkit");
    append_names(out, commands, "dimkit-");
    g_string_append(out, "\n\nlocal tool=${service#dimkit-}\n"
                         "if [[ $service == dimkit ]] && ((CURRENT == 2)); then\n"
                         "    local -a tools=(");
    for (size_t i = 0; i < commands->len; i++) {
        const DkCommand *command = &g_array_index(commands, DkCommand, i);
        g_autofree char *entry = g_strconcat(command->name, ":", command->summary, NULL);
        append_word(out, entry);
    }
    g_string_append(out, ")\n"
                         "    _describe tool tools\n"
                         "    return\n"
                         "elif [[ $service == dimkit ]]; then\n"
                         "    tool=$words[2]\n"
                         "    shift words\n"
                         "    ((CURRENT--))\n"
                         "fi\n"
                         "case $tool in\n");
    for (size_t i = 0; i < commands->len; i++)
        append_zsh_command(out, &g_array_index(commands, DkCommand, i));
    g_string_append(out, "esac\n");
}
