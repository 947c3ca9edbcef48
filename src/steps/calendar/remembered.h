/* A run makes all of a calendar's rows by its own options, so one that is forgotten would overwrite
 * them. `names` lists the options that values depend on, and ends with NULL. */
#pragma once

#include "engine/target.h"

/* Fails where the step lacks one that the table's last run had. */
bool dk_remembered_options_check(const DkTarget *target, const char *const *names, GError **error);

/* Remembers those that the step has, unless at their defaults. */
bool dk_remembered_options_store(const DkTarget *target, const char *const *names, GError **error);
