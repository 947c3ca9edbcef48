#include "job/errors/standing.h"

const DkPastStep *dk_standing_origin(const GPtrArray *past, const DkErrorRow *row)
{
    const DkPastStep *found = NULL;
    for (size_t i = 0; i < past->len; i++) {
        const DkPastStep *step = past->pdata[i];
        if (g_str_equal(step->run_id, row->run_id) && g_str_equal(step->step, row->step) &&
            (!row->step_number || step->number == row->step_number) &&
            (!found || g_str_equal(step->source, row->source)))
            found = step;
    }
    return found;
}

static bool takes_rows(const DkPastStep *step)
{
    return *step->table && step->definition &&
           g_strv_contains((const char *const[]){"load", "scd", "lookup", NULL}, step->tool);
}

/* Whether the step removed the rows that its source lacked. */
static bool is_complete(const DkPastStep *step)
{
    return dk_past_is(step, "mode", "full") || dk_past_is(step, "mode", "sync") ||
           (!dk_past_has(step, "effective") &&
            (dk_past_is(step, "deletes", "close") || dk_past_is(step, "deletes", "mark")));
}

static bool has_item(const DkPastStep *step, const char *option, const char *prefix, size_t length)
{
    const char *item;
    for (size_t i = 0; (item = dk_json_text(step->definition, option, i)); i++) {
        if (g_ascii_strncasecmp(item, prefix, length) == 0)
            return true;
    }
    return false;
}

/* Whether `later` is without an option that narrows its work, or has it as `origin` had. */
static bool is_no_narrower(const DkPastStep *later, const DkPastStep *origin, const char *option)
{
    for (size_t i = 0; dk_past_has(later, option); i++) {
        const char *item = dk_json_text(later->definition, option, i);
        if (g_strcmp0(item, dk_json_text(origin->definition, option, i)) != 0)
            return false;
        if (!item)
            break;
    }
    return true;
}

/* Whether both scopes name some column, and have no value of it in common. */
static bool scopes_are_apart(const DkPastStep *one, const DkPastStep *other)
{
    const char *pair;
    for (size_t i = 0; (pair = dk_json_text(one->definition, "scope", i)); i++) {
        size_t column = strcspn(pair, "=") + 1;
        bool is_apart = has_item(other, "scope", pair, column);
        const char *own;
        for (size_t j = 0; is_apart && (own = dk_json_text(one->definition, "scope", j)); j++)
            is_apart = g_ascii_strncasecmp(own, pair, column) != 0 ||
                       !has_item(other, "scope", own, strlen(own) + 1);
        if (is_apart)
            return true;
    }
    return false;
}

static DkJudgement judge_after(const DkPastStep *origin, const DkPastStep *later)
{
    bool is_keyed = dk_past_has(origin, "key");
    DkJudgement overtaken = {.standing = is_keyed ? DK_STANDING_OVERTAKEN : DK_STANDING_LATEST};
    if (dk_past_has(later, "_created"))
        return (DkJudgement){DK_STANDING_SUPERSEDED, "the table was made anew", later->run_id};
    if (!takes_rows(later))
        return (DkJudgement){DK_STANDING_UNCERTAIN, "another tool wrote the table", later->run_id};
    /* Such as on a night when no file came. */
    if (later->counts[DK_COUNT_READ] + later->counts[DK_COUNT_DELETED] == 0)
        return (DkJudgement){.standing = DK_STANDING_LATEST};
    if (dk_past_has(origin, "effective") && dk_past_has(later, "effective"))
        return overtaken;
    if (is_complete(later) && scopes_are_apart(origin, later))
        return overtaken;
    if (is_complete(later) && !dk_past_has(origin, "effective") &&
        is_no_narrower(later, origin, "scope") && is_no_narrower(later, origin, "update") &&
        is_no_narrower(later, origin, "insert-only") &&
        is_no_narrower(later, origin, "missing-columns"))
        return (DkJudgement){DK_STANDING_SUPERSEDED, "the table was loaded whole", later->run_id};
    /* A D row for a key that the table lacks leaves no trace, and counts as unchanged. */
    if (is_complete(later) ||
        (dk_past_has(later, "change-column") &&
         later->counts[DK_COUNT_DELETED] + later->counts[DK_COUNT_UNCHANGED] > 0))
        return (DkJudgement){DK_STANDING_UNCERTAIN, "they may have been deleted", later->run_id};
    if (!is_keyed && dk_past_has(later, "key"))
        return (DkJudgement){DK_STANDING_UNCERTAIN, "they have no key, and may have been loaded",
                             later->run_id};
    return overtaken;
}

static bool joins(const DkPastStep *step)
{
    const DkJson *lookups = dk_json_member(step->definition, "lookups");
    for (size_t i = 0; YAJL_IS_ARRAY(lookups) && i < lookups->u.array.len; i++) {
        if (dk_json_member(lookups->u.array.values[i], "join"))
            return true;
    }
    return dk_past_has(step, "join");
}

static DkJudgement judge_alone(const DkPastStep *origin, const DkErrorRow *row)
{
    /* A later line or file of the same run may have had the same key. */
    bool picks =
        (dk_past_has(origin, "_last_file") && !dk_past_is(origin, "_last_file", row->source)) ||
        dk_past_is(origin, "duplicates", "first") || dk_past_is(origin, "duplicates", "last");
    DkJudgement judgement = {.standing = DK_STANDING_BLOCKED};
    if (!dk_past_committed(origin))
        judgement.why =
            "their step was rolled back, good rows too; run it again, or --dismiss them";
    else if (!takes_rows(origin))
        judgement.why = "their step makes its result from a whole source; run it again";
    else if (picks && dk_past_has(origin, "change-column") && !dk_past_has(origin, "effective"))
        judgement = (DkJudgement){DK_STANDING_UNCERTAIN,
                                  .why = "a later row of their feed may have deleted them"};
    else if (joins(origin) && !dk_past_has(origin, "key"))
        judgement = (DkJudgement){DK_STANDING_UNCERTAIN,
                                  .why = "other results of their join may be in the table"};
    else
        judgement.standing =
            picks && dk_past_has(origin, "key") ? DK_STANDING_OVERTAKEN : DK_STANDING_LATEST;
    return judgement;
}

static const char *without_schema(const char *label)
{
    return strchr(label, '.') ? strchr(label, '.') + 1 : label;
}

/* Only the database knows whether `Sales` and `dw.sales` are one table. */
static bool is_same_table(DkDb *db, const char *one, const char *other, bool *same, GError **error)
{
    *same = *one && g_str_equal(one, other);
    if (*same || !*one ||
        !dk_names_contain((const char *const[]){without_schema(one), NULL}, without_schema(other)))
        return true;
    g_autoptr(DkTable) first = dk_table_describe(db, one, error);
    g_autoptr(DkTable) second = first ? dk_table_describe(db, other, error) : NULL;
    *same = second && g_str_equal(first->name, second->name) &&
            (!first->schema || !second->schema || g_str_equal(first->schema, second->schema));
    return second != NULL;
}

static bool replays(const DkPastStep *step, const DkPastStep *origin)
{
    return dk_past_is(step, "_replays", origin->run_id) &&
           g_strcmp0(dk_json_text(step->definition, "_replays", 1), origin->step) == 0;
}

/* Tomorrow's file may have the name of today's, but hardly its number of rows too. */
static bool repeats(const DkPastStep *later, const DkPastStep *origin)
{
    return g_str_equal(later->step, origin->step) && g_str_equal(later->source, origin->source) &&
           (!takes_rows(origin) || later->counts[DK_COUNT_READ] == origin->counts[DK_COUNT_READ]);
}

bool dk_standing_judge(DkDb *db, const GPtrArray *past, const DkPastStep *origin,
                       const DkErrorRow *row, DkJudgement *judgement, GError **error)
{
    *judgement = judge_alone(origin, row);
    bool awaits_rerun = judgement->standing == DK_STANDING_BLOCKED;
    for (size_t i = 0; i < past->len && judgement->standing < DK_STANDING_SUPERSEDED; i++) {
        const DkPastStep *later = past->pdata[i];
        bool same = false;
        if (later == origin || later->ended < origin->ended || !dk_past_committed(later) ||
            g_str_equal(later->tool, "errors") || g_str_equal(later->tool, "verify"))
            continue;
        if (!is_same_table(db, later->table, origin->table, &same, error))
            return false;
        DkJudgement found = {.standing = DK_STANDING_LATEST};
        /* A replay brings rows as old as the run that rejected them, which is judged itself. */
        if (dk_past_has(later, "_replays"))
            found.standing = dk_error_row_shares_key(row) && replays(later, origin)
                                 ? DK_STANDING_OVERTAKEN
                                 : DK_STANDING_LATEST;
        else if (awaits_rerun && repeats(later, origin))
            found = (DkJudgement){DK_STANDING_SUPERSEDED, "the step ran again", later->run_id};
        else if (same && (*later->source || !takes_rows(later))) /* else it sums up its parts */
            found = judge_after(origin, later);
        if (found.standing > judgement->standing)
            *judgement = found;
    }
    return true;
}
