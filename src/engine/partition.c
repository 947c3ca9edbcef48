#include "engine/partition.h"

#include "base/interrupt.h"

enum {
    REMEMBERED_ROWS = 512 * 1024,
    MOST_FIRST_SLOTS = 512 * 1024,
    LINKS_WORTH_A_LOCK = 1024,
};

typedef struct {
    DkFingerprint key;
    /* Of the incoming row that speaks for it. */
    uint64_t compared;
    uint64_t others;
    int64_t position;
    /* Of the stored row that does, in a delta. Otherwise the ordinal is its first missing row's. */
    uint64_t stored_compared;
    int64_t ordinal;
    uint8_t flags;
    uint8_t stored_flags;
    uint8_t verdict;
    bool in_conflict;
    bool stored_in_conflict;
    bool is_live;
    bool differs;
    bool mentioned; /* by any incoming row, even a malformed one */
} Member;

typedef struct {
    DkLinks *links;
    DkLink link;
} PendingLink;

/* One thread's work. Its buffers serve each partition in turn. */
typedef struct {
    DkResolution *resolution;
    DkMatcher *matcher;
    DkBuffer members;
    DkBuffer slots; /* uint32_t: an open hash table of members, counted from 1 */
    size_t mask;
    DkBuffer member_of; /* uint32_t for each of the first rows, which saves a second search */
    size_t row;
    int64_t first_ordinal; /* of the part being read; a delta has only the first */
    DkBuffer pending;
    DkMatcher sums; /* only its counts */
} Partition;

static inline Member *member_at(const Partition *partition, uint32_t number)
{
    return dk_buffer_items(&partition->members, Member) + (number - 1);
}

static inline uint32_t *slot_for(const Partition *partition, DkFingerprint key)
{
    uint32_t *slots = dk_buffer_items(&partition->slots, uint32_t);
    size_t slot = key.low & partition->mask;
    while (slots[slot] && !dk_fingerprint_equal(member_at(partition, slots[slot])->key, key))
        slot = (slot + 1) & partition->mask;
    return &slots[slot];
}

static void make_slots(Partition *partition, size_t count)
{
    partition->mask = count - 1;
    partition->slots.length = 0;
    memset(dk_buffer_extend(&partition->slots, count * sizeof(uint32_t)), 0,
           count * sizeof(uint32_t));
    for (uint32_t i = 1; i <= dk_buffer_count(&partition->members, Member); i++)
        *slot_for(partition, member_at(partition, i)->key) = i;
}

/* Makes room for a block's rows, so that nothing moves while they are read. */
static void expect_rows(Partition *partition, size_t count)
{
    dk_buffer_reserve(&partition->members, count * sizeof(Member));
    while ((dk_buffer_count(&partition->members, Member) + count) * 2 > partition->mask)
        make_slots(partition, (partition->mask + 1) * 2);
}

static inline Member *meet(Partition *partition, DkFingerprint key)
{
    uint32_t *slot = slot_for(partition, key);
    if (!*slot) {
        *dk_buffer_push(&partition->members, Member) =
            (Member){.key = key, .position = -1, .ordinal = -1};
        *slot = (uint32_t)dk_buffer_count(&partition->members, Member);
    }
    if (partition->row < REMEMBERED_ROWS)
        dk_buffer_items(&partition->member_of, uint32_t)[partition->row++] = *slot;
    return member_at(partition, *slot);
}

static inline Member *meet_again(Partition *partition, DkFingerprint key)
{
    return member_at(partition,
                     partition->row < REMEMBERED_ROWS
                         ? dk_buffer_items(&partition->member_of, uint32_t)[partition->row++]
                         : *slot_for(partition, key));
}

static bool group_incoming(void *context, const void *rows, size_t size,
                           GError **error G_GNUC_UNUSED)
{
    Partition *partition = context;
    DkDuplicates duplicates = partition->resolution->duplicates;
    bool groups = partition->matcher->groups;
    const DkIncoming *row = rows;
    expect_rows(partition, size / sizeof *row);
    for (const DkIncoming *end = row + size / sizeof *row; row < end; row++) {
        Member *member = meet(partition, row->key);
        member->mentioned = true;
        if (row->flags & DK_INCOMING_MALFORMED || (groups && row->flags & DK_INCOMING_BAD))
            continue;
        if (member->position >= 0) {
            if (groups || (member->compared == row->compared && member->others == row->others &&
                           member->flags == row->flags))
                continue;
            member->in_conflict |= duplicates == DK_DUPLICATES_REJECT;
            if (duplicates != DK_DUPLICATES_LAST)
                continue;
        }
        member->compared = row->compared;
        member->others = row->others;
        member->position = (int64_t)row->position;
        member->flags = row->flags;
    }
    return true;
}

/* In a delta, one old row speaks for each member. */
static inline void choose_stored(Member *member, const DkStored *row, DkDuplicates duplicates)
{
    if (member->is_live) {
        if (member->stored_compared == row->compared && member->stored_flags == row->flags)
            return;
        member->stored_in_conflict |= duplicates == DK_DUPLICATES_REJECT;
        member->differs |= member->stored_in_conflict;
        if (duplicates != DK_DUPLICATES_LAST)
            return;
    }
    member->stored_compared = row->compared;
    member->stored_flags = row->flags;
    member->ordinal = (int64_t)row->ordinal;
    member->is_live = true;
    member->differs = member->compared != row->compared;
}

static bool group_stored(void *context, const void *rows, size_t size, GError **error G_GNUC_UNUSED)
{
    Partition *partition = context;
    bool is_delta = partition->matcher->stored_verdicts != NULL;
    const DkStored *row = rows;
    expect_rows(partition, size / sizeof *row);
    for (const DkStored *end = row + size / sizeof *row; row < end; row++) {
        Member *member = meet(partition, row->key);
        if (is_delta) {
            choose_stored(member, row, partition->resolution->duplicates);
        } else if (!(row->flags & DK_STORED_PAST)) {
            member->is_live = true;
            member->differs |= member->compared != row->compared;
        }
    }
    return true;
}

static void add_link(Partition *partition, DkLinks *links, int64_t member, int64_t locator)
{
    *dk_buffer_push(&partition->pending, PendingLink) = (PendingLink){links, {member, locator}};
}

static bool flush_links(Partition *partition, size_t least, GError **error)
{
    size_t count = dk_buffer_count(&partition->pending, PendingLink);
    const PendingLink *pending = dk_buffer_items(&partition->pending, PendingLink);
    if (count < least)
        return true;
    partition->pending.length = 0;
    bool done = true;
    g_mutex_lock(&partition->resolution->lock);
    for (size_t i = 0; done && i < count; i++)
        done = dk_links_add(pending[i].links, pending[i].link, error);
    g_mutex_unlock(&partition->resolution->lock);
    return done;
}

static inline DkVerdict verdict_for(const Member *member, const DkIncoming *row)
{
    if (row->flags & (DK_INCOMING_BAD | DK_INCOMING_MALFORMED))
        return DK_VERDICT_NONE;
    if (member->in_conflict)
        return DK_VERDICT_CONFLICT;
    if (member->position != (int64_t)row->position)
        return DK_VERDICT_DUPLICATE;
    if (row->flags & DK_INCOMING_REMOVAL)
        return member->is_live ? DK_VERDICT_REMOVED : DK_VERDICT_EQUAL;
    if (!member->is_live)
        return DK_VERDICT_NEW;
    return member->differs ? DK_VERDICT_CHANGED : DK_VERDICT_EQUAL;
}

static bool judge_incoming(void *context, const void *rows, size_t size, GError **error)
{
    Partition *partition = context;
    DkMatcher *matcher = partition->matcher;
    DkMatcher *sums = &partition->sums;
    const DkIncoming *row = rows;
    for (const DkIncoming *end = row + size / sizeof *row; row < end; row++) {
        Member *member = meet_again(partition, row->key);
        DkVerdict verdict = verdict_for(member, row);
        if (verdict != DK_VERDICT_EQUAL)
            matcher->verdicts[row->position] = (uint8_t)verdict;
        if (matcher->groups && verdict == DK_VERDICT_DUPLICATE) {
            add_link(partition, &matcher->leaders, (int64_t)row->position, member->position);
        } else if (matcher->groups && verdict != DK_VERDICT_NONE) {
            sums->last_leader = MAX(sums->last_leader, member->position);
            verdict = DK_VERDICT_NEW;
        }
        if (verdict >= DK_VERDICT_NEW)
            member->verdict = (uint8_t)verdict;
        sums->tally[verdict]++;
        sums->unconfirmed += row->flags & DK_INCOMING_MALFORMED && !member->is_live;
    }
    return flush_links(partition, LINKS_WORTH_A_LOCK, error);
}

static void link_row(Partition *partition, Member *member, const DkStored *row)
{
    DkMatcher *matcher = partition->matcher;
    uint8_t *verdicts = matcher->stored_verdicts;
    if (member->stored_in_conflict && !row->flags)
        verdicts[row->locator] = DK_VERDICT_CONFLICT;
    if (verdicts && member->ordinal != (int64_t)row->ordinal)
        return;
    unsigned flags = member->stored_in_conflict ? DK_STORED_SPARED : row->flags;
    if (member->verdict) {
        add_link(partition, &matcher->changes, member->position, row->locator);
        partition->sums.removed_count +=
            member->verdict == DK_VERDICT_REMOVED && !(flags & DK_STORED_PAST);
    } else if (!member->mentioned && !flags && partition->resolution->find_missing) {
        member->ordinal = member->ordinal < 0 ? partition->first_ordinal + (int64_t)row->ordinal
                                              : member->ordinal;
        add_link(partition, &matcher->missing, member->ordinal, row->locator);
        partition->sums.missing_count++;
    } else {
        return;
    }
    if (verdicts && !flags)
        verdicts[row->locator] = member->mentioned ? DK_VERDICT_CHANGED : DK_VERDICT_REMOVED;
}

static bool link_stored(void *context, const void *rows, size_t size, GError **error)
{
    Partition *partition = context;
    const DkStored *row = rows;
    for (const DkStored *end = row + size / sizeof *row; row < end; row++) {
        Member *member = meet_again(partition, row->key);
        if (member->verdict || !member->mentioned || member->stored_in_conflict)
            link_row(partition, member, row);
    }
    return flush_links(partition, LINKS_WORTH_A_LOCK, error);
}

static bool read_stored(Partition *partition, size_t number, DkBlockHandler on_block,
                        GError **error)
{
    const DkStoredPart *parts = partition->matcher->stored;
    partition->first_ordinal = 0;
    if (!dk_buckets_read(parts[0].rows, number, on_block, partition, error))
        return false;
    partition->first_ordinal = parts[0].count;
    return dk_buckets_read(parts[1].rows, number, on_block, partition, error);
}

static bool resolve(Partition *partition, size_t number, GError **error)
{
    const DkMatcher *matcher = partition->matcher;
    size_t rows = dk_buckets_size(matcher->incoming, number) / sizeof(DkIncoming) +
                  (dk_buckets_size(matcher->stored[0].rows, number) +
                   dk_buckets_size(matcher->stored[1].rows, number)) /
                      sizeof(DkStored);
    partition->members.length = partition->row = 0;
    dk_buffer_reserve(&partition->member_of, MIN(rows, REMEMBERED_ROWS) * sizeof(uint32_t));
    make_slots(partition, MIN((size_t)4 << g_bit_storage(rows), MOST_FIRST_SLOTS));
    if (!dk_buckets_read(matcher->incoming, number, group_incoming, partition, error) ||
        !read_stored(partition, number, group_stored, error))
        return false;
    partition->row = 0;
    return dk_buckets_read(matcher->incoming, number, judge_incoming, partition, error) &&
           read_stored(partition, number, link_stored, error) && flush_links(partition, 1, error);
}

static void add_sums(DkMatcher *matcher, const DkMatcher *sums)
{
    for (size_t i = 0; i < DK_VERDICTS; i++)
        matcher->tally[i] += sums->tally[i];
    matcher->last_leader = MAX(matcher->last_leader, sums->last_leader);
    matcher->missing_count += sums->missing_count;
    matcher->removed_count += sums->removed_count;
    matcher->unconfirmed += sums->unconfirmed;
}

void *dk_partitions_resolve(void *context)
{
    DkResolution *resolution = context;
    Partition partition = {resolution, resolution->matcher, .row = 0};
    g_mutex_lock(&resolution->lock);
    while (!resolution->error && resolution->next_partition < DK_BUCKET_COUNT) {
        size_t number = resolution->next_partition++;
        g_autoptr(GError) error = NULL;
        g_mutex_unlock(&resolution->lock);
        bool done = dk_keep_going(&error) && resolve(&partition, number, &error);
        g_mutex_lock(&resolution->lock);
        if (!done && !resolution->error)
            resolution->error = g_steal_pointer(&error);
    }
    add_sums(resolution->matcher, &partition.sums);
    g_mutex_unlock(&resolution->lock);
    dk_buffer_clear(&partition.members);
    dk_buffer_clear(&partition.slots);
    dk_buffer_clear(&partition.member_of);
    dk_buffer_clear(&partition.pending);
    return NULL;
}
