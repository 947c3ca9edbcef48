/* The file in which people correct rejected rows. It must come back from a spreadsheet unharmed. */
#pragma once

#include "job/errors/rows.h"
#include "row/source.h"

#define DK_SURPLUS_COLUMN "_surplus"

/* Adds the columns of a row's source that `columns` lacks. `origin` may be NULL. */
void dk_sheet_add_columns(DkSchema *columns, const DkPastStep *origin, const DkJson *data);

/* Writes the rows, which must be of one table, to `path`. */
bool dk_sheet_write(DkStep *step, const DkErrorSelection *selection, const char *path,
                    GError **error);

typedef struct {
    int64_t line;
    DkValue *cells;
    bool is_found; /* in the error table */
} DkCorrection;

/* Start it zeroed. */
typedef struct {
    char *name;
    DkSchema columns;        /* as the source had them; the id and the notes have empty names */
    GHashTable *corrections; /* DkCorrection, by the error row's id */
    DkArena arena;
} DkSheet;

bool dk_sheet_read(DkSheet *sheet, DkStep *step, const char *path, GError **error);
void dk_sheet_clear(DkSheet *sheet);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkSheet, dk_sheet_clear)

typedef enum {
    DK_CELL_KEPT,    /* as it was rejected */
    DK_CELL_EDITED,  /* as text, so it is written as its source would write it */
    DK_CELL_RETYPED, /* perhaps as a spreadsheet writes what was typed */
} DkCellHistory;

/* Turns a cell of the file into the value that is meant for `row`. `original` may be NULL. */
DkCellHistory dk_sheet_interpret(DkValue *cell, const char *original, const DkErrorRow *row);
