#include "config/options.h"

#include "base/file.h"
#include "base/text.h"
#include "db/db.h"

#include <string.h>

typedef struct {
    GPtrArray *values;
    int line;
} Setting;

static void free_setting(void *setting)
{
    g_ptr_array_unref(((Setting *)setting)->values);
    g_free(setting);
}

DkOptions *dk_options_new(const DkOptionGroup *const *groups, const char *file, int line)
{
    DkOptions *options = g_new(DkOptions, 1);
    *options = (DkOptions){groups,
                           g_strdup(file),
                           file ? g_path_get_dirname(file) : NULL,
                           line,
                           g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_setting),
                           g_ptr_array_new_with_free_func((GDestroyNotify)dk_options_free)};
    return options;
}

void dk_options_free(DkOptions *options)
{
    if (!options)
        return;
    g_hash_table_unref(options->settings);
    g_ptr_array_unref(options->nested);
    g_free(options->file);
    g_free(options->folder);
    g_free(options);
}

static void share_setting(DkOptions *options, const char *name, const Setting *setting)
{
    g_ptr_array_ref(setting->values);
    g_hash_table_insert(options->settings, (char *)name, g_memdup2(setting, sizeof *setting));
}

DkOptions *dk_options_of_part(const DkOptions *options, const char *part, bool inherit)
{
    DkOptions *own = dk_options_new(options->groups, options->file, options->line);
    size_t length = strlen(part);
    for (size_t i = 0; inherit && i < options->nested->len; i++)
        g_ptr_array_add(own->nested, dk_options_of_part(options->nested->pdata[i], part, true));
    GHashTableIter settings;
    void *key;
    void *setting;
    for (g_hash_table_iter_init(&settings, options->settings);
         g_hash_table_iter_next(&settings, &key, &setting);) {
        const char *name = key;
        bool is_own = g_str_has_prefix(name, part) && (!name[length] || name[length] == '-');
        if (is_own && dk_options_find(options, name)->of_part)
            share_setting(own, name + length + 1, setting);
        if (is_own || (inherit && !dk_option_given(own, name)))
            share_setting(own, name, setting);
    }
    return own;
}

const DkOption *dk_options_find(const DkOptions *options, const char *name)
{
    for (const DkOptionGroup *const *group = options->groups; *group; group++) {
        for (const DkOption *option = (*group)->options; option->name; option++) {
            if (g_str_equal(option->name, name))
                return option;
        }
    }
    return NULL;
}

static bool locate_line(const DkOptions *options, int line, GError **error)
{
    return options->file && dk_fail_within(error, "%s:%d: ", options->file, line);
}

const DkOption *dk_options_require(const DkOptions *options, const char *name, int line,
                                   GError **error)
{
    const DkOption *found = dk_options_find(options, name);
    if (found)
        return found;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const DkOptionGroup *const *group = options->groups; *group; group++) {
        for (const DkOption *option = (*group)->options; option->name; option++)
            g_ptr_array_add(names, (char *)option->name);
    }
    const char *dashes = options->file ? "" : "--";
    const char *nearest = dk_text_nearest(name, (const char **)names->pdata, names->len);
    dk_usage(error, "there is no option \"%s%s\"; ", dashes, name);
    /* One digit makes another kind of history, not a slip of the finger. */
    if (dk_options_find(options, "type1") && g_regex_match_simple("^type-?[2457]$", name, 0, 0))
        dk_error_append(error, "type 2 is the default for every column, and the other types are "
                               "0, 1, 3 and 6");
    else if (nearest)
        dk_error_append(error, "did you mean \"%s%s\"?", dashes, nearest);
    else
        dk_error_append(error, "the tool's --help lists them");
    locate_line(options, line, error);
    return NULL;
}

static int choice_of(const DkOption *option, const char *value)
{
    g_auto(GStrv) choices = g_strsplit(option->argument, "|", -1);
    for (int i = 0; choices[i]; i++) {
        if (g_ascii_strcasecmp(choices[i], value) == 0)
            return i;
    }
    return -1;
}

bool dk_option_has_choices(const DkOption *option)
{
    const char *argument = option->argument;
    return argument && strchr(argument, '|') &&
           !argument[strspn(argument, "abcdefghijklmnopqrstuvwxyz0123456789|")];
}

static bool check_value(const DkOption *option, const char *value, GError **error)
{
    bool is_path = option->form == DK_OPTION_PATH || option->form == DK_OPTION_PLACE ||
                   option->form == DK_OPTION_CONNECTION;
    if (!is_path && !g_utf8_validate(value, -1, NULL))
        return dk_usage(error, "the value is not UTF-8");
    if (option->nested)
        return dk_usage(error, "it is written in a job file, as a list of mappings");
    if (!*value)
        return dk_usage(error, "the value is empty");
    if (dk_option_has_choices(option) && choice_of(option, value) < 0)
        return dk_usage(error, "\"%s\" is not one of %s", value, option->argument);
    if (option->form == DK_OPTION_PAIRS && (!strchr(value, '=') || *value == '='))
        return dk_usage(error, "\"%s\" is not of the form %s", value, option->argument);
    return !option->check || option->check(value, error);
}

static GStrv split_values(const DkOption *option, const char *value, bool is_item)
{
    bool splits = !is_item && (option->form == DK_OPTION_LIST || option->form == DK_OPTION_PAIRS);
    if (!splits || !*value || !g_utf8_validate(value, -1, NULL))
        return g_strdupv((char *[]){(char *)value, NULL});
    /* A comma that no NAME= follows is part of a pair's value. */
    return g_regex_split_simple(option->form == DK_OPTION_LIST ? "\\s*,\\s*" : ",\\s*(?=[^,=]+=)",
                                value, 0, 0);
}

static bool add_values(DkOptions *options, const DkOption *option, const char *value, bool is_item,
                       int line, GError **error)
{
    Setting *setting = g_hash_table_lookup(options->settings, option->name);
    if (setting && option->form < DK_OPTION_LIST)
        return dk_usage(error, "it takes one value, and was given more");
    if (!setting) {
        setting = g_new(Setting, 1);
        *setting = (Setting){g_ptr_array_new_null_terminated(1, g_free, TRUE), line};
        g_hash_table_insert(options->settings, (char *)option->name, setting);
    }
    g_auto(GStrv) values = split_values(option, value, is_item);
    for (char **item = values; *item; item++) {
        if (!check_value(option, *item, error))
            return false;
        char *kept = dk_option_has_choices(option) ? g_ascii_strdown(*item, -1) : g_strdup(*item);
        g_ptr_array_add(setting->values, kept);
    }
    return true;
}

bool dk_options_add(DkOptions *options, const DkOption *option, const char *value, bool is_item,
                    int line, GError **error)
{
    g_autofree char *path =
        option->form == DK_OPTION_PATH && *value ? dk_path_resolve(options->folder, value) : NULL;
    /* A message about that file would show the password. */
    if (path && dk_url_is_connection(value))
        dk_usage(error, "it takes a file, not a connection");
    else if (add_values(options, option, path ? path : value, is_item, line, error))
        return true;
    dk_fail_within(error, "%s%s: ", options->file ? "" : "--", option->name);
    return locate_line(options, line, error);
}

void dk_options_replace(DkOptions *options, const char *name, const char *value)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    g_ptr_array_add(values, g_strdup(value));
    share_setting(options, dk_options_find(options, name)->name, &(Setting){values, options->line});
}

bool dk_options_check_required(const DkOptions *options, GError **error)
{
    for (const DkOptionGroup *const *group = options->groups; *group; group++) {
        for (const DkOption *option = (*group)->options; option->name; option++) {
            if (option->required && !dk_option_given(options, option->name)) {
                return dk_options_refuse(options, NULL, error, "--%s %s is required: %s",
                                         option->name, option->argument, option->help);
            }
        }
    }
    return true;
}

bool dk_options_locate(const DkOptions *options, const char *name, GError **error)
{
    const Setting *setting = name ? g_hash_table_lookup(options->settings, name) : NULL;
    return locate_line(options, setting ? setting->line : options->line, error);
}

bool dk_options_refuse(const DkOptions *options, const char *name, GError **error,
                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(DK_ERROR, DK_ERROR_USAGE, format, arguments));
    va_end(arguments);
    return dk_options_locate(options, name, error);
}

const char *const *dk_option_list(const DkOptions *options, const char *name)
{
    const Setting *setting = g_hash_table_lookup(options->settings, name);
    return setting ? (const char *const *)setting->values->pdata : NULL;
}

bool dk_option_given(const DkOptions *options, const char *name)
{
    return g_hash_table_contains(options->settings, name);
}

const char *dk_option_text(const DkOptions *options, const char *name)
{
    const char *const *values = dk_option_list(options, name);
    if (values)
        return values[0];
    const DkOption *option = dk_options_find(options, name);
    return option ? option->fallback : NULL;
}

bool dk_option_is(const DkOptions *options, const char *name, const char *value)
{
    return g_strcmp0(dk_option_text(options, name), value) == 0;
}

int dk_option_choice(const DkOptions *options, const char *name)
{
    const char *value = dk_option_text(options, name);
    return value ? choice_of(dk_options_find(options, name), value) : 0;
}

char *dk_pair_split(const char *pair, const char **value)
{
    const char *equals = strchr(pair, '=');
    *value = equals ? equals + 1 : NULL;
    return g_strstrip(g_strndup(pair, equals ? (size_t)(equals - pair) : strlen(pair)));
}
