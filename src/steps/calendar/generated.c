#include "steps/calendar/generated.h"

#include "base/log.h"
#include "base/text.h"
#include "steps/calendar/workdays.h"
#include "steps/loader.h"

enum {
    USUAL_TEXT_LENGTH = 64
};

const DkOptionGroup dk_generated_options = {
    "Columns",
    (const DkOption[]){
        {"columns", DK_OPTION_LIST, "COLUMNS",
         .help = "the columns or groups of columns to fill, in order; or all"},
        {"ignore", DK_OPTION_LIST, "COLUMNS", .help = "columns or groups to leave out"},
        {"rename", DK_OPTION_PAIRS, "OLD=NEW", .help = "other names for columns"},
        {"missing-columns", DK_OPTION_TEXT, "stop|keep",
         "for a column that the last run filled and this one leaves out", .fallback = "stop"},
        {"unknown-row", DK_OPTION_FLAG, .help = "add a row for facts that have no such key"},
        {0},
    }};

static bool is_called(const char *word, const char *name)
{
    return g_ascii_strcasecmp(word, name) == 0;
}

static bool is_meant(const char *word, const DkOffer *offer)
{
    return is_called(word, offer->name) || is_called(word, offer->group) || is_called(word, "all");
}

static bool check_word(const DkOptions *options, const char *option, const char *word,
                       const DkOffer *offers, GError **error)
{
    bool takes_groups = !g_str_equal(option, "rename");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const DkOffer *offer = offers; offer->name; offer++) {
        if (takes_groups ? is_meant(word, offer) : is_called(word, offer->name))
            return true;
        g_ptr_array_add(names, (char *)offer->name);
    }
    const char *nearest = dk_text_nearest(word, (const char **)names->pdata, names->len);
    if (nearest) {
        return dk_options_refuse(options, option, error,
                                 "--%s: there is no column \"%s\"; did you mean \"%s\"?", option,
                                 word, nearest);
    }
    return dk_options_refuse(
        options, option, error,
        "--%s: there is no column \"%s\"; dimkit export --format columns lists them", option, word);
}

bool dk_offers_check(const DkOptions *options, const DkOffer *offers, GError **error)
{
    static const char *const lists[] = {"columns", "ignore", "rename"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (const char *const *item = dk_option_list(options, lists[i]); item && *item; item++) {
            const char *new_name;
            g_autofree char *word = dk_pair_split(*item, &new_name);
            if (new_name && !g_str_equal(lists[i], "rename"))
                return dk_options_refuse(options, lists[i], error, "\"%s\" belongs in --rename",
                                         *item);
            if (new_name && !new_name[strspn(new_name, " ")])
                return dk_options_refuse(options, "rename", error,
                                         "--rename: \"%s\" gives no new name", *item);
            if (!check_word(options, lists[i], word, offers, error))
                return false;
        }
    }
    return !dk_names_contain(dk_option_list(options, "ignore"), offers->name) ||
           dk_options_refuse(options, "ignore", error, "--ignore: %s is the key", offers->name);
}

bool dk_offer_is_ignored(const DkOptions *options, const DkOffer *offer)
{
    for (const char *const *word = dk_option_list(options, "ignore"); word && *word; word++) {
        if (is_meant(*word, offer))
            return true;
    }
    return false;
}

static void choose(const DkOptions *options, const DkOffer *offers, int index, DkIndexes *chosen)
{
    if (!dk_indexes_contain(chosen, index) && !dk_offer_is_ignored(options, &offers[index]))
        dk_indexes_add(chosen, index);
}

void dk_offers_choose(const DkOptions *options, const DkOffer *offers, DkIndexes *chosen)
{
    const char *const *words = dk_option_list(options, "columns");
    dk_indexes_add(chosen, 0);
    for (const char *const *word = words; word && *word; word++) {
        for (int i = 0; offers[i].name; i++) {
            if (is_meant(*word, &offers[i]))
                choose(options, offers, i, chosen);
        }
    }
    for (int i = 0; offers[i].name; i++) {
        if (g_str_equal(offers[i].group, DK_RELATIVE_GROUP) ? dk_option_given(options, "relative")
                                                            : !words)
            choose(options, offers, i, chosen);
    }
}

char *dk_offer_name(const DkOptions *options, const char *name)
{
    for (const char *const *pair = dk_option_list(options, "rename"); pair && *pair; pair++) {
        const char *new_name;
        g_autofree char *old_name = dk_pair_split(*pair, &new_name);
        if (is_called(old_name, name))
            return g_strstrip(g_strdup(new_name));
    }
    return g_strdup(name);
}

const DkOffer *dk_offer_find(const DkOptions *options, const DkOffer *offers, const char *column)
{
    const DkOffer *found = NULL;
    for (const DkOffer *offer = offers; offer->name; offer++) {
        g_autofree char *name = dk_offer_name(options, offer->name);
        /* A renamed column may have taken the name of one that is not chosen. */
        if (dk_names_contain((const char *const[]){name, NULL}, column) &&
            (!found || !g_str_equal(name, offer->name)))
            found = offer;
    }
    return found;
}

static bool is_holiday_name(const DkOffer *offer)
{
    return g_str_equal(offer->name, "holiday_name");
}

DkValue dk_offer_unknown(const DkOffer *offer)
{
    return offer->kind == DK_TEXT && !is_holiday_name(offer) ? dk_string("Unknown") : dk_null();
}

static DkType type_of(const DkOffer *offer)
{
    if (offer->kind == DK_TEXT)
        return (DkType){DK_TEXT, .length = is_holiday_name(offer) ? DK_LONGEST_HOLIDAY_NAME
                                                                  : USUAL_TEXT_LENGTH};
    return offer->kind == DK_INTEGER ? dk_type_integer(32) : (DkType){.kind = offer->kind};
}

static bool is_asked_for(const DkOptions *options, const DkOffer *offer, const char *name)
{
    return dk_names_contain(dk_option_list(options, "columns"), offer->name) ||
           !g_str_equal(name, offer->name);
}

typedef struct {
    DkTarget *target;
    DkClaim claims;
    GStrv filled;  /* by the last run, or NULL before the first */
    GString *kept; /* the columns that have the user's values */
    int added;
} Fitting;

static bool fit_present(Fitting *fitting, const DkOffer *offer, const DkColumn *column,
                        bool is_asked, bool *fills, GError **error)
{
    const DkTarget *target = fitting->target;
    *fills = is_asked || dk_names_contain((const char *const *)fitting->filled, column->name);
    if (*fills || column->generated)
        return true;
    int64_t values = 0;
    g_autofree char *where = g_strdup_printf("%s IS NOT NULL", column->sql);
    if (!fitting->claims(target->step->options, offer->group, !fitting->filled) &&
        !dk_table_count(target->step->db, target->table, where, &values, error))
        return false;
    *fills = values == 0;
    if (!*fills)
        g_string_append_printf(fitting->kept, "%s%s", fitting->kept->len ? ", " : "", column->name);
    return true;
}

static bool fit_column(Fitting *fitting, const DkOffer *offer, bool is_key, bool *fills,
                       GError **error)
{
    DkTarget *target = fitting->target;
    DkTable *table = target->table;
    const DkStep *step = target->step;
    g_autofree char *name = dk_offer_name(step->options, offer->name);
    int index = dk_schema_find(&table->columns, name);
    bool is_asked = is_key || is_asked_for(step->options, offer, name);
    if (index >= 0)
        return fit_present(fitting, offer, &table->columns.columns[index], is_asked, fills, error);
    if (is_key) {
        return dk_fail(error,
                       "%s has no column %s, so it is not a %s dimension that dimkit can fill; "
                       "choose another --table, or name its key with --rename %s=COLUMN",
                       table->label, name, step->tool, offer->name);
    }
    *fills = dk_state_get(target->state, "created", NULL) != NULL;
    if (!*fills)
        return !is_asked || dk_target_column(target, name, "columns", error) >= 0;
    fitting->added++;
    DkType type = type_of(offer);
    g_autofree char *new_name = dk_name_normalize(name);
    return dk_table_add_column(step->db, table, new_name, &type, !dk_step_writes(step), error) ||
           dk_fail_within(error, "cannot add \"%s\" to %s: ", name, table->label);
}

/* Before any column is added, since on some databases that cannot be undone. */
static bool check_none_left_out(const Fitting *fitting, const DkOffer *offers,
                                const DkIndexes *chosen, GError **error)
{
    const DkTable *table = fitting->target->table;
    const DkOptions *options = fitting->target->step->options;
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    for (size_t i = 0; i < chosen->count; i++)
        g_ptr_array_add(names, dk_offer_name(options, offers[chosen->items[i]].name));
    for (char **name = fitting->filled; name && *name; name++) {
        if (dk_option_is(options, "missing-columns", "stop") &&
            dk_schema_find(&table->columns, *name) >= 0 &&
            !dk_names_contain((const char *const *)names->pdata, *name)) {
            return dk_fail(error,
                           "the last run filled \"%s\" of %s, and this one would let it go stale; "
                           "give the same --columns, --rename and --relative, drop the column, or "
                           "use --missing-columns keep",
                           *name, table->label);
        }
    }
    return true;
}

bool dk_generated_fit(DkTarget *target, const DkOffer *offers, DkIndexes *chosen, DkClaim claims,
                      GError **error)
{
    if (!target->table->exists)
        return true;
    const char *remembered = dk_state_get(target->state, "columns", NULL);
    g_auto(GStrv) filled = remembered ? g_strsplit(remembered, "\n", -1) : NULL;
    g_autoptr(GString) kept = g_string_new(NULL);
    Fitting fitting = {target, claims, filled, kept, 0};
    if (!check_none_left_out(&fitting, offers, chosen, error))
        return false;
    size_t count = 0;
    for (size_t i = 0; i < chosen->count; i++) {
        bool fills = false;
        if (!fit_column(&fitting, &offers[chosen->items[i]], i == 0, &fills, error))
            return false;
        if (fills)
            chosen->items[count++] = chosen->items[i];
    }
    chosen->count = count;
    if (fitting.added > 0 && target->step->run->mode != DK_RUN_CHECK)
        dk_log(DK_LOG_NOTE, "%s: adding %d column%s", target->table->label, fitting.added,
               dk_plural(fitting.added));
    if (kept->len > 0) {
        dk_log(DK_LOG_WARNING,
               "%s: leaving your own values in %s; name a column in --columns to have it filled, "
               "or in --ignore to keep it without this warning",
               target->table->label, kept->str);
    }
    return true;
}

bool dk_generated_bind(DkTarget *target, const DkOffer *offers, const DkIndexes *chosen,
                       DkSource *source, const DkOptions *no_options, GError **error)
{
    for (size_t i = 0; i < chosen->count; i++) {
        const DkOffer *offer = &offers[chosen->items[i]];
        g_autofree char *name = dk_offer_name(target->step->options, offer->name);
        dk_schema_add(&source->schema, name, type_of(offer));
    }
    const char *const key[] = {source->schema.columns[0].name, NULL};
    return dk_target_set_source(target, no_options, source, error) &&
           dk_target_set_key(target, key, error) && dk_loader_bind(target, error);
}

void dk_generated_record(DkStep *step, const char *label)
{
    g_auto(GStrv) known = g_strsplit(step->table_name ? step->table_name : "", ",", -1);
    if (g_strv_contains((const char *const *)known, label))
        return; /* from an attempt that met a conflict */
    g_autofree char *before = step->table_name;
    step->table_name = before ? g_strconcat(before, ",", label, NULL) : g_strdup(label);
}
