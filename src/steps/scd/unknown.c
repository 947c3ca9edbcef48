#include "steps/scd/unknown.h"

#include <inttypes.h>

DkValue dk_long_ago(void)
{
    return dk_whole(DK_DATE, dk_civil_to_days((DkCivil){1900, 1, 1}));
}

typedef struct {
    const DkDimension *dimension;
    DkValue *row;
    DkIndexes columns;
    DkArena arena;
} Unknown;

DkValue dk_placeholder(const DkType *type, DkArena *arena)
{
    static const char *const candidates[] = {"0", "1900-01-01",
                                             "00000000-0000-0000-0000-000000000000"};
    DkValue value = dk_string("Unknown");
    if (type->kind == DK_TEXT || type->kind == DK_ANY)
        return type->length && type->length < value.length ? dk_string("?") : value;
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        value = dk_string(candidates[i]);
        if (dk_convert(&(DkConverter){.type = *type}, &value, arena) == DK_FITS)
            break;
    }
    return value;
}

static void put(Unknown *unknown, int column, DkValue value)
{
    if (column < 0 || dk_indexes_contain(&unknown->columns, column))
        return;
    dk_convert_stored(&unknown->dimension->target->table->columns.columns[column].type, &value,
                      &unknown->arena);
    unknown->row[column] = value;
    dk_indexes_add(&unknown->columns, column);
}

static bool read_given(Unknown *unknown, GError **error)
{
    const DkTarget *target = unknown->dimension->target;
    const char *const *pair = dk_option_list(target->step->options, "unknown");
    for (; pair && *pair; pair++) {
        const char *text;
        DkValue value;
        g_autofree char *name = dk_pair_split(*pair, &text);
        int column = dk_target_column(target, name, "unknown", error);
        if (column < 0)
            return false;
        DkConverter converter =
            dk_step_converter(target->step, &target->table->columns.columns[column].type);
        if (!dk_convert_option(&converter, "unknown", text, &value, &unknown->arena, error))
            return false;
        put(unknown, column, value);
    }
    return true;
}

static bool insert(Unknown *unknown, GError **error)
{
    const DkTarget *target = unknown->dimension->target;
    const DkHistoryRules *rules = &unknown->dimension->rules;
    put(unknown, rules->surrogate, dk_integer(rules->unknown_key));
    put(unknown, rules->version, dk_integer(1));
    put(unknown, rules->valid_from, dk_long_ago());
    put(unknown, rules->valid_to, rules->open_end);
    put(unknown, rules->current, rules->current_values[true]);
    put(unknown, rules->deleted, rules->deleted_values[false]);
    for (int i = 0; i < (int)target->table->columns.count; i++) {
        const DkColumn *column = &target->table->columns.columns[i];
        if (dk_column_needs_value(column))
            put(unknown, i, dk_placeholder(&column->type, &unknown->arena));
        else if (!column->not_null && dk_indexes_contain(&target->supplied, i))
            put(unknown, i, dk_null());
    }
    if (dk_db_write(target->step->db, &(DkShape){DK_INSERT, target->table, unknown->columns},
                    &unknown->row, 1, error))
        return true;
    dk_error_append(error, "; give it values with --unknown, or do without it with --no-unknown");
    return dk_fail_within(error, "%s refuses the unknown member: ", target->table->label);
}

/* Writes only where a value differs. */
static bool update(const Unknown *unknown, const char *where, GError **error)
{
    const DkTarget *target = unknown->dimension->target;
    DkDb *db = target->step->db;
    for (size_t i = 0; i < unknown->columns.count; i++) {
        const DkColumn *column = &target->table->columns.columns[unknown->columns.items[i]];
        const DkValue *value = &unknown->row[unknown->columns.items[i]];
        g_autofree char *equals = dk_sql_equals(db->dialect, column, value);
        g_autoptr(GString) sql = g_string_new(NULL);
        g_string_printf(sql, "UPDATE %s SET %s = ", target->table->sql, column->sql);
        dk_sql_literal(db->dialect, sql, value);
        g_string_append_printf(sql, " WHERE %s AND (%s IS NULL OR NOT (%s))", where, column->sql,
                               equals);
        if (!dk_db_query(db, &(DkQuery){.sql = sql->str}, error))
            return false;
    }
    return true;
}

static bool ensure(Unknown *unknown, GError **error)
{
    const DkTarget *target = unknown->dimension->target;
    const DkTable *table = target->table;
    g_autofree char *where = g_strdup_printf(
        "%s = %" PRId64, table->columns.columns[unknown->dimension->rules.surrogate].sql,
        unknown->dimension->rules.unknown_key);
    if (!read_given(unknown, error))
        return false;
    if (!dk_step_writes(target->step))
        return true;
    return unknown->dimension->has_unknown ? update(unknown, where, error) : insert(unknown, error);
}

bool dk_unknown_member_ensure(const DkDimension *dimension, GError **error)
{
    if (dk_option_given(dimension->target->step->options, "no-unknown"))
        return true;
    g_autofree DkValue *row = g_new0(DkValue, dimension->rules.width);
    Unknown unknown = {.dimension = dimension, .row = row};
    bool done = ensure(&unknown, error);
    dk_indexes_clear(&unknown.columns);
    dk_arena_clear(&unknown.arena);
    return done;
}
