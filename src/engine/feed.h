/* A source as a step sees it: its fields, renamed and typed, and their way into typed rows. */
#pragma once

#include "engine/step.h"
#include "row/source.h"

typedef struct {
    char *name;
    size_t cell;        /* in the source's rows */
    DkType type;        /* the source's own, the declared or the inferred; DK_NULL until known */
    bool declared;      /* by --types */
    bool transient;     /* it steers the step, and is not stored */
    DkType destination; /* what it is converted to; DK_NULL while that waits for `type` */
    int slot;           /* in a typed row, or -1 */
    bool required;      /* NULL rejects the row */
    bool has_stray;     /* it is inferred as text, though mostly numbers or dates */
    bool is_inexact;    /* derived in floating point */
    bool is_key;
    bool in_use;  /* so the survey settles it */
    bool is_view; /* a second reading of another field's cell, which no name finds */
    bool settled; /* the survey has found its spelling */
    DkSpelling spelling;
    GStrv patterns;
    bool passes_text;     /* as it is */
    DkConverter steps[2]; /* to the declared type, if any, and then to the destination */
    size_t step_count;
} DkField;

typedef struct {
    DkStep *step;
    const DkOptions *options; /* the step's, or those of one of its sources */
    DkSource *source;
    size_t original_width; /* the cells past this were computed */
    bool *ignored;         /* of each original cell */
    DkField *fields;
    size_t field_count;
    int flag_slot;         /* of --change-column, which holds a DkChangeFlag; or -1 */
    bool is_auxiliary;     /* its rows are not among the step's counts */
    size_t row_width;      /* of a typed row */
    int64_t row_count;     /* 0 until a pass has counted */
    size_t looked_up_size; /* the memory that its lookups hold */
    bool needs_count;      /* rows are being rejected, and the limit on that depends on it */
} DkFeed;

/* Takes over `source`, and applies --ignore, --rename and --types. */
DkFeed *dk_feed_new(DkStep *step, const DkOptions *options, DkSource *source, GError **error);
void dk_feed_free(DkFeed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkFeed, dk_feed_free)

/* Fails where one of those options names a column that neither feed has. `other` may be NULL. It is
 * for once all computed fields are there. */
bool dk_feed_check_names(const DkFeed *feed, const DkFeed *other, GError **error);

/* The field with a matching name, or NULL. */
DkField *dk_feed_find(const DkFeed *feed, const char *name);

/* The same, with an error that says which option named it. */
DkField *dk_feed_require(const DkFeed *feed, const char *name, const char *option, GError **error);

/* Marks the fields that `key` names, and lists them in `fields`. Either may be NULL. */
bool dk_feed_mark_key(DkFeed *feed, const char *const *key, DkIndexes *fields, GError **error);

/* Puts `store`, whose rows start with the original cells, in the place of the source. */
void dk_feed_replace_source(DkFeed *feed, DkSource *store);

/* An empty store with the source's name and columns, to take rows for dk_feed_replace_source. */
DkSource *dk_feed_new_store(const DkFeed *feed);

/* Adds a field for a computed cell, or points the field of that name to it. Pointers to fields
 * last until one is added. */
DkField *dk_feed_add_field(DkFeed *feed, const char *name, size_t cell, const DkType *type);

/* Adds a view of a field's cell as `type`; of kind DK_NULL, as the survey will infer it. */
DkField *dk_feed_add_view(DkFeed *feed, const DkField *field, const DkType *type);

/* Whether the field is a column of what the step stores or writes. */
static inline bool dk_field_is_kept(const DkField *field)
{
    return !field->transient && !field->is_view;
}

/* Gives a field its type in typed rows, and its place there or -1. */
void dk_feed_bind(DkFeed *feed, DkField *field, int slot, const DkType *destination);

/* Why a row is rejected. */
typedef struct {
    size_t row;           /* in its batch */
    const DkField *field; /* NULL where the row itself is flawed */
    DkMisfit misfit;      /* DK_FITS where a required value is missing */
    bool key_is_known;
} DkFault;

/* Fills the slots of `typed` that fields are bound to. False, with `fault`, for a bad row.
 * `keys_only` converts just the key and transient fields. Any thread may call it. */
bool dk_feed_convert(const DkFeed *feed, const DkBatch *batch, size_t row, bool keys_only,
                     DkValue *typed, DkArena *arena, DkFault *fault);

typedef enum {
    DK_FLAG_NEW,
    DK_FLAG_CHANGED,
    DK_FLAG_DELETED,
} DkChangeFlag;

static inline bool dk_feed_is_removal(const DkFeed *feed, const DkValue *typed)
{
    return feed->flag_slot >= 0 && typed[feed->flag_slot].integer == DK_FLAG_DELETED;
}

/* The same for a whole row, whatever `typed` held. A removal needs nothing but its key. */
static inline bool dk_feed_convert_row(const DkFeed *feed, const DkBatch *batch, size_t row,
                                       DkValue *typed, DkArena *arena, DkFault *fault)
{
    memset(typed, 0, feed->row_width * sizeof *typed);
    if (feed->flag_slot >= 0 && !dk_feed_convert(feed, batch, row, true, typed, arena, fault))
        return false;
    return dk_feed_is_removal(feed, typed) ||
           dk_feed_convert(feed, batch, row, false, typed, arena, fault);
}

/* Converts one field's value in place. */
static inline DkMisfit dk_field_convert(const DkField *field, DkValue *value, DkArena *arena)
{
    DkMisfit misfit = dk_convert(&field->steps[0], value, arena);
    return misfit || field->step_count < 2 ? misfit : dk_convert(&field->steps[1], value, arena);
}

enum {
    DK_STRIP_ROWS = 64 /* so that they stay in the nearest cache, and have a bit each */
};

/* Converts a field of up to a strip of rows, to every `stride`th value of `typed`. Returns a bit
 * for each row where that failed. */
uint64_t dk_field_convert_column(const DkField *field, const DkBatch *batch, size_t first,
                                 size_t count, DkValue *typed, size_t stride, DkArena *arena);

/* The quick way to convert all of a batch's rows. Start it zeroed, but for the first group. */
typedef struct {
    const DkFeed *feed;
    const DkBatch *batch;
    DkArena *arena;
    bool keeps; /* rows last as long as the arena, and may be changed */

    size_t row;
    DkValue *strip; /* in the room, or the batch's own cells */
    DkValue *room;
    uint64_t doubts;
} DkTypedRows;

void dk_typed_rows_refill(DkTypedRows *rows);

/* Converts the next row as dk_feed_convert_row does, and points `typed` to it. */
static inline bool dk_typed_rows_next(DkTypedRows *rows, DkValue **typed, DkFault *fault)
{
    size_t place = rows->row % DK_STRIP_ROWS;
    if (place == 0)
        dk_typed_rows_refill(rows);
    *typed = rows->strip + place * rows->feed->row_width;
    size_t row = rows->row++;
    return !(rows->doubts >> place & 1) ||
           dk_feed_convert_row(rows->feed, rows->batch, row, *typed, rows->arena, fault);
}
