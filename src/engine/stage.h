/* A stage adds cells to a feed's rows, and may drop, repeat or refuse them. It runs once, so what
 * it computes stays the same for every later pass. */
#pragma once

#include "engine/rejects.h"
#include "format/csv_writer.h"

typedef struct {
    DkFeed *feed;
    DkSchema added;
    bool is_parallel; /* `apply` cannot fail, has no effects, and may run on any thread */
    /* Turns the parcel's batch into its output, and counts in the parcel what it dropped. */
    bool (*apply)(void *context, DkParcel *parcel, GError **error);
    /* Adds up what `apply` left in the parcel's `rows`, on the calling thread. Optional. */
    void (*tally)(void *context, const DkParcel *parcel);
    void *context;
} DkStage;

/* Adds a computed field, in the next cell of the stage's output. */
DkField *dk_stage_add_field(DkStage *stage, const char *name, const DkType *type);

/* Adds to `to` a row that starts with the cells of a row of `from`, and goes on with NULLs. */
DkValue *dk_stage_copy_row(DkBatch *to, const DkBatch *from, size_t row);

/* The same for all of its rows. */
void dk_stage_copy_rows(DkBatch *to, const DkBatch *from);

/* Marks a row to be rejected by the step that takes it. */
void dk_stage_refuse(const DkFeed *feed, DkBatch *batch, size_t row, const DkReason *reason);

/* Converts a row's cell as a view has it. Where that fails, it refuses the row. */
bool dk_stage_view(const DkFeed *feed, size_t view, DkBatch *batch, size_t row, DkValue *value);

/* Runs the stage, and puts its output in the place of the feed's source. */
bool dk_stage_run(DkStage *stage, GError **error);

/* Runs the stage, writes its good rows as CSV, and rejects the others. */
bool dk_stage_write(DkStage *stage, DkCsvWriter *csv, GError **error);
