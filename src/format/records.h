/* A source for rows whose columns are known only once all are parsed. They are parsed once, and
 * every pass reads them back. */
#pragma once

#include "base/spool.h"
#include "row/source.h"

typedef struct DkRecords DkRecords;

struct DkRecords {
    DkSource source;
    DkIndexes picks;      /* for each column of the schema, its cell in the rows as added */
    DkBuffer last_filled; /* int64_t for each such cell: the last line with a value, or 0 */
    int64_t last_line;
    /* May find flaws in the rows, as they are read back. Optional. */
    void (*review)(const DkRecords *records, DkBatch *batch, size_t row);
    /* The rest is private. */
    DkSpool spool;
    DkBuffer cells;
    DkBuffer encoded;
    int64_t lines_before;
    int64_t start;
    int64_t next_offset;
    int64_t next_position;
};

/* `size` is that of DkRecords, or of a struct of plain data that starts with one. */
DkRecords *dk_records_new(size_t size, const char *name, size_t memory_limit);

/* The lines of the rows that follow are those of another file or page. */
void dk_records_begin_part(DkRecords *records, const char *name);

/* Lines must not decrease. Cells past `count` are NULL. */
bool dk_records_add(DkRecords *records, const DkValue *cells, size_t count,
                    const DkRowOrigin *origin, GError **error);

/* The last line on which that cell has a value, or 0. */
int64_t dk_records_last_filled(const DkRecords *records, size_t cell);

/* Adds a text column that shows that cell. */
void dk_records_add_column(DkRecords *records, const char *name, size_t cell);

static inline bool dk_records_is_empty(const DkRecords *records)
{
    return records->start == records->spool.size;
}

/* Forgets the rows that start before `line`. */
bool dk_records_drop_before(DkRecords *records, int64_t line, GError **error);
