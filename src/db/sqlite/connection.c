#include "db/sqlite/connection.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "db/db.h"
#include "db/script.h"

enum {
    KEPT_STATEMENTS = 256,
    USUAL_CACHE_SIZE = 2 * 1000 * 1000,
    LARGE_CACHE_SIZE = 80 * 1000 * 1000,
    INSTRUCTIONS_BETWEEN_CHECKS = 100000,
};

static DkErrorCode classify(int code, const char *message)
{
    if (code == SQLITE_CONSTRAINT_UNIQUE || code == SQLITE_CONSTRAINT_PRIMARYKEY)
        return DK_ERROR_ROW_UNIQUE;
    if (code == SQLITE_CONSTRAINT_FOREIGNKEY)
        return DK_ERROR_ROW_REFERENCE;
    if (code == SQLITE_CONSTRAINT_DATATYPE || code == SQLITE_MISMATCH || code == SQLITE_TOOBIG)
        return DK_ERROR_ROW_VALUE;
    if ((code & 0xFF) == SQLITE_CONSTRAINT)
        return DK_ERROR_ROW_CHECK;
    return g_str_has_prefix(message, "no such ") ? DK_ERROR_MISSING : DK_ERROR_FAILED;
}

bool dk_sqlite_fail(DkSqlite *sqlite, GError **error)
{
    if (sqlite->wait_error)
        return dk_fail_with(error, &sqlite->wait_error);
    int code = sqlite3_extended_errcode(sqlite->handle);
    const char *message = sqlite3_errmsg(sqlite->handle);
    /* These messages end in TABLE.COLUMN. */
    if ((code == SQLITE_CONSTRAINT_NOTNULL || classify(code, "") == DK_ERROR_ROW_UNIQUE) &&
        strchr(message, '.') && !strchr(message, ',')) {
        g_free(sqlite->db.refused_column);
        sqlite->db.refused_column = g_strdup(strchr(message, '.') + 1);
    }
    return dk_keep_going(error) && dk_fail_as(error, classify(code, message), "%s", message);
}

sqlite3_stmt *dk_sqlite_prepare(DkSqlite *sqlite, const char *sql, GError **error)
{
    sqlite3_stmt *statement = g_hash_table_lookup(sqlite->statements, sql);
    if (statement)
        return statement;
    const char *rest;
    if (sqlite3_prepare_v2(sqlite->handle, sql, -1, &statement, &rest) != SQLITE_OK) {
        dk_sqlite_fail(sqlite, error);
        return NULL;
    }
    /* SQLite would leave it unrun. */
    g_autoptr(GArray) others = dk_script_split(&dk_sqlite_dialect, rest);
    if (others->len > 0) {
        sqlite3_finalize(statement);
        dk_fail(error, "this is more than one statement; if a column in it is called begin or "
                       "case, put that name in quotes");
        return NULL;
    }
    if (g_hash_table_size(sqlite->statements) >= KEPT_STATEMENTS)
        g_hash_table_remove_all(sqlite->statements);
    g_hash_table_insert(sqlite->statements, g_strdup(sql), statement);
    return statement;
}

void dk_sqlite_enlarge_cache(DkSqlite *sqlite)
{
    if (sqlite->cache_is_large)
        return;
    size_t size = sqlite->db.memory
                      ? CLAMP(sqlite->db.memory / 4, USUAL_CACHE_SIZE, LARGE_CACHE_SIZE)
                      : LARGE_CACHE_SIZE;
    g_autofree char *sql = g_strdup_printf("PRAGMA cache_size = -%zu", size / 1024 + 1);
    sqlite3_exec(sqlite->handle, sql, NULL, NULL, NULL);
    sqlite->cache_is_large = true;
}

static bool in_transaction(DkDb *db)
{
    return !sqlite3_get_autocommit(((DkSqlite *)db)->handle);
}

static bool end_transaction(DkDb *db, bool commits, GError **error)
{
    DkSqlite *sqlite = (DkSqlite *)db;
    return (dk_sqlite_stop_flushing(sqlite, commits, error) || !commits) &&
           (sqlite3_exec(sqlite->handle, commits ? "COMMIT" : "ROLLBACK", NULL, NULL, NULL) ==
                SQLITE_OK ||
            dk_sqlite_fail(sqlite, error));
}

static bool is_connected(DkDb *db G_GNUC_UNUSED)
{
    return true;
}

static bool has_deferred_violations(DkDb *db)
{
    int pending = 0;
    int unused;
    sqlite3_db_status(((DkSqlite *)db)->handle, SQLITE_DBSTATUS_DEFERRED_FKS, &pending, &unused, 0);
    return pending != 0;
}

static void close_connection(DkDb *db)
{
    DkSqlite *sqlite = (DkSqlite *)db;
    dk_sqlite_stop_flushing(sqlite, false, NULL);
    g_hash_table_unref(sqlite->statements);
    sqlite3_close(sqlite->handle);
    dk_arena_clear(&sqlite->arena);
    dk_indexes_clear(&sqlite->offered_widths);
    g_clear_error(&sqlite->wait_error);
}

static int await_turn(void *context, int attempt)
{
    DkSqlite *sqlite = context;
    g_clear_error(&sqlite->wait_error);
    return dk_db_await_turn(&sqlite->db, sqlite->db.label, attempt, &sqlite->wait_error);
}

static int should_stop(void *context G_GNUC_UNUSED)
{
    return dk_interrupted();
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

void dk_sqlite_initialize(void)
{
    /* Both calls are refused, harmlessly, once the library is in use. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3_config(SQLITE_CONFIG_STMTJRNL_SPILL, 16 * 1024 * 1024);
}

static bool apply_options(DkSqlite *sqlite, const char *const *options, GError **error)
{
    for (; options && *options; options += 2) {
        char *sql = sqlite3_mprintf("PRAGMA \"%w\" = %Q", options[0], options[1]);
        int status = sqlite3_exec(sqlite->handle, sql, NULL, NULL, NULL);
        sqlite3_free(sql);
        sqlite->cache_is_large |= g_ascii_strcasecmp(options[0], "cache_size") == 0;
        if (status != SQLITE_OK)
            return dk_sqlite_fail(sqlite, error);
    }
    return true;
}

static bool before_transaction(DkDb *db, GError **error G_GNUC_UNUSED)
{
    DkSqlite *sqlite = (DkSqlite *)db;
    sqlite->changes_before = sqlite3_total_changes64(sqlite->handle);
    return true;
}

/* A writer's lock keeps out every commit. So does a reader's, but not in WAL mode. */
static bool holds_file_still(DkSqlite *sqlite)
{
    int state = sqlite3_txn_state(sqlite->handle, "main");
    if (state == SQLITE_TXN_WRITE)
        return sqlite3_total_changes64(sqlite->handle) == sqlite->changes_before;
    int64_t has_wal = true;
    return state == SQLITE_TXN_READ &&
           dk_db_integer(&sqlite->db, "SELECT journal_mode = 'wal' FROM pragma_journal_mode",
                         &has_wal, NULL) &&
           !has_wal;
}

static DkDb *open_twin(DkDb *db)
{
    const char *path = sqlite3_db_filename(((DkSqlite *)db)->handle, "main");
    if (!path || !*path || !holds_file_still((DkSqlite *)db))
        return NULL;
    g_autofree char *url = g_strconcat("sqlite:", path, NULL);
    g_autoptr(DkDb) twin = dk_sqlite_connect(&(DkAddress){url, .access = DK_ACCESS_EXISTING}, NULL);
    if (!twin)
        return NULL;
    twin->label = g_strdup(db->label);
    /* It must not wait: whoever holds it up may be waiting for the first connection. */
    sqlite3_busy_handler(((DkSqlite *)twin)->handle, NULL, NULL);
    int64_t versions[2];
    bool is_alike = dk_db_execute(twin, "BEGIN", NULL) &&
                    dk_db_integer(twin, "PRAGMA schema_version", &versions[0], NULL) &&
                    dk_db_integer(db, "PRAGMA schema_version", &versions[1], NULL) &&
                    versions[0] == versions[1];
    return is_alike ? g_steal_pointer(&twin) : NULL;
}

DkDb *dk_sqlite_connect(const DkAddress *address, GError **error)
{
    static const DkDriver driver = {
        .query = dk_sqlite_query,
        .scan = dk_sqlite_scan,
        .write = dk_sqlite_write,
        .insert_until_refused = dk_sqlite_insert_until_refused,
        .end_transaction = end_transaction,
        .in_transaction = in_transaction,
        .is_connected = is_connected,
        .has_deferred_violations = has_deferred_violations,
        .open_twin = open_twin,
        .close = close_connection,
        .batch_rows = 2048,
        .attempt_rows = 4,
        .before_transaction = before_transaction,
    };
    const char *given = address->url + strlen("sqlite:");
    g_autofree char *path = dk_path_resolve(address->folder, given);
    g_autofree char *folder = g_path_get_dirname(path);
    bool in_memory = g_str_equal(given, ":memory:");
    bool exists = in_memory || g_file_test(path, G_FILE_TEST_EXISTS);
    if (!exists &&
        (address->access == DK_ACCESS_EXISTING || !g_file_test(folder, G_FILE_TEST_IS_DIR))) {
        dk_fail_as(error, DK_ERROR_MISSING, "there is no %s %s",
                   address->access == DK_ACCESS_EXISTING ? "file" : "folder",
                   address->access == DK_ACCESS_EXISTING ? path : folder);
        return NULL;
    }
    in_memory |= !exists && address->access == DK_ACCESS_PREVIEW;
    dk_sqlite_initialize();
    DkSqlite *sqlite = g_new0(DkSqlite, 1);
    sqlite->db = (DkDb){.driver = &driver, .dialect = &dk_sqlite_dialect};
    sqlite->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(in_memory ? ":memory:" : path, &sqlite->handle, flags, NULL) == SQLITE_OK) {
        sqlite3_busy_handler(sqlite->handle, await_turn, sqlite);
        sqlite3_progress_handler(sqlite->handle, INSTRUCTIONS_BETWEEN_CHECKS, should_stop, NULL);
        sqlite3_limit(sqlite->handle, SQLITE_LIMIT_WORKER_THREADS, (int)g_get_num_processors());
        if (apply_options(sqlite, address->options, error))
            return &sqlite->db;
    } else {
        dk_sqlite_fail(sqlite, error);
    }
    close_connection(&sqlite->db);
    g_free(sqlite);
    return NULL;
}
