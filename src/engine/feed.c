#include "engine/feed.h"

#include "row/store.h"

static void clear_field(DkField *field)
{
    g_free(field->name);
    g_strfreev(field->patterns);
}

void dk_feed_free(DkFeed *feed)
{
    if (!feed)
        return;
    for (size_t i = 0; i < feed->field_count; i++)
        clear_field(&feed->fields[i]);
    g_free(feed->fields);
    g_free(feed->ignored);
    dk_source_free(feed->source);
    g_free(feed);
}

static void list_fields(const DkFeed *feed, DkSchema *names)
{
    for (size_t i = 0; i < feed->field_count; i++)
        dk_schema_add(names, feed->fields[i].is_view ? "" : feed->fields[i].name,
                      feed->fields[i].type);
}

DkField *dk_feed_find(const DkFeed *feed, const char *name)
{
    return dk_feed_require(feed, name, "", NULL);
}

DkField *dk_feed_require(const DkFeed *feed, const char *name, const char *option, GError **error)
{
    g_auto(DkSchema) names = {0};
    list_fields(feed, &names);
    int index = dk_schema_require(&names, name, option, feed->source->name, error);
    return index < 0 ? NULL : &feed->fields[index];
}

bool dk_feed_mark_key(DkFeed *feed, const char *const *key, DkIndexes *fields, GError **error)
{
    for (; key && *key; key++) {
        DkField *field = dk_feed_require(feed, *key, "key", error);
        if (!field)
            return false;
        if (fields && !field->is_key)
            dk_indexes_add(fields, (int)(field - feed->fields));
        field->is_key = true;
        field->required = !dk_option_is(feed->step->options, "null-keys", "match");
    }
    return true;
}

static bool add_fields(DkFeed *feed, GError **error)
{
    const DkOptions *options = feed->options;
    const DkSource *source = feed->source;
    for (const char *const *name = dk_option_list(options, "ignore"); name && *name; name++) {
        int index = dk_schema_find(&source->schema, *name);
        if (index >= 0)
            feed->ignored[index] = true;
    }
    feed->fields = g_new(DkField, source->schema.count);
    for (size_t i = 0; i < source->schema.count; i++) {
        const DkColumn *column = &source->schema.columns[i];
        if (!feed->ignored[i]) {
            feed->fields[feed->field_count++] =
                (DkField){.name = g_strdup(column->name),
                          .cell = i,
                          .slot = -1,
                          .type = source->untyped ? (DkType){0} : column->type};
        }
    }
    return feed->field_count > 0 || dk_fail(error, "%s has no columns to read", source->name);
}

static void rename_fields(DkFeed *feed)
{
    g_auto(DkSchema) before = {0}; /* so that two names can be swapped */
    list_fields(feed, &before);
    const char *const *pair = dk_option_list(feed->options, "rename");
    for (; pair && *pair; pair++) {
        const char *new_name;
        g_autofree char *old_name = dk_pair_split(*pair, &new_name);
        int index = dk_schema_find(&before, old_name);
        if (index < 0)
            continue;
        g_free(feed->fields[index].name);
        feed->fields[index].name = g_strstrip(g_strdup(new_name));
    }
}

static bool check_names_differ(const DkFeed *feed, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < feed->field_count; i++) {
        if (!g_hash_table_add(names, dk_name_fold(feed->fields[i].name))) {
            return dk_fail(error, "%s has two columns called \"%s\"; give one another name",
                           feed->source->name, feed->fields[i].name);
        }
    }
    return true;
}

static void declare(DkField *field, const char *kind)
{
    field->type = (DkType){.kind = dk_kind_from_name(kind)};
    field->declared = true;
}

static void declare_types(DkFeed *feed)
{
    for (const char *const *pair = dk_option_list(feed->options, "types"); pair && *pair; pair++) {
        const char *kind;
        g_autofree char *name = dk_pair_split(*pair, &kind);
        DkField *field = dk_feed_find(feed, name);
        if (field)
            declare(field, kind);
    }
}

bool dk_feed_check_names(const DkFeed *feed, const DkFeed *other, GError **error)
{
    static const char *const options[] = {"ignore", "rename", "types"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        bool is_after_renaming = g_str_equal(options[i], "types");
        for (const char *const *item = dk_option_list(feed->options, options[i]); item && *item;
             item++) {
            const char *value;
            g_autofree char *name = i == 0 ? g_strdup(*item) : dk_pair_split(*item, &value);
            if (other && (is_after_renaming ? dk_feed_find(other, name) != NULL
                                            : dk_schema_find(&other->source->schema, name) >= 0))
                continue;
            if (is_after_renaming ? !dk_feed_require(feed, name, options[i], error)
                                  : dk_schema_require(&feed->source->schema, name, options[i],
                                                      feed->source->name, error) < 0)
                return false;
        }
    }
    return true;
}

DkFeed *dk_feed_new(DkStep *step, const DkOptions *options, DkSource *source, GError **error)
{
    g_autoptr(DkFeed) feed = g_new0(DkFeed, 1);
    feed->step = step;
    feed->options = options;
    feed->flag_slot = -1;
    feed->source = source;
    feed->original_width = source->schema.count;
    feed->ignored = g_new0(bool, source->schema.count + 1);
    if (!add_fields(feed, error))
        return NULL;
    rename_fields(feed);
    declare_types(feed);
    return check_names_differ(feed, error) ? g_steal_pointer(&feed) : NULL;
}

DkSource *dk_feed_new_store(const DkFeed *feed)
{
    const DkSource *source = feed->source;
    DkSource *store = dk_store_new(source->name, dk_run_store_memory(feed->step->run));
    for (size_t i = 0; i < source->schema.count; i++)
        dk_schema_add_copy(&store->schema, &source->schema.columns[i]);
    store->untyped = source->untyped;
    store->from_database = source->from_database;
    store->parts = source->parts ? g_array_ref(source->parts) : NULL;
    return store;
}

void dk_feed_replace_source(DkFeed *feed, DkSource *store)
{
    dk_source_free(feed->source);
    feed->source = store;
    feed->row_count = 0;
}

static DkField *append_field(DkFeed *feed, DkField field)
{
    feed->fields = g_renew(DkField, feed->fields, feed->field_count + 1);
    feed->fields[feed->field_count] = field;
    return &feed->fields[feed->field_count++];
}

DkField *dk_feed_add_field(DkFeed *feed, const char *name, size_t cell, const DkType *type)
{
    DkField added = {.name = g_strdup(name), .cell = cell, .type = *type, .slot = -1};
    DkField *field = dk_feed_find(feed, name);
    if (field) {
        clear_field(field);
        *field = added;
    } else {
        field = append_field(feed, added);
    }
    for (const char *const *pair = dk_option_list(feed->options, "types"); pair && *pair; pair++) {
        const char *kind;
        g_autofree char *declared = dk_pair_split(*pair, &kind);
        if (dk_feed_find(feed, declared) == field)
            declare(field, kind);
    }
    return field;
}

DkField *dk_feed_add_view(DkFeed *feed, const DkField *field, const DkType *type)
{
    /* A cell that is still to be computed cannot be surveyed. */
    DkField view = {.name = g_strdup(field->name),
                    .cell = field->cell,
                    .type = field->type,
                    .slot = -1,
                    .declared = field->declared,
                    .is_view = true,
                    .in_use = true,
                    .settled = field->cell >= feed->source->schema.count};
    if (type->kind || view.type.kind || view.settled)
        dk_feed_bind(feed, &view, -1, type->kind ? type : &view.type);
    return append_field(feed, view);
}

void dk_feed_bind(DkFeed *feed, DkField *field, int slot, const DkType *destination)
{
    field->slot = slot;
    field->destination = *destination;
    field->in_use = true;
    feed->row_width = MAX(feed->row_width, (size_t)(slot + 1));
    field->step_count = 0;
    if (field->declared)
        field->steps[field->step_count++] = dk_step_converter(feed->step, &field->type);
    DkConverter *last = &field->steps[field->step_count++];
    *last = dk_step_converter(feed->step, destination);
    if (field->declared && destination->kind == DK_INSTANT && field->type.kind == DK_TIMESTAMP)
        field->steps[0].type.kind = DK_INSTANT; /* so that a repeated hour keeps its offset */
    if (field->declared && dk_kind_is_time(field->type.kind))
        last->source_zone = NULL; /* the first step has left it */
    field->passes_text = field->step_count == 1 && destination->kind == DK_TEXT &&
                         dk_convert_plain_text(last, &(DkValue){.kind = DK_TEXT});
    last->keeps_nan = field->type.kind == DK_DECIMAL &&
                      g_strcmp0(field->type.native, "numeric") == 0 &&
                      field->type.native == destination->native;
    field->steps[0].declared = field->declared && dk_kind_is_number(field->type.kind);
    for (size_t i = 0; i < field->step_count; i++)
        field->steps[i].spelling =
            field->settled ? field->spelling : (DkSpelling){.unsettled = true};
}
