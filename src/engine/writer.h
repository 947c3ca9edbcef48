/* Sends edits to a table in bulk, and finds the members that the database refuses. */
#pragma once

#include "engine/refusals.h"
#include "engine/target.h"

typedef struct DkWriter DkWriter;

/* For a member that no source row stands for. */
#define DK_NO_POSITION INT64_C(-1)

DkWriter *dk_writer_new(DkTarget *target);
void dk_writer_free(DkWriter *writer);

/* A kind of edit, which lasts as long as the writer. `columns` is NULL for a delete. */
const DkShape *dk_writer_shape(DkWriter *writer, DkWriteKind kind, const DkIndexes *columns);

/* Adds an edit to the member being gathered. `row` must last until the next flush. */
void dk_writer_edit(DkWriter *writer, const DkShape *shape, DkValue *row);

/* Ends the member. Its edits are applied together or not at all, and then it is counted. */
void dk_writer_member(DkWriter *writer, int64_t position, DkCount outcome);

/* Ends a member that the caller counts. A refusal sets `*refused` at the next flush, and rejects
 * the row at `position` if there is one. */
void dk_writer_group(DkWriter *writer, int64_t position, bool *refused);

/* Rejects the source row at `position`, once the rows are read again for that. */
void dk_writer_refuse(DkWriter *writer, int64_t position, const DkReason *reason);

bool dk_writer_flush(DkWriter *writer, GError **error);

/* A flush in two steps, so that one thread can gather members, without refusing any, while another
 * writes those before. The first moves what was gathered to two buffers. */
void dk_writer_hand_over(DkWriter *writer, DkBuffer *members, DkBuffer *edits);
bool dk_writer_flush_handed(DkWriter *writer, DkBuffer *handed, const DkBuffer *edits,
                            GError **error);

/* Tries again the members that others were in the way of. */
bool dk_writer_finish(DkWriter *writer, GError **error);

/* The rows that were refused, for the caller to reject, also after a failure. */
DkRefusals *dk_writer_refusals(DkWriter *writer);

/* The columns that edits have set. */
const DkIndexes *dk_writer_columns(const DkWriter *writer);
