/* A Mondrian 3 schema: shared dimensions, and a cube for each table of facts. */
#include "job/export/model.h"
#include "steps/scd/layout.h"

typedef struct {
    const DkModel *model;
    const DkTablePlan *plan;
    GString *out;
} Writer;

G_GNUC_PRINTF(2, 3) static void put(const Writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(writer->out, text);
}

static void put_column(const Writer *writer, const char *attribute, int column)
{
    g_autofree char *name = dk_plan_column_name(writer->model, writer->plan, column);
    put(writer, " %s=\"%s\"", attribute, name);
}

static void put_table(const Writer *writer, const char *indent)
{
    g_autofree char *schema = dk_plan_schema(writer->model, writer->plan);
    g_autofree char *name = dk_plan_name(writer->model, writer->plan);
    put(writer, "%s<Table name=\"%s\"", indent, name);
    if (schema)
        put(writer, " schema=\"%s\"", schema);
    put(writer, "/>\n");
}

/* A point would divide the name in MDX. */
static char *title_of(const DkTablePlan *plan)
{
    return g_strdelimit(g_strdup(plan->label), ".", '_');
}

static const DkColumn *column_at(const Writer *writer, int column)
{
    return &writer->plan->design.columns.columns[column];
}

/* Without a name, it is the dimension's default. */
static void open_hierarchy(const Writer *writer, const char *name)
{
    put(writer, "    <Hierarchy");
    if (name)
        put(writer, " name=\"%s\"", name);
    put(writer, " hasAll=\"true\"");
    put_column(writer, "primaryKey", dk_plan_key(writer->plan));
    put(writer, ">\n");
    put_table(writer, "      ");
}

/* Ends the open tag of `element` with its column, and closes it. */
static void close_with_column(const Writer *writer, const char *element, const char *expression,
                              int index)
{
    const DkDialect *dialect = writer->model->dialect;
    const DkColumn *column = column_at(writer, index);
    if (dialect != &dk_sqlite_dialect || column->type.kind != DK_DECIMAL) {
        put_column(writer, "column", index);
        put(writer, "/>\n");
        return;
    }
    /* Mondrian takes a result's type from its first row. In SQLite that may hold an integer, and
     * the fractions of the other rows would be cut off. */
    g_autofree char *table = dk_plan_name(writer->model, writer->plan);
    g_autofree char *sql = dk_sql_table_name(dialect, table, column->name);
    put(writer, "><%s><SQL dialect=\"generic\">%s * 1.0</SQL></%s></%s>\n", expression, sql,
        expression, element);
}

static void open_level(const Writer *writer, const char *name, int column, bool is_unique)
{
    static const char *const types[DK_ANY + 1] = {
        [DK_INTEGER] = "Integer", [DK_DECIMAL] = "Numeric",     [DK_FLOAT] = "Numeric",
        [DK_BOOLEAN] = "Boolean", [DK_TIMESTAMP] = "Timestamp", [DK_INSTANT] = "Timestamp",
        [DK_DATE] = "Date"};
    const char *type = types[column_at(writer, column)->type.kind];
    put(writer, "      <Level name=\"%s\" type=\"%s\" uniqueMembers=\"%s\"", name,
        type ? type : "String", is_unique ? "true" : "false");
}

static void close_level(const Writer *writer, int column)
{
    close_with_column(writer, "Level", "KeyExpression", column);
}

typedef struct {
    const char *name;
    const char *key;
    const char *label;
    const char *type;
} Level;

/* A hierarchy of a date or time dimension, with those of its levels that the table has. */
typedef struct {
    const char *tool;
    const char *name;
    Level levels[6];
} Hierarchy;

#define DAY_LEVEL                                                                                  \
    {                                                                                              \
        "Day", "day_id", "day_label", "TimeDays"                                                   \
    }

static const Hierarchy hierarchies[] = {
    {"date",
     NULL,
     {{"Year", "year_id", "year_label", "TimeYears"},
      {"Quarter", "quarter_id", "quarter_label", "TimeQuarters"},
      {"Month", "month_id", "month_label", "TimeMonths"},
      DAY_LEVEL}},
    {"date",
     "Weekly",
     {{"Year", "week_year", NULL, "TimeYears"},
      {"Week", "week_id", "week_label", "TimeWeeks"},
      DAY_LEVEL}},
    {"date",
     "Fiscal",
     {{"Year", "fiscal_year", "fiscal_year_label", "TimeYears"},
      {"Quarter", "fiscal_quarter_id", "fiscal_quarter_label", "TimeQuarters"},
      {"Period", "fiscal_period_id", "fiscal_period_label", "TimeMonths"},
      DAY_LEVEL}},
    {"time",
     NULL,
     {{"Hour", "hour_of_day", "hour_label", "Regular"},
      {"Time", "time_id", "time_of_day", "Regular"}}},
    {"time", "Day part", {{"Day part", "day_part_number", "day_part", "Regular"}}},
};

static int find_offered(const Writer *writer, const char *offered)
{
    g_autofree char *name = offered ? dk_offer_name(writer->plan->options, offered) : NULL;
    int column = name ? dk_schema_find(&writer->plan->design.columns, name) : -1;
    return column >= 0 && g_str_equal(dk_plan_offer(writer->plan, (size_t)column)->name, offered)
               ? column
               : -1;
}

static void put_hierarchy(const Writer *writer, const Hierarchy *hierarchy)
{
    bool has_own_level = !hierarchy->name;
    for (const Level *level = hierarchy->levels; level->name; level++)
        has_own_level |= find_offered(writer, level->key) > 0;
    if (!has_own_level)
        return;
    open_hierarchy(writer, hierarchy->name);
    for (const Level *level = hierarchy->levels; level->name; level++) {
        int key = find_offered(writer, level->key);
        int label = find_offered(writer, level->label);
        if (key < 0)
            continue;
        open_level(writer, level->name, key, true);
        if (label >= 0)
            put_column(writer, "nameColumn", label);
        put(writer, " levelType=\"%s\"", level->type);
        close_level(writer, key);
    }
    put(writer, "    </Hierarchy>\n");
}

static bool is_reference(const GArray *references, int column)
{
    for (size_t i = 0; i < references->len; i++) {
        if (g_array_index(references, DkReference, i).column == column)
            return true;
    }
    return false;
}

/* The members by their key in the source, and then a hierarchy for each attribute. */
static void put_attributes(const Writer *writer)
{
    const DkTablePlan *plan = writer->plan;
    const char *const *key = dk_plan_is_main(plan) ? dk_option_list(plan->options, "key") : NULL;
    g_autoptr(GArray) references = dk_plan_references(writer->model, plan);
    g_auto(DkTableDesign) history = {0};
    if (dk_plan_is_main(plan) && g_str_equal(plan->tool, "scd"))
        dk_layout_design_tail(plan->options, &history);
    open_hierarchy(writer, NULL);
    for (int i = 0; i < (int)plan->design.columns.count; i++) {
        if (key ? dk_names_contain(key, column_at(writer, i)->name) : i == dk_plan_key(plan)) {
            open_level(writer, column_at(writer, i)->name, i, false);
            close_level(writer, i);
        }
    }
    put(writer, "    </Hierarchy>\n");
    for (int i = 0; i < (int)plan->design.columns.count; i++) {
        const char *name = column_at(writer, i)->name;
        if (i == dk_plan_key(plan) || dk_names_contain(key, name) || is_reference(references, i) ||
            dk_schema_find(&history.columns, name) >= 0)
            continue;
        open_hierarchy(writer, name);
        open_level(writer, name, i, true);
        close_level(writer, i);
        put(writer, "    </Hierarchy>\n");
    }
}

static void put_dimension(const Writer *writer)
{
    const char *tool = writer->plan->tool;
    g_autofree char *title = title_of(writer->plan);
    put(writer, "  <Dimension name=\"%s\" type=\"%s\">\n", title,
        g_str_equal(tool, "date") ? "TimeDimension" : "StandardDimension");
    for (size_t i = 0; i < G_N_ELEMENTS(hierarchies); i++) {
        if (g_str_equal(hierarchies[i].tool, tool))
            put_hierarchy(writer, &hierarchies[i]);
    }
    if (!dk_plan_offer(writer->plan, 0))
        put_attributes(writer);
    put(writer, "  </Dimension>\n");
}

/* Keys and codes are numbers that nobody adds up. */
static bool is_measure(const Writer *writer, const GArray *references, int index)
{
    const DkOptions *options = writer->plan->options;
    const DkColumn *column = column_at(writer, index);
    for (size_t i = 0; i < options->nested->len; i++) {
        for (const char *const *item = dk_option_list(options->nested->pdata[i], "on");
             item && *item; item++) {
            const char *other;
            g_autofree char *field = dk_pair_split(*item, &other);
            if (dk_schema_find(&writer->plan->design.columns, field) == index)
                return false;
        }
    }
    return dk_kind_is_number(column->type.kind) && !is_reference(references, index) &&
           !dk_names_contain(dk_option_list(options, "key"), column->name) &&
           !g_str_has_suffix(column->name, "_id") && !g_str_has_suffix(column->name, "_sk");
}

static void put_usage(const Writer *writer, const GArray *references, const DkReference *reference)
{
    g_autofree char *source = title_of(reference->table);
    size_t roles = 0;
    for (size_t i = 0; i < references->len; i++)
        roles += g_array_index(references, DkReference, i).table == reference->table;
    put(writer, "    <DimensionUsage name=\"%s\" source=\"%s\"",
        roles > 1 ? column_at(writer, reference->column)->name : source, source);
    put_column(writer, "foreignKey", reference->column);
    put(writer, "/>\n");
}

static void put_measure(const Writer *writer, int column)
{
    put(writer, "    <Measure name=\"%s\" aggregator=\"sum\"", column_at(writer, column)->name);
    close_with_column(writer, "Measure", "MeasureExpression", column);
}

static void put_cube(const Writer *writer, const GArray *references)
{
    g_autofree char *title = title_of(writer->plan);
    put(writer, "  <Cube name=\"%s\">\n", title);
    put_table(writer, "    ");
    for (size_t i = 0; i < references->len; i++)
        put_usage(writer, references, &g_array_index(references, DkReference, i));
    for (int i = 0; i < (int)writer->plan->design.columns.count; i++) {
        if (is_measure(writer, references, i))
            put_measure(writer, i);
    }
    put(writer, "    <Measure name=\"Row count\" aggregator=\"count\"/>\n  </Cube>\n");
}

static bool is_dimension(const DkModel *model, const DkTablePlan *plan)
{
    bool is_one = dk_plan_is_main(plan) && !g_str_equal(plan->tool, "load");
    for (size_t i = 0; !is_one && i < model->tables->len; i++) {
        g_autoptr(GArray) references = dk_plan_references(model, dk_model_table(model, i));
        for (size_t k = 0; k < references->len; k++)
            is_one |= g_array_index(references, DkReference, k).table == plan;
    }
    return is_one && dk_plan_key(plan) >= 0;
}

bool dk_export_mondrian(const DkModel *model, GString *out, GError **error G_GNUC_UNUSED)
{
    Writer writer = {model, NULL, out};
    put(&writer, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Schema name=\"%s\">\n", model->name);
    for (size_t i = 0; i < model->tables->len; i++) {
        writer.plan = dk_model_table(model, i);
        if (is_dimension(model, writer.plan))
            put_dimension(&writer);
    }
    for (size_t i = 0; i < model->tables->len; i++) {
        writer.plan = dk_model_table(model, i);
        g_autoptr(GArray) references = dk_plan_references(model, writer.plan);
        if (references->len > 0 && !is_dimension(model, writer.plan))
            put_cube(&writer, references);
    }
    put(&writer, "</Schema>\n");
    return true;
}
