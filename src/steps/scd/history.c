#include "steps/scd/history.h"

#include "row/calendar.h"

#include <stdlib.h>

enum {
    NONE = -1
};

typedef struct {
    const DkHistoryRules *rules;
    DkMember *member;
    DkArena *arena;
    DkKind kind;       /* of the times */
    int64_t first_new; /* the time of the earliest new row: versions before it keep their place */
    int64_t number;    /* of the last version laid out */
    size_t stored_count;
    bool only_deletes;
} Replay;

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
    return dk_kind_is_time(end->kind) ? day_of(end) >= dk_history_open_day(rules)
                                      : end->kind == DK_NULL;
}

int64_t dk_version_start(const DkHistoryRules *rules, const DkValue *row)
{
    return dk_kind_is_time(row[rules->valid_from].kind) ? row[rules->valid_from].integer
                                                        : DK_ENDLESS_PAST;
}

int64_t dk_version_end(const DkHistoryRules *rules, const DkValue *row)
{
    const DkValue *end = &row[rules->valid_to];
    if (dk_history_is_open_end(rules, end))
        return DK_ENDLESS_FUTURE;
    return dk_kind_is_time(end->kind) ? end->integer + rules->end_gap : DK_ENDLESS_PAST;
}

bool dk_version_is_marked(const DkHistoryRules *rules, const DkValue *row)
{
    return rules->deleted >= 0 &&
           dk_value_equal(&row[rules->deleted], &rules->deleted_values[true]);
}

static inline bool set(DkVersion *version, int column, DkValue value, DkTouched group)
{
    if (column < 0 || (!version->is_new && dk_value_equal(&version->row[column], &value)))
        return false;
    version->row[column] = value;
    version->touched |= version->is_new ? 0 : group;
    return true;
}

static bool is_versioned(const DkAttribute *attribute)
{
    return attribute->role == DK_TYPE2 || attribute->role == DK_TYPE6;
}

static const DkAttribute *attributes_end(const DkHistoryRules *rules)
{
    return rules->attributes + rules->attribute_count;
}

static DkValue *copy_row(const Replay *replay, const DkValue *row)
{
    return dk_arena_copy(replay->arena, row, replay->rules->width * sizeof *row);
}

/* A column added in this run is filled in on the current version, so it opens none. */
static void fill_new_columns(const DkHistoryRules *rules, DkVersion *version,
                             const DkMember *member)
{
    const DkEvent *latest = NULL;
    for (const DkEvent *event = member->events; event < member->events + member->event_count;
         event++) {
        if (event->origin == DK_EVENT_NEW && !event->is_deletion &&
            (!latest || event->time > latest->time))
            latest = event;
    }
    for (const DkAttribute *attribute = rules->attributes;
         latest && attribute < attributes_end(rules); attribute++) {
        if (attribute->is_new && !dk_role_is_shared(attribute->role))
            set(version, attribute->column, latest->values[attribute->column], DK_TOUCHED_OWN);
    }
}

/* Each stored version stands for the row that opened it, and a gap after it for a deletion. */
static void add_stored_events(Replay *replay)
{
    const DkHistoryRules *rules = replay->rules;
    DkMember *member = replay->member;
    for (size_t i = 0; i < member->version_count; i++) {
        DkVersion *version = &member->versions[i];
        int64_t start = dk_version_start(rules, version->row);
        int64_t end = dk_version_end(rules, version->row);
        if (version->is_placeholder)
            continue;
        if (end == DK_ENDLESS_FUTURE)
            fill_new_columns(rules, version, member);
        if (member->has_first_time &&
            dk_value_equal(&version->row[rules->valid_from], &rules->first_valid_from))
            start = member->first_time;
        member->events[member->event_count++] =
            (DkEvent){start,
                      DK_EVENT_STORED,
                      end <= start || dk_version_is_marked(rules, version->row),
                      copy_row(replay, version->row),
                      .anchor = (int)i,
                      .stored_end = end};
        if (end > start && end != DK_ENDLESS_FUTURE)
            member->events[member->event_count++] =
                (DkEvent){end, DK_EVENT_GAP, true, .anchor = NONE};
    }
}

static int compare_events(const void *first, const void *second)
{
    const DkEvent *one = first;
    const DkEvent *other = second;
    if (one->time != other->time)
        return one->time < other->time ? -1 : 1;
    if (one->origin != other->origin)
        return one->origin < other->origin ? -1 : 1;
    return (one->stored_end > other->stored_end) - (one->stored_end < other->stored_end);
}

/* Leaves one event for each time. A remembered row has the values of the version that it lay in,
 * and a new row corrects whatever was known of its time. */
static void merge_events(DkMember *member)
{
    DkEvent covering = {.is_deletion = true};
    size_t kept = 0;
    if (member->event_count > 1)
        qsort(member->events, member->event_count, sizeof(DkEvent), compare_events);
    for (size_t i = 0; i < member->event_count; i++) {
        DkEvent event = member->events[i];
        DkEvent *same = kept > 0 && member->events[kept - 1].time == event.time
                            ? &member->events[kept - 1]
                            : NULL;
        if (event.origin == DK_EVENT_STORED)
            covering = event;
        bool is_covered = !covering.is_deletion && event.time < covering.stored_end;
        if (event.origin == DK_EVENT_GAP && is_covered)
            continue; /* the end of a version that overlapped the next */
        if (event.origin == DK_EVENT_REMEMBERED && event.is_deletion == is_covered)
            continue; /* someone has edited the versions since */
        if (event.origin == DK_EVENT_REMEMBERED)
            event.values = covering.values;
        if (event.origin != DK_EVENT_STORED)
            event.anchor = same ? same->anchor : NONE;
        event.corrected = same && same->origin == DK_EVENT_STORED ? same->values : NULL;
        event.was_known = same && event.origin == DK_EVENT_NEW;
        event.was_deletion = event.origin == DK_EVENT_NEW ? !is_covered : event.is_deletion;
        *(same ? same : &member->events[kept++]) = event;
    }
    member->event_count = kept;
}

static bool same_version(const DkHistoryRules *rules, const DkEvent *one, const DkEvent *other)
{
    if (one->is_deletion || other->is_deletion)
        return one->is_deletion == other->is_deletion;
    for (const DkAttribute *attribute = rules->attributes; attribute < attributes_end(rules);
         attribute++) {
        if (is_versioned(attribute) &&
            !dk_value_equal(&one->values[attribute->column], &other->values[attribute->column]))
            return false;
    }
    return true;
}

/* The value that an event's own row had in a column whose earlier values the table does not keep.
 */
static DkValue own_value(const DkEvent *event, int column)
{
    return event->own_values ? event->own_values[column] : event->values[column];
}

/* The events from `first` up to `end` make one version. */
typedef struct {
    DkEvent *first;
    DkEvent *end;
    int anchor;              /* the stored version among them, or NONE */
    const DkEvent *before;   /* the last row before them that was no deletion, or NULL */
    const DkValue *previous; /* the version before, or NULL */
} Run;

static DkVersion *version_for(Replay *replay, const Run *run)
{
    DkMember *member = replay->member;
    if (run->anchor != NONE)
        return &member->versions[run->anchor];
    for (size_t i = 0; i < replay->stored_count; i++) {
        if (member->versions[i].is_placeholder && !member->versions[i].fills_placeholder) {
            member->versions[i].fills_placeholder = true;
            return &member->versions[i];
        }
    }
    /* Columns that the source lacks are carried over from the version before, or else after. */
    const DkValue *model = run->previous ? run->previous : run->first->values;
    DkVersion *version = &member->versions[member->version_count++];
    if (!run->previous && replay->stored_count > 0)
        model = member->versions[0].row;
    *version = (DkVersion){model == run->first->values && member->event_count == 1
                               ? run->first->values
                               : copy_row(replay, model),
                           .is_new = true};
    return version;
}

static void place_version(Replay *replay, DkVersion *version, int64_t start, int64_t end,
                          bool is_first)
{
    const DkHistoryRules *rules = replay->rules;

    bool is_open = end == DK_ENDLESS_FUTURE;
    bool keeps_start = !version->is_new && !version->fills_placeholder && start < replay->first_new;
    DkValue number = rules->version < 0 ? dk_null() : version->row[rules->version];
    /* A deletion comes with the member's current version alone, which need not be its first. */
    keeps_start |= is_first && replay->only_deletes && !version->is_new &&
                   dk_version_start(rules, version->row) == start;
    DkValue from = is_first && rules->first_valid_from.kind != DK_NULL && end > start
                       ? rules->first_valid_from
                       : dk_whole(replay->kind, start);
    if (keeps_start) {
        replay->number =
            dk_whole_number(&number) >= 0 ? dk_whole_number(&number) : replay->number + 1;
    } else {
        /* Facts of any earlier time may hold a placeholder's key, and a snapshot knows no better.
         */
        if (!version->fills_placeholder || rules->is_from_log)
            set(version, rules->valid_from, from, DK_TOUCHED_PLACE);
        if (version->is_new || dk_whole_number(&number) != replay->number + 1)
            set(version, rules->version, dk_integer(replay->number + 1), DK_TOUCHED_PLACE);
        replay->number++;
    }
    if (keeps_start && end < replay->first_new)
        return;
    if (version->is_new || dk_version_end(rules, version->row) != end)
        set(version, rules->valid_to,
            is_open ? rules->open_end : dk_whole(replay->kind, end - rules->end_gap),
            DK_TOUCHED_END);
    set(version, rules->current, rules->current_values[is_open], DK_TOUCHED_END);
}

/* Says whether a versioned value of a stored version changed. */
static bool give_values(const DkHistoryRules *rules, DkVersion *version, const Run *run)
{
    bool is_mark = run->first->is_deletion;
    const DkEvent *last = is_mark ? run->before : run->end - 1;
    bool changed = false;
    if (version->is_new || dk_version_is_marked(rules, version->row) != is_mark)
        changed = set(version, rules->deleted, rules->deleted_values[is_mark], DK_TOUCHED_OWN);
    for (const DkAttribute *attribute = rules->attributes;
         last && attribute < attributes_end(rules); attribute++) {
        if (is_versioned(attribute))
            changed |=
                set(version, attribute->column, last->values[attribute->column], DK_TOUCHED_OWN);
        else if (attribute->role == DK_TYPE1_CURRENT)
            set(version, attribute->column, own_value(last, attribute->column), DK_TOUCHED_OWN);
    }
    return changed && !version->is_new;
}

static void judge_events(const Replay *replay, const Run *run, const DkVersion *version,
                         bool was_corrected)
{
    for (DkEvent *event = run->first; event < run->end; event++) {
        bool opens = event == run->first;
        event->is_implied = opens &&
                            (version ? dk_version_start(replay->rules, version->row) == event->time
                                     : run->before != NULL) &&
                            (!event->is_deletion || run->before);
        event->outcome = DK_HISTORY_UNCHANGED;
        if (event->is_deletion)
            event->outcome =
                opens && run->before &&
                        (!event->was_deletion || !replay->stored_count || !event->was_known)
                    ? DK_HISTORY_DELETED
                    : DK_HISTORY_UNCHANGED;
        else if (opens && version->is_new)
            event->outcome = replay->stored_count == 0 && !run->previous ? DK_HISTORY_INSERTED
                                                                         : DK_HISTORY_VERSIONED;
        else if ((opens && (was_corrected || version->touched & DK_TOUCHED_PLACE) &&
                  (was_corrected || !event->was_known)) ||
                 (opens && version->fills_placeholder) || (event->was_deletion && event->was_known))
            event->outcome = DK_HISTORY_UPDATED;
    }
}

static void lay_out_versions(Replay *replay)
{
    const DkHistoryRules *rules = replay->rules;
    DkMember *member = replay->member;
    DkEvent *end = member->events + member->event_count;
    Run run = {.end = member->events};
    while (run.end < end) {
        run.first = run.end++;
        run.anchor = run.first->anchor;
        /* A stored version is never merged away, since facts may hold its key. */
        for (; run.end < end && same_version(rules, run.first, run.end) &&
               (run.anchor == NONE || run.end->anchor == NONE);
             run.end++)
            run.anchor = MAX(run.anchor, run.end->anchor);
        bool is_gap = run.first->is_deletion;
        /* A member that was closed before deletes were marked keeps its gap. */
        bool may_mark = rules->marks_deletes && run.first->time >= replay->first_new;
        bool is_mark =
            is_gap &&
            ((may_mark && (run.before || run.anchor != NONE)) ||
             (run.anchor != NONE && dk_version_is_marked(rules, member->versions[run.anchor].row)));
        bool is_untouched = run.end < end && run.end->time < replay->first_new;
        DkVersion *version =
            !is_gap || (is_mark && !(is_untouched && run.anchor == NONE)) || run.anchor != NONE
                ? version_for(replay, &run)
                : NULL;
        bool was_corrected = false;
        if (version) {
            int64_t until = run.end < end ? run.end->time : DK_ENDLESS_FUTURE;
            place_version(replay, version, run.first->time,
                          is_gap && !is_mark ? run.first->time : until, !run.previous);
            was_corrected = !is_untouched &&
                            (!is_gap || (is_mark && run.first->time >= replay->first_new)) &&
                            give_values(rules, version, &run);
        }
        judge_events(replay, &run, version, was_corrected);
        run.previous = version ? version->row : run.previous;
        run.before = is_gap ? NULL : run.end - 1;
    }
}

/* The value that a type 3 column had before its last change. */
static DkValue previous_value(const DkMember *member, const DkValue *oldest, const DkEvent *last,
                              const DkAttribute *attribute)
{
    DkValue latest = own_value(last, attribute->column);
    for (const DkEvent *event = last; event-- > member->events;) {
        DkValue value = event->is_deletion ? latest : own_value(event, attribute->column);
        if (!dk_value_equal(&value, &latest))
            return value;
    }
    /* Only a snapshot's version knows of a change before its own time. */
    if (!oldest)
        return dk_null();
    return oldest[dk_value_equal(&oldest[attribute->column], &latest) ? attribute->companion
                                                                      : attribute->column];
}

/* Types 0, 1, 3 and 6 reach every version. */
static void give_shared_values(const Replay *replay)
{
    const DkHistoryRules *rules = replay->rules;
    DkMember *member = replay->member;
    DkEvent *first = NULL;
    DkEvent *last = NULL;
    for (DkEvent *event = member->events; event < member->events + member->event_count; event++) {
        /* A version that was closed as it opened has had its say in these columns. */
        bool speaks =
            !event->is_deletion || (event->origin == DK_EVENT_STORED && !rules->is_from_log);
        first = first || !speaks ? first : event;
        last = event->is_deletion ? last : event;
    }
    /* A log's correction replaces a row. A second snapshot at one instant still follows the first.
     */
    const DkValue *oldest = first && first->origin == DK_EVENT_STORED ? first->values : NULL;
    if (first && first->origin == DK_EVENT_NEW && !rules->is_from_log)
        oldest = first->corrected;
    for (const DkAttribute *attribute = rules->attributes;
         last && attribute < attributes_end(rules); attribute++) {
        DkRole role = attribute->role;
        if (role == DK_TYPE2 || role == DK_TYPE1_CURRENT || (role == DK_TYPE0 && oldest))
            continue;
        DkEvent *speaker = role == DK_TYPE0 ? first : last;
        DkValue value = role == DK_TYPE3 ? own_value(last, attribute->column)
                                         : speaker->values[attribute->column];
        DkValue companion =
            role == DK_TYPE3 ? previous_value(member, oldest, last, attribute) : value;
        for (DkVersion *version = member->versions;
             version < member->versions + member->version_count; version++) {
            /* A new version has carried the others over. */
            if (role <= DK_TYPE1 && speaker->origin != DK_EVENT_NEW && !version->fills_placeholder)
                continue;
            bool changed =
                role != DK_TYPE6 && set(version, attribute->column, value,
                                        role == DK_TYPE0 ? DK_TOUCHED_OWN : DK_TOUCHED_OVERWRITTEN);
            changed |= role >= DK_TYPE3 &&
                       set(version, attribute->companion, companion, DK_TOUCHED_OVERWRITTEN);
            if (changed && !version->is_new && speaker->outcome == DK_HISTORY_UNCHANGED)
                speaker->outcome = DK_HISTORY_UPDATED;
        }
    }
}

bool dk_history_replay(const DkHistoryRules *rules, DkMember *member, DkKind kind, DkArena *arena)
{
    Replay replay = {rules,
                     member,
                     arena,
                     kind,
                     DK_ENDLESS_FUTURE,
                     0,
                     member->version_count,
                     .only_deletes = false};
    size_t open_count = 0;
    bool adds_rows = false;
    for (size_t i = 0; i < member->version_count; i++)
        open_count += dk_version_is_open(rules, member->versions[i].row);
    for (const DkEvent *event = member->events; event < member->events + member->event_count;
         event++) {
        replay.first_new =
            event->origin == DK_EVENT_NEW ? MIN(replay.first_new, event->time) : replay.first_new;
        adds_rows |= event->origin == DK_EVENT_NEW && !event->is_deletion;
    }
    if (open_count > 1 && adds_rows)
        return false;
    replay.only_deletes = !adds_rows;
    add_stored_events(&replay);
    merge_events(member);
    lay_out_versions(&replay);
    give_shared_values(&replay);
    return true;
}

DkHistoryOutcome dk_history_apply(const DkHistoryRules *rules, DkVersion *versions, size_t *count,
                                  DkValue *incoming, DkValue at, DkArena *arena)
{
    DkEvent only;
    DkMember member = {versions, *count,
                       *count ? dk_arena_alloc(arena, (2 * *count + 1) * sizeof only) : &only,
                       .event_count = 1};
    *member.events = (DkEvent){at.integer, DK_EVENT_NEW, !incoming, .values = incoming};
    if (!dk_history_replay(rules, &member, at.kind, arena))
        return DK_HISTORY_AMBIGUOUS;
    *count = member.version_count;
    bool changed = false;
    for (size_t i = 0; i < *count; i++)
        changed |= versions[i].touched || versions[i].is_new;
    const DkEvent *event = member.events;
    while (event->origin != DK_EVENT_NEW)
        event++;
    if (!changed || !incoming)
        return changed ? DK_HISTORY_DELETED : DK_HISTORY_UNCHANGED;
    return event->outcome == DK_HISTORY_UNCHANGED ? DK_HISTORY_UPDATED : event->outcome;
}
