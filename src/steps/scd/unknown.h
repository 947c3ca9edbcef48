/* The unknown member: surrogate key 0, which facts without a member point to. */
#pragma once

#include "steps/scd/dimension.h"

/* Inserts it where it is missing, and gives it the values of --unknown. */
bool dk_unknown_member_ensure(const DkDimension *dimension, GError **error);

/* Where the versions of unknown and inferred members start. */
DkValue dk_long_ago(void);

static inline bool dk_column_needs_value(const DkColumn *column)
{
    return column->not_null && !column->has_default && !column->generated;
}

/* A stand-in for a column that refuses NULL. */
DkValue dk_placeholder(const DkType *type, DkArena *arena);
