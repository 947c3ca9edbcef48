#include "steps/sets/rows.h"

#include "engine/conflict.h"
#include "engine/intake.h"

typedef struct {
    DkSetRefuser refuse;
    const void *context;
} Refuser;

void dk_columns_only_start(DkColumnsOnly *only, DkStep *step)
{
    *only = (DkColumnsOnly){step, step->run, *step->run};
    only->checking.mode = DK_RUN_CHECK;
    step->run = &only->checking;
}

void dk_columns_only_clear(DkColumnsOnly *only)
{
    if (only->step)
        only->step->run = only->run;
    only->step = NULL;
}

static bool is_same_database(DkDb *one, DkDb *other, bool *is_same, GError **error)
{
    *is_same = one == other || (one->cluster && g_strcmp0(one->cluster, other->cluster) == 0);
    g_autofree char *question = dk_sql_section(one->dialect, "same_database", NULL);
    if (*is_same || !question || one->dialect != other->dialect)
        return true;
    g_autoptr(GPtrArray) first = dk_db_rows(one, question, error);
    g_autoptr(GPtrArray) second = first ? dk_db_rows(other, question, error) : NULL;
    *is_same = second && g_str_equal(dk_rows_at(first, 0)[0], dk_rows_at(second, 0)[0]);
    return second != NULL;
}

const char *dk_sets_select(DkSets *sets, const DkOptions *options, const DkOriginOptions *names,
                           GError **error)
{
    g_auto(DkOriginQuery) query = {0};
    bool is_same;
    if (!dk_origin_query(sets->step, options, names, &query, error) ||
        !is_same_database(sets->db, query.db, &is_same, error))
        return NULL;
    if (!is_same) {
        dk_fail(error, "--%s is in another database than %s, so the step cannot run inside one",
                names->place, sets->db->label);
        return NULL;
    }
    if (query.db == sets->db)
        return dk_sets_format(sets, "%s", query.select);
    /* Another connection may have its own schema or settings, and so other tables by its names. */
    if (!query.table) {
        dk_fail(error,
                "inside the database, --%s runs on the connection to %s; give that same connection "
                "as --%s, or use --no-in-database",
                names->query, sets->db->label, names->place);
        return NULL;
    }
    g_autofree char *catalogue =
        query.db->catalogue ? dk_sql_quoted(sets->db->dialect, query.db->catalogue) : NULL;
    return dk_sets_format(sets, "SELECT * FROM %s%s%s", catalogue ? catalogue : "",
                          catalogue ? "." : "", query.table->sql);
}

void dk_set_rows_start(DkSetRows *rows, DkSets *sets, DkFeed *feed, const char *select)
{
    const DkSchema *schema = &feed->source->schema;
    GString *names = dk_sets_list(sets);
    GString *cells = dk_sets_list(sets);
    for (size_t i = 0; i < schema->count; i++) {
        const char *name = dk_sets_format(sets, "dk_c%zu", i);
        const char *storable = dk_sets_storable(sets, &schema->columns[i].type, name);
        dk_list_add(names, ", ", "%s", name);
        if (g_str_equal(storable, name))
            g_string_append_printf(cells, ", %s", name);
        else
            dk_list_column(cells, storable, 'c', i);
    }
    *rows = (DkSetRows){sets, feed,
                        dk_sets_section(sets, "source", "line", dk_sets_section(sets, "line", NULL),
                                        "cells", cells->str, "select", select, "names", names->str,
                                        NULL),
                        "0", .kept_cell = -1};
}

void dk_set_rows_clear(DkSetRows *rows)
{
    dk_buffer_clear(&rows->refusers);
    g_clear_pointer(&rows->values, g_free);
}

int dk_set_rows_add_fault(DkSetRows *rows, DkSetRefuser refuser, const void *context)
{
    *dk_buffer_push(&rows->refusers, Refuser) = (Refuser){refuser, context};
    return DK_FAULT_FIRST_FREE + (int)dk_buffer_count(&rows->refusers, Refuser) - 1;
}

/* The value of a change flag is whether it removes its row. */
static DkSetValue convert_flag(const DkSetRows *rows, const DkField *field)
{
    DkSets *sets = rows->sets;
    const char *const *words = dk_change_flags(rows->feed->options);
    DkSetValue text;
    dk_sets_convert(sets, dk_sets_format(sets, "dk_c%zu", field->cell), &field->type,
                    &(DkType){.kind = DK_TEXT}, &text);
    const char *lower[3];
    for (size_t i = 0; i < G_N_ELEMENTS(lower); i++)
        lower[i] = dk_sets_format(sets, "lower(%s)", dk_sets_literal(sets, dk_string(words[i])));
    return (DkSetValue){
        dk_sets_format(sets, "coalesce(lower(%s) = %s, FALSE)", text.value, lower[DK_FLAG_DELETED]),
        dk_sets_format(sets, "coalesce(lower(%s) NOT IN (%s, %s, %s), TRUE)", text.value, lower[0],
                       lower[1], lower[2])};
}

bool dk_set_rows_convert(DkSetRows *rows, GError **error)
{
    const DkFeed *feed = rows->feed;
    rows->values = g_new0(DkSetValue, feed->row_width + 1);
    for (const DkField *field = feed->fields; field < feed->fields + feed->field_count; field++) {
        if (field->slot < 0)
            continue;
        if (field->slot == feed->flag_slot)
            rows->values[field->slot] = convert_flag(rows, field);
        else if (!dk_sets_convert_field(rows->sets, field, &rows->values[field->slot], error))
            return false;
    }
    return true;
}

const DkField *dk_set_rows_field(const DkSetRows *rows, int slot)
{
    const DkFeed *feed = rows->feed;
    for (const DkField *field = feed->fields; field < feed->fields + feed->field_count; field++) {
        if (field->slot == slot)
            return field;
    }
    return NULL;
}

static const char *typed_rows(const DkSetRows *rows, const DkIndexes *key, GString *differs)
{
    DkSets *sets = rows->sets;
    const DkFeed *feed = rows->feed;
    GString *columns = dk_sets_list(sets);
    GString *misfits = dk_sets_list(sets);
    GString *key_misfits = dk_sets_list(sets);
    GString *key_nulls = dk_sets_list(sets);
    for (size_t i = 0; i < key->count; i++) {
        const DkType *type = &dk_set_rows_field(rows, key->items[i])->destination;
        dk_list_column(columns, dk_sets_matchable(sets, type, rows->values[key->items[i]].value),
                       'k', i);
    }
    for (const DkField *field = feed->fields; field < feed->fields + feed->field_count; field++) {
        if (field->slot < 0 || field->slot == feed->flag_slot)
            continue;
        const DkSetValue *value = &rows->values[field->slot];
        if (value->misfit)
            dk_list_add(field->is_key ? key_misfits : misfits, " OR ", "%s", value->misfit);
        if (field->required)
            dk_list_add(field->is_key ? key_nulls : misfits, " OR ", "dk_c%zu IS NULL",
                        field->cell);
        dk_list_column(columns, dk_sets_comparable(sets, &field->destination, value->value), 'v',
                       (size_t)field->slot);
        if (!field->is_key)
            dk_list_add(differs, "\n      OR ",
                        "dk_v%d IS DISTINCT FROM first_value(dk_v%d) OVER member", field->slot,
                        field->slot);
    }
    DkSetValue flag =
        feed->flag_slot >= 0 ? rows->values[feed->flag_slot] : (DkSetValue){"FALSE", "FALSE"};
    return dk_sets_section(sets, "typed", "columns", columns->str, "fault", rows->fault,
                           "key_misfit", dk_list_any(key_misfits), "key_null",
                           dk_list_any(key_nulls), "flag_misfit", flag.misfit, "removes",
                           flag.value, "misfit", dk_list_any(misfits), "outside",
                           rows->outside ? rows->outside : "FALSE", "rows", rows->sql, NULL);
}

const char *dk_set_rows_judged(const DkSetRows *rows, const DkIndexes *key, bool tells_apart)
{
    DkSets *sets = rows->sets;
    const DkOptions *options = sets->step->options;
    GString *differs = dk_sets_list(sets);
    const char *typed = typed_rows(rows, key, differs);
    if (!tells_apart)
        return dk_sets_section(sets, "taken_as_unique", "rows", typed, NULL);
    return dk_sets_section(
        sets, "told_apart", "rows", typed, "keys", dk_sets_key_list(sets, "", key->count),
        "differs", dk_list_any(differs), "rejects",
        dk_option_is(options, "duplicates", "reject") ? "TRUE" : "FALSE", "direction",
        dk_option_is(options, "duplicates", "last") ? "DESC" : "ASC", NULL);
}

typedef struct {
    const DkSetRows *rows;
    const DkReason *reason;
    DkBatch batch;
    DkValue *typed;
} Rejecter;

/* The row engine's own conversion says what is wrong, so that both give the same reasons. */
static bool reject_for_fault(Rejecter *rejecter, int64_t code, GError **error)
{
    const DkSetRows *rows = rejecter->rows;
    DkBatch *batch = &rejecter->batch;
    if (code >= DK_FAULT_FIRST_FREE) {
        const Refuser *refuser =
            dk_buffer_items(&rows->refusers, Refuser) + (code - DK_FAULT_FIRST_FREE);
        refuser->refuse(refuser->context, batch, 0);
    } else if (code == DK_FAULT_OUTSIDE) {
        rows->refuse_outside(rows->outside_context, batch, 0);
    }
    g_auto(DkBuffer) faults = {0};
    if (!dk_feed_convert_row(rows->feed, batch, 0, rejecter->typed, &batch->arena,
                             dk_buffer_push(&faults, DkFault)))
        return dk_reject_faults(rows->feed, batch, &faults, error);
    return dk_reject(rows->feed, batch, 0,
                     &(DkReason){"type", NULL, "a value does not fit its column"}, error);
}

static bool reject_row(void *context, DkValue *row, size_t width, GError **error)
{
    enum {
        LINE,
        VERDICT,
        FAULT,
        CELLS
    };
    Rejecter *rejecter = context;
    const DkFeed *feed = rejecter->rows->feed;
    DkBatch *batch = &rejecter->batch;
    dk_batch_reset(batch, width - CELLS, 0);
    dk_convert_stored(&(DkType){.kind = DK_INTEGER}, &row[LINE], &batch->arena);
    dk_convert_stored(&(DkType){.kind = DK_INTEGER}, &row[FAULT], &batch->arena);
    DkValue *cells = dk_batch_add(
        batch, (DkRowOrigin){row[LINE].integer, .field_count = (uint32_t)feed->original_width});
    for (size_t i = 0; i < batch->width; i++) {
        cells[i] = row[CELLS + i];
        dk_convert_stored(&feed->source->schema.columns[i].type, &cells[i], &batch->arena);
    }
    if (rejecter->reason)
        return dk_reject(feed, batch, 0, rejecter->reason, error);
    return dk_value_is(&row[VERDICT], "conflict")
               ? dk_reject_conflict(feed, batch, 0, error)
               : reject_for_fault(rejecter, row[FAULT].integer, error);
}

bool dk_set_rows_reject(const DkSetRows *rows, const char *work, const char *where,
                        const DkReason *reason, GError **error)
{
    DkSets *sets = rows->sets;
    GString *cells = dk_sets_list(sets);
    for (size_t i = 0; i < rows->feed->source->schema.count; i++)
        g_string_append_printf(cells, dk_set_rows_ignores(rows, i) ? ", NULL" : ", dk_c%zu", i);
    const char *sql =
        dk_sets_section(sets, "rejected", "cells", cells->str, "work", work, "where", where, NULL);
    g_autofree DkValue *typed = g_new0(DkValue, rows->feed->row_width + 1);
    Rejecter rejecter = {rows, reason, .typed = typed};
    bool done = dk_sets_query(sets, "fetch the rejected rows, for the error table",
                              &(DkQuery){sql, .on_row = reject_row, .context = &rejecter}, error);
    dk_batch_clear(&rejecter.batch);
    return done;
}
