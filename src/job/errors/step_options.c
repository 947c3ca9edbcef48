#include "job/errors/step_options.h"

#include "job/job.h"

static bool withholds_lookup(const DkJson *options)
{
    const char *name;
    for (size_t i = 0; (name = dk_json_text(options, "_withheld", i)); i++) {
        if (g_str_equal(name, "in") || g_str_equal(name, "in-query"))
            return true;
    }
    const DkJson *lookups = dk_json_member(options, "lookups");
    for (size_t i = 0; YAJL_IS_ARRAY(lookups) && i < lookups->u.array.len; i++) {
        if (withholds_lookup(lookups->u.array.values[i]))
            return true;
    }
    return false;
}

/* A record without _withheld says nothing of a job's lookups, or of what `lookup` looked in. */
static bool lacks_lookups(const DkPastStep *origin)
{
    if (dk_past_has(origin, "_withheld"))
        return withholds_lookup(origin->definition);
    return *origin->job || g_str_equal(origin->tool, "lookup");
}

static void copy_option(DkOptions *to, const DkOptions *from, const char *name)
{
    if (dk_option_given(from, name) && dk_options_find(to, name))
        dk_options_replace(to, name, dk_option_text(from, name));
}

static DkJobItem *read_job(const DkStep *replayer, const char *path, GError **error)
{
    g_autoptr(GHashTable) parameters = dk_job_parameters(replayer->options);
    const DkConfiguration *configuration = replayer->run->configuration;
    if (configuration->path)
        return dk_job_read(path, configuration, parameters, error);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(DkConfiguration) beside = dk_configuration_read(NULL, folder, parameters, error);
    return beside ? dk_job_read(path, beside, parameters, error) : NULL;
}

static const DkOptions *find_step(DkJobItem *job, const DkPastStep *origin)
{
    g_autoptr(GPtrArray) steps = dk_job_steps(job);
    const DkOptions *found = NULL;
    for (size_t i = 0; i < steps->len; i++) {
        const DkJobItem *step = steps->pdata[i];
        bool is_named =
            g_str_equal(step->name, origin->step) ||
            (dk_past_has(origin, "backfill") && g_str_has_prefix(origin->step, step->name));
        if (is_named && g_str_equal(step->tool->name, origin->tool) &&
            dk_option_is(step->options, "table", origin->table) &&
            (!found || (int64_t)i + 1 == origin->number))
            found = step->options;
    }
    return found;
}

static bool take_job_lookups(DkOptions *options, const DkStep *replayer, const DkPastStep *origin,
                             GError **error)
{
    const char *path = dk_option_text(replayer->options, "job");
    path = path ? path : origin->job;
    g_autoptr(DkJobItem) job = read_job(replayer, path, error);
    const DkOptions *own = job ? find_step(job, origin) : NULL;
    if (job && !own)
        dk_fail(error, "%s has no such step on %s", path, origin->table);
    if (!own) {
        dk_error_append(error, "; name the job with --job, and its parameters with --set");
        return dk_fail_within(error, "the step's lookups are not on record: ");
    }
    options->folder = g_strdup(own->folder);
    copy_option(options, own, "in");
    copy_option(options, own, "in-query");
    g_ptr_array_set_size(options->nested, 0);
    for (size_t i = 0; i < own->nested->len; i++)
        g_ptr_array_add(options->nested, dk_options_of_part(own->nested->pdata[i], "replay", true));
    return true;
}

static bool complete_lookups(DkOptions *options, const DkStep *replayer, const DkPastStep *origin,
                             GError **error)
{
    if (*origin->job)
        return (!lacks_lookups(origin) && !dk_option_given(replayer->options, "job")) ||
               take_job_lookups(options, replayer, origin, error);
    if (!lacks_lookups(origin))
        return true;
    copy_option(options, replayer->options, "in");
    copy_option(options, replayer->options, "in-query");
    bool is_query = dk_option_given(options, "in-query");
    const char *name;
    for (size_t i = 0; (name = dk_json_text(origin->definition, "_withheld", i)); i++) {
        if (g_str_has_prefix(name, "in") && !dk_option_given(options, name))
            return dk_fail(error, "the lookup's --%s is not on record; give it again", name);
    }
    return dk_past_has(origin, "_withheld") || is_query || dk_option_given(options, "in") ||
           dk_fail(error, "what the lookup looked in is not on record; give --in again (the "
                          "target, if it had none), and any --in-query");
}

/* A limit that suits a whole source would fail a few rows that are all known to be doubtful. */
static void lift_limits(DkOptions *options)
{
    static const char *const limits[] = {"max-errors", "max-misses", "max-deletes"};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        if (dk_options_find(options, limits[i]))
            dk_options_replace(options, limits[i], "100%");
    }
    for (size_t i = 0; i < options->nested->len; i++)
        lift_limits(options->nested->pdata[i]);
}

static bool add_replayer_options(DkOptions *options, const DkOptions *own, GError **error)
{
    static const char *const replacing[] = {"duplicates", "error-table", "lock-timeout"};
    static const char *const adding[] = {"null", "date-format", "decimal-mark"};
    for (size_t i = 0; i < G_N_ELEMENTS(replacing); i++)
        copy_option(options, own, replacing[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(adding); i++) {
        for (const char *const *item = dk_option_list(own, adding[i]); item && *item; item++) {
            if (!dk_options_add(options, dk_options_find(options, adding[i]), *item, true, 0,
                                error))
                return false;
        }
    }
    const char *target = dk_option_text(own, "target");
    g_autofree char *place = g_str_has_prefix(target, "sqlite:")
                                 ? dk_url_resolve(target, own->folder)
                                 : g_strdup(target);
    dk_options_replace(options, "target", place);
    return true;
}

DkOptions *dk_replay_options(const DkStep *replayer, const DkPastStep *origin, GError **error)
{
    static const char *const about_the_source[] = {
        "source-table", "ignore",      "watermark", "overlap",      "backfill", "error-file",
        "error-table",  "in-database", "explain",   "lock-timeout", NULL};
    g_autoptr(DkOptions) options = dk_options_new(dk_tool_find(origin->tool)->groups, NULL, 0);
    if (!dk_definition_restore(origin->definition, about_the_source, options, error) ||
        !complete_lookups(options, replayer, origin, error) ||
        !add_replayer_options(options, replayer->options, error))
        return NULL;
    lift_limits(options);
    dk_options_replace(options, "source", "-");
    dk_options_replace(options, "missing-columns", "keep");
    if (dk_option_given(options, "deletes") && !dk_option_given(options, "effective"))
        dk_options_replace(options, "deletes", "ignore");
    return g_steal_pointer(&options);
}
