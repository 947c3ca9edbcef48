/* Reading all of a lookup's rows, into its index or onto a shelf. */
#include "steps/lookup/lookup.h"

#include "base/log.h"
#include "config/values.h"
#include "db/halves.h"
#include "engine/probing.h"
#include "engine/survey.h"

enum {
    SHELVED_AT_ONCE = 256 * 1024 /* bytes; it suits the processor's cache */
};

/* Which keeps the number of rows within 31 bits. */
#define MOST_INDEX_SIZE ((size_t)MIN(UINT64_C(32) << 30, SIZE_MAX))

/* Whether a dimension's row can be found at all. Its times become comparable on the way. */
static bool settle_version(const DkLookup *lookup, DkValue *kept)
{
    const DkHistoryRules *rules = &lookup->rules;
    DkValue *end = &kept[lookup->ends_at];
    if (lookup->deleted_at >= 0 &&
        dk_value_equal(&kept[lookup->deleted_at], &rules->deleted_values[true]))
        return false;
    bool is_open = dk_history_is_open_end(rules, end);
    DkKind kind = lookup->select.columns[lookup->key.count + (size_t)lookup->ends_at].type.kind;
    if (is_open)
        *end = dk_whole(kind, DK_ENDLESS_FUTURE);
    else if (end->kind == kind)
        end->integer += rules->end_gap * (rules->keeps_dates ? DK_DAY : 1);
    if (!lookup->has_as_of)
        return is_open;
    DkValue *start = end - 1;
    if (start->kind == DK_NULL)
        *start = dk_whole(kind, DK_ENDLESS_PAST);
    return start->kind == kind && end->kind == kind && start->integer < end->integer;
}

static bool has_key(const DkLookup *lookup, const DkValue *row)
{
    for (size_t i = 0; !lookup->nulls_match && i < lookup->key.count; i++) {
        if (row[i].kind == DK_NULL)
            return false;
    }
    const DkValue *surrogate =
        lookup->surrogate_at < 0 ? NULL : &row[lookup->key.count + (size_t)lookup->surrogate_at];
    return !surrogate || dk_whole_number(surrogate) !=
                             lookup->rules.unknown_key; /* the unknown member is no match */
}

/* Whether the index needs the row. */
static bool settle_row(const DkLookup *lookup, DkValue *row)
{
    bool is_member = has_key(lookup, row);
    DkValue *kept = row + lookup->key.count;
    if (is_member && lookup->is_dimension && !settle_version(lookup, kept)) {
        /* So that a deleted member is not inferred anew, it keeps a row that meets nothing. */
        is_member = lookup->miss == DK_MISS_INFER;
        kept[lookup->ends_at] = dk_null();
        if (lookup->has_as_of)
            kept[lookup->ends_at - 1] = dk_null();
    }
    return is_member;
}

void dk_lookup_keep(DkLookup *lookup, DkValue *row)
{
    if (settle_row(lookup, row))
        dk_index_add(&lookup->index, dk_fingerprint(row, &lookup->key, lookup->seed),
                     row + lookup->key.count);
}

bool dk_lookup_learn(DkLookup *lookup, DkValue *row, GError **error)
{
    if (!settle_row(lookup, row))
        return true;
    DkFingerprint key = dk_fingerprint(row, &lookup->key, lookup->seed);
    const DkValue *kept = row + lookup->key.count;
    /* A cache that does not know the key will fetch it. */
    if (!lookup->probes || dk_index_find(&lookup->index, key))
        dk_index_add(&lookup->index, key, kept);
    return !lookup->shelf || dk_shelf_insert(lookup->shelf, key, kept, lookup->index.width, error);
}

typedef struct {
    DkLookup *lookup;
    size_t rows;
    size_t room; /* for the index, past which its rows go to the shelf */
} Loader;

static bool take_row(void *context, DkValue *row, size_t width G_GNUC_UNUSED, GError **error)
{
    Loader *loader = context;
    DkLookup *lookup = loader->lookup;
    dk_lookup_keep(lookup, row);
    if (++loader->rows % 16384 == 0)
        dk_progress("reading for a lookup", (int64_t)loader->rows, 0);
    if (dk_index_size(&lookup->index) <= loader->room)
        return true;
    bool done = dk_shelf_take(lookup->shelf, &lookup->index, error);
    if (loader->room > SHELVED_AT_ONCE)
        dk_index_empty(&lookup->index);
    loader->room = MIN(loader->room, SHELVED_AT_ONCE);
    return done;
}

/* A step's lookups share a third of its memory, and the first come first. */
static size_t room_for(const DkLookup *lookup)
{
    size_t share = MIN(lookup->step->run->memory / 3, MOST_INDEX_SIZE);
    return MAX(share - MIN(share, lookup->feed->looked_up_size), share / 16);
}

/* A row that is missing from a lookup would give wrong misses, so a bad one fails the step. */
static bool take_batch(void *context, DkParcel *parcel, GError **error)
{
    Loader *loader = context;
    const DkLookup *lookup = loader->lookup;
    const DkFeed *feed = lookup->in_feed;
    DkValue *typed = dk_arena_alloc(&parcel->arena, feed->row_width * sizeof *typed);
    for (size_t row = 0; row < parcel->batch.rows; row++) {
        DkFault fault;
        const DkRowOrigin *origin = dk_batch_origin(&parcel->batch, row);
        if (dk_feed_convert_row(feed, &parcel->batch, row, typed, &parcel->arena, &fault)) {
            if (!take_row(loader, typed, 0, error))
                return false;
            continue;
        }
        bool key_never_matches =
            fault.field && (size_t)fault.field->slot < lookup->key.count && !fault.field->declared;
        if (!key_never_matches && origin->flaw != DK_FLAW_TOTALS &&
            origin->flaw != DK_FLAW_REPEATED_HEADER)
            return dk_fault_fail(feed, &parcel->batch, &fault, error);
    }
    return true;
}

static bool load_feed(DkLookup *lookup, GError **error)
{
    DkFeed *feed = lookup->in_feed;
    for (size_t i = 0; i < lookup->select.count; i++) {
        const DkColumn *column = &lookup->select.columns[i];
        DkType type = column->type.kind ? column->type : (DkType){.kind = DK_TEXT};
        dk_feed_bind(feed, dk_feed_add_view(feed, dk_feed_find(feed, column->name), &type), (int)i,
                     &type);
    }
    Loader loader = {.lookup = lookup, .room = room_for(lookup)};
    DkPass pass = {feed->source, lookup->step->run->threads, .activity = "reading for a lookup",
                   .take = take_batch, .context = &loader};
    return dk_survey(feed, pass.threads, error) && dk_pass_run(&pass, error);
}

static bool estimate_rows(DkFeed *feed, int64_t *rows, GError **error)
{
    g_auto(DkBatch) batch = {.size_hint = 64 * 1024};
    dk_source_rewind(feed->source);
    if (!feed->row_count && !dk_source_next(feed->source, &batch, error))
        return false;
    *rows = feed->row_count
                ? feed->row_count
                : (int64_t)batch.rows * (feed->source->size / (int64_t)MAX(batch.input.length, 1));
    return true;
}

static bool can_probe(const DkLookup *lookup)
{
    for (size_t i = 0; i < lookup->key.count; i++) {
        if (!dk_probing_finds(lookup->db, &lookup->select.columns[i].type))
            return false;
    }
    return lookup->key.count > 0 && !lookup->nulls_match && lookup->table->locator.count > 0 &&
           lookup->table->exists && (lookup->miss < DK_MISS_INFER || dk_step_writes(lookup->step));
}

static bool load_table(DkLookup *lookup, GError **error)
{
    const char *cache = dk_option_text(lookup->options, "cache");
    DkIndexes key = {lookup->selected.items, lookup->key.count};
    int64_t rows;
    lookup->probes = can_probe(lookup) && g_strcmp0(cache, "all") != 0;
    if (lookup->probes && !cache &&
        (!estimate_rows(lookup->feed, &rows, error) ||
         !dk_probing_pays(lookup->db, lookup->table, &key, rows, &lookup->probes, error)))
        return false;
    if (lookup->probes || !lookup->table->exists)
        return true;
    Loader loader = {.lookup = lookup, .room = room_for(lookup)};
    DkScan scan = {lookup->table, &lookup->select, lookup->where, .on_row = take_row,
                   .context = &loader};
    DkLookup half = *lookup; /* with an index of its own, still empty */
    Loader second = {&half, .room = loader.room / 2};
    bool done = dk_db_scan_in_halves(lookup->db, &scan, &second, lookup->step->run->threads, error);
    dk_index_adopt(&lookup->index, &half.index);
    return done;
}

bool dk_lookup_load(DkLookup *lookup, GError **error)
{
    const char *cache = dk_option_text(lookup->options, "cache");
    lookup->cache_rows =
        cache && !g_str_equal(cache, "all") ? (size_t)dk_read_integer(cache) : SIZE_MAX;
    lookup->probes = lookup->join != NULL;
    /* An index needs up to twice its room while it is read in halves. A shelf does not. */
    lookup->shelf = dk_shelf_new(room_for(lookup) / 2 * 3);
    if (!lookup->join && (lookup->in_feed ? !load_feed(lookup, error) : !load_table(lookup, error)))
        return false;
    if (!dk_shelf_is_empty(lookup->shelf) || dk_index_size(&lookup->index) > room_for(lookup)) {
        lookup->probes = true;
        bool done = dk_shelf_take(lookup->shelf, &lookup->index, error);
        dk_index_empty(&lookup->index);
        done = done && dk_shelf_seal(lookup->shelf, error);
        lookup->feed->looked_up_size += dk_shelf_size(lookup->shelf);
        return done;
    }
    g_clear_pointer(&lookup->shelf, dk_shelf_free);
    dk_index_seal(&lookup->index);
    lookup->feed->looked_up_size += dk_index_size(&lookup->index);
    return true;
}
