#include "tools/arguments.h"

#include <string.h>

typedef struct {
    const DkOption *option;
    gboolean flag;
    GStrv values;
} Given;

static bool add_given(DkOptions *options, const Given *given, GError **error)
{
    if (given->flag)
        return dk_options_add(options, given->option, "true", true, 0, error);
    for (char **value = given->values; value && *value; value++) {
        if (!dk_options_add(options, given->option, *value, false, 0, error))
            return false;
    }
    return true;
}

/* GLib leaves unknown options among the operands, so that the message can suggest a known one. */
static bool check_operands(const DkOptions *options, char *const *operands, GError **error)
{
    for (; *operands; operands++) {
        const char *word = *operands;
        if (word[0] != '-' || !word[1])
            continue;
        word += strspn(word, "-");
        g_autofree char *name = g_strndup(word, strcspn(word, "="));
        return dk_options_require(options, name, 0, error) &&
               dk_usage(error, "write that option as --%s, with a value only if it takes one",
                        name);
    }
    return true;
}

bool dk_arguments_read(char *const *words, DkOptions *options, GStrv *operands, GError **error)
{
    size_t count = 0;
    for (const DkOptionGroup *const *group = options->groups; *group; group++) {
        for (const DkOption *option = (*group)->options; option->name; option++)
            count++;
    }
    g_autofree Given *givens = g_new0(Given, count + 1);
    g_autofree GOptionEntry *entries = g_new0(GOptionEntry, count + 1);
    count = 0;
    for (const DkOptionGroup *const *group = options->groups; *group; group++) {
        for (const DkOption *option = (*group)->options; option->name; option++, count++) {
            Given *given = &givens[count];
            bool is_flag = option->form == DK_OPTION_FLAG;
            given->option = option;
            /* As file names, values keep their bytes whatever the locale. */
            entries[count] = (GOptionEntry){
                option->name, .arg = is_flag ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME_ARRAY,
                .arg_data = is_flag ? (void *)&given->flag : (void *)&given->values};
        }
    }
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_ignore_unknown_options(context, TRUE);
    g_option_context_add_main_entries(context, entries, NULL);
    g_auto(GStrv) rest = g_strdupv((char **)words);
    g_autoptr(GError) cause = NULL;
    bool done = g_option_context_parse_strv(context, &rest, &cause) ||
                dk_usage(error, "%s", cause->message);
    done = done && check_operands(options, rest + 1, error);
    for (size_t i = 0; i < count; i++) {
        done = done && add_given(options, &givens[i], error);
        g_strfreev(givens[i].values);
    }
    *operands = g_strdupv(rest + 1);
    return done;
}
