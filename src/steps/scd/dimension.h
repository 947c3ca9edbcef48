/* A dimension bound to a step's source: each column's role, and the writing of versions. */
#pragma once

#include "engine/writer.h"
#include "steps/scd/history.h"
#include "steps/scd/inferred.h"
#include "steps/scd/surrogates.h"

typedef struct {
    DkTarget *target;
    DkHistoryRules rules;
    DkIndexes carried; /* columns that the source lacks, which new versions inherit */
    DkIndexes preset;  /* columns that a new table fills in by itself */
    DkArena arena;
    bool has_unknown;
    DkSurrogates surrogates;
    DkInferred inferred;
    DkBuffer fillings; /* int64_t pairs: a source position, and the inferred member that it fills */
    const DkShape *insert_member;
    const DkShape *insert_version;
    const DkShape *updates[DK_TOUCHED_ANY + 1];
} DkDimension;

/* The options that give columns their roles, in the order of DkRole. Type 2 has none. */
extern const char *const dk_role_options[DK_TYPE6 + 1];

/* What each DkHistoryOutcome counts as. */
extern const DkCount dk_history_counts[DK_HISTORY_AMBIGUOUS];

extern const DkReason dk_several_current;

/* Creates the table if it is missing, adds the columns that the roles need, and binds the feed. */
bool dk_dimension_bind(DkDimension *dimension, GError **error);
void dk_dimension_clear(DkDimension *dimension);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkDimension, dk_dimension_clear)

/* The condition for all rows but the unknown member's. */
char *dk_dimension_members_sql(const DkDimension *dimension);

/* The same for the current versions of members that are not deleted. */
char *dk_dimension_live_sql(const DkDimension *dimension);

/* Reads the versions of the one member whose key `row` has. */
bool dk_dimension_read_member(const DkDimension *dimension, const DkValue *row, DkValue ***versions,
                              size_t *count, DkArena *arena, GError **error);

/* Gets ready to write versions, and adds the unknown member where it is missing. */
bool dk_dimension_start_writing(DkDimension *dimension, DkWriter *writer, GError **error);

/* Whether a stored row is an inferred member's placeholder. */
bool dk_dimension_is_inferred(const DkDimension *dimension, const DkValue *row);

/* Notes that the source row at `position` fills that placeholder, unless it is then refused. */
void dk_dimension_note_filled(DkDimension *dimension, const DkValue *row, int64_t position);

/* For a DkPolicy whose context starts with a pointer to the dimension. */
void dk_dimension_note_refused(void *context, int64_t position);

/* Gives the writer the edits of one member's versions. */
void dk_dimension_write(DkDimension *dimension, DkWriter *writer, const DkVersion *versions,
                        size_t count, DkArena *arena);

/* Remembers the last surrogate key, and the members that are still inferred. */
bool dk_dimension_finish(DkDimension *dimension, GError **error);
