/* Rows for the user: to --output as CSV, or else to the terminal as a table. */
#pragma once

#include "engine/step.h"
#include "format/csv_writer.h"
#include "format/grid.h"

/* Start it zeroed, but for the step. */
typedef struct {
    DkStep *step;
    DkSchema columns; /* to be filled before the first row */
    bool started;
    DkCsvWriter csv;
    DkGrid *grid;
} DkDisplay;

/* A DkRowHandler. */
bool dk_display_row(void *display, DkValue *row, size_t width, GError **error);

/* Completes the output, which has a header even with no rows. */
bool dk_display_finish(DkDisplay *display, GError **error);

void dk_display_clear(DkDisplay *display);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkDisplay, dk_display_clear)
