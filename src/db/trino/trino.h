/* The parts of the Trino driver. */
#pragma once

#include "base/http.h"
#include "db/change_set.h"

typedef struct {
    DkDb db;
    DkHttp *http;
    char *statement_url;
    char *user;
    int64_t retry_time;  /* how long a request is tried again, in microseconds */
    bool has_answered;   /* ever; until then, trying again is the caller's business */
    bool is_lost;        /* it has stopped answering */
    GHashTable *session; /* request header to value; for a list, "HEADER NAME" to NAME=VALUE */
    GHashTable *tables;  /* "SCHEMA"."NAME" to the rows of its columns, as last read */
    GPtrArray *deferred; /* what is kept back for each table; NULL outside a transaction */
} DkTrino;

/* address.c */

/* Sets up the client and the session from a URL and its options. */
bool dk_trino_read_address(DkTrino *trino, const DkAddress *address, GError **error);

/* session.c */

extern const char dk_trino_catalog_header[];
extern const char dk_trino_schema_header[];
extern const char dk_trino_transaction_header[];

/* The headers of a request, ending with NULL. */
GStrv dk_trino_request_headers(const DkTrino *trino);

/* Does what the headers of the last reply say about later requests. */
void dk_trino_update_session(DkTrino *trino);

/* page.c */

/* One reply to a statement. Start it zeroed. */
typedef struct {
    char *next_url;
    char *error_name;
    char *error_message;
    bool has_id;
    bool is_update; /* so its one row is no result */
    int64_t update_count;
    GPtrArray *names; /* of its columns, or NULL */
    GPtrArray *types;
    DkBuffer cells; /* DkValue, row after row: text, or NULL; an array, map or row is JSON */
    size_t rows;
    DkArena arena;
} DkTrinoPage;

bool dk_trino_page_read(DkTrinoPage *page, const GString *json, GError **error);
void dk_trino_page_clear(DkTrinoPage *page);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkTrinoPage, dk_trino_page_clear)

/* client.c */

/* Runs a statement to its end. With `writes`, one that was not followed to its end gives
 * DK_ERROR_OUTCOME_UNKNOWN. */
bool dk_trino_run(DkTrino *trino, DkQuery *query, bool writes, GError **error);

/* rows.c: rows travel as a JSON array of arrays of text, which Trino reads far faster than VALUES.
 */

enum {
    DK_TRINO_ROWS_SIZE = 800 * 1000 /* a statement may have 1,000,000 characters */
};

/* Appends a row, for use inside an SQL string. */
void dk_trino_add_row(GString *rows, const DkValue *cells, size_t count);

/* The query for those rows, whose one column is dk_cells. */
char *dk_trino_rows_sql(const GString *rows);

/* The value of s.dk_cells at `place`, from 1, as a column of `type` holds it. */
char *dk_trino_cell_sql(size_t place, const DkType *type);

/* The condition that the table's `columns` are equal to the cells from `first` on. */
char *dk_trino_match_sql(const DkTable *table, const DkSchema *columns, size_t first);

/* deferred.c */

extern const DkDeferral dk_trino_deferral;

bool dk_trino_begin(DkDb *db, GError **error);
bool dk_trino_write(DkDb *db, const DkShape *shape, DkValue *const *rows, size_t count,
                    int64_t *affected, GError **error);
bool dk_trino_end(DkDb *db, bool commits, GError **error);

/* Follows a statement that this connection ran at once, and that changed rows. */
bool dk_trino_note_own_write(DkTrino *trino, const char *sql, GError **error);
