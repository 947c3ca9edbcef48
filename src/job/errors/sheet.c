#include "job/errors/sheet.h"

#include "base/log.h"
#include "base/text.h"
#include "engine/origin.h"
#include "engine/pass.h"
#include "engine/state.h"
#include "format/csv_writer.h"
#include "job/errors/standing.h"
#include "steps/tool.h"

static const char *const notes[] = {"_id", "_place", "_problem", NULL};

/* The end of a heading whose name alone would be taken for another column's. */
static const char *find_tag(const char *heading)
{
    const char *tag = g_strrstr(heading, " (column ");
    return tag && g_regex_match_simple("^ \\(column [0-9]+\\)$", tag, G_REGEX_RAW, 0) ? tag : NULL;
}

static void add_column(DkSchema *columns, const char *name)
{
    for (size_t i = 0; i < columns->count; i++) {
        if (g_str_equal(columns->columns[i].name, name))
            return;
    }
    if (!g_str_equal(name, DK_SURPLUS_COLUMN))
        dk_schema_add(columns, name, (DkType){.kind = DK_TEXT});
}

void dk_sheet_add_columns(DkSchema *columns, const DkPastStep *origin, const DkJson *data)
{
    const DkJson *objects[] = {origin ? dk_json_member(origin->definition, "_columns") : NULL,
                               data};
    for (size_t i = 0; i < G_N_ELEMENTS(objects); i++) {
        for (size_t key = 0; YAJL_IS_OBJECT(objects[i]) && key < objects[i]->u.object.len; key++) {
            const char *name = objects[i]->u.object.keys[key];
            if (key >= columns->count || !g_str_equal(columns->columns[key].name, name))
                add_column(columns, name);
        }
    }
}

typedef struct {
    GPtrArray *past;
    GPtrArray *rows;
    DkSchema columns;
    bool has_surplus;
    const DkErrorRow *short_row; /* whose source's columns are not on record */
    GRegex *harmless;
    bool is_workbook; /* whose text stays text by itself */
    DkArena arena;
} Export;

static bool gather(void *context, DkErrorRow *row, GError **error)
{
    Export *export = context;
    const DkErrorRow *last = export->rows->len ? export->rows->pdata[export->rows->len - 1] : NULL;
    if (last && !dk_names_contain((const char *const[]){last->table, NULL}, row->table))
        return dk_fail(error,
                       "a file holds the rows of one table, and there are some of both %s and %s; "
                       "choose with --table",
                       last->table, row->table);
    if (last && row->line > 0 && g_str_equal(last->id, row->id))
        return true; /* another result of one row's join */
    bool is_new_step =
        !last || !g_str_equal(last->run_id, row->run_id) || last->step_number != row->step_number;
    g_autoptr(DkJson) data = dk_json_read_object(row->data);
    dk_sheet_add_columns(&export->columns,
                         is_new_step ? dk_standing_origin(export->past, row) : NULL, data);
    export->has_surplus |= dk_json_member(data, DK_SURPLUS_COLUMN) != NULL;
    DkErrorRow *kept = dk_error_row_keep(row);
    g_ptr_array_add(export->rows, kept);
    if (g_str_equal(kept->code, "malformed"))
        export->short_row = kept;
    return true;
}

/* The name that a column of the table had in the source, or NULL where the step computes it. */
static char *source_name(const DkPastStep *origin, const char *column)
{
    const char *const names[] = {column, NULL};
    const char *item;
    const char *value;
    for (size_t i = 0; (item = dk_json_text(origin->definition, "rename", i)); i++) {
        g_autofree char *old_name = dk_pair_split(item, &value);
        if (value && dk_names_contain(names, value))
            return g_steal_pointer(&old_name);
    }
    for (size_t i = 0; (item = dk_json_text(origin->definition, "derive", i)); i++) {
        g_autofree char *name = dk_pair_split(item, &value);
        if (dk_names_contain(names, name))
            return NULL;
    }
    return g_strdup(column);
}

/* A row with too few fields names only those. The table remembers what else it is supplied. */
static bool add_remembered_columns(Export *export, DkDb *db, GError **error)
{
    const DkPastStep *origin =
        export->short_row ? dk_standing_origin(export->past, export->short_row) : NULL;
    if (!origin || !*origin->table || dk_past_has(origin, "_columns"))
        return true;
    g_autoptr(DkTable) table = dk_table_describe(db, origin->table, error);
    g_autoptr(DkState) state = table ? dk_state_read(db, table, error) : NULL;
    const char *supplied = state ? dk_state_get(state, "columns", NULL) : NULL;
    g_auto(GStrv) names = g_strsplit(supplied ? supplied : "", "\n", -1);
    for (char **column = names; *column; column++) {
        g_autofree char *name = source_name(origin, *column);
        if (name && dk_schema_find(&export->columns, name) < 0)
            add_column(&export->columns, name);
    }
    return state != NULL;
}

/* An apostrophe keeps a spreadsheet from taking text for a formula, a date or a number. */
static DkValue protect(Export *export, const char *text)
{
    if (!text || !*text ||
        (export->is_workbook ? *text != '\'' : g_regex_match(export->harmless, text, 0, NULL)))
        return dk_string(text && *text ? text : NULL);
    size_t size = strlen(text) + 2;
    char *marked = dk_arena_alloc(&export->arena, size);
    g_snprintf(marked, size, "'%s", text);
    return dk_string(marked);
}

static bool write_row(Export *export, const DkErrorRow *row, DkCsvWriter *csv, GError **error)
{
    g_autoptr(DkJson) data = dk_json_read_object(row->data);
    g_autofree char *place = g_strdup_printf("%s:%" G_GINT64_FORMAT, row->source, row->line);
    g_autofree char *problem =
        g_strconcat(row->column, *row->column ? ": " : "", row->message, NULL);
    size_t width = export->columns.count + G_N_ELEMENTS(notes) - 1;
    DkValue *cells = dk_arena_alloc(&export->arena, width * sizeof *cells);
    for (size_t i = 0; i < export->columns.count; i++)
        cells[i + 1] = protect(export, dk_json_text(data, export->columns.columns[i].name, 0));
    cells[0] = dk_string(row->id);
    cells[width - 2] = protect(export, place);
    cells[width - 1] = protect(export, problem);
    bool done = dk_csv_writer_row(csv, cells, width, error);
    dk_arena_reset(&export->arena);
    return done;
}

/* A source may have its own _id, and two nights' files may spell one name differently. */
static void add_heading(Export *export, DkSchema *header, const char *name)
{
    const char *shown = *name ? protect(export, name).text : name;
    bool is_taken =
        dk_names_contain(notes, name) || dk_schema_find(header, shown) >= 0 || find_tag(name);
    g_autofree char *tagged = g_strdup_printf("%s (column %zu)", shown, header->count + 1);
    dk_schema_add(header, is_taken ? tagged : shown, (DkType){0});
}

static bool write_rows(Export *export, const char *path, GError **error)
{
    g_auto(DkCsvWriter) csv = {0};
    if (export->has_surplus)
        dk_schema_add(&export->columns, DK_SURPLUS_COLUMN, (DkType){0});
    if (!dk_csv_writer_open(&csv, path, error))
        return false;
    export->is_workbook = csv.workbook != NULL;
    g_auto(DkSchema) header = {0};
    dk_schema_add(&header, notes[0], (DkType){0});
    for (size_t i = 0; i < export->columns.count; i++)
        add_heading(export, &header, export->columns.columns[i].name);
    for (const char *const *note = notes + 1; *note; note++)
        dk_schema_add(&header, *note, (DkType){0});
    /* Excel needs the byte-order mark to see UTF-8. */
    bool done = (csv.workbook || g_str_equal(path, "-") ||
                 dk_output_write(csv.output, "\xEF\xBB\xBF", 3, error)) &&
                dk_csv_writer_header(&csv, &header, error);
    for (size_t i = 0; done && i < export->rows->len; i++)
        done = write_row(export, export->rows->pdata[i], &csv, error);
    return done && dk_csv_writer_commit(&csv, error);
}

bool dk_sheet_write(DkStep *step, const DkErrorSelection *selection, const char *path,
                    GError **error)
{
    g_autoptr(GPtrArray) past = dk_past_read(step->db, error);
    g_autoptr(GPtrArray) rows = dk_error_list_new();
    /* A short whole number, or words that are no truth value and no date such as MARCH1. */
    g_autoptr(GRegex) harmless =
        g_regex_new("^(?:(?:0|[1-9][0-9]{0,10})$|(?!(?:true|false)$|\\p{L}{3,9}\\.?[-/ ]?[0-9])"
                    "[\\p{L}_])",
                    G_REGEX_CASELESS | G_REGEX_DOLLAR_ENDONLY | G_REGEX_OPTIMIZE, 0, NULL);
    Export export = {past, rows, .harmless = harmless};
    bool done = past && dk_error_rows_read(selection, NULL, gather, &export, error) &&
                add_remembered_columns(&export, step->db, error) &&
                (!dk_step_writes(step) || write_rows(&export, path, error));
    step->counts[DK_COUNT_READ] = rows->len;
    dk_schema_clear(&export.columns);
    dk_arena_clear(&export.arena);
    return done;
}

typedef struct {
    DkSheet *sheet;
    const DkSource *source;
    size_t id_cell;
} Import;

static bool keep_correction(const Import *import, const DkBatch *batch, size_t row, GError **error)
{
    DkSheet *sheet = import->sheet;
    const DkRowOrigin *origin = dk_batch_origin(batch, row);
    const DkValue *cells = dk_batch_row(batch, row);
    g_autofree char *place = dk_source_place(import->source, origin->line);
    if (origin->flaw == DK_FLAW_ENCODING)
        return dk_fail(error,
                       "%s: the bytes are not valid text; save the file as UTF-8, or name its "
                       "character set with --encoding, such as windows-1252",
                       place);
    if (origin->flaw)
        return dk_fail(error,
                       "%s: the row does not fit the header; a value that holds the delimiter "
                       "needs quotes",
                       place);
    g_autofree char *id = dk_value_to_string(&cells[import->id_cell]);
    if (!id)
        return dk_fail(error, "%s: the row has no %s; only rejected rows can be replayed", place,
                       notes[0]);
    const DkCorrection *other = g_hash_table_lookup(sheet->corrections, id);
    for (size_t i = 0; other && i < batch->width; i++) {
        if (!dk_value_equal(&cells[i], &other->cells[i]))
            return dk_fail(error, "%s: line %" G_GINT64_FORMAT " has the same %s; keep one", place,
                           other->line, notes[0]);
    }
    DkCorrection *correction = dk_arena_alloc(&sheet->arena, sizeof *correction);
    *correction =
        (DkCorrection){origin->line, dk_row_copy(cells, batch->width, &sheet->arena), false};
    g_hash_table_insert(sheet->corrections, g_steal_pointer(&id), correction);
    return true;
}

static bool keep_corrections(void *import, DkParcel *parcel, GError **error)
{
    for (size_t row = 0; row < parcel->batch.rows; row++) {
        if (!keep_correction(import, &parcel->batch, row, error))
            return false;
    }
    return true;
}

bool dk_sheet_read(DkSheet *sheet, DkStep *step, const char *path, GError **error)
{
    static const DkOptionGroup *const groups[] = {&dk_source_options, &dk_reading_options, NULL};
    g_autoptr(DkOptions) options = dk_options_new(groups, NULL, 0);
    dk_options_replace(options, "source", path);
    dk_options_replace(options, "keep-totals", "true");
    if (dk_option_given(step->options, "encoding"))
        dk_options_replace(options, "encoding", dk_option_text(step->options, "encoding"));
    g_autoptr(DkSource) source = dk_origin_open(step, options, &dk_source_origin, error);
    if (!source)
        return false;
    sheet->name = g_strdup(source->name);
    sheet->corrections = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < source->schema.count; i++) {
        const char *heading = source->schema.columns[i].name;
        heading += *heading == '\'';
        const char *tag = find_tag(heading);
        g_autofree char *name =
            tag ? g_strndup(heading, (size_t)(tag - heading)) : g_strdup(heading);
        dk_schema_add(&sheet->columns, dk_names_contain(notes, heading) ? "" : name, (DkType){0});
    }
    int id = dk_schema_find(&source->schema, notes[0]);
    if (id < 0)
        return dk_fail(error, "%s has no column %s; correct a file that --export wrote",
                       sheet->name, notes[0]);
    DkPass pass = {source, 1, .activity = "reading", .take = keep_corrections,
                   .context = &(Import){sheet, source, (size_t)id}};
    return dk_pass_run(&pass, error);
}

void dk_sheet_clear(DkSheet *sheet)
{
    g_free(sheet->name);
    dk_schema_clear(&sheet->columns);
    g_clear_pointer(&sheet->corrections, g_hash_table_unref);
    dk_arena_clear(&sheet->arena);
}

/* Saving may drop the spaces around a value, change its line ends, and put ? for each character
 * that the file's character set lacks. */
static bool is_saved_form(const DkValue *cell, const char *original, bool heeds_spaces)
{
    g_autofree char *saved = g_strndup(cell->text, cell->length);
    g_autofree char *before = g_strdup(original);
    const char *one = heeds_spaces ? saved : g_strstrip(saved);
    const char *other = heeds_spaces ? before : g_strstrip(before);
    for (;; one = g_utf8_next_char(one), other = g_utf8_next_char(other)) {
        one += strspn(one, "\r");
        other += strspn(other, "\r");
        if (!*one || !*other)
            return *one == *other;
        gunichar character = g_utf8_get_char(other);
        if (g_utf8_get_char(one) != character && (*one != '?' || character < 0x80))
            return false;
        one += character > 0xFFFF && *one == '?' && one[1] == '?';
    }
}

/* Where the reason quotes a value with spaces around it, taking them off may be the correction. */
static bool has_spaces_at_fault(const char *original, const DkErrorRow *row)
{
    if ((!g_ascii_isspace(*original) && !g_ascii_isspace(original[strlen(original) - 1])) ||
        (!g_str_equal(row->code, "no_match") && !g_str_equal(row->code, "type")))
        return false;
    DkValue value = dk_string(original);
    g_autofree char *quoted = dk_value_quote(&value);
    return strstr(row->message, quoted) != NULL;
}

DkCellHistory dk_sheet_interpret(DkValue *cell, const char *original, const DkErrorRow *row)
{
    if (cell->kind != DK_TEXT && cell->kind != DK_NULL)
        return DK_CELL_EDITED;
    if (cell->kind == DK_NULL && original && *original)
        return DK_CELL_EDITED;
    bool is_marked = cell->kind == DK_TEXT && cell->length > 0 && cell->text[0] == '\'';
    if (is_marked)
        *cell = dk_bytes(DK_TEXT, cell->text + 1, cell->length - 1);
    if (cell->kind == DK_NULL ||
        (original && *original &&
         is_saved_form(cell, original, has_spaces_at_fault(original, row)))) {
        *cell = dk_string(original);
        return DK_CELL_KEPT;
    }
    if (cell->length == 0)
        *cell = dk_null();
    return is_marked ? DK_CELL_EDITED : DK_CELL_RETYPED;
}
