#include "job/export/model.h"

#include "base/log.h"
#include "steps/calendar/columns.h"
#include "steps/calendar/periods.h"
#include "steps/calendar/times.h"

static const char *const loading_tools[] = {"date", "time", "periods", "scd", "load", NULL};

static const DkTablePlan *find_plan(const GPtrArray *plans, const char *label)
{
    for (size_t i = 0; label && i < plans->len; i++) {
        const DkTablePlan *plan = plans->pdata[i];
        if (g_ascii_strcasecmp(plan->label, label) == 0)
            return plan;
    }
    return NULL;
}

typedef struct {
    DkRun run;
    char *url;
    DkDb *db; /* in memory, with an empty copy of each table so far */
} Rehearsal;

/* It fails for a schema that is there already, which is as good. */
static void add_schema(Rehearsal *rehearsal, const char *label)
{
    const char *dot = label ? strchr(label, '.') : NULL;
    g_autofree char *name = dot ? g_strndup(label, (size_t)(dot - label)) : NULL;
    g_autofree char *quoted = name ? dk_sql_quoted(rehearsal->db->dialect, name) : NULL;
    g_autofree char *sql = quoted ? g_strconcat("ATTACH ':memory:' AS ", quoted, NULL) : NULL;
    dk_db_execute(rehearsal->db, sql, NULL);
}

/* A lookup in a table of the job's finds nothing, and must keep the rows that give the columns
 * their types. Any other needs the real table. False for one that only sifts, and so must go. */
static bool redirect_lookup(Rehearsal *rehearsal, DkOptions *lookup, const char *target)
{
    const char *table = dk_option_text(lookup, "in-table");
    const DkTablePlan *plan = find_plan(rehearsal->run.designs, table);
    if (dk_option_given(lookup, "in") && !dk_option_is(lookup, "in", target))
        return true;
    add_schema(rehearsal, table);
    bool is_empty = plan || dk_option_is(lookup, "miss", "insert");
    dk_options_replace(lookup, "in", is_empty ? rehearsal->url : target);
    dk_options_replace(lookup, "max-misses", "100%");
    if (!plan || !(dk_option_is(lookup, "miss", "reject") || dk_option_is(lookup, "miss", "drop")))
        return true;
    dk_options_replace(lookup, "miss", "keep");
    return dk_option_given(lookup, "return") || g_str_equal(plan->tool, "scd");
}

static void redirect(Rehearsal *rehearsal, DkOptions *options)
{
    const char *target = dk_option_text(options, "target");
    for (guint i = options->nested->len; i > 0; i--) {
        if (!redirect_lookup(rehearsal, options->nested->pdata[i - 1], target))
            g_ptr_array_remove_index(options->nested, i - 1);
    }
    dk_options_replace(options, "target", rehearsal->url);
    add_schema(rehearsal, dk_option_text(options, "table"));
    for (const char *const *item = dk_option_list(options, "rollups"); item && *item; item++)
        add_schema(rehearsal, strchr(*item, '=') ? strchr(*item, '=') + 1 : NULL);
}

/* SQLite forgets how wide the calendar's key is. */
static void restore_key_type(const GPtrArray *plans, DkTablePlan *pairs)
{
    g_autofree char *label = dk_periods_calendar(pairs->options);
    const DkSchema *calendar = &find_plan(plans, label)->design.columns;
    DkColumn *columns = pairs->design.columns.columns;
    columns[0].type = columns[1].type =
        calendar->columns[dk_schema_find(calendar, columns[0].name)].type;
}

static bool create_copies(Rehearsal *rehearsal, size_t first, GError **error)
{
    GPtrArray *plans = rehearsal->run.designs;
    for (size_t i = first; i < plans->len; i++) {
        DkTablePlan *plan = plans->pdata[i];
        if (g_str_equal(plan->tool, "periods"))
            restore_key_type(plans, plan);
        g_autoptr(DkTable) table = dk_table_describe(rehearsal->db, plan->label, error);
        if (!table || !dk_table_create(rehearsal->db, table, &plan->design, false, error))
            return false;
    }
    return true;
}

static bool rehearse(Rehearsal *rehearsal, const DkJobItem *item, GError **error)
{
    DkRun *run = &rehearsal->run;
    const char *label = dk_option_text(item->options, "table");
    bool has_source = dk_option_given(item->options, "source");
    if (item->skipped || !g_strv_contains(loading_tools, item->tool->name) ||
        find_plan(run->designs, label))
        return true;
    redirect(rehearsal, item->options);
    /* A file's types come from all of its values. */
    run->mode = has_source ? DK_RUN_DRY : DK_RUN_CHECK;
    size_t first = run->designs->len;
    g_auto(DkStep) step = {run, item->tool->name, item->name, .options = item->options};
    dk_step_start(&step);
    g_autoptr(GError) failure = NULL;
    item->tool->run(&step, &failure);
    dk_progress_end();
    /* What goes wrong with the rows, once the table is designed, is for a real run to say. */
    if (failure && !(has_source && find_plan(run->designs, label))) {
        bool lacks_calendar = !has_source && failure->code == DK_ERROR_MISSING && !label;
        return dk_options_refuse(
            item->options, NULL, error, "%s: %s; --only chooses the steps to export", item->name,
            lacks_calendar ? "no earlier step makes its calendar" : failure->message);
    }
    return create_copies(rehearsal, first, error);
}

GPtrArray *dk_model_tables(DkJobItem *job, const DkConfiguration *configuration, GError **error)
{
    g_autoptr(GPtrArray) plans = g_ptr_array_new_with_free_func((GDestroyNotify)dk_table_plan_free);
    g_autoptr(GPtrArray) steps = dk_job_steps(job);
    g_autoptr(DkConnections) connections = dk_connections_new(configuration);
    g_autofree char *id = g_uuid_string_random();
    /* A preview of a file that is not there is a database in memory. */
    g_autofree char *path = g_canonicalize_filename(id, g_get_tmp_dir());
    g_autofree char *url = g_strconcat("sqlite:", path, NULL);
    Rehearsal rehearsal = {{.id = id,
                            .started = g_get_real_time(),
                            .configuration = configuration,
                            .connections = connections,
                            .threads = (int)g_get_num_processors(),
                            .memory = 1 << 30,
                            .designs = plans},
                           url,
                           dk_connections_get(connections, url, NULL, DK_ACCESS_PREVIEW, error)};
    bool done = rehearsal.db != NULL;
    for (size_t i = 0; done && i < steps->len; i++)
        done = rehearse(&rehearsal, steps->pdata[i], error);
    if (done && plans->len == 0)
        done = dk_usage(error, "%s has no date, time, scd or load step to export", job->path);
    return done ? g_steal_pointer(&plans) : NULL;
}

bool dk_plan_is_main(const DkTablePlan *plan)
{
    return dk_option_is(plan->options, "table", plan->label);
}

int dk_plan_key(const DkTablePlan *plan)
{
    const DkIndexes *key = &plan->design.primary_key;
    return key->count == 1 ? key->items[0] : -1;
}

static void add_reference(GArray *references, const DkTablePlan *plan, const char *column,
                          const DkTablePlan *other)
{
    DkReference reference = {dk_schema_find(&plan->design.columns, column), other};
    if (reference.column >= 0)
        g_array_append_val(references, reference);
}

static void add_lookup(GArray *references, const DkModel *model, const DkTablePlan *plan,
                       const DkOptions *lookup)
{
    const DkTablePlan *other = find_plan(model->tables, dk_option_text(lookup, "in-table"));
    int key = other ? dk_plan_key(other) : -1;
    const char *const *items = dk_option_list(lookup, "return");
    if (key >= 0 && !items)
        add_reference(references, plan, other->design.columns.columns[key].name, other);
    for (; key >= 0 && items && *items; items++) {
        const char *name;
        g_autofree char *column = dk_pair_split(*items, &name);
        if (dk_schema_find(&other->design.columns, column) == key)
            add_reference(references, plan, name ? name : column, other);
    }
}

static const DkTablePlan *first_calendar(const DkModel *model)
{
    for (size_t i = 0; i < model->tables->len; i++) {
        if (g_str_equal(dk_model_table(model, i)->tool, "date"))
            return dk_model_table(model, i);
    }
    return NULL;
}

GArray *dk_plan_references(const DkModel *model, const DkTablePlan *plan)
{
    GArray *references = g_array_new(FALSE, FALSE, sizeof(DkReference));
    if (!dk_plan_is_main(plan))
        return references;
    const DkTablePlan *calendar = first_calendar(model);
    for (const char *const *item = dk_option_list(plan->options, "date-key");
         calendar && item && *item; item++) {
        const char *name;
        g_free(dk_pair_split(*item, &name));
        add_reference(references, plan, name ? name : "day_id", calendar);
    }
    for (size_t i = 0; i < plan->options->nested->len; i++)
        add_lookup(references, model, plan, plan->options->nested->pdata[i]);
    return references;
}

const DkOffer *dk_plan_offer(const DkTablePlan *plan, size_t column)
{
    bool is_date = g_str_equal(plan->tool, "date");
    if (!is_date && !g_str_equal(plan->tool, "time"))
        return NULL;
    return dk_offer_find(plan->options, is_date ? dk_date_columns : dk_time_columns,
                         plan->design.columns.columns[column].name);
}

char *dk_plan_schema(const DkModel *model, const DkTablePlan *plan)
{
    const char *dot = strchr(plan->label, '.');
    g_autofree char *schema = dot ? g_strndup(plan->label, (size_t)(dot - plan->label)) : NULL;
    return schema ? dk_sql_new_name(model->dialect, schema) : NULL;
}

char *dk_plan_name(const DkModel *model, const DkTablePlan *plan)
{
    const char *dot = strchr(plan->label, '.');
    return dk_sql_new_name(model->dialect, dot ? dot + 1 : plan->label);
}

char *dk_plan_column_name(const DkModel *model, const DkTablePlan *plan, int column)
{
    return dk_sql_new_name(model->dialect, plan->design.columns.columns[column].name);
}
