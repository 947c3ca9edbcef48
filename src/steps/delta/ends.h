/* What a delta reads and writes, whichever way it compares. */
#pragma once

#include "engine/origin.h"
#include "engine/target.h"
#include "format/csv_writer.h"

/* The old, and the new. */
extern const DkOriginOptions dk_delta_sides[2];

/* Start it zeroed, but for `step`. */
typedef struct {
    DkStep *step;
    DkTarget *target; /* or NULL */
    DkOptions *options[2];
    DkFeed *feeds[2];
    DkCsvWriter csv;
} DkDelta;

bool dk_delta_open_target(DkDelta *delta, GError **error);
bool dk_delta_open_sides(DkDelta *delta, GError **error);
bool dk_delta_open_output(DkDelta *delta, GError **error);

/* Takes over `rows` as the target's source, and has `load` replace its contents. The step's counts
 * stay those of the difference. */
typedef bool (*DkDeltaLoad)(DkTarget *target, void *context, GError **error);
bool dk_delta_fill_table(const DkDelta *delta, DkSource *rows, DkDeltaLoad load, void *context,
                         GError **error);

void dk_delta_clear(DkDelta *delta);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkDelta, dk_delta_clear)
