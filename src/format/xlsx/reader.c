/* Finds the table among a sheet's rows: its header, its columns, and the totals and notes below. */
#include "format/xlsx/reader.h"

#include "base/log.h"
#include "format/csv_layout.h"
#include "format/csv_totals.h"
#include "format/csv_writer.h"
#include "format/header.h"
#include "format/xlsx/sheet.h"
#include "row/reason.h"

#include <inttypes.h>

enum {
    SAMPLE_ROWS = 100,
    SAMPLE_CELL_SIZE = 100,
    NARROWEST_WITH_NOTES = 3, /* in a narrower table, a row may well have just one value */
};

typedef struct {
    DkSheet sheet;
    DkReading reading;
} Reader;

bool dk_check_cell_range(const char *text, GError **error)
{
    DkCellRange range;
    return dk_cell_range_read(text, &range) ||
           dk_usage(error, "\"%s\" is not a range of cells such as A5:F90, A5:F or B3", text);
}

static bool repeats_header(const DkSchema *schema, const DkValue *cells)
{
    for (size_t i = 0; i < schema->count; i++) {
        if (!dk_value_is(&cells[i], schema->columns[i].name))
            return false;
    }
    return schema->count > 1;
}

static void review(const DkRecords *records, DkBatch *batch, size_t row)
{
    const Reader *reader = (const Reader *)records;
    const DkSheet *sheet = &reader->sheet;
    DkRowOrigin *origin = dk_batch_origin(batch, row);
    DkValue *cells = dk_batch_row(batch, row);
    const DkCsvOptions *csv = &reader->reading.csv;
    size_t filled = 0;
    for (size_t i = 0; origin->line >= sheet->last_of_body && i < batch->width; i++)
        filled += cells[i].kind != DK_NULL;
    for (size_t i = 0; (csv->nulls || csv->syntax.keep_empty) && i < batch->width; i++)
        cells[i] = dk_reading_text(&reader->reading, cells[i]);
    if (!csv->columns && repeats_header(&records->source.schema, cells)) {
        origin->flaw = DK_FLAW_REPEATED_HEADER;
    } else if (origin->line >= sheet->last_of_body && !csv->keep_totals &&
               (origin->line == sheet->totals_row || dk_csv_is_totals_row(cells, batch->width))) {
        origin->flaw = DK_FLAW_TOTALS;
    } else if (sheet->notes_from && origin->line >= sheet->notes_from &&
               filled * 2 <= batch->width) {
        origin->flaw = DK_FLAW_REFUSED;
        origin->surplus = dk_reason_pack(
            &(DkReason){
                "malformed", NULL,
                "the row looks like a note below the table; --range says which rows to read"},
            &batch->arena);
    }
}

static void forget_columns(DkRecords *records)
{
    dk_schema_clear(&records->source.schema);
    dk_indexes_clear(&records->picks);
}

/* Makes nameless columns of the cells that have a value on `line` or later. */
static bool pick_filled(DkRecords *records, int64_t line, GError **error)
{
    forget_columns(records);
    for (size_t cell = 0; cell < dk_buffer_count(&records->last_filled, int64_t); cell++) {
        if (dk_records_last_filled(records, cell) >= MAX(line, 1))
            dk_records_add_column(records, "", cell);
    }
    return records->picks.count <= DK_MAX_COLUMNS ||
           dk_fail(error, "it has more than the limit of %d columns", DK_MAX_COLUMNS);
}

/* The first rows are written as CSV, so that one rule finds the header in both formats. */
static bool find_header(DkRecords *records, int64_t *line, bool *looks_like_data, GError **error)
{
    g_auto(DkBatch) batch = {.size_hint = 1};
    g_auto(DkBuffer) text = {0};
    int64_t lines[SAMPLE_ROWS] = {0};
    size_t starts[SAMPLE_ROWS];
    size_t count = 0;
    for (; count < SAMPLE_ROWS; count++) {
        if (!dk_source_next(&records->source, &batch, error))
            return false;
        if (batch.rows == 0)
            break;
        DkValue *cells = dk_batch_row(&batch, 0);
        lines[count] = dk_batch_origin(&batch, 0)->line;
        if (count > 0 && lines[count] > lines[count - 1] + 1)
            dk_buffer_append_byte(&text, '\n');
        starts[count] = text.length;
        for (size_t i = 0; i < batch.width; i++) {
            cells[i].length = MIN(cells[i].length, SAMPLE_CELL_SIZE);
            cells[i].kind = cells[i].length ? DK_TEXT : DK_NULL;
        }
        dk_csv_append_row(&text, cells, batch.width);
    }
    DkCsvLayout layout;
    if (!dk_csv_find_layout(text.data, text.length, true, ',', 0, &layout, error))
        return false;
    for (size_t i = 0; i < count && starts[i] <= layout.header_start; i++)
        *line = lines[i];
    *looks_like_data = layout.header_looks_like_data;
    return true;
}

static bool name_by_option(DkRecords *records, const DkCellRange *range, const char *const *names,
                           GError **error)
{
    size_t first = range->first.column ? (size_t)range->first.column - 1 : 0;
    size_t end =
        records->picks.count ? (size_t)records->picks.items[records->picks.count - 1] + 1 : 0;
    size_t count = g_strv_length((char **)names);
    /* A table may stand clear of the sheet's edge. */
    if (!range->first.column && end > count)
        first = (size_t)records->picks.items[0];
    if (end > first + count)
        return dk_fail(error, "it has %zu columns, and --columns names %zu", end - first, count);
    forget_columns(records);
    for (size_t i = 0; i < count; i++)
        dk_records_add_column(records, names[i], first + i);
    return true;
}

static bool name_by_header(DkRecords *records, int64_t line, bool is_a_guess, GError **error)
{
    g_auto(DkBatch) batch = {.size_hint = 1};
    if (!dk_source_next(&records->source, &batch, error))
        return false;
    if (batch.rows == 0 || dk_batch_origin(&batch, 0)->line != line)
        return dk_fail(error, "row %" PRId64 " is empty, so it is no header", line);
    const DkValue *names = dk_batch_row(&batch, 0);
    size_t nameless = 0;
    for (size_t i = 0; i < batch.width; i++)
        nameless += names[i].kind == DK_NULL;
    if (is_a_guess && nameless * 2 > batch.width)
        return dk_fail(error,
                       "most columns have no name in row %" PRId64
                       "; say where the table is with --header-line or --range",
                       line);
    dk_schema_clear(&records->source.schema);
    dk_header_add_columns(&records->source.schema, names, batch.width);
    return dk_records_drop_before(records, line + 1, error);
}

static void place_footer(DkSheet *sheet, const DkWorkbook *book, const DkCellRange *range,
                         bool is_table, int64_t header)
{
    if (is_table) {
        sheet->last_of_body = MIN(sheet->last_of_body, book->table.last.row);
        sheet->notes_from = book->table.last.row + 1;
        sheet->totals_row = book->table_has_totals ? book->table.last.row : 0;
    } else if (range->last.row < INT64_MAX || sheet->last_of_body <= header ||
               sheet->records.picks.count < NARROWEST_WITH_NOTES) {
        sheet->notes_from = 0;
        sheet->last_of_body = sheet->records.last_line;
    }
    sheet->records.review = review;
}

static bool find_table(DkSheet *sheet, const DkWorkbook *book, const DkCellRange *range,
                       GError **error)
{
    DkRecords *records = &sheet->records;
    const DkCsvOptions *csv = &book->reading->csv;
    int64_t line = csv->header_line ? csv->header_line : range->first.row;
    bool is_table = book->has_table && (line ? line == book->table.first.row : !csv->columns) &&
                    range->last.row == INT64_MAX;
    bool is_a_guess = !line && !is_table && !csv->columns;
    bool looks_like_data = false;
    line = is_table ? book->table.first.row : line;
    if (!pick_filled(records, line, error))
        return false;
    if (records->picks.count == 0 && !csv->columns)
        return dk_fail(error, "it is empty%s", line || book->reading->range ? " there" : "");
    if (is_a_guess && !find_header(records, &line, &looks_like_data, error))
        return false;
    if (looks_like_data)
        return dk_fail(error,
                       "row %" PRId64 " looks like data, not a header; name the columns with "
                       "--columns, or give the header's row with --header-line",
                       line);
    if (!pick_filled(records, line, error) || !dk_records_drop_before(records, line, error) ||
        !(csv->columns ? name_by_option(records, range, csv->columns, error)
                       : name_by_header(records, line, is_a_guess, error)))
        return false;
    if (is_a_guess && line > 1)
        dk_log(DK_LOG_NOTE, "%s: the header is in row %" PRId64, records->source.name, line);
    place_footer(sheet, book, range, is_table, line);
    records->source.form =
        g_strdup_printf("Excel sheet \"%s\", %s in row %" PRId64, book->sheet_name,
                        csv->columns ? "first values" : "header", MAX(line, 1));
    return true;
}

/* A first sheet of one column may well be a cover. */
static bool announce_sheet(const DkRecords *records, const DkWorkbook *book, GError **error)
{
    bool is_narrow = records->picks.count == 1;
    if (is_narrow && dk_records_is_empty(records))
        return dk_fail(error, "it holds no table");
    dk_log(is_narrow ? DK_LOG_WARNING : DK_LOG_NOTE,
           "%s: reading the sheet \"%s\"; --sheet can name %s", records->source.name,
           book->sheet_name, book->other_sheets);
    return true;
}

DkSource *dk_xlsx_open(DkFile *file, const char *name, const DkReading *reading, GError **error)
{
    g_auto(DkWorkbook) book = {.file = file, .reading = reading};
    if (!dk_workbook_read(&book, error)) {
        dk_fail_within(error, "%s: ", name);
        return NULL;
    }
    DkCellRange range = {.last = {INT64_MAX, INT64_MAX}};
    if (reading->range)
        dk_cell_range_read(reading->range, &range);
    Reader *reader = (Reader *)dk_records_new(sizeof *reader, name, reading->memory);
    g_autoptr(DkSource) source = &reader->sheet.records.source;
    reader->reading = *reading;
    bool is_a_guess = book.other_sheets && !reading->sheet;
    if (dk_sheet_parse(&reader->sheet, &book, &range, error) &&
        find_table(&reader->sheet, &book, &range, error) &&
        (!is_a_guess || announce_sheet(&reader->sheet.records, &book, error)) &&
        dk_file_check_unchanged(file, error))
        return g_steal_pointer(&source);
    if (is_a_guess)
        dk_error_append(error, "; --sheet can name %s", book.other_sheets);
    dk_fail_within(error, "%s, sheet \"%s\": ", name, book.sheet_name);
    return NULL;
}
