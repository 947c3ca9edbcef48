#include "steps/sets/work.h"

#include "config/values.h"
#include "engine/guards.h"

static const char *const verdict_names[DK_SET_VERDICTS] = {
    "filtered", "bad", "conflict", "duplicate", "equal",
    "changed",  "new", "removed",  "missing",   "spared"};

static const char rejected[] = "dk_verdict IN ('bad', 'conflict')";

typedef struct {
    DkSetWork *work;
    DkSets *sets;
    bool tells_apart;
    bool has_untied_row;
} Search;

static const DkType *key_type(const DkSetWork *work, size_t part)
{
    return &dk_set_rows_field(work->rows, work->key->items[part])->destination;
}

static const char *old_rows(const Search *search)
{
    const DkSetWork *work = search->work;
    DkSets *sets = search->sets;
    GString *columns = dk_sets_list(sets);
    g_string_append_printf(columns, ", %s", dk_sets_key_list(sets, "", work->key->count));
    for (int slot = 0; slot < (int)work->rows->feed->row_width; slot++) {
        g_autofree char *type =
            sets->db->dialect->type_name(&dk_set_rows_field(work->rows, slot)->destination, false);
        dk_list_column(columns,
                       dk_set_rows_field(work->old, slot)
                           ? dk_sets_format(sets, "dk_v%d", slot)
                           : dk_sets_format(sets, "CAST(NULL AS %s)", type),
                       'o', (size_t)slot);
    }
    return dk_sets_section(sets, "stored_rows", "columns", columns->str, "rows",
                           dk_set_rows_judged(work->old, work->key, search->tells_apart), "where",
                           search->tells_apart ? "dk_place = 1 AND dk_keyed = 1" : "TRUE", NULL);
}

/* Lists the columns that pass through the match: as they are, and as the work table keeps them. */
static void list_carried(const Search *search, GString *carried, GString *kept)
{
    const DkSetWork *work = search->work;
    const DkSetRows *rows = work->rows;
    const DkFeed *feed = rows->feed;
    const char *idle = work->keeps_equal ? "'duplicate', 'filtered', 'spared'"
                                         : "'equal', 'duplicate', 'filtered', 'spared'";
    static const char when_needed[] =
        ",\n  CASE WHEN dk_verdict NOT IN (%s) THEN dk_%c%zu END AS dk_%c%zu";
    for (size_t i = 0; i < feed->source->schema.count; i++) {
        if ((int)i == rows->kept_cell)
            g_string_append_printf(kept, ", dk_c%zu", i);
        else if (!dk_set_rows_ignores(rows, i))
            g_string_append_printf(kept, when_needed, idle, 'c', i, 'c', i);
        g_string_append_printf(carried, ", dk_c%zu", i);
    }
    for (size_t i = 0; work->old && i < feed->row_width; i++) {
        g_string_append_printf(carried, ", dk_o%zu", i);
        g_string_append_printf(kept, when_needed, idle, 'o', i, 'o', i);
    }
    for (size_t i = 0; i < rows->miss_columns; i++) {
        g_string_append_printf(carried, ", dk_m%zu", i);
        g_string_append_printf(kept, ", dk_m%zu", i);
    }
}

static const char *matched_rows(const Search *search, const char *judged, const char *carried)
{
    const DkSetWork *work = search->work;
    DkSets *sets = search->sets;
    GString *keys = dk_sets_list(sets);
    GString *join = dk_sets_list(sets);
    GString *differs = dk_sets_list(sets);
    for (size_t i = 0; i < work->key->count; i++) {
        const char *own = dk_sets_format(sets, "s.dk_k%zu", i);
        const char *stored = dk_sets_format(sets, "t.dk_k%zu", i);
        dk_list_column(keys, dk_sets_format(sets, "coalesce(%s, %s)", own, stored), 'k', i);
        dk_list_add(join, " AND ", "%s",
                    dk_sets_same_key(sets, key_type(work, i), own, stored, work->nulls_match));
    }
    for (size_t i = 0; i < work->compared->count; i++) {
        dk_list_add(differs, "\n      OR ", "s.dk_v%d IS DISTINCT FROM t.dk_o%d",
                    work->compared->items[i], work->compared_stored->items[i]);
    }
    const char *matched = dk_sets_section(
        sets, "matched", "differs", dk_list_any(differs), "keys", keys->str, "columns", carried,
        "rows", judged, "side", work->finds_missing ? "FULL" : "LEFT", "stored",
        work->old ? old_rows(search) : work->stored, "join", join->str, "fence",
        dk_sets_section(sets, "fence", NULL), NULL);
    if (!search->tells_apart || work->old)
        return matched;
    return dk_sets_section(sets, "collapsed", "keys", dk_sets_key_list(sets, "", work->key->count),
                           "columns", carried, "rows", matched, NULL);
}

/* Writing even the keys of equal rows costs more than a second look at a table's keys. */
static bool is_lean(const Search *search)
{
    const DkSetWork *work = search->work;
    return work->stored && !search->tells_apart && work->rows->miss_columns == 0 &&
           work->rows->kept_cell < 0 &&
           dk_option_given(search->sets->step->options, "source-table");
}

static const char *lean_work(const Search *search, const char *matched, const char *judged,
                             const char *keys)
{
    DkSets *sets = search->sets;
    const DkFeed *feed = search->work->rows->feed;
    GString *columns = g_string_append(dk_sets_list(sets), keys);
    GString *nulls = dk_sets_list(sets);
    for (size_t i = 0; i < search->work->key->count; i++)
        g_string_append(nulls, ", NULL");
    for (size_t i = 0; i < feed->source->schema.count; i++) {
        if (dk_set_rows_ignores(search->work->rows, i))
            continue;
        g_string_append_printf(columns, ", dk_c%zu", i);
        g_string_append(nulls, ", NULL");
    }
    return dk_sets_section(sets, "lean_work", "columns", columns->str, "rows", matched, "nulls",
                           nulls->str, "source", judged, "keys",
                           dk_sets_key_list(sets, "", search->work->key->count), NULL);
}

static bool keep_work(const Search *search, GError **error)
{
    DkSetWork *work = search->work;
    DkSets *sets = search->sets;
    const char *keys = dk_sets_format(sets, "%s%s", work->key->count ? ", " : "",
                                      dk_sets_key_list(sets, "", work->key->count));
    GString *carried = dk_sets_list(sets);
    GString *kept = g_string_append(dk_sets_list(sets), keys);
    list_carried(search, carried, kept);
    const char *judged = dk_set_rows_judged(work->rows, work->key, search->tells_apart);
    const char *matched = work->stored || work->old
                              ? matched_rows(search, judged, carried->str)
                              : dk_sets_section(sets, "unmatched", "keys", keys, "columns",
                                                carried->str, "rows", judged, NULL);
    work->table = dk_sets_keep(
        sets,
        search->tells_apart ? "only if a key is repeated: the same again, telling its rows apart"
                            : "give each row its verdict",
        is_lean(search)
            ? lean_work(search, matched, judged, keys)
            : dk_sets_section(sets, "work", "columns", kept->str, "rows", matched, NULL),
        dk_sets_format(sets, "dk_verdict, dk_keyed%s", keys), error);
    return work->table != NULL;
}

static bool count_verdicts(Search *search, GError **error)
{
    enum {
        VERDICT,
        COUNT,
        STORED,
        LEAST_KEYED,
        NULL_KEYS,
        MISSES
    };
    DkSetWork *work = search->work;
    DkSets *sets = search->sets;
    GString *nulls = dk_sets_list(sets);
    GString *sums = dk_sets_list(sets);
    for (size_t i = 0; i < work->key->count; i++)
        dk_list_add(nulls, " OR ", "dk_k%zu IS NULL", i);
    for (size_t i = 0; i < work->rows->miss_columns; i++)
        g_string_append_printf(sums, ", sum(dk_m%zu)", i);
    g_autoptr(GPtrArray) rows =
        dk_sets_rows(sets, "count the verdicts",
                     dk_sets_section(sets, "tally", "null_key", dk_list_any(nulls), "sums",
                                     sums->str, "work", work->table, NULL),
                     error);
    for (size_t i = 0; rows && i < rows->len; i++) {
        char **row = dk_rows_at(rows, i);
        DkSetVerdict verdict = 0;
        while (verdict < DK_SET_SPARED && !g_str_equal(row[VERDICT], verdict_names[verdict]))
            verdict++;
        work->tally[verdict] = dk_read_integer(row[COUNT]);
        work->stored_tally[verdict] = dk_read_integer(row[STORED]);
        work->nulls_match |= verdict == DK_SET_MISSING && dk_read_integer(row[NULL_KEYS]) > 0;
        search->has_untied_row |= *row[LEAST_KEYED] == '-';
        for (size_t miss = 0; miss < work->rows->miss_columns; miss++)
            work->misses[miss] += dk_read_integer(row[MISSES + miss]);
    }
    return rows != NULL;
}

/* Most sources repeat no key. So that is assumed, which spares a sort, and then checked. */
static bool settle_work(Search *search, GError **error)
{
    DkSetWork *work = search->work;
    DkSets *sets = search->sets;
    if (!keep_work(search, error))
        return false;
    if (work->key->count == 0)
        return true;
    const char *question = dk_sets_section(sets, "repeats", "work", work->table, "keys",
                                           dk_sets_key_list(sets, "", work->key->count), NULL);
    g_autoptr(GPtrArray) repeats = dk_sets_rows(sets, "is any key repeated?", question, error);
    if (!repeats || (repeats->len == 0 && !sets->explains))
        return repeats != NULL;
    const char *first = work->table;
    search->tells_apart = true;
    bool done = keep_work(search, error);
    work->table = sets->explains ? first : work->table;
    return done;
}

static bool reject_old_rows(const Search *search, GError **error)
{
    const DkSetWork *work = search->work;
    DkSets *sets = search->sets;
    const char *old = dk_sets_format(sets, "(SELECT s.*, dk_state AS dk_verdict FROM (%s) s)",
                                     dk_set_rows_judged(work->old, work->key, true));
    const char *count = dk_sets_format(sets, "SELECT count(*) FROM (%s) s", work->old->sql);
    if (!sets->only_plans && !dk_db_integer(sets->db, count, &sets->step->other_rows, error))
        return false;
    work->old->feed->row_count = sets->step->other_rows;
    return dk_set_rows_reject(work->old, old, rejected, NULL, error);
}

static int64_t sum(const int64_t *tally, DkSetVerdict last)
{
    int64_t total = 0;
    for (DkSetVerdict verdict = 0; verdict <= last; verdict++)
        total += tally[verdict];
    return total;
}

bool dk_set_work_find(DkSetWork *work, GError **error)
{
    DkSets *sets = work->rows->sets;
    DkStep *step = sets->step;
    Search search = {work, .sets = sets};
    work->nulls_match = dk_option_is(step->options, "null-keys", "match");
    if (!settle_work(&search, error) || !count_verdicts(&search, error))
        return false;
    int64_t *tally = work->tally;
    if (is_lean(&search)) {
        tally[DK_SET_EQUAL] = 0;
        work->stored_tally[DK_SET_EQUAL] -= sum(tally, DK_SET_REMOVED);
        tally[DK_SET_EQUAL] = work->stored_tally[DK_SET_EQUAL];
    }
    work->rows->feed->row_count = sum(tally, DK_SET_REMOVED);
    step->counts[DK_COUNT_READ] += work->rows->feed->row_count;
    step->counts[DK_COUNT_FILTERED] += tally[DK_SET_FILTERED];
    step->counts[DK_COUNT_DUPLICATES] += tally[DK_SET_DUPLICATE];
    step->counts[DK_COUNT_UNCHANGED] += tally[DK_SET_EQUAL];
    if (work->old)
        step->other_rows = sum(work->stored_tally, DK_SET_SPARED);
    if (work->old && search.tells_apart && !reject_old_rows(&search, error))
        return false;
    if ((tally[DK_SET_BAD] + tally[DK_SET_CONFLICT] > 0 || sets->explains) &&
        !dk_set_rows_reject(work->rows, work->table, rejected, NULL, error))
        return false;
    if (!dk_rejects_check(step, step->counts[DK_COUNT_REJECTED],
                          step->counts[DK_COUNT_READ] + step->other_rows, error))
        return false;
    work->removes_missing =
        work->finds_missing &&
        dk_guard_trusts_missing(work->stored_tally[DK_SET_MISSING], search.has_untied_row,
                                work->old ? step->name : step->table_name);
    return true;
}

static const char *stored_rows(const DkSetWork *work, const DkTarget *target,
                               const DkPolicy *policy, const char *live)
{
    DkSets *sets = work->rows->sets;
    const DkColumn *columns = target->table->columns.columns;
    GString *list = dk_sets_list(sets);
    for (size_t i = 0; i < target->key.count; i++) {
        const DkColumn *column = &columns[target->key.items[i]];
        dk_list_column(list, dk_sets_matchable(sets, &column->type, column->sql), 'k', i);
    }
    for (size_t i = 0; i < policy->compared_stored.count; i++) {
        int slot = policy->compared_stored.items[i];
        dk_list_column(
            list,
            dk_sets_comparable(sets, &columns[slot].type, dk_sets_column(sets, &columns[slot])),
            'o', (size_t)slot);
    }
    return dk_sets_section(sets, "stored", "scope", policy->scope ? policy->scope : "TRUE",
                           "columns", list->str, "table", target->table->sql, "where",
                           live ? live : "TRUE", NULL);
}

static bool check_guards(const DkSetWork *work, const DkTarget *target, const DkPolicy *policy,
                         const char *live, GError **error)
{
    DkLosses losses = {work->stored_tally[DK_SET_MISSING], work->removes_missing,
                       work->stored_tally[DK_SET_REMOVED],
                       policy->guards_net_loss ? work->tally[DK_SET_NEW] : 0,
                       sum(work->stored_tally, DK_SET_SPARED)};
    /* Without looking for missing rows, the match has seen only some of the table. */
    if (!work->finds_missing && losses.removed > 0 &&
        !dk_table_count(target->step->db, target->table, live, &losses.live, error))
        return false;
    return policy->unguarded || dk_guard_losses(target, &losses, error);
}

bool dk_set_work_merge(DkSetWork *work, const DkTarget *target, const DkPolicy *policy,
                       const char *live, GError **error)
{
    work->key = &target->key;
    work->compared = &policy->compared;
    work->compared_stored = &policy->compared_stored;
    work->finds_missing = policy->removes_missing;
    if (target->key.count > 0 && !target->created)
        work->stored = stored_rows(work, target, policy, live);
    return dk_set_work_find(work, error) &&
           (!work->stored || check_guards(work, target, policy, live, error));
}

const char *dk_set_work_join(const DkSetWork *work, const DkTarget *target, const char *prefix)
{
    DkSets *sets = work->rows->sets;
    GString *join = dk_sets_list(sets);
    for (size_t i = 0; i < target->key.count; i++) {
        const DkColumn *column = &target->table->columns.columns[target->key.items[i]];
        const char *stored = dk_sets_matchable(sets, &column->type,
                                               dk_sets_format(sets, "%s%s", prefix, column->sql));
        dk_list_add(join, " AND ", "%s",
                    dk_sets_same_key(sets, &column->type, stored,
                                     dk_sets_format(sets, "s.dk_k%zu", i), work->nulls_match));
    }
    return join->str;
}
