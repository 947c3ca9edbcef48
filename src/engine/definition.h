/* The column `definition` of dimkit_runs: what a step was told to do, as JSON. */
#pragma once

#include "engine/step.h"

#include <yajl/yajl_tree.h>

/* What could hold a secret is left out. */
char *dk_definition_write(const DkStep *step);

typedef struct yajl_val_s DkJson;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkJson, yajl_tree_free)

/* A JSON object, or NULL for any other text. */
DkJson *dk_json_read_object(const char *text);

/* These take NULL for an object, and give NULL for a member that it lacks. */
DkJson *dk_json_member(const DkJson *object, const char *name);

/* A member's text, or that of one item of its list. */
const char *dk_json_text(const DkJson *object, const char *name, size_t item);

/* Adds the recorded options and lookups to `options`, but for the step's own in `left_out`, which
 * may be NULL. */
bool dk_definition_restore(const DkJson *definition, const char *const *left_out,
                           DkOptions *options, GError **error);
