#include "tools/help.h"

#include <string.h>

enum {
    HELP_COLUMN = 32,
    LINE_WIDTH = 100,
};

char *dk_help_of(const DkOption *option)
{
    GString *text = g_string_new(option->help);
    if (option->fallback)
        g_string_append_printf(text, " (default: %s)", option->fallback);
    if (option->required)
        g_string_append(text, " (required)");
    return g_string_free(text, FALSE);
}

static void append_option(GString *out, const DkOption *option)
{
    size_t line_start = out->len;
    g_string_append_printf(out, "  --%s%s%s", option->name, option->argument ? " " : "",
                           option->argument ? option->argument : "");
    g_autofree char *text = dk_help_of(option);
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++) {
        size_t used = out->len - line_start;
        if (word == words ? used >= HELP_COLUMN - 1 : used + strlen(*word) >= LINE_WIDTH) {
            g_string_append_c(out, '\n');
            line_start = out->len;
            used = 0;
        }
        g_string_append_printf(out, "%*s%s", used < HELP_COLUMN ? (int)(HELP_COLUMN - used) : 1, "",
                               *word);
    }
    g_string_append_c(out, '\n');
}

void dk_help_append_options(GString *out, const DkOptionGroup *const *groups)
{
    for (; *groups; groups++) {
        g_string_append_printf(out, "\n%s:\n", (*groups)->title);
        for (const DkOption *option = (*groups)->options; option->name; option++)
            append_option(out, option);
    }
}
