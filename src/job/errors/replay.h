/* Replays rejected rows through the steps that rejected them, each step in one transaction. */
#pragma once

#include "job/errors/rows.h"

/* Rows that stay open are counted as rejected. */
bool dk_errors_replay(DkStep *step, DkErrorSelection *selection, GError **error);
