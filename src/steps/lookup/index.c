#include "steps/lookup/index.h"

#include "base/platform.h"

enum {
    PREFETCH_DISTANCE = 16,
    LEAD = 48, /* brings the rows of a large block, which starts 16 bytes in, onto cache lines */
};

/* Until its seal, a row's header is its whole fingerprint. */
typedef union {
    DkGroup group;
    DkFingerprint key;
} Header;

static inline size_t row_size(const DkIndex *index)
{
    return sizeof(Header) + index->width * sizeof(DkValue);
}

static inline Header *header_at(const DkIndex *index, size_t number)
{
    return (void *)(index->rows.data + LEAD + number * row_size(index));
}

static inline DkValue *row_at(const DkIndex *index, size_t number)
{
    return (void *)(header_at(index, number) + 1);
}

static size_t append_row(DkIndex *index, DkFingerprint key)
{
    index->rows.length = LEAD + index->row_count * row_size(index);
    if (index->rows.capacity <= index->rows.length + row_size(index))
        dk_buffer_grow(&index->rows, row_size(index));
    header_at(index, index->row_count)->key = key;
    return index->row_count++;
}

void dk_index_add(DkIndex *index, DkFingerprint key, const DkValue *row)
{
    DkValue *copy = row_at(index, append_row(index, key));
    for (size_t i = 0; i < index->width; i++) {
        copy[i] = row[i];
        if (dk_value_has_text(&row[i]))
            copy[i].text = dk_arena_copy(&index->text, row[i].text, row[i].length);
    }
}

void dk_index_adopt(DkIndex *index, DkIndex *other)
{
    index->rows.length = LEAD + index->row_count * row_size(index);
    if (other->row_count > 0) {
        size_t size = other->row_count * row_size(other);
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
    return row_at(index, number);
}

void dk_index_discard(DkIndex *index)
{
    index->row_count = index->sealed_count;
}

/* The tag's own bits choose the slot, so that growing the table needs nothing but the slots. */
static inline uint32_t tag_of(DkFingerprint key)
{
    return (uint32_t)key.high | UINT32_C(1) << 31;
}

/* The next slot from `place` that is free or has this tag. */
static inline size_t next_slot(const DkIndex *index, uint32_t tag, size_t place)
{
    while (index->slots[place & index->mask].tag && index->slots[place & index->mask].tag != tag)
        place++;
    return place & index->mask;
}

static inline DkSlot *slot_for(const DkIndex *index, DkFingerprint key)
{
    size_t place = next_slot(index, tag_of(key), tag_of(key));
    while (index->slots[place].tag &&
           header_at(index, index->slots[place].row)->group.key != key.low)
        place = next_slot(index, tag_of(key), place + 1);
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
            index->slots[next_slot(index, 0, old[i].tag)] = old[i];
    }
}

/* The row whose header is the group of a row's key: that row itself, if there is none. */
static uint32_t claim(DkIndex *index, size_t row)
{
    Header *header = header_at(index, row);
    DkSlot *slot = slot_for(index, header->key);
    if (!slot->tag) {
        *slot = (DkSlot){tag_of(header->key), (uint32_t)row};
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

static inline void prefetch_slot(const DkIndex *index, DkFingerprint key)
{
    __builtin_prefetch(&index->slots[tag_of(key) & index->mask]);
}

/* Each step is a short loop of its own, so that the processor has many fetches under way. */
void dk_index_find_all(const DkIndex *index, const DkFingerprint *keys, size_t count,
                       const DkGroup **groups)
{
    for (size_t i = 0; index->slots && i < count; i++)
        prefetch_slot(index, keys[i]);
    for (size_t i = 0; i < count; i++) {
        uint32_t tag = tag_of(keys[i]);
        const DkSlot *slot = index->slots ? &index->slots[next_slot(index, tag, tag)] : NULL;
        groups[i] = slot && slot->tag ? &header_at(index, slot->row)->group : NULL;
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(groups[i]);
    for (size_t i = 0; i < count; i++) {
        if (groups[i] && groups[i]->key != keys[i].low)
            groups[i] = dk_index_find(index, keys[i]);
    }
}

const DkValue *dk_index_row(const DkIndex *index, const DkGroup *group, size_t place)
{
    return row_at(index, group->count == 1
                             ? group->first
                             : dk_buffer_items(&index->order, uint32_t)[group->first + place]);
}

static bool bounds_from_below(DkRelation relation)
{
    return relation == DK_BELOW || relation == DK_AT_MOST;
}

/* The first condition on a range, by whose column groups are sorted; or NULL. */
static const DkCondition *sorting_condition(const DkIndex *index)
{
    for (size_t i = 0; i < index->condition_count; i++) {
        if (index->conditions[i].relation >= DK_BELOW)
            return &index->conditions[i];
    }
    return NULL;
}

/* The condition that closes that range from the other side; or NULL. */
static const DkCondition *closing_condition(const DkIndex *index, const DkCondition *sorting)
{
    for (const DkCondition *other = sorting + 1; other < index->conditions + index->condition_count;
         other++) {
        if (other->relation >= DK_BELOW &&
            bounds_from_below(other->relation) != bounds_from_below(sorting->relation))
            return other;
    }
    return NULL;
}

static inline int compare(const DkValue *one, const DkValue *other)
{
    if (one->kind == other->kind && one->kind != DK_NULL && one->kind < DK_FLOAT)
        return (one->integer > other->integer) - (one->integer < other->integer);
    return dk_value_compare(one, other);
}

static inline bool holds(const DkCondition *condition, const DkValue *row, const DkValue *value)
{
    static const bool truths[][3] = {
        [DK_EQUAL] = {false, true, false}, [DK_UNEQUAL] = {true, false, true},
        [DK_BELOW] = {true, false, false}, [DK_AT_MOST] = {true, true, false},
        [DK_ABOVE] = {false, false, true}, [DK_AT_LEAST] = {false, true, true},
    };
    const DkValue *own = &row[condition->column];
    if (own->kind != value->kind || own->kind == DK_NULL)
        return false;
    int64_t one = own->kind < DK_FLOAT ? own->integer : dk_value_compare(own, value);
    int64_t other = own->kind < DK_FLOAT ? value->integer : 0;
    return truths[condition->relation][(one > other) + (one >= other)];
}

/* Orders rows so that those which meet a condition on a range come first, whatever its value. */
static int compare_for(const DkCondition *condition, const DkValue *one, const DkValue *other)
{
    one += condition->column;
    other += condition->column;
    if (one->kind == DK_NULL || other->kind == DK_NULL)
        return (one->kind == DK_NULL) - (other->kind == DK_NULL);
    return bounds_from_below(condition->relation) ? compare(one, other) : compare(other, one);
}

/* Negative where `one` is to be taken before `other`. NULL comes last, and equals are ordered by
 * their other values, so that the order in which rows were read never shows. */
static int rank(const DkIndex *index, const DkValue *one, const DkValue *other)
{
    DkCondition direction = {(size_t)index->order_column, index->descending ? DK_ABOVE : DK_BELOW};
    int order = compare_for(&direction, one, other);
    for (size_t i = 0; order == 0 && i < index->width; i++)
        order = compare(&one[i], &other[i]);
    return order;
}

static int compare_numbered(const void *one, const void *other, void *context)
{
    const DkIndex *index = context;
    const DkCondition *sorting = sorting_condition(index);
    const DkValue *first = row_at(index, *(const uint32_t *)one);
    const DkValue *second = row_at(index, *(const uint32_t *)other);
    return sorting ? compare_for(sorting, first, second) : rank(index, first, second);
}

static void arrange(DkIndex *index, const DkGroup *group)
{
    const DkCondition *sorting = sorting_condition(index);
    const DkCondition *closing = sorting ? closing_condition(index, sorting) : NULL;
    uint32_t *order = dk_buffer_items(&index->order, uint32_t) + group->first;
    uint32_t *reach = dk_buffer_items(&index->reach, uint32_t) + group->first;
    if (sorting || index->order_column >= 0)
        g_qsort_with_data(order, (int)group->count, sizeof *order, compare_numbered, index);
    for (size_t i = 0; closing && i < group->count; i++) {
        bool reaches_further = i == 0 || compare_for(closing, row_at(index, order[i]),
                                                     row_at(index, reach[i - 1])) < 0;
        reach[i] = reaches_further ? order[i] : reach[i - 1];
    }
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
            arrange(index, group);
        }
    }
}

void dk_index_seal(DkIndex *index)
{
    g_auto(DkBuffer) repeats = {0};
    make_room(index, index->row_count - index->sealed_count);
    for (; index->sealed_count < index->row_count; index->sealed_count++) {
        size_t row = index->sealed_count;
        prefetch_slot(index,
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

static inline bool meets_all(const DkIndex *index, const DkValue *row, const DkValue *values,
                             size_t from)
{
    for (size_t i = from; i < index->condition_count; i++) {
        if (!holds(&index->conditions[i], row, &values[i]))
            return false;
    }
    return index->live_column < 0 || row[index->live_column].kind != DK_NULL;
}

/* How many of a group's rows meet the sorting condition. */
static size_t count_meeting(const DkIndex *index, const DkGroup *group, const DkCondition *sorting,
                            const DkValue *value)
{
    size_t low = 0;
    for (size_t high = group->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (holds(sorting, dk_index_row(index, group, middle), value))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const DkValue *match_among_many(const DkIndex *index, const DkGroup *group,
                                       const DkValue *values, bool *ambiguous)
{
    const DkCondition *sorting = sorting_condition(index);
    const DkCondition *closing = sorting ? closing_condition(index, sorting) : NULL;
    const uint32_t *reach = dk_buffer_items(&index->reach, uint32_t) + group->first;
    size_t end = sorting
                     ? count_meeting(index, group, sorting, &values[sorting - index->conditions])
                     : group->count;
    bool is_ordered = sorting && (int)sorting->column == index->order_column;
    bool is_ranked = !sorting && index->order_column >= 0;
    bool forwards =
        is_ranked || (is_ordered && bounds_from_below(sorting->relation) != index->descending);
    const DkValue *best = NULL;
    for (size_t i = 0; i < end; i++) {
        size_t place = forwards ? i : end - 1 - i;
        const DkValue *row = dk_index_row(index, group, place);
        if ((!forwards && closing &&
             !holds(closing, row_at(index, reach[place]), &values[closing - index->conditions])) ||
            (best && is_ordered && compare_for(sorting, row, best) != 0))
            break;
        if (!meets_all(index, row, values, 0))
            continue;
        if (is_ranked)
            return row;
        *ambiguous = best && index->order_column < 0;
        if (*ambiguous)
            return NULL;
        if (!best || rank(index, row, best) < 0)
            best = row;
    }
    return best;
}

const DkValue *dk_index_match(const DkIndex *index, const DkGroup *group, const DkValue *values,
                              bool *ambiguous)
{
    *ambiguous = false;
    if (!group || group->count == 0)
        return NULL;
    const DkValue *first = dk_index_row(index, group, 0);
    if (group->count == 1 ||
        (index->first_reaches_back && !holds(index->conditions, first, values)))
        return meets_all(index, first, values, index->first_reaches_back) ? first : NULL;
    return match_among_many(index, group, values, ambiguous);
}

size_t dk_index_size(const DkIndex *index)
{
    return index->row_count * (row_size(index) + 2 * sizeof(DkSlot)) + index->text.size -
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
