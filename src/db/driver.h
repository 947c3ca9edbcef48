/* What a driver implements: the transport to one kind of database. Others use db/db.h. */
#pragma once

#include "db/dialect.h"

typedef struct DkDb DkDb;

/* Takes one row, whose values last only for the call. It may change them. */
typedef bool (*DkRowHandler)(void *context, DkValue *row, size_t width, GError **error);

typedef struct {
    char *child;     /* the table that refers to this one */
    char *condition; /* true for the rows whose deletion would change it */
    bool is_self;
} DkCascade;

/* A row of a table is its columns' values, followed by those of its locator. */
typedef struct {
    char *label;  /* as the user wrote it */
    char *schema; /* as the catalogue has them */
    char *name;
    char *sql;
    bool exists;
    DkSchema columns;
    DkSchema locator; /* what finds one row again; its values are never converted */
    bool is_locked;   /* by dk_table_lock */
    bool has_triggers;
    bool needs_care; /* it has rules that the driver's quickest way to write would bypass */
    char *refusal;   /* why it cannot be loaded, or NULL */
    bool refers_to_itself;
    GArray *cascades;           /* DkCascade */
    char *deferred_constraints; /* its own that are checked at commit, as a list of SQL names */
    GPtrArray *finishing_sql;   /* what completes a new table once its rows are in */
} DkTable;

static inline size_t dk_table_row_width(const DkTable *table)
{
    return table->columns.count + table->locator.count;
}

/* One statement of any kind. */
typedef struct {
    const char *sql;
    const DkValue *parameters; /* for its ? marks */
    size_t parameter_count;
    DkSchema *columns; /* if given, is filled before the first row, and values get their types */
    DkRowHandler on_row;
    void *context;
    int64_t affected; /* set to the number of rows that it changed */
} DkQuery;

/* A bulk read of a table. */
typedef struct {
    const DkTable *table;
    const DkSchema *select;
    const char *where; /* or NULL */
    /* If given, only rows whose `match` columns equal one of the rows in `wanted` are needed.
     * A lax collation may return more, and a row may come once for each that it equals. */
    const DkSchema *match;
    const DkValue *wanted;
    size_t wanted_count;
    DkRowHandler on_row;
    void *context;
    bool has_true_types; /* each selected column's type is what the database has for it */
} DkScan;

/* In the order in which they are applied. */
typedef enum {
    DK_DELETE,
    DK_UPDATE,
    DK_INSERT,
} DkWriteKind;

/* One kind of bulk write. Updates and deletes find their rows by the locator. */
typedef struct {
    DkWriteKind kind;
    const DkTable *table;
    DkIndexes columns;
} DkShape;

/* Inserts that are tried one by one and undone, to learn which are refused and why. */
typedef struct {
    const DkShape *shape;
    DkValue *const *rows;
    size_t count;
    bool (*on_refusal)(void *context, size_t row, const GError *refusal, GError **error);
    void *context;
} DkTrials;

typedef struct DkChangeSet DkChangeSet;

/* For a database whose only atomic unit is a statement. Its driver keeps a transaction's writes
 * back, unseen by any read, and commits them as one statement for each table. */
typedef struct {
    /* In place of a lock: has the commit fail with DK_ERROR_CONFLICT if another writer changes the
     * table from now on. */
    bool (*watch)(DkDb *db, const DkTable *table, GError **error);
    /* Takes over what `changes` holds. */
    void (*defer)(DkDb *db, DkChangeSet *changes);
    /* Commits what is kept back for one table, and goes on with the transaction. */
    bool (*flush)(DkDb *db, const DkTable *table, GError **error);
} DkDeferral;

typedef struct {
    bool (*query)(DkDb *db, DkQuery *query, GError **error);
    bool (*scan)(DkDb *db, const DkScan *scan, GError **error);
    bool (*write)(DkDb *db, const DkShape *shape, DkValue *const *rows, size_t count,
                  int64_t *affected, GError **error);
    /* An insert that needs no savepoint: it stops at a row that is refused, and those before stay.
     * It is for tables that the section `stops_cleanly` vouches for. Optional. */
    bool (*insert_until_refused)(DkDb *db, const DkShape *shape, DkValue *const *rows, size_t count,
                                 size_t *taken, GError **error);
    /* Lists the rows that such a write is likely to have refused, with one of the error codes that
     * `refusals` has a bit for. Optional. */
    bool (*screen)(DkDb *db, const DkShape *shape, DkValue *const *rows, size_t count,
                   unsigned refusals, DkIndexes *suspects, GError **error);
    /* Runs within dk_db_attempt, whose savepoint it goes back to. It comes with `screen`. */
    bool (*try_inserts)(DkDb *db, const DkTrials *trials, GError **error);
    /* Runs before the dialect's SQL for beginning a transaction. Optional. */
    bool (*before_transaction)(DkDb *db, GError **error);
    /* Commits or rolls back. Optional: without it, the dialect's SQL does. */
    bool (*end_transaction)(DkDb *db, bool commits, GError **error);
    bool (*in_transaction)(DkDb *db);
    bool (*is_connected)(DkDb *db);
    /* Whether a deferred constraint is broken now, where SQL cannot ask. Optional. */
    bool (*has_deferred_violations)(DkDb *db);
    /* For a dialect that has no SQL for it, answers a section about a table as dk_db_rows would,
     * and gives the database's own name for a type. Optional. */
    GPtrArray *(*catalogue)(DkDb *db, const DkTable *table, const char *section, GError **error);
    char *(*spell_type)(DkDb *db, const DkType *type, GError **error);
    /* A second connection for another thread, which sees the rows that this one does for as long as
     * that stays in its transaction and writes nothing; or NULL. Optional. */
    DkDb *(*open_twin)(DkDb *db);
    void (*close)(DkDb *db);
    const DkDeferral *deferral; /* or NULL */
    size_t batch_rows;          /* how many rows are worth one round of writes */
    size_t attempt_rows; /* how many could be written in the time that a round takes with none */
} DkDriver;

/* The first member of each driver's connection. */
struct DkDb {
    const DkDriver *driver;
    const DkDialect *dialect;
    char *label;     /* never holds a password */
    char *identity;  /* the same, but equal from any working folder */
    char *cluster;   /* equal for connections whose SQL can name each other's catalogue, as */
    char *catalogue; /* this does; both NULL where there is no such thing */
    GPtrArray *work_tables;          /* that go when the transaction ends; or NULL */
    bool lacks_unicode;              /* its character set cannot hold all text */
    GArray *savepoint_statements[3]; /* to set, release and undo one; once they are needed */
    bool lacks_transactions;
    bool lacks_savepoints; /* so a row that it refuses fails the step */
    bool holds_turn;       /* has taken a lock that the section `unlock` frees */
    int64_t lock_patience; /* microseconds */
    size_t memory;         /* that its caches may take; 0 for their defaults */
    int64_t rows_diverted; /* by triggers, of all that were written */
    char *refused_column;  /* what the last refusal of a row named, or NULL */
};

typedef enum {
    DK_ACCESS_EXISTING, /* a database file must be there */
    DK_ACCESS_PREVIEW,  /* a missing one reads as empty, and is not created */
    DK_ACCESS_CREATE,
} DkAccess;

typedef struct {
    const char *url;
    const char *folder; /* that a relative path in the URL starts from, or NULL */
    const char *password;
    const char *const *options; /* name, value, name, value ... NULL; or NULL */
    DkAccess access;
} DkAddress;

DkDb *dk_sqlite_connect(const DkAddress *address, GError **error);
DkDb *dk_postgres_connect(const DkAddress *address, GError **error);
DkDb *dk_trino_connect(const DkAddress *address, GError **error);
DkDb *dk_odbc_connect(const DkAddress *address, GError **error);

/* Says once that a run is waiting for `what`. False when patience ran out, or on a signal. */
bool dk_db_await_turn(const DkDb *db, const char *what, int attempt, GError **error);

/* The kind of error that an SQLSTATE stands for. */
DkErrorCode dk_sqlstate_classify(const char *state);
