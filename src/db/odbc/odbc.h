/* What the files of the ODBC driver share. */
#pragma once

#include "db/db.h"

#ifdef G_OS_WIN32
#include <windows.h>
#endif
#include <sql.h>
#include <sqlext.h>

/* What one of a database's own error numbers means, where its SQLSTATE does not say. */
typedef struct {
    int number;
    DkErrorCode code;
} DkOdbcCode;

/* How one database's ODBC drivers behave. Its SQL is in the dialect. */
typedef struct {
    const char *name;  /* for the Dialect option */
    const char *marks; /* a pattern that its DBMS name, and its drivers' names, match */
    const DkDialect *dialect;
    const char *const *settings; /* name, value ... NULL: added to the connection string */
    const DkOdbcCode *codes;     /* ends with a zero; or NULL */
    bool speaks_utf8;            /* through the narrow functions, whatever the locale */
    bool begins_in_sql;          /* rather than by turning autocommit off */
    bool lengths_hold;           /* no text is longer than its result column says */
    bool buffers_results;        /* so tables are read in pages, with LIMIT */
    bool inlines_values;         /* rows travel as literals rather than as parameters */
    size_t most_rows;            /* in one statement; 1 needs nothing but plain parameters */
    size_t most_parameters;
    size_t longest_listed; /* a row with a longer value has a statement to itself; 0 is no limit */
    /* Corrects a result column's type, given the database's name for it. Optional. */
    void (*refine)(DkType *type, const char *name);
    /* Set where the driver alters values, which are then selected through the dialect's section
     * `exact_value`. It turns that text into the value. */
    void (*decode)(DkValue *value, DkArena *arena);
} DkOdbcVendor;

typedef struct {
    DkDb db;
    const DkOdbcVendor *vendor;
    DkDialect own_dialect; /* the ANSI one, with this database's quotes and case */
    SQLHENV environment;
    SQLHDBC handle;
    bool is_wide;       /* text travels as UTF-16 */
    bool rereads_bound; /* SQLGetData works on a bound column */
    bool is_manual;     /* autocommit is off */
    bool has_begun;     /* a statement has opened a transaction */
    bool is_broken;
    GThread *watcher; /* cancels `running` on a signal */
    GMutex mutex;     /* for the next three */
    GCond closing_changed;
    bool is_closing;
    SQLHSTMT running;
} DkOdbc;

/* vendors.c */

extern const DkOdbcVendor dk_odbc_ansi_vendor;

/* The vendor of a DBMS or a driver, or else the ANSI one. */
const DkOdbcVendor *dk_odbc_vendor_of(const char *description);

/* The vendor that the Dialect option names, or NULL. */
const DkOdbcVendor *dk_odbc_vendor_named(const char *name);

/* address.c */

typedef struct {
    char *text;                 /* the connection string */
    const DkOdbcVendor *likely; /* going by the driver's name */
    const DkOdbcVendor *chosen; /* by the Dialect option, or NULL */
} DkOdbcAddress;

bool dk_odbc_address_read(const DkAddress *address, DkOdbcAddress *result, GError **error);

/* text.c */

/* Text as the connection's functions take it. `size` is in bytes, without the terminator. */
void *dk_odbc_encode(bool wide, const char *text, size_t length, DkArena *arena, size_t *size);

/* UTF-16 as UTF-8. Half a surrogate pair becomes a NUL, which rejects its row. */
DkValue dk_odbc_decode(const void *units, size_t size, DkArena *arena);

/* diagnostics.c */

/* Sets the error from a handle's diagnostics, and is false. */
bool dk_odbc_fail(DkOdbc *odbc, SQLSMALLINT type, SQLHANDLE handle, GError **error);
bool dk_odbc_fail_to_connect(DkOdbc *odbc, GError **error);

/* Whether a warning is really a refusal, as MariaDB's of a value that an ENUM lacks. */
bool dk_odbc_warning_is_refusal(DkOdbc *odbc, SQLHSTMT handle);

/* statement.c */

typedef struct {
    DkValue value;
    DkKind column_kind; /* of the column that it is for, or DK_NULL */
} DkOdbcParameter;

/* Start it with only `odbc` set. It may run many times, and prepares equal SQL once. */
typedef struct {
    DkOdbc *odbc;
    SQLHSTMT handle;
    char *prepared;
    DkArena arena; /* what is bound to it */
} DkOdbcStatement;

void dk_odbc_start_watching(DkOdbc *odbc);
void dk_odbc_stop_watching(DkOdbc *odbc);

/* Gives the statement a handle that has no result and no parameters. */
bool dk_odbc_open(DkOdbcStatement *statement, GError **error);
bool dk_odbc_check(DkOdbcStatement *statement, SQLRETURN status, GError **error);
bool dk_odbc_prepare(DkOdbcStatement *statement, const char *sql, GError **error);
bool dk_odbc_execute(DkOdbcStatement *statement, const char *sql, const DkOdbcParameter *parameters,
                     size_t count, GError **error);

/* Goes through all results. The rows of the first that has any columns go to `query`, which also
 * gets the counts. With `is_exact`, they are what the section `exact_value` selected. */
bool dk_odbc_receive(DkOdbcStatement *statement, DkQuery *query, bool is_exact, GError **error);

void dk_odbc_statement_clear(DkOdbcStatement *statement);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkOdbcStatement, dk_odbc_statement_clear)

/* parameters.c */

bool dk_odbc_bind(DkOdbcStatement *statement, size_t index, DkOdbcParameter parameter,
                  GError **error);

/* columns.c */

/* An ODBC type as the ANSI dialect spells it. */
char *dk_odbc_standard_type(int code, int64_t size, int digits, bool is_unsigned);

/* Adds the columns of the statement's result. */
bool dk_odbc_describe(DkOdbcStatement *statement, DkSchema *columns, GError **error);

/* fetch.c */

/* Hands over the rows of the current result, which has these columns. */
bool dk_odbc_fetch(DkOdbcStatement *statement, const DkSchema *columns, bool is_exact,
                   const DkQuery *query, GError **error);

/* A number as its column's kind, and anything else as the text that it is. */
DkValue dk_odbc_read_text(const DkType *type, const char *text, size_t length, DkArena *arena);

/* catalogue.c */

GPtrArray *dk_odbc_catalogue(DkDb *db, const DkTable *table, const char *section, GError **error);
char *dk_odbc_spell_type(DkDb *db, const DkType *type, GError **error);

/* query.c, scan.c, write.c and write_checks.c */

bool dk_odbc_query(DkDb *db, DkQuery *query, GError **error);
bool dk_odbc_scan(DkDb *db, const DkScan *scan, GError **error);
bool dk_odbc_write(DkDb *db, const DkShape *shape, DkValue *const *rows, size_t count,
                   int64_t *affected, GError **error);
bool dk_odbc_check_values(DkDb *db, const DkShape *shape, DkValue *const *rows, size_t count,
                          GError **error);
