#include "steps/scd/changelog.h"

#include "base/log.h"
#include "base/text.h"
#include "engine/guards.h"
#include "engine/intake.h"
#include "engine/merge.h"
#include "engine/replay.h"
#include "steps/scd/memory.h"

/* A member's rows on their way to the table. */
typedef struct {
    DkRowGroup group;
    DkMember member;
    bool is_refused;
    bool was_current;
    int64_t last_boundary; /* the latest time that its versions held before */
} Work;

typedef struct {
    DkDimension *dimension;
    DkMemory *memory;
    int time_slot;
    DkKind kind;
    int64_t lost;         /* members that were current, and are not now */
    int64_t past_changed; /* members */
    int64_t past_changed_from;
} Changelog;

static int64_t time_of(const Changelog *log, const DkGroupedRow *row)
{
    return row->values[log->time_slot].integer;
}

static int compare_rows(const void *one, const void *other, void *log)
{
    int64_t first = time_of(log, one);
    int64_t second = time_of(log, other);
    return (first > second) - (first < second);
}

static bool rows_agree(const Changelog *log, const DkValue *one, const DkValue *other)
{
    const DkTarget *target = log->dimension->target;
    if (dk_feed_is_removal(target->feed, one) || dk_feed_is_removal(target->feed, other))
        return dk_feed_is_removal(target->feed, one) == dk_feed_is_removal(target->feed, other);
    for (size_t i = 0; i < target->supplied.count; i++) {
        if (!dk_value_equal(&one[target->supplied.items[i]], &other[target->supplied.items[i]]))
            return false;
    }
    return true;
}

/* Sorts a member's rows by time, and leaves one for each. */
static void settle_rows(Changelog *log, DkRowGroup *group, DkWriter *writer)
{
    DkStep *step = log->dimension->target->step;
    DkGroupedRow *rows = group->rows;
    size_t kept = 0;
    g_qsort_with_data(rows, (int)group->count, sizeof *rows, compare_rows, log);
    for (size_t first = 0, end; first < group->count; first = end) {
        bool agree = true;
        for (end = first + 1;
             end < group->count && time_of(log, &rows[end]) == time_of(log, &rows[first]); end++)
            agree &= rows_agree(log, rows[first].values, rows[end].values);
        DkDuplicates policy = agree ? DK_DUPLICATES_FIRST
                                    : (DkDuplicates)dk_option_choice(step->options, "duplicates");
        const DkValue *time = &rows[first].values[log->time_slot];
        bool is_too_late = dk_history_is_open_end(&log->dimension->rules, time);
        if (policy != DK_DUPLICATES_REJECT && !is_too_late && time->integer != DK_ENDLESS_PAST) {
            step->counts[DK_COUNT_DUPLICATES] += (int64_t)(end - first - 1);
            rows[kept++] = rows[policy == DK_DUPLICATES_FIRST ? first : end - 1];
            continue;
        }
        const char *column = dk_option_text(step->options, "effective");
        DkReason reason = {"type", column, "the time is not before the end of current versions"};
        if (policy == DK_DUPLICATES_REJECT)
            reason = (DkReason){"duplicate_key", column,
                                "another row has this key and time with other values; --duplicates "
                                "first or last picks one"};
        for (size_t i = first; i < end; i++)
            dk_writer_refuse(writer, rows[i].position, &reason);
    }
    group->count = kept;
}

static bool is_current(const DkHistoryRules *rules, const DkMember *member)
{
    for (const DkVersion *version = member->versions;
         version < member->versions + member->version_count; version++) {
        if (dk_version_is_open(rules, version->row) && !dk_version_is_marked(rules, version->row))
            return true;
    }
    return false;
}

static void gather_member(const Changelog *log, Work *work, const DkRecollection *entry,
                          DkArena *arena)
{
    const DkDimension *dimension = log->dimension;
    const DkRowGroup *group = &work->group;
    size_t events = group->count + dk_memory_count(entry) + 2 * group->stored_count;
    DkMember *member = &work->member;
    *member =
        (DkMember){dk_arena_alloc(arena, (events + 1) * sizeof(DkVersion)), group->stored_count,
                   .events = dk_arena_alloc(arena, events * sizeof(DkEvent))};
    work->last_boundary = DK_ENDLESS_PAST;
    for (size_t i = 0; i < group->stored_count; i++) {
        DkValue *row = group->stored[i];
        member->versions[i] =
            (DkVersion){row, .is_placeholder = dk_dimension_is_inferred(dimension, row)};
        int64_t end = dk_version_end(&dimension->rules, row);
        if (!member->versions[i].is_placeholder)
            work->last_boundary =
                MAX(work->last_boundary,
                    end == DK_ENDLESS_FUTURE ? dk_version_start(&dimension->rules, row) : end);
    }
    work->was_current = is_current(&dimension->rules, member);
    dk_memory_decode(log->memory, entry, member, arena);
    for (const DkGroupedRow *row = group->rows; row < group->rows + group->count; row++) {
        member->events[member->event_count++] = (DkEvent){
            time_of(log, row), DK_EVENT_NEW,
            dk_feed_is_removal(dimension->target->feed, row->values), .values = row->values};
    }
}

static void count_member(Changelog *log, const Work *work)
{
    DkDimension *dimension = log->dimension;
    const DkMember *member = &work->member;
    int64_t earliest = DK_ENDLESS_FUTURE;
    for (const DkEvent *event = member->events; event < member->events + member->event_count;
         event++) {
        if (event->origin != DK_EVENT_NEW)
            continue;
        dimension->target->step->counts[dk_history_counts[event->outcome]]++;
        earliest = event->outcome == DK_HISTORY_UNCHANGED ? earliest : MIN(earliest, event->time);
    }
    bool has_moved = false;
    for (const DkVersion *version = member->versions;
         version < member->versions + member->version_count; version++) {
        has_moved |= version->is_new || version->touched & (DK_TOUCHED_END | DK_TOUCHED_PLACE);
        if (version->fills_placeholder)
            dk_dimension_note_filled(dimension, version->row, work->group.rows->position);
    }
    if (has_moved && earliest <= work->last_boundary) {
        log->past_changed++;
        log->past_changed_from = MIN(log->past_changed_from, earliest);
    }
    log->lost += work->was_current && !is_current(&dimension->rules, member);
}

static bool write_members(Changelog *log, Work *works, size_t count, DkWriter *writer,
                          DkArena *arena, GError **error);

/* Some version of the member was refused, so its rows go in by halves. Each needs the versions as
 * the one before left them. */
static bool write_in_halves(Changelog *log, const DkRowGroup *group, DkWriter *writer,
                            GError **error)
{
    size_t half = group->count / 2;
    Work halves[] = {{.group = {.rows = group->rows, .count = half}},
                     {.group = {.rows = group->rows + half, .count = group->count - half}}};
    dk_memory_distrust_emptiness(log->memory);
    for (Work *work = halves; work < halves + G_N_ELEMENTS(halves); work++) {
        g_auto(DkArena) arena = {0};
        if (!dk_dimension_read_member(log->dimension, work->group.rows->values, &work->group.stored,
                                      &work->group.stored_count, &arena, error) ||
            !write_members(log, work, 1, writer, &arena, error))
            return false;
    }
    return true;
}

/* Whether the rows would correct what another row has said of the same time. */
static bool corrects(const DkMember *member)
{
    bool shares_time = false;
    bool changes = false;
    for (size_t i = 0; i < member->event_count; i++)
        shares_time |= member->events[i].origin == DK_EVENT_NEW && member->events[i].was_known;
    for (size_t i = 0; i < member->version_count; i++)
        changes |= member->versions[i].is_new || member->versions[i].touched;
    return shares_time && changes;
}

static bool replay_members(Changelog *log, Work *works, DkRecollection *entries, size_t count,
                           DkWriter *writer, DkArena *arena, GError **error)
{
    for (size_t i = 0; i < count; i++)
        dk_memory_name(log->memory, works[i].group.rows->values, &entries[i], arena);
    if (!dk_memory_recall(log->memory, entries, count, arena, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        Work *work = &works[i];
        gather_member(log, work, &entries[i], arena);
        work->is_refused =
            !dk_history_replay(&log->dimension->rules, &work->member, log->kind, arena);
        for (size_t row = 0; work->is_refused && row < work->group.count; row++)
            dk_writer_refuse(writer, work->group.rows[row].position, &dk_several_current);
        if (work->is_refused) {
            work->group.count = 0;
            continue;
        }
        work->is_refused =
            dk_step_spares_stored(log->dimension->target->step) && corrects(&work->member);
        if (work->is_refused && work->group.count == 1)
            dk_writer_refuse(writer, work->group.rows->position, dk_replay_conflict());
        if (work->is_refused)
            continue;
        dk_dimension_write(log->dimension, writer, work->member.versions,
                           work->member.version_count, arena);
        dk_writer_group(writer,
                        work->group.count == 1 ? work->group.rows->position : DK_NO_POSITION,
                        &work->is_refused);
    }
    return dk_writer_flush(writer, error);
}

static bool write_members(Changelog *log, Work *works, size_t count, DkWriter *writer,
                          DkArena *arena, GError **error)
{
    DkRecollection *entries = dk_arena_alloc(arena, count * sizeof *entries);
    if (!replay_members(log, works, entries, count, writer, arena, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (works[i].is_refused)
            continue;
        count_member(log, &works[i]);
        dk_memory_encode(log->memory, &works[i].member, &entries[i], arena);
    }
    if (!dk_memory_store(log->memory, entries, count, arena, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (works[i].is_refused && works[i].group.count > 1 &&
            !write_in_halves(log, &works[i].group, writer, error))
            return false;
    }
    return true;
}

static bool take_groups(void *context, DkRowGroup *groups, size_t count, DkWriter *writer,
                        DkArena *arena, GError **error)
{
    Changelog *log = context;
    Work *works = dk_arena_alloc(arena, count * sizeof *works);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        settle_rows(log, &groups[i], writer);
        if (groups[i].count > 0)
            works[kept++] = (Work){.group = groups[i]};
    }
    return write_members(log, works, kept, writer, arena, error);
}

static bool prepare(void *context, DkWriter *writer, GError **error)
{
    return dk_dimension_start_writing(((Changelog *)context)->dimension, writer, error);
}

static bool conclude(const Changelog *log, GError **error)
{
    const DkDimension *dimension = log->dimension;
    const DkTarget *target = dimension->target;
    DkStep *step = target->step;
    if (log->past_changed > 0) {
        DkValue since = dk_whole(log->kind, log->past_changed_from);
        g_autofree char *time = dk_value_to_string(&since);
        dk_log(DK_LOG_NOTE,
               "%s: the past of %s member%s changed, from %s on; facts since then may need their "
               "keys again",
               target->table->label, dk_count_text(log->past_changed).text,
               dk_plural(log->past_changed), time);
    }
    if (log->lost == 0 || (log->lost <= 10 && !dk_option_given(step->options, "max-deletes")))
        return true;
    int64_t current;
    g_autofree char *live = dk_dimension_live_sql(dimension);
    return dk_table_count(step->db, target->table, live, &current, error) &&
           dk_guard_deletes(target, log->lost, current + (dk_step_writes(step) ? log->lost : 0),
                            error);
}

bool dk_changelog_load(DkDimension *dimension, GError **error)
{
    DkTarget *target = dimension->target;
    const DkOptions *options = target->step->options;
    const DkType *time_type = &target->table->columns.columns[dimension->rules.valid_from].type;
    DkField *effective = dk_feed_find(target->feed, dk_option_text(options, "effective"));
    dk_intake_bind_aside(target, effective, time_type);
    if (dk_option_given(options, "change-column"))
        dk_intake_bind_flag(target,
                            dk_feed_find(target->feed, dk_option_text(options, "change-column")));
    g_autoptr(DkMemory) memory = dk_memory_open(dimension, error);
    Changelog log = {dimension, memory, effective->slot, time_type->kind,
                     .past_changed_from = DK_ENDLESS_FUTURE};
    g_autofree char *members = dk_dimension_members_sql(dimension);
    DkPolicy policy = {.verbatim = dimension->carried,
                       .reads_stored = true,
                       .past = members,
                       .prepare = prepare,
                       .take_groups = take_groups,
                       .context = &log};
    return memory && dk_merge(target, &policy, error) &&
           (!dk_step_writes(target->step) || dk_memory_finish(memory, error)) &&
           conclude(&log, error);
}
