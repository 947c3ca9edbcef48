/* The unknown member: surrogate key 0, which facts without a member point to. */
#pragma once

#include "steps/scd/dimension.h"

/* Inserts it where it is missing, and gives it the values of --unknown. */
bool dk_unknown_member_ensure(const DkDimension *dimension, GError **error);

/* A stand-in for a column that refuses NULL. */
DkValue dk_placeholder(const DkType *type, DkArena *arena);
