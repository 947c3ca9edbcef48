/* One sheet of an .xlsx workbook as a source. */
#pragma once

#include "format/reading.h"

DkSource *dk_xlsx_open(DkFile *file, const char *name, const DkReading *reading, GError **error);

bool dk_check_cell_range(const char *text, GError **error);
