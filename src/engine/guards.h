/* The refusals that stand between a wrong source and lost rows. */
#pragma once

#include "engine/target.h"

/* Fails where a source with no good rows would remove or close `present` rows. */
bool dk_guard_empty(const DkTarget *target, int64_t good_rows, int64_t present, GError **error);

/* Fails where `lost` of the `present` rows are more than --max-deletes allows. */
bool dk_guard_deletes(const DkTarget *target, int64_t lost, int64_t present, GError **error);

/* What a keyed step has found, in stored rows. */
typedef struct {
    int64_t missing;
    bool removes_missing;
    int64_t removed; /* by the source's own word */
    int64_t gained;  /* new rows that make up for lost ones */
    int64_t live;
} DkLosses;

/* Both of those, once the step has counted its rows. */
bool dk_guard_losses(const DkTarget *target, const DkLosses *losses, GError **error);

/* Whether `missing` rows may be taken for deleted. Where not, it says so. */
bool dk_guard_trusts_missing(int64_t missing, bool has_untied_row, const char *label);

/* Fails where deleting these rows would change others, through a foreign key. */
bool dk_guard_cascade(const DkTarget *target, DkValue *const *rows, size_t count, GError **error);

/* The same for all the rows that meet `where`, which may be NULL. */
bool dk_guard_cascade_where(const DkTarget *target, const char *where, GError **error);
