/* `export`: a job's tables, as other tools describe them. */
#include "tools/commands.h"

#include "base/log.h"
#include "base/output.h"
#include "base/platform.h"
#include "job/export/model.h"
#include "steps/calendar/reference.h"

static const DkOptionGroup own_options = {
    "Export",
    (const DkOption[]){
        {"format", DK_OPTION_TEXT, "ddl|dbt|mondrian|columns",
         "CREATE TABLE statements, a dbt sources file, a Mondrian schema, or the list of calendar "
         "columns",
         .required = true},
        {"dialect", DK_OPTION_TEXT, "sqlite|postgresql|mariadb|mysql|sqlserver|oracle|trino|ansi",
         .help = "the database: needed for ddl and mondrian; for dbt it sets the case of names"},
        {"name", DK_OPTION_TEXT, "NAME", "of the dbt source or the Mondrian schema",
         .fallback = "warehouse"},
        {"only", DK_OPTION_LIST, "STEPS", .help = "export just these steps or sub-jobs, by name"},
        {"output", DK_OPTION_PATH, "FILE", "where to write it", .fallback = "-"},
        {0},
    }};

static DkExit describe_job(const DkOptions *options, const char *path, GString *out, GError **error)
{
    static const DkDialect *const dialects[] = {
        &dk_sqlite_dialect,    &dk_postgres_dialect, &dk_mariadb_dialect, &dk_mysql_dialect,
        &dk_sqlserver_dialect, &dk_oracle_dialect,   &dk_trino_dialect,   &dk_ansi_dialect};
    static bool (*const writers[])(const DkModel *, GString *,
                                   GError **) = {dk_export_ddl, dk_export_dbt, dk_export_mondrian};
    g_autoptr(DkConfiguration) configuration = dk_job_configuration(options, path, error);
    if (!configuration)
        return DK_EXIT_USAGE;
    dk_configuration_assume(configuration, "warehouse");
    g_autoptr(DkJobItem) job = dk_job_open(options, path, configuration, error);
    if (!job)
        return DK_EXIT_USAGE;
    dk_log_set_quiet(true);
    g_autoptr(GPtrArray) tables = dk_model_tables(job, configuration, error);
    DkModel model = {tables, dialects[dk_option_choice(options, "dialect")],
                     dk_option_text(options, "name")};
    return tables && writers[dk_option_choice(options, "format")](&model, out, error)
               ? DK_EXIT_DONE
               : DK_EXIT_FAILED;
}

static bool validate(const DkOptions *options, const char *job, GError **error)
{
    bool needs_dialect =
        dk_option_is(options, "format", "ddl") || dk_option_is(options, "format", "mondrian");
    if (needs_dialect && !dk_option_given(options, "dialect"))
        return dk_usage(error, "--format %s needs a --dialect: %s",
                        dk_option_text(options, "format"),
                        dk_options_find(options, "dialect")->argument);
    return !dk_platform_same_file(job, dk_option_text(options, "output")) ||
           dk_usage(error, "--output would overwrite the job, %s", job);
}

static DkExit export(const DkOptions *options, const char *operand, GError **error)
{
    g_autofree char *path = dk_job_path(operand);
    if (!dk_options_check_required(options, error) || !validate(options, path, error))
        return DK_EXIT_USAGE;
    g_autoptr(GString) text = g_string_new(NULL);
    DkExit status = DK_EXIT_DONE;
    if (!dk_option_is(options, "format", "columns"))
        status = describe_job(options, path, text, error);
    else if (!dk_calendar_reference(text, error))
        status = DK_EXIT_FAILED;
    if (status != DK_EXIT_DONE)
        return status;
    g_autoptr(DkOutput) output = dk_output_open(dk_option_text(options, "output"), error);
    return output && dk_output_write(output, text->str, text->len, error) &&
                   dk_output_commit(output, error)
               ? DK_EXIT_DONE
               : DK_EXIT_FAILED;
}

const DkCommand dk_export_command = {
    "export",
    "[JOB]",
    "describe a job's tables as DDL, dbt sources or a Mondrian schema",
    "--format ddl --dialect postgresql",
    (const DkOptionGroup *const[]){&own_options, &dk_configuration_options, NULL},
    export};
