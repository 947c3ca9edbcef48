#include "engine/table_plan.h"

static void copy_indexes(DkIndexes *copy, const DkIndexes *indexes)
{
    for (size_t i = 0; i < indexes->count; i++)
        dk_indexes_add(copy, indexes->items[i]);
}

void dk_table_plan_note(const DkStep *step, const char *label, const DkTableDesign *design)
{
    if (!step->run->designs)
        return;
    DkTablePlan *plan = g_new(DkTablePlan, 1);
    *plan = (DkTablePlan){g_strdup(label), .tool = step->tool, .options = step->options};
    for (size_t i = 0; i < design->columns.count; i++)
        dk_schema_add_copy(&plan->design.columns, &design->columns.columns[i]);
    copy_indexes(&plan->design.primary_key, &design->primary_key);
    copy_indexes(&plan->design.unique_index, &design->unique_index);
    copy_indexes(&plan->design.plain_index, &design->plain_index);
    g_ptr_array_add(step->run->designs, plan);
}

void dk_table_plan_free(DkTablePlan *plan)
{
    g_free(plan->label);
    dk_table_design_clear(&plan->design);
    g_free(plan);
}
