#include "steps/scd/history.h"

#include "row/calendar.h"

static int64_t day_of(const DkValue *time)
{
    return time->kind == DK_DATE ? time->integer : dk_floor_divide(time->integer, DK_DAY);
}

int64_t dk_history_open_day(const DkHistoryRules *rules)
{
    return rules->open_end.kind == DK_NULL ? DK_LAST_DAY : day_of(&rules->open_end);
}

bool dk_history_is_open_end(const DkHistoryRules *rules, const DkValue *end)
{
    if (!dk_kind_is_time(end->kind))
        return end->kind == DK_NULL;
    return day_of(end) >= dk_history_open_day(rules);
}

static bool is_marked(const DkHistoryRules *rules, const DkValue *row)
{
    return rules->deleted >= 0 &&
           dk_value_equal(&row[rules->deleted], &rules->deleted_values[true]);
}

static void set(DkVersion *version, int column, DkValue value, DkTouched group)
{
    if (column < 0 || dk_value_equal(&version->row[column], &value))
        return;
    version->row[column] = value;
    version->touched |= group;
}

static void set_end(const DkHistoryRules *rules, DkVersion *version, DkValue end, bool is_current)
{
    set(version, rules->valid_to, end, DK_TOUCHED_END);
    set(version, rules->current, rules->current_values[is_current], DK_TOUCHED_END);
}

/* The open version, or else the one that ended last. */
static DkVersion *find_latest(const DkHistoryRules *rules, DkVersion *versions, size_t count,
                              size_t *open_count)
{
    DkVersion *latest = versions;
    *open_count = 0;
    for (DkVersion *version = versions; version < versions + count; version++) {
        bool is_open = dk_version_is_open(rules, version->row);
        int order = dk_value_compare(&version->row[rules->valid_to], &latest->row[rules->valid_to]);
        if (order == 0)
            order =
                dk_value_compare(&version->row[rules->valid_from], &latest->row[rules->valid_from]);
        if (is_open || (*open_count == 0 && order > 0))
            latest = version;
        *open_count += is_open;
    }
    return latest;
}

static void start_version(const DkHistoryRules *rules, DkValue *row, int64_t number, DkValue from,
                          bool is_deleted)
{
    row[rules->valid_from] = from;
    row[rules->valid_to] = rules->open_end;
    if (rules->version >= 0)
        row[rules->version] = dk_integer(number);
    if (rules->current >= 0)
        row[rules->current] = rules->current_values[true];
    if (rules->deleted >= 0)
        row[rules->deleted] = rules->deleted_values[is_deleted];
}

/* Opens a version with the latest one's values, and closes that one if it is open. */
static DkVersion *succeed(const DkHistoryRules *rules, DkVersion *versions, size_t *count,
                          DkVersion *latest, DkValue at, bool is_deleted, DkArena *arena)
{
    int64_t number = 0;
    for (size_t i = 0; rules->version >= 0 && i < *count; i++) {
        const DkValue *stored = &versions[i].row[rules->version];
        number = MAX(number, stored->kind == DK_INTEGER ? stored->integer : (int64_t)*count);
    }
    DkVersion *next = &versions[(*count)++];
    *next = (DkVersion){dk_arena_copy(arena, latest->row, rules->width * sizeof(DkValue)),
                        .is_new = true};
    start_version(rules, next->row, number + 1, at, is_deleted);
    set_end(rules, latest,
            dk_version_is_open(rules, latest->row) ? at : latest->row[rules->valid_to], false);
    return next;
}

static DkHistoryOutcome insert_member(const DkHistoryRules *rules, DkVersion *versions,
                                      size_t *count, DkValue *incoming, DkValue at)
{
    for (size_t i = 0; i < rules->attribute_count; i++) {
        const DkAttribute *attribute = &rules->attributes[i];
        if (attribute->role == DK_TYPE6)
            incoming[attribute->companion] = incoming[attribute->column];
    }
    start_version(rules, incoming, 1,
                  rules->first_valid_from.kind == DK_NULL ? at : rules->first_valid_from, false);
    versions[(*count)++] = (DkVersion){incoming, .is_new = true};
    return DK_HISTORY_INSERTED;
}

static DkHistoryOutcome delete_member(const DkHistoryRules *rules, DkVersion *versions,
                                      size_t *count, DkVersion *latest, DkValue at, DkArena *arena)
{
    if (!dk_version_is_open(rules, latest->row) || is_marked(rules, latest->row))
        return DK_HISTORY_UNCHANGED;
    for (DkVersion *version = versions; version < versions + *count; version++) {
        if (dk_version_is_open(rules, version->row) && (version != latest || !rules->marks_deletes))
            set_end(rules, version, at, false);
    }
    if (rules->marks_deletes && dk_value_equal(&latest->row[rules->valid_from], &at))
        set(latest, rules->deleted, rules->deleted_values[true], DK_TOUCHED_OWN);
    else if (rules->marks_deletes)
        succeed(rules, versions, count, latest, at, true, arena);
    return DK_HISTORY_DELETED;
}

/* Types 1, 3 and 6 reach every version. */
static void overwrite(const DkHistoryRules *rules, DkVersion *versions, size_t count,
                      const DkValue *latest, const DkValue *incoming)
{
    for (const DkAttribute *attribute = rules->attributes;
         attribute < rules->attributes + rules->attribute_count; attribute++) {
        DkValue value = incoming[attribute->column];
        DkValue before = latest[attribute->column];
        bool shifts = attribute->role == DK_TYPE3 && !dk_value_equal(&before, &value);
        for (DkVersion *version = versions; version < versions + count; version++) {
            if (dk_role_is_shared(attribute->role))
                set(version, attribute->column, value, DK_TOUCHED_OVERWRITTEN);
            if (shifts || attribute->role == DK_TYPE6)
                set(version, attribute->companion, shifts ? before : value, DK_TOUCHED_OVERWRITTEN);
        }
    }
}

static bool is_versioned(const DkAttribute *attribute)
{
    return attribute->role == DK_TYPE2 || attribute->role == DK_TYPE6;
}

static bool needs_version(const DkHistoryRules *rules, const DkValue *latest,
                          const DkValue *incoming)
{
    for (const DkAttribute *attribute = rules->attributes;
         attribute < rules->attributes + rules->attribute_count; attribute++) {
        if (is_versioned(attribute) && !attribute->is_new &&
            !dk_value_equal(&latest[attribute->column], &incoming[attribute->column]))
            return true;
    }
    return !dk_version_is_open(rules, latest) || is_marked(rules, latest);
}

static void take_own_values(const DkHistoryRules *rules, DkVersion *current,
                            const DkValue *incoming)
{
    for (const DkAttribute *attribute = rules->attributes;
         attribute < rules->attributes + rules->attribute_count; attribute++) {
        if (is_versioned(attribute) || attribute->role == DK_TYPE1_CURRENT ||
            (attribute->role == DK_TYPE0 && attribute->is_new))
            set(current, attribute->column, incoming[attribute->column], DK_TOUCHED_OWN);
    }
    if (is_marked(rules, current->row))
        set(current, rules->deleted, rules->deleted_values[false], DK_TOUCHED_OWN);
}

void dk_history_fill_in(const DkHistoryRules *rules, DkVersion *version, const DkValue *incoming)
{
    for (size_t i = 0; i < rules->attribute_count; i++) {
        const DkAttribute *attribute = &rules->attributes[i];
        version->row[attribute->column] = incoming[attribute->column];
        if (attribute->role == DK_TYPE6)
            version->row[attribute->companion] = incoming[attribute->column];
        version->touched |=
            dk_role_is_shared(attribute->role) ? DK_TOUCHED_OVERWRITTEN : DK_TOUCHED_OWN;
        version->touched |= attribute->role == DK_TYPE6 ? DK_TOUCHED_OVERWRITTEN : 0;
    }
}

DkHistoryOutcome dk_history_apply(const DkHistoryRules *rules, DkVersion *versions, size_t *count,
                                  DkValue *incoming, DkValue at, DkArena *arena)
{
    if (*count == 0)
        return incoming ? insert_member(rules, versions, count, incoming, at)
                        : DK_HISTORY_UNCHANGED;
    size_t open_count;
    DkVersion *current = find_latest(rules, versions, *count, &open_count);
    if (!incoming)
        return delete_member(rules, versions, count, current, at, arena);
    if (open_count > 1)
        return DK_HISTORY_AMBIGUOUS;
    /* A second change at one instant corrects the first, be that a deletion. */
    if (open_count == 0 && dk_value_equal(&current->row[rules->valid_to], &at))
        set_end(rules, current, rules->open_end, true);
    overwrite(rules, versions, *count, current->row, incoming);
    if (needs_version(rules, current->row, incoming) &&
        !dk_value_equal(&current->row[rules->valid_from], &at))
        current = succeed(rules, versions, count, current, at, false, arena);
    take_own_values(rules, current, incoming);
    if (current->is_new)
        return DK_HISTORY_VERSIONED;
    for (size_t i = 0; i < *count; i++) {
        if (versions[i].touched)
            return DK_HISTORY_UPDATED;
    }
    return DK_HISTORY_UNCHANGED;
}
