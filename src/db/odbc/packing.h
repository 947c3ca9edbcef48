/* MariaDB's driver spends longer on each cell than the server does on joining a row's cells into
 * one. So a large read has its rows packed, between bytes that UTF-8 never has. */
#pragma once

#include "db/odbc/odbc.h"

/* One expression for all of the columns, or NULL where one of them has no exact text. */
char *dk_odbc_pack(const DkDialect *dialect, const DkSchema *columns);

/* Fills `row` with the values that reading the columns one by one gives. */
bool dk_odbc_unpack(const DkSchema *columns, const DkValue *packed, DkValue *row, DkArena *arena,
                    GError **error);
