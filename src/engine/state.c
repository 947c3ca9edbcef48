#include "engine/state.h"

#include "engine/ledger.h"

static void clear_entry(void *item)
{
    DkStateEntry *entry = item;
    g_free(entry->name);
    g_free(entry->scope);
    g_free(entry->value);
}

static void remember(DkState *state, const char *name, const char *scope, const char *value)
{
    DkStateEntry entry = {g_strdup(name), g_strdup(scope), g_strdup(value)};
    g_array_append_val(state->entries, entry);
}

/* The condition for this table's entries, narrowed by `name` and `scope` where given. */
static char *condition(const DkState *state, const char *name, const char *scope)
{
    const char *values[] = {state->table_name, name, scope};
    GString *sql = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(values) && values[i]; i++) {
        g_autofree char *equals =
            dk_ledger_equals(state->db, state->store, dk_state_columns[i], values[i]);
        g_string_append_printf(sql, "%s%s", i ? " AND " : "", equals);
    }
    return g_string_free(sql, FALSE);
}

DkState *dk_state_read(DkDb *db, const DkTable *table, GError **error)
{
    g_autoptr(DkState) state = g_new(DkState, 1);
    *state = (DkState){db, dk_table_describe(db, "dimkit_state", error), NULL,
                       g_array_new(FALSE, FALSE, sizeof(DkStateEntry))};
    g_array_set_clear_func(state->entries, clear_entry);
    if (!state->store)
        return NULL;
    /* Without the ledger's own schema, so that a renamed schema or database keeps its state. */
    bool is_local = g_strcmp0(table->schema, state->store->schema) == 0 || !table->schema;
    state->table_name =
        is_local ? g_strdup(table->name) : g_strdup_printf("%s.%s", table->schema, table->name);
    if (!state->store->exists)
        return g_steal_pointer(&state);
    g_autofree char *where = condition(state, NULL, NULL);
    g_autofree char *sql = g_strdup_printf("SELECT * FROM %s WHERE %s", state->store->sql, where);
    g_autoptr(GPtrArray) rows = dk_db_rows(db, sql, error);
    for (size_t i = 0; rows && i < rows->len; i++) {
        char **row = dk_rows_at(rows, i);
        remember(state, row[1], row[2], row[3]);
    }
    return rows ? g_steal_pointer(&state) : NULL;
}

void dk_state_free(DkState *state)
{
    if (!state)
        return;
    dk_table_free(state->store);
    g_free(state->table_name);
    g_array_unref(state->entries);
    g_free(state);
}

static bool entry_is(const DkStateEntry *entry, const char *name, const char *scope)
{
    return (!name || g_str_equal(entry->name, name)) &&
           (!scope || g_str_equal(entry->scope, scope));
}

const char *dk_state_get(const DkState *state, const char *name, const char *scope)
{
    for (size_t i = 0; i < state->entries->len; i++) {
        const DkStateEntry *entry = &g_array_index(state->entries, DkStateEntry, i);
        if (entry_is(entry, name, scope ? scope : "-"))
            return entry->value;
    }
    return NULL;
}

static bool remove_entries(DkState *state, const char *name, const char *scope, GError **error)
{
    size_t before = state->entries->len;
    for (guint i = state->entries->len; i-- > 0;) {
        if (entry_is(&g_array_index(state->entries, DkStateEntry, i), name, scope))
            g_array_remove_index(state->entries, i);
    }
    if (state->entries->len == before)
        return true;
    g_autofree char *where = condition(state, name, scope);
    return dk_table_delete(state->db, state->store, where, error);
}

bool dk_state_forget(DkState *state, const char *name, const char *scope, GError **error)
{
    /* Before a new table appears, which a failure would leave behind with its forerunner's state.
     */
    return remove_entries(state, name, scope, error) &&
           (name || dk_db_flush(state->db, state->store, error));
}

bool dk_state_store_from(DkState *state, guint first, GError **error)
{
    g_auto(DkBuffer) rows = {0};
    for (guint i = first; i < state->entries->len; i++) {
        const DkStateEntry *entry = &g_array_index(state->entries, DkStateEntry, i);
        DkValue row[] = {dk_string(state->table_name), dk_string(entry->name),
                         dk_string(entry->scope), dk_string(entry->value)};
        dk_buffer_append(&rows, row, sizeof row);
    }
    return rows.length == 0 ||
           dk_ledger_insert(state->db, state->store, dk_state_columns,
                            dk_buffer_items(&rows, DkValue), state->entries->len - first, error);
}

bool dk_state_set(DkState *state, const char *name, const char *scope, const char *value,
                  GError **error)
{
    scope = scope ? scope : "-";
    if (g_strcmp0(dk_state_get(state, name, scope), value) == 0)
        return true;
    if (!remove_entries(state, name, scope, error))
        return false;
    remember(state, name, scope, value);
    return dk_state_store_from(state, state->entries->len - 1, error);
}
