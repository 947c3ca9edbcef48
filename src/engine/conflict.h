/* Rows that share a key but differ. */
#pragma once

#include "engine/rejects.h"

bool dk_reject_conflict(const DkFeed *feed, const DkBatch *batch, size_t row, GError **error);
