/* The files that a step's options name: one, or those that match a pattern. */
#pragma once

#include "base/listing.h"
#include "engine/step.h"
#include "format/input.h"
#include "format/union.h"

bool dk_check_delimiter(const char *text, GError **error);

DkReading dk_reading_of(const DkStep *step, const DkOptions *options);

/* An empty union, which treats columns and text as the options say. */
DkUnion dk_union_of(const DkStep *step, const DkOptions *options, const char *name);

/* DkInput for what a file holds. */
GArray *dk_file_inputs(const char *path, const DkReading *reading, GError **error);

bool dk_union_add_inputs(DkUnion *whole, const GArray *inputs, const DkReading *reading,
                         GError **error);

/* The same for each DkFoundFile. */
bool dk_union_add_files(DkUnion *whole, const GArray *files, const DkReading *reading,
                        GError **error);

/* DkFoundFile for a file or a pattern, in --file-order. */
GArray *dk_files_list(const DkOptions *options, const char *path, GError **error);

/* How many of them to pass over: with --files latest, all but the last. */
guint dk_files_superseded(const DkOptions *options, const GArray *files);

/* Waits a little for files that changed within --settle, and leaves those that come before the
 * first which is still being written. */
bool dk_files_keep_settled(const DkStep *step, GArray *files, GError **error);

bool dk_found_file_is_unchanged(const DkFoundFile *file);

/* The file at `path`, or the files that it matches, as one source. */
DkSource *dk_files_open(const DkStep *step, const DkOptions *options, const char *path,
                        GError **error);
