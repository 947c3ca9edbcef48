/* All of a workbook that one of its sheets needs. */
#pragma once

#include "format/xlsx/cells.h"
#include "format/xlsx/xml.h"

typedef struct {
    DkFile *file;
    const DkReading *reading;
    bool from_1904;
    char *sheet_name;
    char *sheet_part;
    char *strings_part; /* or NULL */
    char *other_sheets; /* the names of the visible ones, as a list; or NULL */
    /* Where the sheet has just one of Excel's own tables, with a header: */
    bool has_table;
    bool table_has_totals;
    DkCellRange table;
    DkBuffer formats;     /* DkCellFormat for each style */
    DkBuffer strings;     /* the shared ones, end to end */
    DkBuffer string_ends; /* uint32_t */
} DkWorkbook;

/* Between them, these complete a workbook whose first two members are set. */
bool dk_workbook_read(DkWorkbook *book, GError **error);
bool dk_workbook_read_strings(DkWorkbook *book, GError **error);

void dk_workbook_clear(DkWorkbook *book);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkWorkbook, dk_workbook_clear)

/* Gathers the runs of a shared or inline string, without their phonetic guides. */
typedef struct {
    DkBuffer text;
    bool in_guide;
} DkRichText;

void dk_rich_text_start(DkRichText *rich, DkXml *xml, const char *name);
void dk_rich_text_end(DkRichText *rich, DkXml *xml, const char *name);
