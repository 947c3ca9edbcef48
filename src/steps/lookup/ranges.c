#include "steps/lookup/ranges.h"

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
    const DkValue *first = dk_index_row_at(index, *(const uint32_t *)one);
    const DkValue *second = dk_index_row_at(index, *(const uint32_t *)other);
    return sorting ? compare_for(sorting, first, second) : rank(index, first, second);
}

void dk_index_arrange(DkIndex *index, const DkGroup *group)
{
    const DkCondition *sorting = sorting_condition(index);
    const DkCondition *closing = sorting ? closing_condition(index, sorting) : NULL;
    uint32_t *order = dk_buffer_items(&index->order, uint32_t) + group->first;
    uint32_t *reach = dk_buffer_items(&index->reach, uint32_t) + group->first;
    if (sorting || index->order_column >= 0)
        g_qsort_with_data(order, (int)group->count, sizeof *order, compare_numbered, index);
    for (size_t i = 0; closing && i < group->count; i++) {
        bool reaches_further = i == 0 || compare_for(closing, dk_index_row_at(index, order[i]),
                                                     dk_index_row_at(index, reach[i - 1])) < 0;
        reach[i] = reaches_further ? order[i] : reach[i - 1];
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
             !holds(closing, dk_index_row_at(index, reach[place]),
                    &values[closing - index->conditions])) ||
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
