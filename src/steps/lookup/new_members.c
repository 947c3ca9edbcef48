#include "steps/lookup/new_members.h"

#include "base/log.h"
#include "base/text.h"
#include "engine/ledger.h"
#include "engine/survey.h"
#include "engine/table_plan.h"
#include "steps/scd/inferred.h"
#include "steps/scd/layout.h"
#include "steps/scd/surrogates.h"
#include "steps/scd/unknown.h"

struct DkNewMembers {
    bool owns_transaction;
    DkState *state;
    DkSurrogates surrogates;
    DkInferred inferred;
    DkIndexes columns;
    DkValue *pattern; /* a new member, but for its keys */
    int64_t count;
    char *refusal;
    GPtrArray *sharers; /* the lookups that add to this table, whose indexes all get each row */
};

static struct DkNewMembers *shared_by(const DkLookup *lookup)
{
    return lookup->twin ? lookup->twin->new_members : lookup->new_members;
}

static bool begin(DkLookup *lookup, GError **error)
{
    DkStep *step = lookup->step;
    DkDb *db = lookup->db;
    if (!dk_step_writes(step) || db->driver->in_transaction(db))
        return true;
    DkStep there = {step->run, .options = step->options, .db = db};
    lookup->new_members->owns_transaction = true;
    bool done = dk_ledger_prepare(&there, error) && dk_db_begin(db, error);
    dk_step_clear(&there);
    return done;
}

static bool create_junk_dimension(DkLookup *lookup, GError **error)
{
    DkFeed *feed = lookup->feed;
    const char *const *returned = dk_option_list(lookup->options, "return");
    const char *const *pairs = dk_option_list(lookup->options, "on");
    const char *name;
    g_auto(DkTableDesign) design = {0};
    g_autofree char *surrogate = returned
                                     ? dk_pair_split(*returned, &name)
                                     : dk_layout_surrogate_name(lookup->options, lookup->table);
    dk_schema_add(&design.columns, surrogate, (DkType){.kind = DK_INTEGER});
    dk_indexes_add(&design.primary_key, 0);
    for (; *pairs; pairs++) {
        g_autofree char *field_name = dk_pair_split(*pairs, &name);
        const DkField *field = dk_feed_require(feed, field_name, "on", error);
        const DkField *view = field ? dk_feed_add_view(feed, field, &(DkType){0}) : NULL;
        if (!view || !dk_survey(feed, lookup->step->run->threads, error))
            return false;
        g_autofree char *column = dk_name_normalize(name ? name : field_name);
        dk_indexes_add(&design.unique_index, (int)design.columns.count);
        dk_schema_add(&design.columns, column,
                      view->type.kind ? view->type : (DkType){.kind = DK_TEXT});
    }
    dk_table_plan_note(lookup->step, lookup->name, &design);
    bool pretend = !dk_step_writes(lookup->step);
    return dk_table_create(lookup->db, lookup->table, &design, pretend, error) &&
           (pretend || (dk_table_finish(lookup->db, lookup->table, error) &&
                        dk_state_forget(lookup->new_members->state, NULL, NULL, error)));
}

bool dk_new_members_open(DkLookup *lookup, GError **error)
{
    struct DkNewMembers *members = lookup->new_members = g_new0(struct DkNewMembers, 1);
    members->sharers = g_ptr_array_new();
    g_ptr_array_add(shared_by(lookup)->sharers, lookup);
    if (!begin(lookup, error))
        return false;
    DkTable *table = lookup->table = dk_step_writes(lookup->step)
                                         ? dk_table_lock(lookup->db, lookup->name, error)
                                         : dk_table_describe(lookup->db, lookup->name, error);
    members->state = table ? dk_state_read(lookup->db, table, error) : NULL;
    if (!members->state)
        return false;
    if (table->exists)
        dk_inferred_read(&members->inferred, members->state);
    if (lookup->miss == DK_MISS_INFER) {
        return table->exists ||
               dk_fail_as(error, DK_ERROR_MISSING, "%s has no table %s; load the dimension first",
                          lookup->db->label, lookup->name);
    }
    if (!table->exists) {
        lookup->rules.surrogate = 0;
        return create_junk_dimension(lookup, error);
    }
    /* Where tables have no primary key, it is what it was when this one was created. */
    const char *const *returned = dk_option_list(lookup->options, "return");
    const char *name;
    g_autofree char *first = returned ? dk_pair_split(*returned, &name) : NULL;
    lookup->rules.surrogate = 0;
    return (first && lookup->db->dialect->lacks_keys &&
            !dk_option_given(lookup->options, "surrogate-key") &&
            dk_schema_find(&table->columns, first) == 0) ||
           dk_layout_find_surrogate(lookup->options, table, &lookup->rules.surrogate, error);
}

static bool prepare(DkLookup *lookup, GError **error)
{
    struct DkNewMembers *members = lookup->new_members;
    const DkHistoryRules *rules = &lookup->rules;
    const DkSchema *columns = &lookup->table->columns;
    if (rules->surrogate < 0)
        return dk_fail(error,
                       "%s has no surrogate key for a new member; name it with --surrogate-key",
                       lookup->name);
    members->pattern = g_new0(DkValue, columns->count);
    dk_indexes_add(&members->columns, rules->surrogate);
    for (size_t i = 0; i < lookup->key.count; i++)
        dk_indexes_add(&members->columns, lookup->selected.items[i]);
    if (lookup->is_dimension) {
        /* From long ago, so that it holds for every fact, and refuses no run for its time. */
        DkVersion version;
        size_t count = 0;
        dk_history_apply(rules, &version, &count, members->pattern,
                         dk_layout_time(lookup->step, lookup->table, rules, dk_long_ago()), NULL);
        dk_layout_columns(rules, &members->columns);
    }
    for (int i = 0; i < (int)columns->count; i++) {
        const DkColumn *column = &columns->columns[i];
        if (dk_column_needs_value(column) && !dk_indexes_contain(&members->columns, i)) {
            members->pattern[i] = dk_placeholder(&column->type, &lookup->arena);
            dk_indexes_add(&members->columns, i);
        }
    }
    DkSurrogates *surrogates = &shared_by(lookup)->surrogates;
    return surrogates->next > 0 || dk_surrogates_start(surrogates, lookup->db, lookup->table,
                                                       rules->surrogate, members->state, error);
}

typedef struct {
    DkLookup *lookup;
    DkValue **rows;
    size_t count;
} Insertion;

static bool write_rows(void *context, GError **error)
{
    const Insertion *insertion = context;
    const DkLookup *lookup = insertion->lookup;
    return dk_db_write(lookup->db,
                       &(DkShape){DK_INSERT, lookup->table, lookup->new_members->columns},
                       insertion->rows, insertion->count, error);
}

static bool index_rows(DkLookup *lookup, const Insertion *insertion, GError **error)
{
    g_auto(DkArena) arena = {0};
    g_autofree DkValue *selected = g_new(DkValue, lookup->select.count);
    for (DkValue **row = insertion->rows; row < insertion->rows + insertion->count; row++) {
        for (size_t i = 0; i < lookup->select.count; i++) {
            selected[i] = (*row)[lookup->selected.items[i]];
            dk_convert_stored(&lookup->select.columns[i].type, &selected[i], &arena);
        }
        if (!dk_lookup_learn(lookup, selected, error))
            return false;
    }
    dk_index_seal(&lookup->index);
    return true;
}

static bool note_rows(const Insertion *insertion, GError **error)
{
    const DkLookup *lookup = insertion->lookup;
    struct DkNewMembers *shared = shared_by(lookup);
    for (size_t i = 0; i < shared->sharers->len; i++) {
        if (!index_rows(shared->sharers->pdata[i], insertion, error))
            return false;
    }
    for (size_t i = 0; lookup->miss == DK_MISS_INFER && i < insertion->count; i++)
        dk_inferred_add(&shared->inferred, &insertion->rows[i][lookup->rules.surrogate]);
    shared->count += (int64_t)insertion->count;
    lookup->step->has_written |= lookup->db == lookup->step->db;
    return true;
}

static bool insert(Insertion insertion, GError **error)
{
    DkLookup *lookup = insertion.lookup;
    g_autoptr(GError) refusal = NULL;
    if (!dk_step_writes(lookup->step) ||
        dk_db_attempt(lookup->db, write_rows, &insertion, &refusal))
        return note_rows(&insertion, error);
    if (!dk_error_is_about_a_row(refusal))
        return dk_fail_with(error, &refusal);
    g_free(lookup->new_members->refusal);
    lookup->new_members->refusal = g_strdup(refusal->message);
    size_t half = insertion.count / 2;
    return half == 0 ||
           (insert((Insertion){lookup, insertion.rows, half}, error) &&
            insert((Insertion){lookup, insertion.rows + half, insertion.count - half}, error));
}

bool dk_new_members_add(DkLookup *lookup, const DkValue *keys, size_t count, GError **error)
{
    struct DkNewMembers *members = lookup->new_members;
    const DkSchema *columns = &lookup->table->columns;
    if (!members->pattern && !prepare(lookup, error))
        return false;
    g_auto(DkArena) arena = {0};
    g_autofree DkValue **rows = g_new(DkValue *, count);
    for (size_t row = 0; row < count; row++) {
        rows[row] = dk_arena_copy(&arena, members->pattern, columns->count * sizeof(DkValue));
        for (size_t i = 0; i < lookup->key.count; i++)
            rows[row][lookup->selected.items[i]] = keys[row * lookup->key.count + i];
        rows[row][lookup->rules.surrogate] =
            dk_surrogates_next(&shared_by(lookup)->surrogates, &arena);
    }
    return insert((Insertion){lookup, rows, count}, error);
}

void dk_new_members_share(const DkLookup *lookup, DkLookup *reader)
{
    GPtrArray *sharers = shared_by(lookup)->sharers;
    if (!g_ptr_array_find(sharers, reader, NULL))
        g_ptr_array_add(sharers, reader);
}

const char *dk_new_members_refusal(const DkLookup *lookup)
{
    return lookup->new_members->refusal;
}

bool dk_new_members_finish(DkLookup *lookup, GError **error)
{
    struct DkNewMembers *members = lookup->new_members;
    if (members->count > 0) {
        dk_log(DK_LOG_NOTE, "%s: %s %s member%s", lookup->name, dk_count_text(members->count).text,
               lookup->miss == DK_MISS_INFER ? "inferred" : "new", dk_plural(members->count));
    }
    return members->count == 0 || !dk_step_writes(lookup->step) ||
           (dk_surrogates_remember(&members->surrogates, members->state, error) &&
            dk_inferred_remember(&members->inferred, members->state, error) &&
            dk_table_advance_sequences(lookup->db, lookup->table,
                                       &(DkIndexes){&lookup->rules.surrogate, 1}, error) &&
            dk_db_flush(lookup->db, lookup->table, error) &&
            dk_db_flush(lookup->db, members->state->store, error));
}

bool dk_new_members_commit(DkLookup *lookup, GError **error)
{
    return !lookup->new_members->owns_transaction || dk_db_commit(lookup->db, error);
}

void dk_new_members_free(DkLookup *lookup)
{
    g_autofree struct DkNewMembers *members = g_steal_pointer(&lookup->new_members);
    if (!members)
        return;
    if (members->owns_transaction)
        dk_db_rollback(lookup->db);
    dk_state_free(members->state);
    dk_inferred_clear(&members->inferred);
    dk_indexes_clear(&members->columns);
    g_ptr_array_unref(members->sharers);
    g_free(members->pattern);
    g_free(members->refusal);
}
