/* Opens the files, server, table or query that a step's options name. */
#pragma once

#include "engine/step.h"
#include "format/decode.h"
#include "row/source.h"

/* The three options that name one source. */
typedef struct {
    const char *place;
    const char *table;
    const char *query;
} DkOriginOptions;

extern const DkOriginOptions dk_source_origin;

/* Fails, without opening anything, where those options do not go together. */
bool dk_origin_check(const DkOptions *options, const DkConfiguration *configuration,
                     const DkOriginOptions *names, GError **error);

bool dk_origin_is_database(const DkOptions *options, const DkOriginOptions *names);

/* Fails for a statement that is plainly meant to write. */
bool dk_origin_check_reads(const char *sql, const char *option, GError **error);

/* The SELECT of a database origin, and a name for it that holds no password. */
typedef struct {
    DkDb *db;
    DkTable *table; /* NULL for a query */
    char *select;
    char *name;
} DkOriginQuery;

bool dk_origin_query(DkStep *step, const DkOptions *options, const DkOriginOptions *names,
                     DkOriginQuery *query, GError **error);
void dk_origin_query_clear(DkOriginQuery *query);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkOriginQuery, dk_origin_query_clear)

/* Reads the rows that meet `where`, or all of them, to their end. The connection is then free. */
DkSource *dk_origin_drain(const DkStep *step, const DkOriginQuery *query, const char *where,
                          GError **error);

DkSource *dk_origin_open(DkStep *step, const DkOptions *options, const DkOriginOptions *names,
                         GError **error);

/* For an origin that is no database: a name that is the same from any folder, and holds no secret.
 */
char *dk_origin_identity(const DkStep *step, const DkOptions *options,
                         const DkOriginOptions *names);
