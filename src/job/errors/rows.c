#include "job/errors/rows.h"

#include "config/values.h"
#include "engine/ledger.h"

#include <inttypes.h>

enum {
    LONGEST_LIST = 1000,            /* that every database takes after IN */
    MOST_LINES = 20 * LONGEST_LIST, /* in one statement, each of which reads the whole table */
};

const DkOptionGroup dk_error_selection_options = {
    "Which rows",
    (const DkOption[]){
        {"table", DK_OPTION_TEXT, "TABLE", .help = "those meant for this table"},
        {"step", DK_OPTION_TEXT, "NAME", .help = "those of this step"},
        {"run", DK_OPTION_TEXT, "RUN_ID",
         .help = "those of this run; last is the latest run that rejected any of them"},
        {"column", DK_OPTION_TEXT, "COLUMN", .help = "those at fault in this column"},
        {"code", DK_OPTION_TEXT, "CODE", .help = "those with this cause, such as type or no_match"},
        {"id", DK_OPTION_LIST, "IDS", .help = "these, as --list shows them"},
        {"newer-than", DK_OPTION_TEXT, "DURATION", "those logged within this time, such as 1d",
         .check = dk_check_duration},
        {"older-than", DK_OPTION_TEXT, "DURATION", "those logged before it",
         .check = dk_check_duration},
        {"state", DK_OPTION_TEXT, "open|resolved|all", .help = "(default: open; for --purge, all)"},
        {"error-table", DK_OPTION_TEXT, "TABLE", "where they are", "dimkit_errors",
         .check = dk_check_table},
        {0},
    }};

/* NULL for a column that the table lacks. */
static const char *column_sql(const DkErrorSelection *selection, const char *name)
{
    int index = dk_schema_find(&selection->table->columns, name);
    return index < 0 ? "NULL" : selection->table->columns.columns[index].sql;
}

/* Takes over `condition`. */
static void narrow(char **where, char *condition)
{
    g_autofree char *before = *where;
    *where = g_strdup_printf("%s AND %s", before, condition);
    g_free(condition);
}

static char *is_named(const DkErrorSelection *selection, const char *column, const char *name)
{
    GString *sql = g_string_new(NULL);
    DkValue value = dk_string(name);
    g_string_printf(sql, "LOWER(%s) = LOWER(", column_sql(selection, column));
    dk_sql_literal(selection->db->dialect, sql, &value);
    return g_string_free(g_string_append_c(sql, ')'), FALSE);
}

static bool choose_run(DkErrorSelection *selection, const char *run_id, GError **error)
{
    g_autofree char *sql =
        g_strdup_printf("SELECT MAX(%s) FROM %s WHERE %s", column_sql(selection, "run_id"),
                        selection->table->sql, selection->where);
    g_autoptr(GPtrArray) last =
        dk_db_rows(selection->db, g_str_equal(run_id, "last") ? sql : NULL, error);
    if (last)
        narrow(&selection->where,
               is_named(selection, "run_id", last->len ? dk_rows_at(last, 0)[0] : run_id));
    return last != NULL;
}

bool dk_error_selection_open(DkErrorSelection *selection, const DkStep *step, const char *state,
                             GError **error)
{
    static const char *const names[][2] = {
        {"table", "table_name"}, {"step", "step"}, {"column", "column_name"}, {"code", "code"}};
    static const char *const ages[][2] = {{"newer-than", ">="}, {"older-than", "<"}};
    const DkOptions *options = step->options;
    const char *label = dk_option_text(options, "error-table");
    DkTable *table = dk_option_given(options, "error-table")
                         ? dk_table_require(step->db, label, error)
                         : dk_table_describe(step->db, label, error);
    *selection =
        (DkErrorSelection){step->db, table, g_strdup("1 = 1"), dk_option_list(options, "id")};
    if (!table || !table->exists)
        return table != NULL;
    if (dk_schema_find(&table->columns, "row_data") < 0)
        return dk_fail(error, "%s is not an error table: it has no column row_data", label);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (dk_option_given(options, names[i][0]))
            narrow(&selection->where,
                   is_named(selection, names[i][1], dk_option_text(options, names[i][0])));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(ages); i++) {
        const char *age = dk_option_text(options, ages[i][0]);
        if (age)
            narrow(&selection->where, dk_past_compare_time(step->db, table, "logged_at", ages[i][1],
                                                           step->started - dk_read_duration(age)));
    }
    if (dk_option_given(options, "run") &&
        !choose_run(selection, dk_option_text(options, "run"), error))
        return false;
    if (!g_str_equal(state, "all"))
        narrow(&selection->where,
               g_strdup_printf("%s IS %sNULL", column_sql(selection, "resolved_at"),
                               g_str_equal(state, "open") ? "" : "NOT "));
    return true;
}

void dk_error_selection_clear(DkErrorSelection *selection)
{
    dk_table_free(selection->table);
    g_free(selection->where);
}

char *dk_error_row_origin(const DkErrorRow *row)
{
    return g_strdup_printf("%s\n%" PRId64 "\n%s\n%s", row->run_id, row->step_number, row->step,
                           row->source);
}

static void narrow_to_origin(const DkErrorSelection *selection, const DkErrorRow *like,
                             char **where)
{
    const char *const texts[][2] = {
        {"run_id", like->run_id}, {"step", like->step}, {"source", like->source}};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        if (*texts[i][1])
            narrow(where,
                   dk_ledger_equals(selection->db, selection->table, texts[i][0], texts[i][1]));
    }
    if (like->step_number)
        narrow(where, g_strdup_printf("%s = %" PRId64, column_sql(selection, "step_number"),
                                      like->step_number));
    narrow(where, g_strdup_printf("%s IS NULL", column_sql(selection, "resolved_at")));
}

typedef struct {
    const DkErrorSelection *selection;
    DkErrorHandler take;
    void *context;
} Reading;

/* It starts with a letter, so that no spreadsheet takes it for a number. */
static void identify(DkErrorRow *row)
{
    g_autofree char *origin = dk_error_row_origin(row);
    g_autofree char *all = g_strdup_printf("%s\n%" PRId64 "\n%s", origin, row->line, row->data);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);
    g_snprintf(row->id, sizeof row->id, "x%.14s", digest);
}

static const char *const columns[] = {
    "run_id",      "step",     "table_name",  "source", "column_name", "code",        "message",
    "resolved_by", "row_data", "step_number", "line",   "logged_at",   "resolved_at", NULL};

static bool take_row(void *context, GStrv *texts, GError **error)
{
    const Reading *reading = context;
    DkErrorRow row = {.texts = *texts};
    char **text = *texts;
    const char **members[] = {&row.run_id, &row.step,    &row.table,       &row.source, &row.column,
                              &row.code,   &row.message, &row.resolved_by, &row.data};
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        *members[i] = *text++;
    row.step_number = dk_read_integer(*text++);
    row.line = dk_read_integer(*text++);
    row.logged_at = dk_past_time(*text++);
    row.is_resolved = **text;
    identify(&row);
    const char *const *ids = reading->selection->ids;
    bool done =
        (ids && !g_strv_contains(ids, row.id)) || reading->take(reading->context, &row, error);
    *texts = row.texts;
    return done;
}

bool dk_error_rows_read(const DkErrorSelection *selection, const DkErrorRow *like,
                        DkErrorHandler take, void *context, GError **error)
{
    g_autofree char *where = g_strdup(selection->where);
    if (like)
        narrow_to_origin(selection, like, &where);
    g_autofree char *clauses = g_strdup_printf("WHERE %s ORDER BY 1, 10, 2, 4, 11", where);
    return dk_past_query(selection->db, selection->table, columns, clauses, take_row,
                         &(Reading){selection, take, context}, error);
}

DkErrorRow *dk_error_row_keep(DkErrorRow *row)
{
    DkErrorRow *kept = g_memdup2(row, sizeof *row);
    row->texts = NULL;
    return kept;
}

static void free_row(void *row)
{
    if (row)
        g_strfreev(((DkErrorRow *)row)->texts);
    g_free(row);
}

GPtrArray *dk_error_list_new(void)
{
    return g_ptr_array_new_with_free_func(free_row);
}

/* The condition for the first of the rows, and for as many more as one statement can take. */
static char *find_rows(const DkErrorSelection *selection, DkErrorRow *const *rows, size_t *count)
{
    if (rows[0]->line <= 0) {
        *count = 1;
        return dk_ledger_equals(selection->db, selection->table, "row_data", rows[0]->data);
    }
    GString *sql = g_string_new("(");
    const char *line = column_sql(selection, "line");
    g_autofree char *origin = dk_error_row_origin(rows[0]);
    size_t taken = 0;
    for (; taken < MIN(*count, MOST_LINES) && rows[taken]->line > 0; taken++) {
        g_autofree char *own = dk_error_row_origin(rows[taken]);
        if (!g_str_equal(own, origin))
            break;
        if (taken % LONGEST_LIST == 0)
            g_string_append_printf(sql, "%s%s IN (", taken ? ") OR " : "", line);
        g_string_append_printf(sql, "%s%" PRId64, taken % LONGEST_LIST ? ", " : "",
                               rows[taken]->line);
    }
    *count = taken;
    return g_string_free(g_string_append(sql, "))"), FALSE);
}

bool dk_error_rows_resolve(const DkErrorSelection *selection, const GPtrArray *rows, const char *by,
                           GError **error)
{
    const DkTable *table = selection->table;
    int time = dk_schema_find(&table->columns, "resolved_at");
    if (rows->len > 0 && (time < 0 || dk_schema_find(&table->columns, "resolved_by") < 0))
        return dk_fail(error, "%s needs the columns resolved_at and resolved_by", table->label);
    g_autoptr(GString) update = g_string_new(NULL);
    DkValue values[] = {dk_whole(DK_TIMESTAMP, g_get_real_time()), dk_string(by)};
    g_string_printf(update, "UPDATE %s SET %s = ", table->sql,
                    column_sql(selection, "resolved_at"));
    dk_sql_literal(selection->db->dialect, update, &values[0]);
    g_string_append_printf(update, ", %s = ", column_sql(selection, "resolved_by"));
    dk_sql_literal(selection->db->dialect, update, &values[1]);
    int64_t marked = 0;
    for (size_t first = 0, count; first < rows->len; first += count) {
        DkErrorRow *const *rest = (DkErrorRow *const *)rows->pdata + first;
        count = rows->len - first;
        g_autofree char *where = find_rows(selection, rest, &count);
        narrow_to_origin(selection, *rest, &where);
        g_autofree char *sql = g_strdup_printf("%s WHERE %s", update->str, where);
        DkQuery query = {.sql = sql};
        if (!dk_db_query(selection->db, &query, error))
            return dk_fail_within(error, "cannot write %s: ", table->label);
        marked += query.affected;
    }
    return marked >= rows->len ||
           dk_fail(error, "someone else has changed these rows of %s; try again", table->label);
}

static void free_cause(void *cause)
{
    free_row(((DkErrorCause *)cause)->latest);
    g_free(cause);
}

typedef struct {
    GHashTable *by_key;
    GPtrArray *causes;
} Tally;

static bool count_row(void *context, DkErrorRow *row, GError **error G_GNUC_UNUSED)
{
    const Tally *tally = context;
    g_autofree char *key = g_strjoin("\n", row->step, row->table, row->column, row->code, NULL);
    DkErrorCause *cause = g_hash_table_lookup(tally->by_key, key);
    if (!cause) {
        cause = g_new0(DkErrorCause, 1);
        g_hash_table_insert(tally->by_key, g_steal_pointer(&key), cause);
        g_ptr_array_add(tally->causes, cause);
    }
    *(row->is_resolved ? &cause->resolved : &cause->open) += 1;
    if (!row->is_resolved || cause->open == 0) {
        free_row(cause->latest);
        cause->latest = dk_error_row_keep(row);
    }
    return true;
}

static int compare_causes(const void *first, const void *second)
{
    const DkErrorCause *one = *(DkErrorCause *const *)first;
    const DkErrorCause *other = *(DkErrorCause *const *)second;
    int order = dk_compare_int64(&other->open, &one->open);
    return order ? order : dk_compare_int64(&other->resolved, &one->resolved);
}

GPtrArray *dk_error_causes(const DkErrorSelection *selection, GError **error)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) causes = g_ptr_array_new_with_free_func(free_cause);
    if (!dk_error_rows_read(selection, NULL, count_row, &(Tally){by_key, causes}, error))
        return NULL;
    g_ptr_array_sort(causes, compare_causes);
    return g_steal_pointer(&causes);
}
