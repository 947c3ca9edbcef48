/* A step's way from its options to a bound source, and back to what it must remember. */
#pragma once

#include "engine/watermark.h"

/* Opens --source as the target's feed, less the rows that --watermark and --filter leave out, and
 * with the fields of --derive. */
bool dk_intake_open(DkTarget *target, DkWatermark *watermark, GError **error);

/* The words for each DkChangeFlag, from --flags. */
const char *const *dk_change_flags(const DkOptions *options);
bool dk_change_flags_check(const DkOptions *options, GError **error);

/* Marks the field that `option` names as not to be stored. Without the option, `*field` is NULL. */
bool dk_intake_set_aside(DkTarget *target, const char *option, DkField **field, GError **error);

/* Gives such a field a slot past the table's own, once those are settled. */
void dk_intake_bind_aside(DkTarget *target, DkField *field, const DkType *type);

/* The same for --change-column, whose slot then holds a DkChangeFlag. */
void dk_intake_bind_flag(DkTarget *target, DkField *field);
