#include "steps/scd/reader.h"

#include "base/log.h"
#include "steps/scd/layout.h"

typedef struct {
    DkDimensionReader *reader;
    DkIndexes slots;
    DkValue *row;
} Reading;

bool dk_reader_open(DkDimensionReader *reader, const DkStep *step, DkTable *table,
                    const char *const *key, GError **error)
{
    DkHistoryRules *rules = &reader->rules;
    reader->table = table;
    for (; key && *key; key++) {
        int column = dk_schema_require(&table->columns, *key, "key", table->label, error);
        if (column < 0)
            return false;
        dk_indexes_add(&reader->key, column);
    }
    if (!dk_layout_discover(step, step->options, table, rules, &reader->arena, error) ||
        !dk_layout_find_unknown(step->db, step->options, table, rules, &reader->has_unknown, error))
        return false;
    dk_layout_locate(table, rules, &reader->key);
    rules->width = dk_table_row_width(table);
    return true;
}

static bool keep_row(void *context, DkValue *values, size_t width, GError **error G_GNUC_UNUSED)
{
    Reading *reading = context;
    DkDimensionReader *reader = reading->reader;
    const DkHistoryRules *rules = &reader->rules;
    for (size_t i = 0; i < width; i++)
        reading->row[reading->slots.items[i]] = values[i];
    if (rules->surrogate < 0 ||
        dk_whole_number(&reading->row[rules->surrogate]) != rules->unknown_key)
        *dk_buffer_push(&reader->rows, DkValue *) =
            dk_row_copy(reading->row, rules->width, &reader->arena);
    if (dk_buffer_count(&reader->rows, DkValue *) % 16384 == 0)
        dk_progress("reading", (int64_t)dk_buffer_count(&reader->rows, DkValue *), 0);
    return true;
}

static int compare_keys(const DkDimensionReader *reader, const DkValue *one, const DkValue *other)
{
    int order = 0;
    for (size_t i = 0; order == 0 && i < reader->key.count; i++)
        order = dk_value_compare(&one[reader->key.items[i]], &other[reader->key.items[i]]);
    return order;
}

static int compare_rows(const void *first, const void *second, void *context)
{
    const DkDimensionReader *reader = context;
    const DkHistoryRules *rules = &reader->rules;
    const DkValue *one = *(DkValue *const *)first;
    const DkValue *other = *(DkValue *const *)second;
    int order = compare_keys(reader, one, other);
    int64_t times[2][2] = {{dk_version_start(rules, one), dk_version_start(rules, other)},
                           {dk_version_end(rules, one), dk_version_end(rules, other)}};
    for (size_t i = 0; order == 0 && i < 2; i++)
        order = dk_compare_int64(&times[i][0], &times[i][1]);
    return order;
}

bool dk_reader_read(DkDimensionReader *reader, DkDb *db, const char *where, bool whole,
                    GError **error)
{
    const DkTable *table = reader->table;
    g_autofree DkValue *row = g_new0(DkValue, reader->rules.width);
    Reading reading = {reader, .row = row};
    g_auto(DkIndexes) own = {0};
    g_auto(DkSchema) select = {0};
    dk_layout_columns(&reader->rules, &own);
    for (int i = 0; i < (int)reader->rules.width; i++) {
        bool is_locator = i >= (int)table->columns.count;
        if (whole || is_locator || i == reader->rules.surrogate || dk_indexes_contain(&own, i) ||
            dk_indexes_contain(&reader->key, i)) {
            dk_indexes_add(&reading.slots, i);
            dk_schema_add_copy(
                &select, is_locator ? &table->locator.columns[(size_t)i - table->columns.count]
                                    : &table->columns.columns[i]);
        }
    }
    bool done = dk_db_scan(
        db, &(DkScan){table, &select, where, .on_row = keep_row, .context = &reading}, error);
    dk_indexes_clear(&reading.slots);
    if (reader->rows.length > 0)
        g_qsort_with_data(reader->rows.data, (int)dk_buffer_count(&reader->rows, DkValue *),
                          sizeof(DkValue *), compare_rows, reader);
    return done;
}

size_t dk_reader_member_size(const DkDimensionReader *reader, DkValue *const *rows, size_t count)
{
    size_t size = 1;
    while (size < count && compare_keys(reader, rows[0], rows[size]) == 0)
        size++;
    return size;
}

char *dk_reader_name(const DkDimensionReader *reader, const DkValue *row)
{
    GString *name = g_string_new(NULL);
    for (size_t i = 0; i < reader->key.count; i++) {
        g_autofree char *value = dk_value_to_string(&row[reader->key.items[i]]);
        g_string_append_printf(name, "%s%s=%s", i ? ", " : "",
                               reader->table->columns.columns[reader->key.items[i]].name,
                               value ? value : "NULL");
    }
    return g_string_free(name, FALSE);
}

void dk_reader_clear(DkDimensionReader *reader)
{
    dk_table_free(reader->table);
    dk_indexes_clear(&reader->key);
    dk_buffer_clear(&reader->rows);
    dk_arena_clear(&reader->arena);
}
