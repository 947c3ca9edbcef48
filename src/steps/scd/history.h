/* The rules of a slowly changing dimension, as a pure function: a member's stored versions and
 * its new rows go in, and edits come out. No database and no clock. */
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
    int scd_id; /* dbt's, as is the next */
    int updated_at;
    int64_t unknown_key;
    bool keeps_dates; /* and not timestamps, in its validity columns */
    int64_t end_gap; /* how far before the next version an inclusive valid_to lies, in their unit */
    DkValue open_end;          /* valid_to of a current version; may be NULL */
    DkValue first_valid_from;  /* of a member's first version; NULL for its own time */
    DkValue current_values[2]; /* no, yes */
    DkValue deleted_values[2];
    bool is_from_log;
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
    bool is_new;            /* it needs a surrogate key, and an insert */
    bool is_placeholder;    /* of an inferred member, so no row has opened it */
    bool fills_placeholder; /* and now one has */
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

bool dk_version_is_marked(const DkHistoryRules *rules, const DkValue *row);

/* The first time at which a version holds, and the first at which it no longer does. */
int64_t dk_version_start(const DkHistoryRules *rules, const DkValue *row);
int64_t dk_version_end(const DkHistoryRules *rules, const DkValue *row);

/* At one time, a later kind of event replaces an earlier. */
typedef enum {
    DK_EVENT_GAP,
    DK_EVENT_STORED,
    DK_EVENT_REMEMBERED,
    DK_EVENT_NEW,
} DkEventOrigin;

/* What was true of a member from one time on. */
typedef struct {
    int64_t time;
    DkEventOrigin origin;
    bool is_deletion;
    DkValue *values;     /* a row; a remembered event gets its version's */
    DkValue *own_values; /* a remembered event's type 3 and type 1-current values, or NULL */
    /* The answer. */
    DkHistoryOutcome outcome;
    bool is_implied; /* by the versions, so it need not be remembered */
    /* Private. */
    bool was_known;
    bool was_deletion;
    const DkValue *corrected; /* the stored row whose time it took, or NULL */
    int anchor;
    int64_t stored_end;
} DkEvent;

typedef struct {
    DkVersion
        *versions; /* in any order, with room for one more for each event that there will be */
    size_t version_count;
    DkEvent *events; /* remembered and new, in any order, with room for two more for each version */
    size_t event_count;
    bool has_first_time; /* the real time of a version that starts at first_valid_from */
    int64_t first_time;
} DkMember;

/* Makes the versions what all the events together call for, whatever order those came in. Stored
 * rows are changed in place, and none is removed. The events are left in time order, one for each
 * time. False, with nothing changed, where several versions are open. */
bool dk_history_replay(const DkHistoryRules *rules, DkMember *member, DkKind kind, DkArena *arena);

/* Replays what a snapshot says of a member at the time `at`: its row, or NULL where it is gone.
 * `versions` come in any order, and have room for one more. Their rows are changed in place, and
 * `incoming` may become the new version's. `at` is not before any time that they hold. */
DkHistoryOutcome dk_history_apply(const DkHistoryRules *rules, DkVersion *versions, size_t *count,
                                  DkValue *incoming, DkValue at, DkArena *arena);
