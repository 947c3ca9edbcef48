#include "format/json/reader.h"

#include "base/log.h"
#include "base/text.h"
#include "format/decode.h"
#include "format/json/finder.h"
#include "row/reason.h"

#include <inttypes.h>
#include <yajl/yajl_parse.h>

enum {
    PIECE_SIZE = 256 * 1024,
    ESCAPE_SIZE = 6,
};

struct DkJsonReader {
    const DkReading *reading;
    DkRecords *records;
    DkJsonFinder finder;
    bool by_lines;
    int64_t size;       /* of all files so far */
    char *first_broken; /* the place and fault of a line that is not JSON */
    /* Of the file: */
    const char *name;
    yajl_handle parser;
    const char *text;    /* being parsed */
    const char *counted; /* how far into it `line` is right */
    int64_t line;
    size_t open_size;  /* of the text since the last token outside a row */
    bool has_document; /* one has ended */
    bool skips_line;
    bool is_past_end; /* so a line that is still open was cut short */
    GError *failure;
};

static void count_lines_to(DkJsonReader *reader, const char *end)
{
    const char *at = reader->counted;
    for (; at < end && (at = memchr(at, '\n', (size_t)(end - at))); at++)
        reader->line++;
    reader->counted = MAX(reader->counted, end);
}

static void find_line(DkJsonReader *reader)
{
    if (!reader->by_lines && reader->text)
        count_lines_to(reader, reader->text + yajl_get_bytes_consumed(reader->parser));
}

static int take(void *context, DkJsonToken token, const void *text, size_t length)
{
    DkJsonReader *reader = context;
    DkJsonFinder *finder = &reader->finder;
    if (!dk_json_finder_is_in_row(finder)) {
        find_line(reader);
        reader->open_size = 0;
        if (finder->depth == 0 && reader->has_document && finder->is_guessing && finder->target &&
            *finder->target)
            return dk_fail(&reader->failure,
                           "a second document starts here; say where the rows are "
                           "with --json-path, where $ is each whole document");
        reader->has_document = true;
    }
    return dk_json_finder_take(finder, token, dk_bytes(DK_TEXT, text, length), reader->line,
                               &reader->failure);
}

static int on_null(void *reader)
{
    return take(reader, DK_JSON_NULL, "null", 4);
}

static int on_boolean(void *reader, int truth)
{
    return take(reader, DK_JSON_BOOLEAN, truth ? "true" : "false", truth ? 4 : 5);
}

static int on_number(void *reader, const char *text, size_t length)
{
    return take(reader, DK_JSON_NUMBER, text, length);
}

static int on_string(void *reader, const unsigned char *text, size_t length)
{
    return take(reader, DK_JSON_STRING, text, length);
}

static int on_key(void *reader, const unsigned char *text, size_t length)
{
    return take(reader, DK_JSON_KEY, text, length);
}

static int on_object(void *reader)
{
    return take(reader, DK_JSON_OBJECT, "", 0);
}

static int on_object_end(void *reader)
{
    return take(reader, DK_JSON_OBJECT_END, "", 0);
}

static int on_list(void *reader)
{
    return take(reader, DK_JSON_LIST, "", 0);
}

static int on_list_end(void *reader)
{
    return take(reader, DK_JSON_LIST_END, "", 0);
}

static void restart_parser(DkJsonReader *reader)
{
    static const yajl_callbacks callbacks = {on_null,       on_boolean, NULL,       NULL,
                                             on_number,     on_string,  on_object,  on_key,
                                             on_object_end, on_list,    on_list_end};
    g_clear_pointer(&reader->parser, yajl_free);
    reader->parser = yajl_alloc(&callbacks, NULL, reader);
    yajl_config(reader->parser, yajl_allow_multiple_values, 1);
    yajl_config(reader->parser, yajl_dont_validate_strings, 1); /* so that only the row is lost */
    reader->finder.depth = 0;
    reader->finder.row_depth = -1;
    g_string_truncate(reader->finder.path, 0);
    reader->open_size = 0;
}

static char *syntax_fault(const DkJsonReader *reader)
{
    unsigned char *words = yajl_get_error(reader->parser, 0, NULL, 0);
    const char *cause = strchr((char *)words, ':');
    g_autofree char *trimmed = g_strstrip(g_strdup(cause ? cause + 1 : (char *)words));
    yajl_free_error(reader->parser, words);
    return g_strdup_printf("this is not valid JSON (%s)", trimmed);
}

/* In JSON Lines, a broken line costs only itself. */
static bool reject_line(DkJsonReader *reader, const char *fault)
{
    g_auto(DkArena) arena = {0};
    DkRowOrigin origin = {.line = reader->line,
                          .flaw = reader->is_past_end ? DK_FLAW_CUT : DK_FLAW_REFUSED,
                          .field_count = 1,
                          .surplus = dk_reason_pack(&(DkReason){"malformed", NULL, fault}, &arena)};
    if (!reader->first_broken)
        reader->first_broken =
            g_strdup_printf("%s:%" PRId64 ": %s", reader->name, reader->line, fault);
    restart_parser(reader);
    reader->skips_line = true;
    return dk_records_add(reader->records, NULL, 0, &origin, &reader->failure);
}

static bool judge(DkJsonReader *reader, yajl_status status)
{
    if (status == yajl_status_ok)
        return true;
    find_line(reader);
    if (reader->failure)
        return false;
    g_autofree char *fault = syntax_fault(reader);
    return reader->by_lines ? reject_line(reader, fault) : dk_fail(&reader->failure, "%s", fault);
}

static bool feed(DkJsonReader *reader, const char *text, size_t size)
{
    reader->text = reader->counted = text;
    size_t before = reader->open_size += size;
    if (!judge(reader, yajl_parse(reader->parser, (const unsigned char *)text, size)))
        return false;
    if (!reader->by_lines)
        count_lines_to(reader, text + size);
    reader->text = NULL;
    return MIN(before, reader->open_size) <= DK_MAX_RECORD_SIZE ||
           dk_fail(&reader->failure, "this row or value is longer than the limit of %d MB",
                   DK_MAX_RECORD_SIZE >> 20);
}

static bool feed_lines(DkJsonReader *reader, const char *text, size_t size)
{
    for (const char *end = text + size; text < end;) {
        const char *line_end = memchr(text, '\n', (size_t)(end - text));
        const char *next = line_end ? line_end + 1 : end;
        if (!reader->skips_line && !feed(reader, text, (size_t)(next - text)))
            return false;
        if (line_end && reader->finder.depth > 0 &&
            !reject_line(reader, "the line ends before its JSON value does"))
            return false;
        reader->skips_line &= !line_end;
        reader->line += line_end != NULL;
        text = next;
    }
    return true;
}

static bool escapes_surrogate(const char *text, const char *end, const char *second_digits)
{
    return end - text >= ESCAPE_SIZE && text[0] == '\\' && text[1] == 'u' &&
           g_ascii_tolower(text[2]) == 'd' && text[3] &&
           strchr(second_digits, g_ascii_tolower(text[3]));
}

/* yajl would garble the text around half a surrogate pair, so that becomes invalid bytes, which
 * reject its row. Returns how much of the piece can be judged without the next. */
static size_t mark_half_pairs(char *text, size_t size, bool is_last)
{
    const char *end = text + size;
    for (char *at = text; at < end && (at = memchr(at, '\\', (size_t)(end - at))); at += 2) {
        if (!is_last && end - at < 2 * ESCAPE_SIZE)
            return (size_t)(at - text);
        if (escapes_surrogate(at, end, "89ab") && !escapes_surrogate(at + ESCAPE_SIZE, end, "cdef"))
            *at = DK_UNDECODED_MARK;
    }
    return size;
}

static bool parse(DkJsonReader *reader, DkFile *file, int64_t offset)
{
    g_auto(DkBuffer) piece = {0};
    dk_json_finder_start(&reader->finder);
    restart_parser(reader);
    reader->line = 1;
    reader->has_document = reader->skips_line = reader->is_past_end = false;
    while (offset < dk_file_size(file)) {
        /* The parser goes back to the start of a value that a piece cut, so pieces grow with it. */
        size_t size = MAX(PIECE_SIZE, MIN(reader->open_size, DK_MAX_RECORD_SIZE / 8));
        size = (size_t)MIN((int64_t)size, dk_file_size(file) - offset);
        char *text = dk_buffer_reserve(&piece, size);
        if (!dk_file_read(file, offset, text, size, &reader->failure))
            return false;
        size = mark_half_pairs(text, size, offset + (int64_t)size == dk_file_size(file));
        if (!(reader->by_lines ? feed_lines : feed)(reader, text, size) ||
            !dk_reading_check_size(reader->reading, reader->size, reader->records->source.size,
                                   &reader->failure))
            return false;
        offset += (int64_t)size;
    }
    reader->is_past_end = true;
    if (reader->by_lines)
        return feed_lines(reader, "\n", 1);
    return judge(reader, yajl_complete_parse(reader->parser));
}

/* Whether the first line is a whole value, and more follows. */
static bool has_lines(DkFile *file, int64_t offset)
{
    size_t size = (size_t)MIN(dk_file_size(file) - offset, PIECE_SIZE);
    g_autofree char *text = g_malloc0(size + 1);
    const char *start = text;
    if (!dk_file_read(file, offset, text, size, NULL))
        return false;
    start += strspn(start, " \t\r\n");
    const char *end = strchr(start, '\n');
    if (!end || !end[strspn(end, " \t\r\n")])
        return false;
    yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    bool is_whole =
        yajl_parse(parser, (const unsigned char *)start, (size_t)(end - start)) == yajl_status_ok &&
        yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    return is_whole;
}

DkJsonReader *dk_json_reader_new(const char *name, const DkReading *reading)
{
    DkJsonReader *reader = g_new0(DkJsonReader, 1);
    reader->reading = reading;
    reader->records = dk_records_new(sizeof(DkRecords), name, reading->memory);
    reader->finder.rows = dk_json_rows_new(reader->records, reading);
    reader->finder.target = reading->json_path ? dk_json_path_normalize(reading->json_path) : NULL;
    reader->finder.is_guessing = !reading->json_path;
    return reader;
}

void dk_json_reader_free(DkJsonReader *reader)
{
    if (!reader)
        return;
    dk_json_rows_free(reader->finder.rows);
    dk_json_finder_clear(&reader->finder);
    dk_source_free((DkSource *)reader->records);
    g_clear_pointer(&reader->parser, yajl_free);
    g_free(reader->first_broken);
    g_free(reader);
}

bool dk_json_reader_add(DkJsonReader *reader, DkFile *file, const char *part, bool by_lines,
                        GError **error)
{
    DkJsonFinder *finder = &reader->finder;
    int64_t start;
    g_autoptr(DkFile) text = dk_text_decode(file, reader->reading->csv.encoding, &start, error);
    if (!text)
        return false;
    reader->name = part ? part : reader->records->source.name;
    reader->size += dk_file_size(text);
    if (part)
        dk_records_begin_part(reader->records, part);
    finder->lists_are_rows = reader->by_lines = by_lines || has_lines(text, start);
    if (reader->by_lines && !finder->target) {
        finder->target = g_strdup("");
        finder->is_guessing = false;
    }
    bool was_guessing = finder->is_guessing;
    for (bool again = true; again;) {
        if (!parse(reader, text, start)) {
            g_prefix_error(&reader->failure, "%s:%" PRId64 ": ", reader->name, reader->line);
            return dk_fail_with(error, &reader->failure);
        }
        if (!dk_json_finder_conclude(finder, &again, error))
            return dk_fail_within(error, "%s: ", reader->name);
    }
    if (was_guessing && *finder->target)
        dk_log(DK_LOG_NOTE, "%s: the rows are at --json-path %s", reader->name, finder->target + 1);
    return dk_file_check_unchanged(text, error);
}

int64_t dk_json_reader_row_count(const DkJsonReader *reader)
{
    return reader->finder.row_count;
}

const char *dk_json_reader_value(const DkJsonReader *reader, const char *path)
{
    g_autofree char *keys = dk_json_path_normalize(path);
    return g_hash_table_lookup(reader->finder.around, keys);
}

DkSource *dk_json_reader_finish(DkJsonReader *reader, GError **error)
{
    DkSource *source = &reader->records->source;
    const char *target = reader->finder.target;
    dk_json_rows_finish(reader->finder.rows);
    if (source->schema.count == 0 && reader->first_broken) {
        dk_fail(error, "%s", reader->first_broken);
        return NULL;
    }
    const char *const *names = reader->reading->csv.columns;
    for (size_t i = 0; reader->records->last_line == 0 && names && names[i]; i++)
        dk_records_add_column(reader->records, names[i], i);
    source->form = g_strconcat(reader->by_lines ? "JSON Lines" : "JSON",
                               *target ? ", rows at " : NULL, target + 1, NULL);
    reader->records = NULL;
    return source;
}
