#include "steps/sets/lookups.h"

#include "steps/lookup/new_members.h"
#include "steps/lookup/refusal.h"
#include "steps/scd/layout.h"

#include <inttypes.h>

static const DkOriginOptions origin = {"in", "in-table", "in-query"};

/* One lookup's SQL. The rows that look are s, and those that are looked in are l. */
typedef struct {
    DkSets *sets;
    DkSetRows *rows;
    DkLookup *lookup;
    const char *number;
    const char *table;
    const char *keys;
    DkSetValue *views;
    GString *join;    /* by the key */
    GString *has_key; /* the condition for a row that could have a match */
    GString *misfits; /* for one that is rejected */
} Join;

static const DkColumn *column_of(const Join *join, int column)
{
    return &join->lookup->table->columns.columns[column];
}

/* A column that the plan selects, in the type that it chose. */
static const char *selected(const Join *join, size_t place)
{
    const DkLookup *lookup = join->lookup;
    const DkColumn *column = column_of(join, lookup->selected.items[place]);
    DkSetValue value;
    dk_sets_convert(join->sets, column->sql, &column->type, &lookup->select.columns[place].type,
                    &value);
    return value.value;
}

static const DkType *selected_type(const Join *join, size_t place)
{
    return &join->lookup->select.columns[place].type;
}

static bool find_table(Join *join, GError **error)
{
    DkSets *sets = join->sets;
    DkLookup *lookup = join->lookup;
    if (lookup->new_members) {
        join->table = dk_sets_table(sets, lookup->table);
        return (lookup->db == sets->db && sets->step->table_name) ||
               dk_fail(error, "inside the database, --miss %s needs a --table, and no --in",
                       dk_option_text(lookup->options, "miss"));
    }
    const char *select = dk_sets_select(sets, lookup->in_options, &origin, error);
    if (select && lookup->in_feed) {
        g_auto(DkSetRows) rows = {0};
        dk_set_rows_start(&rows, sets, lookup->in_feed, select);
        select = rows.sql;
        for (size_t i = 0; i < lookup->table->columns.count; i++) {
            DkColumn *column = &lookup->table->columns.columns[i];
            column->sql =
                g_strdup_printf("dk_c%zu", dk_feed_find(lookup->in_feed, column->name)->cell);
        }
    }
    join->table = select ? dk_sets_format(sets, "(%s) l", select) : NULL;
    return select != NULL;
}

static bool convert_views(Join *join, GError **error)
{
    DkSets *sets = join->sets;
    const DkLookup *lookup = join->lookup;
    for (size_t i = 0; i < lookup->views.count; i++) {
        const DkField *field = &lookup->feed->fields[lookup->views.items[i]];
        DkSetValue *view = &join->views[i];
        if (!dk_sets_convert_field(sets, field, view, error))
            return false;
        bool is_key = i < lookup->key.count;
        /* A key that the column could not hold is simply not there, unless it is to be added. */
        if (view->misfit && (!is_key || lookup->new_members))
            dk_list_add(join->misfits, " OR ", "%s", view->misfit);
        if (!is_key)
            continue;
        if (view->misfit)
            g_string_append_printf(join->has_key, " AND NOT %s", view->misfit);
        if (!lookup->nulls_match)
            g_string_append_printf(join->has_key, " AND dk_c%zu IS NOT NULL", field->cell);
        dk_list_add(join->join, " AND ", "%s",
                    dk_sets_same_key(sets, &field->destination,
                                     dk_sets_matchable(sets, &field->destination, view->value),
                                     dk_sets_format(sets, "l.dk_k%zu", i), lookup->nulls_match));
        if (view->misfit && lookup->nulls_match)
            g_string_append_printf(join->join, " AND NOT %s", view->misfit);
    }
    return true;
}

static GString *key_columns(const Join *join)
{
    GString *columns = dk_sets_list(join->sets);
    for (size_t i = 0; i < join->lookup->key.count; i++)
        dk_list_column(columns,
                       dk_sets_matchable(join->sets, selected_type(join, i), selected(join, i)),
                       'k', i);
    return columns;
}

/* The unknown member is no match. */
static GString *members_condition(const Join *join)
{
    const DkLookup *lookup = join->lookup;
    GString *where = g_string_append(dk_sets_list(join->sets), "TRUE");
    if (lookup->surrogate_at >= 0) {
        g_string_printf(where, "%s IS DISTINCT FROM %" PRId64,
                        column_of(join, lookup->rules.surrogate)->sql, lookup->rules.unknown_key);
    }
    return where;
}

/* A version's first time, and the first at which it no longer holds. Neither is NULL. */
static void version_bounds(const Join *join, const char *open, const char *bounds[2])
{
    DkSets *sets = join->sets;
    const DkLookup *lookup = join->lookup;
    size_t place = lookup->key.count + (size_t)lookup->ends_at;
    DkKind kind = selected_type(join, place)->kind;
    int64_t gap = lookup->rules.end_gap * (lookup->rules.keeps_dates ? DK_DAY : 1);
    const char *end = selected(join, place);
    if (gap > 0) {
        end = dk_sets_format(sets, "%s + INTERVAL '%" PRId64 ".%03d' SECOND", end, gap / DK_SECOND,
                             (int)(gap % DK_SECOND / G_TIME_SPAN_MILLISECOND));
    }
    bounds[0] = dk_sets_format(sets, "coalesce(%s, %s)", selected(join, place - 1),
                               dk_sets_literal(sets, dk_whole(kind, DK_FIRST_DAY * DK_DAY)));
    bounds[1] =
        dk_sets_format(sets, "CASE WHEN %s THEN %s ELSE %s END", open,
                       dk_sets_literal(sets, dk_whole(kind, (DK_LAST_DAY + 1) * DK_DAY - 1)), end);
}

/* The rows that can be found, with dk_kN, dk_rN to return, dk_wN for conditions, and dk_order. */
static const char *candidates(const Join *join)
{
    DkSets *sets = join->sets;
    const DkLookup *lookup = join->lookup;
    const DkHistoryRules *rules = &lookup->rules;
    const DkDialect *dialect = sets->db->dialect;
    size_t first = lookup->key.count;
    GString *columns = key_columns(join);
    GString *where = members_condition(join);
    const char *bounds[2] = {NULL};
    if (lookup->is_dimension) {
        const char *open = dk_sets_take(sets, dk_layout_open_sql(dialect, lookup->table, rules));
        if (lookup->has_as_of)
            version_bounds(join, open, bounds);
        dk_list_add(where, " AND ", "%s",
                    lookup->has_as_of ? dk_sets_format(sets, "%s < %s", bounds[0], bounds[1])
                                      : open);
    }
    if (lookup->deleted_at >= 0) {
        g_autofree char *marked =
            dk_sql_equals(dialect, column_of(join, rules->deleted), &rules->deleted_values[true]);
        dk_list_add(where, " AND ", "NOT coalesce(%s, FALSE)", marked);
    }
    for (size_t i = 0; i < lookup->returned_count; i++) {
        const DkColumn *column = column_of(join, lookup->selected.items[first + i]);
        dk_list_column(columns, dk_sets_storable(sets, &column->type, column->sql), 'r', i);
    }
    for (size_t i = 0; i < dk_buffer_count(&lookup->conditions, DkCondition); i++) {
        size_t place = first + dk_buffer_items(&lookup->conditions, DkCondition)[i].column;
        dk_list_column(
            columns,
            lookup->has_as_of && i < 2
                ? bounds[i]
                : dk_sets_comparable(sets, selected_type(join, place), selected(join, place)),
            'w', i);
    }
    if (lookup->index.order_column >= 0) {
        size_t place = first + (size_t)lookup->index.order_column;
        g_string_append_printf(
            columns, ", %s AS dk_order",
            dk_sets_comparable(sets, selected_type(join, place), selected(join, place)));
    }
    return dk_sets_section(sets, "lookup_rows", "columns", columns->str, "table", join->table,
                           "where", where->str, NULL);
}

/* Ties go by what is returned, so that the choice never depends on the table's order. */
static const char *order_of(const Join *join)
{
    const DkLookup *lookup = join->lookup;
    if (lookup->index.order_column < 0)
        return "dk_found";
    GString *order = dk_sets_list(join->sets);
    g_string_printf(order, "dk_order %s NULLS LAST", lookup->index.descending ? "DESC" : "ASC");
    for (size_t i = 0; i < lookup->returned_count; i++) {
        g_string_append_printf(order, ", %s NULLS FIRST",
                               dk_sets_comparable(join->sets,
                                                  selected_type(join, lookup->key.count + i),
                                                  dk_sets_format(join->sets, "dk_r%zu", i)));
    }
    return order->str;
}

static const char *conditions_of(const Join *join)
{
    static const char *const signs[] = {
        [DK_EQUAL] = "=",    [DK_UNEQUAL] = "<>", [DK_BELOW] = "<",
        [DK_AT_MOST] = "<=", [DK_ABOVE] = ">",    [DK_AT_LEAST] = ">="};
    const DkLookup *lookup = join->lookup;
    GString *all = g_string_append(dk_sets_list(join->sets), join->join->str);
    for (size_t i = 0; i < dk_buffer_count(&lookup->conditions, DkCondition); i++) {
        const DkCondition *condition = dk_buffer_items(&lookup->conditions, DkCondition) + i;
        const char *value = dk_sets_comparable(
            join->sets, selected_type(join, lookup->key.count + condition->column),
            join->views[lookup->key.count + i].value);
        if (lookup->has_as_of && i == 0)
            dk_list_add(all, " AND ", "(l.dk_from IS NULL OR l.dk_from <= %s)", value);
        else
            dk_list_add(all, " AND ", "l.dk_w%zu %s %s", i, signs[condition->relation], value);
    }
    return all->str;
}

/* The rows with dk_foundN, dk_severalN and what was found. Only a lookup with conditions of the
 * user's, or a choice among versions, has to sort them. */
static const char *joined_rows(const Join *join, const char *columns)
{
    DkSets *sets = join->sets;
    const DkLookup *lookup = join->lookup;
    const char *side = candidates(join);
    const char *rejects = lookup->index.order_column < 0 ? "TRUE" : "FALSE";
    if (lookup->has_as_of)
        side = dk_sets_section(sets, "lookup_versions", "keys", join->keys, "rows", side, NULL);
    if (dk_option_given(lookup->options, "where") ||
        (lookup->has_as_of && lookup->index.order_column >= 0)) {
        return dk_sets_section(sets, "lookup_best", "n", join->number, "rejects", rejects, "order",
                               order_of(join), "columns", columns, "identity",
                               dk_sets_section(sets, "row_identity", NULL), "rows", join->rows->sql,
                               "side", side, "join", conditions_of(join), NULL);
    }
    const char *found = "l.dk_found IS NOT NULL";
    const char *several = dk_sets_format(sets, "%s AND coalesce(l.dk_matches > 1, FALSE)", rejects);
    const char *on = join->join->str;
    if (lookup->has_as_of) {
        const char *time = join->views[lookup->key.count].value;
        found = dk_sets_format(sets, "coalesce(%s < l.dk_w1, FALSE)", time);
        several = dk_sets_format(sets, "coalesce(%s < l.dk_overlap, FALSE)", time);
        on = dk_sets_section(sets, "lookup_time", "join", on, "time", time, NULL);
    } else {
        side = dk_sets_section(sets, "lookup_first", "keys", join->keys, "order", order_of(join),
                               "rows", side, NULL);
    }
    return dk_sets_section(sets, "lookup", "found", found, "several", several, "n", join->number,
                           "columns", columns, "rows", join->rows->sql, "side", side, "join", on,
                           NULL);
}

static void refuse_misfit(const void *context, DkBatch *batch, size_t row)
{
    const DkLookup *lookup = context;
    DkValue value;
    for (size_t i = lookup->new_members ? 0 : lookup->key.count; i < lookup->views.count; i++) {
        if (!dk_stage_view(lookup->feed, (size_t)lookup->views.items[i], batch, row, &value))
            return;
    }
}

static void refuse_several(const void *lookup, DkBatch *batch, size_t row)
{
    dk_lookup_refuse(lookup, batch, row, "ambiguous_match", "has several rows for");
}

static void refuse_miss(const void *lookup, DkBatch *batch, size_t row)
{
    dk_lookup_refuse(lookup, batch, row, "no_match", "has no row for");
}

static const char *fault_for(const Join *join, DkSetRefuser refuser)
{
    return dk_sets_format(join->sets, "%d",
                          dk_set_rows_add_fault(join->rows, refuser, join->lookup));
}

static void extend_rows(const Join *join)
{
    DkSets *sets = join->sets;
    DkSetRows *rows = join->rows;
    const DkLookup *lookup = join->lookup;
    GString *found = dk_sets_list(sets);
    GString *cells = dk_sets_list(sets);
    for (size_t i = 0; i < lookup->returned_count; i++) {
        size_t cell = lookup->first_cell + i;
        const char *value =
            dk_sets_format(sets, "CASE WHEN dk_found%s THEN dk_x%zu ELSE %s END", join->number,
                           cell, dk_sets_literal(sets, lookup->defaults[i]));
        dk_list_column(found, dk_sets_format(sets, "l.dk_r%zu", i), 'x', cell);
        dk_list_column(cells, value, 'c', cell);
    }
    const char *miss =
        lookup->miss == DK_MISS_REJECT
            ? fault_for(join, refuse_miss)
            : dk_sets_format(sets, "%d", lookup->miss == DK_MISS_DROP ? DK_FAULT_DROPPED : 0);
    rows->sql = dk_sets_section(sets, "lookup_outcome", "columns", cells->str, "fault", rows->fault,
                                "misfit", dk_list_any(join->misfits), "misfit_code",
                                fault_for(join, refuse_misfit), "several_code",
                                fault_for(join, refuse_several), "miss_code", miss, "n",
                                join->number, "rows", joined_rows(join, found->str), NULL);
    rows->fault = dk_sets_format(sets, "dk_f%s", join->number);
    rows->miss_columns++;
}

typedef struct {
    const DkLookup *lookup;
    DkBuffer keys;
    DkArena arena;
    int64_t rows; /* that have one of them */
} NewKeys;

static bool keep_key(void *context, DkValue *row, size_t width, GError **error G_GNUC_UNUSED)
{
    NewKeys *found = context;
    DkValue *copy = dk_row_copy(row, width, &found->arena);
    dk_convert_stored(&(DkType){.kind = DK_INTEGER}, copy, &found->arena);
    found->rows += copy->integer;
    for (size_t i = 1; i < width; i++)
        dk_convert_stored(&found->lookup->select.columns[i - 1].type, &copy[i], &found->arena);
    dk_buffer_append(&found->keys, copy + 1, (width - 1) * sizeof *copy);
    return true;
}

static const char *new_keys_sql(const Join *join)
{
    DkSets *sets = join->sets;
    const DkLookup *lookup = join->lookup;
    GString *values = dk_sets_list(sets);
    for (size_t i = 0; i < lookup->key.count; i++)
        dk_list_add(values, ", ", "%s",
                    dk_sets_matchable(sets, selected_type(join, i), join->views[i].value));
    const char *members =
        dk_sets_section(sets, "lookup_rows", "columns", key_columns(join)->str, "table",
                        join->table, "where", members_condition(join)->str, NULL);
    return dk_sets_section(sets, "new_keys", "values", values->str, "rows", join->rows->sql, "side",
                           members, "join", join->join->str, "where",
                           dk_sets_format(sets, "%s = 0%s", join->rows->fault, join->has_key->str),
                           NULL);
}

/* Only their keys come to dimkit, which makes the members as the row engine does. */
static bool add_members(const Join *join, int64_t *misses, GError **error)
{
    DkLookup *lookup = join->lookup;
    NewKeys found = {.lookup = lookup};
    DkQuery query = {new_keys_sql(join), .on_row = keep_key, .context = &found};
    bool done = dk_sets_query(join->sets, "find the keys that need a new member", &query, error);
    size_t count = dk_buffer_count(&found.keys, DkValue) / lookup->key.count;
    done = done && (count == 0 || dk_new_members_add(lookup, dk_buffer_items(&found.keys, DkValue),
                                                     count, error));
    /* Where nothing is written, those rows still find no member. */
    *misses = (int64_t)count - (dk_step_writes(lookup->step) ? 0 : found.rows);
    dk_buffer_clear(&found.keys);
    dk_arena_clear(&found.arena);
    if (done && dk_new_members_refusal(lookup))
        return dk_fail(error, "%s refuses a new member: %s", lookup->name,
                       dk_new_members_refusal(lookup));
    return done && dk_db_flush(lookup->db, lookup->table, error);
}

static bool add_lookup(DkSetRows *rows, DkLookup *lookup, int64_t *misses, GError **error)
{
    DkSets *sets = rows->sets;
    g_autofree DkSetValue *views = g_new0(DkSetValue, lookup->views.count + 1);
    Join join = {sets,
                 rows,
                 lookup,
                 dk_sets_format(sets, "%zu", rows->miss_columns),
                 .keys =
                     lookup->key.count ? dk_sets_key_list(sets, "", lookup->key.count) : "dk_found",
                 .views = views,
                 .join = dk_sets_list(sets),
                 .has_key = dk_sets_list(sets),
                 .misfits = dk_sets_list(sets)};
    if (!find_table(&join, error) || !convert_views(&join, error) ||
        (lookup->new_members && !add_members(&join, misses, error)))
        return false;
    extend_rows(&join);
    return true;
}

static bool add_date_keys(DkSetRows *rows, const DkEnrichment *enrichment, GError **error)
{
    DkSets *sets = rows->sets;
    GString *columns = dk_sets_list(sets);
    for (size_t i = 0; i < dk_buffer_count(&enrichment->date_keys, DkDateKey); i++) {
        const DkDateKey *key = dk_buffer_items(&enrichment->date_keys, DkDateKey) + i;
        DkSetValue time;
        if (!dk_sets_convert_field(sets, &rows->feed->fields[key->view], &time, error))
            return false;
        dk_list_column(columns, dk_sets_section(sets, "day_id", "value", time.value, NULL), 'c',
                       key->cell);
    }
    if (columns->len > 0)
        rows->sql =
            dk_sets_section(sets, "extend", "columns", columns->str, "rows", rows->sql, NULL);
    return true;
}

static bool open_lookup(DkLookup *lookup, GError **error)
{
    g_auto(DkColumnsOnly) only = {0};
    if (dk_option_choice(lookup->options, "miss") < DK_MISS_INFER)
        dk_columns_only_start(&only, lookup->step);
    return dk_lookup_open(lookup, error);
}

bool dk_set_lookups_add(DkSetRows *rows, DkEnrichment *enrichment, GError **error)
{
    if (!dk_enrichment_start(enrichment, rows->feed))
        return true;
    if (!dk_enrichment_plan(enrichment, open_lookup, error) ||
        !add_date_keys(rows, enrichment, error))
        return false;
    for (size_t i = 0; i < enrichment->count; i++)
        enrichment->lookups[i].probes = true; /* so that no index is filled */
    for (size_t i = 0; i < enrichment->count; i++) {
        if (!add_lookup(rows, &enrichment->lookups[i], &enrichment->misses[i], error))
            return dk_lookup_locate(&enrichment->lookups[i], error);
    }
    if (!dk_enrichment_keep_members(enrichment, error))
        return false;
    /* With no rows to pass, the stage just gives the source its further columns. */
    g_auto(DkColumnsOnly) only = {0};
    dk_columns_only_start(&only, rows->sets->step);
    return dk_stage_run(&enrichment->stage, error);
}

bool dk_set_lookups_conclude(const DkSetRows *rows, DkEnrichment *enrichment, GError **error)
{
    enrichment->rows = rows->sets->step->counts[DK_COUNT_READ];
    for (size_t i = 0; i < enrichment->count; i++)
        rows->sets->step->counts[DK_COUNT_MISSED] += enrichment->misses[i];
    return dk_enrichment_check_misses(enrichment, error);
}
