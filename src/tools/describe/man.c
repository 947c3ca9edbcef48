#include "config.h"

#include "tools/describe/forms.h"

#include "tools/help.h"

/* Text that roff prints as it is, so that it can be pasted into a shell. */
static void append_text(GString *out, const char *text)
{
    if (*text == '.')
        g_string_append(out, "\\&");
    for (; *text; text = g_utf8_next_char(text)) {
        static const char specials[] = "\\-'\"`^~";
        static const char *const escapes[] = {"\\e",   "\\-",   "\\(aq", "\\(dq",
                                              "\\(ga", "\\(ha", "\\(ti"};
        const char *special = strchr(specials, *text);
        if (special)
            g_string_append(out, escapes[special - specials]);
        else if (g_utf8_get_char(text) > 0x7F)
            g_string_append_printf(out, "\\[u%04X]", g_utf8_get_char(text));
        else
            g_string_append_c(out, *text);
    }
}

static void append_between(GString *out, const char *before, const char *text, const char *after)
{
    g_string_append(out, before);
    append_text(out, text);
    g_string_append(out, after);
}

static void append_head(GString *out, const char *name, const char *summary)
{
    g_autofree char *title = g_ascii_strup(name, -1);
    append_between(out, ".TH ", title, " 1 \"\" \"" PACKAGE_STRING "\" \"dimkit manual\"\n");
    append_between(out, ".nh\n.ad l\n.SH NAME\n", name, " \\- ");
    append_between(out, "", summary, "\n.SH SYNOPSIS\n");
}

static void append_tail(GString *out, const char *others)
{
    g_string_append_printf(
        out,
        ".SH EXIT STATUS\n"
        ".TP\n.B 0\nDone.\n"
        ".TP\n.B 1\nA step failed, and changed nothing but the error and run tables.\n"
        ".TP\n.B 2\nWrong options, job or configuration.\nNothing ran.\n"
        ".TP\n.B 3\nDone and committed, but some rows were rejected.\n"
        ".SH SEE ALSO\n%sThe manual is installed in\n.I share/doc/dimkit/docs\n"
        "under the program's prefix.\n",
        others);
}

void dk_describe_man_overview(GString *out, const GArray *commands)
{
    append_head(out, "dimkit", "build and refresh the dimensions of a data warehouse");
    g_string_append(
        out, ".B dimkit\n.I TOOL\n.RI [ options ]\n"
             ".SH DESCRIPTION\n"
             "dimkit loads tables and slowly changing dimensions from files and databases.\n"
             "Each step is one transaction, and a bad row is rejected by itself.\n"
             "A list is written with commas, and a mapping as\n.IR FROM = TO .\n"
             ".PP\nA connection is\n.BI sqlite: PATH\\fR,\na libpq URI,\n"
             ".BI odbc: STRING\\fR,\nanother database's URL, or a name from the configuration.\n"
             ".SH TOOLS\nEach is also installed under the name of its page.\n");
    for (size_t i = 0; i < commands->len; i++) {
        const DkCommand *command = &g_array_index(commands, DkCommand, i);
        append_between(out, ".TP\n.BR dimkit\\-", command->name, " (1)\n");
        append_between(out, "", command->summary, "\n");
    }
    g_string_append(out, ".SH FILES\n"
                         ".TP\n.I dimkit.yml\nThe job that\n.B dimkit run\ntakes by default.\n"
                         ".TP\n.IR config.xml \", \" config.yml\n"
                         "The connections and the log, beside the job or else here.\n"
                         ".SH EXAMPLES\n.EX\ndimkit init demo && dimkit run demo\n.EE\n");
    append_tail(out, "");
}

static void append_option(GString *out, const char *before, const DkOption *option)
{
    append_between(out, before, "--", "");
    append_between(out, "", option->name, "\\fR");
    if (option->argument)
        append_between(out, " \\fI", option->argument, "\\fR");
    g_string_append_c(out, '\n');
}

void dk_describe_man_page(GString *out, const DkCommand *command)
{
    g_autofree char *name = g_strconcat("dimkit-", command->name, NULL);
    g_autoptr(GPtrArray) groups = dk_command_groups(command);
    g_autoptr(GString) options = g_string_new(groups->len ? ".SH OPTIONS\n" : "");
    append_head(out, name, command->summary);
    append_between(out, ".B dimkit ", command->name, "\n");
    if (command->operand)
        append_between(out, "\\fI", command->operand, "\\fR\n");
    for (size_t i = 0; i < groups->len; i++) {
        const DkOptionGroup *group = groups->pdata[i];
        append_between(options, ".SS ", group->title, "\n");
        for (const DkOption *option = group->options; option->name; option++) {
            g_autofree char *help = dk_help_of(option);
            append_option(options, ".TP\n\\fB", option);
            append_between(options, "", help, "\n");
            if (option->required)
                append_option(out, "\\fB", option);
        }
    }
    g_string_append_printf(out, "%s%s", groups->len ? ".RI [ options ]\n" : "", options->str);
    append_between(out, ".SH EXAMPLES\n.B dimkit ", command->name, "\n");
    append_between(out, "", command->example, "\n");
    append_tail(out, ".BR dimkit (1)\n.PP\n");
}
