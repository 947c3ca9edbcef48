/* A transaction, where there is none: each table's writes are kept back, and become one MERGE.
 *
 * Iceberg refuses a MERGE if the table changes while it runs. For the time before that, the MERGE
 * itself checks that the table is still at the snapshot that the step decided by. */
#include "db/trino/trino.h"

#include "base/interrupt.h"
#include "db/table.h"

enum {
    MOST_TRIES = 30,
    LONGEST_PAUSE = 1000 * 1000,
};

static const char overtaken[] = "dimkit: overtaken";

typedef struct {
    DkTable table;  /* just its names */
    char *snapshot; /* that it is watched from, or NULL */
    bool is_written;
    /* Rows that dimkit sends, each as its action's place, its locator, and its values. */
    DkChangeSet sent;
    GPtrArray *shapes;   /* for each action, a text that tells it from the others */
    GString *rows;       /* those that are not in the work table */
    const char *staging; /* the work table, or NULL */
    DkChangeSet held;    /* edits from rows that the database has; they come second */
} Deferred;

static void forget_writes(Deferred *deferred)
{
    dk_change_set_clear(&deferred->sent);
    g_ptr_array_set_size(deferred->shapes, 0);
    g_string_truncate(deferred->rows, 0);
    dk_change_set_clear(&deferred->held);
    deferred->staging = NULL;
    deferred->is_written = false;
}

static void free_deferred(void *item)
{
    Deferred *deferred = item;
    forget_writes(deferred);
    g_ptr_array_unref(deferred->shapes);
    g_string_free(deferred->rows, TRUE);
    g_free(deferred->table.label);
    g_free(deferred->table.schema);
    g_free(deferred->table.name);
    g_free(deferred->table.sql);
    g_free(deferred->snapshot);
    g_free(deferred);
}

bool dk_trino_begin(DkDb *db, GError **error G_GNUC_UNUSED)
{
    DkTrino *trino = (DkTrino *)db;
    if (!trino->deferred)
        trino->deferred = g_ptr_array_new_with_free_func(free_deferred);
    return true;
}

static Deferred *deferred_for(DkTrino *trino, const DkTable *table)
{
    dk_trino_begin(&trino->db, NULL);
    for (size_t i = 0; i < trino->deferred->len; i++) {
        Deferred *deferred = trino->deferred->pdata[i];
        if (g_str_equal(deferred->table.sql, table->sql))
            return deferred;
    }
    Deferred *deferred = g_new(Deferred, 1);
    *deferred = (Deferred){{g_strdup(table->label), g_strdup(table->schema), g_strdup(table->name),
                            .sql = g_strdup(table->sql)},
                           .sent.table = &deferred->table,
                           .shapes = g_ptr_array_new_with_free_func(g_free),
                           .rows = g_string_new(NULL)};
    g_ptr_array_add(trino->deferred, deferred);
    return deferred;
}

/* Tables are committed in the order of their first writes, so dimensions before their facts. */
static Deferred *start_writing(DkTrino *trino, const DkTable *table)
{
    Deferred *deferred = deferred_for(trino, table);
    guint place;
    if (!deferred->is_written && g_ptr_array_find(trino->deferred, deferred, &place))
        g_ptr_array_add(trino->deferred, g_ptr_array_steal_index(trino->deferred, place));
    deferred->is_written = true;
    return deferred;
}

static char *snapshot_section(const Deferred *deferred, const char *section, const char *suffix)
{
    g_autofree char *name = g_strconcat(deferred->table.name, suffix, NULL);
    g_autofree char *table = dk_sql_table_name(&dk_trino_dialect, deferred->table.schema, name);
    return dk_sql_section(&dk_trino_dialect, section, "table", table, "snapshot",
                          deferred->snapshot, "message", overtaken, NULL);
}

static bool read_snapshot(DkDb *db, Deferred *deferred, const char *sql, GError **error)
{
    g_autoptr(GPtrArray) rows = dk_db_rows(db, sql, error);
    if (rows && rows->len > 0) {
        g_free(deferred->snapshot);
        deferred->snapshot = g_strdup(dk_rows_at(rows, 0)[0]);
    }
    return rows != NULL;
}

static bool watch(DkDb *db, const DkTable *table, GError **error)
{
    Deferred *deferred = deferred_for((DkTrino *)db, table);
    if (deferred->snapshot)
        return true;
    g_autofree char *sql = snapshot_section(deferred, "snapshot", "$refs");
    g_autoptr(GError) cause = NULL;
    if (read_snapshot(db, deferred, sql, &cause))
        return true;
    if (cause->code == DK_ERROR_MISSING)
        return dk_fail(error, "%s cannot be loaded: on Trino, dimkit writes only Iceberg tables",
                       table->label);
    return dk_fail_with(error, &cause);
}

/* Should the next snapshot be another writer's, then this one's is later still, and the check
 * fails as it must. */
static bool pass_own_snapshot(DkDb *db, Deferred *deferred, GError **error)
{
    g_autofree char *sql =
        deferred->snapshot ? snapshot_section(deferred, "next_snapshot", "$snapshots") : NULL;
    return read_snapshot(db, deferred, sql, error);
}

bool dk_trino_note_own_write(DkTrino *trino, const char *sql, GError **error)
{
    for (size_t i = 0; trino->deferred && i < trino->deferred->len; i++) {
        Deferred *deferred = trino->deferred->pdata[i];
        g_autofree char *start = g_strdup_printf("UPDATE %s ", deferred->table.sql);
        if (g_str_has_prefix(sql, start))
            return pass_own_snapshot(&trino->db, deferred, error);
    }
    return true;
}

static bool stage_rows(DkDb *db, Deferred *deferred, GError **error)
{
    const char *section = deferred->staging ? "add_to_work_table" : "create_work_table";
    if (!deferred->staging)
        deferred->staging = dk_db_name_work_table(db);
    g_autofree char *rows = dk_trino_rows_sql(deferred->rows);
    g_autofree char *sql =
        dk_sql_section(db->dialect, section, "table", deferred->staging, "rows", rows, NULL);
    g_string_truncate(deferred->rows, 0);
    return dk_trino_run((DkTrino *)db, &(DkQuery){.sql = sql}, false, error);
}

static guint action_for(Deferred *deferred, const DkShape *shape)
{
    const DkTable *table = shape->table;
    g_autoptr(GString) name = g_string_new(NULL);
    g_string_printf(name, "%d ", shape->kind);
    dk_sql_columns(name, &table->columns, &shape->columns);
    guint place;
    if (g_ptr_array_find_with_equal_func(deferred->shapes, name->str, g_str_equal, &place))
        return place;
    g_ptr_array_add(deferred->shapes, g_strdup(name->str));
    dk_change_set_add(&deferred->sent, shape->kind);
    for (size_t i = 0; i < shape->columns.count; i++) {
        const DkColumn *column = &table->columns.columns[shape->columns.items[i]];
        g_autofree char *cell = dk_trino_cell_sql(2 + table->locator.count + i, &column->type);
        dk_change_set_put(&deferred->sent, column, cell);
    }
    if (shape->kind != DK_INSERT && !deferred->sent.join)
        deferred->sent.join = dk_trino_match_sql(table, &table->locator, 2);
    return deferred->shapes->len - 1;
}

static bool has_same_locator(const DkTable *table, const DkValue *one, const DkValue *other)
{
    for (size_t i = table->columns.count; i < dk_table_row_width(table); i++) {
        if (!dk_value_equal(&one[i], &other[i]))
            return false;
    }
    return true;
}

bool dk_trino_write(DkDb *db, const DkShape *shape, DkValue *const *rows, size_t count,
                    int64_t *affected, GError **error)
{
    const DkTable *table = shape->table;
    if (!((DkTrino *)db)->deferred)
        return dk_fail(error, "%s can be written only within a step", table->label);
    Deferred *deferred = start_writing((DkTrino *)db, table);
    size_t width = 1 + table->locator.count + shape->columns.count;
    g_autofree DkValue *cells = g_new0(DkValue, width);
    cells[0] = dk_integer(action_for(deferred, shape));
    for (size_t row = 0; row < count; row++) {
        /* Rows that share a key are all found by it, and MERGE lets each be found just once. */
        if (shape->kind != DK_INSERT && row > 0 &&
            has_same_locator(table, rows[row - 1], rows[row]))
            continue;
        for (size_t i = 0; shape->kind != DK_INSERT && i < table->locator.count; i++)
            cells[1 + i] = rows[row][table->columns.count + i];
        for (size_t i = 0; i < shape->columns.count; i++)
            cells[1 + table->locator.count + i] = rows[row][shape->columns.items[i]];
        dk_trino_add_row(deferred->rows, cells, width);
        if (deferred->rows->len >= DK_TRINO_ROWS_SIZE && !stage_rows(db, deferred, error))
            return false;
    }
    *affected = (int64_t)count;
    return true;
}

static void defer(DkDb *db, DkChangeSet *changes)
{
    Deferred *deferred = start_writing((DkTrino *)db, changes->table);
    if (changes->rows) {
        /* The rows that it replaces must not go in a statement of their own. */
        if (changes->replaced)
            g_clear_pointer(&deferred->sent.replaced, g_free);
        deferred->held = *changes;
        deferred->held.table = &deferred->table;
        *changes = (DkChangeSet){0};
        return;
    }
    g_autofree char *before = deferred->sent.replaced;
    deferred->sent.replaced =
        g_strdup_printf("%s%s(%s)", before ? before : "", before ? " OR " : "", changes->replaced);
}

/* A table that is not watched was not decided by, so the same statement can be tried again. */
static bool run_commit(DkTrino *trino, const Deferred *deferred, const char *sql, GError **error)
{
    for (int tries = 1;; tries++) {
        g_autoptr(GError) cause = NULL;
        if (dk_trino_run(trino, &(DkQuery){.sql = sql}, true, &cause))
            return true;
        const char *label = deferred->table.label;
        if (cause->code == DK_ERROR_OUTCOME_UNKNOWN) {
            return dk_fail_as(error, cause->code,
                              "%s has either all of the step's changes or none, and Trino did not "
                              "say which: %s",
                              label, cause->message);
        }
        if (cause->code != DK_ERROR_CONFLICT && !strstr(cause->message, overtaken))
            return dk_fail_as(error, cause->code, "cannot write %s: %s", label, cause->message);
        if (deferred->snapshot || tries == MOST_TRIES)
            return dk_fail_as(error, DK_ERROR_CONFLICT, "another writer has changed %s", label);
        if (!dk_pause(g_random_int_range(0, LONGEST_PAUSE), error))
            return false;
    }
}

static char *check_sql(const Deferred *deferred)
{
    return deferred->snapshot ? snapshot_section(deferred, "is_unchanged", "$refs")
                              : g_strdup("TRUE");
}

static bool commit_sent(DkTrino *trino, Deferred *deferred, GError **error)
{
    DkChangeSet *sent = &deferred->sent;
    /* A MERGE that replaces rows names the new ones twice. */
    size_t room = deferred->staging ? 0 : DK_TRINO_ROWS_SIZE / (sent->replaced ? 2 : 1);
    if (deferred->rows->len > room && !stage_rows(&trino->db, deferred, error))
        return false;
    g_autofree char *cells = deferred->staging ? g_strconcat("TABLE ", deferred->staging, NULL)
                                               : dk_trino_rows_sql(deferred->rows);
    if (deferred->shapes->len > 0)
        sent->rows = dk_sql_section(&dk_trino_dialect, "sent_edits", "rows", cells, NULL);
    g_autofree char *check = check_sql(deferred);
    g_autoptr(GPtrArray) statements = dk_change_set_sql(&dk_trino_dialect, sent, check);
    /* Appends never conflict, which matters for the tables that all runs share. */
    const DkAction *only = deferred->shapes->len == 1 ? (void *)sent->actions.data : NULL;
    g_autofree char *append =
        only && only->kind == DK_INSERT && !deferred->snapshot && !sent->replaced
            ? dk_sql_section(&dk_trino_dialect, "append", "table", deferred->table.sql, "columns",
                             only->columns->str, "values", only->values->str, "rows", cells, NULL)
            : NULL;
    return run_commit(trino, deferred, append ? append : statements->pdata[0], error);
}

static bool commit_table(DkTrino *trino, Deferred *deferred, GError **error)
{
    bool has_sent = deferred->shapes->len > 0 || deferred->sent.replaced;
    if (has_sent && !commit_sent(trino, deferred, error))
        return false;
    if (!deferred->held.rows)
        return true;
    if (has_sent && !pass_own_snapshot(&trino->db, deferred, error))
        return false;
    g_autofree char *check = check_sql(deferred);
    g_autoptr(GPtrArray) statements = dk_change_set_sql(&dk_trino_dialect, &deferred->held, check);
    return run_commit(trino, deferred, statements->pdata[0], error);
}

static bool flush(DkDb *db, const DkTable *table, GError **error)
{
    if (!((DkTrino *)db)->deferred)
        return true;
    Deferred *deferred = deferred_for((DkTrino *)db, table);
    bool done = !deferred->is_written || (commit_table((DkTrino *)db, deferred, error) &&
                                          pass_own_snapshot(db, deferred, error));
    forget_writes(deferred);
    return done;
}

/* The watched tables come first: what dimkit remembers of a table must never be ahead of it. */
static bool commit_all(DkTrino *trino, GError **error)
{
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    guint watched = 0;
    for (size_t i = 0; trino->deferred && i < trino->deferred->len; i++) {
        Deferred *deferred = trino->deferred->pdata[i];
        if (deferred->is_written)
            g_ptr_array_insert(order, deferred->snapshot ? (int)watched++ : -1, deferred);
    }
    /* Until the step's own table is in, which is the last of those, it can start again. */
    guint undecided = MAX(watched, 1);
    bool done = true;
    for (guint i = 0; done && i < MIN(undecided, order->len); i++)
        done = commit_table(trino, order->pdata[i], error);
    if (!done)
        return false;
    g_autoptr(GError) cause = NULL;
    dk_interrupt_hold();
    for (guint i = undecided; done && i < order->len; i++)
        done = commit_table(trino, order->pdata[i], &cause);
    dk_interrupt_release();
    return done ||
           dk_fail_as(error, DK_ERROR_OUTCOME_UNKNOWN, "%s has its changes, but %s",
                      ((Deferred *)order->pdata[undecided - 1])->table.label, cause->message);
}

bool dk_trino_end(DkDb *db, bool commits, GError **error)
{
    DkTrino *trino = (DkTrino *)db;
    /* A user's script may have begun one of Trino's own. */
    bool done =
        !g_hash_table_contains(trino->session, dk_trino_transaction_header) ||
        dk_trino_run(trino, &(DkQuery){.sql = commits ? "COMMIT" : "ROLLBACK"}, commits, error);
    g_hash_table_remove(trino->session, dk_trino_transaction_header);
    done = done && (!commits || commit_all(trino, error));
    g_clear_pointer(&trino->deferred, g_ptr_array_unref);
    g_hash_table_remove_all(trino->tables);
    return done;
}

const DkDeferral dk_trino_deferral = {watch, defer, flush};
