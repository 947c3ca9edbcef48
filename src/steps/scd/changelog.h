/* Loads a dimension from a change log: rows that each say what was true from a time on. */
#pragma once

#include "steps/scd/dimension.h"

/* For a dimension whose --effective and --change-column fields were set aside before binding. */
bool dk_changelog_load(DkDimension *dimension, GError **error);
