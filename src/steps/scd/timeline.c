/* The `history` tool. */
#include "steps/tool.h"

#include "config/values.h"
#include "steps/display.h"
#include "steps/scd/layout.h"
#include "steps/scd/reader.h"

static const DkOptionGroup own_options = {
    "History", (const DkOption[]){
                   {"table", DK_OPTION_TEXT, "TABLE", "the dimension", .check = dk_check_table,
                    .required = true},
                   {"key", DK_OPTION_LIST, "COLUMN[=VALUE]",
                    .help = "the member whose versions to show; without values, every member"},
                   {"as-of", DK_OPTION_TEXT, "TIMESTAMP", "show only what was valid at this time",
                    .check = dk_check_timestamp},
                   {"output", DK_OPTION_PATH, "FILE",
                    .help = "write CSV, without marks; - is standard output"},
                   {0},
               }};

static bool validate(const DkOptions *options, const DkConfiguration *configuration G_GNUC_UNUSED,
                     GError **error)
{
    return dk_option_given(options, "key") || dk_option_given(options, "as-of") ||
           dk_options_refuse(options, NULL, error,
                             "name a member, as in --key customer_id=7, or a time with --as-of");
}

static bool open_dimension(DkStep *step, DkDimensionReader *reader, GString *where, GError **error)
{
    const char *const *items = dk_option_list(step->options, "key");
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    for (; items && *items; items++) {
        const char *value;
        g_ptr_array_add(names, dk_pair_split(*items, &value));
        g_ptr_array_add(values, (char *)value);
    }
    step->db = dk_step_connect(step, "target", DK_ACCESS_EXISTING, error);
    DkTable *table = step->db ? dk_table_require(step->db, step->table_name, error) : NULL;
    if (!table || !dk_reader_open(reader, step, table, (const char *const *)names->pdata, error))
        return false;
    for (size_t i = 0; i < values->len; i++) {
        const DkColumn *column = &table->columns.columns[reader->key.items[i]];
        DkConverter converter = dk_step_converter(step, &column->type);
        DkValue value;
        if (!values->pdata[i])
            continue;
        if (!dk_convert_option(&converter, "key", values->pdata[i], &value, &reader->arena, error))
            return false;
        g_autofree char *equals = dk_sql_equals(step->db->dialect, column, &value);
        g_string_append_printf(where, "%s%s", where->len ? " AND " : "", equals);
    }
    return true;
}

/* A timeline starts with its times, and leaves out the flags that only repeat them. */
static void choose_columns(const DkDimensionReader *reader, bool is_timeline, DkIndexes *shown,
                           DkSchema *headings)
{
    const DkHistoryRules *rules = &reader->rules;
    int leading[] = {rules->version, rules->valid_from, rules->valid_to};
    for (size_t i = 0; is_timeline && i < G_N_ELEMENTS(leading); i++) {
        if (leading[i] >= 0)
            dk_indexes_add(shown, leading[i]);
    }
    for (int i = 0; i < (int)reader->table->columns.count; i++) {
        if (!dk_indexes_contain(shown, i) && !(is_timeline && i == rules->current))
            dk_indexes_add(shown, i);
    }
    for (size_t i = 0; i < shown->count; i++)
        dk_schema_add_copy(headings, &reader->table->columns.columns[shown->items[i]]);
}

static DkValue marked(DkDimensionReader *reader, const DkValue *row, const DkValue *before,
                      int column)
{
    const DkHistoryRules *rules = &reader->rules;
    int own[] = {rules->surrogate, rules->version, rules->valid_from,
                 rules->valid_to,  rules->scd_id,  rules->updated_at};
    if (column == rules->valid_to && dk_version_is_open(rules, row))
        return dk_string("(current)");
    if (!before || dk_indexes_contain(&(DkIndexes){own, G_N_ELEMENTS(own)}, column) ||
        dk_value_equal(&row[column], &before[column]))
        return row[column];
    g_autofree char *text = dk_value_to_string(&row[column]);
    g_autofree char *mark = g_strconcat("*", text ? text : "NULL", NULL);
    return dk_string(dk_arena_copy(&reader->arena, mark, strlen(mark) + 1));
}

static bool run(DkStep *step, GError **error)
{
    g_auto(DkDimensionReader) reader = {0};
    g_autoptr(GString) where = g_string_new(NULL);
    if (!open_dimension(step, &reader, where, error) ||
        !dk_reader_read(&reader, step->db, where->len ? where->str : NULL, true, error))
        return false;
    const DkHistoryRules *rules = &reader.rules;
    const char *as_of = dk_option_text(step->options, "as-of");
    bool is_timeline = !as_of && !dk_option_given(step->options, "output");
    DkValue time = dk_null();
    if (as_of && !dk_layout_read_time(step, reader.table, rules, "as-of", as_of, &time, error))
        return false;
    size_t count = dk_buffer_count(&reader.rows, DkValue *);
    if (count == 0 && where->len > 0)
        return dk_fail(error, "%s has no such member", step->table_name);
    g_auto(DkDisplay) display = {.step = step};
    g_auto(DkIndexes) shown = {0};
    choose_columns(&reader, is_timeline, &shown, &display.columns);
    DkValue *cells = dk_arena_alloc(&reader.arena, shown.count * sizeof *cells);
    for (DkValue **row = dk_buffer_items(&reader.rows, DkValue *); count > 0; row++, count--) {
        if (as_of &&
            (dk_version_start(rules, *row) > time.integer ||
             dk_version_end(rules, *row) <= time.integer || dk_version_is_marked(rules, *row)))
            continue;
        bool continues = row > dk_buffer_items(&reader.rows, DkValue *) &&
                         dk_reader_member_size(&reader, row - 1, 2) == 2;
        for (size_t i = 0; i < shown.count; i++)
            cells[i] = is_timeline
                           ? marked(&reader, *row, continues ? row[-1] : NULL, shown.items[i])
                           : (*row)[shown.items[i]];
        if (!dk_display_row(&display, cells, shown.count, error))
            return false;
    }
    return dk_display_finish(&display, error);
}

const DkTool dk_history_tool = {
    .name = "history",
    .summary = "show a member's versions with * on what changed, or a dimension as of a time",
    .example = "--table dim_customer --key customer_id=7",
    .groups =
        (const DkOptionGroup *const[]){&own_options, &dk_target_options, &dk_layout_options, NULL},
    .validate = validate,
    .run = run,
    .only_shows = true,
};
