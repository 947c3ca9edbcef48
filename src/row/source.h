/* Rows move in batches of views. A source fills batches, and can always start again. */
#pragma once

#include "row/schema.h"

/* Why a row is unusable before any of its values is looked at. */
typedef enum {
    DK_FLAW_NONE,
    DK_FLAW_FIELD_COUNT,
    DK_FLAW_CUT, /* the file ends within it, so any number of rows may be lacking */
    DK_FLAW_QUOTING,
    DK_FLAW_TOTALS,
    DK_FLAW_REPEATED_HEADER,
    DK_FLAW_ENCODING,
    DK_FLAW_REFUSED, /* by a stage, whose reason is the surplus */
} DkFlaw;

typedef struct {
    int64_t line; /* where the record starts, or a query's row number */
    DkFlaw flaw;
    uint32_t field_count;
    DkValue surplus;  /* the fields past the last column, as written; or NULL */
    int64_t position; /* how many rows of the source come before it */
} DkRowOrigin;

/* The rows whose mark, by position, is one of a set. */
typedef struct {
    const uint8_t *marks;
    int64_t count;
    unsigned wanted; /* a bit for each mark */
} DkSelection;

static inline bool dk_selection_has(const DkSelection *selection, int64_t position)
{
    return position < selection->count && selection->wanted >> selection->marks[position] & 1;
}

/* Start it zeroed, but for `size_hint`. Its cells last until it is filled again. */
typedef struct {
    size_t size_hint; /* about how many bytes of input to take */
    size_t width;
    size_t rows;
    int64_t first_position; /* how many rows of the source came before */
    bool needs_survey; /* a value in it cannot be read before its column's spelling is settled */
    bool is_text;      /* its source vouches that each cell is text or NULL */
    DkBuffer cells;    /* DkValue, row after row */
    DkBuffer origins;  /* DkRowOrigin */
    DkBuffer input;    /* what most cells point into */
    DkArena arena;     /* what the others do */
} DkBatch;

static inline DkValue *dk_batch_row(const DkBatch *batch, size_t row)
{
    return dk_buffer_items(&batch->cells, DkValue) + row * batch->width;
}

static inline DkRowOrigin *dk_batch_origin(const DkBatch *batch, size_t row)
{
    return dk_buffer_items(&batch->origins, DkRowOrigin) + row;
}

/* Adds a row whose cells the caller fills. */
static inline DkValue *dk_batch_add(DkBatch *batch, DkRowOrigin origin)
{
    DkRowOrigin *own = dk_buffer_push(&batch->origins, DkRowOrigin);
    own->line = origin.line;
    own->flaw = origin.flaw;
    own->field_count = origin.field_count;
    own->surplus = origin.surplus;
    own->position = batch->first_position + (int64_t)batch->rows++;
    return dk_buffer_extend(&batch->cells, batch->width * sizeof(DkValue));
}

/* Whether the batch has as many cells as its size calls for. */
static inline bool dk_batch_is_full(const DkBatch *batch)
{
    return batch->cells.length + batch->origins.length >= batch->size_hint * 2;
}

static inline void dk_batch_truncate(DkBatch *batch, size_t rows)
{
    batch->rows = rows;
    batch->origins.length = rows * sizeof(DkRowOrigin);
    batch->cells.length = rows * batch->width * sizeof(DkValue);
}

void dk_batch_reset(DkBatch *batch, size_t width, int64_t first_position);
void dk_batch_clear(DkBatch *batch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkBatch, dk_batch_clear)

typedef struct DkSource DkSource;

typedef struct {
    /* Adds rows to an empty batch. Adding none means the end. */
    bool (*fill)(DkSource *source, DkBatch *batch, GError **error);
    void (*rewind)(DkSource *source);
    void (*free)(DkSource *source);
} DkSourceMethods;

/* One of several files that are read as one. Its lines are counted on from the file before. */
typedef struct {
    char *name;
    int64_t lines_before;
} DkSourcePart;

/* The first member of each kind of source. */
struct DkSource {
    const DkSourceMethods *methods;
    char *name; /* for messages and the error table; never holds a password */
    DkSchema schema;
    bool untyped;       /* types come from the values, which are text or else exact decimals */
    bool unique_keys;   /* it is generated, and never repeats a key */
    bool from_database; /* its lines are row numbers */
    int64_t size;       /* roughly, in bytes */
    int64_t position;
    const DkSelection *selection; /* if set, the other rows are left out */
    char *form;                   /* how it was found to be written, for people; or NULL */
    GArray *parts;                /* DkSourcePart, or NULL */
};

/* Fills `batch` with the next rows; none at the end. */
bool dk_source_next(DkSource *source, DkBatch *batch, GError **error);
void dk_source_rewind(DkSource *source);
void dk_source_free(DkSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkSource, dk_source_free)

/* The name of the file that holds `*line`, which becomes the line within that file. */
const char *dk_source_locate(const DkSource *source, int64_t *line);

/* FILE:LINE, or the query and its row. */
char *dk_source_place(const DkSource *source, int64_t line);
