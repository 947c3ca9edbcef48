/* Finding what a lookup looks in. */
#include "steps/lookup/lookup.h"

#include "db/script.h"
#include "engine/expressions.h"
#include "engine/origin.h"
#include "steps/lookup/new_members.h"

static const DkOriginOptions origin = {"in", "in-table", "in-query"};

static DkTable *table_of(const char *name)
{
    DkTable *table = g_new0(DkTable, 1);
    *table = (DkTable){g_strdup(name), .name = g_strdup(name), .exists = true,
                       .cascades = g_array_new(FALSE, FALSE, sizeof(DkCascade)),
                       .finishing_sql = g_ptr_array_new()};
    return table;
}

static bool open_feed(DkLookup *lookup, GError **error)
{
    DkSource *source = dk_origin_open(lookup->step, lookup->in_options, &origin, error);
    DkFeed *feed = lookup->in_feed =
        source ? dk_feed_new(lookup->step, lookup->in_options, source, error) : NULL;
    if (!feed)
        return false;
    feed->is_auxiliary = true;
    if (!dk_expressions_apply(feed, error) || !dk_feed_check_names(feed, NULL, error))
        return false;
    lookup->name = g_strdup(feed->source->name);
    lookup->table = table_of(lookup->name);
    for (const DkField *field = feed->fields; field < feed->fields + feed->field_count; field++) {
        if (dk_field_is_kept(field))
            dk_schema_add(&lookup->table->columns, field->name, field->type);
    }
    return true;
}

/* A join's columns are learnt by running it once, on NULLs. */
static bool open_join(DkLookup *lookup, GError **error)
{
    const char *const *fields = dk_option_list(lookup->options, "params");
    size_t count = fields ? g_strv_length((char **)fields) : 0;
    size_t marks;
    g_free(dk_statement_number_parameters(lookup->db->dialect, lookup->join, &marks));
    if (!dk_origin_check_reads(lookup->join, "join", error))
        return false;
    if (marks != count)
        return dk_fail(error, "--join has %zu ? marks, and --params names %zu fields", marks,
                       count);
    lookup->name = g_strdup("the join");
    lookup->table = table_of(lookup->name);
    g_autofree DkValue *nulls = g_new0(DkValue, count + 1);
    DkQuery query = {lookup->join, nulls, count, .columns = &lookup->table->columns};
    return dk_db_query(lookup->db, &query, error) || dk_fail_within(error, "--join: ");
}

static bool reshapes_rows(const DkOptions *options)
{
    static const char *const names[] = {"derive", "filter", "types", "rename", "ignore"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (dk_option_given(options, names[i]))
            return true;
    }
    return false;
}

bool dk_lookup_open(DkLookup *lookup, GError **error)
{
    DkStep *step = lookup->step;
    const DkOptions *options = lookup->options;
    DkOptions *own = lookup->in_options =
        dk_options_of_part(options, "in", options != step->options);
    lookup->miss = (DkMissPolicy)dk_option_choice(options, "miss");
    lookup->nulls_match = dk_option_is(options, "null-keys", "match");
    lookup->join = dk_option_text(options, "join");
    lookup->seed = dk_fingerprint_seed();
    if (!dk_option_given(own, "in") &&
        !dk_options_add(own, dk_options_find(own, "in"), dk_option_text(step->options, "target"),
                        true, 0, error))
        return false;
    const char *label = dk_option_text(options, "in-table");
    if (!lookup->join && (!label || (reshapes_rows(own) && lookup->miss < DK_MISS_INFER)))
        return open_feed(lookup, error);
    lookup->db = dk_step_reach(
        step, dk_option_text(own, "in"),
        lookup->miss == DK_MISS_INSERT ? DK_ACCESS_CREATE : DK_ACCESS_EXISTING, error);
    if (!lookup->db)
        return false;
    if (lookup->join)
        return open_join(lookup, error);
    lookup->name = g_strdup(label);
    if (lookup->miss >= DK_MISS_INFER)
        return dk_new_members_open(lookup, error);
    lookup->table = dk_table_require(lookup->db, label, error);
    return lookup->table != NULL;
}

void dk_lookup_clear(DkLookup *lookup)
{
    dk_new_members_free(lookup);
    dk_index_empty(&lookup->index);
    g_clear_pointer(&lookup->copies, g_ptr_array_unref);
    dk_shelf_free(lookup->shelf);
    dk_feed_free(lookup->in_feed);
    dk_options_free(lookup->in_options);
    dk_table_free(lookup->table);
    g_free(lookup->name);
    g_free(lookup->where);
    dk_schema_clear(&lookup->select);
    dk_indexes_clear(&lookup->selected);
    dk_indexes_clear(&lookup->key);
    dk_indexes_clear(&lookup->views);
    dk_buffer_clear(&lookup->conditions);
    dk_arena_clear(&lookup->arena);
}
