#include "steps/lookup/enrich.h"

#include "base/log.h"
#include "base/text.h"
#include "config/values.h"
#include "steps/lookup/match.h"
#include "steps/lookup/new_members.h"

bool dk_enrichment_validate(const DkOptions *options, const DkConfiguration *configuration,
                            GError **error)
{
    for (size_t i = 0; i < options->nested->len; i++) {
        if (!dk_lookup_validate(options->nested->pdata[i], options, configuration, error))
            return false;
    }
    return true;
}

static bool plan_date_keys(DkEnrichment *enrichment, GError **error)
{
    DkFeed *feed = enrichment->stage.feed;
    for (const char *const *item = dk_option_list(feed->options, "date-key"); item && *item;
         item++) {
        const char *name;
        g_autofree char *field_name = dk_pair_split(*item, &name);
        const DkField *field = dk_feed_require(feed, field_name, "date-key", error);
        if (!field)
            return false;
        name = name ? name : "day_id";
        if (dk_feed_find(feed, name) && dk_feed_find(feed, name) != field)
            return dk_fail(
                error,
                "the rows have a column \"%s\" already; name another, as in --date-key %s=NAME",
                name, field_name);
        size_t view = feed->field_count;
        dk_feed_add_view(feed, field, &(DkType){.kind = DK_TIMESTAMP});
        DkType type = dk_type_integer(32);
        *dk_buffer_push(&enrichment->date_keys, DkDateKey) =
            (DkDateKey){view, dk_stage_add_field(&enrichment->stage, name, &type)->cell};
    }
    return true;
}

static void add_date_keys(const DkEnrichment *enrichment, DkBatch *rows, size_t row)
{
    for (size_t i = 0; i < dk_buffer_count(&enrichment->date_keys, DkDateKey); i++) {
        const DkDateKey *key = dk_buffer_items(&enrichment->date_keys, DkDateKey) + i;
        DkValue time;
        if (dk_batch_origin(rows, row)->flaw ||
            !dk_stage_view(enrichment->stage.feed, key->view, rows, row, &time) ||
            time.kind == DK_NULL)
            continue;
        int64_t day = CLAMP(dk_floor_divide(time.integer, DK_DAY), DK_FIRST_DAY, DK_LAST_DAY);
        dk_batch_row(rows, row)[key->cell] = dk_integer(dk_day_id(dk_civil_from_days(day)));
    }
}

static bool apply(void *context, DkParcel *parcel, GError **error)
{
    DkEnrichment *enrichment = context;
    dk_stage_copy_rows(&parcel->output, &parcel->batch);
    for (size_t row = 0; enrichment->date_keys.length > 0 && row < parcel->batch.rows; row++)
        add_date_keys(enrichment, &parcel->output, row);
    for (size_t i = 0; i < enrichment->count; i++) {
        DkLookup *lookup = dk_lookup_borrow(&enrichment->lookups[i]);
        int64_t misses = dk_lookup_apply(lookup, parcel, error);
        dk_lookup_give_back(lookup);
        if (misses < 0)
            return false;
        *dk_buffer_push(&parcel->rows, int64_t) = misses;
    }
    return true;
}

static void tally(void *context, const DkParcel *parcel)
{
    DkEnrichment *enrichment = context;
    enrichment->rows += (int64_t)parcel->batch.rows;
    for (size_t i = 0; i < enrichment->count; i++) {
        enrichment->misses[i] += dk_buffer_items(&parcel->rows, int64_t)[i];
        enrichment->stage.feed->step->counts[DK_COUNT_MISSED] +=
            dk_buffer_items(&parcel->rows, int64_t)[i];
    }
}

bool dk_lookup_locate(const DkLookup *lookup, GError **error)
{
    /* The remedies for a file that is looked in are the options that start with --in. */
    if (*error && lookup->in_feed &&
        g_str_has_prefix((*error)->message, lookup->in_feed->source->name)) {
        g_autoptr(GRegex) remedy =
            g_regex_new("--(?=null\\b|date-format|decimal-mark|encoding|types|delimiter)",
                        G_REGEX_RAW, 0, NULL);
        g_autofree char *message = (*error)->message;
        (*error)->message = g_regex_replace_literal(remedy, message, -1, 0, "--in-", 0, NULL);
    }
    return lookup->options != lookup->step->options &&
           dk_fail_within(error, "the lookup on line %d: ", lookup->options->line);
}

static int compare_names(const void *one, const void *other)
{
    return g_ascii_strcasecmp(*(char *const *)one, *(char *const *)other);
}

/* In one order for every step, so that two loads of facts never wait for each other. */
static bool lock_dimensions(const DkEnrichment *enrichment, GError **error)
{
    const DkStep *step = enrichment->stage.feed->step;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < enrichment->count; i++) {
        const DkOptions *options = enrichment->lookups[i].options;
        if (dk_option_choice(options, "miss") >= DK_MISS_INFER && !dk_option_given(options, "in"))
            g_ptr_array_add(names, (char *)dk_option_text(options, "in-table"));
    }
    g_ptr_array_sort(names, compare_names);
    for (size_t i = 0; names->len > 1 && dk_step_writes(step) && i < names->len; i++) {
        g_autoptr(DkTable) table = dk_table_lock(step->db, names->pdata[i], error);
        if (!table)
            return false;
    }
    return true;
}

bool dk_enrichment_plan(DkEnrichment *enrichment, DkLookupOpener open, GError **error)
{
    DkStage *stage = &enrichment->stage;
    DkLookup *end = enrichment->lookups + enrichment->count;
    if (!plan_date_keys(enrichment, error) || !lock_dimensions(enrichment, error))
        return false;
    for (DkLookup *lookup = enrichment->lookups; lookup < end; lookup++) {
        for (const DkLookup *earlier = enrichment->lookups; earlier < lookup; earlier++) {
            /* Such as the buyer and the seller: both must see the members that either adds. */
            if (earlier->new_members &&
                dk_option_choice(lookup->options, "miss") >= DK_MISS_INFER &&
                g_ascii_strcasecmp(earlier->name, dk_option_text(lookup->options, "in-table")) == 0)
                lookup->twin = earlier->twin ? earlier->twin : (DkLookup *)earlier;
        }
        if (!open(lookup, error) || !dk_lookup_plan(lookup, stage, error))
            return dk_lookup_locate(lookup, error);
        for (const DkLookup *earlier = enrichment->lookups; earlier < lookup; earlier++) {
            if (earlier->new_members && earlier->db == lookup->db &&
                g_strcmp0(earlier->table->sql, lookup->table->sql) == 0)
                dk_new_members_share(earlier, lookup);
        }
    }
    return true;
}

static bool load_lookups(DkEnrichment *enrichment, GError **error)
{
    DkStage *stage = &enrichment->stage;
    DkLookup *end = enrichment->lookups + enrichment->count;
    if (stage->feed->step->run->mode == DK_RUN_CHECK)
        return true;
    stage->is_parallel = true;
    for (DkLookup *lookup = enrichment->lookups; lookup < end; lookup++) {
        if (!dk_lookup_load(lookup, error))
            return dk_lookup_locate(lookup, error);
        /* Each thread would hold its own copy of a shelved key's rows. */
        stage->is_parallel &=
            !lookup->new_members &&
            (lookup->shelf ? !dk_shelf_has_large_key(lookup->shelf) : !lookup->probes);
    }
    for (DkLookup *lookup = enrichment->lookups; stage->is_parallel && lookup < end; lookup++)
        dk_lookup_share_out(lookup);
    return true;
}

bool dk_enrichment_check_misses(const DkEnrichment *enrichment, GError **error)
{
    for (size_t i = 0; i < enrichment->count; i++) {
        const DkLookup *lookup = &enrichment->lookups[i];
        const char *limit = dk_option_text(lookup->options, "max-misses");
        int64_t misses = enrichment->misses[i];
        g_autofree char *fact =
            g_strdup_printf("%s has no match for %s of %s rows", lookup->name,
                            dk_count_text(misses).text, dk_count_text(enrichment->rows).text);
        if (limit && dk_limit_exceeded(limit, misses, enrichment->rows))
            return dk_fail(error, "%s, which is more than --max-misses allows", fact);
        if (misses > 0 && lookup->miss == DK_MISS_KEEP)
            dk_log(DK_LOG_NOTE, "%s", fact);
    }
    return true;
}

bool dk_enrichment_keep_members(const DkEnrichment *enrichment, GError **error)
{
    for (size_t i = 0; i < enrichment->count; i++) {
        if (enrichment->lookups[i].new_members &&
            !dk_new_members_finish(&enrichment->lookups[i], error))
            return false;
    }
    for (size_t i = 0; i < enrichment->count; i++) {
        if (enrichment->lookups[i].new_members &&
            !dk_new_members_commit(&enrichment->lookups[i], error))
            return false;
    }
    return true;
}

bool dk_enrichment_start(DkEnrichment *enrichment, DkFeed *feed)
{
    const DkOptions *options = feed->options;
    bool is_own = dk_options_find(options, "miss") != NULL;
    size_t count = is_own ? 1 : options->nested->len;
    *enrichment = (DkEnrichment){{feed, .apply = apply, .tally = tally, .context = enrichment},
                                 .lookups = g_new0(DkLookup, count + 1),
                                 .misses = g_new0(int64_t, count + 1),
                                 .count = count};
    for (size_t i = 0; i < count; i++)
        enrichment->lookups[i] =
            (DkLookup){feed->step, is_own ? options : options->nested->pdata[i], .feed = feed};
    return count > 0 || dk_option_given(options, "date-key");
}

void dk_enrichment_clear(DkEnrichment *enrichment)
{
    for (size_t i = 0; i < enrichment->count; i++)
        dk_lookup_clear(&enrichment->lookups[i]);
    g_free(enrichment->lookups);
    g_free(enrichment->misses);
    dk_schema_clear(&enrichment->stage.added);
    dk_buffer_clear(&enrichment->date_keys);
}

bool dk_enrich(DkFeed *feed, DkCsvWriter *csv, GError **error)
{
    g_auto(DkEnrichment) enrichment = {0};
    if (!dk_enrichment_start(&enrichment, feed))
        return true;
    return dk_enrichment_plan(&enrichment, dk_lookup_open, error) &&
           load_lookups(&enrichment, error) &&
           (csv ? dk_feed_check_names(feed, NULL, error) &&
                      dk_stage_write(&enrichment.stage, csv, error)
                : dk_stage_run(&enrichment.stage, error)) &&
           dk_enrichment_check_misses(&enrichment, error) &&
           dk_enrichment_keep_members(&enrichment, error);
}
