/* A step that runs inside its database: the writing and running of its statements, whose text is in
 * sql/sets.sql. The plan is the row engine's, made over a source that has columns and no rows. */
#pragma once

#include "engine/step.h"

typedef struct {
    DkStep *step;
    DkDb *db;
    bool only_plans; /* so its statements are not run, and give no rows */
    bool explains;
    bool keeps_work; /* in tables; else each statement works it out again */
    bool has_lax_text;
    int work_tables;
    GPtrArray *texts; /* GString */
} DkSets;

bool dk_sets_start(DkSets *sets, DkStep *step, DkDb *db, GError **error);
void dk_sets_clear(DkSets *sets);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkSets, dk_sets_clear)

/* All of this text lasts as long as `sets`. */

GString *dk_sets_list(DkSets *sets);
const char *dk_sets_take(DkSets *sets, char *text);
const char *dk_sets_format(DkSets *sets, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *dk_sets_literal(DkSets *sets, DkValue value);

/* As dk_sql_section, but empty where that is NULL. */
const char *dk_sets_section(DkSets *sets, const char *name, ...) G_GNUC_NULL_TERMINATED;

/* Adds an item to a list, after `separator` unless it is the first. */
void dk_list_add(GString *list, const char *separator, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Adds a further column: `, value AS dk_<letter><number>`. */
void dk_list_column(GString *list, const char *value, char letter, size_t number);

/* Conditions that were joined by OR; FALSE where there is none. */
static inline const char *dk_list_any(const GString *list)
{
    return list->len ? list->str : "FALSE";
}

/* dk_k0, dk_k1 and so on, each after `prefix`. */
const char *dk_sets_key_list(DkSets *sets, const char *prefix, size_t count);

/* How to read a table, or one of its columns, that a run which writes nothing has only pretended
 * to create. */
const char *dk_sets_table(DkSets *sets, const DkTable *table);
const char *dk_sets_column(DkSets *sets, const DkColumn *column);

/* Prints a statement under --explain, and says whether it is also to be run. */
bool dk_sets_announce(const DkSets *sets, const char *purpose, const char *sql);

bool dk_sets_query(DkSets *sets, const char *purpose, DkQuery *query, GError **error);

/* As dk_db_rows. */
GPtrArray *dk_sets_rows(DkSets *sets, const char *purpose, const char *sql, GError **error);

/* Works out a query once, where that may be written, and returns what stands for it after FROM.
 * Later statements choose among its rows by the columns `chosen_by`. */
const char *dk_sets_keep(DkSets *sets, const char *purpose, const char *select,
                         const char *chosen_by, GError **error);
