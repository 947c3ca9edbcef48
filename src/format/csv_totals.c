#include "format/csv_totals.h"

#include "row/spelling.h"

static bool is_label(const DkValue *cell)
{
    g_autofree char *text = g_strndup(cell->text, MIN(cell->length, 80));
    return g_utf8_validate(text, -1, NULL) &&
           g_regex_match_simple(
               "^\\s*((grand )?totals?( général| general| rows| records)?|sum|summe|"
               "gesamt(summe|ergebnis)?|totaal|totale|totalt|summa|suma|итого|合計|合计|总计|総計|"
               "\\(?\\d+ (rows?|records?)( affected| selected)?\\)?\\.?)"
               "\\s*(:\\s*[\\d.,]*|\\(\\d+[^)]*\\))?\\s*$",
               text, G_REGEX_CASELESS, 0);
}

bool dk_csv_is_totals_row(const DkValue *cells, size_t width)
{
    bool labelled = false;
    for (const DkValue *cell = cells; cell < cells + width; cell++) {
        DkNumber number;
        if (cell->length == 0)
            continue;
        if (!labelled && !is_label(cell))
            return false;
        if (labelled && !dk_number_read(cell->text, cell->length, '.', &number) &&
            !dk_number_read(cell->text, cell->length, ',', &number))
            return false;
        labelled = true;
    }
    return labelled;
}
