/* JSON and JSON Lines as a source, from one file or from the pages of a reply. */
#pragma once

#include "format/reading.h"

typedef struct DkJsonReader DkJsonReader;

/* `reading` must outlast it. */
DkJsonReader *dk_json_reader_new(const char *name, const DkReading *reading);
void dk_json_reader_free(DkJsonReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkJsonReader, dk_json_reader_free)

/* Adds the rows of a file, and takes it over. One that is not `by_lines` is still read so where its
 * first line is a whole value. `part` names it among several, or is NULL. */
bool dk_json_reader_add(DkJsonReader *reader, DkFile *file, const char *part, bool by_lines,
                        GError **error);

/* Of the last file: how many rows it had, and the value at a path outside them, or NULL. */
int64_t dk_json_reader_row_count(const DkJsonReader *reader);
const char *dk_json_reader_value(const DkJsonReader *reader, const char *path);

/* The source of all the rows. With no row, it has only the columns that the options name. */
DkSource *dk_json_reader_finish(DkJsonReader *reader, GError **error);
