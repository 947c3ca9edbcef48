/* `run`, `check`, and a single tool: each sets up a run and hands it to the runner. */
#include "tools/commands.h"

#include "base/file.h"
#include "base/log.h"
#include "config/values.h"
#include "job/resume.h"

#include <unistd.h>

#define CONFIGURATION_OPTIONS                                                                      \
    {"config", DK_OPTION_PATH, "FILE",                                                             \
     .help =                                                                                       \
         "the configuration (default: config.xml or config.yml, beside the job or else here)"},    \
    {                                                                                              \
        "set", DK_OPTION_REPEATED, "NAME=VALUE", "a value for ${NAME}", .check = check_assignment  \
    }

static bool check_assignment(const char *text, GError **error)
{
    return (strchr(text, '=') && *text != '=') || dk_usage(error, "write it as NAME=VALUE");
}

const DkOptionGroup dk_run_options = {
    "Running",
    (const DkOption[]){
        CONFIGURATION_OPTIONS,
        {"dry-run", DK_OPTION_FLAG, .help = "report the counts, and write nothing"},
        {"json", DK_OPTION_FLAG, .help = "print the counts on standard output"},
        {"quiet", DK_OPTION_FLAG, .help = "print only warnings and errors"},
        {"threads", DK_OPTION_TEXT, "N", "(default: the processor's cores)",
         .check = dk_check_positive},
        {"memory", DK_OPTION_TEXT, "SIZE", "the most to use; the rest goes to temporary files",
         "1G", .check = dk_check_size},
        {0},
    }};

static const DkOptionGroup job_options = {
    "Job",
    (const DkOption[]){
        {"at", DK_OPTION_TEXT, "TIMESTAMP",
         "when changes take effect, for steps that name no time of their own",
         .check = dk_check_timestamp},
        {"only", DK_OPTION_LIST, "STEPS", .help = "run just these steps or sub-jobs, by name"},
        {"resume", DK_OPTION_FLAG,
         .help = "skip the steps that the job's last run completed before it failed"},
        {0},
    }};

const DkOptionGroup dk_configuration_options = {"Configuration",
                                                (const DkOption[]){CONFIGURATION_OPTIONS, {0}}};

static DkExit execute(DkRun *run, const DkOptions *options, DkJobItem *job, GError **error)
{
    const DkConfiguration *configuration = run->configuration;
    const char *memory = dk_option_text(options, "memory");
    g_autofree char *id = dk_run_new_id(run->started);
    g_autoptr(DkConnections) connections = dk_connections_new(configuration);
    run->id = id;
    run->connections = connections;
    run->at = run->job ? dk_option_text(options, "at") : NULL;
    run->prints_json = dk_option_given(options, "json");
    run->memory = (size_t)dk_read_size(memory ? memory : "1G");
    run->threads = dk_option_given(options, "threads")
                       ? (int)dk_read_integer(dk_option_text(options, "threads"))
                       : (int)g_get_num_processors();
    if (dk_option_given(options, "dry-run"))
        run->mode = DK_RUN_DRY;
    dk_log_set_quiet(dk_option_given(options, "quiet"));
    if (configuration->log_path && !dk_log_open(configuration->log_path, id, error)) {
        dk_fail_within(error, "%s:%d: ", configuration->path, configuration->log_line);
        return DK_EXIT_USAGE;
    }
    if (run->mode == DK_RUN_CHECK && !dk_runner_check_connections(run))
        return DK_EXIT_FAILED;
    if (!job)
        return DK_EXIT_DONE;
    g_auto(DkResumption) resumption = {0};
    if (dk_option_given(options, "resume") && !dk_resume(run, job, &resumption, error))
        return DK_EXIT_FAILED;
    run->resumes = resumption.run_id;
    run->at = run->at ? run->at : resumption.at;
    g_autoptr(GString) json = g_string_new(NULL);
    DkExit status = dk_runner_run(run, job, json);
    g_autoptr(GError) trouble = NULL;
    /* The work is committed by now, so the exit status must go on saying so. */
    if (run->prints_json &&
        !dk_write_all(STDOUT_FILENO, "standard output", json->str, json->len, &trouble))
        dk_log(DK_LOG_WARNING, "%s", trouble->message);
    return status;
}

/* With URLs only, a config.yml that happens to lie here may well be another program's. */
static bool names_a_connection(const DkTool *tool, const DkOptions *options)
{
    for (const DkOptionGroup *const *group = options->groups; *group; group++) {
        for (const DkOption *option = (*group)->options; option->name; option++) {
            const char *value = dk_option_text(options, option->name);
            bool may_be_name =
                (option->form == DK_OPTION_CONNECTION &&
                 (!tool->needs_target || tool->needs_target(options))) ||
                (option->form == DK_OPTION_PLACE && value && !strpbrk(value, "./") &&
                 !g_str_equal(value, "-") && !g_file_test(value, G_FILE_TEST_IS_REGULAR));
            if (may_be_name && value && !dk_url_is_connection(value))
                return true;
        }
    }
    return false;
}

DkExit dk_run_tool(const DkTool *tool, DkOptions *options, GError **error)
{
    DkRun run = {.started = g_get_real_time()};
    g_autoptr(DkJobItem) step = dk_job_step_new(tool, options, NULL);
    g_autoptr(GHashTable) parameters = dk_job_parameters(options);
    g_autoptr(DkConfiguration) configuration =
        dk_configuration_read(dk_option_text(options, "config"),
                              names_a_connection(tool, options) ? "." : NULL, parameters, error);
    if (!configuration || !dk_tool_validate(tool, options, configuration, error))
        return DK_EXIT_USAGE;
    if (dk_option_given(options, "json") && dk_option_is(options, "output", "-")) {
        dk_usage(error, "--json and --output - would both write to standard output");
        return DK_EXIT_USAGE;
    }
    run.configuration = configuration;
    return execute(&run, options, step, error);
}

char *dk_job_path(const char *operand)
{
    bool is_file = operand && !g_file_test(operand, G_FILE_TEST_IS_DIR);
    return is_file ? g_strdup(operand) : dk_path_resolve(operand, "dimkit.yml");
}

DkConfiguration *dk_job_configuration(const DkOptions *options, const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GHashTable) parameters = dk_job_parameters(options);
    return dk_configuration_read(dk_option_text(options, "config"), folder, parameters, error);
}

DkJobItem *dk_job_open(const DkOptions *options, const char *path,
                       const DkConfiguration *configuration, GError **error)
{
    g_autoptr(GHashTable) parameters = dk_job_parameters(options);
    g_autoptr(DkJobItem) job = dk_job_read(path, configuration, parameters, error);
    const char *const *only = dk_option_list(options, "only");
    return job && (!only || dk_job_select(job, only, error)) ? g_steal_pointer(&job) : NULL;
}

static DkExit run_file(DkRunMode mode, const DkOptions *options, const char *operand,
                       GError **error)
{
    DkRun run = {.started = g_get_real_time(), .mode = mode};
    g_autofree char *path = dk_job_path(operand);
    g_autoptr(DkConfiguration) configuration = dk_job_configuration(options, path, error);
    if (!configuration)
        return DK_EXIT_USAGE;
    run.configuration = configuration;
    run.job = path;
    g_autofree char *job_key = dk_resume_key(path, configuration, options);
    run.job_key = job_key;
    if (!operand && !g_file_test(path, G_FILE_TEST_EXISTS)) {
        if (mode == DK_RUN_CHECK && configuration->path)
            return execute(&run, options, NULL, error);
        dk_usage(error,
                 "there is no dimkit.yml here; name a job file, or start one with dimkit init");
        return DK_EXIT_USAGE;
    }
    g_autoptr(DkJobItem) job = dk_job_open(options, path, configuration, error);
    if (!job)
        return DK_EXIT_USAGE;
    return execute(&run, options, job, error);
}

static DkExit run_job(const DkOptions *options, const char *operand, GError **error)
{
    return run_file(DK_RUN_WRITE, options, operand, error);
}

static DkExit check_job(const DkOptions *options, const char *operand, GError **error)
{
    return run_file(DK_RUN_CHECK, options, operand, error);
}

const DkCommand dk_run_command = {
    "run",
    "[JOB]",
    "run a job file (default: dimkit.yml)",
    "nightly.yml --config uk.xml",
    (const DkOptionGroup *const[]){&job_options, &dk_run_options, NULL},
    run_job};

const DkCommand dk_check_command = {
    "check",
    "[JOB]",
    "check a job, its connections, tables and columns; change nothing",
    "nightly.yml --config uk.xml",
    (const DkOptionGroup *const[]){&dk_configuration_options, NULL},
    check_job};
