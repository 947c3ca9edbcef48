/* What the parts of the libpq driver share. */
#pragma once

#include "db/driver.h"

#include <libpq-fe.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

enum {
    DK_DAYS_TO_2000 = 10957, /* where binary dates count from */
    DK_NUMERIC_NEGATIVE = 0x4000,
};

typedef struct {
    DkDb db;
    PGconn *handle;
    DkBuffer outgoing;
} DkPostgres;

/* Sets the error from a failed result, or from the connection where it is NULL, and is false. */
bool dk_postgres_fail(DkPostgres *postgres, const PGresult *result, GError **error);

/* Waits a little for the server. On a signal it cancels the statement, which then fails. */
bool dk_postgres_await(DkPostgres *postgres);

/* The next result of the statement that was sent, or NULL after its last. */
PGresult *dk_postgres_result(DkPostgres *postgres);

/* Sends a statement whose parameters are text. */
bool dk_postgres_send(DkPostgres *postgres, const char *sql, const GPtrArray *parameters,
                      GError **error);

/* Takes the results of the statement that was sent. `on_row` and `affected` may be NULL. */
bool dk_postgres_receive(DkPostgres *postgres, DkRowHandler on_row, void *context,
                         int64_t *affected, GError **error);

/* Gives up the statement that is under way. */
void dk_postgres_abandon(DkPostgres *postgres);

/* Adds one array parameter, of `count` values that `value_at` gives, and appends its SQL. */
typedef const DkValue *(*DkValueAt)(const void *rows, size_t row, size_t column);
const DkValue *dk_postgres_row_value(const void *rows, size_t row, size_t column);
void dk_postgres_array(GString *sql, GPtrArray *parameters, const DkType *type, DkValueAt value_at,
                       const void *rows, size_t count, size_t column);

/* Appends an INSERT statement up to its rows. */
void dk_postgres_start_insert(GString *sql, const DkShape *shape);

/* Whether dimkit can send this value to a column of `type` in COPY's binary format. */
bool dk_postgres_has_binary_form(const DkType *type, const DkValue *value);

/* These append a row in one of COPY's formats. */
void dk_postgres_binary_row(DkBuffer *out, const DkShape *shape, const DkValue *row);
void dk_postgres_text_row(DkBuffer *out, const DkShape *shape, const DkValue *row);

/* Splits a line of COPY's text format in place. */
void dk_postgres_split_line(char *line, size_t length, DkValue *row, size_t width);

/* Whether dimkit can read all of these in COPY's binary format. */
bool dk_postgres_reads_binary(const DkSchema *columns);

/* Splits a message of that format. False for the last, which holds no row. */
bool dk_postgres_split_binary(const char *message, bool is_first, const DkSchema *columns,
                              DkValue *row, DkArena *arena);

bool dk_postgres_query(DkDb *db, DkQuery *query, GError **error);
bool dk_postgres_scan(DkDb *db, const DkScan *scan, GError **error);
bool dk_postgres_screen(DkDb *db, const DkShape *shape, DkValue *const *rows, size_t count,
                        unsigned refusals, DkIndexes *suspects, GError **error);
bool dk_postgres_try_inserts(DkDb *db, const DkTrials *trials, GError **error);
bool dk_postgres_write(DkDb *db, const DkShape *shape, DkValue *const *rows, size_t count,
                       int64_t *affected, GError **error);
