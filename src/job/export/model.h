/* The tables that a job would create, found without its warehouse. */
#pragma once

#include "engine/table_plan.h"
#include "job/job.h"
#include "steps/calendar/generated.h"

typedef struct {
    GPtrArray *tables; /* DkTablePlan, in the job's order */
    const DkDialect *dialect;
    const char *name;
} DkModel;

/* Dry-runs the job's loading steps against an empty database, and changes their options to do so.
 * The job must outlast the result. */
GPtrArray *dk_model_tables(DkJobItem *job, const DkConfiguration *configuration, GError **error);

static inline const DkTablePlan *dk_model_table(const DkModel *model, size_t index)
{
    return model->tables->pdata[index];
}

/* A column that holds the keys of another table. */
typedef struct {
    int column;
    const DkTablePlan *table;
} DkReference;

/* Those that the table's `lookups` and `date-key` fill, as DkReference. */
GArray *dk_plan_references(const DkModel *model, const DkTablePlan *plan);

/* Whether the table is the --table of its step, and no other that the step fills. */
bool dk_plan_is_main(const DkTablePlan *plan);

/* Its one primary key column, or -1. */
int dk_plan_key(const DkTablePlan *plan);

/* What a column of a date or time dimension is, or NULL. */
const DkOffer *dk_plan_offer(const DkTablePlan *plan, size_t column);

/* These are as the dialect's catalogue has them. The schema is NULL where the job names none. */
char *dk_plan_schema(const DkModel *model, const DkTablePlan *plan);
char *dk_plan_name(const DkModel *model, const DkTablePlan *plan);
char *dk_plan_column_name(const DkModel *model, const DkTablePlan *plan, int column);

bool dk_export_ddl(const DkModel *model, GString *out, GError **error);
bool dk_export_dbt(const DkModel *model, GString *out, GError **error);
bool dk_export_mondrian(const DkModel *model, GString *out, GError **error);
