#include "steps/tool.h"

#include "base/file.h"
#include "base/platform.h"
#include "engine/intake.h"
#include "engine/origin.h"
#include "steps/lookup/enrich.h"

const DkTool *dk_tool_find(const char *name)
{
    for (const DkTool *const *tool = dk_tools; *tool; tool++) {
        if (g_str_equal((*tool)->name, name))
            return *tool;
    }
    return NULL;
}

bool dk_needs_no_target(const DkOptions *options G_GNUC_UNUSED)
{
    return false;
}

/* The file that an option reads, be it CSV, SQL or a SQLite database; or NULL. */
static char *file_read_by(const DkOptions *options, const DkOption *option,
                          const DkConfiguration *configuration)
{
    const char *value = dk_option_text(options, option->name);
    if (value && g_str_equal(option->name, "file"))
        return g_strdup(value);
    if (!value || (option->form != DK_OPTION_PLACE && option->form != DK_OPTION_CONNECTION))
        return NULL;
    const DkNamedConnection *named = dk_configuration_find(configuration, value);
    value = named && named->url ? named->url : value;
    return dk_path_resolve(named ? configuration->folder : options->folder,
                           g_str_has_prefix(value, "sqlite:") ? value + strlen("sqlite:") : value);
}

/* The option, of the step or of one of its lookups, that reads the file; or NULL. */
static const char *reader_of(const char *path, const DkOptions *options,
                             const DkConfiguration *configuration)
{
    for (const DkOptionGroup *const *group = options->groups; *group; group++) {
        for (const DkOption *option = (*group)->options; option->name; option++) {
            g_autofree char *input = file_read_by(options, option, configuration);
            if (input && dk_platform_same_file(input, path))
                return option->name;
        }
    }
    const char *reader = NULL;
    for (size_t i = 0; !reader && i < options->nested->len; i++)
        reader = reader_of(path, options->nested->pdata[i], configuration);
    return reader;
}

static bool check_outputs_differ(const DkOptions *options, GError **error)
{
    const char *output = dk_option_text(options, "output");
    const char *rejects = dk_option_text(options, "error-file");
    if (!output || !rejects || g_str_equal(output, "-") || g_str_has_prefix(output, "/dev/"))
        return true;
    g_autofree char *one = g_canonicalize_filename(output, NULL);
    g_autofree char *other = g_canonicalize_filename(rejects, NULL);
    return (!g_str_equal(one, other) && !dk_platform_same_file(one, other)) ||
           dk_options_refuse(options, "error-file", error,
                             "--error-file would overwrite the --output, %s", output);
}

static bool check_output(const DkOptions *options, const char *name,
                         const DkConfiguration *configuration, GError **error)
{
    const char *path = dk_option_text(options, name);
    const char *reader = path ? reader_of(path, options, configuration) : NULL;
    if (reader)
        return dk_options_refuse(options, name, error, "--%s would overwrite the --%s, %s", name,
                                 reader, path);
    g_autofree char *folder = path ? g_path_get_dirname(path) : NULL;
    return !folder || strstr(folder, "{date}") || g_file_test(folder, G_FILE_TEST_IS_DIR) ||
           dk_options_refuse(options, name, error, "--%s: there is no folder %s", name, folder);
}

bool dk_tool_validate(const DkTool *tool, const DkOptions *options,
                      const DkConfiguration *configuration, GError **error)
{
    if (!dk_options_check_required(options, error) || !dk_change_flags_check(options, error) ||
        !dk_enrichment_validate(options, configuration, error) ||
        (tool->validate && !tool->validate(options, configuration, error)))
        return false;
    if (dk_option_given(options, "source") &&
        !dk_origin_check(options, configuration, &dk_source_origin, error))
        return false;
    if ((!tool->needs_target || tool->needs_target(options)) &&
        !dk_reference_check(configuration, dk_option_text(options, "target"), error)) {
        dk_fail_within(error, "--target: ");
        return dk_options_locate(options, "target", error);
    }
    return check_output(options, "output", configuration, error) &&
           check_output(options, "export", configuration, error) &&
           check_output(options, "error-file", configuration, error) &&
           check_outputs_differ(options, error);
}
