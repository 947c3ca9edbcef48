#include "format/csv_scanner.h"

#include "format/csv_marks.h"
#include "row/spaces.h"

#include <csv.h>

/* The walk over the marks. It is a local copy while a record is read, to stay in a register. */
typedef const uint32_t *Cursor;

/* The position of the next mark. The end of the text is marked, and must not be passed. */
static inline size_t next_mark(Cursor *cursor)
{
    return *(*cursor)++;
}

static inline bool ends_line(char character)
{
    return character == '\n' || character == '\r';
}

void dk_csv_scanner_start(DkCsvScanner *scanner, const char *text, size_t length, bool ends_file,
                          int64_t line, DkArena *arena)
{
    uint32_t *marks =
        (void *)dk_buffer_reserve(&scanner->marks, (length + DK_CSV_SPARE_MARKS) * sizeof *marks);
    size_t count = dk_csv_mark(text, length, scanner->syntax.delimiter, marks);
    marks[count] = (uint32_t)length;
    while (count > 0 && (marks[count - 1] + 1 == length || !ends_line(text[marks[count - 1]])))
        count--;
    *scanner = (DkCsvScanner){scanner->syntax,
                              text,
                              length,
                              ends_file,
                              0,
                              line,
                              arena,
                              scanner->marks,
                              marks,
                              count ? marks[count - 1] : 0};
}

void dk_csv_scanner_clear(DkCsvScanner *scanner)
{
    dk_buffer_clear(&scanner->marks);
}

/* The bytes that a space can start and end with. */
static const bool may_start_space[256] = {
    [' '] = true, ['\t'] = true, [0xC2] = true, [0xE2] = true};
static const bool may_end_space[256] = {[' '] = true, ['\t'] = true, [0xA0] = true, [0xAF] = true};

static inline DkValue trimmed(const char *text, size_t length)
{
    return dk_value_trimmed(dk_bytes(DK_TEXT, text, length));
}

static bool only_spaces(const char *text, size_t start, size_t end)
{
    return trimmed(text + start, end - start).length == 0;
}

static inline DkValue unquoted(const DkCsvScanner *scanner, size_t start, size_t end)
{
    return scanner->syntax.keep_spaces ? dk_bytes(DK_TEXT, scanner->text + start, end - start)
                                       : trimmed(scanner->text + start, end - start);
}

typedef struct {
    DkValue value;
    DkArena *arena;
} Unescaped;

static void keep_field(void *bytes, size_t size, void *context)
{
    Unescaped *field = context;
    field->value = dk_bytes(DK_TEXT, dk_arena_copy(field->arena, bytes, size), size);
}

static DkValue unescape(const char *quoted, size_t length, DkArena *arena)
{
    struct csv_parser parser;
    Unescaped field = {dk_null(), arena};
    csv_init(&parser, CSV_STRICT);
    csv_set_realloc_func(&parser, g_realloc);
    csv_set_free_func(&parser, g_free);
    csv_set_blk_size(&parser, length);
    csv_parse(&parser, quoted, length, keep_field, NULL, &field);
    csv_fini(&parser, keep_field, NULL, &field);
    csv_free(&parser);
    return field.value;
}

typedef struct {
    DkValue value;
    size_t end; /* the delimiter or line end after it, or the end of the text */
    int line_breaks;
    bool badly_quoted;
    bool unclosed;
} Field;

/* Passes over quotes, which are text here, to the mark that ends the field. */
static inline size_t end_of_field(const DkCsvScanner *scanner, Cursor *cursor)
{
    size_t end;
    do
        end = next_mark(cursor);
    while (end < scanner->length && scanner->text[end] == '"');
    return end;
}

/* Reads a field that starts at `start` and has its first quote at `open`. */
static inline Field field_with_quote(const DkCsvScanner *scanner, Cursor *cursor, size_t start,
                                     size_t open)
{
    const char *text = scanner->text;
    Field field = {.end = scanner->length};
    if (!only_spaces(text, start, open)) {
        field.end = end_of_field(scanner, cursor);
        field.value = unquoted(scanner, start, field.end);
        return field;
    }
    bool doubled = false;
    bool has_delimiter = false;
    size_t close;
    for (;;) {
        close = next_mark(cursor);
        if (close == scanner->length) {
            field.unclosed = true;
            return field;
        }
        char following = (char)(close + 1 < scanner->length ? text[close + 1] : 0);
        if (text[close] == '"') {
            if (following != '"')
                break;
            doubled = true;
            next_mark(cursor);
        } else if (text[close] == scanner->syntax.delimiter) {
            has_delimiter = true;
        } else {
            field.line_breaks += text[close] == '\n' || following != '\n';
        }
    }
    field.end = end_of_field(scanner, cursor);
    if (only_spaces(text, close + 1, field.end)) {
        field.value = doubled ? unescape(text + open, close + 1 - open, scanner->arena)
                              : dk_bytes(DK_TEXT, text + open + 1, close - open - 1);
        return field;
    }
    /* Text follows the closing quote. `"Big" Al` is plain text. Past a line break, the "closing"
     * quote is another record's opening one. Anything else has inner quotes that are not doubled.
     */
    field.value = unquoted(scanner, start, field.end);
    field.unclosed = field.line_breaks > 0;
    size_t quotes = 0;
    for (size_t i = close + 1; i < field.end; i++)
        quotes += text[i] == '"';
    field.badly_quoted = has_delimiter || quotes % 2 == 1 || text[field.end - 1] == '"';
    return field;
}

DkCsvOutcome dk_csv_scan(DkCsvScanner *scanner, DkValue *cells, size_t width, DkCsvRecord *record)
{
    const char *text = scanner->text;
    const size_t length = scanner->length;
    const char delimiter = scanner->syntax.delimiter;
    Cursor cursor = scanner->next_mark;
    size_t start = scanner->at;
    if (start >= length)
        return DK_CSV_EXHAUSTED;
    *record = (DkCsvRecord){.line = scanner->line, .start = start};
    int64_t lines = 1;
    size_t count = 0;
    size_t filled_width = 0;
    size_t surplus_start = 0;
    size_t end;
    for (;; start = end + 1) {
        DkValue value;
        end = next_mark(&cursor);
        if (end < length && text[end] == '"') {
            Field field = field_with_quote(scanner, &cursor, start, end);
            if (field.unclosed && (field.end < length || scanner->ends_file))
                return DK_CSV_OPEN_QUOTE;
            value = field.value;
            end = field.end;
            lines += field.line_breaks;
            record->badly_quoted |= field.badly_quoted;
        } else {
            value = unquoted(scanner, start, end);
        }
        if (value.length > 0)
            filled_width = count + 1;
        else if (!scanner->syntax.keep_empty)
            value = dk_null();
        if (count < width)
            cells[count] = value;
        else if (count == width)
            surplus_start = start;
        count++;
        if (end == length || text[end] != delimiter)
            break;
    }
    if (!scanner->ends_file && (end == length || (end + 1 == length && text[end] == '\r')))
        return DK_CSV_EXHAUSTED;
    if (count > width)
        record->surplus = dk_bytes(DK_TEXT, text + surplus_start, end - surplus_start);
    for (size_t i = count; i < width; i++)
        cells[i] = dk_null();
    if (end + 1 < length && text[end] == '\r' && text[end + 1] == '\n')
        end = next_mark(&cursor);
    record->field_count = count;
    record->filled_width = filled_width;
    scanner->at = MIN(end + 1, length);
    scanner->line += lines;
    scanner->next_mark = cursor;
    return DK_CSV_RECORD;
}

/* Reads a regular record that starts at `start`, and returns where the next does; or else 0. It
 * never passes a line end, so it needs no look at the end of the text. */
static inline size_t regular_record(const char *text, char delimiter, bool trims, Cursor *cursor,
                                    size_t start, DkValue *cell, const DkValue *last)
{
    size_t filled = 0;
    size_t end;
    for (;; cell++, start = end + 1) {
        end = next_mark(cursor);
        char mark = text[end];
        size_t length = end - start;
        if (G_UNLIKELY(mark == '"')) {
            size_t close = next_mark(cursor);
            while (text[close] == delimiter)
                close = next_mark(cursor);
            if (length > 0 || text[close] != '"')
                return 0;
            end = next_mark(cursor);
            mark = text[end];
            if (end != close + 1)
                return 0;
            length = close - ++start;
        } else if (G_LIKELY(length > 0) &&
                   G_UNLIKELY(may_start_space[(uint8_t)text[start]] |
                              may_end_space[(uint8_t)text[end - 1]]) &&
                   trims) {
            DkValue value = trimmed(text + start, length);
            start = (size_t)(value.text - text);
            length = value.length;
        }
        filled |= length;
        *cell = G_LIKELY(length) ? dk_bytes(DK_TEXT, text + start, length) : dk_null();
        if (cell == last)
            break;
        if (mark != delimiter)
            return 0;
    }
    if (!ends_line(text[end]) || !filled)
        return 0;
    return (text[end] == '\r' && text[end + 1] == '\n' ? next_mark(cursor) : end) + 1;
}

size_t dk_csv_scan_regular(DkCsvScanner *scanner, size_t limit, DkValue *cells, size_t width,
                           uint32_t *ends, size_t most)
{
    const char *text = scanner->text;
    const DkCsvSyntax syntax = scanner->syntax;
    const size_t last_line_end = scanner->last_line_end;
    Cursor passed = scanner->next_mark;
    size_t at = scanner->at;
    size_t count = 0;
    for (; count < most && at < last_line_end && !syntax.keep_empty; count++, cells += width) {
        Cursor cursor = passed;
        size_t end = regular_record(text, syntax.delimiter, !syntax.keep_spaces, &cursor, at, cells,
                                    cells + width - 1);
        if (end == 0 || end > limit)
            break;
        ends[count] = (uint32_t)end;
        at = end;
        passed = cursor;
    }
    scanner->at = at;
    scanner->next_mark = passed;
    scanner->line += (int64_t)count;
    return count;
}
