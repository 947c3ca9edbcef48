/* Tells the totals row that closes a report from a last member. */
#pragma once

#include "row/value.h"

/* Whether a file's last row is a label such as "Total" or "(12 rows)" and otherwise only numbers.
 */
bool dk_csv_is_totals_row(const DkValue *cells, size_t width);
