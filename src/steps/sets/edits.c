#include "steps/sets/edits.h"

#include <inttypes.h>

enum {
    REFUSALS_BEFORE_CHECKING = 1000
};

bool dk_set_edits_add(DkSetEdits *edits, DkWriteKind kind, const char *where, int64_t count)
{
    DkSets *sets = edits->rows->sets;
    DkChangeSet *changes = &edits->changes;
    if (count == 0 && !sets->only_plans)
        return false;
    const char *edit = dk_sets_format(sets, "%d", dk_change_set_add(changes, kind));
    dk_change_set_select(changes, dk_sets_section(sets, "edit_rows", "edit", edit, "work",
                                                  edits->work, "where", where, NULL));
    edits->expected += count;
    return true;
}

void dk_set_edits_put(DkSetEdits *edits, int column, const char *value)
{
    if (column < 0)
        return;
    /* By its name, which a column that is only explained has too. */
    g_autofree char *name = dk_sql_quoted(edits->rows->sets->db->dialect,
                                          edits->changes.table->columns.columns[column].name);
    dk_change_set_put(&edits->changes, &(DkColumn){.sql = name}, value);
    if (!dk_indexes_contain(&edits->written, column))
        dk_indexes_add(&edits->written, column);
}

DkCount dk_count_named(const char *name)
{
    DkCount count = 0;
    while (count < DK_COUNTS && !g_str_equal(name, dk_count_names[count]))
        count++;
    return count;
}

/* The edits for some lines of the source. */
typedef struct {
    const DkSetEdits *edits;
    const char *where; /* or NULL for all */
    int64_t affected;
} Span;

static bool run_span(void *context, GError **error)
{
    Span *span = context;
    DkDb *db = span->edits->rows->sets->db;
    g_autoptr(GPtrArray) statements =
        dk_change_set_sql(db->dialect, &span->edits->changes, span->where);
    for (size_t i = 0; i < statements->len; i++) {
        DkQuery query = {.sql = statements->pdata[i]};
        if (!dk_db_query(db, &query, error))
            return false;
        span->affected += query.affected;
    }
    return true;
}

typedef struct {
    int64_t line;
    GError *cause;
    char *column;
} Refusal;

static void clear_refusal(void *item)
{
    g_clear_error(&((Refusal *)item)->cause);
    g_free(((Refusal *)item)->column);
}

/* Applies the lines from `first` to `last`, halving where the database refuses. */
static bool apply_lines(const DkSetEdits *edits, int64_t first, int64_t last, GArray *refusals,
                        GError **error)
{
    const DkStep *step = edits->rows->sets->step;
    g_autofree char *where =
        g_strdup_printf("s.dk_line BETWEEN %" PRId64 " AND %" PRId64, first, last);
    g_autoptr(GError) cause = NULL;
    if (dk_db_attempt(step->db, run_span, &(Span){edits, .where = where}, &cause))
        return true;
    if (!dk_error_is_about_a_row(cause))
        return dk_fail_with(error, &cause);
    int64_t middle = first + (last - first) / 2;
    if (first < last) {
        return apply_lines(edits, first, middle, refusals, error) &&
               apply_lines(edits, middle + 1, last, refusals, error);
    }
    Refusal refusal = {first, g_steal_pointer(&cause), g_strdup(step->db->refused_column)};
    g_array_append_val(refusals, refusal);
    /* Finding each refused row is slow, so stop once the step is sure to fail. */
    return refusals->len < REFUSALS_BEFORE_CHECKING ||
           dk_rejects_check(step, step->counts[DK_COUNT_REJECTED] + refusals->len,
                            step->counts[DK_COUNT_READ], error);
}

static GArray *new_refusals(void)
{
    GArray *refusals = g_array_new(FALSE, FALSE, sizeof(Refusal));
    g_array_set_clear_func(refusals, clear_refusal);
    return refusals;
}

/* A row may only have been in another's way, or have come before the one that it refers to. */
static bool try_again(const DkSetEdits *edits, GArray **refusals, GError **error)
{
    for (guint before = G_MAXUINT; (*refusals)->len < before;) {
        g_autoptr(GArray) earlier = *refusals;
        *refusals = new_refusals();
        before = earlier->len;
        for (guint i = 0; i < earlier->len; i++) {
            int64_t line = g_array_index(earlier, Refusal, i).line;
            if (!apply_lines(edits, line, line, *refusals, error))
                return false;
        }
    }
    return true;
}

static bool reject_line(const DkSetEdits *edits, const Refusal *refusal, GError **error)
{
    DkStep *step = edits->rows->sets->step;
    g_autofree char *where =
        g_strdup_printf("dk_line = %" PRId64 " AND %s IS NOT NULL", refusal->line, edits->outcome);
    g_autofree char *removal =
        g_strdup_printf("DELETE FROM %s WHERE %s RETURNING %s", edits->work, where, edits->outcome);
    DkReason reason = {refusal->cause->code == DK_ERROR_ROW_VALUE ? "type" : "constraint",
                       refusal->column, refusal->cause->message};
    if (!dk_set_rows_reject(edits->rows, edits->work, where, &reason, error))
        return false;
    g_autoptr(GPtrArray) outcomes = dk_db_rows(step->db, removal, error);
    for (size_t i = 0; outcomes && i < outcomes->len; i++)
        step->counts[dk_count_named(dk_rows_at(outcomes, i)[0])]--;
    return outcomes != NULL;
}

static bool apply_carefully(const DkSetEdits *edits, GError **error)
{
    const DkStep *step = edits->rows->sets->step;
    g_autoptr(GError) cause = NULL;
    if (!dk_db_run(step->db, error, "index_lines", "table", edits->work, NULL))
        return false;
    if (!run_span(&(Span){edits, .where = "s.dk_line IS NULL"}, &cause)) {
        return dk_fail(error, "%s refuses to let go of a row that the source lacks: %s",
                       edits->changes.table->label, cause->message);
    }
    g_autoptr(GArray) refusals = new_refusals();
    bool done = apply_lines(edits, 1, edits->rows->feed->row_count, refusals, error) &&
                try_again(edits, &refusals, error);
    /* After too many, the transaction is still whole, and they are worth keeping. */
    for (guint i = 0; i < refusals->len; i++) {
        if (!reject_line(edits, &g_array_index(refusals, Refusal, i), done ? error : NULL))
            return false;
    }
    return done;
}

bool dk_set_edits_apply(DkSetEdits *edits, GError **error)
{
    DkSets *sets = edits->rows->sets;
    DkDb *db = sets->db;
    const DkTable *table = edits->changes.table;
    if (edits->changes.actions.length == 0 && !edits->changes.replaced)
        return true;
    g_autoptr(GPtrArray) statements = dk_change_set_sql(db->dialect, &edits->changes, NULL);
    for (size_t i = 0; i < statements->len; i++)
        dk_sets_announce(sets, i == 0 ? "write the changes" : NULL, statements->pdata[i]);
    if (!dk_step_writes(sets->step))
        return true;
    if (db->driver->deferral) {
        db->driver->deferral->defer(db, &edits->changes);
        return true;
    }
    Span all = {.edits = edits};
    g_autoptr(GError) cause = NULL;
    if (!dk_db_attempt(db, run_span, &all, &cause))
        return dk_error_is_about_a_row(cause) && !edits->is_final ? apply_carefully(edits, error)
                                                                  : dk_fail_with(error, &cause);
    /* A trigger may divert or suppress a row on purpose. */
    return all.affected >= edits->expected || table->has_triggers ||
           dk_fail(error,
                   "%s took only %" PRId64 " of %" PRId64 " changes; another writer, a rule or a "
                   "row policy is in the way",
                   table->label, all.affected, edits->expected);
}

void dk_set_edits_clear(DkSetEdits *edits)
{
    dk_change_set_clear(&edits->changes);
    dk_indexes_clear(&edits->written);
}
