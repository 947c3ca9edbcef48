#include "format/csv_layout.h"

#include "row/spelling.h"

enum {
    SAMPLE_RECORDS = 100,
    SAMPLE_CELLS = 64,
    MOST_TITLE_LINES = 30,
};

/* What matters here of a record that is not blank. */
typedef struct {
    DkCsvRecord record;
    size_t filled;    /* cells, of the first SAMPLE_CELLS */
    size_t margin;    /* empty cells before the first of those */
    bool after_blank; /* a blank line comes before it */
    bool has_data;    /* a number or a date, other than a year that could head a column */
    bool starts_as_data;
    bool has_prose; /* a cell of several words */
} Line;

typedef struct {
    Line lines[SAMPLE_RECORDS];
    size_t count;
    size_t header;
    size_t matches; /* records as wide as the header */
    DkCsvLayout layout;
} Sample;

static bool is_data(const DkValue *cell)
{
    DkNumber number;
    DkMoment moment;
    return dk_number_read(cell->text, cell->length, '.', &number) ||
           dk_number_read(cell->text, cell->length, ',', &number) ||
           dk_moment_read(cell->text, cell->length, DK_ORDER_DAY_FIRST, &moment) ||
           dk_moment_read(cell->text, cell->length, DK_ORDER_MONTH_FIRST, &moment);
}

static void describe_cells(Line *line, const DkValue *cells)
{
    for (size_t i = 0; i < SAMPLE_CELLS; i++) {
        const DkValue *cell = &cells[i];
        if (cell->kind == DK_NULL)
            continue;
        bool data = is_data(cell);
        bool is_year = cell->length == 4 &&
                       (memcmp(cell->text, "19", 2) == 0 || memcmp(cell->text, "20", 2) == 0);
        line->margin = line->filled++ ? line->margin : i;
        line->has_data |= data && !(is_year && i > 0);
        line->starts_as_data |= data && i == 0;
        line->has_prose |= memchr(cell->text, ' ', cell->length) != NULL;
    }
}

static void take_sample(Sample *sample, DkCsvScanner *scanner, int64_t first_line)
{
    DkValue cells[SAMPLE_CELLS];
    Line line = {0};
    while (sample->count < SAMPLE_RECORDS) {
        DkCsvOutcome outcome = dk_csv_scan(scanner, cells, SAMPLE_CELLS, &line.record);
        if (outcome != DK_CSV_RECORD) {
            /* A first record that cannot be read is still the header: the reader says why. */
            if (sample->count == 0 && scanner->at < scanner->length)
                sample->lines[sample->count++].record = line.record;
            return;
        }
        if (line.record.line < first_line)
            continue;
        if (line.record.filled_width == 0) {
            line.after_blank = true;
            continue;
        }
        describe_cells(&line, cells);
        sample->lines[sample->count++] = line;
        line = (Line){0};
    }
}

static size_t count_with_fields(const Sample *sample, size_t first, size_t field_count)
{
    size_t count = 0;
    for (size_t i = first; i < sample->count; i++) {
        const DkCsvRecord *record = &sample->lines[i].record;
        count += record->field_count == field_count && !record->badly_quoted;
    }
    return count;
}

static bool is_title(const Sample *sample, size_t index, size_t header)
{
    const Line *line = &sample->lines[index];
    const Line *names = &sample->lines[header];
    /* Once the file has begun with a title, it is enough that the next are narrower. */
    bool is_subtitle = index > 0 && header + 1 < sample->count && names[1].has_data;
    if (line->filled < names->filled)
        return line->filled * 2 <= names->filled || names->after_blank || is_subtitle;
    /* As wide as the table: only a gap, and data right under the names, tell it from a header. */
    bool has_gaps = names->filled < MIN(names->record.filled_width, SAMPLE_CELLS);
    return (line->has_prose || line->has_data) && names->after_blank && !has_gaps &&
           header + 1 < sample->count && names[1].has_data && !names[1].after_blank;
}

static bool could_be_header(const Sample *sample, size_t index, bool may_have_gaps)
{
    const Line *line = &sample->lines[index];
    size_t width = line->record.filled_width;
    size_t span = MIN(width, SAMPLE_CELLS) - line->margin;
    if (line->has_data || line->filled < span - (may_have_gaps ? (span + 1) / 4 : 0))
        return false;
    size_t fitting = 0;
    for (size_t i = index + 1; i < sample->count; i++) {
        const DkCsvRecord *record = &sample->lines[i].record;
        fitting += record->field_count >= width && record->filled_width <= width;
    }
    for (size_t i = 0; i < index; i++) {
        if (!is_title(sample, i, index))
            return false;
    }
    return fitting * 2 >= sample->count - index - 1;
}

static size_t find_header(const Sample *sample, bool may_have_gaps)
{
    for (size_t i = 1; i < MIN(sample->count, MOST_TITLE_LINES); i++) {
        if (could_be_header(sample, i, may_have_gaps))
            return i;
    }
    return 0;
}

static void lay_out(Sample *sample, char delimiter, bool header_is_first)
{
    if (!header_is_first)
        sample->header = find_header(sample, false);
    if (!header_is_first && sample->header == 0)
        sample->header = find_header(sample, true);
    const Line *header = &sample->lines[sample->header];
    sample->layout =
        (DkCsvLayout){delimiter,      header->record.start,       header->record.line,
                      sample->header, header->record.field_count, header->starts_as_data};
    sample->matches = count_with_fields(sample, sample->header, header->record.field_count);
    size_t rows = sample->count - sample->header - 1;
    size_t padded = rows ? header[1].record.field_count : 0;
    if (padded <= header->record.field_count ||
        count_with_fields(sample, sample->header + 1, padded) < rows)
        return;
    for (size_t i = 1; i <= rows; i++) {
        if (header[i].record.filled_width > header->record.field_count)
            return;
    }
    sample->layout.padded_field_count = padded;
    sample->matches += rows;
}

/* Positive where `one` is the better reading, and 0 where nothing tells them apart. */
static long compare_samples(const Sample *one, const Sample *other)
{
    long one_width = (long)one->lines[one->header].record.field_count;
    long other_width = (long)other->lines[other->header].record.field_count;
    if ((one_width > 1) != (other_width > 1))
        return one_width - other_width;
    if (one->matches != other->matches)
        return (long)one->matches - (long)other->matches;
    if (one->header != other->header)
        return (long)other->header - (long)one->header;
    return one_width > 1 ? one_width - other_width : -1;
}

bool dk_csv_find_layout(const char *text, size_t length, bool ends_file, char delimiter,
                        int64_t header_line, DkCsvLayout *layout, GError **error)
{
    /* Excel's own way to name the delimiter. */
    if (length > 5 && g_ascii_strncasecmp(text, "sep=", 4) == 0 && strchr("\r\n", text[5])) {
        delimiter = (char)(delimiter ? delimiter : text[4]);
        header_line = header_line ? header_line : -2;
    }
    const char given[] = {delimiter, '\0'};
    g_auto(DkArena) arena = {0};
    g_auto(DkCsvScanner) scanner = {0};
    Sample best = {0};
    char rival = 0;
    for (const char *candidate = delimiter ? given : ",;\t|"; *candidate; candidate++) {
        Sample sample = {0};
        scanner.syntax.delimiter = *candidate;
        dk_csv_scanner_start(&scanner, text, length, ends_file, 1, &arena);
        take_sample(&sample, &scanner, ABS(header_line));
        if (sample.count == 0)
            continue;
        lay_out(&sample, *candidate, header_line > 0);
        long order = best.count ? compare_samples(&sample, &best) : 1;
        if (order > 0)
            best = sample;
        if (order >= 0)
            rival = (char)(order == 0 ? *candidate : 0);
    }
    if (best.count == 0)
        return dk_fail(error, "it is empty: there is not even a header line");
    if (rival) {
        return dk_fail(error,
                       "both '%c' and '%c' could be its delimiter; say which with --delimiter",
                       best.layout.delimiter, rival);
    }
    *layout = best.layout;
    return true;
}

char *dk_csv_layout_describe(const DkCsvLayout *layout, bool has_header)
{
    static const char usual[] = ",;\t|";
    static const char *const names[] = {"commas", "semicolons", "tabs", "pipes"};
    const char *known = strchr(usual, layout->delimiter);
    const char other[] = {'\'', layout->delimiter, '\'', '\0'};
    return g_strdup_printf("CSV with %s, %s on line %" G_GINT64_FORMAT,
                           known ? names[known - usual] : other,
                           has_header ? "header" : "first row", layout->header_line);
}
