/* Tables whose rows dimkit computes: choosing and naming their columns, and binding them. */
#pragma once

#include "engine/target.h"

/* A column that a tool can compute. A list of them starts with its key, and ends with no name. */
typedef struct {
    const char *name;
    const char *group;
    DkKind kind;
    int measure; /* these two are the tool's own */
    int grain;
    const char *help;
} DkOffer;

/* The group whose columns come only on request. */
#define DK_RELATIVE_GROUP "relative"

extern const DkOptionGroup dk_generated_options;

/* Fails where --columns, --ignore or --rename names what is not on offer. */
bool dk_offers_check(const DkOptions *options, const DkOffer *offers, GError **error);

/* The key, and then the columns of --columns or else the usual ones, less those of --ignore. */
void dk_offers_choose(const DkOptions *options, const DkOffer *offers, DkIndexes *chosen);

bool dk_offer_is_ignored(const DkOptions *options, const DkOffer *offer);

/* What the column `name` is called after --rename. */
char *dk_offer_name(const DkOptions *options, const char *name);

/* The offer that a table's column is, or NULL. */
const DkOffer *dk_offer_find(const DkOptions *options, const DkOffer *offers, const char *column);

/* The row of --unknown-row has this in its columns, beside its key. */
DkValue dk_offer_unknown(const DkOffer *offer);

/* Whether dimkit fills the columns of a group, although a table has its own values in them. */
typedef bool (*DkClaim)(const DkOptions *options, const char *group, bool is_first_run);

/* Fits `chosen`, whose first is the key, to an existing table. dimkit's own gains the columns that
 * it lacks, and a user's gets those that it has. Values that dimkit did not write are kept. */
bool dk_generated_fit(DkTarget *target, const DkOffer *offers, DkIndexes *chosen, DkClaim claims,
                      GError **error);

/* Takes over `source`, gives it the chosen columns, and binds it to the table, which is created if
 * missing. `no_options` is an empty set that outlasts the target. */
bool dk_generated_bind(DkTarget *target, const DkOffer *offers, const DkIndexes *chosen,
                       DkSource *source, const DkOptions *no_options, GError **error);

/* Adds a table to those that the step's record names. */
void dk_generated_record(DkStep *step, const char *label);
