/* --watermark: read only the rows at or after the highest value committed so far. */
#pragma once

#include "engine/target.h"

/* Start it zeroed. It does nothing for a step without the option. */
typedef struct {
    char *source;      /* which source and column the mark is for */
    DkValue mark;      /* NULL on the first run */
    DkValue threshold; /* the mark less --overlap */
    char *where;       /* how a database has left out the old rows, or NULL */
    size_t cell;
    DkConverter converter; /* to the source's own clock, which the mark is kept in */
    DkArena arena;
} DkWatermark;

extern const DkOptionGroup dk_watermark_options;

/* `deletes` names the option by which the step would delete absent rows, or is NULL. */
bool dk_watermark_check(const DkOptions *options, const char *deletes, GError **error);

/* Opens --source. A database leaves out the old rows itself, where it can. */
DkSource *dk_watermark_open(DkWatermark *watermark, const DkTarget *target, GError **error);

/* Leaves out the old rows that remain. Rows without a value are always read. */
bool dk_watermark_filter(DkWatermark *watermark, const DkTarget *target, GError **error);

/* The latest time that can become the mark. */
DkValue dk_watermark_now(const DkWatermark *watermark, const DkStep *step);

/* Moves the mark past the rows that were not rejected, in the step's transaction. */
bool dk_watermark_advance(DkWatermark *watermark, const DkTarget *target, GError **error);

void dk_watermark_clear(DkWatermark *watermark);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkWatermark, dk_watermark_clear)
