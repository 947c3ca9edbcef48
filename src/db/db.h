/* A connection to any database. One thread uses it at a time. */
#pragma once

#include "db/driver.h"

/* Whether `text` is written like a connection, rather than a file or a name. */
bool dk_url_is_connection(const char *text);

/* Fails for a URL that no driver takes. The message never quotes it. */
bool dk_url_check(const char *url, GError **error);

/* The URL without its password or options. */
char *dk_url_label(const char *url);

/* The URL with any path in it made absolute from `folder`, so that equal places compare equal. */
char *dk_url_resolve(const char *url, const char *folder);

/* Blanks out, in a driver's message, `password` and any password in the URL. */
void dk_url_hide_password(const char *url, const char *password, char **message);

/* Connects and pins the session's settings. */
DkDb *dk_db_connect(const DkAddress *address, GError **error);
void dk_db_close(DkDb *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkDb, dk_db_close)

/* Restores the settings that values depend on, after SQL that a user wrote. */
bool dk_db_pin_session(DkDb *db, GError **error);

bool dk_db_query(DkDb *db, DkQuery *query, GError **error);
bool dk_db_scan(DkDb *db, const DkScan *scan, GError **error);
bool dk_db_write(DkDb *db, const DkShape *shape, DkValue *const *rows, size_t count,
                 GError **error);

/* Whether the next may be used on the table. It inserts rows without a savepoint, up to one that is
 * refused, and counts those that stay. */
bool dk_db_stops_cleanly(DkDb *db, const DkTable *table, bool *stops, GError **error);
bool dk_db_insert_until_refused(DkDb *db, const DkShape *shape, DkValue *const *rows, size_t count,
                                size_t *taken, GError **error);

/* Runs each statement of a script, which may be NULL. */
bool dk_db_execute(DkDb *db, const char *script, GError **error);

/* The same for a script that dk_script_split has divided. */
bool dk_db_execute_all(DkDb *db, const GArray *statements, GError **error);

/* Runs a section of the dialect, with arguments as for dk_sql_section. */
bool dk_db_run(DkDb *db, GError **error, const char *section, ...) G_GNUC_NULL_TERMINATED;

/* A small result, as rows of strings in which NULL is empty. NULL `sql` gives no rows. */
GPtrArray *dk_db_rows(DkDb *db, const char *sql, GError **error);

/* Such a result, empty, and the row handler that adds to it. */
GPtrArray *dk_rows_new(void);
bool dk_rows_keep(void *rows, DkValue *row, size_t width, GError **error);

static inline char **dk_rows_at(const GPtrArray *rows, size_t index)
{
    return rows->pdata[index];
}

/* The first value of the first row, or 0. */
bool dk_db_integer(DkDb *db, const char *sql, int64_t *integer, GError **error);

bool dk_db_begin(DkDb *db, GError **error);

/* Begins a transaction that only reads, and sees one moment where the database can. */
bool dk_db_begin_reading(DkDb *db, GError **error);

bool dk_db_commit(DkDb *db, GError **error);

/* Where writes are kept back until the commit, makes those to one table now. */
bool dk_db_flush(DkDb *db, const DkTable *table, GError **error);

/* The SQL name for a table that the caller may create, and that lasts until the transaction ends.
 */
const char *dk_db_name_work_table(DkDb *db);

/* Ends any transaction without keeping it, and frees its locks. */
void dk_db_rollback(DkDb *db);

/* Runs `work` so that, where it fails, nothing of it stays and the transaction goes on. Only then
 * can the error be about a row. */
typedef bool (*DkDbWork)(void *context, GError **error);
bool dk_db_attempt(DkDb *db, DkDbWork work, void *context, GError **error);
