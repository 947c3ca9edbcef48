#include "steps/lookup/index.h"

#include "base/platform.h"

enum {
    PREFETCH_DISTANCE = 16
};

static DkValue *row_at(const DkIndex *index, size_t number)
{
    return dk_buffer_items(&index->rows, DkValue) + number * index->width;
}

void dk_index_add(DkIndex *index, DkFingerprint key, const DkValue *row)
{
    DkValue *copy = dk_buffer_extend(&index->rows, index->width * sizeof *copy);
    for (size_t i = 0; i < index->width; i++) {
        copy[i] = row[i];
        if (dk_value_has_text(&row[i]))
            copy[i].text = dk_arena_copy(&index->text, row[i].text, row[i].length);
    }
    *dk_buffer_push(&index->unsealed, DkFingerprint) = key;
}

void dk_index_discard(DkIndex *index)
{
    index->rows.length -=
        dk_buffer_count(&index->unsealed, DkFingerprint) * index->width * sizeof(DkValue);
    index->unsealed.length = 0;
}

static inline DkGroup *slot_for(const DkIndex *index, DkFingerprint key)
{
    key.high |= 1;
    size_t slot = key.low & index->mask;
    while (index->groups[slot].key.high && !dk_fingerprint_equal(index->groups[slot].key, key))
        slot = (slot + 1) & index->mask;
    return &index->groups[slot];
}

static void make_room(DkIndex *index, size_t extra)
{
    size_t needed = (index->group_count + extra) * 3 / 2 + 2;
    if (needed <= index->mask)
        return;
    size_t old_size = index->groups ? index->mask + 1 : 0;
    g_autofree DkGroup *old = index->groups;
    index->mask = ((size_t)1 << g_bit_storage(needed)) - 1;
    index->groups = g_new0(DkGroup, index->mask + 1);
    dk_platform_prefer_huge_pages(index->groups, (index->mask + 1) * sizeof(DkGroup));
    for (size_t i = 0; i < old_size; i++) {
        if (old[i].key.high)
            *slot_for(index, old[i].key) = old[i];
    }
}

static DkGroup *claim(DkIndex *index, DkFingerprint key)
{
    DkGroup *group = slot_for(index, key);
    index->group_count += !group->key.high;
    group->key = (DkFingerprint){key.low, key.high | 1};
    return group;
}

void dk_index_note(DkIndex *index, DkFingerprint key)
{
    make_room(index, 1);
    claim(index, key);
}

const DkGroup *dk_index_find(const DkIndex *index, DkFingerprint key)
{
    const DkGroup *group = index->groups ? slot_for(index, key) : NULL;
    return group && group->key.high ? group : NULL;
}

void dk_index_prefetch_group(const DkIndex *index, DkFingerprint key)
{
    if (index->groups)
        __builtin_prefetch(&index->groups[key.low & index->mask]);
}

void dk_index_prefetch_rows(const DkIndex *index, const DkGroup *group)
{
    if (group && group->count == 1) {
        __builtin_prefetch(row_at(index, group->first));
        __builtin_prefetch(row_at(index, group->first + 1) - 1);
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
    int order = compare(own, value);
    return own->kind == value->kind && own->kind != DK_NULL &&
           truths[condition->relation][(order > 0) - (order < 0) + 1];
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

static int compare_numbered(const void *one, const void *other, void *context)
{
    const DkIndex *index = context;
    return compare_for(sorting_condition(index), row_at(index, *(const uint32_t *)one),
                       row_at(index, *(const uint32_t *)other));
}

static void arrange(DkIndex *index, const DkGroup *group)
{
    const DkCondition *sorting = sorting_condition(index);
    const DkCondition *closing = sorting ? closing_condition(index, sorting) : NULL;
    uint32_t *order = dk_buffer_items(&index->order, uint32_t) + group->first;
    uint32_t *reach = dk_buffer_items(&index->reach, uint32_t) + group->first;
    if (sorting)
        g_qsort_with_data(order, (int)group->count, sizeof *order, compare_numbered, index);
    for (size_t i = 0; closing && i < group->count; i++) {
        bool reaches_further = i == 0 || compare_for(closing, row_at(index, order[i]),
                                                     row_at(index, reach[i - 1])) < 0;
        reach[i] = reaches_further ? order[i] : reach[i - 1];
    }
}

typedef struct {
    DkGroup *group;
    uint32_t row;
} Repeat;

static int compare_repeats(const void *one, const void *other, void *context G_GNUC_UNUSED)
{
    const DkGroup *first = ((const Repeat *)one)->group;
    const DkGroup *second = ((const Repeat *)other)->group;
    return (first > second) - (first < second);
}

void dk_index_seal(DkIndex *index)
{
    const DkFingerprint *keys = dk_buffer_items(&index->unsealed, DkFingerprint);
    size_t count = dk_buffer_count(&index->unsealed, DkFingerprint);
    size_t first_row = dk_buffer_count(&index->rows, DkValue) / index->width - count;
    g_auto(DkBuffer) repeats = {0};
    make_room(index, count);
    for (size_t i = 0; i < count; i++) {
        dk_index_prefetch_group(index, keys[MIN(i + PREFETCH_DISTANCE, count - 1)]);
        DkGroup *group = claim(index, keys[i]);
        if (group->count++ == 0)
            group->first = (uint32_t)(first_row + i);
        else
            *dk_buffer_push(&repeats, Repeat) = (Repeat){group, (uint32_t)(first_row + i)};
    }
    dk_buffer_clear(&index->unsealed);
    const Repeat *repeat = dk_buffer_items(&repeats, Repeat);
    size_t left = dk_buffer_count(&repeats, Repeat);
    if (left > 0)
        g_qsort_with_data(repeats.data, (int)left, sizeof *repeat, compare_repeats, NULL);
    while (left > 0) {
        DkGroup *group = repeat->group;
        uint32_t place = (uint32_t)dk_buffer_count(&index->order, uint32_t);
        *dk_buffer_push(&index->order, uint32_t) = group->first;
        for (; left > 0 && repeat->group == group; left--)
            *dk_buffer_push(&index->order, uint32_t) = repeat++->row;
        dk_buffer_extend(&index->reach, group->count * sizeof(uint32_t));
        group->first = place;
        arrange(index, group);
    }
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
    bool forwards = is_ordered && bounds_from_below(sorting->relation) != index->descending;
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
    return index->rows.length + index->text.size + index->unsealed.length * 3 +
           index->mask * sizeof(DkGroup);
}

void dk_index_empty(DkIndex *index)
{
    dk_buffer_clear(&index->rows);
    dk_arena_clear(&index->text);
    dk_buffer_clear(&index->unsealed);
    dk_buffer_clear(&index->order);
    dk_buffer_clear(&index->reach);
    g_clear_pointer(&index->groups, g_free);
    index->mask = index->group_count = 0;
}
