/* What the two halves of the writer share: gathering members, and attempting them. */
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
