/* An index as a cache, which is filled for each batch: from the table, a join or the shelf. */
#include "steps/lookup/lookup.h"

#include "engine/probing.h"

typedef struct {
    DkLookup *lookup;
    DkBuffer scratch;
    DkArena arena;
    GHashTable *seen;  /* locators, while probing */
    DkFingerprint key; /* of a join */
} Fetcher;

static void clear_fetcher(Fetcher *fetcher)
{
    dk_buffer_clear(&fetcher->scratch);
    dk_arena_clear(&fetcher->arena);
    g_clear_pointer(&fetcher->seen, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fetcher, clear_fetcher)

static GMutex lending;

static void free_copy(DkLookup *copy)
{
    dk_index_empty(&copy->index);
    g_free(copy);
}

void dk_lookup_share_out(DkLookup *lookup)
{
    if (lookup->shelf)
        lookup->copies = g_ptr_array_new_with_free_func((GDestroyNotify)free_copy);
}

DkLookup *dk_lookup_borrow(DkLookup *lookup)
{
    if (!lookup->copies)
        return lookup;
    g_mutex_lock(&lending);
    DkLookup *copy = lookup->copies->len > 0 ? g_ptr_array_steal_index_fast(lookup->copies, 0)
                                             : g_memdup2(lookup, sizeof *lookup);
    g_mutex_unlock(&lending);
    return copy;
}

void dk_lookup_give_back(DkLookup *borrowed)
{
    if (!borrowed->copies)
        return;
    g_mutex_lock(&lending);
    g_ptr_array_add(borrowed->copies, borrowed);
    g_mutex_unlock(&lending);
}

/* What is in memory anyway is quicker to unpack again than to find in a large cache. */
static size_t cache_room(const DkLookup *lookup)
{
    const DkRun *run = lookup->step->run;
    if (lookup->shelf && !dk_shelf_has_file(lookup->shelf))
        return 0;
    return run->memory / 32 / (lookup->copies ? (size_t)run->threads : 1);
}

void dk_lookup_trim(DkLookup *lookup)
{
    if (!lookup->probes)
        return;
    /* What one batch needs stays, or a key with very many rows would be fetched for each. */
    size_t size = dk_index_size(&lookup->index);
    lookup->batch_size = lookup->batch_size ? lookup->batch_size : size;
    if (lookup->index.group_count > lookup->cache_rows ||
        size > MAX(cache_room(lookup), lookup->batch_size * 2)) {
        dk_index_reset(&lookup->index);
        lookup->batch_size = 0;
    }
}

/* A lax collation also returns rows of keys that were not asked for, and some rows twice. */
static bool take_probed(void *context, DkValue *row, size_t width, GError **error G_GNUC_UNUSED)
{
    Fetcher *fetcher = context;
    DkLookup *lookup = fetcher->lookup;
    const DkGroup *group =
        dk_index_find(&lookup->index, dk_fingerprint(row, &lookup->key, lookup->seed));
    if (group && group->count == 0 &&
        dk_probing_is_new(fetcher->seen, row + lookup->select.count, width - lookup->select.count))
        dk_lookup_keep(lookup, row);
    return true;
}

static bool fetch_from_table(DkLookup *lookup, const DkValue *keys, size_t count, GError **error)
{
    g_auto(DkSchema) select = {0};
    for (size_t i = 0; i < lookup->select.count + lookup->table->locator.count; i++) {
        dk_schema_add_copy(&select,
                           i < lookup->select.count
                               ? &lookup->select.columns[i]
                               : &lookup->table->locator.columns[i - lookup->select.count]);
    }
    g_auto(Fetcher) fetcher = {.lookup = lookup, .seen = dk_probing_new_set()};
    DkScan scan = {lookup->table,
                   &select,
                   lookup->where,
                   &(DkSchema){select.columns, lookup->key.count},
                   keys,
                   count,
                   .on_row = take_probed,
                   .context = &fetcher};
    return dk_db_scan(lookup->db, &scan, error);
}

bool dk_lookup_probe(DkLookup *lookup, const DkValue *keys, const DkFingerprint *prints,
                     size_t count, GError **error)
{
    if (lookup->shelf ? !dk_shelf_fetch(lookup->shelf, prints, count, &lookup->index, error)
                      : !fetch_from_table(lookup, keys, count, error))
        return false;
    dk_index_seal(&lookup->index);
    return true;
}

static bool take_joined(void *context, DkValue *row, size_t width G_GNUC_UNUSED,
                        GError **error G_GNUC_UNUSED)
{
    Fetcher *fetcher = context;
    DkLookup *lookup = fetcher->lookup;
    DkValue *kept =
        (void *)dk_buffer_reserve(&fetcher->scratch, lookup->index.width * sizeof *kept);
    for (size_t i = 0; i < lookup->index.width; i++) {
        kept[i] = row[lookup->selected.items[lookup->key.count + i]];
        dk_convert_stored(&lookup->select.columns[lookup->key.count + i].type, &kept[i],
                          &fetcher->arena);
    }
    dk_index_add(&lookup->index, fetcher->key, kept);
    return true;
}

typedef struct {
    DkDb *db;
    DkQuery query;
} Join;

static bool run_join(void *context, GError **error)
{
    Join *join = context;
    return dk_db_query(join->db, &join->query, error);
}

bool dk_lookup_join(DkLookup *lookup, DkFingerprint key, const DkValue *parameters, GError **error)
{
    DkDb *db = lookup->db;
    g_auto(Fetcher) fetcher = {.lookup = lookup, .key = key};
    Join join = {
        db,
        {lookup->join, parameters, lookup->key.count, .on_row = take_joined, .context = &fetcher}};
    if (db->driver->in_transaction(db) ? !dk_db_attempt(db, run_join, &join, error)
                                       : !run_join(&join, error)) {
        dk_index_discard(&lookup->index);
        return false;
    }
    dk_index_seal(&lookup->index);
    dk_index_note(&lookup->index, key);
    return true;
}
