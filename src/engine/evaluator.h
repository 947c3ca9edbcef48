/* SQLite's expression engine, with exact decimals.
 *
 * A decimal travels through SQLite as its nearest double, so that it compares as a number. Where
 * that double is not exact, the evaluator remembers the digits for the length of a row. */
#pragma once

#include "row/value.h"

typedef struct DkEvaluator DkEvaluator;

DkEvaluator *dk_evaluator_new(void);
void dk_evaluator_free(DkEvaluator *evaluator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkEvaluator, dk_evaluator_free)

/* Returns the expression's number, or -1. */
int dk_evaluator_add(DkEvaluator *evaluator, const char *sql, GError **error);

/* Evaluates with `inputs` as ?1, ?2 ... The result's text goes to `arena`, and a real is a float or
 * else a decimal. It fails for values that the expression cannot work on. */
bool dk_evaluator_run(DkEvaluator *evaluator, int expression, const DkValue *inputs, bool as_float,
                      DkValue *result, DkArena *arena, GError **error);
