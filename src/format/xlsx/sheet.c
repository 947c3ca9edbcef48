#include "format/xlsx/sheet.h"

#include "row/number.h"
#include "row/reason.h"
#include "row/spaces.h"

typedef enum {
    NUMBER,
    SHARED_STRING,
    OWN_TEXT,
    BOOLEAN,
} CellType;

typedef struct {
    DkXml xml;
    DkSheet *sheet;
    const DkWorkbook *book;
    const DkCellRange *range;
    /* Of the row: */
    DkBuffer cells; /* DkValue */
    DkArena arena;
    size_t filled;
    size_t size;
    int64_t unsaved_column; /* of a formula that has no result, or 0 */
    /* Of the cell: */
    DkCellPlace place;
    CellType type;
    int64_t style;
    DkRichText content;
    bool has_formula;
    bool has_value;
} Parser;

static void refuse(Parser *parser, const char *fault)
{
    dk_fail(&parser->xml.failure, "it is damaged: at %s, %s", dk_cell_name(parser->place).text,
            fault);
}

static void start_row(Parser *parser)
{
    int64_t number = dk_xml_number(&parser->xml, "r");
    if (number >= 0 && (number < parser->place.row || number == 0 || number > INT32_MAX))
        refuse(parser, "the rows are out of order");
    else
        parser->place = (DkCellPlace){0, number < 0 ? parser->place.row + 1 : number};
    parser->xml.has_enough = parser->place.row > parser->range->last.row;
}

static CellType type_named(DkValue name)
{
    if (name.length == 0 || (name.length == 1 && name.text[0] == 'n'))
        return NUMBER;
    if (name.length == 1 && (name.text[0] == 's' || name.text[0] == 'b'))
        return name.text[0] == 's' ? SHARED_STRING : BOOLEAN;
    return OWN_TEXT; /* inline, a formula's, an error such as #N/A, or an ISO date */
}

static void start_cell(Parser *parser)
{
    DkValue reference = dk_xml_attribute(&parser->xml, "r");
    DkCellPlace place = {parser->place.column + 1, 0};
    if ((reference.length && !dk_cell_place_read(reference.text, reference.length, &place)) ||
        place.column == 0 || place.column > DK_XLSX_COLUMNS || parser->place.row == 0) {
        refuse(parser, "the next cell has no valid place");
        return;
    }
    parser->place.column = place.column;
    parser->type = type_named(dk_xml_attribute(&parser->xml, "t"));
    parser->style = dk_xml_number(&parser->xml, "s");
    parser->content.text.length = 0;
    parser->has_formula = parser->has_value = false;
}

static void on_start(DkXml *xml, const char *name)
{
    Parser *parser = (Parser *)xml;
    char letter = (char)(name[1] ? '\0' : name[0]);
    if (letter == 'c') {
        start_cell(parser);
    } else if (letter == 'v') {
        parser->has_value = true;
        parser->content.text.length = 0;
        xml->text = &parser->content.text;
    } else if (letter == 'f') {
        parser->has_formula = true;
    } else if (g_str_equal(name, "row")) {
        start_row(parser);
    } else if (g_str_equal(name, "is")) {
        parser->has_value = true;
        parser->content.text.length = 0;
    } else {
        dk_rich_text_start(&parser->content, xml, name);
    }
}

static DkValue shared_string(Parser *parser, DkValue number)
{
    const DkWorkbook *book = parser->book;
    const uint32_t *ends = dk_buffer_items(&book->string_ends, uint32_t);
    int64_t index;
    if (!dk_integer_read_plain(number.text, number.length, &index) ||
        (size_t)index >= dk_buffer_count(&book->string_ends, uint32_t)) {
        refuse(parser, "the cell's text is missing");
        return dk_string("");
    }
    uint32_t start = index ? ends[index - 1] : 0;
    return start == ends[index]
               ? dk_string("")
               : dk_bytes(DK_TEXT, book->strings.data + start, ends[index] - start);
}

static DkValue value_of_cell(Parser *parser)
{
    const DkWorkbook *book = parser->book;
    DkBuffer *content = &parser->content.text;
    if (parser->type == OWN_TEXT)
        content->length = dk_xlsx_unescape(content->data, content->length);
    DkValue value = dk_bytes(DK_TEXT, content->data, content->length);
    if (parser->type == SHARED_STRING)
        value = shared_string(parser, value);
    else if (parser->type == BOOLEAN)
        value = dk_string(value.text[0] == '1' || value.text[0] == 't' ? "true" : "false");
    else
        value.text = dk_arena_copy(&parser->arena, value.text, value.length);
    if (parser->type == NUMBER) {
        bool has_style = (size_t)parser->style < dk_buffer_count(&book->formats, DkCellFormat);
        DkCellFormat format = has_style
                                  ? dk_buffer_items(&book->formats, DkCellFormat)[parser->style]
                                  : (DkCellFormat){0};
        return dk_xlsx_number(value, format, book->from_1904, &parser->arena);
    }
    return book->reading->csv.syntax.keep_spaces ? value : dk_value_trimmed(value);
}

static void end_cell(Parser *parser)
{
    const DkCellRange *range = parser->range;
    DkCellPlace place = parser->place;
    if (place.row < range->first.row || place.column < MAX(range->first.column, 1) ||
        place.column > range->last.column)
        return;
    if (parser->content.text.length == 0) {
        if (parser->has_formula && !(parser->has_value && parser->type == OWN_TEXT))
            parser->unsaved_column = place.column;
        return;
    }
    DkValue value = value_of_cell(parser);
    if (value.length == 0)
        return;
    while (dk_buffer_count(&parser->cells, DkValue) < (size_t)place.column)
        *dk_buffer_push(&parser->cells, DkValue) = dk_null();
    dk_buffer_items(&parser->cells, DkValue)[place.column - 1] = value;
    parser->filled++;
    parser->size += value.length;
    if (parser->size > DK_MAX_RECORD_SIZE && !parser->xml.failure)
        dk_fail(&parser->xml.failure, "row %" G_GINT64_FORMAT " is longer than the limit of %d MB",
                place.row, DK_MAX_RECORD_SIZE >> 20);
}

static DkValue unsaved_reason(Parser *parser)
{
    g_autofree char *message = g_strdup_printf(
        "the formula in %s has no saved result; open the workbook in a spreadsheet and save it",
        dk_cell_name((DkCellPlace){parser->unsaved_column, parser->place.row}).text);
    return dk_reason_pack(&(DkReason){"malformed", NULL, message}, &parser->arena);
}

static void end_row(Parser *parser)
{
    DkSheet *sheet = parser->sheet;
    DkRecords *records = &sheet->records;
    DkRowOrigin origin = {.line = parser->place.row};
    if (parser->filled == 0 && !parser->unsaved_column)
        return;
    if (parser->filled > 1)
        sheet->notes_from = 0;
    else if (!sheet->notes_from && origin.line > records->last_line + 1)
        sheet->notes_from = origin.line;
    if (!sheet->notes_from)
        sheet->last_of_body = origin.line;
    if (parser->unsaved_column) {
        origin.flaw = DK_FLAW_REFUSED;
        origin.surplus = unsaved_reason(parser);
    }
    /* One long shared string, in every cell, makes much of a small file. */
    if (dk_records_add(records, dk_buffer_items(&parser->cells, DkValue),
                       dk_buffer_count(&parser->cells, DkValue), &origin, &parser->xml.failure))
        dk_reading_check_size(parser->book->reading, dk_file_size(parser->book->file),
                              records->source.size, &parser->xml.failure);
    parser->cells.length = parser->filled = parser->size = 0;
    parser->unsaved_column = 0;
    dk_arena_reset(&parser->arena);
}

static void on_end(DkXml *xml, const char *name)
{
    Parser *parser = (Parser *)xml;
    dk_rich_text_end(&parser->content, xml, name);
    if (name[1] == '\0') {
        if (name[0] == 'c')
            end_cell(parser);
    } else if (g_str_equal(name, "row")) {
        end_row(parser);
    } else {
        xml->has_enough = g_str_equal(name, "sheetData");
    }
}

bool dk_sheet_parse(DkSheet *sheet, const DkWorkbook *book, const DkCellRange *range,
                    GError **error)
{
    Parser parser = {{.start = on_start, .end = on_end}, sheet, book, .range = range};
    bool done = dk_xml_parse(&parser.xml, book->file, book->sheet_part, book->reading, error);
    dk_buffer_clear(&parser.cells);
    dk_arena_clear(&parser.arena);
    dk_buffer_clear(&parser.content.text);
    return done;
}
