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

static DkValue marked(const DkHistoryRules *rules, const DkValue *row, const DkValue *before,
                      int column, DkArena *arena)
{
    int own[] = {rules->surrogate, rules->version, rules->valid_from,
                 rules->valid_to,  rules->scd_id,  rules->updated_at};
    if (column == rules->valid_to && dk_version_is_open(rules, row))
        return dk_string("(current)");
    if (!before || dk_indexes_contain(&(DkIndexes){own, G_N_ELEMENTS(own)}, column) ||
        dk_value_equal(&row[column], &before[column]))
        return row[column];
    g_autofree char *text = dk_value_to_string(&row[column]);
    g_autofree char *mark = g_strconcat("*", text ? text : "NULL", NULL);
    return dk_string(dk_arena_copy(arena, mark, strlen(mark) + 1));
}

typedef struct {
    const DkHistoryRules *rules;
    DkValue as_of; /* or NULL */
    bool is_timeline;
    DkIndexes columns;
    DkDisplay display;
} Showing;

static bool holds_at(const DkHistoryRules *rules, const DkValue *row, int64_t time)
{
    return dk_version_start(rules, row) <= time && time < dk_version_end(rules, row) &&
           !dk_version_is_marked(rules, row);
}

static bool show_member(void *context, DkVersion *versions, size_t count, DkArena *arena,
                        GError **error)
{
    Showing *showing = context;
    const DkIndexes *columns = &showing->columns;
    DkValue *cells = dk_arena_alloc(arena, columns->count * sizeof *cells);
    for (size_t place = 0; place < count; place++) {
        const DkValue *row = versions[place].row;
        if (showing->as_of.kind && !holds_at(showing->rules, row, showing->as_of.integer))
            continue;
        for (size_t i = 0; i < columns->count; i++)
            cells[i] = showing->is_timeline
                           ? marked(showing->rules, row, place ? versions[place - 1].row : NULL,
                                    columns->items[i], arena)
                           : row[columns->items[i]];
        if (!dk_display_row(&showing->display, cells, columns->count, error))
            return false;
    }
    return true;
}

static bool run(DkStep *step, GError **error)
{
    g_auto(DkDimensionReader) reader = {0};
    g_autoptr(GString) where = g_string_new(NULL);
    const char *as_of = dk_option_text(step->options, "as-of");
    Showing showing = {&reader.rules,
                       .is_timeline = !as_of && !dk_option_given(step->options, "output"),
                       .display.step = step};
    if (!open_dimension(step, &reader, where, error) ||
        (as_of && !dk_layout_read_time(step, reader.table, &reader.rules, "as-of", as_of,
                                       &showing.as_of, error)) ||
        !dk_reader_read(&reader, step, where->len ? where->str : NULL, true, error))
        return false;
    if (reader.row_count == 0 && where->len > 0)
        return dk_fail(error, "%s has no such member", step->table_name);
    choose_columns(&reader, showing.is_timeline, &showing.columns, &showing.display.columns);
    bool done = dk_reader_walk(&reader, show_member, &showing, error) &&
                dk_display_finish(&showing.display, error);
    dk_indexes_clear(&showing.columns);
    dk_display_clear(&showing.display);
    return done;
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
