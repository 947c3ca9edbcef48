/* The first half of a merge: both sides, as fingerprints, into the matcher. */
#include "engine/merge.h"

#include "base/log.h"
#include "engine/survey.h"

#include <stdatomic.h>

enum {
    SMALL_SOURCE_SIZE = 4 * 1024 * 1024,
    ROWS_SCANNED_FOR_ONE_PROBE = 16,
};

typedef struct {
    DkMerge *merge;
    int threads;
    DkIndexes others; /* the supplied slots that are neither key nor compared */
    bool keeps_keys;  /* for probing */
    DkBuffer keys;
    DkArena key_text;
    int64_t rows;
    atomic_bool abandoned; /* by the other side, which failed */
    atomic_bool failed;
    atomic_bool finished;
    GError *error;
} SourceSide;

static bool is_harmless(const DkFault *fault, DkFlaw flaw)
{
    bool has_null_key = fault->field && fault->field->is_key && !fault->misfit;
    return has_null_key || flaw == DK_FLAW_TOTALS || flaw == DK_FLAW_REPEATED_HEADER;
}

static void fingerprint_batch(const void *context, DkParcel *parcel)
{
    const SourceSide *side = context;
    const DkMerge *merge = side->merge;
    const DkIndexes *key = &merge->target->key;
    const DkBatch *batch = &parcel->batch;
    DkValue *typed = dk_arena_alloc(&parcel->arena, merge->target->feed->row_width * sizeof *typed);
    for (size_t row = 0; row < batch->rows; row++) {
        DkFault fault;
        bool is_removal;
        DkIncoming incoming = {.position = (uint64_t)batch->first_position + row};
        if (!dk_merge_convert(merge, batch, row, typed, &parcel->arena, &fault, &is_removal)) {
            *dk_buffer_push(&parcel->faults, DkFault) = fault;
            if (!fault.key_is_known)
                continue;
            DkFlaw flaw = dk_batch_origin(batch, row)->flaw;
            incoming.flags = flaw == DK_FLAW_FIELD_COUNT || flaw == DK_FLAW_QUOTING
                                 ? DK_INCOMING_MALFORMED
                                 : DK_INCOMING_BAD;
        } else if (is_removal) {
            incoming.flags = DK_INCOMING_REMOVAL;
        } else {
            incoming.compared =
                dk_fingerprint(typed, &merge->policy->compared, merge->seed, &parcel->scratch).low;
            if (side->others.count > 0)
                incoming.others =
                    dk_fingerprint(typed, &side->others, merge->seed, &parcel->scratch).low;
        }
        incoming.key = dk_fingerprint(typed, key, merge->seed, &parcel->scratch);
        *dk_buffer_push(&parcel->results, DkIncoming) = incoming;
        for (size_t i = 0; side->keeps_keys && i < key->count; i++)
            *dk_buffer_push(&parcel->rows, DkValue) = typed[key->items[i]];
    }
}

static bool take_fingerprints(void *context, DkParcel *parcel, GError **error)
{
    SourceSide *side = context;
    DkMerge *merge = side->merge;
    if (side->abandoned)
        return dk_fail(error, "abandoned");
    side->rows += (int64_t)parcel->batch.rows;
    merge->target->step->counts[DK_COUNT_READ] += (int64_t)parcel->batch.rows;
    if (!dk_matcher_add_incoming(merge->matcher, &parcel->results, error))
        return false;
    for (size_t i = 0; i < dk_buffer_count(&parcel->faults, DkFault); i++) {
        const DkFault *fault = dk_buffer_items(&parcel->faults, DkFault) + i;
        const DkRowOrigin *origin = dk_batch_origin(&parcel->batch, fault->row);
        if (!fault->key_is_known && !is_harmless(fault, origin->flaw))
            merge->untied_line = origin->line;
    }
    if (parcel->rows.length > 0) {
        dk_buffer_append(&side->keys,
                         dk_row_copy(dk_buffer_items(&parcel->rows, DkValue),
                                     dk_buffer_count(&parcel->rows, DkValue), &side->key_text),
                         parcel->rows.length);
    }
    return dk_reject_faults(merge->target->feed, parcel, error);
}

static void *read_source(void *context)
{
    SourceSide *side = context;
    DkFeed *feed = side->merge->target->feed;
    DkPass pass = {feed->source,
                   side->threads,
                   .activity = "comparing",
                   .work = fingerprint_batch,
                   .take = take_fingerprints,
                   .context = side};
    dk_survey_pass(feed, pass, &side->error);
    side->failed = side->error != NULL;
    side->finished = true;
    return NULL;
}

/* One scan of the table. */
typedef struct {
    DkMerge *merge;
    const SourceSide *source;
    DkSchema select;
    DkIndexes slots; /* where each selected column goes in `row` */
    DkValue *row;
    int scope_slot; /* or -1 */
    unsigned flags;
    bool only_observed;
    DkBuffer scratch;
    GHashTable *probed; /* the locators that probing has found so far, or NULL */
} TableSide;

static bool is_probed_again(TableSide *side, const DkValue *locator)
{
    side->scratch.length = 0;
    dk_row_encode(locator, side->merge->locators.width, &side->scratch);
    return !g_hash_table_add(side->probed, g_bytes_new(side->scratch.data, side->scratch.length));
}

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
    if (side->flags & DK_STORED_PAST && policy->observe)
        policy->observe(policy->context, side->row);
    if (side->only_observed || (side->probed && is_probed_again(side, locator)))
        return true;
    DkStored stored = {dk_fingerprint(side->row, &merge->target->key, merge->seed, &side->scratch),
                       .flags = side->flags};
    if (!(side->flags & DK_STORED_PAST)) {
        stored.compared =
            dk_fingerprint(side->row, &policy->compared_stored, merge->seed, &side->scratch).low;
    }
    if (side->scope_slot >= 0 && side->row[side->scope_slot].integer == 0)
        stored.flags |= DK_STORED_SPARED;
    if (merge->matcher->stored_count % 16384 == 0 && side->source->finished)
        dk_progress("reading the table", merge->matcher->stored_count, 0);
    return dk_locators_keep(&merge->locators, locator, &stored.locator, error) &&
           dk_matcher_add_stored(merge->matcher, stored, error);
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
    select_columns(&side, is_live ? &policy->compared_stored : &policy->observed);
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
    g_autofree DkValue *row = side.row = g_new0(DkValue, width + 1);
    g_autoptr(GHashTable) probed = side.probed =
        match ? g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                      NULL)
              : NULL;
    DkScan scan = {table, &side.select, where, match, .on_row = take_stored, .context = &side};
    if (match) {
        scan.wanted = dk_buffer_items(&side.source->keys, DkValue);
        scan.wanted_count = dk_buffer_count(&side.source->keys, DkValue) / match->count;
    }
    bool done = dk_db_scan(target->step->db, &scan, error);
    dk_schema_clear(&side.select);
    dk_indexes_clear(&side.slots);
    dk_buffer_clear(&side.scratch);
    return done;
}

static bool read_table(DkMerge *merge, const SourceSide *source, bool probe, GError **error)
{
    const DkPolicy *policy = merge->policy;
    const DkTarget *target = merge->target;
    g_auto(DkSchema) key = {0};
    for (size_t i = 0; i < target->key.count; i++)
        dk_schema_add_copy(&key, &target->table->columns.columns[target->key.items[i]]);
    TableSide live = {.merge = merge, .source = source};
    TableSide past = {.merge = merge, .source = source, .flags = DK_STORED_PAST};
    if (!scan_table(live, policy->live, probe ? &key : NULL, error))
        return false;
    TableSide notable = {
        .merge = merge, .source = source, .flags = DK_STORED_PAST, .only_observed = true};
    return (!policy->past || scan_table(past, policy->past, probe ? &key : NULL, error)) &&
           (!probe || !policy->notable || scan_table(notable, policy->notable, NULL, error));
}

/* Probing trusts the database's equality to find at least the equal rows. That does not hold for
 * NULL, nor for what SQLite may have stored in another spelling. */
static bool may_probe(const DkMerge *merge)
{
    const DkTarget *target = merge->target;
    const DkFeed *feed = target->feed;
    for (size_t i = 0; i < target->key_fields.count; i++) {
        const DkField *field = &feed->fields[target->key_fields.items[i]];
        DkKind kind = field->destination.kind;
        if (!field->required || (kind != DK_INTEGER && kind != DK_TEXT && kind != DK_UUID))
            return false;
    }
    return !merge->policy->removes_missing && !merge->policy->is_removal &&
           !target->step->db->lacks_unicode && feed->source->size <= SMALL_SOURCE_SIZE;
}

static bool read_source_then_table(DkMerge *merge, SourceSide *source, GError **error)
{
    const DkTarget *target = merge->target;
    DkDb *db = target->step->db;
    source->keeps_keys = !target->created && may_probe(merge);
    read_source(source);
    if (source->error || target->created)
        return true;
    bool probe = source->keeps_keys;
    if (probe && !dk_table_has_rows(db, target->table,
                                    (source->rows + 1) * ROWS_SCANNED_FOR_ONE_PROBE, &probe, error))
        return false;
    if (probe && !dk_table_is_indexed(db, target->table, &target->key, &probe, error))
        return false;
    return read_table(merge, source, probe, error);
}

static bool read_both_at_once(DkMerge *merge, SourceSide *source, GError **error)
{
    source->threads--;
    GThread *thread = g_thread_new("dimkit-source", read_source, source);
    bool done = read_table(merge, source, false, error);
    source->abandoned = !done && !source->failed;
    g_thread_join(thread);
    return done;
}

bool dk_merge_compare(DkMerge *merge, GError **error)
{
    DkTarget *target = merge->target;
    DkStep *step = target->step;
    SourceSide source = {.merge = merge, .threads = step->run->threads};
    for (size_t i = 0; i < target->feed->field_count; i++) {
        const DkField *field = &target->feed->fields[i];
        if (field->slot >= 0 && !field->is_key && !field->transient &&
            !dk_indexes_contain(&merge->policy->compared, field->slot))
            dk_indexes_add(&source.others, field->slot);
    }
    g_autoptr(GError) table_error = NULL;
    if (target->created || source.threads == 1 || target->feed->source->size <= SMALL_SOURCE_SIZE)
        read_source_then_table(merge, &source, &table_error);
    else
        read_both_at_once(merge, &source, &table_error);
    g_autoptr(GError) source_error = source.error;
    dk_indexes_clear(&source.others);
    dk_buffer_clear(&source.keys);
    dk_arena_clear(&source.key_text);
    if (source_error && !source.abandoned)
        return dk_fail_with(error, &source_error);
    if (table_error)
        return dk_fail_with(error, &table_error);
    target->feed->row_count = source.rows;
    return dk_matcher_resolve(merge->matcher, source.rows,
                              (DkDuplicates)dk_option_choice(step->options, "duplicates"),
                              merge->policy->removes_missing, error);
}
