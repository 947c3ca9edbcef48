/* What the parts of the SQLite driver share. */
#pragma once

#include "base/flusher.h"
#include "db/driver.h"

#include <sqlite3.h>

typedef struct {
    DkValue *const *rows;
    size_t count;
    const int *columns;
} DkSqliteRows;

typedef struct {
    DkDb db;
    sqlite3 *handle;
    GHashTable *statements; /* prepared, by their SQL */
    DkArena arena;          /* for the text of bound values */
    GError *wait_error;     /* why waiting for a lock was given up */
    bool cache_is_large;
    size_t rows_written;    /* in this transaction */
    int64_t changes_before; /* it began */
    DkFlusher *flusher;
    sqlite3_file *file; /* these are for the flusher */
    const char *journals[2];
    DkSqliteRows offered; /* what the tables of rows hold now */
    DkIndexes offered_widths;
} DkSqlite;

/* Sets the library up, before its first use. */
void dk_sqlite_initialize(void);

/* Sets the error from the connection's last failure, and is false. */
bool dk_sqlite_fail(DkSqlite *sqlite, GError **error);

/* A statement that the connection keeps. The caller resets it after use. */
sqlite3_stmt *dk_sqlite_prepare(DkSqlite *sqlite, const char *sql, GError **error);

/* Binds a value as SQLite stores it. Text must last until the statement has run. */
void dk_sqlite_bind(sqlite3_stmt *statement, int index, const DkValue *value, DkArena *arena);

/* The same for the result of a call. */
void dk_sqlite_result(sqlite3_context *call, const DkValue *value, DkArena *arena);

/* The name of a virtual table of `width` columns that holds the offered rows. */
const char *dk_sqlite_rows_table(DkSqlite *sqlite, size_t width);

/* A view of one of SQLite's values. */
DkValue dk_sqlite_value(sqlite3_value *value);

/* Appends `a IS ? AND b IS ?` for the columns. */
void dk_sqlite_match(GString *sql, const DkSchema *columns);

/* Keeps pages in memory from here on, for work that comes back to them. */
void dk_sqlite_enlarge_cache(DkSqlite *sqlite);

void dk_sqlite_start_flushing(DkSqlite *sqlite);
bool dk_sqlite_stop_flushing(DkSqlite *sqlite, bool commits, GError **error);

bool dk_sqlite_query(DkDb *db, DkQuery *query, GError **error);
bool dk_sqlite_scan(DkDb *db, const DkScan *scan, GError **error);
bool dk_sqlite_write(DkDb *db, const DkShape *shape, DkValue *const *rows, size_t count,
                     int64_t *affected, GError **error);
bool dk_sqlite_insert_until_refused(DkDb *db, const DkShape *shape, DkValue *const *rows,
                                    size_t count, size_t *taken, GError **error);
