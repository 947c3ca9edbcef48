#include "steps/lookup/match.h"

#include "steps/lookup/new_members.h"
#include "steps/lookup/ranges.h"
#include "steps/lookup/refusal.h"

enum {
    BURST = 16 /* of fetches from memory; one at a time, each would stall on its address */
};

/* One row's search. */
typedef struct {
    DkValue *values; /* the key's, then the conditions'; NULL for a row that is rejected already */
    bool has_key;    /* else no row can have it */
} Search;

typedef struct {
    DkLookup *lookup;
    DkParcel *parcel;
    DkBatch *rows;
    Search *searches; /* one for each row, as are the next */
    DkFingerprint *keys;
    const DkGroup **groups;
    int64_t misses;
} Round;

/* For a row with a value that does not convert. */
static Search read_search(const Round *round, size_t row, DkValue *values)
{
    const DkLookup *lookup = round->lookup;
    Search search = {values, true};
    if (dk_batch_origin(round->rows, row)->flaw)
        return (Search){0};
    for (size_t i = 0; i < lookup->views.count; i++) {
        size_t view = (size_t)lookup->views.items[i];
        const DkField *field = &lookup->feed->fields[view];
        /* A key that the column could not hold is simply not there, unless it is to be added. */
        if (i < lookup->key.count && lookup->miss < DK_MISS_INFER && !field->declared) {
            values[i] = dk_batch_row(round->rows, row)[field->cell];
            DkMisfit misfit = dk_field_convert(field, &values[i], &round->rows->arena);
            search.has_key &= misfit == DK_FITS;
            round->rows->needs_survey |= misfit == DK_UNSETTLED;
        } else if (!dk_stage_view(lookup->feed, view, round->rows, row, &values[i])) {
            return (Search){0};
        }
    }
    return search;
}

static void read_strip(const Round *round, size_t first, size_t count, DkValue *values)
{
    const DkLookup *lookup = round->lookup;
    const size_t width = lookup->views.count;
    const size_t key_width = lookup->nulls_match ? 0 : lookup->key.count;
    const size_t repeated = lookup->has_as_of ? lookup->key.count + 1 : SIZE_MAX;
    uint64_t doubts = 0;
    for (size_t i = 0; i < width; i++) {
        if (i != repeated)
            doubts |=
                dk_field_convert_column(&lookup->feed->fields[lookup->views.items[i]], round->rows,
                                        first, count, values + i, width, &round->rows->arena);
    }
    for (size_t row = first; row < first + count; row++, values += width, doubts >>= 1) {
        Search search = {values, true};
        if (G_UNLIKELY(doubts & 1 || dk_batch_origin(round->rows, row)->flaw))
            search = read_search(round, row, values);
        else if (repeated < width)
            values[repeated] = values[repeated - 1];
        for (size_t i = 0; i < key_width; i++)
            search.has_key &= values[i].kind != DK_NULL;
        round->searches[row] = search;
        round->keys[row] = search.has_key ? dk_fingerprint(values, &lookup->key, lookup->seed)
                                          : (DkFingerprint){0};
    }
}

static bool is_open(const Search *search)
{
    return search->values && search->has_key;
}

static bool run_joins(const Round *round, GError **error)
{
    for (size_t row = 0; row < round->rows->rows; row++) {
        Search *search = &round->searches[row];
        g_autoptr(GError) cause = NULL;
        if (!is_open(search) || dk_index_find(&round->lookup->index, round->keys[row]) ||
            dk_lookup_join(round->lookup, round->keys[row], search->values, &cause))
            continue;
        if (!dk_error_is_about_a_row(cause))
            return dk_fail_with(error, &cause);
        dk_stage_refuse(round->lookup->feed, round->rows, row,
                        &(DkReason){"type", NULL, cause->message});
        search->values = NULL;
    }
    return true;
}

static bool probe(const Round *round, GError **error)
{
    DkLookup *lookup = round->lookup;
    g_auto(DkBuffer) keys = {0};
    g_autofree DkFingerprint *prints = g_new(DkFingerprint, round->rows->rows);
    size_t count = 0;
    dk_buffer_reserve(&keys, sizeof(DkValue)); /* a lookup by range alone has a key of no values */
    for (size_t row = 0; row < round->rows->rows; row++) {
        const Search *search = &round->searches[row];
        if (is_open(search) && !dk_index_find(&lookup->index, round->keys[row])) {
            prints[count++] = round->keys[row];
            dk_index_note(&lookup->index, round->keys[row]);
            dk_buffer_append(&keys, search->values, lookup->key.count * sizeof(DkValue));
        }
    }
    return dk_lookup_probe(lookup, dk_buffer_items(&keys, DkValue), prints, count, error);
}

/* Only a key that the table has never had: a member that was deleted is a plain miss. */
static bool add_members(Round *round, GError **error)
{
    DkLookup *lookup = round->lookup;
    DkIndex asked = {0};
    g_auto(DkBuffer) keys = {0};
    for (size_t row = 0; row < round->rows->rows; row++) {
        const Search *search = &round->searches[row];
        const DkGroup *group =
            is_open(search) ? dk_index_find(&lookup->index, round->keys[row]) : NULL;
        if (!is_open(search) || (group && group->count > 0) ||
            dk_index_find(&asked, round->keys[row]))
            continue;
        dk_index_note(&asked, round->keys[row]);
        dk_buffer_append(&keys, search->values, lookup->key.count * sizeof(DkValue));
    }
    round->misses += (int64_t)asked.group_count;
    dk_index_empty(&asked);
    return keys.length == 0 ||
           dk_new_members_add(lookup, dk_buffer_items(&keys, DkValue),
                              dk_buffer_count(&keys, DkValue) / lookup->key.count, error);
}

static void refuse(const Round *round, size_t row, const char *code, const char *verdict)
{
    dk_lookup_refuse(round->lookup, round->rows, row, code, verdict);
}

static inline void put(const Round *round, DkValue *cells, const DkValue *found)
{
    const DkLookup *lookup = round->lookup;
    for (size_t i = 0; i < lookup->returned_count; i++)
        cells[lookup->first_cell + i] = found[i];
}

/* Says whether the row stays. */
static bool settle(Round *round, size_t row)
{
    const DkLookup *lookup = round->lookup;
    const Search *search = &round->searches[row];
    const DkGroup *group = search->has_key ? round->groups[row] : NULL;
    bool is_absent = !group || group->count == 0;
    bool ambiguous = false;
    const DkValue *found = NULL;
    if (!search->values)
        return true;
    if (!is_absent) {
        found = lookup->join ? dk_index_row(&lookup->index, group, 0)
                             : dk_index_match(&lookup->index, group,
                                              search->values + lookup->key.count, &ambiguous);
    }
    put(round, dk_batch_row(round->rows, row), found ? found : lookup->defaults);
    if (ambiguous)
        refuse(round, row, "ambiguous_match", "has several rows for");
    if (found || ambiguous)
        return true;
    if (lookup->new_members && is_absent && search->has_key) {
        refuse(round, row, "constraint", "refuses a new member for");
        return true;
    }
    round->misses++;
    if (lookup->miss == DK_MISS_REJECT)
        refuse(round, row, "no_match", "has no row for");
    return lookup->miss != DK_MISS_DROP;
}

/* Says whether all rows stay. */
static bool settle_all(Round *round, bool *stays)
{
    const DkIndex *index = &round->lookup->index;
    const DkFingerprint *keys = round->keys;
    const DkGroup **groups = round->groups;
    const size_t count = round->rows->rows;
    bool all_stay = true;
    for (size_t row = 0, expected = 0, guessed = 0; row < count;) {
        for (; expected < MIN(count, row + (size_t)3 * BURST); expected++)
            dk_index_expect(index, keys[expected]);
        for (; guessed < MIN(count, row + (size_t)2 * BURST); guessed++)
            groups[guessed] = dk_index_guess(index, keys[guessed]);
        for (size_t end = MIN(count, row + BURST); row < end; row++) {
            groups[row] = dk_index_confirm(index, keys[row], groups[row]);
            stays[row] = settle(round, row);
            all_stay &= stays[row];
        }
    }
    return all_stay;
}

/* Makes the rows anew, with those that stay and a copy for each further result of a join. */
static void rebuild(const Round *round, const bool *stays)
{
    const DkLookup *lookup = round->lookup;
    DkBatch *rows = round->rows;
    g_auto(DkBatch) before = {
        .width = rows->width, .rows = rows->rows, .cells = rows->cells, .origins = rows->origins};
    rows->cells = rows->origins = (DkBuffer){0};
    rows->rows = 0;
    for (size_t row = 0; row < before.rows; row++) {
        const DkGroup *group =
            lookup->join && is_open(&round->searches[row]) ? round->groups[row] : NULL;
        round->parcel->dropped += !stays[row];
        if (stays[row])
            dk_stage_copy_row(rows, &before, row);
        for (size_t i = 1; group && i < group->count; i++)
            put(round, dk_stage_copy_row(rows, &before, row),
                dk_index_row(&lookup->index, group, i));
    }
}

/* The cache may serve another batch before this one is written. */
static void copy_returned_text(const Round *round)
{
    DkBatch *rows = round->rows;
    for (size_t row = 0; row < rows->rows; row++) {
        DkValue *returned = dk_batch_row(rows, row) + round->lookup->first_cell;
        dk_row_copy_to(returned, returned, round->lookup->returned_count, &rows->arena);
    }
}

int64_t dk_lookup_apply(DkLookup *lookup, DkParcel *parcel, GError **error)
{
    size_t count = parcel->output.rows;
    size_t width = lookup->views.count;
    DkArena *arena = &parcel->arena;
    DkValue *values = dk_arena_alloc(arena, count * width * sizeof *values);
    bool *stays = dk_arena_alloc(arena, count);
    Round round = {lookup,
                   parcel,
                   &parcel->output,
                   dk_arena_alloc(arena, count * sizeof(Search)),
                   dk_arena_alloc(arena, count * sizeof(DkFingerprint)),
                   dk_arena_alloc(arena, count * sizeof(DkGroup *)),
                   0};
    for (size_t row = 0; row < count; row += DK_STRIP_ROWS)
        read_strip(&round, row, MIN(count - row, DK_STRIP_ROWS), values + row * width);
    dk_lookup_trim(lookup);
    if ((lookup->probes && !(lookup->join ? run_joins(&round, error) : probe(&round, error))) ||
        (lookup->new_members && !add_members(&round, error)))
        return -1;
    if (!settle_all(&round, stays) || lookup->join)
        rebuild(&round, stays);
    if (lookup->copies)
        copy_returned_text(&round);
    return round.misses;
}
