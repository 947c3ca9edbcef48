/* One pass over a source: batches are worked on in parallel, and taken in their order. */
#pragma once

#include "row/source.h"

/* A batch with what the work made of it. All of it is emptied for the next batch. */
typedef struct {
    DkBatch batch;
    DkBatch output; /* of a stage, as is the count */
    int64_t dropped;
    DkBuffer results;
    DkBuffer rows;
    DkBuffer faults;
    DkBuffer scratch;
    DkArena arena;
    GError *error; /* from reading it or from the work; it ends the pass */
} DkParcel;

typedef struct {
    DkSource *source;
    int threads;
    size_t batch_size;    /* in bytes; 0 suits the processor's cache */
    const char *activity; /* for the progress line */
    int64_t total_rows;   /* for the progress line; 0 where not known */
    /* Runs on any thread, so it must change nothing but the parcel. Optional. */
    void (*work)(const void *context, DkParcel *parcel);
    /* Runs on the calling thread. */
    bool (*take)(void *context, DkParcel *parcel, GError **error);
    void *context;
    const DkSelection *selection; /* if given, the other rows are left out */
    int64_t start; /* batches before this position were taken by an earlier pass like this one */
    /* Runs between the two, on any thread, but for one batch at a time and in their order.
     * Optional. */
    void (*in_order)(void *context, DkParcel *parcel);
} DkPass;

/* Reads the source from its start. */
bool dk_pass_run(const DkPass *pass, GError **error);
