#include "format/xlsx/sheet.h"

#include "format/xlsx/stream.h"
#include "row/number.h"
#include "row/reason.h"
#include "row/spaces.h"

/* The row in hand. */
typedef struct {
    DkSheet *sheet;
    const DkWorkbook *book;
    DkBuffer cells; /* DkValue */
    DkArena arena;
    size_t filled;
    size_t size;
    int64_t unsaved_column; /* of a formula that has no result, or 0 */
} Row;

/* NULL where there is none of that number. */
static DkValue shared_string(const DkWorkbook *book, DkValue number)
{
    const uint32_t *ends = dk_buffer_items(&book->string_ends, uint32_t);
    int64_t index;
    if (!dk_integer_read_plain(number.text, number.length, &index) ||
        (size_t)index >= dk_buffer_count(&book->string_ends, uint32_t))
        return dk_null();
    uint32_t start = index ? ends[index - 1] : 0;
    return start == ends[index]
               ? dk_string("")
               : dk_bytes(DK_TEXT, book->strings.data + start, ends[index] - start);
}

static DkValue value_of(Row *row, const DkStoredCell *cell, const char *stored)
{
    const DkWorkbook *book = row->book;
    if (cell->stored_as == DK_STORED_BOOLEAN)
        return dk_string(*stored == '1' || *stored == 't' ? "true" : "false");
    DkValue value = dk_bytes(DK_TEXT, stored, cell->length);
    if (cell->stored_as == DK_STORED_STRING_NUMBER) {
        value = shared_string(book, value);
    } else {
        char *text = dk_arena_copy(&row->arena, stored, cell->length);
        value = dk_bytes(DK_TEXT, text, dk_xlsx_unescape(text, cell->length));
    }
    if (cell->stored_as != DK_STORED_NUMBER)
        return book->reading->csv.syntax.keep_spaces ? value : dk_value_trimmed(value);
    bool has_style = cell->style < dk_buffer_count(&book->formats, DkCellFormat);
    return dk_xlsx_number(value,
                          has_style ? dk_buffer_items(&book->formats, DkCellFormat)[cell->style]
                                    : (DkCellFormat){0},
                          book->from_1904, &row->arena);
}

static bool add_cell(Row *row, const DkStoredCell *cell, const char *stored, GError **error)
{
    DkValue value = value_of(row, cell, stored);
    if (value.kind == DK_NULL)
        return dk_fail(error, "it is damaged: the text of %s is missing",
                       dk_cell_name((DkCellPlace){cell->column, cell->row}).text);
    if (value.length > 0) {
        while (dk_buffer_count(&row->cells, DkValue) < cell->column)
            *dk_buffer_push(&row->cells, DkValue) = dk_null();
        dk_buffer_items(&row->cells, DkValue)[cell->column - 1] = value;
        row->filled++;
    }
    row->size += MAX(value.length, cell->length);
    return row->size <= DK_MAX_RECORD_SIZE ||
           dk_fail(error, "row %u is longer than the limit of %d MB", cell->row,
                   DK_MAX_RECORD_SIZE >> 20);
}

static DkValue unsaved_reason(Row *row, int64_t line)
{
    g_autofree char *message = g_strdup_printf(
        "the formula in %s has no saved result; open the workbook in a spreadsheet and save it",
        dk_cell_name((DkCellPlace){row->unsaved_column, line}).text);
    return dk_reason_pack(&(DkReason){"malformed", NULL, message}, &row->arena);
}

static bool add_row(Row *row, int64_t line, GError **error)
{
    DkSheet *sheet = row->sheet;
    DkRecords *records = &sheet->records;
    DkRowOrigin origin = {.line = line};
    if (row->filled > 1)
        sheet->notes_from = 0;
    else if (!sheet->notes_from && line > records->last_line + 1)
        sheet->notes_from = line;
    if (!sheet->notes_from)
        sheet->last_of_body = line;
    if (row->unsaved_column) {
        origin.flaw = DK_FLAW_REFUSED;
        origin.surplus = unsaved_reason(row, line);
    }
    /* One long shared string, in every cell, makes much of a small file. */
    return dk_records_add(records, dk_buffer_items(&row->cells, DkValue),
                          dk_buffer_count(&row->cells, DkValue), &origin, error) &&
           dk_reading_check_size(row->book->reading, dk_file_size(row->book->file),
                                 records->source.size, error);
}

static bool end_row(Row *row, int64_t line, GError **error)
{
    bool done = (row->filled == 0 && !row->unsaved_column) || add_row(row, line, error);
    row->cells.length = row->filled = row->size = 0;
    row->unsaved_column = 0;
    dk_arena_reset(&row->arena);
    return done;
}

static bool take_cells(Row *row, const DkBuffer *cells, GError **error)
{
    DkStoredCell cell;
    for (size_t at = 0; at < cells->length; at += sizeof cell + cell.length) {
        memcpy(&cell, cells->data + at, sizeof cell);
        if (cell.stored_as == DK_STORED_NO_RESULT)
            row->unsaved_column = cell.column;
        else if (cell.stored_as == DK_STORED_ROW_END
                     ? !end_row(row, cell.row, error)
                     : !add_cell(row, &cell, cells->data + at + sizeof cell, error))
            return false;
    }
    return true;
}

bool dk_sheet_parse(DkSheet *sheet, DkWorkbook *book, const DkCellRange *range, GError **error)
{
    Row row = {.sheet = sheet, .book = book};
    DkCellStream *stream = dk_cell_stream_start(book, range);
    bool done = dk_workbook_read_strings(book, error);
    for (const DkBuffer *cells; done && (cells = dk_cell_stream_next(stream));)
        done = take_cells(&row, cells, error);
    dk_buffer_clear(&row.cells);
    dk_arena_clear(&row.arena);
    return dk_cell_stream_finish(stream, done ? error : NULL) && done;
}
