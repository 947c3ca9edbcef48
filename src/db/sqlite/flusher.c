/* Sends a large transaction's writes to the disk while it is still at work, so that SQLite's own
 * syncs find little left to wait for. It only adds syncs, and takes none away. */
#include "db/sqlite/connection.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdatomic.h>

struct DkSqliteFlusher {
    GThread *thread;
    sqlite3_file *database;
    const char *journals[2];
    atomic_bool stopping;
    bool failed;
};

static void *flush_repeatedly(void *context)
{
    DkSqliteFlusher *flusher = context;
    while (!flusher->stopping && !flusher->failed) {
        for (size_t i = 0; i < G_N_ELEMENTS(flusher->journals); i++) {
            int descriptor = g_open(flusher->journals[i], O_RDONLY, 0);
            if (descriptor >= 0) {
                g_fsync(descriptor);
                g_close(descriptor, NULL);
            }
        }
        /* Through SQLite's own handle: closing a second one would drop the process's locks. */
        flusher->failed =
            flusher->database->pMethods->xSync(
                flusher->database, SQLITE_SYNC_NORMAL | SQLITE_SYNC_DATAONLY) != SQLITE_OK;
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
    }
    return NULL;
}

void dk_sqlite_start_flushing(DkSqlite *sqlite)
{
    const char *name = sqlite3_db_filename(sqlite->handle, "main");
    if (sqlite->flusher || !name || !*name || sqlite3_get_autocommit(sqlite->handle))
        return;
    DkSqliteFlusher *flusher = sqlite->flusher = g_new0(DkSqliteFlusher, 1);
    sqlite3_file_control(sqlite->handle, "main", SQLITE_FCNTL_FILE_POINTER, &flusher->database);
    flusher->journals[0] = sqlite3_filename_journal(name);
    flusher->journals[1] = sqlite3_filename_wal(name);
    flusher->thread = g_thread_new("dimkit-flush", flush_repeatedly, flusher);
}

bool dk_sqlite_stop_flushing(DkSqlite *sqlite, bool commits, GError **error)
{
    g_autofree DkSqliteFlusher *flusher = g_steal_pointer(&sqlite->flusher);
    sqlite->rows_written = 0;
    if (!flusher)
        return true;
    int status = commits ? sqlite3_db_cacheflush(sqlite->handle) : SQLITE_OK;
    flusher->stopping = true;
    g_thread_join(flusher->thread);
    /* The system reports a failed write only once, so SQLite would not hear of it. */
    if (commits && flusher->failed)
        status = SQLITE_IOERR;
    if (sqlite->wait_error)
        return dk_fail_with(error, &sqlite->wait_error);
    return status == SQLITE_OK || dk_fail(error, "%s", sqlite3_errstr(status));
}
