#include "steps/sets/in_database.h"

#include "engine/file_step.h"
#include "engine/transaction.h"
#include "steps/delta/ends.h"
#include "steps/sets/rows.h"
#include "steps/tool.h"

#include <stdio.h>

const DkOptionGroup dk_in_database_options = {
    "Where the work is done",
    (const DkOption[]){
        {"in-database", DK_OPTION_FLAG,
         .help = "as SQL, where source and target share a PostgreSQL database or a Trino cluster "
                 "(default: only on Trino)"},
        {"no-in-database", DK_OPTION_FLAG, .help = "pass the rows through dimkit, on Trino too"},
        {"explain", DK_OPTION_FLAG, .help = "print the SQL of --in-database, and run none of it"},
        {0},
    }};

static bool is_asked_for(const DkOptions *options)
{
    return dk_option_given(options, "in-database") || dk_option_given(options, "explain");
}

static const char *remedy(const DkOptions *options)
{
    return is_asked_for(options) ? "leave out --in-database" : "use --no-in-database";
}

/* `*count` of them. The last one's database does the work of a step that has no table. */
static const DkOriginOptions *origins_of(const DkOptions *options, size_t *count)
{
    *count = dk_options_find(options, "old") ? 2 : 1;
    return *count == 2 ? dk_delta_sides : &dk_source_origin;
}

static bool needs_row_engine(const DkOptionGroup *group, const DkOption *option)
{
    static const char *const names[] = {"effective", "backfill", "summary", "join", "cache", NULL};
    /* The others say how to read text, or are in SQLite's SQL. */
    static const char *const readable[] = {"rename", "ignore", NULL};
    return option->of_part || g_strv_contains(names, option->name) ||
           (group == &dk_reading_options && !g_strv_contains(readable, option->name));
}

static bool check_own_options(const DkOptions *options, const char *otherwise, GError **error)
{
    for (const DkOptionGroup *const *group = options->groups; *group; group++) {
        for (const DkOption *option = (*group)->options; option->name; option++) {
            if (!dk_option_given(options, option->name) || !needs_row_engine(*group, option))
                continue;
            bool is_sql = g_regex_match_simple("derive|filter|types|timezone", option->name, 0, 0);
            return dk_options_refuse(options, option->name, error,
                                     "--%s cannot run inside the database; %s%s", option->name,
                                     is_sql ? "say it in the query, or " : "", otherwise);
        }
    }
    return !dk_option_given(options, "in") || dk_option_given(options, "in-table") ||
           dk_option_given(options, "in-query") ||
           dk_options_refuse(options, "in", error,
                             "--in is a file, which the database cannot read; load it into a "
                             "table, or %s",
                             otherwise);
}

static bool check_options(const DkOptions *options, GError **error)
{
    size_t count;
    const DkOriginOptions *origins = origins_of(options, &count);
    for (size_t i = 0; i < count; i++) {
        if (!dk_option_given(options, origins[i].table) &&
            !dk_option_given(options, origins[i].query))
            return dk_options_refuse(options, origins[i].place, error,
                                     "--in-database needs a connection as --%s, with --%s or --%s",
                                     origins[i].place, origins[i].table, origins[i].query);
    }
    for (size_t i = 0; i < options->nested->len; i++) {
        if (!check_own_options(options->nested->pdata[i], remedy(options), error))
            return false;
    }
    return check_own_options(options, remedy(options), error);
}

bool dk_in_database_validate(const DkOptions *options, GError **error)
{
    if (is_asked_for(options) && dk_option_given(options, "no-in-database"))
        return dk_options_refuse(options, "no-in-database", error,
                                 "--no-in-database does not go with --in-database or --explain");
    return !is_asked_for(options) || check_options(options, error);
}

/* The host and port of the Trino cluster that an option names, or NULL. */
static char *cluster_of(const DkStep *step, const char *option)
{
    const char *reference = dk_option_text(step->options, option);
    const DkNamedConnection *named = dk_configuration_find(step->run->configuration, reference);
    const char *url = named ? named->url : reference;
    g_autoptr(GUri) uri = url && g_str_has_prefix(url, "trino://")
                              ? g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL)
                              : NULL;
    return uri ? g_strdup_printf("%s:%d", g_uri_get_host(uri), g_uri_get_port(uri)) : NULL;
}

bool dk_in_database_is_chosen(const DkStep *step)
{
    if (step->replay || dk_option_given(step->options, "no-in-database"))
        return false;
    if (is_asked_for(step->options))
        return true;
    size_t count;
    const DkOriginOptions *origins = origins_of(step->options, &count);
    /* A lookup that only writes a file moves all of its rows anyway. */
    if (!step->table_name && count == 1)
        return false;
    g_autofree char *cluster = cluster_of(step, step->table_name ? "target" : origins->place);
    for (size_t i = 0; cluster && i < count; i++) {
        g_autofree char *other = cluster_of(step, origins[i].place);
        if (g_strcmp0(cluster, other) != 0)
            return false;
    }
    return cluster != NULL;
}

static bool check_database(const DkStep *step, const DkDb *db, GError **error)
{
    const DkOptions *options = step->options;
    if (!dk_sql_has_section(db->dialect, "create_work_table"))
        return dk_fail(error, "--in-database is for PostgreSQL and Trino, and %s is neither",
                       db->label);
    if (db->dialect->lacks_row_order && !dk_option_is(options, "duplicates", "reject")) {
        return dk_fail(error,
                       "--duplicates %s cannot run inside this database, whose rows have no "
                       "order; choose one row for each key in the query",
                       dk_option_text(options, "duplicates"));
    }
    return true;
}

typedef struct {
    DkStep *step;
    DkSetsWork work;
} Task;

static bool work_on(const Task *task, DkDb *db, GError **error)
{
    g_auto(DkSets) sets = {0};
    return check_database(task->step, db, error) && dk_sets_start(&sets, task->step, db, error) &&
           task->work(&sets, error);
}

static bool work_on_target(void *context, GError **error)
{
    const Task *task = context;
    return work_on(task, task->step->db, error);
}

static bool work_on_source(void *context, GError **error)
{
    const Task *task = context;
    DkStep *step = task->step;
    size_t count;
    const DkOriginOptions *origins = origins_of(step->options, &count);
    DkDb *db = dk_step_connect(step, origins[count - 1].place, DK_ACCESS_EXISTING, error);
    if (!db)
        return false;
    bool done = (dk_step_writes(step) ? dk_db_begin : dk_db_begin_reading)(db, error) &&
                work_on(task, db, error);
    dk_db_rollback(db);
    return done;
}

bool dk_in_database_run(DkStep *step, DkSetsWork work, GError **error)
{
    Task task = {step, work};
    bool explains = dk_option_given(step->options, "explain");
    g_auto(DkColumnsOnly) only = {0};
    if (!check_options(step->options, error))
        return false;
    if (explains && step->run->prints_json)
        return dk_fail(error, "--explain and --json would both print to standard output");
    if (explains)
        dk_columns_only_start(&only, step);
    return (step->table_name ? dk_transaction_run(step, work_on_target, &task, error)
                             : dk_step_run_without_target(step, work_on_source, &task, error)) &&
           (fflush(stdout) == 0 || dk_fail(error, "cannot write to standard output"));
}
