/* --in-database: a step whose source and target share an engine is compiled to SQL, and its rows
 * never leave that engine. */
#pragma once

#include "steps/sets/sets.h"

extern const DkOptionGroup dk_in_database_options;

/* Where it was asked for, refuses each option that cannot run there. */
bool dk_in_database_validate(const DkOptions *options, GError **error);

/* Whether it was asked for, or is the default. */
bool dk_in_database_is_chosen(const DkStep *step);

typedef bool (*DkSetsWork)(DkSets *sets, GError **error);

/* In place of dk_transaction_run, or of dk_step_run_without_target. */
bool dk_in_database_run(DkStep *step, DkSetsWork work, GError **error);

bool dk_sets_load(DkSets *sets, GError **error);
bool dk_sets_scd(DkSets *sets, GError **error);
bool dk_sets_delta(DkSets *sets, GError **error);

/* A lookup whose result is a file. */
bool dk_sets_lookup(DkSets *sets, GError **error);
