/* --scope: the part of a table in which a step may replace and delete rows. */
#pragma once

#include "engine/target.h"

typedef struct {
    char *sql;         /* the condition; NULL where there is no scope */
    DkIndexes columns; /* one for each value */
    DkValue *values;
    DkArena arena;
} DkScope;

/* For a bound target. Values of one column are alternatives. */
bool dk_scope_read(const DkTarget *target, DkScope *scope, GError **error);

/* The first column by which a typed row lies outside the scope, or -1. */
int dk_scope_excludes(const DkScope *scope, const DkValue *row);

void dk_scope_clear(DkScope *scope);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkScope, dk_scope_clear)
