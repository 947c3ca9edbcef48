/* engine/matcher.h in SQL: one statement gives every row its verdict, in a work table. */
#pragma once

#include "engine/merge.h"
#include "steps/sets/rows.h"

/* The values of dk_verdict. A source row has one of those up to DK_SET_REMOVED. */
typedef enum {
    DK_SET_FILTERED,
    DK_SET_BAD,
    DK_SET_CONFLICT,
    DK_SET_DUPLICATE,
    DK_SET_EQUAL,
    DK_SET_CHANGED,
    DK_SET_NEW,
    DK_SET_REMOVED,
    DK_SET_MISSING,
    DK_SET_SPARED,
    DK_SET_VERDICTS,
} DkSetVerdict;

typedef struct {
    DkSetRows *rows;
    const DkIndexes *key; /* slots */
    const DkIndexes *compared;
    const DkIndexes *compared_stored;
    const char *stored; /* the rows to match, with dk_spared, dk_kN and dk_oN; or NULL for none */
    DkSetRows *old;     /* or else a second source, whose values the work keeps */
    bool finds_missing;
    bool keeps_equal; /* rows with their cells */
    int64_t *misses;  /* gets those of each lookup */
    /* The answer. */
    const char *table;
    int64_t tally[DK_SET_VERDICTS];
    int64_t stored_tally[DK_SET_VERDICTS]; /* of the stored rows that those stand for */
    bool nulls_match;                      /* later joins by key must take NULL as a value */
    bool removes_missing;
} DkSetWork;

/* Matches the rows, counts those that need no work, and rejects the bad ones. */
bool dk_set_work_find(DkSetWork *work, GError **error);

/* The same against a bound target by a policy's rules, and then with its guards. `live` takes the
 * place of the policy's. */
bool dk_set_work_merge(DkSetWork *work, const DkTarget *target, const DkPolicy *policy,
                       const char *live, GError **error);

/* The condition that a row s of the work has the key of a row of the target, whose columns follow
 * `prefix`. */
const char *dk_set_work_join(const DkSetWork *work, const DkTarget *target, const char *prefix);
