/* File names: their order, and the files that a pattern matches. */
#pragma once

#include "base/platform.h"

/* Like strcmp, but runs of digits count as numbers, so that day9 comes before day10. */
int dk_paths_compare(const char *one, const char *other);

/* Whether `path` is a folder, or has * or ? in it and is no file's own name. */
bool dk_path_is_pattern(const char *path);

typedef struct {
    char *path;
    DkFileFacts facts;
} DkFoundFile;

/* The files in a folder, or those that match a pattern, as DkFoundFile in the order of their
 * paths. Hidden files, and those named like an unfinished upload, are left out. */
GArray *dk_files_find(const char *pattern, GError **error);

/* An empty array of DkFoundFile that frees its paths. */
GArray *dk_found_files_new(void);
