#include "steps/tool.h"

#include "base/log.h"
#include "base/text.h"
#include "engine/origin.h"
#include "engine/rejects.h"
#include "engine/survey.h"
#include "job/errors/replay.h"
#include "job/errors/sheet.h"
#include "job/review.h"
#include "steps/display.h"

static const DkOptionGroup action_options = {
    "What to do (default: sum the rows up by step, column and cause)",
    (const DkOption[]){
        {"list", DK_OPTION_FLAG, .help = "show each row"},
        {"export", DK_OPTION_PATH, "FILE",
         .help = "write one table's rows as CSV or .xlsx, to be corrected"},
        {"replay", DK_OPTION_FLAG,
         .help = "load the rows as they are, through the steps that rejected them"},
        {"corrected", DK_OPTION_PATH, "FILE", .help = "replay the rows of a file from --export"},
        {"dismiss", DK_OPTION_FLAG, .help = "mark the rows as resolved, and load none"},
        {"purge", DK_OPTION_FLAG, .help = "delete the rows; it needs --older-than or --state"},
        {"output", DK_OPTION_PATH, "FILE",
         .help = "write the summary or the list as CSV; - is standard output"},
        {0},
    }};

static const DkOptionGroup replay_options = {
    "Replaying",
    (const DkOption[]){
        {"overwrite", DK_OPTION_FLAG,
         .help = "load rows though the table may have newer ones; with --export, replace the file"},
        {"encoding", DK_OPTION_TEXT, "NAME",
         "of the corrected file, or else of the rows that were rejected for their bytes",
         .check = dk_check_encoding},
        {"date-format", DK_OPTION_REPEATED, "[COLUMN=]PATTERN",
         "for dates that the rows' source leaves open", .check = dk_check_date_format},
        {"decimal-mark", DK_OPTION_REPEATED, "[COLUMN=]MARK", "the same for numbers",
         .check = dk_check_decimal_mark},
        {"null", DK_OPTION_LIST, "TEXTS", .help = "further spellings of NULL"},
        {"duplicates", DK_OPTION_TEXT, "reject|first|last",
         .help = "for rows that share a key but differ (default: as the step had it)"},
        {"job", DK_OPTION_PATH, "FILE",
         .help = "take a step's lookups from this job (default: those on record)"},
        {"in", DK_OPTION_PLACE, "FILE|CONNECTION",
         .help = "what dimkit lookup looked in, where that is not on record"},
        {"in-query", DK_OPTION_TEXT, "SQL", .help = "and its query"},
        {0},
    }};

static bool replays(const DkOptions *options)
{
    return dk_option_given(options, "replay") || dk_option_given(options, "corrected");
}

/* The first option of a group that is given, but for `exception`; or NULL. */
static const char *first_given(const DkOptions *options, const DkOptionGroup *group,
                               const char *exception)
{
    for (const DkOption *option = group->options; option->name; option++) {
        if (dk_option_given(options, option->name) && g_strcmp0(option->name, exception) != 0)
            return option->name;
    }
    return NULL;
}

static bool refuse_pair(const DkOptions *options, const char *one, const char *other,
                        GError **error)
{
    return !one || !other || !dk_option_given(options, one) || !dk_option_given(options, other) ||
           dk_options_refuse(options, other, error, "--%s does not go with --%s", other, one);
}

static bool validate(const DkOptions *options, const DkConfiguration *configuration G_GNUC_UNUSED,
                     GError **error)
{
    const char *replay = dk_option_given(options, "corrected") ? "corrected" : "replay";
    const char *const actions[] = {"export", replay, "dismiss", "purge", "list", "output"};
    for (size_t i = 0; !g_str_equal(actions[i], "list"); i++) {
        for (size_t other = i + 1; other < G_N_ELEMENTS(actions); other++) {
            if (!refuse_pair(options, actions[i], actions[other], error))
                return false;
        }
    }
    const char *path = dk_option_text(options, "export");
    const char *stray = first_given(options, &replay_options, path ? "overwrite" : NULL);
    if (stray && !replays(options))
        return dk_options_refuse(options, stray, error, "--%s goes with --replay or --corrected",
                                 stray);
    if (dk_option_given(options, "purge") && !dk_option_given(options, "older-than") &&
        !dk_option_given(options, "state"))
        return dk_options_refuse(options, "purge", error,
                                 "say what to purge, as with --older-than 90d or --state resolved");
    return refuse_pair(options, "corrected",
                       first_given(options, &dk_error_selection_options, "error-table"), error) &&
           refuse_pair(options, "replay", "state", error) &&
           refuse_pair(options, "dismiss", "state", error) &&
           refuse_pair(options, "purge", "id", error);
}

static DkValue to_the_second(int64_t time)
{
    return time ? dk_whole(DK_INSTANT, time / DK_SECOND * DK_SECOND) : dk_null();
}

static void name_columns(DkDisplay *display, const char *const *names)
{
    for (; *names; names++)
        dk_schema_add(&display->columns, *names, (DkType){0});
}

static DkValue text_or_null(const char *text)
{
    return dk_string(*text ? text : NULL);
}

/* Messages quote the users' data, and a file of them is opened in a spreadsheet. */
static bool show(DkDisplay *display, DkValue *row, size_t width, GError **error)
{
    g_auto(DkArena) arena = {0};
    for (size_t i = 0; dk_option_given(display->step->options, "output") && i < width; i++)
        dk_reject_disarm(&row[i], &arena);
    return dk_display_row(display, row, width, error);
}

static bool sum_up(DkStep *step, const DkErrorSelection *selection, GError **error)
{
    g_autoptr(GPtrArray) causes = dk_error_causes(selection, error);
    if (causes && causes->len == 0 && !dk_option_given(step->options, "output")) {
        dk_log(DK_LOG_NOTE, "no rejected rows");
        return true;
    }
    g_auto(DkDisplay) display = {.step = step};
    name_columns(&display, (const char *const[]){"step", "table", "column", "code", "rows",
                                                 "latest", "example", NULL});
    int64_t total = 0;
    for (size_t i = 0; causes && i < causes->len; i++) {
        const DkErrorCause *cause = causes->pdata[i];
        const DkErrorRow *latest = cause->latest;
        DkValue row[] = {text_or_null(latest->step),
                         text_or_null(latest->table),
                         text_or_null(latest->column),
                         text_or_null(latest->code),
                         dk_integer(cause->open + cause->resolved),
                         to_the_second(latest->logged_at),
                         text_or_null(latest->message)};
        total += cause->open + cause->resolved;
        if (!show(&display, row, G_N_ELEMENTS(row), error))
            return false;
    }
    step->counts[DK_COUNT_READ] = total;
    return causes && dk_display_finish(&display, error);
}

static bool list_row(void *context, DkErrorRow *row, GError **error)
{
    DkDisplay *display = context;
    DkValue cells[] = {dk_string(row->id),
                       text_or_null(row->run_id),
                       text_or_null(row->step),
                       text_or_null(row->source),
                       row->line ? dk_integer(row->line) : dk_null(),
                       text_or_null(row->column),
                       text_or_null(row->code),
                       text_or_null(row->message),
                       text_or_null(row->data),
                       text_or_null(row->resolved_by)};
    return show(display, cells, display->columns.count, error);
}

static bool list(DkStep *step, const DkErrorSelection *selection, GError **error)
{
    g_auto(DkDisplay) display = {.step = step};
    bool shows_resolved = dk_option_choice(step->options, "state") > 0;
    name_columns(&display, (const char *const[]){"id", "run_id", "step", "source", "line", "column",
                                                 "code", "message", "row_data",
                                                 shows_resolved ? "resolved_by" : NULL, NULL});
    return dk_error_rows_read(selection, NULL, list_row, &display, error) &&
           dk_display_finish(&display, error);
}

static void say_done(const DkStep *step, int64_t count, const char *what)
{
    dk_log(DK_LOG_NOTE, "%s%s: %s row%s %s", step->name, dk_step_writes(step) ? "" : " (dry run)",
           dk_count_text(count).text, dk_plural(count), what);
}

static bool export(DkStep *step, const DkErrorSelection *selection, GError **error)
{
    const char *path = dk_option_text(step->options, "export");
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && !dk_option_given(step->options, "overwrite"))
        return dk_fail(
            error, "%s is there already, and may hold corrections; --overwrite replaces it", path);
    if (!dk_sheet_write(step, selection, path, error))
        return false;
    say_done(step, step->counts[DK_COUNT_READ], "exported; replay them with --corrected");
    return true;
}

static bool keep_row(void *rows, DkErrorRow *row, GError **error G_GNUC_UNUSED)
{
    g_ptr_array_add(rows, dk_error_row_keep(row));
    return true;
}

static bool dismiss(DkStep *step, const DkErrorSelection *selection, GError **error)
{
    g_autoptr(GPtrArray) rows = dk_error_list_new();
    g_autofree char *by = g_strconcat("dismissed by ", step->run->id, NULL);
    if (!dk_error_rows_read(selection, NULL, keep_row, rows, error) ||
        (dk_step_writes(step) && rows->len > 0 &&
         !(dk_db_begin(step->db, error) && dk_error_rows_resolve(selection, rows, by, error) &&
           dk_db_commit(step->db, error))))
        return false;
    say_done(step, step->counts[DK_COUNT_READ] = rows->len, "dismissed");
    return true;
}

static bool purge(DkStep *step, const DkErrorSelection *selection, GError **error)
{
    const DkTable *table = selection->table;
    int64_t count = 0;
    if (table->exists && !dk_table_count(step->db, table, selection->where, &count, error))
        return false;
    if (count > 0 && dk_step_writes(step) &&
        !(dk_db_begin(step->db, error) &&
          dk_table_delete(step->db, table, selection->where, error) &&
          dk_db_commit(step->db, error)))
        return false;
    say_done(step, step->counts[DK_COUNT_DELETED] = count, "purged");
    return true;
}

static bool act(DkStep *step, GError **error)
{
    const DkOptions *options = step->options;
    const char *state = dk_option_text(options, "state");
    bool takes_all = dk_option_given(options, "purge") || dk_option_given(options, "corrected");
    g_auto(DkErrorSelection) selection = {0};
    if (!state)
        state = takes_all ? "all" : "open";
    if (!dk_error_selection_open(&selection, step, state, error))
        return false;
    if (replays(options))
        return dk_errors_replay(step, &selection, error);
    if (dk_option_given(options, "export"))
        return export(step, &selection, error);
    if (dk_option_given(options, "dismiss"))
        return dismiss(step, &selection, error);
    if (dk_option_given(options, "purge"))
        return purge(step, &selection, error);
    return (dk_option_given(options, "list") ? list : sum_up)(step, &selection, error);
}

static bool run(DkStep *step, GError **error)
{
    return dk_review_run(step, act, error);
}

const DkTool dk_errors_tool = {
    .name = "errors",
    .summary = "sum up, list, export, replay or purge rejected rows",
    .example = "--table fact_sales --code no_match --replay",
    .groups = (const DkOptionGroup *const[]){&action_options, &dk_error_selection_options,
                                             &replay_options, &dk_target_options, NULL},
    .validate = validate,
    .run = run,
    .sums_up_itself = true,
};
