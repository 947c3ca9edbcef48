/* Whether rejected rows may still be loaded, judged by what has happened to their table since. */
#pragma once

#include "job/errors/rows.h"

/* Each is stricter than the one before. */
typedef enum {
    DK_STANDING_LATEST,     /* the table has nothing newer */
    DK_STANDING_OVERTAKEN,  /* it may have newer values for a key, but has not lost one */
    DK_STANDING_UNCERTAIN,  /* even a row that it lacks may not belong there */
    DK_STANDING_BLOCKED,    /* the step cannot take single rows */
    DK_STANDING_SUPERSEDED, /* a later run has said all that there is to say */
} DkStanding;

typedef struct {
    DkStanding standing;
    const char *why;    /* from DK_STANDING_UNCERTAIN on */
    const char *run_id; /* the later run that is meant, or NULL */
} DkJudgement;

static inline bool dk_error_row_shares_key(const DkErrorRow *row)
{
    return g_str_equal(row->code, "duplicate_key");
}

/* The record of the step that rejected the row, or NULL. */
const DkPastStep *dk_standing_origin(const GPtrArray *past, const DkErrorRow *row);

/* Judges `row`, and so the others of its source and code. The texts last as long as `past`. */
bool dk_standing_judge(DkDb *db, const GPtrArray *past, const DkPastStep *origin,
                       const DkErrorRow *row, DkJudgement *judgement, GError **error);
