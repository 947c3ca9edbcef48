/* The statements that create a job's tables. */
#include "job/export/model.h"

static bool append_table(const DkModel *model, const DkTablePlan *plan, GString *out,
                         GError **error)
{
    static const DkDriver no_driver;
    DkDb db = {.driver = &no_driver, .dialect = model->dialect};
    g_autofree char *schema = dk_plan_schema(model, plan);
    g_autofree char *name = dk_plan_name(model, plan);
    g_autofree char *sql = dk_sql_table_name(model->dialect, schema, name);
    g_autoptr(GPtrArray) rest = g_ptr_array_new_with_free_func(g_free);
    /* SQLite names an index's schema, and the others ignore it. */
    DkTable table = {
        .schema = schema ? schema : "main", .name = name, .sql = sql, .finishing_sql = rest};
    /* Index names have a random part, and a file under version control must not change by itself.
     */
    g_random_set_seed(g_str_hash(plan->label));
    g_autofree char *create = dk_table_define(&db, &table, &plan->design, error);
    dk_schema_clear(&table.columns);
    if (!create)
        return dk_fail_within(error, "%s: ", plan->label);
    g_string_append_printf(out, "%s%s;\n", out->len ? "\n" : "", create);
    for (size_t i = 0; i < rest->len; i++) {
        const char *statement = rest->pdata[i];
        /* The others tune a first load. */
        if (statement &&
            (g_str_has_prefix(statement, "CREATE") || g_str_has_prefix(statement, "ALTER")))
            g_string_append_printf(out, "%s;\n", statement);
    }
    return true;
}

bool dk_export_ddl(const DkModel *model, GString *out, GError **error)
{
    for (size_t i = 0; i < model->tables->len; i++) {
        if (!append_table(model, dk_model_table(model, i), out, error))
            return false;
    }
    return true;
}
