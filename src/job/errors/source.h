/* Rejected rows, with their corrections, as the source of the step that rejected them. */
#pragma once

#include "engine/target.h"
#include "job/errors/sheet.h"

typedef struct {
    const DkPastStep *origin;
    const DkOptions *options; /* of the replay itself, rather than of the step */
    DkOptions *step_options;  /* which get the --types that the source had */
    const DkSheet *sheet;     /* or NULL */
    const DkErrorRow *sample; /* like the rows, of which another replay may have left none */
    const GPtrArray *rows;    /* DkErrorRow, by line */
    int64_t *lines;           /* is filled with each one's line in the source */
} DkRejectedRows;

/* A row that still cannot be read is in it too, marked for the step to reject. */
DkSource *dk_rejected_rows_open(const DkRejectedRows *rejected, const DkTarget *target,
                                GError **error);
