#include "job/job.h"

GHashTable *dk_job_parameters(const DkOptions *options)
{
    GHashTable *parameters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (const char *const *pair = dk_option_list(options, "set"); pair && *pair; pair++) {
        const char *value;
        char *name = dk_pair_split(*pair, &value);
        g_hash_table_insert(parameters, name, g_strdup(value));
    }
    return parameters;
}

DkJobItem *dk_job_step_new(const DkTool *tool, DkOptions *options, const char *name)
{
    if (!name && options)
        name = dk_option_text(options, "table");
    if (!name && tool)
        name = tool->name;
    DkJobItem *item = g_new(DkJobItem, 1);
    *item = (DkJobItem){g_strdup(name), tool, options,
                        .items = g_ptr_array_new_with_free_func((GDestroyNotify)dk_job_free)};
    return item;
}

void dk_job_free(DkJobItem *item)
{
    if (!item)
        return;
    g_ptr_array_unref(item->items);
    dk_options_free(item->options);
    g_free(item->name);
    g_free(item->path);
    g_free(item);
}

static void list_steps(DkJobItem *item, GPtrArray *steps)
{
    if (item->tool)
        g_ptr_array_add(steps, item);
    for (size_t i = 0; i < item->items->len; i++)
        list_steps(item->items->pdata[i], steps);
}

GPtrArray *dk_job_steps(DkJobItem *job)
{
    GPtrArray *steps = g_ptr_array_new();
    list_steps(job, steps);
    return steps;
}

static void select_within(DkJobItem *job, const char *const *names, bool chosen, GPtrArray *known)
{
    for (size_t i = 0; i < job->items->len; i++) {
        DkJobItem *item = job->items->pdata[i];
        g_ptr_array_add(known, item->name);
        item->skipped = !chosen && !g_strv_contains(names, item->name);
        select_within(item, names, !item->skipped, known);
    }
}

bool dk_job_select(DkJobItem *job, const char *const *names, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    select_within(job, names, false, known);
    for (; *names; names++) {
        if (g_strv_contains((const char *const *)known->pdata, *names))
            continue;
        g_autofree char *list = g_strjoinv(", ", (char **)known->pdata);
        return dk_usage(error, "%s has no step called \"%s\"; it has %s", job->path, *names, list);
    }
    return true;
}
