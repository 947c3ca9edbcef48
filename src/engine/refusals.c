#include "engine/refusals.h"

#include <stdlib.h>

typedef struct {
    int64_t position;
    DkReason reason;
} Refusal;

typedef struct {
    const DkFeed *feed;
    const Refusal *next;
    const Refusal *end;
} Search;

static const char *keep(DkRefusals *refusals, const char *text)
{
    if (!refusals->texts)
        refusals->texts = g_string_chunk_new(4096);
    return text ? g_string_chunk_insert_const(refusals->texts, text) : NULL;
}

void dk_refusals_add(DkRefusals *refusals, int64_t position, const DkReason *reason)
{
    *dk_buffer_push(&refusals->items, Refusal) = (Refusal){
        position, {reason->code, keep(refusals, reason->column), keep(refusals, reason->message)}};
}

int64_t dk_refusals_count(const DkRefusals *refusals)
{
    return (int64_t)dk_buffer_count(&refusals->items, Refusal);
}

int64_t dk_refusals_position(const DkRefusals *refusals, int64_t index)
{
    return dk_buffer_items(&refusals->items, Refusal)[index].position;
}

static bool reject_in_batch(void *context, DkParcel *parcel, GError **error)
{
    Search *search = context;
    const DkBatch *batch = &parcel->batch;
    for (; search->next < search->end; search->next++) {
        size_t row = (size_t)(search->next->position - batch->first_position);
        if (row >= batch->rows)
            break;
        if (!dk_reject(search->feed, batch, row, &search->next->reason, error))
            return false;
    }
    return true;
}

bool dk_refusals_reject(DkRefusals *refusals, const DkFeed *feed, GError **error)
{
    size_t count = dk_buffer_count(&refusals->items, Refusal);
    if (count == 0)
        return true;
    Refusal *items = dk_buffer_items(&refusals->items, Refusal);
    qsort(items, count, sizeof *items, dk_compare_int64);
    refusals->items.length = 0;
    DkPass pass = {feed->source, 1, .activity = "finding refused rows", .take = reject_in_batch,
                   .context = &(Search){feed, items, items + count}};
    return dk_pass_run(&pass, error);
}

void dk_refusals_clear(DkRefusals *refusals)
{
    dk_buffer_clear(&refusals->items);
    g_clear_pointer(&refusals->texts, g_string_chunk_free);
}
