/* What the parts of the writer share: gathering members, attempting them, and screening them. */
#pragma once

#include "engine/writer.h"

typedef struct {
    const DkShape *shape;
    DkValue *row;
} Edit;

typedef struct {
    int64_t position;
    size_t first_edit;
    size_t edit_count;
    DkCount outcome;
    bool *refused; /* set for a member that its caller counts */
} Member;

typedef struct {
    DkBuffer members;
    DkBuffer edits;
} Queue;

struct DkWriter {
    DkTarget *target;
    GPtrArray *shapes; /* deletes, then updates, then inserts */
    DkIndexes columns;
    const Edit *edits; /* of the members being flushed */
    Queue pending;
    size_t next_edit; /* the first of the member being gathered */
    Queue waiting;    /* refused for now, with rows of their own in `arena` */
    DkArena arena;
    bool may_wait;
    DkRefusals refusals;
    DkBuffer rows;
    double recent_members; /* these two fade, and give the rate of refusals that came unforeseen */
    double recent_refusals;
    bool screens; /* the database is asked first which rows it would refuse */
    bool cannot_screen;
    bool knows_stopping; /* the next has been asked */
    bool stops_cleanly;
    unsigned refusal_codes; /* a bit for each that has come */
};

typedef struct {
    DkWriter *writer;
    const Member *members;
    size_t count;
} Span;

/* Puts the span's rows of one shape in the writer's `rows`, and counts them. `owners` may take the
 * place of each one's member. */
size_t dk_span_gather_rows(const Span *span, const DkShape *shape, DkIndexes *owners);

/* The shape of the span's edits, where each member is one insert of that shape; or NULL. */
const DkShape *dk_span_only_insert(Span span);

/* Applies the members, halving where the database refuses. */
bool dk_span_apply(Span span, GError **error);

/* The same, in parts whose size suits the recent rate of refusals. */
bool dk_span_apply_in_parts(Span span, GError **error);

/* Rejects the member, puts it aside, or fails the step. */
bool dk_writer_handle_refusal(DkWriter *writer, const Member *member, const GError *refusal,
                              GError **error);

/* Reorders the members. */
bool dk_writer_apply_screened(DkWriter *writer, Member *members, size_t count, GError **error);
