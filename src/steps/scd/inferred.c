#include "steps/scd/inferred.h"

#include <inttypes.h>
#include <stdlib.h>

/* They are stored as ranges of surrogate keys: 7-9,12-12. */
static const char entry[] = "inferred";

void dk_inferred_add(DkInferred *inferred, const DkValue *surrogate)
{
    *dk_buffer_push(&inferred->keys, int64_t) = dk_whole_number(surrogate);
    *dk_buffer_push(&inferred->gone, bool) = false;
}

void dk_inferred_read(DkInferred *inferred, const DkState *state)
{
    for (char *at = (char *)dk_state_get(state, entry, NULL); at && g_ascii_isdigit(*at);
         at += *at == ',') {
        DkValue key = dk_integer(g_ascii_strtoll(at, &at, 10));
        for (int64_t last = g_ascii_strtoll(at + (*at == '-'), &at, 10); key.integer <= last;
             key.integer++)
            dk_inferred_add(inferred, &key);
    }
}

int64_t dk_inferred_find(const DkInferred *inferred, const DkValue *surrogate)
{
    const int64_t *keys = dk_buffer_items(&inferred->keys, int64_t);
    int64_t key = dk_whole_number(surrogate);
    const int64_t *found = keys ? bsearch(&key, keys, dk_buffer_count(&inferred->keys, int64_t),
                                          sizeof key, dk_compare_int64)
                                : NULL;
    return found ? found - keys : -1;
}

bool dk_inferred_remember(const DkInferred *inferred, DkState *state, GError **error)
{
    const int64_t *keys = dk_buffer_items(&inferred->keys, int64_t);
    const bool *gone = dk_buffer_items(&inferred->gone, bool);
    size_t count = dk_buffer_count(&inferred->keys, int64_t);
    g_autoptr(GString) ranges = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        if (gone[i])
            continue;
        int64_t first = keys[i];
        while (i + 1 < count && !gone[i + 1] && keys[i + 1] == keys[i] + 1)
            i++;
        g_string_append_printf(ranges, "%s%" PRId64 "-%" PRId64, ranges->len ? "," : "", first,
                               keys[i]);
    }
    return ranges->len ? dk_state_set(state, entry, NULL, ranges->str, error)
                       : dk_state_forget(state, entry, NULL, error);
}

void dk_inferred_clear(DkInferred *inferred)
{
    dk_buffer_clear(&inferred->keys);
    dk_buffer_clear(&inferred->gone);
}
