#include "base/log.h"
#include "base/text.h"
#include "db/script.h"
#include "engine/transaction.h"
#include "format/decode.h"
#include "steps/display.h"
#include "steps/tool.h"

enum {
    LARGEST_SCRIPT = 256 * 1024 * 1024
};

static const DkOptionGroup own_options = {
    "SQL", (const DkOption[]){
               {"query", DK_OPTION_TEXT, "SQL", .help = "the statements to run"},
               {"file", DK_OPTION_PATH, "SCRIPT", .help = "or a file of them, in UTF-8"},
               {"output", DK_OPTION_PATH, "FILE",
                .help = "write the last query's rows as CSV, or to an .xlsx; - is standard output"},
               {"no-transaction", DK_OPTION_FLAG, .help = "commit each statement by itself"},
               {0},
           }};

static bool validate(const DkOptions *options, const DkConfiguration *configuration G_GNUC_UNUSED,
                     GError **error)
{
    return dk_option_given(options, "query") != dk_option_given(options, "file") ||
           dk_options_refuse(options, NULL, error, "give either --query or --file");
}

typedef struct {
    DkStep *step;
    GArray *statements;
} Script;

static const DkStatement *statement_at(const Script *script, size_t index)
{
    return &g_array_index(script->statements, DkStatement, index);
}

static size_t count_starting_with(const Script *script, const char *words)
{
    size_t count = 0;
    for (size_t i = 0; i < script->statements->len; i++)
        count += dk_statement_starts_with(statement_at(script, i)->sql, words);
    return count;
}

static bool run_statement(DkStep *step, const char *sql, bool shows_rows, GError **error)
{
    g_auto(DkDisplay) display = {.step = step};
    DkQuery query = {sql, .columns = shows_rows ? &display.columns : NULL,
                     .on_row = shows_rows ? dk_display_row : NULL, .context = &display};
    if (!dk_db_query(step->db, &query, error))
        return false;
    DkCount count = dk_statement_starts_with(sql, "insert") ? DK_COUNT_INSERTED : DK_COUNT_UPDATED;
    step->counts[dk_statement_starts_with(sql, "delete") ? DK_COUNT_DELETED : count] +=
        query.affected;
    if (display.columns.count > 0)
        return dk_display_finish(&display, error);
    return !shows_rows || !dk_option_given(step->options, "output") ||
           dk_fail(error, "--output needs a statement that returns rows");
}

static bool run_statements(void *context, GError **error)
{
    const Script *script = context;
    DkStep *step = script->step;
    const char *file = dk_option_text(step->options, "file");
    size_t count = script->statements->len;
    size_t last_query = count - 1;
    for (size_t i = 0; i < count; i++) {
        if (dk_statement_starts_with(statement_at(script, i)->sql, "select with values table"))
            last_query = i;
    }
    for (size_t i = 0; i < count; i++) {
        const DkStatement *statement = statement_at(script, i);
        bool shows_rows = i == last_query || !dk_option_given(step->options, "output");
        if (run_statement(step, statement->sql, shows_rows, error))
            continue;
        if (file)
            return dk_fail_within(error, "%s:%d: ", file, statement->line);
        return count > 1 && dk_fail_within(error, "line %d of the SQL: ", statement->line);
    }
    return dk_db_pin_session(step->db, error);
}

/* Some statements refuse to run in a transaction, and some scripts have their own. */
static bool wants_transaction(const Script *script)
{
    return !dk_option_given(script->step->options, "no-transaction") &&
           count_starting_with(script, "commit rollback end vacuum") == 0 &&
           (script->statements->len > 1 ||
            count_starting_with(script, "insert update delete merge with") > 0);
}

static bool run_script(Script *script, GError **error)
{
    DkStep *step = script->step;
    bool in_transaction = wants_transaction(script);
    if (in_transaction && step->run->job)
        return dk_transaction_run(step, run_statements, script, error);
    g_autoptr(GError) failure = NULL;
    if ((!in_transaction || dk_db_begin(step->db, &failure)) && run_statements(script, &failure) &&
        step->db->driver->in_transaction(step->db)) {
        if (in_transaction)
            dk_db_commit(step->db, &failure);
        else
            dk_fail(&failure, "the script left a transaction open, so that was rolled back");
    }
    dk_db_rollback(step->db);
    if (failure)
        dk_db_pin_session(step->db, NULL);
    /* A query typed by hand should not create tables. */
    if (step->run->job)
        dk_transaction_record(step, failure);
    return !failure || dk_fail_with(error, &failure);
}

static bool run(DkStep *step, GError **error)
{
    const char *file = dk_option_text(step->options, "file");
    g_autofree char *text = file ? dk_text_file_read(file, LARGEST_SCRIPT, error)
                                 : g_strdup(dk_option_text(step->options, "query"));
    bool only_reads = text && dk_statement_starts_with(text, "select") && dk_step_writes(step);
    step->db = text ? dk_step_connect(step, "target",
                                      only_reads && !step->run->job ? DK_ACCESS_EXISTING
                                                                    : DK_ACCESS_CREATE,
                                      error)
                    : NULL;
    if (!step->db)
        return false;
    step->source_name = g_strdup(file);
    g_autoptr(GArray) statements = dk_script_split(step->db->dialect, text);
    Script script = {step, statements};
    if (dk_step_writes(step))
        return run_script(&script, error);
    if (step->run->mode == DK_RUN_DRY)
        dk_log(DK_LOG_NOTE, "%s: a dry run leaves out its %u SQL statement%s", step->name,
               statements->len, dk_plural(statements->len));
    return true;
}

const DkTool dk_sql_tool = {
    .name = "sql",
    .summary = "run SQL, and show its rows or write them as CSV",
    .example = "--query \"select * from dim_customer where id = 7\"",
    .groups =
        (const DkOptionGroup *const[]){&own_options, &dk_output_options, &dk_target_options, NULL},
    .validate = validate,
    .run = run,
};
