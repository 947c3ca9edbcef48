/* Reads just enough SQL to tell its statements and parameters from its quotes and comments. */
#pragma once

#include "db/dialect.h"

typedef struct {
    char *sql; /* without its terminator, and without the comments around it */
    int line;
} DkStatement;

/* The statements of a script, as DkStatement. A semicolon ends one, but not inside a routine's
 * body. So does a line that holds only GO or /, and DELIMITER names another terminator. */
GArray *dk_script_split(const DkDialect *dialect, const char *script);

/* Whether the statement's first word is one of `words`, which are separated by spaces. */
bool dk_statement_starts_with(const char *sql, const char *words);

/* Replaces each ? parameter with $1, $2 and so on, and counts them. */
char *dk_statement_number_parameters(const DkDialect *dialect, const char *sql, size_t *count);
