#include "job/past.h"

#include "config/values.h"

typedef struct {
    DkTextsHandler take;
    void *context;
} Reading;

static bool take_texts(void *context, DkValue *row, size_t width, GError **error)
{
    const Reading *reading = context;
    g_auto(GStrv) texts = g_new0(char *, width + 1);
    for (size_t i = 0; i < width; i++)
        texts[i] = row[i].kind == DK_NULL ? g_strdup("") : dk_value_to_string(&row[i]);
    return reading->take(reading->context, &texts, error);
}

bool dk_past_query(DkDb *db, const DkTable *table, const char *const *names, const char *clauses,
                   DkTextsHandler take, void *context, GError **error)
{
    if (!table->exists)
        return true;
    g_autoptr(GString) sql = g_string_new("SELECT ");
    for (const char *const *name = names; *name; name++) {
        int index = dk_schema_find(&table->columns, *name);
        g_string_append_printf(sql, "%s%s", name > names ? ", " : "",
                               index < 0 ? "''" : table->columns.columns[index].sql);
    }
    g_string_append_printf(sql, " FROM %s %s", table->sql, clauses);
    g_auto(DkSchema) types = {0};
    DkQuery query = {sql->str, .columns = &types, .on_row = take_texts,
                     .context = &(Reading){take, context}};
    return dk_db_query(db, &query, error);
}

int64_t dk_past_time(const char *text)
{
    DkMoment moment;
    return dk_moment_read(text, strlen(text), DK_ORDER_NONE, &moment) ? moment.time : 0;
}

char *dk_past_compare_time(const DkDb *db, const DkTable *table, const char *column,
                           const char *relation, int64_t time)
{
    int index = dk_schema_find(&table->columns, column);
    if (index < 0)
        return g_strdup("1 = 0");
    const DkColumn *own = &table->columns.columns[index];
    DkValue value = dk_whole(own->type.kind == DK_INSTANT ? DK_INSTANT : DK_TIMESTAMP,
                             MAX(time, (DK_FIRST_DAY + 2) * DK_DAY));
    return dk_sql_compare_time(db->dialect, own, relation, &value);
}

static const char *const step_columns[] = {"run_id",
                                           "job",
                                           "step",
                                           "tool",
                                           "table_name",
                                           "source",
                                           "status",
                                           "message",
                                           "run_at",
                                           "step_number",
                                           "started_at",
                                           "ended_at",
                                           "definition",
                                           "rows_read",
                                           "rows_inserted",
                                           "rows_versioned",
                                           "rows_updated",
                                           "rows_unchanged",
                                           "rows_duplicates",
                                           "rows_rejected",
                                           "rows_deleted",
                                           "rows_filtered",
                                           "rows_missed",
                                           NULL};

static bool keep_step(void *steps, GStrv *row, GError **error G_GNUC_UNUSED)
{
    DkPastStep *step = g_new0(DkPastStep, 1);
    char **text = step->texts = g_steal_pointer(row);
    const char **members[] = {&step->run_id, &step->job,     &step->step,
                              &step->tool,   &step->table,   &step->source,
                              &step->status, &step->message, &step->run_at};
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        *members[i] = *text++;
    step->number = dk_read_integer(*text++);
    step->started = dk_past_time(*text++);
    step->ended = dk_past_time(*text++);
    step->definition = dk_json_read_object(*text++);
    for (size_t i = 0; i < DK_COUNTS; i++)
        step->counts[i] = dk_read_integer(*text++);
    g_ptr_array_add(steps, step);
    return true;
}

static void free_step(void *item)
{
    DkPastStep *step = item;
    g_strfreev(step->texts);
    yajl_tree_free(step->definition);
    g_free(step);
}

static int compare_steps(const void *one, const void *other)
{
    return dk_compare_int64(&(*(DkPastStep *const *)one)->ended,
                            &(*(DkPastStep *const *)other)->ended);
}

GPtrArray *dk_past_read_since(DkDb *db, int64_t since, GError **error)
{
    g_autoptr(DkTable) table = dk_table_describe(db, "dimkit_runs", error);
    if (!table)
        return NULL;
    g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func(free_step);
    g_autofree char *recent = dk_past_compare_time(db, table, "ended_at", ">=", since - DK_SECOND);
    g_autofree char *clauses = since ? g_strconcat("WHERE ", recent, NULL) : g_strdup("");
    if (!dk_past_query(db, table, step_columns, clauses, keep_step, steps, error))
        return NULL;
    g_ptr_array_sort(steps, compare_steps);
    return g_steal_pointer(&steps);
}

GPtrArray *dk_past_read(DkDb *db, GError **error)
{
    return dk_past_read_since(db, 0, error);
}

bool dk_past_committed(const DkPastStep *step)
{
    return g_str_equal(step->status, "done") || g_str_equal(step->status, "rejects");
}

/* The identifier holds it, to the microsecond. */
int64_t dk_past_run_started(const DkPastStep *step)
{
    const size_t fraction = strlen("20260302-021500-");
    DkMoment second;
    if (strlen(step->run_id) < fraction ||
        !dk_moment_read_pattern(step->run_id, fraction - 1, "%Y%m%d-%H%M%S", &second))
        return step->started;
    return second.time + (g_ascii_strtoll(step->run_id + fraction, NULL, 16) >> 12);
}
