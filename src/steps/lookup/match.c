#include "steps/lookup/match.h"

#include "steps/lookup/new_members.h"

static const size_t PREFETCH_DISTANCE = 6;

/* One row's search. */
typedef struct {
    DkValue *values; /* the key's, then the conditions'; NULL for a row that is rejected already */
    DkFingerprint key;
    bool has_key; /* else no row can have it */
    const DkGroup *group;
} Search;

typedef struct {
    DkLookup *lookup;
    DkParcel *parcel;
    DkBatch *rows;
    Search *searches;
    int64_t misses;
} Round;

static void read_search(const Round *round, size_t row, DkValue *values)
{
    const DkLookup *lookup = round->lookup;
    Search *search = &round->searches[row];
    values += row * lookup->views.count;
    *search = (Search){.has_key = true};
    if (dk_batch_origin(round->rows, row)->flaw)
        return;
    for (size_t i = 0; i < lookup->views.count; i++) {
        size_t view = (size_t)lookup->views.items[i];
        const DkField *field = &lookup->feed->fields[view];
        bool is_key = i < lookup->key.count;
        /* A key that the column could not hold is simply not there, unless it is to be added. */
        if (lookup->has_as_of && i == lookup->key.count + 1) {
            values[i] = values[i - 1];
        } else if (is_key && lookup->miss < DK_MISS_INFER && !field->declared) {
            values[i] = dk_batch_row(round->rows, row)[field->cell];
            DkMisfit misfit = dk_field_convert(field, &values[i], &round->rows->arena);
            search->has_key &= misfit == DK_FITS;
            round->rows->needs_survey |= misfit == DK_UNSETTLED;
        } else if (!dk_stage_view(lookup->feed, view, round->rows, row, &values[i])) {
            return;
        }
        search->has_key &= !is_key || values[i].kind != DK_NULL || lookup->nulls_match;
    }
    search->values = values;
    if (search->has_key)
        search->key = dk_fingerprint(values, &lookup->key, lookup->seed);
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
        if (!is_open(search) || dk_index_find(&round->lookup->index, search->key) ||
            dk_lookup_join(round->lookup, search->key, search->values, &cause))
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
    for (const Search *search = round->searches; search < round->searches + round->rows->rows;
         search++) {
        if (is_open(search) && !dk_index_find(&lookup->index, search->key)) {
            dk_index_note(&lookup->index, search->key);
            dk_buffer_append(&keys, search->values, lookup->key.count * sizeof(DkValue));
        }
    }
    return dk_lookup_probe(lookup, dk_buffer_items(&keys, DkValue),
                           dk_buffer_count(&keys, DkValue) / lookup->key.count, error);
}

/* Only a key that the table has never had: a member that was deleted is a plain miss. */
static bool add_members(Round *round, GError **error)
{
    DkLookup *lookup = round->lookup;
    DkIndex asked = {0};
    g_auto(DkBuffer) keys = {0};
    for (const Search *search = round->searches; search < round->searches + round->rows->rows;
         search++) {
        const DkGroup *group = is_open(search) ? dk_index_find(&lookup->index, search->key) : NULL;
        if (!is_open(search) || (group && group->count > 0) || dk_index_find(&asked, search->key))
            continue;
        dk_index_note(&asked, search->key);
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
    const DkLookup *lookup = round->lookup;
    g_autoptr(GString) message = g_string_new(NULL);
    g_string_printf(message, "%s %s", lookup->name, verdict);
    for (size_t i = 0; i < lookup->views.count; i++) {
        const DkField *field = &lookup->feed->fields[lookup->views.items[i]];
        if (i > 0 && field->cell == lookup->feed->fields[lookup->views.items[i - 1]].cell)
            continue;
        g_autofree char *value = dk_value_quote(dk_batch_row(round->rows, row) + field->cell);
        g_string_append_printf(message, "%s %s %s", i ? "," : "", field->name, value);
    }
    if (g_str_equal(code, "ambiguous_match"))
        g_string_append(message, "; --order-by says which to take");
    else if (lookup->new_members)
        g_string_append_printf(message, ": %s", dk_new_members_refusal(lookup));
    g_autofree char *column =
        lookup->views.count ? dk_name_normalize(lookup->feed->fields[lookup->views.items[0]].name)
                            : NULL;
    dk_stage_refuse(lookup->feed, round->rows, row, &(DkReason){code, column, message->str});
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
    bool is_absent = !search->group || search->group->count == 0;
    bool ambiguous = false;
    const DkValue *found = NULL;
    if (!search->values)
        return true;
    if (!is_absent) {
        found = lookup->join ? dk_index_row(&lookup->index, search->group, 0)
                             : dk_index_match(&lookup->index, search->group,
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
            lookup->join && round->searches[row].values ? round->searches[row].group : NULL;
        round->parcel->dropped += !stays[row];
        if (stays[row])
            dk_stage_copy_row(rows, &before, row);
        for (size_t i = 1; group && i < group->count; i++)
            put(round, dk_stage_copy_row(rows, &before, row),
                dk_index_row(&lookup->index, group, i));
    }
}

int64_t dk_lookup_apply(DkLookup *lookup, DkParcel *parcel, GError **error)
{
    size_t count = parcel->output.rows;
    const DkIndex *index = &lookup->index;
    Search *searches = dk_arena_alloc(&parcel->arena, count * sizeof *searches);
    DkValue *values = dk_arena_alloc(&parcel->arena, count * lookup->views.count * sizeof *values);
    bool *stays = dk_arena_alloc(&parcel->arena, count);
    Round round = {lookup, parcel, &parcel->output, searches, 0};
    bool adds_rows = lookup->probes || lookup->new_members;
    for (size_t row = 0; adds_rows && row < count; row++)
        read_search(&round, row, values);
    dk_lookup_trim(lookup);
    if ((lookup->probes && !(lookup->join ? run_joins(&round, error) : probe(&round, error))) ||
        (lookup->new_members && !add_members(&round, error)))
        return -1;
    /* Three rows are at three stages in each turn, so that waits for memory overlap with work. */
    bool changes_rows = lookup->join != NULL;
    for (size_t turn = 0; turn < count + 2 * PREFETCH_DISTANCE; turn++) {
        if (turn < count && !adds_rows)
            read_search(&round, turn, values);
        if (turn < count)
            dk_index_prefetch_group(index, searches[turn].key);
        size_t row = turn - PREFETCH_DISTANCE;
        if (row < count)
            dk_index_prefetch_rows(index, searches[row].key);
        row -= PREFETCH_DISTANCE;
        if (row < count) {
            searches[row].group =
                is_open(&searches[row]) ? dk_index_find(index, searches[row].key) : NULL;
            stays[row] = settle(&round, row);
            changes_rows |= !stays[row];
        }
    }
    if (changes_rows)
        rebuild(&round, stays);
    return round.misses;
}
