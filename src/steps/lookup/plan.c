/* Matching a lookup's options to the columns on both sides. */
#include "steps/lookup/lookup.h"

#include "engine/survey.h"
#include "steps/scd/layout.h"

static int find_column(const DkLookup *lookup, const char *name, const char *option, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(name));
    return dk_schema_require(&lookup->table->columns, trimmed, option, lookup->name, error);
}

/* Reads a column as `type`, and returns its place in the index's row. */
static int select_column(DkLookup *lookup, int column, DkType type)
{
    dk_schema_add_copy(&lookup->select, &lookup->table->columns.columns[column])->type = type;
    dk_indexes_add(&lookup->selected, column);
    return (int)(lookup->select.count - lookup->key.count) - 1;
}

static const DkType *type_of(const DkLookup *lookup, int column)
{
    return &lookup->table->columns.columns[column].type;
}

static void add_view(DkLookup *lookup, const DkField *field, const DkType *type)
{
    dk_indexes_add(&lookup->views, (int)lookup->feed->field_count);
    dk_feed_add_view(lookup->feed, field, type);
}

/* The type of a file's column by its values, for comparing by order. */
static bool infer_column(DkLookup *lookup, int column, DkType *type, GError **error)
{
    DkFeed *feed = lookup->in_feed;
    *type = *type_of(lookup, column);
    if (type->kind || !feed)
        return true;
    const DkField *view = dk_feed_add_view(
        feed, dk_feed_find(feed, lookup->table->columns.columns[column].name), type);
    if (!dk_survey(feed, lookup->step->run->threads, error))
        return false;
    *type = view->type;
    return !view->has_stray ||
           dk_fail(error,
                   "a few odd values make \"%s\" of %s text, which would compare wrongly; "
                   "say what it is with --in-types",
                   view->name, lookup->name);
}

static bool plan_key(DkLookup *lookup, GError **error)
{
    const char *option = lookup->join ? "params" : "on";
    for (const char *const *item = dk_option_list(lookup->options, option); item && *item; item++) {
        const char *column_name;
        g_autofree char *name = dk_pair_split(*item, &column_name);
        const DkField *field = dk_feed_require(lookup->feed, name, option, error);
        if (!field)
            return false;
        DkType type = dk_type_for_output(&field->type);
        int column =
            lookup->join ? 0 : find_column(lookup, column_name ? column_name : name, option, error);
        if (column < 0)
            return false;
        if (!lookup->join && type_of(lookup, column)->kind)
            type = *type_of(lookup, column);
        add_view(lookup, field, &type);
        dk_indexes_add(&lookup->key, (int)lookup->key.count);
        select_column(lookup, column, type);
    }
    return true;
}

static bool add_returned(DkLookup *lookup, DkStage *stage, int column, const char *name,
                         GError **error)
{
    const DkType *type = type_of(lookup, column);
    g_autofree char *own =
        g_strstrip(g_strdup(name ? name : lookup->table->columns.columns[column].name));
    if (dk_feed_find(lookup->feed, own)) {
        return dk_fail(error,
                       "the rows have a column \"%s\" already; give the new one another name, as "
                       "in --return %s=NAME",
                       own, lookup->table->columns.columns[column].name);
    }
    select_column(lookup, column, *type);
    dk_stage_add_field(stage, own, type);
    lookup->returned_count++;
    return true;
}

static bool plan_returned(DkLookup *lookup, DkStage *stage, GError **error)
{
    const char *const *items = dk_option_list(lookup->options, "return");
    lookup->first_cell = lookup->feed->source->schema.count + stage->added.count;
    for (const char *const *item = items; item && *item; item++) {
        const char *name;
        g_autofree char *column_name = dk_pair_split(*item, &name);
        int column = find_column(lookup, column_name, "return", error);
        if (column < 0 || !add_returned(lookup, stage, column, name, error))
            return false;
    }
    for (int i = 0; !items && lookup->join && i < (int)lookup->table->columns.count; i++) {
        if (!add_returned(lookup, stage, i, NULL, error))
            return false;
    }
    if (!items && lookup->rules.surrogate >= 0)
        return add_returned(lookup, stage, lookup->rules.surrogate, NULL, error);
    /* With nothing to return, a lookup can still sift. */
    return lookup->returned_count > 0 || lookup->miss != DK_MISS_KEEP ||
           dk_fail(error, "say what to append, with --return");
}

static void add_condition(DkLookup *lookup, int column, DkRelation relation, const DkField *field,
                          DkType type)
{
    *dk_buffer_push(&lookup->conditions, DkCondition) =
        (DkCondition){(size_t)select_column(lookup, column, type), relation};
    add_view(lookup, field, &type);
}

static bool plan_versions(DkLookup *lookup, GError **error)
{
    const DkHistoryRules *rules = &lookup->rules;
    const char *as_of = dk_option_text(lookup->options, "as-of");
    DkType time = {.kind = type_of(lookup, rules->valid_from)->kind == DK_INSTANT ? DK_INSTANT
                                                                                  : DK_TIMESTAMP};
    if (as_of && !dk_feed_require(lookup->feed, as_of, "as-of", error))
        return false;
    lookup->has_as_of = lookup->index.first_reaches_back = as_of != NULL;
    if (as_of) {
        add_condition(lookup, rules->valid_from, DK_AT_MOST, dk_feed_find(lookup->feed, as_of),
                      time);
        add_condition(lookup, rules->valid_to, DK_ABOVE, dk_feed_find(lookup->feed, as_of), time);
        lookup->ends_at = (int)dk_buffer_items(&lookup->conditions, DkCondition)[1].column;
    } else {
        lookup->ends_at = select_column(lookup, rules->valid_to, time);
        lookup->where = lookup->db && lookup->miss != DK_MISS_INFER
                            ? dk_layout_open_sql(lookup->db->dialect, lookup->table, rules)
                            : NULL;
    }
    if (rules->deleted >= 0)
        lookup->deleted_at =
            select_column(lookup, rules->deleted, *type_of(lookup, rules->deleted));
    for (size_t i = 0; i < lookup->returned_count; i++) {
        if (lookup->selected.items[lookup->key.count + i] == rules->surrogate)
            lookup->surrogate_at = (int)i;
    }
    if (rules->surrogate >= 0 && lookup->surrogate_at < 0)
        lookup->surrogate_at =
            select_column(lookup, rules->surrogate, *type_of(lookup, rules->surrogate));
    return true;
}

static bool plan_condition(DkLookup *lookup, const char *text, GError **error)
{
    static const char *const signs[] = {
        [DK_EQUAL] = "=",    [DK_UNEQUAL] = "!=", [DK_BELOW] = "<",
        [DK_AT_MOST] = "<=", [DK_ABOVE] = ">",    [DK_AT_LEAST] = ">="};
    g_auto(GStrv) parts = g_regex_split_simple("\\s*([<>=!]+)\\s*", text, 0, 0);
    DkRelation relation = DK_UNEQUAL;
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        relation = g_str_equal(parts[1], signs[i]) ? (DkRelation)i : relation;
    int column = find_column(lookup, parts[0], "where", error);
    const DkField *field =
        column < 0 ? NULL : dk_feed_require(lookup->feed, parts[2], "where", error);
    DkType own;
    if (!field || !infer_column(lookup, column, &own, error))
        return false;
    /* 17.5 lies below the integer 18, and noon after the date. */
    DkType type = {.kind = own.kind == DK_DATE ? DK_TIMESTAMP : own.kind, .padded = own.padded};
    if (own.kind == DK_INTEGER || own.kind == DK_NULL)
        type.kind = own.kind ? DK_DECIMAL : DK_ANY;
    add_condition(lookup, column, relation, field, type);
    return true;
}

static bool plan_order(DkLookup *lookup, GError **error)
{
    const char *given = dk_option_text(lookup->options, "order-by");
    lookup->index.order_column = -1;
    if (!given)
        return true;
    g_auto(GStrv) parts = g_regex_split_simple("\\s+(asc|desc)\\s*$", given, G_REGEX_CASELESS, 0);
    int column = find_column(lookup, parts[0], "order-by", error);
    DkType type;
    if (column < 0 || !infer_column(lookup, column, &type, error))
        return false;
    lookup->index.descending = parts[1] && g_ascii_strcasecmp(parts[1], "desc") == 0;
    for (size_t i = 0; i < dk_buffer_count(&lookup->conditions, DkCondition); i++) {
        size_t place = dk_buffer_items(&lookup->conditions, DkCondition)[i].column;
        if (lookup->selected.items[lookup->key.count + place] == column)
            lookup->index.order_column = (int)place;
    }
    if (lookup->index.order_column < 0)
        lookup->index.order_column = select_column(lookup, column, type);
    return true;
}

static void default_to_unknown(DkLookup *lookup)
{
    int place = lookup->surrogate_at;
    if (place >= 0 && (size_t)place < lookup->returned_count && lookup->has_unknown)
        lookup->defaults[place] = dk_integer(lookup->rules.unknown_key);
}

static bool plan_defaults(DkLookup *lookup, GError **error)
{
    size_t size = (lookup->returned_count + 1) * sizeof(DkValue);
    lookup->defaults = memset(dk_arena_alloc(&lookup->arena, size), 0, size);
    default_to_unknown(lookup);
    for (const char *const *pair = dk_option_list(lookup->options, "default"); pair && *pair;
         pair++) {
        const char *text;
        g_autofree char *name = dk_pair_split(*pair, &text);
        const DkField *field = dk_feed_find(lookup->feed, name);
        if (!field || field->cell < lookup->first_cell)
            return dk_fail(error, "--default names \"%s\", which the lookup does not return", name);
        DkConverter converter =
            dk_step_converter(lookup->step, &(DkType){.kind = field->type.kind});
        if (!dk_convert_option(&converter, "default", text,
                               &lookup->defaults[field->cell - lookup->first_cell], &lookup->arena,
                               error))
            return false;
    }
    return true;
}

static bool read_layout(DkLookup *lookup, GError **error)
{
    const DkOptions *options = lookup->options;
    bool is_demanded = dk_option_given(options, "as-of") || lookup->miss == DK_MISS_INFER;
    /* A query or a condition of the user's own may be after any version. */
    bool is_offered = dk_option_given(options, "in-table") &&
                      dk_layout_fits(options, lookup->table) &&
                      !dk_layout_is_named_in(options, dk_option_list(options, "where"));
    lookup->is_dimension = is_demanded || is_offered;
    lookup->ends_at = lookup->deleted_at = lookup->surrogate_at = -1;
    if (lookup->miss != DK_MISS_INSERT)
        lookup->rules.surrogate = -1;
    lookup->has_unknown = true;
    return !lookup->is_dimension ||
           (dk_layout_discover(lookup->step, options, lookup->table, &lookup->rules, &lookup->arena,
                               error) &&
            (!lookup->db || dk_layout_find_unknown(lookup->db, options, lookup->table,
                                                   &lookup->rules, &lookup->has_unknown, error)));
}

bool dk_lookup_plan(DkLookup *lookup, DkStage *stage, GError **error)
{
    if (!read_layout(lookup, error) || !plan_key(lookup, error) ||
        !plan_returned(lookup, stage, error) ||
        (lookup->is_dimension && !plan_versions(lookup, error)))
        return false;
    for (const char *const *item = dk_option_list(lookup->options, "where"); item && *item;
         item++) {
        if (!plan_condition(lookup, *item, error))
            return false;
    }
    if (!plan_order(lookup, error) || !plan_defaults(lookup, error))
        return false;
    if (lookup->select.count == lookup->key.count)
        select_column(lookup, 0, (DkType){0}); /* a row needs some width */
    lookup->index.live_column = lookup->ends_at;
    lookup->index.width = lookup->select.count - lookup->key.count;
    lookup->index.conditions = dk_buffer_items(&lookup->conditions, DkCondition);
    lookup->index.condition_count = dk_buffer_count(&lookup->conditions, DkCondition);
    return true;
}
