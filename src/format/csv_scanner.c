#include "format/csv_scanner.h"

#include "format/csv_marks.h"

#include <csv.h>

/* The walk over the marks. It is a local copy while a record is read, to stay in registers. */
typedef struct {
    const uint64_t *marks;
    size_t word;
    uint64_t bits;
} Cursor;

/* The position of the next mark. The end of the text is marked, and must not be passed. */
static inline size_t next_mark(Cursor *cursor)
{
    while (cursor->bits == 0)
        cursor->bits = cursor->marks[++cursor->word];
    size_t position = cursor->word * 64 + (size_t)__builtin_ctzll(cursor->bits);
    cursor->bits &= cursor->bits - 1;
    return position;
}

void dk_csv_scanner_start(DkCsvScanner *scanner, const char *text, size_t length, bool ends_file,
                          int64_t line, DkArena *arena)
{
    scanner->marks.length = 0;
    uint64_t *marks = dk_buffer_extend(&scanner->marks, (length / 64 + 1) * sizeof *marks);
    dk_csv_mark(text, length, scanner->syntax.delimiter, marks);
    marks[length / 64] |= UINT64_C(1) << length % 64;
    *scanner = (DkCsvScanner){scanner->syntax, text,           length, ends_file, 0, line,
                              arena,           scanner->marks, 0,      marks[0]};
}

void dk_csv_scanner_clear(DkCsvScanner *scanner)
{
    dk_buffer_clear(&scanner->marks);
}

static inline bool is_space(char character)
{
    return character == ' ' || character == '\t';
}

static bool only_spaces(const char *text, size_t start, size_t end)
{
    while (start < end && is_space(text[start]))
        start++;
    return start == end;
}

static inline DkValue unquoted(const DkCsvScanner *scanner, size_t start, size_t end)
{
    const char *text = scanner->text;
    if (!scanner->syntax.keep_spaces) {
        while (start < end && is_space(text[start]))
            start++;
        while (start < end && is_space(text[end - 1]))
            end--;
    }
    return dk_bytes(DK_TEXT, text + start, end - start);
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
    Cursor cursor = {dk_buffer_items(&scanner->marks, uint64_t), scanner->word, scanner->bits};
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
    scanner->word = cursor.word;
    scanner->bits = cursor.bits;
    return DK_CSV_RECORD;
}
