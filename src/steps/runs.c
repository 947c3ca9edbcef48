#include "config/values.h"
#include "steps/display.h"
#include "steps/tool.h"

static const DkOptionGroup own_options = {
    "Listing", (const DkOption[]){
                   {"last", DK_OPTION_TEXT, "N", "how many runs", "20", .check = dk_check_positive},
                   {"table", DK_OPTION_TEXT, "TABLE", .help = "only the steps on this table"},
                   {"failed", DK_OPTION_FLAG,
                    .help = "only the steps that did not commit, with their messages"},
                   {"output", DK_OPTION_PATH, "FILE", .help = "write CSV; - is standard output"},
                   {0},
               }};

enum {
    RUN_ID,
    STEP,
    STATUS,
    STARTED,
    ENDED,
    MESSAGE,
    TABLE,
    FIRST_COUNT,
    SHOWN_COUNTS = DK_COUNT_DELETED + 1
};

typedef struct {
    const DkOptions *options;
    GPtrArray *rows; /* the latest first */
    int64_t runs;
    DkArena arena;
} Listing;

static bool is_wanted(const DkOptions *options, const DkValue *row)
{
    if (dk_option_given(options, "failed") && row[MESSAGE].kind == DK_NULL)
        return false;
    g_autofree char *names = dk_value_to_string(&row[TABLE]);
    g_auto(GStrv) tables = g_strsplit(names ? names : "", ",", -1);
    return !dk_option_given(options, "table") ||
           dk_names_contain((const char *const *)tables, dk_option_text(options, "table"));
}

static bool keep_step(void *context, DkValue *row, size_t width, GError **error G_GNUC_UNUSED)
{
    Listing *listing = context;
    GPtrArray *rows = listing->rows;
    int64_t most = dk_read_integer(dk_option_text(listing->options, "last"));
    if (listing->runs > most || !is_wanted(listing->options, row))
        return true;
    listing->runs += rows->len == 0 || !dk_value_equal(&row[RUN_ID], rows->pdata[rows->len - 1]);
    if (listing->runs <= most)
        g_ptr_array_add(rows, dk_row_copy(row, width, &listing->arena));
    return true;
}

static bool read_steps(DkDb *db, Listing *listing, GError **error)
{
    static const char *const names[FIRST_COUNT] = {"run_id",   "step",    "status",    "started_at",
                                                   "ended_at", "message", "table_name"};
    g_autoptr(DkTable) table = dk_table_describe(db, "dimkit_runs", error);
    if (!table || !table->exists)
        return table != NULL;
    g_auto(DkIndexes) columns = {0};
    for (size_t i = 0; i < FIRST_COUNT + SHOWN_COUNTS; i++) {
        g_autofree char *name = i < FIRST_COUNT
                                    ? g_strdup(names[i])
                                    : g_strconcat("rows_", dk_count_names[i - FIRST_COUNT], NULL);
        dk_indexes_add(&columns, MAX(dk_schema_find(&table->columns, name), 0));
    }
    g_autoptr(GString) sql = g_string_new("SELECT ");
    dk_sql_columns(sql, &table->columns, &columns);
    g_string_append_printf(sql, " FROM %s ORDER BY %d DESC, %d DESC", table->sql, RUN_ID + 1,
                           STARTED + 1);
    g_auto(DkSchema) types = {0};
    return dk_db_query(
        db, &(DkQuery){sql->str, .columns = &types, .on_row = keep_step, .context = listing},
        error);
}

static bool show_step(DkDisplay *display, const DkValue *step, GError **error)
{
    char seconds[DK_NUMBER_SIZE];
    g_ascii_formatd(seconds, sizeof seconds, "%.2f",
                    (double)MAX(step[ENDED].integer - step[STARTED].integer, 0) / DK_SECOND);
    DkValue row[STARTED + 3 + SHOWN_COUNTS] = {
        step[RUN_ID], step[STEP], step[STATUS],
        dk_whole(DK_INSTANT, step[STARTED].integer / DK_SECOND * DK_SECOND),
        dk_bytes(DK_DECIMAL, seconds, strlen(seconds))};
    memcpy(&row[STARTED + 2], &step[FIRST_COUNT], SHOWN_COUNTS * sizeof *row);
    row[G_N_ELEMENTS(row) - 1] = step[MESSAGE];
    return dk_display_row(display, row, G_N_ELEMENTS(row), error);
}

static bool run(DkStep *step, GError **error)
{
    static const char *const headings[] = {"run_id", "step", "status", "started", "seconds", NULL};
    g_auto(DkDisplay) display = {.step = step};
    dk_schema_add_names(&display.columns, headings);
    for (size_t i = 0; i < SHOWN_COUNTS; i++)
        dk_schema_add(&display.columns, dk_count_names[i], (DkType){0});
    dk_schema_add(&display.columns, "message", (DkType){0});
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    Listing listing = {step->options, rows, 0, {0}};
    DkDb *db = dk_step_connect(step, "target", DK_ACCESS_EXISTING, error);
    bool done = db && read_steps(db, &listing, error);
    for (size_t i = rows->len; done && i-- > 0;)
        done = show_step(&display, rows->pdata[i], error);
    dk_arena_clear(&listing.arena);
    return done && dk_display_finish(&display, error);
}

const DkTool dk_runs_tool = {
    .name = "runs",
    .summary = "list past runs, with their counts and times",
    .example = "--last 7 --table dim_customer",
    .groups = (const DkOptionGroup *const[]){&own_options, &dk_target_options, NULL},
    .run = run,
    .only_shows = true,
};
