/* One lookup: what it looks in, what it matches, and what it returns. */
#pragma once

#include "engine/stage.h"
#include "steps/lookup/shelf.h"
#include "steps/scd/history.h"

typedef enum {
    DK_MISS_KEEP,
    DK_MISS_REJECT,
    DK_MISS_DROP,
    DK_MISS_INFER,
    DK_MISS_INSERT,
} DkMissPolicy;

typedef struct DkLookup {
    DkStep *step;
    const DkOptions *options;
    DkFeed *feed; /* whose rows look */
    DkMissPolicy miss;
    bool nulls_match;
    uint64_t seed;

    /* What is looked in. A query and a file are described as tables too. */
    DkOptions *in_options;
    char *name;
    DkDb *db;
    DkFeed *in_feed; /* where the rows do not come straight from a table */
    DkTable *table;
    const char *join;
    bool is_dimension;
    DkHistoryRules rules;
    char *where; /* leaves out rows that can never match; or NULL */

    /* A row that is read has the key's columns first, then those of the index. */
    DkSchema select;
    DkIndexes selected; /* the table's column for each */
    DkIndexes key;      /* 0, 1, 2 ... */
    DkIndexes views;    /* of the feed: the key's, then one for each condition */
    DkBuffer conditions;
    int ends_at; /* in the index's row: a dimension's valid_to, as are the next; or -1 */
    int deleted_at;
    int surrogate_at;
    bool has_as_of;
    bool has_unknown;
    size_t returned_count; /* the index's row starts with them */
    size_t first_cell;     /* where they go */
    DkValue *defaults;
    DkArena arena;

    DkIndex index;
    bool probes;       /* the index is a cache, filled for each batch */
    DkShelf *shelf;    /* what fills it, if not the table */
    GPtrArray *copies; /* of the lookup, each with its own cache, while no thread has them */
    size_t batch_size; /* of the index, after the first batch since it was emptied */
    size_t cache_rows; /* the most that it keeps between batches */
    struct DkNewMembers *new_members;
    struct DkLookup *twin; /* the first lookup that adds to the same table, or NULL */
} DkLookup;

extern const DkOptionGroup dk_lookup_options;

/* `lookups` and --date-key, for the steps that load a table. */
extern const DkOptionGroup dk_enrichment_options;

bool dk_lookup_validate(const DkOptions *options, const DkOptions *step_options,
                        const DkConfiguration *configuration, GError **error);

/* Finds what is looked in. */
bool dk_lookup_open(DkLookup *lookup, GError **error);

/* Matches the options to its columns, and adds the returned fields to the stage. */
bool dk_lookup_plan(DkLookup *lookup, DkStage *stage, GError **error);

/* Reads all rows, or decides to probe for each batch's. */
bool dk_lookup_load(DkLookup *lookup, GError **error);

/* Adds a row, laid out like `select`, to the index, unless it can never match. */
void dk_lookup_keep(DkLookup *lookup, DkValue *row);

/* Tells the lookup of a row, laid out like `select`, that was added to its table. */
bool dk_lookup_learn(DkLookup *lookup, DkValue *row, GError **error);

/* Lets several threads fetch from a shelf. Each then borrows a lookup for its batch. */
void dk_lookup_share_out(DkLookup *lookup);
DkLookup *dk_lookup_borrow(DkLookup *lookup);
void dk_lookup_give_back(DkLookup *borrowed);

/* Empties the cache where it is past its bound. No row of it may be in use. */
void dk_lookup_trim(DkLookup *lookup);

/* Fetches the rows of `count` keys, which the index has just noted. */
bool dk_lookup_probe(DkLookup *lookup, const DkValue *keys, const DkFingerprint *prints,
                     size_t count, GError **error);

/* Runs the join for one row's parameters, and keeps its result under `key`. */
bool dk_lookup_join(DkLookup *lookup, DkFingerprint key, const DkValue *parameters, GError **error);

void dk_lookup_clear(DkLookup *lookup);
