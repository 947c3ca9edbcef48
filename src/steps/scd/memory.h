/* What a change log has said that a dimension's versions do not show: rows that changed nothing,
 * deletions of members that were not there, and earlier values of some columns. It is kept in a
 * table beside the dimension, one row for a member; docs/storage.md has the format. */
#pragma once

#include "steps/scd/dimension.h"

typedef struct DkMemory DkMemory;

/* Creates the table where it is missing, so it comes before the step's first row. */
DkMemory *dk_memory_open(const DkDimension *dimension, GError **error);
void dk_memory_free(DkMemory *memory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkMemory, dk_memory_free)

/* One member's entry. */
typedef struct {
    DkValue name;   /* its key, as text */
    DkValue before; /* its events as they were stored; NULL for none */
    DkValue after;
    DkValue *row; /* of the table, with its locator */
} DkRecollection;

void dk_memory_name(DkMemory *memory, const DkValue *row, DkRecollection *entry, DkArena *arena);

/* Says that a member may be recalled that this run has stored. */
void dk_memory_distrust_emptiness(DkMemory *memory);

/* Fills in `before` for named entries. */
bool dk_memory_recall(DkMemory *memory, DkRecollection *entries, size_t count, DkArena *arena,
                      GError **error);

/* At least as many as there are events in `before`. */
size_t dk_memory_count(const DkRecollection *entry);

/* Adds those events to the member, which has room for them. */
void dk_memory_decode(DkMemory *memory, const DkRecollection *entry, DkMember *member,
                      DkArena *arena);

/* Sets `after` from a member that has been replayed. */
void dk_memory_encode(DkMemory *memory, const DkMember *member, DkRecollection *entry,
                      DkArena *arena);

/* Stores the entries whose `after` differs from their `before`. */
bool dk_memory_store(DkMemory *memory, DkRecollection *entries, size_t count, DkArena *arena,
                     GError **error);

bool dk_memory_finish(DkMemory *memory, GError **error);
