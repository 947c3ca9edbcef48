/* Builds statements that carry many rows' values, as parameters or as literals. */
#pragma once

#include "db/odbc/odbc.h"

/* How one column's values are written into SQL. */
typedef struct {
    const DkColumn *column;
    size_t index; /* of its value in a row */
    char *mark;   /* SQL for a value, with holes where that goes */
    char *equals; /* the same for the condition that the column has the value */
} DkOdbcSlot;

typedef struct {
    DkOdbcStatement statement;
    const DkTable *table;
    GArray *values; /* DkOdbcSlot: the columns that are written */
    GArray *keys;   /* DkOdbcSlot: those that rows are found by */
    bool is_exact;  /* keys are compared byte for byte */
    DkBuffer parameters;
} DkOdbcBatch;

static inline const DkOdbcSlot *dk_odbc_slot(const GArray *slots, size_t index)
{
    return &g_array_index(slots, DkOdbcSlot, index);
}

DkOdbcBatch dk_odbc_batch(DkOdbc *odbc, const DkTable *table);
void dk_odbc_batch_clear(DkOdbcBatch *batch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkOdbcBatch, dk_odbc_batch_clear)

void dk_odbc_batch_add_value(DkOdbcBatch *batch, int column);

/* The values of `columns` are in each row from `first` on. */
void dk_odbc_batch_add_keys(DkOdbcBatch *batch, const DkSchema *columns, size_t first);

/* How many of the rows go in one statement; at least one. */
size_t dk_odbc_batch_take(const DkOdbcBatch *batch, DkValue *const *rows, size_t count);

/* Parameters are numbered in the order of these two calls, which must be their order in the SQL. */
void dk_odbc_batch_value(DkOdbcBatch *batch, GString *sql, const DkOdbcSlot *slot,
                         const DkValue *row);
void dk_odbc_batch_match(DkOdbcBatch *batch, GString *sql, DkValue *const *rows, size_t count);

/* Runs `query` with the parameters gathered since the last run. */
bool dk_odbc_batch_run(DkOdbcBatch *batch, DkQuery *query, GError **error);
