/* Where a table holds mostly past rows, only those of the members that need work are fetched. */
#include "engine/merge.h"

#include "engine/probing.h"

#include <stdlib.h>

typedef struct {
    DkFingerprint key;
    int64_t position;
} Wanted;

typedef struct {
    DkMerge *merge;
    DkSchema select; /* the key, then the locator */
    DkIndexes key;   /* 0, 1, 2 ... */
    DkBuffer values;
    DkBuffer wanted;
    GHashTable *seen;
} Search;

static int compare_wanted(const void *one, const void *other)
{
    return memcmp(one, other, sizeof(DkFingerprint));
}

static bool link_row(void *context, DkValue *row, size_t width, GError **error)
{
    Search *search = context;
    DkMerge *merge = search->merge;
    const DkValue *locator = row + search->key.count;
    DkFingerprint key = dk_fingerprint(row, &search->key, merge->seed);
    const Wanted *wanted =
        bsearch(&key, search->wanted.data, dk_buffer_count(&search->wanted, Wanted), sizeof *wanted,
                compare_wanted);
    if (!wanted || !dk_probing_is_new(search->seen, locator, width - search->key.count))
        return true;
    DkLink link = {wanted->position, 0};
    return dk_locators_keep(&merge->locators, locator, &link.locator, error) &&
           dk_links_add(&merge->matcher->changes, link, error);
}

static bool probe_batch(void *context, DkParcel *parcel, GError **error)
{
    Search *search = context;
    const DkMerge *merge = search->merge;
    const DkTarget *target = merge->target;
    DkTypedRows rows = {target->feed, &parcel->batch, &parcel->arena, .keeps = false};
    search->values.length = search->wanted.length = 0;
    for (size_t row = 0; row < parcel->batch.rows; row++) {
        DkValue *typed;
        DkFault fault;
        if (!dk_typed_rows_next(&rows, &typed, &fault))
            continue;
        *dk_buffer_push(&search->wanted, Wanted) =
            (Wanted){dk_fingerprint(typed, &target->key, merge->seed),
                     dk_batch_origin(&parcel->batch, row)->position};
        for (size_t i = 0; i < target->key.count; i++)
            *dk_buffer_push(&search->values, DkValue) = typed[target->key.items[i]];
    }
    size_t count = dk_buffer_count(&search->wanted, Wanted);
    if (count > 0)
        qsort(search->wanted.data, count, sizeof(Wanted), compare_wanted);
    g_autoptr(GHashTable) seen = search->seen = dk_probing_new_set();
    DkScan scan = {target->table,
                   &search->select,
                   merge->policy->past,
                   &(DkSchema){search->select.columns, search->key.count},
                   dk_buffer_items(&search->values, DkValue),
                   count,
                   .on_row = link_row,
                   .context = search};
    return dk_db_scan(target->step->db, &scan, error);
}

bool dk_merge_probe_past(DkMerge *merge, GError **error)
{
    const DkTarget *target = merge->target;
    const DkTable *table = target->table;
    Search search = {merge, .seen = NULL};
    for (size_t i = 0; i < target->key.count; i++) {
        dk_schema_add_copy(&search.select, &table->columns.columns[target->key.items[i]]);
        dk_indexes_add(&search.key, (int)i);
    }
    for (size_t i = 0; i < table->locator.count; i++)
        dk_schema_add_copy(&search.select, &table->locator.columns[i]);
    DkSelection selection = dk_merge_needs_work(merge);
    DkPass pass = {target->feed->source,          1,
                   .activity = "reading history", .total_rows = target->feed->row_count,
                   .take = probe_batch,           .context = &search,
                   .selection = &selection};
    bool done = dk_pass_run(&pass, error);
    dk_schema_clear(&search.select);
    dk_indexes_clear(&search.key);
    dk_buffer_clear(&search.values);
    dk_buffer_clear(&search.wanted);
    return done;
}
