/* A dbt sources file: one source for each schema. */
#include "base/text.h"
#include "job/export/model.h"

/* A JSON string is a YAML one. dbt renders each as Jinja, which must leave a name alone. */
static void append_entry(GString *out, const char *start, const char *text)
{
    bool is_jinja = strchr(text, '{') != NULL;
    g_autoptr(GString) safe = g_string_new(text);
    if (is_jinja)
        g_string_replace(safe, "{", "{{ '{' }}", 0);
    g_string_append(out, start);
    dk_text_append_json(out, safe->str, safe->len);
    g_string_append_c(out, '\n');
}

static char *source_name(const DkModel *model, const DkTablePlan *plan)
{
    char *schema = dk_plan_schema(model, plan);
    return schema ? schema : g_strdup(model->name);
}

static void append_column(const DkModel *model, const DkTablePlan *plan, int column, GString *out)
{
    g_autofree char *name = dk_plan_column_name(model, plan, column);
    const DkOffer *offer = dk_plan_offer(plan, (size_t)column);
    append_entry(out, "          - name: ", name);
    if (offer)
        append_entry(out, "            description: ", offer->help);
    if (column == dk_plan_key(plan))
        g_string_append(out, "            tests: [unique, not_null]\n");
    else if (dk_indexes_contain(&plan->design.primary_key, column))
        g_string_append(out, "            tests: [not_null]\n");
}

static void append_table(const DkModel *model, const DkTablePlan *plan, GString *out)
{
    g_autofree char *name = dk_plan_name(model, plan);
    append_entry(out, "      - name: ", name);
    g_string_append_printf(out, "        description: Filled by dimkit %s.\n        columns:\n",
                           plan->tool);
    for (int i = 0; i < (int)plan->design.columns.count; i++)
        append_column(model, plan, i, out);
}

bool dk_export_dbt(const DkModel *model, GString *out, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < model->tables->len; i++)
        g_ptr_array_add(sources, source_name(model, dk_model_table(model, i)));
    g_string_append(out, "version: 2\n\nsources:\n");
    for (guint i = 0; i < sources->len; i++) {
        guint first;
        g_ptr_array_find_with_equal_func(sources, sources->pdata[i], g_str_equal, &first);
        if (first < i)
            continue;
        append_entry(out, "  - name: ", sources->pdata[i]);
        if (!strchr(dk_model_table(model, i)->label, '.'))
            g_string_append(out, "    schema: \"{{ target.schema }}\"\n");
        g_string_append(out, "    tables:\n");
        for (guint k = i; k < sources->len; k++) {
            if (g_str_equal(sources->pdata[k], sources->pdata[i]))
                append_table(model, dk_model_table(model, k), out);
        }
    }
    return true;
}
