/* Flushing a large transaction's database and journal while it is still at work. */
#include "db/sqlite/connection.h"

#include <fcntl.h>
#include <glib/gstdio.h>

static bool sync_files(void *context)
{
    const DkSqlite *sqlite = context;
    for (size_t i = 0; i < G_N_ELEMENTS(sqlite->journals); i++) {
        int descriptor = g_open(sqlite->journals[i], O_RDONLY, 0);
        if (descriptor >= 0) {
            g_fsync(descriptor); /* SQLite's own descriptor hears of a failure too */
            g_close(descriptor, NULL);
        }
    }
    /* Through SQLite's own handle: closing a second one would drop the process's locks. */
    return sqlite->file->pMethods->xSync(sqlite->file, SQLITE_SYNC_NORMAL | SQLITE_SYNC_DATAONLY) ==
           SQLITE_OK;
}

void dk_sqlite_start_flushing(DkSqlite *sqlite)
{
    const char *name = sqlite3_db_filename(sqlite->handle, "main");
    if (sqlite->flusher || !name || !*name || sqlite3_get_autocommit(sqlite->handle))
        return;
    sqlite3_file_control(sqlite->handle, "main", SQLITE_FCNTL_FILE_POINTER, &sqlite->file);
    sqlite->journals[0] = sqlite3_filename_journal(name);
    sqlite->journals[1] = sqlite3_filename_wal(name);
    sqlite->flusher = dk_flusher_start(sync_files, sqlite);
}

bool dk_sqlite_stop_flushing(DkSqlite *sqlite, bool commits, GError **error)
{
    sqlite->rows_written = 0;
    if (!sqlite->flusher)
        return true;
    int status = commits ? sqlite3_db_cacheflush(sqlite->handle) : SQLITE_OK;
    if (!dk_flusher_stop(g_steal_pointer(&sqlite->flusher)) && commits)
        status = SQLITE_IOERR;
    if (sqlite->wait_error)
        return dk_fail_with(error, &sqlite->wait_error);
    return status == SQLITE_OK || dk_fail(error, "%s", sqlite3_errstr(status));
}
