/* The rules of a slowly changing dimension, as a pure function: a member's stored versions and
 * its new row go in, and edits come out. No database and no clock. */
#pragma once

#include "row/schema.h"

typedef enum {
    DK_TYPE0,
    DK_TYPE1,
    DK_TYPE1_CURRENT,
    DK_TYPE2,
    DK_TYPE3,
    DK_TYPE6,
} DkRole;

/* Whether all of a member's versions have one value in such a column. */
static inline bool dk_role_is_shared(DkRole role)
{
    return role == DK_TYPE1 || role == DK_TYPE3;
}

typedef struct {
    int column;
    DkRole role;
    int companion; /* previous_COL or current_COL; else -1 */
    bool is_new;   /* added in this run, so it is filled in and opens no version */
} DkAttribute;

/* Where a dimension keeps what. A column that it lacks is -1. */
typedef struct {
    size_t width; /* of a row */
    DkAttribute *attributes;
    size_t attribute_count;
    int surrogate;
    int valid_from;
    int valid_to;
    int version;
    int current;
    int deleted;
    bool keeps_dates; /* and not timestamps, in its validity columns */
    int64_t end_gap; /* how far before the next version an inclusive valid_to lies, in their unit */
    DkValue open_end;          /* valid_to of a current version; may be NULL */
    DkValue first_valid_from;  /* of a member's first version; NULL for its own time */
    DkValue current_values[2]; /* no, yes */
    DkValue deleted_values[2];
    bool marks_deletes; /* with a version, rather than by closing the last */
} DkHistoryRules;

/* Which of a version's columns an edit has set. */
typedef enum {
    DK_TOUCHED_END = 1,         /* valid_to and the current flag */
    DK_TOUCHED_OVERWRITTEN = 2, /* those that all versions share */
    DK_TOUCHED_OWN = 4,         /* the other attributes, and the deleted flag */
    DK_TOUCHED_PLACE = 8,       /* valid_from and the version number */
    DK_TOUCHED_ANY = 15,
} DkTouched;

typedef struct {
    DkValue *row;
    unsigned touched;
    bool is_new; /* it needs a surrogate key, and an insert */
} DkVersion;

typedef enum {
    DK_HISTORY_UNCHANGED,
    DK_HISTORY_INSERTED,
    DK_HISTORY_VERSIONED,
    DK_HISTORY_UPDATED,
    DK_HISTORY_DELETED,
    DK_HISTORY_AMBIGUOUS, /* several versions are open, and nothing was changed */
} DkHistoryOutcome;

/* A version is open when it ends on this day or later, or in NULL. */
int64_t dk_history_open_day(const DkHistoryRules *rules);
bool dk_history_is_open_end(const DkHistoryRules *rules, const DkValue *end);

static inline bool dk_version_is_open(const DkHistoryRules *rules, const DkValue *row)
{
    return dk_history_is_open_end(rules, &row[rules->valid_to]);
}

/* Gives an inferred member's only version its real values, in place. */
void dk_history_fill_in(const DkHistoryRules *rules, DkVersion *version, const DkValue *incoming);

/* Applies what a snapshot says of a member at the time `at`: its row, or NULL where it is gone.
 * `versions` come in any order, and have room for one more. Their rows are changed in place, and
 * `incoming` may become the new version's. `at` is not before any time that they hold. */
DkHistoryOutcome dk_history_apply(const DkHistoryRules *rules, DkVersion *versions, size_t *count,
                                  DkValue *incoming, DkValue at, DkArena *arena);
