/* Loads a dimension from a snapshot: what its members are at one time. */
#pragma once

#include "steps/scd/dimension.h"

bool dk_snapshot_load(DkDimension *dimension, GError **error);
