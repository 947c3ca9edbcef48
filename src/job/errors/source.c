#include "job/errors/source.h"

#include "base/log.h"
#include "engine/rejects.h"
#include "job/errors/respell.h"
#include "row/store.h"

typedef struct {
    DkJson *data;
    const DkCorrection *correction; /* or NULL */
    DkValue *cells;
    DkCellHistory *histories;
    DkValue refusal; /* a packed reason, or NULL */
} Row;

typedef struct {
    const DkRejectedRows *rejected;
    const DkTarget *target;
    DkSchema columns;
    Row *rows;
    size_t count;
    DkArena arena;
} Builder;

static const DkErrorRow *error_row(const Builder *builder, const Row *row)
{
    return builder->rejected->rows->pdata[row - builder->rows];
}

static void refuse(Builder *builder, Row *row, const char *column, const char *message)
{
    const char *code = column ? "type" : error_row(builder, row)->code;
    if (row->refusal.kind == DK_NULL)
        row->refusal = dk_reason_pack(&(DkReason){code, column, message}, &builder->arena);
}

static bool is_filled(const Builder *builder, size_t cell)
{
    for (const Row *row = builder->rows; row < builder->rows + builder->count; row++) {
        if (row->correction->cells[cell].kind != DK_NULL)
            return true;
    }
    return false;
}

/* Where only short rows tell of the source's columns, a correction may fill others. */
static void find_columns(Builder *builder)
{
    const DkRejectedRows *rejected = builder->rejected;
    const DkSheet *sheet = rejected->sheet;
    bool are_known = dk_past_has(rejected->origin, "_columns");
    g_autoptr(DkJson) sample = dk_json_read_object(rejected->sample->data);
    dk_sheet_add_columns(&builder->columns, rejected->origin, sample);
    for (Row *row = builder->rows; row < builder->rows + builder->count; row++) {
        row->data = dk_json_read_object(error_row(builder, row)->data);
        are_known |= !g_str_equal(error_row(builder, row)->code, "malformed");
        row->correction =
            sheet ? g_hash_table_lookup(sheet->corrections, error_row(builder, row)->id) : NULL;
        dk_sheet_add_columns(&builder->columns, NULL, row->data);
    }
    for (size_t i = 0; sheet && i < sheet->columns.count; i++) {
        const char *name = sheet->columns.columns[i].name;
        if (!*name || g_str_equal(name, DK_SURPLUS_COLUMN) ||
            dk_schema_find(&builder->columns, name) >= 0 || !is_filled(builder, i))
            continue;
        if (are_known)
            dk_log(DK_LOG_WARNING,
                   "%s: the column \"%s\" is left out, as the rows' source had none", sheet->name,
                   name);
        else
            dk_schema_add(&builder->columns, name, (DkType){.kind = DK_TEXT});
    }
}

/* Undoes the escapes of a row that had invalid bytes. False where some remain. */
static bool decode(DkValue *cell, const char *encoding, DkArena *arena)
{
    char *bytes = dk_arena_alloc(arena, cell->length + 1);
    size_t length = 0;
    bool has_invalid = false;
    for (const char *at = cell->text, *end = at + cell->length; at < end; at++) {
        if (end - at >= 4 && at[0] == '\\' && at[1] == 'x' && g_ascii_isxdigit(at[2]) &&
            g_ascii_isxdigit(at[3])) {
            bytes[length++] =
                (char)(g_ascii_xdigit_value(at[2]) * 16 + g_ascii_xdigit_value(at[3]));
            has_invalid = true;
            at += 3;
        } else {
            at += end - at >= 2 && at[0] == '\\' && at[1] == '\\';
            bytes[length++] = *at;
        }
    }
    g_autofree char *text =
        encoding ? g_convert(bytes, (gssize)length, "UTF-8", encoding, NULL, &length, NULL) : NULL;
    if (encoding ? !text : has_invalid)
        return false;
    *cell = dk_bytes(DK_TEXT, text ? dk_arena_copy(arena, text, length) : bytes, length);
    return dk_value_is_valid(cell);
}

static bool spells_null(const DkOptions *options, const DkValue *cell)
{
    for (const char *const *word = dk_option_list(options, "null"); word && *word; word++) {
        if (dk_value_is(cell, *word))
            return true;
    }
    return false;
}

/* Says whether the row has been corrected. `places` has each column's in the sheet, or -1. */
static bool fill_cells(Builder *builder, Row *row, const int *places)
{
    const DkRejectedRows *rejected = builder->rejected;
    bool is_escaped = g_str_equal(error_row(builder, row)->code, "encoding");
    /* Bytes are as in the file only where that was read as UTF-8. */
    const char *encoding = row->correction || dk_past_has(rejected->origin, "encoding")
                               ? NULL
                               : dk_option_text(rejected->options, "encoding");
    bool is_corrected = false;
    row->cells = dk_arena_alloc(&builder->arena, builder->columns.count * sizeof *row->cells);
    row->histories =
        dk_arena_alloc(&builder->arena, builder->columns.count * sizeof *row->histories);
    for (size_t i = 0; i < builder->columns.count; i++) {
        const char *original = dk_json_text(row->data, builder->columns.columns[i].name, 0);
        DkValue *cell = &row->cells[i];
        bool is_in_sheet = row->correction && places[i] >= 0;
        *cell = is_in_sheet ? row->correction->cells[places[i]] : dk_string(original);
        row->histories[i] = is_in_sheet
                                ? dk_sheet_interpret(cell, original, error_row(builder, row))
                                : DK_CELL_KEPT;
        is_corrected |= row->histories[i] != DK_CELL_KEPT;
        if (is_escaped && cell->kind == DK_TEXT && !decode(cell, encoding, &builder->arena))
            refuse(builder, row, NULL,
                   "it has bytes that are not valid text; correct each \\xNN, or replay it "
                   "unchanged with --encoding");
        if (spells_null(builder->target->step->options, cell))
            *cell = dk_null();
    }
    return is_corrected;
}

static void fill_rows(Builder *builder)
{
    const DkSheet *sheet = builder->rejected->sheet;
    g_autofree int *places = g_new(int, builder->columns.count + 1);
    for (size_t i = 0; i < builder->columns.count; i++)
        places[i] = sheet ? dk_schema_find(&sheet->columns, builder->columns.columns[i].name) : -1;
    int surplus = sheet ? dk_schema_find(&sheet->columns, DK_SURPLUS_COLUMN) : -1;
    for (Row *row = builder->rows; row < builder->rows + builder->count; row++) {
        bool is_corrected = fill_cells(builder, row, places);
        bool had_surplus = dk_json_member(row->data, DK_SURPLUS_COLUMN) != NULL;
        bool is_short = row->data && row->data->u.object.len < builder->columns.count;
        const char *code = error_row(builder, row)->code;
        if (!row->data)
            refuse(builder, row, NULL, "its row_data is not a JSON object");
        if (surplus >= 0 ? row->correction->cells[surplus].kind != DK_NULL
                         : had_surplus && !is_corrected)
            refuse(builder, row, NULL,
                   "it has too many fields; in a file from --export, put each in its column and "
                   "empty " DK_SURPLUS_COLUMN);
        if (!is_corrected && !had_surplus &&
            (g_str_equal(code, "malformed") || (is_short && g_str_equal(code, "encoding"))))
            refuse(builder, row, NULL, error_row(builder, row)->message);
    }
}

static bool mentions(const DkOptions *options, const char *const *names, const char *column)
{
    g_autofree char *word = dk_name_fold(column);
    for (const char *const *name = names; *name; name++) {
        for (const char *const *item = dk_option_list(options, *name); item && *item; item++) {
            g_autofree char *text = dk_name_fold(*item);
            if (strstr(text, word))
                return true;
        }
    }
    for (size_t i = 0; i < options->nested->len; i++) {
        if (mentions(options->nested->pdata[i], names, column))
            return true;
    }
    return false;
}

/* A column that is neither declared nor stored has the type that its use gives it. */
static void find_kind(const Builder *builder, const DkField *field, DkRespeller *respeller)
{
    static const char *const expressions[] = {"derive", "filter", NULL};
    static const char *const times[] = {"effective", "date-key", "as-of", NULL};
    const DkSchema *stored = &builder->target->table->columns;
    const DkOptions *options = builder->target->step->options;
    int index = dk_schema_find(stored, field->name);
    DkKind kind = field->type.kind;
    if (index >= 0 && (kind == DK_NULL || kind == DK_TEXT))
        kind = stored->columns[index].type.kind;
    respeller->holds_integers = kind == DK_INTEGER;
    respeller->holds_numbers = dk_kind_is_number(kind);
    respeller->holds_times = dk_kind_is_time(kind);
    const char *recorded =
        dk_json_text(dk_json_member(builder->rejected->origin->definition, "_columns"),
                     builder->columns.columns[field->cell].name, 0);
    /* Text such as 1.234 would have had its mark settled, so that was a number in its source. */
    if (respeller->holds_numbers && recorded && !respeller->source.mark)
        respeller->source.mark = '.';
    if (kind != DK_NULL)
        return;
    bool is_computed_with = !recorded && mentions(options, expressions, field->name);
    respeller->holds_numbers =
        is_computed_with || g_strcmp0(recorded, "point") == 0 || g_strcmp0(recorded, "comma") == 0;
    respeller->holds_times =
        is_computed_with || respeller->source.order || mentions(options, times, field->name);
}

static void respell_column(Builder *builder, const DkField *field, const DkOptions *original)
{
    const DkPastStep *origin = builder->rejected->origin;
    DkRespeller respeller = {.source = dk_habit_read(original, field->name),
                             .corrected = dk_habit_read(builder->rejected->options, field->name),
                             .step = dk_habit_read(builder->target->step->options, field->name)};
    if (dk_past_has(origin, "source-table") || g_str_has_suffix(origin->source, " query"))
        dk_habit_recall(&respeller.source, respeller.source.mark ? NULL : "point");
    dk_habit_recall(&respeller.source, dk_json_text(dk_json_member(origin->definition, "_columns"),
                                                    builder->columns.columns[field->cell].name, 0));
    find_kind(builder, field, &respeller);
    for (const Row *row = builder->rows; row < builder->rows + builder->count; row++) {
        const DkErrorRow *error = error_row(builder, row);
        if (row->histories[field->cell] == DK_CELL_KEPT && !g_str_equal(error->code, "malformed"))
            dk_respeller_observe(&respeller, &row->cells[field->cell]);
    }
    for (Row *row = builder->rows; row < builder->rows + builder->count; row++) {
        g_autofree char *doubt = dk_respell(&respeller, &row->cells[field->cell],
                                            row->histories[field->cell], &builder->arena);
        g_autofree char *name = doubt ? dk_name_normalize(field->name) : NULL;
        if (doubt)
            refuse(builder, row, name, doubt);
    }
    dk_respeller_clear(&respeller);
}

/* No table gives such a column its type, and a few rows may suggest another than all did: 7 / 2 is
 * 3 among integers, and 3.5 in a column that also had 7.5. */
static bool declare_input(const Builder *builder, const DkField *field, GError **error)
{
    const DkRejectedRows *rejected = builder->rejected;
    const char *type = dk_json_text(dk_json_member(rejected->origin->definition, "_columns"),
                                    builder->columns.columns[field->cell].name, 1);
    DkKind kind = type ? dk_kind_from_name(type) : DK_NULL;
    if (field->declared || dk_schema_find(&builder->target->table->columns, field->name) >= 0)
        return true;
    /* The value that was corrected may be what had made it text. */
    for (size_t i = 0; kind == DK_TEXT && i < builder->count; i++) {
        if (builder->rows[i].histories[field->cell] != DK_CELL_KEPT)
            return true;
    }
    g_autofree char *pair = g_strconcat(field->name, "=", type, NULL);
    return (kind != DK_TEXT && kind != DK_DECIMAL && kind != DK_FLOAT && kind != DK_TIMESTAMP) ||
           dk_options_add(rejected->step_options, dk_options_find(rejected->step_options, "types"),
                          pair, true, 0, error);
}

static DkSource *new_store(const Builder *builder)
{
    DkSource *store = dk_store_new(builder->rejected->sample->source,
                                   dk_run_store_memory(builder->target->step->run));
    store->untyped = true;
    for (size_t i = 0; i < builder->columns.count; i++)
        dk_schema_add_copy(&store->schema, &builder->columns.columns[i]);
    return store;
}

static bool respell(Builder *builder, GError **error)
{
    DkStep *step = builder->target->step;
    g_autoptr(DkOptions) original = dk_options_new(step->options->groups, NULL, 0);
    g_autoptr(DkFeed) feed = dk_feed_new(step, step->options, new_store(builder), error);
    if (!feed || !dk_definition_restore(builder->rejected->origin->definition,
                                        (const char *const[]){"lookups", NULL}, original, error))
        return false;
    for (size_t i = 0; i < feed->field_count; i++)
        respell_column(builder, &feed->fields[i], original);
    for (size_t i = 0; i < feed->field_count; i++) {
        if (!declare_input(builder, &feed->fields[i], error))
            return false;
    }
    return true;
}

/* A row keeps its line where that tells it from the others. */
static DkSource *store_rows(const Builder *builder, GError **error)
{
    g_autoptr(DkSource) store = new_store(builder);
    int64_t *lines = builder->rejected->lines;
    for (size_t i = 0; i < builder->count; i++) {
        const Row *row = &builder->rows[i];
        const DkErrorRow *rejected = error_row(builder, row);
        int64_t last = i ? lines[i - 1] : 0;
        bool is_of_one_join = i > 0 && rejected->line > 0 &&
                              g_str_equal(rejected->id, error_row(builder, row - 1)->id);
        lines[i] = is_of_one_join ? last : MAX(rejected->line, last + 1);
        DkRowOrigin origin = {lines[i], row->refusal.kind ? DK_FLAW_REFUSED : DK_FLAW_NONE,
                              (uint32_t)builder->columns.count, .surplus = row->refusal};
        if (!is_of_one_join && !dk_store_add(store, row->cells, &origin, error))
            return NULL;
    }
    return g_steal_pointer(&store);
}

DkSource *dk_rejected_rows_open(const DkRejectedRows *rejected, const DkTarget *target,
                                GError **error)
{
    g_autofree Row *rows = g_new0(Row, rejected->rows->len + 1);
    Builder builder = {rejected, target, .rows = rows, .count = rejected->rows->len};
    find_columns(&builder);
    fill_rows(&builder);
    DkSource *source = respell(&builder, error) ? store_rows(&builder, error) : NULL;
    for (size_t i = 0; i < builder.count; i++)
        yajl_tree_free(rows[i].data);
    dk_schema_clear(&builder.columns);
    dk_arena_clear(&builder.arena);
    return source;
}
