/* Column types, columns, and the matching of their names. */
#pragma once

#include "row/value.h"

enum {
    DK_MAX_COLUMNS = 2000
};

/* What a column can hold. Zero means no limit in every field. */
typedef struct {
    DkKind kind;
    int64_t minimum; /* of an integer */
    int64_t maximum;
    int precision; /* a decimal's digits */
    bool has_scale;
    int scale;            /* digits after the point, or of the second, that values are rounded to */
    int ticks_per_minute; /* of a timestamp that is coarser than its scale */
    int64_t length;       /* the most characters of text, or bytes of binary */
    bool padded;          /* CHAR: trailing spaces do not count */
    bool single;          /* a 32-bit float */
    bool held_as_float;   /* a decimal column that stores doubles, as SQLite's do */
    bool refuses_fraction; /* an integer column too wide for 64 bits */
    bool refuses_nan;      /* a float column that would store NaN as NULL */
    bool empty_is_null;    /* as in Oracle */
    const char *native;    /* interned: the database's name for the type, without its limits */
    const char *declared;  /* interned: with its limits, for DK_OTHER */
    const char *dialect;   /* whose `declared` any database of that dialect knows, or NULL */
} DkType;

typedef struct {
    char *name;
    char *sql; /* how a statement refers to it */
    DkType type;
    bool not_null;
    bool has_default;
    bool generated;  /* the database computes it, and refuses a value */
    char *sequence;  /* what numbers it, or NULL */
    int key_ordinal; /* its place in the primary key from 1, or 0 */
} DkColumn;

typedef struct {
    DkColumn *columns;
    size_t count;
} DkSchema;

/* Adds a column. The pointer lasts until the next is added. */
DkColumn *dk_schema_add(DkSchema *schema, const char *name, DkType type);
DkColumn *dk_schema_add_copy(DkSchema *schema, const DkColumn *column);

/* Adds a column without a type for each name of a NULL-terminated list. */
void dk_schema_add_names(DkSchema *schema, const char *const *names);

void dk_schema_clear(DkSchema *schema);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkSchema, dk_schema_clear)

/* The index of the column called `name`, or -1. Case, and spaces against underscores, count only
 * between columns that differ in nothing else. */
int dk_schema_find(const DkSchema *schema, const char *name);

/* The same, with an error that says which option named the column, and what `owner` does have. */
int dk_schema_require(const DkSchema *schema, const char *name, const char *option,
                      const char *owner, GError **error);

/* `Customer ID` as `customer_id`: the name that a new column gets. */
char *dk_name_normalize(const char *name);

/* A form in which names that match are equal. */
char *dk_name_fold(const char *name);

/* Whether a NULL-terminated list, which may be NULL, has a name that matches. */
bool dk_names_contain(const char *const *names, const char *name);

const char *dk_kind_name(DkKind kind);

/* The kind that --types calls `name`, or DK_NULL. */
DkKind dk_kind_from_name(const char *name);

static inline bool dk_kind_is_number(DkKind kind)
{
    return kind == DK_INTEGER || kind == DK_DECIMAL || kind == DK_FLOAT;
}

static inline bool dk_kind_is_time(DkKind kind)
{
    return kind == DK_DATE || kind == DK_TIMESTAMP || kind == DK_INSTANT;
}

/* How values of a type are written to a file: untyped ones as their text, instants on the target's
 * clock, and none held to a limit. */
static inline DkType dk_type_for_output(const DkType *type)
{
    DkKind kind = type->kind == DK_INSTANT ? DK_TIMESTAMP : type->kind;
    return (DkType){.kind = kind == DK_NULL || kind == DK_ANY ? DK_TEXT : kind};
}

/* A list of column indexes. */
typedef struct {
    int *items;
    size_t count;
} DkIndexes;

void dk_indexes_add(DkIndexes *indexes, int index);
bool dk_indexes_contain(const DkIndexes *indexes, int index);
void dk_indexes_clear(DkIndexes *indexes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkIndexes, dk_indexes_clear)
