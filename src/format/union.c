#include "format/union.h"

#include "base/text.h"
#include "row/reason.h"

static bool may_compose(const DkValue *value)
{
    /* No character below U+0300 changes, and the UTF-8 of all others has a byte from 0xCC up. */
    for (size_t i = 0; value->kind == DK_TEXT && i < value->length; i++) {
        if ((unsigned char)value->text[i] >= 0xCC)
            return dk_value_is_valid(value);
    }
    return false;
}

static DkValue composed(DkValue value, DkArena *arena)
{
    if (!may_compose(&value))
        return value;
    g_autofree char *text = g_utf8_normalize(value.text, value.length, G_NORMALIZE_NFC);
    return dk_bytes(DK_TEXT, dk_arena_copy(arena, text, strlen(text)), strlen(text));
}

/* Finds the column of each of the source's cells. JSON has only the keys that its rows use. */
static bool match_columns(DkUnion *whole, const DkSource *source, DkIndexes *places, GError **error)
{
    DkRecords *records = whole->records;
    const DkSchema *columns = &records->source.schema;
    size_t known = columns->count;
    bool is_sparse = source->form && g_str_has_prefix(source->form, "JSON");
    g_autofree bool *matched = g_new0(bool, known + 1);
    for (size_t i = 0; i < source->schema.count; i++) {
        const char *name = source->schema.columns[i].name;
        int place = dk_schema_find(&(DkSchema){columns->columns, known}, name);
        if (place < 0 && known > 0 && !is_sparse && !whole->allows_new_columns)
            return dk_fail(
                error, "%s has the column \"%s\", which %s lacks; --new-columns add allows that",
                source->name, name, whole->first_name);
        if (place < 0 || matched[place]) {
            place = (int)columns->count;
            dk_records_add_column(records, name, columns->count);
        } else {
            matched[place] = true;
        }
        dk_indexes_add(places, place);
    }
    for (size_t i = 0; i < known && !is_sparse && !whole->allows_missing_columns; i++) {
        if (!matched[i])
            return dk_fail(error,
                           "%s lacks the column \"%s\" of the files before it; --missing-columns "
                           "keep allows that",
                           source->name, columns->columns[i].name);
    }
    return columns->count <= DK_MAX_COLUMNS ||
           dk_fail(error, "%s has more than the limit of %d columns", whole->name, DK_MAX_COLUMNS);
}

/* Keys and ignored columns are found in such a row by their places, which have changed. */
static void refuse_shifted(DkValue *row, size_t width, DkRowOrigin *origin, DkArena *arena)
{
    g_autofree char *message = g_strdup_printf("the row is broken: it has %u field%s",
                                               origin->field_count, dk_plural(origin->field_count));
    *origin =
        (DkRowOrigin){.line = origin->line,
                      .flaw = origin->flaw == DK_FLAW_CUT ? DK_FLAW_CUT : DK_FLAW_REFUSED,
                      .field_count = 1,
                      .surplus = dk_reason_pack(&(DkReason){"malformed", NULL, message}, arena)};
    memset(row, 0, width * sizeof *row);
}

static bool copy_rows(DkUnion *whole, DkSource *source, const DkIndexes *places, GError **error)
{
    DkRecords *records = whole->records;
    size_t width = records->source.schema.count;
    size_t first = whole->file_column != NULL;
    g_autofree DkValue *row = g_new0(DkValue, first + width + 1);
    g_autofree char *base = g_path_get_basename(source->name);
    row[0] = first ? dk_string(base) : dk_null();
    g_auto(DkBatch) batch = {.size_hint = 128 * 1024};
    bool is_reordered = first || places->count < width;
    for (size_t i = 0; i < places->count; i++)
        is_reordered |= places->items[i] != (int)i;
    const char *part = NULL;
    while (dk_source_next(source, &batch, error)) {
        if (batch.rows == 0)
            return true;
        for (size_t i = 0; i < batch.rows; i++) {
            const DkValue *cells = dk_batch_row(&batch, i);
            DkRowOrigin origin = *dk_batch_origin(&batch, i);
            const char *name = dk_source_locate(source, &origin.line);
            if (name != part)
                dk_records_begin_part(records, part = name);
            for (size_t cell = 0; cell < batch.width; cell++)
                row[first + places->items[cell]] =
                    whole->composes ? composed(cells[cell], &batch.arena) : cells[cell];
            if (origin.field_count == batch.width || !origin.flaw)
                origin.field_count = 0; /* all of them, however many there will be */
            else if (is_reordered)
                refuse_shifted(row + first, width, &origin, &batch.arena);
            if (!dk_records_add(records, row, first + width, &origin, error))
                return false;
        }
    }
    return false;
}

static bool copy(DkUnion *whole, DkSource *given, GError **error)
{
    g_autoptr(DkSource) source = given;
    g_auto(DkIndexes) places = {0};
    if (!whole->records) {
        whole->records = dk_records_new(sizeof(DkRecords), whole->name, whole->memory);
        whole->records->source.form = g_strdup(source->form);
        whole->records->source.from_database = source->from_database;
        whole->first_name = g_strdup(source->name);
    }
    return match_columns(whole, source, &places, error) && copy_rows(whole, source, &places, error);
}

bool dk_union_add(DkUnion *whole, DkSource *source, GError **error)
{
    if (!source)
        return false;
    if (!whole->records && !whole->only && !whole->composes && !whole->file_column) {
        whole->only = source;
        return true;
    }
    if (!whole->only || copy(whole, g_steal_pointer(&whole->only), error))
        return copy(whole, source, error);
    dk_source_free(source);
    return false;
}

DkSource *dk_union_finish(DkUnion *whole)
{
    DkRecords *records = g_steal_pointer(&whole->records);
    if (!records)
        return g_steal_pointer(&whole->only);
    /* The file's name is stored first, since the other columns may grow in number. */
    if (whole->file_column && records->picks.count > 0) {
        for (size_t i = 0; i < records->picks.count; i++)
            records->picks.items[i]++;
        dk_records_add_column(records, whole->file_column, 0);
    }
    return &records->source;
}

void dk_union_clear(DkUnion *whole)
{
    dk_source_free((DkSource *)whole->records);
    dk_source_free(whole->only);
    g_free(whole->first_name);
}
