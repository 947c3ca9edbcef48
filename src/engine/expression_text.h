/* Prepares a user's SQL expression for SQLite: its columns become parameters, and its arithmetic
 * becomes calls of the exact functions. */
#pragma once

#include "base/error.h"

/* Appends the SQL that stands for the column `name`, and says whether there is one. */
typedef bool (*DkColumnWriter)(void *context, const char *name, GString *sql);

typedef struct {
    char *sql;
    bool is_inexact; /* it calls a function of floating point, such as sqrt */
    bool compares;   /* by order */
} DkExpressionText;

/* `exact` is false for an expression on floats, whose operators stay as they are. */
bool dk_expression_rewrite(const char *expression, bool exact, DkColumnWriter write_column,
                           void *context, DkExpressionText *result, GError **error);
