#include "steps/scd/layout.h"

#include "config/values.h"

static bool check_open_end(const char *text, GError **error)
{
    return g_ascii_strcasecmp(text, "null") == 0 || dk_check_timestamp(text, error);
}

static bool check_key(const char *text, GError **error)
{
    return g_ascii_string_to_signed(text, 10, G_MININT, G_MAXINT, NULL, NULL) ||
           dk_usage(error, "\"%s\" is not a whole number", text);
}

const DkOptionGroup dk_layout_options = {
    "Existing dimensions",
    (const DkOption[]){
        {"style", DK_OPTION_TEXT, "dimkit|kettle|dbt",
         "set the options below as that tool has them", .fallback = "dimkit"},
        {"surrogate-key", DK_OPTION_TEXT, "COLUMN|none",
         .help = "(default: the integer primary key; in a new table, its name with _sk)"},
        {"valid-from", DK_OPTION_TEXT, "COLUMN", .help = "(default: valid_from)"},
        {"valid-to", DK_OPTION_TEXT, "COLUMN", .help = "(default: valid_to)"},
        {"version-column", DK_OPTION_TEXT, "COLUMN|none", .help = "(default: version)"},
        {"current-column", DK_OPTION_TEXT, "COLUMN|none", .help = "(default: is_current)"},
        {"current-values", DK_OPTION_LIST, "YES,NO",
         .help = "what that column holds (default: true and false, or Y and N in text)"},
        {"open-end", DK_OPTION_TEXT, "TIMESTAMP|null",
         "where a current version ends (default: 9999-12-31)", .check = check_open_end},
        {"inclusive-end", DK_OPTION_TEXT, "DURATION",
         "a version ends this long before the next starts, such as 1s or 1d",
         .check = dk_check_duration},
        {"unknown-key", DK_OPTION_TEXT, "N",
         "the unknown member's surrogate key (default: 0, or -1 where the table has only that)",
         .check = check_key},
        {"first-valid-from", DK_OPTION_TEXT, "TIMESTAMP",
         "where a member's first version starts (default: when it is first seen)",
         .check = dk_check_timestamp},
        {0},
    }};

static const char dbt_id[] = "dbt_scd_id";
static const char dbt_updated[] = "dbt_updated_at";

/* What an option is, given the style; NULL for none. */
static const char *setting(const DkOptions *options, const char *name)
{
    static const struct {
        const char *name;
        const char *by_style[3];
    } styles[] = {
        {"valid-from", {"valid_from", "date_from", "dbt_valid_from"}},
        {"valid-to", {"valid_to", "date_to", "dbt_valid_to"}},
        {"version-column", {"version", "version"}},
        {"current-column", {"is_current", NULL}},
        {"open-end", {"9999-12-31", "2199-12-31 23:59:59.999"}},
        {"first-valid-from", {NULL, "1900-01-01"}},
    };
    const char *given = dk_option_text(options, name);
    if (given)
        return g_str_equal(given, "none") || g_ascii_strcasecmp(given, "null") == 0 ? NULL : given;
    for (size_t i = 0; i < G_N_ELEMENTS(styles); i++) {
        if (g_str_equal(styles[i].name, name))
            return styles[i].by_style[dk_option_choice(options, "style")];
    }
    return NULL;
}

char *dk_layout_surrogate_name(const DkOptions *options, const DkTable *table)
{
    if (dk_option_given(options, "surrogate-key") || dk_option_is(options, "style", "dbt"))
        return g_strdup(setting(options, "surrogate-key"));
    g_autofree char *name = dk_name_normalize(table->name);
    return g_strconcat(g_str_has_prefix(name, "dim_") ? name + strlen("dim_") : name, "_sk", NULL);
}

const char *dk_layout_option_for(const DkOptions *options, const DkTable *table, const char *name)
{
    static const char *const naming[] = {"valid-from", "valid-to", "version-column",
                                         "current-column"};
    for (size_t i = 0; i < G_N_ELEMENTS(naming); i++) {
        if (dk_names_contain((const char *const[]){setting(options, naming[i]), NULL}, name))
            return naming[i];
    }
    g_autofree char *surrogate = dk_layout_surrogate_name(options, table);
    return dk_names_contain((const char *const[]){surrogate, NULL}, name) ? "surrogate-key" : NULL;
}

void dk_layout_design_head(const DkOptions *options, const DkTable *table, DkTableDesign *design)
{
    g_autofree char *name = dk_layout_surrogate_name(options, table);
    if (!name)
        return;
    dk_indexes_add(&design->primary_key, (int)design->columns.count);
    dk_schema_add(&design->columns, name, (DkType){.kind = DK_INTEGER});
}

static void design_column(DkTableDesign *design, const char *name, DkType type)
{
    if (name)
        dk_schema_add(&design->columns, name, type);
}

void dk_layout_design_tail(const DkOptions *options, DkTableDesign *design)
{
    if (dk_option_is(options, "style", "dbt")) {
        design_column(design, dbt_id, (DkType){.kind = DK_TEXT});
        design_column(design, dbt_updated, (DkType){.kind = DK_TIMESTAMP});
    }
    design_column(design, setting(options, "version-column"), dk_type_integer(32));
    dk_indexes_add(&design->unique_index, (int)design->columns.count);
    design_column(design, setting(options, "valid-from"), (DkType){.kind = DK_TIMESTAMP});
    design_column(design, setting(options, "valid-to"), (DkType){.kind = DK_TIMESTAMP});
    design_column(
        design, setting(options, "current-column"),
        (DkType){.kind = dk_option_given(options, "current-values") ? DK_TEXT : DK_BOOLEAN});
}

/* The version and current columns may be absent, unless the user named them. */
static bool find_column(const DkOptions *options, const DkTable *table, const char *option,
                        bool required, int *index, GError **error)
{
    const char *name = setting(options, option);
    *index = name ? dk_schema_find(&table->columns, name) : -1;
    if (*index >= 0 || (!required && (!name || !dk_option_given(options, option))))
        return true;
    if (name && dk_option_given(options, option))
        return dk_schema_require(&table->columns, name, option, table->label, error) >= 0;
    return dk_fail(
        error, "%s has no column \"%s\"; if it is a dimension, name its own with --%s or --style",
        table->label, name ? name : "none", option);
}

static bool holds_whole_numbers(const DkType *type)
{
    return type->kind == DK_INTEGER || type->kind == DK_DECIMAL || type->kind == DK_ANY ||
           type->kind == DK_NULL;
}

bool dk_layout_find_surrogate(const DkOptions *options, const DkTable *table, int *index,
                              GError **error)
{
    const DkSchema *columns = &table->columns;
    g_autofree char *name = dk_layout_surrogate_name(options, table);
    *index = name ? dk_schema_find(columns, name) : -1;
    if (name && !dk_option_given(options, "surrogate-key")) {
        g_auto(DkIndexes) key = {0};
        for (size_t i = 0; i < columns->count; i++) {
            if (columns->columns[i].key_ordinal)
                dk_indexes_add(&key, (int)i);
        }
        if (key.count == 1 && holds_whole_numbers(&columns->columns[key.items[0]].type))
            *index = key.items[0];
    }
    if (name && *index < 0) {
        return dk_fail(error,
                       "%s has no column \"%s\" for its surrogate key; name it with "
                       "--surrogate-key, or say none",
                       table->label, name);
    }
    return *index < 0 || holds_whole_numbers(&columns->columns[*index].type) ||
           dk_fail(error, "the surrogate key \"%s\" of %s is not an integer", name, table->label);
}

bool dk_layout_flag_values(const DkColumn *column, const char *const *words, DkValue values[2],
                           DkArena *arena, GError **error)
{
    static const char *const letters[] = {"Y", "N", NULL};
    static const char *const digits[] = {"1", "0", NULL};
    if (!words)
        words = column->type.kind == DK_TEXT ? letters : digits;
    if (g_strv_length((char **)words) != 2)
        return dk_fail(error, "--current-values takes two values, for yes and for no");
    DkConverter converter = {.type = column->type};
    return dk_convert_option(&converter, "current-values", words[0], &values[true], arena, error) &&
           dk_convert_option(&converter, "current-values", words[1], &values[false], arena, error);
}

DkValue dk_layout_time(const DkStep *step, const DkTable *table, const DkHistoryRules *rules,
                       DkValue time)
{
    DkConverter converter = {.type = table->columns.columns[rules->valid_from].type,
                             .target_zone = step->target_zone};
    if (converter.type.kind != DK_DATE) {
        dk_convert(&converter, &time, NULL);
        return time;
    }
    converter.type = (DkType){.kind = DK_TIMESTAMP};
    dk_convert(&converter, &time, NULL);
    return dk_whole(DK_DATE, dk_floor_divide(time.integer, DK_DAY));
}

static bool read_time(const DkStep *step, const DkOptions *options, const DkTable *table,
                      const DkHistoryRules *rules, const char *option, DkValue *value,
                      DkArena *arena, GError **error)
{
    const char *text = setting(options, option);
    DkConverter converter = {.type.kind = DK_TIMESTAMP};
    *value = dk_null();
    if (!text)
        return true;
    if (!dk_convert_option(&converter, option, text, value, arena, error))
        return false;
    *value = dk_layout_time(step, table, rules, *value);
    return true;
}

/* SQLite users often keep times in text columns, which hold the same ISO text. */
static bool check_validity_types(DkTable *table, const DkHistoryRules *rules, GError **error)
{
    DkType *from = &table->columns.columns[rules->valid_from].type;
    DkType *to = &table->columns.columns[rules->valid_to].type;
    for (DkType *type = from; type; type = type == from ? to : NULL) {
        if (!type->native &&
            (type->kind == DK_TEXT || type->kind == DK_ANY || type->kind == DK_NULL))
            *type = (DkType){.kind = DK_TIMESTAMP};
    }
    return (dk_kind_is_time(from->kind) && from->kind == to->kind) ||
           dk_fail(error, "the validity columns of %s must both be timestamps, or both dates",
                   table->label);
}

static bool read_validity(const DkStep *step, const DkOptions *options, DkTable *table,
                          DkHistoryRules *rules, DkArena *arena, GError **error)
{
    rules->deleted = -1;
    if (!find_column(options, table, "valid-from", true, &rules->valid_from, error) ||
        !find_column(options, table, "valid-to", true, &rules->valid_to, error) ||
        !find_column(options, table, "version-column", false, &rules->version, error) ||
        !find_column(options, table, "current-column", false, &rules->current, error))
        return false;
    if (rules->valid_from == rules->valid_to)
        return dk_fail(error, "--valid-from and --valid-to name the same column");
    if (!check_validity_types(table, rules, error))
        return false;
    rules->keeps_dates = table->columns.columns[rules->valid_from].type.kind == DK_DATE;
    bool is_dbt = dk_option_is(options, "style", "dbt");
    rules->scd_id = is_dbt ? dk_schema_find(&table->columns, dbt_id) : -1;
    rules->updated_at = is_dbt ? dk_schema_find(&table->columns, dbt_updated) : -1;
    if (dk_option_given(options, "inclusive-end")) {
        int64_t gap = dk_read_duration(dk_option_text(options, "inclusive-end"));
        rules->end_gap = rules->keeps_dates ? (gap + DK_DAY - 1) / DK_DAY : gap;
    }
    if (rules->current >= 0 && table->columns.columns[rules->current].generated)
        rules->current = -1;
    if (rules->current >= 0 && !dk_layout_flag_values(&table->columns.columns[rules->current],
                                                      dk_option_list(options, "current-values"),
                                                      rules->current_values, arena, error))
        return false;
    return read_time(step, options, table, rules, "open-end", &rules->open_end, arena, error) &&
           read_time(step, options, table, rules, "first-valid-from", &rules->first_valid_from,
                     arena, error);
}

bool dk_layout_read(const DkStep *step, const DkOptions *options, DkTable *table,
                    DkHistoryRules *rules, DkArena *arena, GError **error)
{
    return read_validity(step, options, table, rules, arena, error) &&
           dk_layout_find_surrogate(options, table, &rules->surrogate, error);
}

bool dk_layout_discover(const DkStep *step, const DkOptions *options, DkTable *table,
                        DkHistoryRules *rules, DkArena *arena, GError **error)
{
    if (!read_validity(step, options, table, rules, arena, error))
        return false;
    if (!dk_layout_find_surrogate(options, table, &rules->surrogate, NULL))
        rules->surrogate = -1;
    int deleted = dk_schema_find(&table->columns, DK_DELETED_COLUMN);
    if (deleted >= 0 && dk_layout_flag_values(&table->columns.columns[deleted], NULL,
                                              rules->deleted_values, arena, NULL))
        rules->deleted = deleted;
    const char *surrogate = setting(options, "surrogate-key");
    return !surrogate ||
           dk_schema_require(&table->columns, surrogate, "surrogate-key", table->label, error) >= 0;
}

static const char *const validity_options[] = {"valid-from", "valid-to"};

bool dk_layout_fits(const DkOptions *options, const DkTable *table)
{
    bool fits = true;
    for (size_t i = 0; i < G_N_ELEMENTS(validity_options); i++) {
        const char *name = setting(options, validity_options[i]);
        fits &= name && (dk_option_given(options, validity_options[i]) ||
                         dk_schema_find(&table->columns, name) >= 0);
    }
    return fits;
}

bool dk_layout_is_named_in(const DkOptions *options, const char *const *conditions)
{
    const char *const names[] = {setting(options, validity_options[0]),
                                 setting(options, validity_options[1]), NULL};
    for (; conditions && *conditions; conditions++) {
        g_autofree char *column = g_strstrip(g_strndup(*conditions, strcspn(*conditions, "<>=!")));
        if (dk_names_contain(names, column))
            return true;
    }
    return false;
}

void dk_layout_columns(const DkHistoryRules *rules, DkIndexes *columns)
{
    int own[] = {rules->version, rules->valid_from, rules->valid_to, rules->current,
                 rules->deleted};
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++) {
        if (own[i] >= 0)
            dk_indexes_add(columns, own[i]);
    }
}

void dk_layout_locate(DkTable *table, const DkHistoryRules *rules, const DkIndexes *key)
{
    int column = rules->surrogate >= 0 ? rules->surrogate : rules->valid_from;
    if (table->locator.count > 0)
        return;
    if (rules->surrogate < 0)
        dk_table_locate_by(table, key);
    dk_table_locate_by(table, &(DkIndexes){&column, 1});
}

bool dk_layout_read_time(const DkStep *step, const DkTable *table, const DkHistoryRules *rules,
                         const char *option, const char *text, DkValue *time, GError **error)
{
    g_auto(DkArena) arena = {0};
    bool is_zoned = table->columns.columns[rules->valid_from].type.kind == DK_INSTANT;
    DkConverter converter =
        dk_step_converter(step, &(DkType){.kind = is_zoned ? DK_INSTANT : DK_TIMESTAMP});
    if (!dk_convert_option(&converter, option, text, time, &arena, error))
        return false;
    *time = dk_layout_time(step, table, rules, *time);
    return true;
}

void dk_layout_stamp(const DkHistoryRules *rules, const DkIndexes *key, DkValue *row,
                     DkArena *arena)
{
    if (rules->updated_at >= 0)
        row[rules->updated_at] = row[rules->valid_from];
    if (rules->scd_id < 0)
        return;
    /* As dbt makes it: the MD5 of the key and the time, joined by bars. */
    g_auto(DkBuffer) text = {0};
    for (size_t i = 0; i < key->count; i++) {
        dk_value_format(&row[key->items[i]], &text);
        dk_buffer_append_byte(&text, '|');
    }
    dk_value_format(&row[rules->valid_from], &text);
    g_autofree char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guchar *)text.data, text.length);
    row[rules->scd_id] = dk_string(dk_arena_copy(arena, digest, strlen(digest) + 1));
}

bool dk_layout_find_unknown(DkDb *db, const DkOptions *options, const DkTable *table,
                            DkHistoryRules *rules, bool *exists, GError **error)
{
    const char *given = dk_option_text(options, "unknown-key");
    const char *candidates[] = {given ? given : "0", given ? NULL : "-1", NULL};
    int64_t count = 0;
    rules->unknown_key = dk_read_integer(given);
    for (const char **key = candidates;
         *key && count == 0 && table->exists && rules->surrogate >= 0; key++) {
        g_autofree char *where =
            g_strdup_printf("%s = %s", table->columns.columns[rules->surrogate].sql, *key);
        if (!dk_table_count(db, table, where, &count, error))
            return false;
        rules->unknown_key = count ? dk_read_integer(*key) : rules->unknown_key;
    }
    *exists = count > 0;
    return true;
}

char *dk_layout_open_sql(const DkDialect *dialect, const DkTable *table,
                         const DkHistoryRules *rules)
{
    const DkColumn *column = &table->columns.columns[rules->valid_to];
    DkValue day = dk_whole(DK_DATE, dk_history_open_day(rules));
    g_autofree char *is_late = dk_sql_compare_time(dialect, column, ">=", &day);
    return g_strdup_printf("(%s OR %s IS NULL)", is_late, column->sql);
}
