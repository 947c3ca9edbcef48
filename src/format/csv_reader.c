#include "format/csv_reader.h"

#include "base/log.h"
#include "base/text.h"
#include "format/csv_layout.h"
#include "format/csv_spans.h"
#include "format/csv_totals.h"
#include "format/decode.h"
#include "format/header.h"

#include <inttypes.h>

enum {
    SAMPLE_SIZE = 256 * 1024,
    TAIL_SIZE = 64 * 1024,
    RUN_ROWS = 64,
    LONGEST_CHARACTER = 4,
};

typedef struct {
    DkSource source;
    DkCsvOptions options;
    DkFile *file;
    DkCsvScanner scanner;
    DkCsvPlace first_row;
    DkCsvPlace next;
    int64_t end;         /* of the text */
    int64_t content_end; /* after which there are only blank lines */
    int64_t valid_end;   /* an earlier pass found all before it to be UTF-8 */
    size_t header_field_count;
    size_t padded_field_count;
    DkValue *header; /* as written; NULL where the file has none */
    DkArena header_arena;
    DkCsvSpans spans;
    int64_t next_selected; /* the position of `next`, in a pass that skips */
    size_t usual_size;     /* of the last batch's text */
} Reader;

/* Starts the scanner on up to `size` bytes from the next record. */
static bool load(Reader *reader, size_t size, DkBuffer *input, DkArena *arena, GError **error)
{
    size_t left = (size_t)(reader->end - reader->next.offset);
    size = MIN(size, left);
    input->length = 0;
    char *text = dk_buffer_extend(input, size);
    if (!dk_file_read(reader->file, reader->next.offset, text, size, error))
        return false;
    dk_csv_scanner_start(&reader->scanner, text, size, size == left, reader->next.line, arena);
    return true;
}

static void advance(Reader *reader)
{
    reader->next =
        (DkCsvPlace){reader->next.offset + (int64_t)reader->scanner.at, reader->scanner.line};
}

/* After the scanner found no whole record: makes `size` larger, or says why that cannot help. */
static bool widen(const Reader *reader, DkCsvOutcome outcome, size_t *size, GError **error)
{
    if (outcome == DK_CSV_OPEN_QUOTE) {
        return dk_fail(error,
                       "%s:%" PRId64 ": a quote in this record never closes; close it, or double "
                       "it inside a quoted field",
                       reader->source.name, reader->scanner.line);
    }
    if (*size >= DK_MAX_RECORD_SIZE) {
        return dk_fail(error,
                       "%s:%" PRId64 ": this record is longer than the limit of %d MB, or a quote "
                       "in it never closes",
                       reader->source.name, reader->scanner.line, DK_MAX_RECORD_SIZE >> 20);
    }
    *size = MIN(*size * 4, DK_MAX_RECORD_SIZE);
    return true;
}

static inline bool repeats_header(const Reader *reader, const DkValue *cells, size_t width)
{
    if (!reader->header || width < 2 || cells[1].length != reader->header[1].length ||
        (cells[1].length > 0 && *cells[1].text != *reader->header[1].text))
        return false;
    for (size_t i = 1; i < width; i++) {
        if (!dk_value_equal(&cells[i], &reader->header[i]))
            return false;
    }
    /* Files that were joined end to end keep their byte-order marks. */
    DkValue first = cells[0];
    if (first.length >= 3 && memcmp(first.text, "\xEF\xBB\xBF", 3) == 0)
        first = dk_bytes(DK_TEXT, first.text + 3, first.length - 3);
    return dk_value_equal(&first, &reader->header[0]);
}

/* The last row, where it lacks both fields and a line end, and is not a note in words. */
static bool is_cut(const Reader *reader, const DkCsvRecord *record, const DkValue *cells)
{
    char last = reader->scanner.text[reader->scanner.at - 1];
    return record->field_count < reader->source.schema.count && last != '\n' && last != '\r' &&
           !(record->field_count == 1 && cells->length && memchr(cells->text, ' ', cells->length));
}

static DkFlaw flaw_of(const Reader *reader, const DkCsvRecord *record, const DkValue *cells)
{
    size_t width = reader->source.schema.count;
    bool is_last = reader->next.offset + (int64_t)reader->scanner.at >= reader->content_end;
    if (is_last && !reader->options.keep_totals && dk_csv_is_totals_row(cells, width))
        return DK_FLAW_TOTALS;
    if (is_cut(reader, record, cells))
        return DK_FLAW_CUT;
    if (record->badly_quoted)
        return DK_FLAW_QUOTING;
    bool count_is_usual = record->field_count == width ||
                          record->field_count == reader->header_field_count ||
                          record->field_count == reader->padded_field_count;
    if (!count_is_usual || record->filled_width > width)
        return DK_FLAW_FIELD_COUNT;
    return repeats_header(reader, cells, width) ? DK_FLAW_REPEATED_HEADER : DK_FLAW_NONE;
}

static void apply_nulls(const char *const *nulls, DkValue *cells, size_t width)
{
    for (; *nulls; nulls++) {
        for (size_t i = 0; i < width; i++) {
            if (dk_value_is(&cells[i], *nulls))
                cells[i] = dk_null();
        }
    }
}

static bool is_blank(const Reader *reader, const DkCsvRecord *record, size_t width)
{
    return record->filled_width == 0 && !(reader->options.syntax.keep_empty && width == 1 &&
                                          reader->scanner.text[record->start] == '"');
}

/* Adds a run of regular records that end by `limit`, and says whether there was any. */
static bool scan_regular(Reader *reader, DkBatch *batch, size_t limit)
{
    uint32_t ends[RUN_ROWS];
    size_t width = batch->width;
    size_t most = CLAMP(batch->size_hint / (width * sizeof(DkValue)), 1, RUN_ROWS);
    int64_t line = reader->scanner.line;
    DkValue *cells = (void *)dk_buffer_reserve(&batch->cells, most * width * sizeof *cells);
    size_t count = dk_csv_scan_regular(&reader->scanner, limit, cells, width, ends, most);
    DkRowOrigin *origins = dk_buffer_extend(&batch->origins, count * sizeof *origins);
    int64_t position = batch->first_position + (int64_t)batch->rows;
    for (size_t i = 0; i < count; i++) {
        bool repeats = repeats_header(reader, cells + i * width, width);
        origins[i] = (DkRowOrigin){line++, repeats ? DK_FLAW_REPEATED_HEADER : DK_FLAW_NONE,
                                   (uint32_t)width, .position = position++};
        dk_csv_spans_note(&reader->spans, (DkCsvPlace){reader->next.offset + ends[i], line});
    }
    if (reader->options.nulls)
        apply_nulls(reader->options.nulls, cells, count * width);
    dk_batch_truncate(batch, batch->rows + count);
    return count > 0;
}

static DkCsvOutcome scan_records(Reader *reader, DkBatch *batch)
{
    DkCsvScanner *scanner = &reader->scanner;
    size_t valid = scanner->length;
    if (reader->next.offset + (int64_t)valid > reader->valid_end)
        valid = dk_text_valid_length(scanner->text, scanner->length);
    if (reader->next.offset <= reader->valid_end)
        reader->valid_end = MAX(reader->valid_end, reader->next.offset + (int64_t)valid);
    while (batch->rows == 0 || !dk_batch_is_full(batch)) {
        /* The last row is never taken for regular, since it may hold totals. */
        int64_t before_last = MAX(reader->content_end - reader->next.offset - 1, 0);
        if (scan_regular(reader, batch, MIN(valid, (size_t)before_last)))
            continue;
        DkValue *cells = (void *)dk_buffer_reserve(&batch->cells, batch->width * sizeof *cells);
        DkCsvRecord record;
        DkCsvOutcome outcome = dk_csv_scan(scanner, cells, batch->width, &record);
        if (outcome != DK_CSV_RECORD)
            return outcome;
        if (is_blank(reader, &record, batch->width))
            continue;
        DkFlaw flaw = DK_FLAW_ENCODING;
        if (scanner->at <= valid) {
            flaw = flaw_of(reader, &record, cells);
        } else if (scanner->at - valid < LONGEST_CHARACTER && is_cut(reader, &record, cells)) {
            flaw = DK_FLAW_CUT;
            cells[record.field_count - 1] = dk_null(); /* it ends in part of a character */
        } else {
            valid = scanner->at + dk_text_valid_length(scanner->text + scanner->at,
                                                       scanner->length - scanner->at);
        }
        if (reader->options.nulls)
            apply_nulls(reader->options.nulls, cells, batch->width);
        dk_batch_add(batch, (DkRowOrigin){record.line, flaw, (uint32_t)record.field_count,
                                          .surplus = flaw ? record.surplus : dk_null()});
        dk_csv_spans_note(&reader->spans,
                          (DkCsvPlace){reader->next.offset + (int64_t)scanner->at, scanner->line});
    }
    return DK_CSV_RECORD;
}

static bool scan_selected(Reader *reader, DkBatch *batch, size_t row)
{
    DkRowOrigin *origin = dk_batch_origin(batch, row);
    DkCsvRecord record;
    reader->scanner.line = origin->line;
    do {
        if (dk_csv_scan(&reader->scanner, dk_batch_row(batch, row), batch->width, &record) !=
            DK_CSV_RECORD)
            return false;
    } while (is_blank(reader, &record, batch->width));
    origin->line = record.line;
    origin->field_count = (uint32_t)record.field_count;
    return true;
}

/* Only good rows are ever selected, so none is looked at for flaws. */
static bool fill_selected(Reader *reader, DkBatch *batch, GError **error)
{
    DkSource *source = &reader->source;
    DkCsvScanner *scanner = &reader->scanner;
    if (!dk_csv_spans_gather(&reader->spans, reader->file, source->selection,
                             &reader->next_selected, &reader->next, batch, error))
        return false;
    if (batch->rows > 0)
        dk_csv_scanner_start(scanner, batch->input.data, batch->input.length, true, 0,
                             &batch->arena);
    for (size_t row = 0; row < batch->rows;) {
        uint32_t ends[RUN_ROWS];
        size_t count = dk_csv_scan_regular(scanner, scanner->length, dk_batch_row(batch, row),
                                           batch->width, ends, MIN(batch->rows - row, RUN_ROWS));
        if (count == 0 && !scan_selected(reader, batch, row++))
            return dk_fail(error, "%s changed while it was being read", source->name);
        for (; count > 0; count--)
            dk_batch_origin(batch, row++)->field_count = (uint32_t)batch->width;
    }
    if (reader->options.nulls)
        apply_nulls(reader->options.nulls, dk_batch_row(batch, 0), batch->rows * batch->width);
    return dk_file_check_unchanged(reader->file, error);
}

static bool reader_fill(DkSource *source, DkBatch *batch, GError **error)
{
    Reader *reader = (Reader *)source;
    batch->is_text = true;
    if (dk_csv_spans_cover(&reader->spans, source->selection))
        return fill_selected(reader, batch, error);
    /* Narrow fields fill a batch early, so read about what the last one used. */
    size_t size = MIN(batch->size_hint, reader->usual_size + reader->usual_size / 8 + 4096);
    while (batch->rows == 0) {
        if (reader->next.offset >= reader->end)
            return dk_file_check_unchanged(reader->file, error);
        if (!load(reader, size, &batch->input, &batch->arena, error))
            return false;
        DkCsvOutcome outcome = scan_records(reader, batch);
        if (reader->scanner.at == 0 && !widen(reader, outcome, &size, error))
            return false;
        reader->usual_size = outcome == DK_CSV_RECORD ? reader->scanner.at : size * 4;
        advance(reader);
    }
    return dk_csv_spans_keep(&reader->spans, error);
}

static void reader_rewind(DkSource *source)
{
    Reader *reader = (Reader *)source;
    reader->next = reader->first_row;
    reader->next_selected = 0;
    reader->usual_size = DK_MAX_RECORD_SIZE;
}

static void reader_free(DkSource *source)
{
    Reader *reader = (Reader *)source;
    dk_file_free(reader->file);
    dk_csv_scanner_clear(&reader->scanner);
    dk_arena_clear(&reader->header_arena);
    dk_csv_spans_clear(&reader->spans);
}

static bool read_header(Reader *reader, DkBuffer *input, GError **error)
{
    const char *name = reader->source.name;
    g_autofree DkValue *cells = g_new(DkValue, DK_MAX_COLUMNS);
    DkCsvRecord record;
    for (size_t size = TAIL_SIZE;;) {
        if (!load(reader, size, input, &reader->header_arena, error))
            return false;
        DkCsvOutcome outcome = dk_csv_scan(&reader->scanner, cells, DK_MAX_COLUMNS, &record);
        if (outcome == DK_CSV_RECORD)
            break;
        if (!widen(reader, outcome, &size, error))
            return false;
    }
    if (dk_text_valid_length(input->data, reader->scanner.at) < reader->scanner.at) {
        return dk_fail(error,
                       "%s:%" PRId64 ": the header is not valid text; if this is a CSV file, name "
                       "its character set with --encoding",
                       name, record.line);
    }
    if (record.filled_width > DK_MAX_COLUMNS) {
        return dk_fail(error, "%s:%" PRId64 ": the header has more than the limit of %d columns",
                       name, record.line, DK_MAX_COLUMNS);
    }
    dk_header_add_columns(&reader->source.schema, cells, record.filled_width);
    reader->header = dk_row_copy(cells, record.filled_width, &reader->header_arena);
    reader->header_field_count = record.field_count;
    advance(reader);
    return true;
}

/* Finds where the text ends, before any end-of-file character of DOS, and where its content does.
 */
static bool find_ends(Reader *reader, DkBuffer *input, GError **error)
{
    size_t size = (size_t)MIN(reader->end - reader->next.offset, TAIL_SIZE);
    int64_t offset = reader->end - (int64_t)size;
    char *tail = dk_buffer_reserve(input, size);
    if (!dk_file_read(reader->file, offset, tail, size, error))
        return false;
    size -= size > 0 && tail[size - 1] == '\x1A';
    reader->end = offset + (int64_t)size;
    while (size > 0 && strchr(" \t\r\n\",;|", tail[size - 1]))
        size--;
    reader->content_end = offset + (int64_t)size;
    return true;
}

static bool find_first_row(Reader *reader, GError **error)
{
    const DkCsvOptions *options = &reader->options;
    const char *name = reader->source.name;
    g_auto(DkBuffer) input = {0};
    DkCsvLayout layout;
    if (!find_ends(reader, &input, error) || !load(reader, SAMPLE_SIZE, &input, NULL, error))
        return false;
    int64_t header_line = options->columns && !options->header_line ? 1 : options->header_line;
    if (!dk_csv_find_layout(input.data, input.length, reader->scanner.ends_file,
                            options->syntax.delimiter, header_line, &layout, error))
        return dk_fail_within(error, "%s: ", name);
    reader->scanner.syntax = options->syntax;
    reader->scanner.syntax.delimiter = layout.delimiter;
    reader->next =
        (DkCsvPlace){reader->next.offset + (int64_t)layout.header_start, layout.header_line};
    reader->source.form = dk_csv_layout_describe(&layout, !options->columns);
    if (options->columns) {
        for (const char *const *column = options->columns; *column; column++)
            dk_schema_add(&reader->source.schema, *column, (DkType){.kind = DK_TEXT});
        return true;
    }
    reader->padded_field_count = layout.padded_field_count;
    if (layout.header_looks_like_data && !options->header_line) {
        return dk_fail(error,
                       "%s:%" PRId64 ": this line looks like data, not a header; name the columns "
                       "with --columns, or give the header's line with --header-line",
                       name, layout.header_line);
    }
    if (layout.title_lines > 0) {
        dk_log(DK_LOG_NOTE, "%s: the header is on line %" PRId64 ", below %zu title line%s", name,
               layout.header_line, layout.title_lines, dk_plural((int64_t)layout.title_lines));
    }
    return read_header(reader, &input, error);
}

DkSource *dk_csv_open(DkFile *file, const char *name, const DkCsvOptions *options, GError **error)
{
    static const DkSourceMethods methods = {reader_fill, reader_rewind, reader_free};
    Reader *reader = g_new0(Reader, 1);
    g_autoptr(DkSource) source = &reader->source;
    source->methods = &methods;
    source->name = g_strdup(name);
    source->untyped = true;
    reader->options = *options;
    reader->scanner.syntax.delimiter = ',';
    reader->next.line = 1;
    reader->file = dk_text_decode(file, options->encoding, &reader->next.offset, error);
    if (!reader->file)
        return NULL;
    source->size = reader->end = dk_file_size(reader->file);
    if (!find_first_row(reader, error))
        return NULL;
    reader->first_row = reader->spans.end = reader->next;
    reader->valid_end = reader->next.offset;
    reader_rewind(source);
    return g_steal_pointer(&source);
}
