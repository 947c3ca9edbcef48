/* What the two halves of a snapshot in the database share: scd.c decides, and scd_edits.c writes.
 */
#pragma once

#include "config/values.h"
#include "steps/scd/snapshot.h"
#include "steps/sets/edits.h"
#include "steps/sets/work.h"

typedef struct {
    DkSets *sets;
    DkSnapshot *snapshot;
    DkDimension *dimension;
    const DkHistoryRules *rules;
    const DkTarget *target;
    DkSetWork work;
    const char *open; /* these three are conditions on the table's rows */
    const char *placeholder;
    const char *live;
    const char *at;
    const char *end;    /* of a version that the next follows at that time */
    GPtrArray *tallies; /* outcome, update, insert, and how many rows have those */
    DkSetEdits edits;
} History;

static inline const DkAttribute *attributes_end(const DkHistoryRules *rules)
{
    return rules->attributes + rules->attribute_count;
}

static inline const DkColumn *column_of(const History *history, int column)
{
    return &history->target->table->columns.columns[column];
}

static inline const char *old_value(const History *history, int column)
{
    return dk_sets_format(history->sets, "dk_o%d", column);
}

static inline const char *new_value(const History *history, int column)
{
    return history->work.rows->values[column].value;
}

static inline const char *literal(const History *history, DkValue value)
{
    return dk_sets_literal(history->sets, value);
}

enum {
    OUTCOME,
    UPDATE,
    INSERT,
    COUNT
};

static inline int64_t tally(const History *history, int place, const char *word)
{
    int64_t count = 0;
    for (size_t i = 0; i < history->tallies->len; i++) {
        char **row = dk_rows_at(history->tallies, i);
        count += g_str_equal(row[place], word) ? dk_read_integer(row[COUNT]) : 0;
    }
    return count;
}

/* Applies the edits that `tallies` counts, and adds them to the step's counts. */
bool dk_set_history_write(History *history, GError **error);
