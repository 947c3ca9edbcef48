#include "steps/tool.h"

#include "base/log.h"
#include "base/text.h"
#include "config/values.h"
#include "engine/transaction.h"
#include "steps/display.h"
#include "steps/scd/audit.h"
#include "steps/scd/layout.h"
#include "steps/scd/reader.h"
#include "steps/scd/unknown.h"

#include <inttypes.h>

enum {
    MENDED_AT_ONCE = 4 * 1024 * 1024 /* bytes */
};

static const DkOptionGroup own_options = {
    "Verifying",
    (const DkOption[]){
        {"table", DK_OPTION_TEXT, "TABLE", "the dimension", .check = dk_check_table,
         .required = true},
        {"key", DK_OPTION_LIST, "COLUMNS", "what identifies a member", .required = true},
        {"facts", DK_OPTION_LIST, "TABLE[=COLUMN]",
         .help = "also find orphan keys there (default column: the surrogate key's name)"},
        {"repair", DK_OPTION_FLAG,
         .help = "mend what has one right answer; with --dry-run, only show how"},
        {"no-unknown", DK_OPTION_FLAG, .help = "the dimension needs no unknown member"},
        {"output", DK_OPTION_PATH, "FILE",
         .help = "write the findings as CSV; - is standard output"},
        {0},
    }};

typedef struct {
    DkStep *step;
    bool repairs;
    int64_t faults;
    int64_t remedies;
    /* Of one attempt: */
    DkDimensionReader reader;
    DkDisplay display;
    GArray *findings; /* not yet shown */
    DkBuffer mended;  /* DkValue *, not yet written */
    DkArena arena;    /* those rows */
} Verifier;

static bool mends(const Verifier *verifier)
{
    return verifier->repairs && dk_step_writes(verifier->step);
}

static bool show_findings(Verifier *verifier, const char *member, GError **error)
{
    for (size_t i = 0; i < verifier->findings->len; i++) {
        const DkFinding *finding = &g_array_index(verifier->findings, DkFinding, i);
        DkValue row[] = {dk_string(member), dk_string(finding->fault), dk_string(finding->detail),
                         dk_string(finding->remedy)};
        verifier->faults++;
        verifier->remedies += finding->remedy != NULL;
        if (!dk_display_row(&verifier->display, row, G_N_ELEMENTS(row), error))
            return false;
    }
    g_array_set_size(verifier->findings, 0);
    return true;
}

static bool write_mended(Verifier *verifier, GError **error)
{
    const DkDimensionReader *reader = &verifier->reader;
    const DkHistoryRules *rules = &reader->rules;
    g_auto(DkIndexes) columns = {0};
    int own[] = {rules->valid_to, rules->current, rules->version};
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++) {
        if (own[i] >= 0)
            dk_indexes_add(&columns, own[i]);
    }
    DkValue **rows = dk_buffer_items(&verifier->mended, DkValue *);
    size_t count = dk_buffer_count(&verifier->mended, DkValue *);
    for (size_t i = 0; rules->version >= 0 && i < count; i++)
        dk_convert_stored(&reader->table->columns.columns[rules->version].type,
                          rows[i] + rules->version, &verifier->arena);
    bool done =
        count == 0 || dk_db_write(verifier->step->db, &(DkShape){DK_UPDATE, reader->table, columns},
                                  rows, count, error);
    verifier->mended.length = 0;
    dk_arena_reset(&verifier->arena);
    return done;
}

static bool check_member(void *context, DkVersion *versions, size_t count,
                         DkArena *arena G_GNUC_UNUSED, GError **error)
{
    Verifier *verifier = context;
    const DkDimensionReader *reader = &verifier->reader;
    dk_audit_member(&reader->rules, versions, count, verifier->findings);
    if (verifier->findings->len == 0)
        return true;
    for (size_t i = 0; i < count; i++) {
        verifier->step->counts[DK_COUNT_UPDATED] += verifier->repairs && versions[i].touched;
        if (mends(verifier) && versions[i].touched)
            *dk_buffer_push(&verifier->mended, DkValue *) =
                dk_row_copy(versions[i].row, reader->rules.width, &verifier->arena);
    }
    g_autofree char *member = dk_reader_name(reader, versions->row);
    return show_findings(verifier, member, error) &&
           (verifier->arena.size - verifier->arena.left < MENDED_AT_ONCE ||
            write_mended(verifier, error));
}

/* A fault of surrogate keys in one table. */
typedef struct {
    Verifier *verifier;
    const char *fault;
    const char *table;
    const char *column;
} KeyFault;

static bool report_key(void *context, DkValue *row, size_t width G_GNUC_UNUSED, GError **error)
{
    const KeyFault *found = context;
    g_autofree char *value = dk_value_to_string(&row[0]);
    g_autofree char *count = dk_value_to_string(&row[1]);
    g_autofree char *key = g_strdup_printf("%s=%s", found->column, value ? value : "NULL");
    dk_findings_add(found->verifier->findings, found->fault,
                    g_strdup_printf("it is on %s row%s of %s", count,
                                    dk_plural(dk_read_integer(count)), found->table),
                    NULL);
    return show_findings(found->verifier, key, error);
}

/* `sql` gives surrogate keys, each with a number of rows. */
static bool report_keys(const char *sql, KeyFault fault, GError **error)
{
    return dk_db_query(fault.verifier->step->db,
                       &(DkQuery){sql, .on_row = report_key, .context = &fault}, error);
}

static bool check_facts(Verifier *verifier, const char *item, const DkColumn *surrogate,
                        GError **error)
{
    const char *name;
    g_autofree char *label = dk_pair_split(item, &name);
    g_autoptr(DkTable) facts = dk_table_require(verifier->step->db, label, error);
    int index = facts ? dk_schema_require(&facts->columns, name ? name : surrogate->name, "facts",
                                          label, error)
                      : -1;
    if (index < 0)
        return false;
    const DkColumn *column = &facts->columns.columns[index];
    g_autofree char *sql =
        g_strdup_printf("SELECT f.%s, COUNT(*) FROM %s f LEFT JOIN %s d ON d.%s = f.%s WHERE d.%s "
                        "IS NULL AND f.%s IS NOT NULL GROUP BY f.%s ORDER BY 1",
                        column->sql, facts->sql, verifier->reader.table->sql, surrogate->sql,
                        column->sql, surrogate->sql, column->sql, column->sql);
    return report_keys(sql, (KeyFault){verifier, "orphan key", label, column->name}, error);
}

static bool lacks_unknown(const Verifier *verifier)
{
    return verifier->reader.rules.surrogate >= 0 && !verifier->reader.has_unknown &&
           !dk_option_given(verifier->step->options, "no-unknown");
}

static bool check_surrogates(Verifier *verifier, GError **error)
{
    const DkTable *table = verifier->reader.table;
    const char *const *facts = dk_option_list(verifier->step->options, "facts");
    if (verifier->reader.rules.surrogate < 0)
        return !facts ||
               dk_fail(error, "--facts needs the surrogate key of %s; name it with --surrogate-key",
                       table->label);
    const DkColumn *surrogate = &table->columns.columns[verifier->reader.rules.surrogate];
    g_autofree char *sql =
        g_strdup_printf("SELECT %s, COUNT(*) FROM %s GROUP BY %s HAVING COUNT(*) > 1 ORDER BY 1",
                        surrogate->sql, table->sql, surrogate->sql);
    if (!report_keys(sql,
                     (KeyFault){verifier, "duplicate surrogate key", table->label, surrogate->name},
                     error))
        return false;
    g_autofree char *unknown =
        g_strdup_printf("%s=%" PRId64, surrogate->name, verifier->reader.rules.unknown_key);
    if (lacks_unknown(verifier))
        dk_findings_add(verifier->findings, "missing unknown member",
                        g_strdup("facts without a member have no row to point to"),
                        g_strdup("add it"));
    if (!show_findings(verifier, unknown, error))
        return false;
    for (; facts && *facts; facts++) {
        if (!check_facts(verifier, *facts, surrogate, error))
            return false;
    }
    return true;
}

static bool add_unknown(const Verifier *verifier, GError **error)
{
    DkTarget target = {verifier->step, .table = verifier->reader.table};
    verifier->step->counts[DK_COUNT_INSERTED]++;
    return dk_unknown_member_ensure(&(DkDimension){&target, .rules = verifier->reader.rules},
                                    error);
}

static bool check_table(Verifier *verifier, GError **error)
{
    DkStep *step = verifier->step;
    DkDimensionReader *reader = &verifier->reader;
    bool writes = mends(verifier);
    g_autoptr(DkTable) lock = writes ? dk_table_lock(step->db, step->table_name, error) : NULL;
    DkTable *table = writes && !lock ? NULL : dk_table_require(step->db, step->table_name, error);
    if (!table || !dk_reader_open(reader, step, table, dk_option_list(step->options, "key"), error))
        return false;
    if (step->run->mode == DK_RUN_CHECK)
        return true;
    if (!dk_reader_read(reader, step, NULL, false, error) ||
        !dk_reader_walk(reader, check_member, verifier, error) || !write_mended(verifier, error) ||
        !check_surrogates(verifier, error))
        return false;
    step->counts[DK_COUNT_READ] = reader->row_count;
    return ((verifier->faults == 0 && !dk_option_given(step->options, "output")) ||
            dk_display_finish(&verifier->display, error)) &&
           (!writes || !lacks_unknown(verifier) || add_unknown(verifier, error));
}

/* It runs again after a conflict with another writer. */
static bool verify(void *context, GError **error)
{
    Verifier *verifier = context;
    g_autoptr(GArray) findings = dk_findings_new();
    *verifier = (Verifier){verifier->step, verifier->repairs, .display.step = verifier->step,
                           .findings = findings};
    dk_schema_add_names(&verifier->display.columns,
                        (const char *const[]){"key", "fault", "detail", "repair", NULL});
    bool done = check_table(verifier, error);
    dk_reader_clear(&verifier->reader);
    dk_display_clear(&verifier->display);
    dk_buffer_clear(&verifier->mended);
    dk_arena_clear(&verifier->arena);
    return done;
}

static bool conclude(const Verifier *verifier, GError **error)
{
    const DkStep *step = verifier->step;
    bool has_mended = mends(verifier);
    int64_t left = verifier->faults - (has_mended ? verifier->remedies : 0);
    if (has_mended && verifier->remedies > 0)
        dk_log(DK_LOG_NOTE, "%s: mended %s fault%s", step->table_name,
               dk_count_text(verifier->remedies).text, dk_plural(verifier->remedies));
    else if (left == 0 && step->run->mode != DK_RUN_CHECK)
        dk_log(DK_LOG_NOTE, "%s: no faults", step->table_name);
    if (left == 0)
        return true;
    dk_fail(error, "%s has %s fault%s", step->table_name, dk_count_text(left).text,
            dk_plural(left));
    if (has_mended || verifier->remedies == 0)
        dk_error_append(error, " with no one right answer");
    else
        dk_error_append(error, "; --repair mends %s", dk_count_text(verifier->remedies).text);
    return false;
}

static bool run(DkStep *step, GError **error)
{
    Verifier verifier = {step, .repairs = dk_option_given(step->options, "repair")};
    g_autoptr(GError) failure = NULL;
    step->db = dk_step_connect(step, "target",
                               step->run->job ? DK_ACCESS_CREATE : DK_ACCESS_EXISTING, &failure);
    if (step->db && (verifier.repairs ? dk_transaction_run(step, verify, &verifier, &failure)
                                      : verify(&verifier, &failure)))
        conclude(&verifier, &failure);
    if (step->db && step->run->job && !verifier.repairs && dk_step_writes(step))
        dk_transaction_record(step, failure);
    return !failure || dk_fail_with(error, &failure);
}

const DkTool dk_verify_tool = {
    .name = "verify",
    .summary = "check a dimension's history, and mend it",
    .example = "--table dim_customer --key customer_id --facts fact_sales",
    .groups =
        (const DkOptionGroup *const[]){&own_options, &dk_target_options, &dk_layout_options, NULL},
    .run = run,
};
