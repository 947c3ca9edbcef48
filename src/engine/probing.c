#include "engine/probing.h"

enum {
    ROWS_SCANNED_FOR_ONE_PROBE = 16,
    MOST_ROWS_COUNTED = 4 * 1000 * 1000,
};

bool dk_probing_finds(const DkDb *db, const DkType *type)
{
    if (type->kind == DK_TEXT)
        return !db->lacks_unicode; /* where an odd key would fail the whole query */
    return type->kind == DK_INTEGER || type->kind == DK_UUID;
}

bool dk_probing_pays(DkDb *db, const DkTable *table, const DkIndexes *key, int64_t keys, bool *pays,
                     GError **error)
{
    int64_t rows = (keys + 1) * ROWS_SCANNED_FOR_ONE_PROBE;
    *pays = false;
    return rows > MOST_ROWS_COUNTED ||
           (dk_table_is_indexed(db, table, key, pays, error) &&
            (!*pays || dk_table_has_rows(db, table, rows, pays, error)));
}

GHashTable *dk_probing_new_set(void)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

bool dk_probing_is_new(GHashTable *set, const DkValue *locator, size_t width)
{
    DkBuffer bytes = {0};
    dk_row_encode(locator, width, &bytes);
    return g_hash_table_add(set, g_bytes_new_take(bytes.data, bytes.length));
}
