#include "engine/ledger.h"

#include "base/text.h"
#include "db/ddl.h"
#include "engine/definition.h"
#include "engine/replay.h"

#include <inttypes.h>

/* Each column is text unless a letter before its name says integer or timestamp. */
static const char *const format_columns[] = {"i:version", NULL};
const char *const dk_state_columns[] = {"table_name", "name", "scope", "value", NULL};
static const char *const error_columns[] = {
    "run_id",        "t:logged_at",   "step",        "table_name", "source",
    "i:line",        "column_name",   "code",        "message",    "row_data",
    "i:step_number", "t:resolved_at", "resolved_by", NULL};
static const char *const run_columns[] = {"run_id",
                                          "i:step_number",
                                          "job",
                                          "job_key",
                                          "resumes",
                                          "step",
                                          "tool",
                                          "table_name",
                                          "source",
                                          "status",
                                          "t:started_at",
                                          "t:ended_at",
                                          "run_at",
                                          "message",
                                          "definition",
                                          "i:rows_read",
                                          "i:rows_inserted",
                                          "i:rows_versioned",
                                          "i:rows_updated",
                                          "i:rows_unchanged",
                                          "i:rows_duplicates",
                                          "i:rows_rejected",
                                          "i:rows_deleted",
                                          "i:rows_filtered",
                                          "i:rows_missed",
                                          NULL};

static const char *plain_name(const char *column)
{
    return column[1] == ':' ? column + 2 : column;
}

/* Most text stays short enough for every database to compare. */
static bool may_be_long(const char *column)
{
    static const char *const names[] = {"value", "message", "row_data", "definition", NULL};
    return g_strv_contains(names, column);
}

static bool create_if_missing(DkDb *db, const char *name, const char *const *columns,
                              GError **error)
{
    g_autoptr(DkTable) table = dk_table_describe(db, name, error);
    if (!table || table->exists)
        return table != NULL;
    g_auto(DkTableDesign) design = {0};
    for (; *columns; columns++) {
        DkKind kind = **columns == 'i' ? DK_INTEGER : DK_TIMESTAMP;
        dk_schema_add(&design.columns, plain_name(*columns),
                      (DkType){.kind = plain_name(*columns) == *columns ? DK_TEXT : kind,
                               .length = may_be_long(*columns) ? INT32_MAX : 0});
    }
    return dk_table_create(db, table, &design, false, error) ||
           dk_fail_within(error, "cannot create %s: ", name);
}

/* The warehouse's format version, or 0 where it has none of dimkit's tables. */
static bool read_version(DkDb *db, int64_t *version, GError **error)
{
    *version = 0;
    g_autoptr(DkTable) table = dk_table_describe(db, "dimkit_format", error);
    if (!table || !table->exists)
        return table != NULL;
    if (!dk_table_highest_number(db, table, &table->columns.columns[0], version, error))
        return false;
    return *version <= DK_FORMAT_VERSION ||
           dk_fail(error,
                   "%s was last used by a later dimkit (format %" PRId64 "; this one knows %d); "
                   "upgrade dimkit",
                   db->label, *version, DK_FORMAT_VERSION);
}

static bool write_version(DkDb *db, GError **error)
{
    DkValue version = dk_integer(DK_FORMAT_VERSION);
    g_autoptr(DkTable) table = dk_table_require(db, "dimkit_format", error);
    return table && dk_ledger_insert(db, table, format_columns, &version, 1, error);
}

static bool create_tables(DkDb *db, const char *error_table, GError **error)
{
    int64_t version;
    if (!dk_db_begin(db, error))
        return false;
    g_autoptr(DkTable) lock = dk_table_lock(db, "dimkit_format", error);
    return lock && read_version(db, &version, error) &&
           create_if_missing(db, "dimkit_runs", run_columns, error) &&
           create_if_missing(db, "dimkit_state", dk_state_columns, error) &&
           create_if_missing(db, error_table, error_columns, error) &&
           create_if_missing(db, "dimkit_format", format_columns, error) &&
           (version > 0 || write_version(db, error)) && dk_db_commit(db, error);
}

/* Where nothing can lock a table that does not exist, a run may lose the race for each one. */
static bool create_tables_patiently(DkDb *db, const char *error_table, GError **error)
{
    int races = dk_sql_has_section(db->dialect, "try_lock") || !db->dialect->ddl_commits ? 0 : 4;
    for (; races > 0; races--) {
        if (create_tables(db, error_table, NULL))
            return true;
        dk_db_rollback(db);
    }
    return create_tables(db, error_table, error);
}

static const char *error_table_name(const DkStep *step)
{
    const char *name = dk_option_text(step->options, "error-table");
    return name ? name : "dimkit_errors";
}

static bool find_tables(DkStep *step, GError **error)
{
    dk_table_free(step->run_table);
    dk_table_free(step->error_table);
    step->run_table = dk_table_describe(step->db, "dimkit_runs", error);
    step->error_table =
        step->run_table ? dk_table_describe(step->db, error_table_name(step), error) : NULL;
    const DkTable *errors = step->error_table;
    return errors &&
           (!errors->exists || dk_schema_find(&errors->columns, "row_data") >= 0 ||
            dk_fail(error, "%s is not an error table: it has no column row_data", errors->label));
}

bool dk_ledger_prepare(DkStep *step, GError **error)
{
    int64_t version;
    if (!read_version(step->db, &version, error) || !find_tables(step, error))
        return false;
    g_autoptr(DkTable) state = dk_table_describe(step->db, "dimkit_state", error);
    if (!state)
        return false;
    bool complete =
        version > 0 && state->exists && step->run_table->exists && step->error_table->exists;
    return complete || !dk_step_writes(step) ||
           (create_tables_patiently(step->db, error_table_name(step), error) &&
            find_tables(step, error));
}

/* Text goes into any database, even one that could not hold the row that it describes. */
static void make_storable(const DkDb *db, DkValue *value, DkArena *arena)
{
    if (value->kind != DK_TEXT || (!db->lacks_unicode && dk_value_is_valid(value)))
        return;
    g_autoptr(GString) ascii = g_string_new(NULL);
    dk_text_append_ascii(ascii, value->text, value->length);
    *value = dk_bytes(DK_TEXT, dk_arena_copy(arena, ascii->str, ascii->len), ascii->len);
}

bool dk_ledger_insert(DkDb *db, const DkTable *table, const char *const *names, const DkValue *rows,
                      size_t count, GError **error)
{
    size_t width = g_strv_length((char **)names);
    g_auto(DkArena) arena = {0};
    g_autofree DkValue **placed = g_new(DkValue *, count);
    for (size_t row = 0; row < count; row++)
        placed[row] = dk_arena_alloc(&arena, table->columns.count * sizeof(DkValue));
    g_auto(DkIndexes) columns = {0};
    for (size_t i = 0; i < width; i++) {
        int index = dk_schema_find(&table->columns, plain_name(names[i]));
        if (index < 0)
            continue;
        dk_indexes_add(&columns, index);
        DkConverter converter = {.type = table->columns.columns[index].type};
        for (size_t row = 0; row < count; row++) {
            placed[row][index] = rows[row * width + i];
            make_storable(db, &placed[row][index], &arena);
            dk_convert(&converter, &placed[row][index], &arena);
        }
    }
    return dk_db_write(db, &(DkShape){DK_INSERT, table, columns}, placed, count, error) ||
           dk_fail_within(error, "cannot write %s: ", table->label);
}

char *dk_ledger_equals(const DkDb *db, const DkTable *table, const char *column, const char *value)
{
    g_auto(DkArena) arena = {0};
    DkValue text = dk_string(value);
    make_storable(db, &text, &arena);
    int index = MAX(dk_schema_find(&table->columns, column), 0);
    return dk_sql_equals(db->dialect, &table->columns.columns[index], &text);
}

static bool insert_rejects(void *context, DkParcel *parcel, GError **error)
{
    const DkStep *step = context;
    return dk_ledger_insert(step->db, step->error_table, dk_reject_columns,
                            dk_batch_row(&parcel->batch, 0), parcel->batch.rows, error);
}

/* Deletes the step's rows from one of the tables. The snapshots of a backfill share a number, and
 * only the column `time` tells theirs apart. */
static bool delete_own(const DkStep *step, const DkTable *table, const char *time, GError **error)
{
    g_autofree char *run = dk_ledger_equals(step->db, table, "run_id", step->run->id);
    DkValue started = dk_whole(DK_TIMESTAMP, step->started);
    g_autofree char *since =
        dk_sql_compare_time(step->db->dialect, &(DkColumn){.sql = (char *)time}, ">=", &started);
    g_autofree char *where =
        g_strdup_printf("%s AND step_number = %d AND %s", run, step->number, since);
    return dk_table_delete(step->db, table, where, error);
}

bool dk_ledger_withdraw_rejects(DkStep *step, GError **error)
{
    if (step->has_reject_rows && step->counts[DK_COUNT_REJECTED] > 0 &&
        (!dk_db_begin(step->db, error) ||
         !delete_own(step, step->error_table, "logged_at", error) ||
         !dk_db_commit(step->db, error)))
        return false;
    step->has_reject_rows = false;
    return true;
}

bool dk_ledger_record_ahead(DkStep *step, GError **error)
{
    g_autoptr(GError) pending = NULL;
    dk_fail_as(&pending, DK_ERROR_OUTCOME_UNKNOWN,
               "the commit was begun, and its end is not known");
    step->has_reject_rows =
        dk_ledger_record(step, pending, error) && dk_db_flush(step->db, step->error_table, error);
    bool done = step->has_reject_rows && dk_db_flush(step->db, step->run_table, error);
    step->has_record |= step->has_reject_rows;
    return done;
}

bool dk_ledger_record(DkStep *step, const GError *failure, GError **error)
{
    const DkRun *run = step->run;
    bool is_news = true;
    if (step->replay && !failure && !step->replay->conclude(step->replay, step, &is_news, error))
        return false;
    if (!is_news)
        return true;
    g_autofree char *definition = dk_definition_write(step);
    DkValue row[G_N_ELEMENTS(run_columns) - 1] = {
        dk_string(run->id),
        dk_integer(step->number),
        dk_string(run->job),
        dk_string(run->job_key),
        dk_string(run->resumes),
        dk_string(step->name),
        dk_string(step->tool),
        dk_string(step->table_name),
        dk_string(step->source_name),
        dk_string(dk_step_status(step, failure)),
        dk_whole(DK_INSTANT, step->started),
        dk_whole(DK_INSTANT, g_get_real_time()),
        dk_string(run->at),
        dk_string(failure ? failure->message : NULL),
        dk_string(definition),
    };
    for (size_t i = 0; i < DK_COUNTS; i++)
        row[G_N_ELEMENTS(row) - DK_COUNTS + i] = dk_integer(step->counts[i]);
    DkPass rejects = {dk_rejects_records(step->rejects),
                      1,
                      1024 * 1024,
                      "writing rejects",
                      .take = insert_rejects,
                      .context = step};
    return (step->replay || step->has_reject_rows || dk_pass_run(&rejects, error)) &&
           (!step->has_record || delete_own(step, step->run_table, "started_at", error)) &&
           dk_ledger_insert(step->db, step->run_table, run_columns, row, 1, error);
}
