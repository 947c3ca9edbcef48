#include "engine/sources/receipts.h"

#include <inttypes.h>

#define ENTRY "file"

struct DkReceipts {
    GPtrArray *all;
    GHashTable *sightings;
    GHashTable *by_path;
    GHashTable *by_checksum;
    bool has_replaced;
};

static void free_receipt(void *item)
{
    DkReceipt *receipt = item;
    g_free(receipt->checksum);
    g_free(receipt->path);
    g_free(receipt);
}

/* The path is escaped as in a URL, so that every database gives back the same bytes. */
static char *sighting_text(const char *path, const DkFileFacts *facts)
{
    g_autofree char *escaped = g_uri_escape_string(path, "/:", FALSE);
    return g_strdup_printf("%" PRId64 " %" PRId64 " %s", facts->size, facts->modified, escaped);
}

static void keep_latest(GHashTable *table, char *key, DkReceipt *receipt)
{
    const DkReceipt *other = g_hash_table_lookup(table, key);
    if (!other || other->facts.modified <= receipt->facts.modified)
        g_hash_table_replace(table, key, receipt);
}

static DkReceipt *remember(DkReceipts *receipts, DkReceipt given)
{
    DkReceipt *receipt = g_memdup2(&given, sizeof given);
    g_ptr_array_add(receipts->all, receipt);
    g_hash_table_add(receipts->sightings, sighting_text(receipt->path, &receipt->facts));
    keep_latest(receipts->by_path, receipt->path, receipt);
    keep_latest(receipts->by_checksum, receipt->checksum, receipt);
    return receipt;
}

DkReceipts *dk_receipts_read(const DkState *state)
{
    DkReceipts *receipts = g_new(DkReceipts, 1);
    *receipts = (DkReceipts){g_ptr_array_new_with_free_func(free_receipt),
                             g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                             g_hash_table_new(g_str_hash, g_str_equal),
                             g_hash_table_new(g_str_hash, g_str_equal), false};
    for (guint i = 0; i < state->entries->len; i++) {
        const DkStateEntry *entry = &g_array_index(state->entries, DkStateEntry, i);
        if (!g_str_equal(entry->name, ENTRY) || !entry->value || !entry->scope)
            continue;
        DkReceipt receipt = {.checksum = g_strdup(entry->scope), .is_stored = true};
        int64_t *numbers[] = {&receipt.rows, &receipt.content_size, &receipt.facts.size,
                              &receipt.facts.modified};
        char *at = entry->value;
        for (size_t number = 0; number < G_N_ELEMENTS(numbers); number++)
            *numbers[number] = g_ascii_strtoll(at, &at, 10);
        receipt.path = g_uri_unescape_string(at + (*at == ' '), NULL);
        receipt.path = receipt.path ? receipt.path : g_strdup("");
        remember(receipts, receipt);
    }
    return receipts;
}

void dk_receipts_free(DkReceipts *receipts)
{
    g_hash_table_unref(receipts->sightings);
    g_hash_table_unref(receipts->by_path);
    g_hash_table_unref(receipts->by_checksum);
    g_ptr_array_unref(receipts->all);
    g_free(receipts);
}

bool dk_receipts_have_seen(const DkReceipts *receipts, const DkFoundFile *file)
{
    g_autofree char *path = g_canonicalize_filename(file->path, NULL);
    g_autofree char *sighting = sighting_text(path, &file->facts);
    return g_hash_table_contains(receipts->sightings, sighting);
}

const DkReceipt *dk_receipt_for_path(const DkReceipts *receipts, const DkFoundFile *file)
{
    g_autofree char *path = g_canonicalize_filename(file->path, NULL);
    return g_hash_table_lookup(receipts->by_path, path);
}

const DkReceipt *dk_receipt_for_content(const DkReceipts *receipts, const char *checksum)
{
    return g_hash_table_lookup(receipts->by_checksum, checksum);
}

DkReceipt *dk_receipts_add(DkReceipts *receipts, const DkFoundFile *file, const char *checksum,
                           int64_t content_size)
{
    DkReceipt *last = (DkReceipt *)dk_receipt_for_path(receipts, file);
    if (last && g_str_equal(last->checksum, checksum)) {
        last->facts = file->facts;
        receipts->has_replaced = true;
        return last;
    }
    return remember(receipts, (DkReceipt){.checksum = g_strdup(checksum),
                                          .content_size = content_size,
                                          .path = g_canonicalize_filename(file->path, NULL),
                                          .facts = file->facts});
}

bool dk_receipts_write(DkReceipts *receipts, DkState *state, GError **error)
{
    /* The table has no index, so writing all anew is quicker than changing many. */
    if (receipts->has_replaced && !dk_state_forget(state, ENTRY, NULL, error))
        return false;
    guint first = state->entries->len;
    for (guint i = 0; i < receipts->all->len; i++) {
        DkReceipt *receipt = receipts->all->pdata[i];
        if (receipt->is_stored && !receipts->has_replaced)
            continue;
        receipt->is_stored = true;
        g_autofree char *sighting = sighting_text(receipt->path, &receipt->facts);
        DkStateEntry entry = {g_strdup(ENTRY), g_strdup(receipt->checksum),
                              g_strdup_printf("%" PRId64 " %" PRId64 " %s", receipt->rows,
                                              receipt->content_size, sighting)};
        g_array_append_val(state->entries, entry);
    }
    receipts->has_replaced = false;
    return dk_state_store_from(state, first, error);
}
