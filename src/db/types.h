/* What the dialects' type mappings share. */
#pragma once

#include "db/dialect.h"

/* Where a database has no decimal without limits, a new column gets one of these shapes. It
 * rejects a value that it would have to round. */
enum {
    DK_OPEN_DIGITS = 38,
    DK_OPEN_SCALE = 13,
    DK_WIDE_OPEN_DIGITS = 65,
    DK_WIDE_OPEN_SCALE = 27,
};

/* The same for a database with fewer digits. */
static inline int dk_open_scale(int precision)
{
    return (precision + 1) / 3;
}

static inline bool dk_type_is_open_decimal(const DkType *type)
{
    return type->kind == DK_DECIMAL && !type->has_scale && type->scale > 0;
}

typedef struct {
    const char *names; /* in lower case, separated by | */
    DkType type;
} DkTypeName;

#define DK_INTEGERS(least, most)                                                                   \
    {                                                                                              \
        .kind = DK_INTEGER, .minimum = (least), .maximum = (most)                                  \
    }

/* Splits `numeric(12,2)` into `numeric` and its numbers, and returns how many there were. */
int dk_type_split(const char *declared, char **base, int64_t numbers[2]);

/* Goes by a list that ends with NULL names. A name that is not listed is DK_OTHER. */
DkType dk_type_named(const DkTypeName *list, const char *base);

/* The same for NAME(LIMITS) COLLATE COLLATION. */
DkType dk_type_parse(const DkTypeName *list, const char *declared);

/* The collation that dk_type_parse read, or NULL. */
const char *dk_type_collation(const DkType *type);

/* The smallest of smallint, integer and bigint that holds the type. */
const char *dk_type_integer_name(const DkType *type);

/* decimal(PRECISION,SCALE) within a database's limits, or else its open decimal. */
char *dk_type_decimal_name(const DkType *type, int most_digits, int most_scale);
