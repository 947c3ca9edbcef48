#include "engine/refusals.h"

#include "engine/links.h"

/* Before each packed reason. */
typedef struct {
    int64_t position;
    size_t size;
} Head;

typedef struct {
    DkRefusals *refusals;
    const DkFeed *feed;
    DkLinks links; /* from each position to its place in the spool */
} Search;

void dk_refusals_add(DkRefusals *refusals, int64_t position, const DkReason *reason)
{
    dk_arena_reset(&refusals->arena);
    DkValue packed = dk_reason_pack(reason, &refusals->arena);
    refusals->count++;
    refusals->last_position = MAX(refusals->last_position, position);
    if (!refusals->error && dk_spool_append(&refusals->spool, &(Head){position, packed.length},
                                            sizeof(Head), &refusals->error))
        dk_spool_append(&refusals->spool, packed.text, packed.length, &refusals->error);
}

static bool reject_in_batch(void *context, DkParcel *parcel, GError **error)
{
    Search *search = context;
    DkSpool *spool = &search->refusals->spool;
    for (size_t row = 0; row < parcel->batch.rows; row++) {
        const DkLink *link;
        size_t count;
        if (!dk_links_next(&search->links, dk_batch_origin(&parcel->batch, row)->position, &link,
                           &count, error))
            return false;
        for (Head head; count > 0; count--, link++) {
            if (!dk_spool_read(spool, link->locator, &head, sizeof head, error))
                return false;
            char *packed = dk_arena_alloc(&parcel->arena, head.size);
            if (!dk_spool_read(spool, link->locator + (int64_t)sizeof head, packed, head.size,
                               error))
                return false;
            DkReason reason = dk_reason_unpack(packed);
            if (!dk_reject(search->feed, &parcel->batch, row, &reason, error))
                return false;
        }
    }
    return true;
}

bool dk_refusals_reject(DkRefusals *refusals, const DkFeed *feed,
                        void (*on_refused)(void *context, int64_t position), void *context,
                        GError **error)
{
    if (refusals->error)
        return dk_fail_with(error, &refusals->error);
    if (refusals->count == 0)
        return true;
    int64_t positions = refusals->last_position + 1;
    Search search = {refusals, feed, dk_links_new(positions, refusals->spool.memory_limit)};
    bool done = true;
    Head head = {0};
    for (int64_t at = 0; done && at < refusals->spool.size;
         at += (int64_t)(sizeof head + head.size)) {
        done = dk_spool_read(&refusals->spool, at, &head, sizeof head, error) &&
               dk_links_add(&search.links, (DkLink){head.position, at}, error);
        if (done && on_refused)
            on_refused(context, head.position);
    }
    DkPass pass = {feed->source, feed->step->run->threads, .activity = "finding refused rows",
                   .take = reject_in_batch, .context = &search};
    done = done && dk_pass_run(&pass, error);
    dk_links_clear(&search.links);
    return done;
}

void dk_refusals_clear(DkRefusals *refusals)
{
    dk_spool_clear(&refusals->spool);
    dk_arena_clear(&refusals->arena);
    g_clear_error(&refusals->error);
}
