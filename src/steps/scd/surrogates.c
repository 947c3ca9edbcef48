#include "steps/scd/surrogates.h"

#include "config/values.h"
#include "row/convert.h"

#include <inttypes.h>

static const char last_key[] = "last_surrogate_key";

bool dk_surrogates_start(DkSurrogates *surrogates, DkDb *db, const DkTable *table, int column,
                         const DkState *state, GError **error)
{
    int64_t highest = 0;
    if (table->exists &&
        !dk_table_highest_number(db, table, &table->columns.columns[column], &highest, error))
        return false;
    highest = MAX(highest, dk_read_integer(dk_state_get(state, last_key, NULL)));
    if (highest > INT64_MAX - UINT32_MAX)
        return dk_fail(error, "%s has no room above its highest surrogate key", table->label);
    *surrogates =
        (DkSurrogates){table->columns.columns[column].type.kind, highest + 1, highest + 1};
    return true;
}

DkValue dk_surrogates_next(DkSurrogates *surrogates, DkArena *arena)
{
    DkValue key = dk_integer(surrogates->next++);
    if (surrogates->kind != DK_INTEGER)
        dk_convert_stored(&(DkType){.kind = surrogates->kind}, &key, arena);
    return key;
}

bool dk_surrogates_remember(const DkSurrogates *surrogates, DkState *state, GError **error)
{
    g_autofree char *last = g_strdup_printf("%" PRId64, surrogates->next - 1);
    return surrogates->next == surrogates->first ||
           dk_state_set(state, last_key, NULL, last, error);
}
