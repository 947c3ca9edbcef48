/* A dimension's own columns: what they are called, and what they hold. */
#pragma once

#include "db/ddl.h"
#include "engine/step.h"
#include "steps/scd/history.h"

extern const DkOptionGroup dk_layout_options;

#define DK_DELETED_COLUMN "is_deleted"

/* Add the columns of a new dimension: the surrogate key before the source's, and the rest after. */
void dk_layout_design_head(const DkOptions *options, const DkTable *table, DkTableDesign *design);
void dk_layout_design_tail(const DkOptions *options, DkTableDesign *design);

/* Finds those columns in a table, and fills in the rules about them. Values go to `arena`. */
bool dk_layout_read(const DkStep *step, const DkOptions *options, DkTable *table,
                    DkHistoryRules *rules, DkArena *arena, GError **error);

/* The same for a reader, to whom the surrogate key is optional and an is_deleted flag counts. */
bool dk_layout_discover(const DkStep *step, const DkOptions *options, DkTable *table,
                        DkHistoryRules *rules, DkArena *arena, GError **error);

/* Whether the table has the validity columns. */
bool dk_layout_fits(const DkOptions *options, const DkTable *table);

/* Whether one of `conditions`, which may be NULL, starts with a validity column. */
bool dk_layout_is_named_in(const DkOptions *options, const char *const *conditions);

/* The name for a new table's surrogate key, or NULL for none. */
char *dk_layout_surrogate_name(const DkOptions *options, const DkTable *table);

/* The option that gives one of those columns this name, or NULL. */
const char *dk_layout_option_for(const DkOptions *options, const DkTable *table, const char *name);

bool dk_layout_find_surrogate(const DkOptions *options, const DkTable *table, int *index,
                              GError **error);

/* Lists those columns, but for the surrogate key. */
void dk_layout_columns(const DkHistoryRules *rules, DkIndexes *columns);

/* The values for no and yes in a flag column. `words` is YES,NO, or NULL for the usual ones. */
bool dk_layout_flag_values(const DkColumn *column, const char *const *words, DkValue values[2],
                           DkArena *arena, GError **error);

/* A time as the validity columns hold it. */
DkValue dk_layout_time(const DkStep *step, const DkTable *table, const DkHistoryRules *rules,
                       DkValue time);

/* Fills in the columns that dbt keeps about a new version, where the table has them. */
void dk_layout_stamp(const DkHistoryRules *rules, const DkIndexes *key, DkValue *row,
                     DkArena *arena);

/* Settles which surrogate key is the unknown member's, and whether it is there. */
bool dk_layout_find_unknown(DkDb *db, const DkOptions *options, const DkTable *table,
                            DkHistoryRules *rules, bool *exists, GError **error);

/* Gives a table that has no locator one. */
void dk_layout_locate(DkTable *table, const DkHistoryRules *rules, const DkIndexes *key);

/* Reads the time that `option` gave, in the step's zones, as the validity columns hold it. */
bool dk_layout_read_time(const DkStep *step, const DkTable *table, const DkHistoryRules *rules,
                         const char *option, const char *text, DkValue *time, GError **error);

/* The condition for versions that are open. It is never NULL in SQL's sense. */
char *dk_layout_open_sql(const DkDialect *dialect, const DkTable *table,
                         const DkHistoryRules *rules);
