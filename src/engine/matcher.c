#include "engine/matcher.h"

#include "base/interrupt.h"

#include <stdlib.h>

enum {
    NONE = -1
};

typedef struct {
    DkFingerprint key;
    int32_t chosen; /* the incoming row that speaks for it */
    int32_t chosen_stored;
    int32_t first_stored; /* its stored rows form a chain */
    uint32_t live;
    bool in_conflict;
    bool stored_in_conflict;
    bool differs;
    bool mentioned; /* by any incoming row, even a malformed one */
} Member;

/* The work on one partition. Its buffers serve all of them in turn. */
typedef struct {
    DkMatcher *matcher;
    DkDuplicates duplicates;
    DkBuffer incoming;
    DkBuffer stored;
    DkBuffer members;
    DkBuffer slots;       /* int32_t: an open hash table of members */
    DkBuffer member_of;   /* int32_t for each incoming row */
    DkBuffer next_stored; /* int32_t for each stored row */
    size_t mask;
} Partition;

DkMatcher *dk_matcher_new(size_t memory)
{
    DkMatcher *matcher = g_new0(DkMatcher, 1);
    matcher->memory = memory;
    matcher->incoming = dk_buckets_new(sizeof(DkIncoming), memory / 4);
    matcher->stored = dk_buckets_new(sizeof(DkStored), memory / 4);
    return matcher;
}

static void clear_links(DkLinks *links)
{
    dk_buckets_free(links->buckets);
    dk_buffer_clear(&links->loaded);
}

void dk_matcher_free(DkMatcher *matcher)
{
    if (!matcher)
        return;
    dk_buckets_free(matcher->incoming);
    dk_buckets_free(matcher->stored);
    clear_links(&matcher->changes);
    clear_links(&matcher->missing);
    g_free(matcher->verdicts);
    g_free(matcher->leaders);
    g_free(matcher->stored_verdicts);
    g_free(matcher);
}

bool dk_matcher_add_incoming(DkMatcher *matcher, const DkBuffer *rows, GError **error)
{
    for (size_t i = 0; i < dk_buffer_count(rows, DkIncoming); i++) {
        const DkIncoming *row = dk_buffer_items(rows, DkIncoming) + i;
        if (!dk_buckets_add(matcher->incoming, row->key.high % DK_BUCKET_COUNT, row, error))
            return false;
    }
    return true;
}

bool dk_matcher_add_stored(DkMatcher *matcher, DkStored row, GError **error)
{
    row.ordinal = (uint64_t)matcher->stored_count++;
    matcher->live_count += row.flags == 0;
    return dk_buckets_add(matcher->stored, row.key.high % DK_BUCKET_COUNT, &row, error);
}

static int32_t find_member(Partition *partition, DkFingerprint key)
{
    int32_t *slots = dk_buffer_items(&partition->slots, int32_t);
    const Member *members = dk_buffer_items(&partition->members, Member);
    size_t slot = key.low & partition->mask;
    for (; slots[slot] != NONE; slot = (slot + 1) & partition->mask) {
        if (dk_fingerprint_equal(members[slots[slot]].key, key))
            return slots[slot];
    }
    slots[slot] = (int32_t)dk_buffer_count(&partition->members, Member);
    *dk_buffer_push(&partition->members, Member) =
        (Member){.key = key, .chosen = NONE, .chosen_stored = NONE, .first_stored = NONE};
    return slots[slot];
}

static Member *member_at(const Partition *partition, int32_t index)
{
    return dk_buffer_items(&partition->members, Member) + index;
}

static void group_incoming(Partition *partition)
{
    const DkIncoming *rows = dk_buffer_items(&partition->incoming, DkIncoming);
    for (size_t i = 0; i < dk_buffer_count(&partition->incoming, DkIncoming); i++) {
        int32_t index = find_member(partition, rows[i].key);
        Member *member = member_at(partition, index);
        *dk_buffer_push(&partition->member_of, int32_t) = index;
        member->mentioned = true;
        bool groups = partition->matcher->groups;
        if (rows[i].flags & DK_INCOMING_MALFORMED ||
            (groups && (rows[i].flags & DK_INCOMING_BAD || member->chosen != NONE)))
            continue;
        if (member->chosen == NONE) {
            member->chosen = (int32_t)i;
            continue;
        }
        const DkIncoming *chosen = &rows[member->chosen];
        if (chosen->compared == rows[i].compared && chosen->others == rows[i].others &&
            chosen->flags == rows[i].flags)
            continue;
        member->in_conflict |= partition->duplicates == DK_DUPLICATES_REJECT;
        if (partition->duplicates == DK_DUPLICATES_LAST)
            member->chosen = (int32_t)i;
    }
}

/* Leaves each member one stored row. */
static void judge_stored_repeats(Partition *partition)
{
    DkStored *rows = dk_buffer_items(&partition->stored, DkStored);
    size_t count = dk_buffer_count(&partition->stored, DkStored);
    bool has_repeats = false;
    for (size_t i = 0; i < count; i++) {
        Member *member = member_at(partition, find_member(partition, rows[i].key));
        const DkStored *chosen =
            member->chosen_stored == NONE ? NULL : &rows[member->chosen_stored];
        bool differs =
            chosen && (chosen->compared != rows[i].compared || chosen->flags != rows[i].flags);
        has_repeats |= chosen != NULL;
        member->stored_in_conflict |= differs && partition->duplicates == DK_DUPLICATES_REJECT;
        if (!chosen || (differs && partition->duplicates == DK_DUPLICATES_LAST))
            member->chosen_stored = (int32_t)i;
    }
    size_t kept = has_repeats ? 0 : count;
    for (size_t i = kept; i < count; i++) {
        const Member *member = member_at(partition, find_member(partition, rows[i].key));
        if (member->stored_in_conflict && !rows[i].flags)
            partition->matcher->stored_verdicts[rows[i].locator] = DK_VERDICT_CONFLICT;
        if (member->stored_in_conflict)
            rows[i] =
                (DkStored){rows[i].key, 0, rows[i].locator, rows[i].ordinal, DK_STORED_SPARED};
        if ((size_t)member->chosen_stored == i)
            rows[kept++] = rows[i];
    }
    partition->stored.length = kept * sizeof *rows;
}

static void group_stored(Partition *partition)
{
    const DkIncoming *incoming = dk_buffer_items(&partition->incoming, DkIncoming);
    const DkStored *rows = dk_buffer_items(&partition->stored, DkStored);
    size_t count = dk_buffer_count(&partition->stored, DkStored);
    int32_t *next = dk_buffer_extend(&partition->next_stored, count * sizeof *next);
    /* Backwards, so that each chain is in the order of arrival. */
    for (size_t i = count; i-- > 0;) {
        Member *member = member_at(partition, find_member(partition, rows[i].key));
        next[i] = member->first_stored;
        member->first_stored = (int32_t)i;
        if (rows[i].flags & DK_STORED_PAST)
            continue;
        member->live++;
        member->differs |=
            member->chosen != NONE && incoming[member->chosen].compared != rows[i].compared;
    }
}

/* Links the member's stored rows, but not those with `skipped` flags. Adds the live to `live`. */
static bool link_member(const Partition *partition, const Member *member, DkLinks *links,
                        int64_t place, unsigned skipped, int64_t *live, GError **error)
{
    const DkStored *rows = dk_buffer_items(&partition->stored, DkStored);
    const int32_t *next = dk_buffer_items(&partition->next_stored, int32_t);
    for (int32_t i = member->first_stored; i != NONE; i = next[i]) {
        if (rows[i].flags & skipped)
            continue;
        place = place < 0 ? (int64_t)rows[i].ordinal : place;
        *live += !(rows[i].flags & DK_STORED_PAST);
        uint8_t *verdicts = partition->matcher->stored_verdicts;
        if (verdicts && !rows[i].flags)
            verdicts[rows[i].locator] = member->mentioned ? DK_VERDICT_CHANGED : DK_VERDICT_REMOVED;
        DkLink link = {place, (int64_t)rows[i].ordinal, rows[i].locator};
        if (!dk_buckets_add(links->buckets, (size_t)(place / links->span), &link, error))
            return false;
    }
    return true;
}

static DkVerdict verdict_for(const Member *member, const DkIncoming *row, size_t index)
{
    if (row->flags & (DK_INCOMING_BAD | DK_INCOMING_MALFORMED))
        return DK_VERDICT_NONE;
    if (member->in_conflict)
        return DK_VERDICT_CONFLICT;
    if ((size_t)member->chosen != index)
        return DK_VERDICT_DUPLICATE;
    if (row->flags & DK_INCOMING_REMOVAL)
        return member->live ? DK_VERDICT_REMOVED : DK_VERDICT_EQUAL;
    if (!member->live)
        return DK_VERDICT_NEW;
    return member->differs ? DK_VERDICT_CHANGED : DK_VERDICT_EQUAL;
}

static bool judge_incoming(const Partition *partition, GError **error)
{
    DkMatcher *matcher = partition->matcher;
    const DkIncoming *rows = dk_buffer_items(&partition->incoming, DkIncoming);
    for (size_t i = 0; i < dk_buffer_count(&partition->incoming, DkIncoming); i++) {
        const Member *member =
            member_at(partition, dk_buffer_items(&partition->member_of, int32_t)[i]);
        DkVerdict verdict = verdict_for(member, &rows[i], i);
        matcher->verdicts[rows[i].position] = (uint8_t)verdict;
        if (matcher->groups && verdict != DK_VERDICT_NONE) {
            matcher->leaders[rows[i].position] = (int64_t)rows[member->chosen].position;
            matcher->last_leader = MAX(matcher->last_leader, matcher->leaders[rows[i].position]);
            verdict = (size_t)member->chosen == i ? DK_VERDICT_NEW : verdict;
        }
        matcher->tally[verdict]++;
        matcher->unconfirmed += rows[i].flags & DK_INCOMING_MALFORMED && !member->live;
        int64_t live = 0;
        if (verdict >= DK_VERDICT_NEW && !link_member(partition, member, &matcher->changes,
                                                      (int64_t)rows[i].position, 0, &live, error))
            return false;
        matcher->removed_count += verdict == DK_VERDICT_REMOVED ? live : 0;
    }
    return true;
}

static bool link_missing(const Partition *partition, GError **error)
{
    DkMatcher *matcher = partition->matcher;
    for (size_t i = 0; i < dk_buffer_count(&partition->members, Member); i++) {
        const Member *member = member_at(partition, (int32_t)i);
        if (!member->mentioned &&
            !link_member(partition, member, &matcher->missing, -1,
                         DK_STORED_PAST | DK_STORED_SPARED, &matcher->missing_count, error))
            return false;
    }
    return true;
}

static bool load_partition(Partition *partition, size_t bucket, GError **error)
{
    partition->incoming.length = partition->stored.length = partition->members.length = 0;
    partition->slots.length = partition->member_of.length = partition->next_stored.length = 0;
    if (!dk_buckets_load(partition->matcher->incoming, bucket, &partition->incoming, error) ||
        !dk_buckets_load(partition->matcher->stored, bucket, &partition->stored, error))
        return false;
    size_t rows = dk_buffer_count(&partition->incoming, DkIncoming) +
                  dk_buffer_count(&partition->stored, DkStored);
    partition->mask = ((size_t)2 << g_bit_storage(rows)) - 1;
    size_t size = (partition->mask + 1) * sizeof(int32_t);
    memset(dk_buffer_extend(&partition->slots, size), NONE, size);
    return true;
}

static DkLinks new_links(int64_t members, size_t memory)
{
    return (DkLinks){dk_buckets_new(sizeof(DkLink), memory / 16), members / DK_BUCKET_COUNT + 1,
                     .next = 0};
}

bool dk_matcher_resolve(DkMatcher *matcher, int64_t positions, DkDuplicates duplicates,
                        bool find_missing, GError **error)
{
    matcher->verdicts = g_malloc0((size_t)positions + 1);
    matcher->leaders = matcher->groups ? g_new0(int64_t, positions + 1) : NULL;
    matcher->changes = new_links(positions, matcher->memory);
    matcher->missing = new_links(matcher->stored_count, matcher->memory);
    Partition partition = {.matcher = matcher, .duplicates = duplicates};
    bool done = true;
    for (size_t bucket = 0; done && bucket < DK_BUCKET_COUNT; bucket++) {
        done = dk_keep_going(error) && load_partition(&partition, bucket, error);
        if (done) {
            group_incoming(&partition);
            if (matcher->stored_verdicts)
                judge_stored_repeats(&partition);
            group_stored(&partition);
            done = judge_incoming(&partition, error) &&
                   (!find_missing || link_missing(&partition, error));
        }
    }
    DkBuffer *buffers[] = {&partition.incoming, &partition.stored,    &partition.members,
                           &partition.slots,    &partition.member_of, &partition.next_stored};
    for (size_t i = 0; i < G_N_ELEMENTS(buffers); i++)
        dk_buffer_clear(buffers[i]);
    g_clear_pointer(&matcher->incoming, dk_buckets_free);
    g_clear_pointer(&matcher->stored, dk_buckets_free);
    return done;
}

static int compare_links(const void *first, const void *second)
{
    const DkLink *one = first;
    const DkLink *other = second;
    if (one->member != other->member)
        return one->member < other->member ? -1 : 1;
    return (one->ordinal > other->ordinal) - (one->ordinal < other->ordinal);
}

bool dk_links_next(DkLinks *links, int64_t member, const DkLink **found, size_t *count,
                   GError **error)
{
    *count = 0;
    while (links->next == dk_buffer_count(&links->loaded, DkLink)) {
        if (links->next_bucket == DK_BUCKET_COUNT)
            return true;
        links->next = links->loaded.length = 0;
        if (!dk_buckets_load(links->buckets, links->next_bucket++, &links->loaded, error))
            return false;
        if (links->loaded.length > 0)
            qsort(links->loaded.data, links->loaded.length / sizeof(DkLink), sizeof(DkLink),
                  compare_links);
    }
    const DkLink *first = dk_buffer_items(&links->loaded, DkLink) + links->next;
    size_t left = dk_buffer_count(&links->loaded, DkLink) - links->next;
    while (first->member <= member && *count < left && first[*count].member == first->member)
        (*count)++;
    links->next += *count;
    *found = first;
    return true;
}
