/* Writing a dimension's versions. */
#include "steps/scd/dimension.h"
#include "steps/scd/layout.h"
#include "steps/scd/unknown.h"

#include <stdlib.h>

const DkCount dk_history_counts[DK_HISTORY_AMBIGUOUS] = {
    [DK_HISTORY_UNCHANGED] = DK_COUNT_UNCHANGED, [DK_HISTORY_INSERTED] = DK_COUNT_INSERTED,
    [DK_HISTORY_VERSIONED] = DK_COUNT_VERSIONED, [DK_HISTORY_UPDATED] = DK_COUNT_UPDATED,
    [DK_HISTORY_DELETED] = DK_COUNT_DELETED,
};

const DkReason dk_several_current = {
    "ambiguous_match", NULL,
    "the dimension has several current versions of this member; dimkit verify --repair mends that"};

static void add_if_present(DkIndexes *columns, int column)
{
    if (column >= 0)
        dk_indexes_add(columns, column);
}

static void list_touched(const DkHistoryRules *rules, unsigned touched, DkIndexes *columns)
{
    if (touched & DK_TOUCHED_END) {
        add_if_present(columns, rules->valid_to);
        add_if_present(columns, rules->current);
    }
    if (touched & DK_TOUCHED_PLACE) {
        add_if_present(columns, rules->valid_from);
        add_if_present(columns, rules->version);
    }
    if (touched & DK_TOUCHED_OWN)
        add_if_present(columns, rules->deleted);
    for (const DkAttribute *attribute = rules->attributes;
         attribute < rules->attributes + rules->attribute_count; attribute++) {
        bool is_shared = dk_role_is_shared(attribute->role);
        if (touched & (is_shared ? DK_TOUCHED_OVERWRITTEN : DK_TOUCHED_OWN))
            add_if_present(columns, attribute->column);
        if (touched & DK_TOUCHED_OVERWRITTEN)
            add_if_present(columns, attribute->companion);
    }
}

bool dk_dimension_start_writing(DkDimension *dimension, DkWriter *writer, GError **error)
{
    const DkTarget *target = dimension->target;
    const DkHistoryRules *rules = &dimension->rules;
    g_auto(DkIndexes) columns = {0};
    add_if_present(&columns, rules->surrogate);
    for (size_t i = 0; i < target->key.count; i++)
        dk_indexes_add(&columns, target->key.items[i]);
    g_auto(DkIndexes) all = {0};
    list_touched(rules, DK_TOUCHED_ANY, &all);
    add_if_present(&all, rules->scd_id);
    add_if_present(&all, rules->updated_at);
    for (size_t i = 0; i < all.count; i++) {
        if (!dk_indexes_contain(&dimension->preset, all.items[i]))
            dk_indexes_add(&columns, all.items[i]);
    }
    dimension->insert_member = dimension->insert_version =
        dk_writer_shape(writer, DK_INSERT, &columns);
    for (size_t i = 0; i < dimension->carried.count; i++)
        dk_indexes_add(&columns, dimension->carried.items[i]);
    if (dimension->carried.count > 0)
        dimension->insert_version = dk_writer_shape(writer, DK_INSERT, &columns);
    if (rules->surrogate < 0)
        return true;
    return dk_surrogates_start(&dimension->surrogates, target->step->db, target->table,
                               rules->surrogate, target->state, error) &&
           dk_unknown_member_ensure(dimension, error);
}

bool dk_dimension_is_inferred(const DkDimension *dimension, const DkValue *row)
{
    return dk_inferred_any(&dimension->inferred) &&
           dk_inferred_find(&dimension->inferred, &row[dimension->rules.surrogate]) >= 0;
}

void dk_dimension_note_filled(DkDimension *dimension, const DkValue *row, int64_t position)
{
    int64_t *pair = dk_buffer_extend(&dimension->fillings, 2 * sizeof *pair);
    pair[0] = position;
    pair[1] = dk_inferred_find(&dimension->inferred, &row[dimension->rules.surrogate]);
    dk_buffer_items(&dimension->inferred.gone, bool)[pair[1]] = true;
}

void dk_dimension_note_refused(void *context, int64_t position)
{
    DkDimension *dimension = *(DkDimension **)context;
    size_t count = dk_buffer_count(&dimension->fillings, int64_t) / 2;
    const int64_t *pair = count ? bsearch(&position, dimension->fillings.data, count,
                                          2 * sizeof *pair, dk_compare_int64)
                                : NULL;
    if (pair)
        dk_buffer_items(&dimension->inferred.gone, bool)[pair[1]] = false;
}

typedef struct {
    DkBuffer rows;
    DkArena *arena;
} Versions;

static bool keep_version(void *context, DkValue *row, size_t width, GError **error G_GNUC_UNUSED)
{
    Versions *versions = context;
    *dk_buffer_push(&versions->rows, DkValue *) = dk_row_copy(row, width, versions->arena);
    return true;
}

bool dk_dimension_read_member(const DkDimension *dimension, const DkValue *row, DkValue ***versions,
                              size_t *count, DkArena *arena, GError **error)
{
    const DkTarget *target = dimension->target;
    DkDb *db = target->step->db;
    g_autofree char *members = dk_dimension_members_sql(dimension);
    g_autoptr(GString) where = g_string_new(members);
    for (size_t i = 0; i < target->key.count; i++) {
        int column = target->key.items[i];
        g_autofree char *equals =
            dk_sql_equals(db->dialect, &target->table->columns.columns[column], &row[column]);
        g_string_append_printf(where, " AND %s", equals);
    }
    g_auto(DkSchema) select = {0};
    dk_table_select_rows(target->table, &dimension->carried, &select);
    Versions found = {.arena = arena};
    bool done = dk_db_scan(
        db,
        &(DkScan){target->table, &select, where->str, .on_row = keep_version, .context = &found},
        error);
    *count = dk_buffer_count(&found.rows, DkValue *);
    *versions = dk_arena_copy(arena, found.rows.data, found.rows.length);
    dk_buffer_clear(&found.rows);
    return done;
}

/* Numbers are made as integers, but a column may hold them as decimals. */
static void fit_number(const DkDimension *dimension, DkValue *row, int column, DkArena *arena)
{
    const DkType *type =
        column < 0 ? NULL : &dimension->target->table->columns.columns[column].type;
    if (type && type->kind != row[column].kind)
        dk_convert_stored(type, &row[column], arena);
}

void dk_dimension_write(DkDimension *dimension, DkWriter *writer, const DkVersion *versions,
                        size_t count, DkArena *arena)
{
    const DkHistoryRules *rules = &dimension->rules;
    bool is_new_member = true;
    for (size_t i = 0; i < count; i++)
        is_new_member &= versions[i].is_new;
    for (const DkVersion *version = versions; version < versions + count; version++) {
        const DkShape **shape = &dimension->updates[version->touched];
        if (version->is_new) {
            shape = is_new_member ? &dimension->insert_member : &dimension->insert_version;
            if (rules->surrogate >= 0)
                version->row[rules->surrogate] = dk_surrogates_next(&dimension->surrogates, arena);
            dk_layout_stamp(rules, &dimension->target->key, version->row, arena);
        } else if (!version->touched) {
            continue;
        } else if (!*shape) {
            g_auto(DkIndexes) columns = {0};
            list_touched(rules, version->touched, &columns);
            *shape = dk_writer_shape(writer, DK_UPDATE, &columns);
        }
        fit_number(dimension, version->row, rules->version, arena);
        dk_writer_edit(writer, *shape, version->row);
    }
}

bool dk_dimension_finish(DkDimension *dimension, GError **error)
{
    DkState *state = dimension->target->state;
    return !dk_step_writes(dimension->target->step) ||
           (dk_surrogates_remember(&dimension->surrogates, state, error) &&
            (dimension->fillings.length == 0 ||
             dk_inferred_remember(&dimension->inferred, state, error)));
}
