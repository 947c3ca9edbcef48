/* Turns a value into what a column would store, or says why the column cannot hold it. */
#pragma once

#include "row/schema.h"
#include "row/spelling.h"

/* How one source column writes its dates and numbers. Zeroed, it is the machines' way. */
typedef struct {
    bool unsettled; /* so only values that every settling reads alike are converted */
    bool decimal_comma;
    DkDayOrder day_order;
    bool shows_order;            /* a value has shown it, so it is more than a default */
    const char *const *patterns; /* from --date-format, tried first; or NULL */
} DkSpelling;

typedef struct {
    DkType type;
    DkSpelling spelling;
    bool declared;            /* by --types, so 00123 is a number and not a code */
    bool keeps_nan;           /* and the infinities, between two decimal columns that have them */
    const char *const *words; /* if given, the only values; each becomes its index */
    DkZone *source_zone;      /* of timestamps that have no offset; NULL keeps them as written */
    DkZone *target_zone;      /* NULL is UTC */
} DkConverter;

typedef enum {
    DK_FITS,
    DK_UNSETTLED,
    DK_NOT_A_NUMBER,
    DK_LOOKS_LIKE_A_CODE,
    DK_HAS_UNIT,
    DK_HAS_FRACTION,
    DK_OUT_OF_RANGE,
    DK_NOT_EXACT,
    DK_NOT_A_BOOLEAN,
    DK_NOT_A_DATE,
    DK_SHORT_YEAR,
    DK_HAS_TIME,
    DK_SKIPPED_TIME,
    DK_TOO_LONG,
    DK_NOT_A_UUID,
    DK_NOT_A_WORD,
} DkMisfit;

DkMisfit dk_convert_slowly(const DkConverter *converter, DkValue *value, DkArena *arena);

/* The commonest texts, for types that nothing but a range can stand in the way of. */
static inline bool dk_convert_plain_text(const DkConverter *converter, DkValue *value)
{
    const DkType *type = &converter->type;
    int64_t number;
    if (type->kind == DK_INTEGER) {
        if (converter->words || !dk_integer_read_plain(value->text, value->length, &number) ||
            (type->maximum && (number > type->maximum || number < type->minimum)))
            return false;
    } else if (type->kind == (value->length == DK_DATE_LENGTH ? DK_DATE : DK_TIMESTAMP)) {
        if (converter->spelling.patterns || converter->source_zone || type->ticks_per_minute ||
            !dk_timestamp_read_plain(value->text, value->length, &number))
            return false;
        number = type->kind == DK_DATE ? number / DK_DAY : number;
    } else {
        return type->kind == DK_TEXT && !type->length && !type->padded && !type->empty_is_null;
    }
    *value = dk_whole(type->kind, number);
    return true;
}

/* Converts in place, with any new text in `arena`. A value that does not fit stays as it was. */
static inline DkMisfit dk_convert(const DkConverter *converter, DkValue *value, DkArena *arena)
{
    const DkType *type = &converter->type;
    if (value->kind == DK_TEXT ? dk_convert_plain_text(converter, value) : value->kind == DK_NULL)
        return DK_FITS;
    if (value->kind == DK_INTEGER && type->kind == DK_INTEGER && !converter->words &&
        (!type->maximum || (value->integer >= type->minimum && value->integer <= type->maximum)))
        return DK_FITS;
    return dk_convert_slowly(converter, value, arena);
}

/* Gives a value that a database returned the kind of its column. One that does not fit, which
 * SQLite allows, stays as it is. */
void dk_convert_stored(const DkType *type, DkValue *value, DkArena *arena);

/* Why `value` does not fit, and what would settle it. */
char *dk_misfit_message(DkMisfit misfit, const DkType *type, const DkValue *value);

/* Converts text that the user gave in `option`. */
bool dk_convert_option(const DkConverter *converter, const char *option, const char *text,
                       DkValue *value, DkArena *arena, GError **error);

/* Reads text by the first of the spelling's patterns that fits. */
bool dk_spelling_match_patterns(const DkSpelling *spelling, const DkValue *text, DkMoment *moment);
