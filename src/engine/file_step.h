/* Steps whose result is a file. */
#pragma once

#include "engine/step.h"
#include "format/csv_writer.h"

/* Opens --output, or standard output. In a run that writes nothing, `csv` stays closed. */
bool dk_step_open_output(const DkStep *step, DkCsvWriter *csv, GError **error);

/* Gives the file its name, unless too many rows were rejected. */
bool dk_step_commit_output(const DkStep *step, DkCsvWriter *csv, GError **error);

/* Runs `work`, and writes its rejected rows to --error-file, OUTPUT.errors.csv or standard error.
 */
bool dk_step_run_without_target(DkStep *step, DkDbWork work, void *context, GError **error);
