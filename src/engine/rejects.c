#include "engine/rejects.h"

#include "base/log.h"
#include "base/text.h"
#include "config/values.h"
#include "engine/row_data.h"
#include "format/csv_writer.h"
#include "row/store.h"

enum {
    SHOWN_ON_THE_CONSOLE = 5,
    KEPT_OF_A_FAILING_STEP = 10000,
    CONTRACT_COLUMNS = 10,
};

const char *const dk_reject_columns[] = {"run_id",  "logged_at", "step",        "table_name",
                                         "source",  "line",      "column_name", "code",
                                         "message", "row_data",  "step_number", NULL};

struct DkRejects {
    DkStep *step;
    DkSource *records;
    DkBuffer lines; /* a bit for each */
    char *spellings;
    bool spellings_differ; /* between files */
    bool has_noted_file;
    char *last_file;
    char *cut_place; /* where a file ends in the middle of a row, or NULL */
};

DkRejects *dk_rejects_new(DkStep *step)
{
    DkRejects *rejects = g_new0(DkRejects, 1);
    rejects->step = step;
    rejects->records = dk_store_new("the rejected rows", dk_run_store_memory(step->run) / 4);
    dk_schema_add_names(&rejects->records->schema, dk_reject_columns);
    return rejects;
}

void dk_rejects_free(DkRejects *rejects)
{
    dk_source_free(rejects->records);
    dk_buffer_clear(&rejects->lines);
    g_free(rejects->spellings);
    g_free(rejects->last_file);
    g_free(rejects->cut_place);
    g_free(rejects);
}

DkSource *dk_rejects_records(DkRejects *rejects)
{
    return rejects->records;
}

const char *dk_rejects_spellings(const DkRejects *rejects)
{
    return rejects->spellings_differ ? NULL : rejects->spellings;
}

void dk_rejects_start_file(DkRejects *rejects)
{
    rejects->has_noted_file = false;
    g_free(rejects->last_file);
    rejects->last_file = g_strdup("");
}

const char *dk_rejects_last_file(const DkRejects *rejects)
{
    return rejects->last_file;
}

static void note_file(DkRejects *rejects, const DkFeed *feed, const char *name)
{
    g_autofree char *before = rejects->spellings;
    rejects->spellings = dk_row_data_spellings(feed);
    rejects->spellings_differ |= before && !g_str_equal(before, rejects->spellings);
    rejects->has_noted_file = true;
    if (rejects->last_file) {
        g_free(rejects->last_file);
        rejects->last_file = g_strdup(name);
    }
}

static void mark_line(DkRejects *rejects, int64_t line)
{
    size_t byte = (size_t)line / 8;
    if (byte >= rejects->lines.length) {
        size_t extra = byte + 1 - rejects->lines.length;
        memset(dk_buffer_extend(&rejects->lines, extra), 0, extra);
    }
    ((unsigned char *)rejects->lines.data)[byte] |= 1U << line % 8;
}

bool dk_rejects_include(const DkRejects *rejects, int64_t line)
{
    size_t byte = (size_t)line / 8;
    return byte < rejects->lines.length && (unsigned char)rejects->lines.data[byte] >> line % 8 & 1;
}

bool dk_rejects_check(const DkStep *step, int64_t rejected, int64_t total, GError **error)
{
    const char *limit = dk_option_text(step->options, "max-errors");
    if (rejected == 0)
        return true;
    if (step->rejects->cut_place && !limit)
        return dk_fail(error,
                       "%s: the file ends in the middle of this row, so it may be cut short; if it "
                       "is complete, end the line, or allow it with --max-errors",
                       step->rejects->cut_place);
    if (limit ? !dk_limit_exceeded(limit, rejected, total)
              : rejected < total && (rejected <= 20 || !dk_limit_exceeded("5%", rejected, total)))
        return true;
    return dk_fail(error,
                   "too many rows were rejected, %s of %s; correct them, or allow it with "
                   "--max-errors",
                   dk_count_text(rejected).text, dk_count_text(total).text);
}

static void announce(const DkFeed *feed, int64_t line, const DkReason *reason, const char *row_data)
{
    int64_t count = feed->step->counts[DK_COUNT_REJECTED];
    if (count > SHOWN_ON_THE_CONSOLE && !dk_log_is_open())
        return;
    g_autofree char *place =
        line ? dk_source_place(feed->source, line) : g_strdup(feed->source->name);
    g_autofree char *text =
        reason->column
            ? g_strdup_printf("%s: rejected (%s): column \"%s\": %s", place, reason->code,
                              reason->column, reason->message)
            : g_strdup_printf("%s: rejected (%s): %s", place, reason->code, reason->message);
    if (count <= SHOWN_ON_THE_CONSOLE)
        dk_log(DK_LOG_SUMMARY, "%s", text);
    dk_log(DK_LOG_TRACE, "%s; row %s", text, row_data);
}

bool dk_reject(const DkFeed *feed, const DkBatch *batch, size_t row, const DkReason *reason,
               GError **error)
{
    DkStep *step = feed->step;
    const DkRowOrigin *origin = dk_batch_origin(batch, row);
    g_autofree char *row_data = dk_row_data(feed, dk_batch_row(batch, row), origin);
    g_autofree char *message = g_utf8_make_valid(reason->message, -1);
    int64_t line = origin->line;
    const char *file = dk_source_locate(feed->source, &line);
    DkValue record[] = {
        dk_string(step->run->id),  dk_whole(DK_INSTANT, g_get_real_time()),
        dk_string(step->name),     dk_string(step->table_name),
        dk_string(file),           line ? dk_integer(line) : dk_null(),
        dk_string(reason->column), dk_string(reason->code),
        dk_string(message),        dk_string(row_data),
        dk_integer(step->number),
    };
    int64_t count = ++step->counts[DK_COUNT_REJECTED];
    if (!step->rejects->has_noted_file)
        note_file(step->rejects, feed, file);
    if (origin->flaw == DK_FLAW_CUT && !step->rejects->cut_place)
        step->rejects->cut_place = dk_source_place(feed->source, origin->line);
    mark_line(step->rejects, origin->line);
    announce(feed, origin->line, reason, row_data);
    if (!dk_store_add(step->rejects->records, record, &(DkRowOrigin){0}, error))
        return false;
    /* A wrong file of millions of rows should not be copied whole into the error table. */
    return count < KEPT_OF_A_FAILING_STEP || feed->row_count == 0 ||
           dk_rejects_check(step, count, feed->row_count, error);
}

static char *flaw_message(const DkFeed *feed, const DkRowOrigin *origin)
{
    switch (origin->flaw) {
    case DK_FLAW_ENCODING:
        return g_strdup(feed->source->from_database
                            ? "the text has a NUL or bytes that are not UTF-8"
                            : "the bytes are not valid text; name the file's character set with "
                              "--encoding, such as windows-1252");
    case DK_FLAW_CUT:
        return g_strdup("the file ends in the middle of this row");
    case DK_FLAW_QUOTING:
        return g_strdup("a quoted field has quotes in it that are not doubled");
    case DK_FLAW_TOTALS:
        return g_strdup("the last row holds totals; if it is data, load it with --keep-totals");
    case DK_FLAW_REPEATED_HEADER:
        return g_strdup("the row repeats the header");
    default:
        return g_strdup_printf("the row has %u field%s where the header has %zu%s",
                               origin->field_count, dk_plural(origin->field_count),
                               feed->original_width,
                               origin->field_count > feed->original_width
                                   ? "; a value that holds the delimiter needs quotes"
                                   : "");
    }
}

static const char *first_invalid_field(const DkFeed *feed, const DkValue *cells)
{
    for (size_t i = 0; i < feed->field_count; i++) {
        if (!dk_value_is_valid(&cells[feed->fields[i].cell]))
            return feed->fields[i].name;
    }
    return NULL;
}

static DkReason reason_for(const DkFeed *feed, const DkBatch *batch, const DkFault *fault,
                           DkArena *arena)
{
    const DkRowOrigin *origin = dk_batch_origin(batch, fault->row);
    const DkValue *cells = dk_batch_row(batch, fault->row);
    const DkField *field = fault->field;
    if (origin->flaw == DK_FLAW_REFUSED)
        return dk_reason_unpack(origin->surplus.text);
    g_autofree char *message = NULL;
    const char *column = field ? field->name : NULL;
    const char *code = "type";
    if (!field) {
        bool is_encoding = origin->flaw == DK_FLAW_ENCODING;
        code = is_encoding ? "encoding" : "malformed";
        column = is_encoding ? first_invalid_field(feed, cells) : NULL;
        message = flaw_message(feed, origin);
    } else if (fault->misfit) {
        message = dk_misfit_message(fault->misfit, &field->destination, &cells[field->cell]);
    } else if (field->is_key && !dk_option_is(feed->step->options, "null-keys", "match")) {
        code = "null_key";
        message = g_strdup("this part of the key is empty; --null-keys match would accept that");
    } else {
        code = "constraint";
        message = g_strdup("the value is empty, and the column needs one");
    }
    g_autofree char *name = column ? dk_name_normalize(column) : NULL;
    return dk_reason_unpack(dk_reason_pack(&(DkReason){code, name, message}, arena).text);
}

bool dk_fault_fail(const DkFeed *feed, const DkBatch *batch, const DkFault *fault, GError **error)
{
    g_auto(DkArena) arena = {0};
    DkReason reason = reason_for(feed, batch, fault, &arena);
    g_autofree char *place =
        dk_source_place(feed->source, dk_batch_origin(batch, fault->row)->line);
    if (reason.column)
        return dk_fail(error, "%s: column \"%s\": %s", place, reason.column, reason.message);
    return dk_fail(error, "%s: %s", place, reason.message);
}

bool dk_reject_faults(const DkFeed *feed, const DkBatch *batch, const DkBuffer *faults,
                      GError **error)
{
    g_auto(DkArena) arena = {0};
    for (size_t i = 0; i < dk_buffer_count(faults, DkFault); i++) {
        const DkFault *fault = dk_buffer_items(faults, DkFault) + i;
        DkReason reason = reason_for(feed, batch, fault, &arena);
        if (!dk_reject(feed, batch, fault->row, &reason, error))
            return false;
    }
    return true;
}

void dk_reject_disarm(DkValue *cell, DkArena *arena)
{
    if (cell->kind != DK_TEXT || cell->length == 0 || !strchr("=+-@\t\r", cell->text[0]))
        return;
    char *text = dk_arena_alloc(arena, cell->length + 1);
    text[0] = '\'';
    memcpy(text + 1, cell->text, cell->length);
    *cell = dk_bytes(DK_TEXT, text, cell->length + 1);
}

static bool write_records(void *writer, DkParcel *parcel, GError **error)
{
    for (size_t row = 0; row < parcel->batch.rows; row++) {
        DkValue *cells = dk_batch_row(&parcel->batch, row);
        for (size_t i = 0; i < CONTRACT_COLUMNS; i++)
            dk_reject_disarm(&cells[i], &parcel->arena);
        if (!dk_csv_writer_row(writer, cells, CONTRACT_COLUMNS, error))
            return false;
    }
    return true;
}

bool dk_rejects_write_file(DkRejects *rejects, const char *path, GError **error)
{
    g_auto(DkCsvWriter) writer = {0};
    DkSchema header = {rejects->records->schema.columns, CONTRACT_COLUMNS};
    DkPass pass = {rejects->records, 1, .activity = "writing rejects", .take = write_records,
                   .context = &writer};
    return dk_csv_writer_open(&writer, path, error) &&
           dk_csv_writer_header(&writer, &header, error) && dk_pass_run(&pass, error) &&
           dk_csv_writer_commit(&writer, error);
}
