#include "steps/scd/reader.h"

#include "base/log.h"
#include "engine/target.h"
#include "steps/scd/layout.h"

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

/* The sorter's rows have the key, the start and the end, and then the other columns. */
enum {
    TIMES = 2
};

typedef struct {
    DkDimensionReader *reader;
    bool has_unknown_key;
    DkValue *row; /* laid out like the table's */
    DkValue *sorted;
} Reading;

static bool keep_row(void *context, DkValue *values, size_t width G_GNUC_UNUSED, GError **error)
{
    const Reading *reading = context;
    DkDimensionReader *reader = reading->reader;
    const DkHistoryRules *rules = &reader->rules;
    for (size_t i = 0; i < reader->slots.count; i++) {
        if (reader->slots.items[i] >= 0)
            reading->sorted[i] = reading->row[reader->slots.items[i]] = *values++;
    }
    if (reading->has_unknown_key &&
        dk_whole_number(&reading->row[rules->surrogate]) == rules->unknown_key)
        return true;
    reading->sorted[reader->key.count] = dk_integer(dk_version_start(rules, reading->row));
    reading->sorted[reader->key.count + 1] = dk_integer(dk_version_end(rules, reading->row));
    if (++reader->row_count % 16384 == 0)
        dk_progress("reading", reader->row_count, 0);
    return dk_sorter_add(reader->sorter, reading->sorted, error);
}

static void choose_slots(DkDimensionReader *reader, bool whole)
{
    g_auto(DkIndexes) own = {0};
    dk_layout_columns(&reader->rules, &own);
    dk_indexes_add(&own, reader->rules.surrogate);
    for (size_t i = 0; i < reader->key.count + TIMES; i++)
        dk_indexes_add(&reader->slots, i < reader->key.count ? reader->key.items[i] : -1);
    for (int i = 0; i < (int)reader->rules.width; i++) {
        bool is_locator = i >= (int)reader->table->columns.count;
        if ((whole || is_locator || dk_indexes_contain(&own, i)) &&
            !dk_indexes_contain(&reader->key, i))
            dk_indexes_add(&reader->slots, i);
    }
}

bool dk_reader_read(DkDimensionReader *reader, const DkStep *step, const char *where, bool whole,
                    GError **error)
{
    g_auto(DkSchema) all = {0};
    g_auto(DkSchema) select = {0};
    dk_table_select_rows(reader->table, NULL, &all);
    choose_slots(reader, whole);
    for (size_t i = 0; i < reader->slots.count; i++) {
        if (reader->slots.items[i] >= 0)
            dk_schema_add_copy(&select, &all.columns[reader->slots.items[i]]);
    }
    reader->sorter =
        dk_sorter_new(reader->slots.count, reader->key.count + TIMES, step->run->memory / 4);
    g_autofree DkValue *rows = g_new0(DkValue, all.count + reader->slots.count);
    Reading reading = {
        reader, reader->rules.surrogate >= 0 && !dk_option_given(step->options, "no-unknown"), rows,
        rows + all.count};
    return dk_db_scan(
        step->db, &(DkScan){reader->table, &select, where, .on_row = keep_row, .context = &reading},
        error);
}

typedef struct {
    const DkDimensionReader *reader;
    DkMemberHandler on_member;
    void *context;
    DkBuffer versions; /* of the member so far */
    DkArena arena;
} Walk;

static bool end_member(Walk *walk, GError **error)
{
    size_t count = dk_buffer_count(&walk->versions, DkVersion);
    bool done =
        count == 0 || walk->on_member(walk->context, dk_buffer_items(&walk->versions, DkVersion),
                                      count, &walk->arena, error);
    walk->versions.length = 0;
    dk_arena_reset(&walk->arena);
    return done;
}

static bool add_version(void *context, const DkValue *sorted, GError **error)
{
    Walk *walk = context;
    const DkIndexes *key = &walk->reader->key;
    const DkIndexes *slots = &walk->reader->slots;
    bool continues = walk->versions.length > 0 && key->count > 0;
    for (size_t i = 0; continues && i < key->count; i++)
        continues = dk_value_compare(&sorted[i], dk_buffer_items(&walk->versions, DkVersion)->row +
                                                     key->items[i]) == 0;
    if (!continues && !end_member(walk, error))
        return false;
    size_t size = walk->reader->rules.width * sizeof(DkValue);
    DkValue *row = memset(dk_arena_alloc(&walk->arena, size), 0, size);
    const DkValue *copy = dk_row_copy(sorted, slots->count, &walk->arena);
    for (size_t i = 0; i < slots->count; i++) {
        if (slots->items[i] >= 0)
            row[slots->items[i]] = copy[i];
    }
    *dk_buffer_push(&walk->versions, DkVersion) = (DkVersion){.row = row};
    return true;
}

bool dk_reader_walk(const DkDimensionReader *reader, DkMemberHandler on_member, void *context,
                    GError **error)
{
    Walk walk = {reader, on_member, .context = context};
    bool done =
        dk_sorter_read(reader->sorter, add_version, &walk, error) && end_member(&walk, error);
    dk_buffer_clear(&walk.versions);
    dk_arena_clear(&walk.arena);
    return done;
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
    dk_indexes_clear(&reader->slots);
    dk_sorter_free(reader->sorter);
    dk_arena_clear(&reader->arena);
}
