/* Splits a scan in two, for a database that does its reading on the caller's own thread. */
#pragma once

#include "db/db.h"

/* Like dk_db_scan. Where the table can be split, the second half's rows go to the
 * handler with `second_context`, perhaps on another thread. Their locators are then integers from 0
 * up. */
bool dk_db_scan_in_halves(DkDb *db, const DkScan *scan, void *second_context, int threads,
                          GError **error);
