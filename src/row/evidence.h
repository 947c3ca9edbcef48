/* What a column's text values show about its type, its decimal mark and its order of day and month.
 */
#pragma once

#include "row/convert.h"
#include "row/source.h"

/* Each value is of exactly one of these forms. */
typedef enum {
    DK_SEEN_INTEGER,
    DK_SEEN_LONG_INTEGER,
    DK_SEEN_POINT,       /* 1.5 and 1,234.5 */
    DK_SEEN_COMMA,       /* 1,5 and 1.234,5 */
    DK_SEEN_MAYBE_POINT, /* 1.234 */
    DK_SEEN_MAYBE_COMMA, /* 1,234 */
    DK_SEEN_MOMENT,      /* a date that cannot be mistaken */
    DK_SEEN_PATTERN,     /* one that fits --date-format */
    DK_SEEN_DAY_FIRST,
    DK_SEEN_MONTH_FIRST,
    DK_SEEN_SAME_DAY_AND_MONTH, /* 03/03/2026 */
    DK_SEEN_EITHER_FIRST,
    DK_SEEN_SHORT_YEAR,
    DK_SEEN_BOOLEAN,
    DK_SEEN_STRAY, /* anything else, and what only a declared type would read as a number */
    DK_SEEN_FORMS,
} DkSeen;

typedef struct {
    int64_t count;
    int64_t line; /* of the first */
    char text[48];
} DkSighting;

/* Start it zeroed. */
typedef struct {
    DkSighting seen[DK_SEEN_FORMS];
    bool has_time;
    bool has_fraction;
    /* Values with a currency or percent sign, or an exponent that inference leaves as text: all of
     * them, and those whose sign is not the first's.
     */
    gunichar unit;
    DkSighting with_unit;
    DkSighting with_other_unit;
} DkEvidence;

/* What is known of a column before its values are seen. */
typedef struct {
    const char *name;
    DkKind kind;                 /* where its values go; DK_NULL where that is to be inferred */
    char decimal_mark;           /* from --decimal-mark, or 0 */
    const char *const *patterns; /* from --date-format, or NULL */
} DkQuestion;

/* Adds the values of one column of a batch. */
void dk_evidence_gather(DkEvidence *evidence, const DkQuestion *question, const DkBatch *batch,
                        size_t column);

/* Adds what later rows showed. */
void dk_evidence_merge(DkEvidence *evidence, const DkEvidence *later);

/* The kind that holds every value without loss. */
DkKind dk_evidence_kind(const DkEvidence *evidence);

/* The value that makes text of a column which otherwise holds numbers or dates, or NULL. */
const DkSighting *dk_evidence_stray(const DkEvidence *evidence);

/* Settles how a column of `kind` is spelled, or fails with the value that leaves it open.
 * `commas_elsewhere` says that another column of the source has decimal commas. */
bool dk_evidence_settle(const DkEvidence *evidence, const DkQuestion *question, DkKind kind,
                        bool commas_elsewhere, const DkSource *source, DkSpelling *spelling,
                        GError **error);
