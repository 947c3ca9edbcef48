/* What a look at a whole source shows. */
#pragma once

#include "engine/feed.h"

typedef struct {
    DkKind open_kind; /* what it would be, had its values settled their spelling; or DK_NULL */
    char *pattern;    /* for --date-format, where the order of day and month matters; or NULL */
    int64_t nulls;
    GHashTable *keys; /* its first values, until one is NULL or repeats */
} DkColumnFindings;

typedef struct {
    DkFeed *feed;
    DkSchema columns;           /* those that a step would store */
    DkColumnFindings *by_field; /* for each field of the feed */
    size_t wanted;
    DkBuffer rows; /* DkValue: the first good ones, typed */
    DkArena arena;
    int64_t count;
    int64_t bad_count;
} DkFindings;

/* Completes findings whose `feed` and `wanted` are set. Bad rows and open spellings are warnings.
 */
bool dk_findings_gather(DkFindings *findings, GError **error);
void dk_findings_clear(DkFindings *findings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkFindings, dk_findings_clear)
