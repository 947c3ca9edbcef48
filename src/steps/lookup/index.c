#include "steps/lookup/index.h"

#include "base/platform.h"
#include "steps/lookup/ranges.h"

enum {
    PREFETCH_DISTANCE = 16
};

/* Until its seal, a row's header is its whole fingerprint. */
typedef union {
    DkGroup group;
    DkFingerprint key;
} Header;

static inline Header *header_at(const DkIndex *index, size_t number)
{
    return (Header *)dk_index_header(index, number);
}

static size_t append_row(DkIndex *index, DkFingerprint key)
{
    index->rows.length = DK_INDEX_LEAD + index->row_count * dk_index_row_size(index);
    if (index->rows.capacity <= index->rows.length + dk_index_row_size(index))
        dk_buffer_grow(&index->rows, dk_index_row_size(index));
    header_at(index, index->row_count)->key = key;
    return index->row_count++;
}

void dk_index_add(DkIndex *index, DkFingerprint key, const DkValue *row)
{
    DkValue *copy = dk_index_row_at(index, append_row(index, key));
    dk_row_copy_to(copy, row, index->width, &index->text);
}

void dk_index_adopt(DkIndex *index, DkIndex *other)
{
    index->rows.length = DK_INDEX_LEAD + index->row_count * dk_index_row_size(index);
    if (other->row_count > 0) {
        size_t size = other->row_count * dk_index_row_size(other);
        dk_buffer_grow(&index->rows, size);
        memcpy(header_at(index, index->row_count), header_at(other, 0), size);
    }
    index->row_count += other->row_count;
    dk_arena_adopt(&index->text, &other->text);
    dk_index_empty(other);
}

const DkValue *dk_index_unsealed_row(const DkIndex *index, size_t number, DkFingerprint *key)
{
    *key = header_at(index, number)->key;
    return dk_index_row_at(index, number);
}

void dk_index_discard(DkIndex *index)
{
    index->row_count = index->sealed_count;
}

static inline DkSlot *slot_for(const DkIndex *index, DkFingerprint key)
{
    size_t place = dk_index_next_slot(index, dk_index_tag(key), dk_index_tag(key));
    while (index->slots[place].tag &&
           header_at(index, index->slots[place].row)->group.key != key.low)
        place = dk_index_next_slot(index, dk_index_tag(key), place + 1);
    return &index->slots[place];
}

static void make_room(DkIndex *index, size_t extra)
{
    size_t needed = (index->group_count + extra) * 3 / 2 + 2;
    if (needed <= index->mask)
        return;
    size_t old_size = index->slots ? index->mask + 1 : 0;
    g_autofree DkSlot *old = index->slots;
    index->mask = ((size_t)1 << g_bit_storage(needed)) - 1;
    index->slots = g_new0(DkSlot, index->mask + 1);
    dk_platform_prefer_huge_pages(index->slots, (index->mask + 1) * sizeof(DkSlot));
    for (size_t i = 0; i < old_size; i++) {
        if (old[i].tag)
            index->slots[dk_index_next_slot(index, 0, old[i].tag)] = old[i];
    }
}

/* The row whose header is the group of a row's key: that row itself, if there is none. */
static uint32_t claim(DkIndex *index, size_t row)
{
    Header *header = header_at(index, row);
    DkSlot *slot = slot_for(index, header->key);
    if (!slot->tag) {
        *slot = (DkSlot){dk_index_tag(header->key), (uint32_t)row};
        header->group = (DkGroup){.key = header->key.low};
        index->group_count++;
    }
    return slot->row;
}

const DkGroup *dk_index_find(const DkIndex *index, DkFingerprint key)
{
    const DkSlot *slot = index->slots ? slot_for(index, key) : NULL;
    return slot && slot->tag ? &header_at(index, slot->row)->group : NULL;
}

void dk_index_note(DkIndex *index, DkFingerprint key)
{
    if (dk_index_find(index, key))
        return;
    make_room(index, 1);
    claim(index, append_row(index, key));
    index->sealed_count = index->row_count;
}

typedef struct {
    uint32_t leader; /* the row whose header is the group */
    uint32_t row;
} Repeat;

/* Gives each group of several rows its run of the order. Until the run is full, the group's count
 * has its top bit set, and the run's first reach counts its rows. */
static void gather_repeats(DkIndex *index, const Repeat *repeat, size_t count)
{
    const uint32_t filling = UINT32_C(1) << 31;
    for (; count > 0; count--, repeat++) {
        DkGroup *group = &header_at(index, repeat->leader)->group;
        if (!(group->count & filling)) {
            size_t size = group->count * sizeof(uint32_t);
            uint32_t place = (uint32_t)dk_buffer_count(&index->order, uint32_t);
            *(uint32_t *)dk_buffer_extend(&index->order, size) = group->first;
            *(uint32_t *)dk_buffer_extend(&index->reach, size) = 1;
            *group = (DkGroup){group->key, place, group->count | filling};
        }
        uint32_t *filled = dk_buffer_items(&index->reach, uint32_t) + group->first;
        dk_buffer_items(&index->order, uint32_t)[group->first + (*filled)++] = repeat->row;
        if ((*filled | filling) == group->count) {
            group->count = *filled;
            dk_index_arrange(index, group);
        }
    }
}

void dk_index_seal(DkIndex *index)
{
    g_auto(DkBuffer) repeats = {0};
    make_room(index, index->row_count - index->sealed_count);
    for (; index->sealed_count < index->row_count; index->sealed_count++) {
        size_t row = index->sealed_count;
        dk_index_expect(index,
                        header_at(index, MIN(row + PREFETCH_DISTANCE, index->row_count - 1))->key);
        uint32_t leader = claim(index, row);
        DkGroup *group = &header_at(index, leader)->group;
        if (group->count++ == 0)
            group->first = (uint32_t)row;
        else
            *dk_buffer_push(&repeats, Repeat) = (Repeat){leader, (uint32_t)row};
    }
    gather_repeats(index, dk_buffer_items(&repeats, Repeat), dk_buffer_count(&repeats, Repeat));
}

size_t dk_index_size(const DkIndex *index)
{
    return index->row_count * (dk_index_row_size(index) + 2 * sizeof(DkSlot)) + index->text.size -
           index->text.left;
}

void dk_index_reset(DkIndex *index)
{
    dk_arena_reset(&index->text);
    if (index->slots)
        memset(index->slots, 0, (index->mask + 1) * sizeof *index->slots);
    index->order.length = index->reach.length = 0;
    index->group_count = index->row_count = index->sealed_count = 0;
}

void dk_index_empty(DkIndex *index)
{
    dk_buffer_clear(&index->rows);
    dk_arena_clear(&index->text);
    dk_buffer_clear(&index->order);
    dk_buffer_clear(&index->reach);
    g_clear_pointer(&index->slots, g_free);
    index->mask = index->group_count = index->row_count = index->sealed_count = 0;
}
