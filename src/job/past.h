/* The steps that have run, as dimkit_runs records them. */
#pragma once

#include "engine/definition.h"

/* A text that is NULL in the table is empty here. */
typedef struct {
    GStrv texts; /* which the next members point to */
    const char *run_id;
    const char *job;
    const char *step;
    const char *tool;
    const char *table;
    const char *source;
    const char *status;
    const char *message;
    const char *run_at;
    int64_t number;
    int64_t started; /* microseconds, UTC */
    int64_t ended;
    int64_t counts[DK_COUNTS];
    DkJson *definition; /* or NULL */
} DkPastStep;

/* Every DkPastStep, in the order in which they ended. */
GPtrArray *dk_past_read(DkDb *db, GError **error);

/* Only those that ended at `since` or later. */
GPtrArray *dk_past_read_since(DkDb *db, int64_t since, GError **error);

bool dk_past_committed(const DkPastStep *step);

static inline bool dk_past_has(const DkPastStep *step, const char *option)
{
    return dk_json_member(step->definition, option) != NULL;
}

static inline bool dk_past_is(const DkPastStep *step, const char *option, const char *value)
{
    return g_strcmp0(dk_json_text(step->definition, option, 0), value) == 0;
}

/* When the step's run started. */
int64_t dk_past_run_started(const DkPastStep *step);

/* Takes a row of texts. To keep them, it steals `*row`. */
typedef bool (*DkTextsHandler)(void *context, GStrv *row, GError **error);

/* Reads the named columns of one of dimkit's tables, where `clauses` follow FROM. A column that the
 * table lacks is empty, and a table that is missing has no rows. */
bool dk_past_query(DkDb *db, const DkTable *table, const char *const *names, const char *clauses,
                   DkTextsHandler take, void *context, GError **error);

/* A time of such a row, or 0. */
int64_t dk_past_time(const char *text);

/* `column RELATION time` for such a table. It is never true where the table lacks the column. */
char *dk_past_compare_time(const DkDb *db, const DkTable *table, const char *column,
                           const char *relation, int64_t time);
