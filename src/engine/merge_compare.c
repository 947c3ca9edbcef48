/* The first half of a merge: both sides, as fingerprints, into the matcher. */
#include "engine/merge.h"

#include "base/log.h"
#include "db/halves.h"
#include "engine/probing.h"
#include "engine/side.h"

enum {
    SMALL_SOURCE_SIZE = 4 * 1024 * 1024,
    ROW_PADDING = 9, /* for the scope, and so that two threads' rows share no cache line */
};

/* One scan of the table. */
typedef struct {
    DkMerge *merge;
    const DkSide *source;
    DkSchema select;
    DkIndexes slots; /* where each selected column goes in `row` */
    DkValue *row;
    int scope_slot; /* or -1 */
    unsigned flags;
    bool only_observed;
    DkStoredPart *part;
    GMutex *observing;
    GHashTable *probed; /* the locators that probing has found so far, or NULL */
} TableSide;

static bool take_stored(void *context, DkValue *values, size_t width, GError **error)
{
    TableSide *side = context;
    DkMerge *merge = side->merge;
    const DkPolicy *policy = merge->policy;
    const DkValue *locator = side->row + merge->target->table->columns.count;
    if (side->source->failed)
        return dk_fail(error, "abandoned");
    for (size_t i = 0; i < width; i++)
        side->row[side->slots.items[i]] = values[i];
    if (side->flags & DK_STORED_PAST && policy->observe) {
        g_mutex_lock(side->observing);
        policy->observe(policy->context, side->row);
        g_mutex_unlock(side->observing);
    }
    if (side->only_observed ||
        (side->probed && !dk_probing_is_new(side->probed, locator, merge->locators.width)))
        return true;
    unsigned flags = side->flags;
    uint64_t compared = flags ? 0 : dk_digest(side->row, &policy->compared_stored, merge->seed);
    if (!flags && policy->is_past && policy->is_past(policy->context, side->row))
        flags = DK_STORED_PAST;
    if (side->scope_slot >= 0 && side->row[side->scope_slot].integer == 0)
        flags |= DK_STORED_SPARED;
    if (side->part->count % 16384 == 0 && side->part == merge->matcher->stored &&
        side->source->finished)
        dk_progress("reading the table", side->part->count, 0);
    int64_t handle;
    return dk_locators_keep(&merge->locators, locator, &handle, error) &&
           dk_matcher_add_stored(side->part,
                                 dk_fingerprint(side->row, &merge->target->key, merge->seed),
                                 compared, handle, flags, error);
}

static void select_columns(TableSide *side, const DkIndexes *columns)
{
    for (size_t i = 0; i < columns->count; i++) {
        if (dk_indexes_contain(&side->slots, columns->items[i]))
            continue;
        dk_indexes_add(&side->slots, columns->items[i]);
        dk_schema_add_copy(&side->select,
                           &side->merge->target->table->columns.columns[columns->items[i]]);
    }
}

/* Scans the rows that meet `where`; if `match` is given, only those with the source's keys. */
static bool scan_table(TableSide side, const char *where, const DkSchema *match, GError **error)
{
    const DkTarget *target = side.merge->target;
    const DkPolicy *policy = side.merge->policy;
    const DkTable *table = target->table;
    bool is_live = !(side.flags & DK_STORED_PAST);
    size_t width = dk_table_row_width(table);
    select_columns(&side, &target->key);
    if (is_live)
        select_columns(&side, &policy->compared_stored);
    if (!is_live || policy->is_past)
        select_columns(&side, &policy->observed);
    for (size_t i = 0; i < table->locator.count; i++) {
        dk_indexes_add(&side.slots, (int)(table->columns.count + i));
        dk_schema_add_copy(&side.select, &table->locator.columns[i]);
    }
    side.scope_slot = is_live && policy->scope ? (int)width : -1;
    if (side.scope_slot >= 0) {
        dk_indexes_add(&side.slots, side.scope_slot);
        dk_schema_add(&side.select, "", (DkType){.kind = DK_INTEGER})->sql =
            g_strdup_printf("CASE WHEN %s THEN 1 ELSE 0 END", policy->scope);
    }
    g_autofree DkValue *rows = side.row = g_new0(DkValue, 2 * (width + ROW_PADDING));
    GMutex observing;
    g_mutex_init(side.observing = &observing);
    side.part = side.merge->matcher->stored;
    g_autoptr(GHashTable) probed = side.probed = match ? dk_probing_new_set() : NULL;
    DkScan scan = {table,
                   &side.select,
                   where,
                   match,
                   .on_row = take_stored,
                   .context = &side,
                   .has_true_types = true};
    if (match) {
        scan.wanted = dk_buffer_items(&side.source->keys, DkValue);
        scan.wanted_count = dk_buffer_count(&side.source->keys, DkValue) / match->count;
    }
    TableSide second = side;
    second.row += width + ROW_PADDING;
    second.part++;
    bool done =
        dk_db_scan_in_halves(target->step->db, &scan, &second, target->step->run->threads, error);
    g_mutex_clear(&observing);
    dk_schema_clear(&side.select);
    dk_indexes_clear(&side.slots);
    return done;
}

static bool can_probe(const DkTarget *target)
{
    for (size_t i = 0; i < target->key_fields.count; i++) {
        const DkField *field = &target->feed->fields[target->key_fields.items[i]];
        if (!field->required || !dk_probing_finds(target->step->db, &field->destination))
            return false;
    }
    return true;
}

/* For once the live rows are known. */
static bool prefers_probing_past(const DkMerge *merge, bool *prefers, GError **error)
{
    const DkTarget *target = merge->target;
    const DkStoredPart *parts = merge->matcher->stored;
    DkDb *db = target->step->db;
    if (!merge->policy->past || merge->policy->take_groups || !can_probe(target))
        return true;
    g_autofree char *question =
        dk_sql_section(db->dialect, "estimate_rows", "table", target->table->sql, NULL);
    int64_t rows = 0;
    return !question || (dk_db_integer(db, question, &rows, error) &&
                         (rows <= 2 * (parts[0].count + parts[1].count) ||
                          dk_table_is_indexed(db, target->table, &target->key, prefers, error)));
}

static bool read_table(DkMerge *merge, const DkSide *source, bool probe, GError **error)
{
    const DkPolicy *policy = merge->policy;
    const DkTarget *target = merge->target;
    g_auto(DkSchema) key = {0};
    for (size_t i = 0; i < target->key.count; i++)
        dk_schema_add_copy(&key, &target->table->columns.columns[target->key.items[i]]);
    TableSide live = {.merge = merge, .source = source};
    TableSide past = {.merge = merge, .source = source, .flags = DK_STORED_PAST};
    if (!policy->take_groups && !scan_table(live, policy->live, probe ? &key : NULL, error))
        return false;
    if (!probe && !prefers_probing_past(merge, &merge->probes_past, error))
        return false;
    TableSide notable = {
        .merge = merge, .source = source, .flags = DK_STORED_PAST, .only_observed = true};
    return (!policy->past || merge->probes_past ||
            scan_table(past, policy->past, probe ? &key : NULL, error)) &&
           (!(probe || merge->probes_past) || !policy->notable ||
            scan_table(notable, policy->notable, NULL, error));
}

static bool may_probe(const DkMerge *merge)
{
    const DkFeed *feed = merge->target->feed;
    return can_probe(merge->target) && !merge->policy->removes_missing &&
           (feed->flag_slot < 0 || merge->policy->take_groups) &&
           feed->source->size <= SMALL_SOURCE_SIZE;
}

static bool read_source_then_table(DkMerge *merge, DkSide *source, GError **error)
{
    const DkTarget *target = merge->target;
    source->keeps_keys = !target->created && may_probe(merge);
    if (!dk_side_read(source, error))
        return false;
    bool probe = source->keeps_keys;
    return target->created ||
           ((!probe || dk_probing_pays(target->step->db, target->table, &target->key, source->rows,
                                       &probe, error)) &&
            read_table(merge, source, probe, error));
}

/* Each gives up when the other fails, and the first failure is the one that is told. */
static bool read_both_at_once(DkMerge *merge, DkSide *source, GError **error)
{
    g_autoptr(GError) table_error = NULL;
    source->threads--;
    dk_side_start(source);
    source->abandoned = !read_table(merge, source, false, &table_error) && !source->failed;
    bool is_read = dk_side_await(source, source->abandoned ? NULL : error);
    return source->abandoned ? dk_fail_with(error, &table_error) : is_read;
}

bool dk_merge_compare(DkMerge *merge, GError **error)
{
    DkTarget *target = merge->target;
    DkStep *step = target->step;
    DkSide source = {target->feed, merge->matcher,
                     &target->key, &merge->policy->compared,
                     merge->seed,  .threads = step->run->threads};
    bool in_turn =
        target->created || source.threads == 1 || target->feed->source->size <= SMALL_SOURCE_SIZE;
    bool done = (in_turn ? read_source_then_table : read_both_at_once)(merge, &source, error);
    merge->has_untied_row = source.has_untied_row;
    dk_side_clear(&source);
    return done &&
           dk_matcher_resolve(merge->matcher, source.rows,
                              (DkDuplicates)dk_option_choice(step->options, "duplicates"),
                              merge->policy->removes_missing, error) &&
           (!merge->probes_past || dk_merge_probe_past(merge, error));
}
