/* The rows of an error table: choosing, reading and marking them. */
#pragma once

#include "job/past.h"

enum {
    DK_ERROR_ID_SIZE = 16
};

/* A text that is NULL in the table is empty here. */
typedef struct {
    GStrv texts; /* which the next members point to */
    const char *run_id;
    const char *step;
    const char *table;
    const char *source;
    const char *column;
    const char *code;
    const char *message;
    const char *resolved_by;
    const char *data;
    int64_t step_number;
    int64_t line; /* 0 where it has none */
    int64_t logged_at;
    bool is_resolved;
    char id[DK_ERROR_ID_SIZE]; /* a digest, since the table has no key */
} DkErrorRow;

/* The rows that a step's options choose. */
typedef struct {
    DkDb *db;
    DkTable *table;
    char *where;
    const char *const *ids; /* only these, or NULL */
} DkErrorSelection;

extern const DkOptionGroup dk_error_selection_options;

/* `state` is open, resolved or all. */
bool dk_error_selection_open(DkErrorSelection *selection, const DkStep *step, const char *state,
                             GError **error);
void dk_error_selection_clear(DkErrorSelection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkErrorSelection, dk_error_selection_clear)

typedef bool (*DkErrorHandler)(void *context, DkErrorRow *row, GError **error);

/* Goes through the rows by run, step and line. With `like`, only through the open ones that came
 * from the same run of a step, and the same source. */
bool dk_error_rows_read(const DkErrorSelection *selection, const DkErrorRow *like,
                        DkErrorHandler take, void *context, GError **error);

/* Takes a row from its reader, for a list from dk_error_list_new. */
DkErrorRow *dk_error_row_keep(DkErrorRow *row);
GPtrArray *dk_error_list_new(void);

/* Equal for the rows that `like` finds. */
char *dk_error_row_origin(const DkErrorRow *row);

/* Marks rows as resolved, in the transaction that is open. Those of one origin are neighbours. */
bool dk_error_rows_resolve(const DkErrorSelection *selection, const GPtrArray *rows, const char *by,
                           GError **error);

/* The rows that have one step, column and code in common. */
typedef struct {
    DkErrorRow *latest;
    int64_t open;
    int64_t resolved;
} DkErrorCause;

/* DkErrorCause, the one with most open rows first. */
GPtrArray *dk_error_causes(const DkErrorSelection *selection, GError **error);
