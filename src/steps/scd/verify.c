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
    DkDimensionReader reader;
    DkDisplay display;
    GArray *findings; /* not yet shown */
    DkBuffer mended;  /* DkValue * */
    int64_t faults;
    int64_t remedies;
} Verifier;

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

static bool check_members(Verifier *verifier, GError **error)
{
    const DkDimensionReader *reader = &verifier->reader;
    DkValue **rows = dk_buffer_items(&reader->rows, DkValue *);
    g_auto(DkBuffer) scratch = {0};
    for (size_t left = dk_buffer_count(&reader->rows, DkValue *), count; left > 0;
         rows += count, left -= count) {
        count = dk_reader_member_size(reader, rows, left);
        DkVersion *versions = (void *)dk_buffer_reserve(&scratch, count * sizeof *versions);
        for (size_t i = 0; i < count; i++)
            versions[i] = (DkVersion){.row = rows[i]};
        dk_audit_member(&reader->rules, versions, count, verifier->findings);
        if (verifier->findings->len == 0)
            continue;
        for (size_t i = 0; i < count; i++) {
            if (versions[i].touched)
                *dk_buffer_push(&verifier->mended, DkValue *) = rows[i];
            verifier->step->counts[DK_COUNT_UPDATED] += verifier->repairs && versions[i].touched;
        }
        g_autofree char *member = dk_reader_name(reader, *rows);
        if (!show_findings(verifier, member, error))
            return false;
    }
    return true;
}

/* `sql` gives surrogate keys, each with a number of rows. */
static bool report_keys(Verifier *verifier, const char *sql, const char *column, const char *fault,
                        const char *where, GError **error)
{
    g_autoptr(GPtrArray) rows = dk_db_rows(verifier->step->db, sql, error);
    for (size_t i = 0; rows && i < rows->len; i++) {
        char **row = dk_rows_at(rows, i);
        g_autofree char *key = g_strdup_printf("%s=%s", column, *row[0] ? row[0] : "NULL");
        dk_findings_add(verifier->findings, fault,
                        g_strdup_printf("it is on %s row%s of %s", row[1],
                                        dk_plural(dk_read_integer(row[1])), where),
                        NULL);
        if (!show_findings(verifier, key, error))
            return false;
    }
    return rows != NULL;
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
    return report_keys(verifier, sql, column->name, "orphan key", label, error);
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
    if (!report_keys(verifier, sql, surrogate->name, "duplicate surrogate key", table->label,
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

static bool mend(Verifier *verifier, GError **error)
{
    DkStep *step = verifier->step;
    DkDimensionReader *reader = &verifier->reader;
    const DkHistoryRules *rules = &reader->rules;
    g_auto(DkIndexes) columns = {0};
    int own[] = {rules->valid_to, rules->current, rules->version};
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++) {
        if (own[i] >= 0)
            dk_indexes_add(&columns, own[i]);
    }
    size_t count = dk_buffer_count(&verifier->mended, DkValue *);
    for (size_t i = 0; rules->version >= 0 && i < count; i++)
        dk_convert_stored(&reader->table->columns.columns[rules->version].type,
                          dk_buffer_items(&verifier->mended, DkValue *)[i] + rules->version,
                          &reader->arena);
    if (count > 0 && !dk_db_write(step->db, &(DkShape){DK_UPDATE, reader->table, columns},
                                  dk_buffer_items(&verifier->mended, DkValue *), count, error))
        return false;
    step->counts[DK_COUNT_INSERTED] += lacks_unknown(verifier);
    DkTarget target = {step, .table = reader->table};
    return !lacks_unknown(verifier) ||
           dk_unknown_member_ensure(&(DkDimension){&target, .rules = *rules}, error);
}

static bool verify(void *context, GError **error)
{
    static const char *const headings[] = {"key", "fault", "detail", "repair"};
    Verifier *verifier = context;
    DkStep *step = verifier->step;
    bool writes = verifier->repairs && dk_step_writes(step);
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        dk_schema_add(&verifier->display.columns, headings[i], (DkType){0});
    g_autoptr(DkTable) lock = writes ? dk_table_lock(step->db, step->table_name, error) : NULL;
    DkTable *table = writes && !lock ? NULL : dk_table_require(step->db, step->table_name, error);
    if (!table || !dk_reader_open(&verifier->reader, step, table,
                                  dk_option_list(step->options, "key"), error))
        return false;
    if (step->run->mode == DK_RUN_CHECK)
        return true;
    if (!dk_reader_read(&verifier->reader, step->db, NULL, false, error) ||
        !check_members(verifier, error) || !check_surrogates(verifier, error))
        return false;
    step->counts[DK_COUNT_READ] = (int64_t)dk_buffer_count(&verifier->reader.rows, DkValue *);
    return ((verifier->faults == 0 && !dk_option_given(step->options, "output")) ||
            dk_display_finish(&verifier->display, error)) &&
           (!writes || mend(verifier, error));
}

static bool conclude(const Verifier *verifier, GError **error)
{
    const DkStep *step = verifier->step;
    bool has_mended = verifier->repairs && dk_step_writes(step);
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
    g_autoptr(GArray) findings = dk_findings_new();
    Verifier verifier = {step, dk_option_given(step->options, "repair"), .display.step = step,
                         .findings = findings};
    g_autoptr(GError) failure = NULL;
    step->db = dk_step_connect(step, "target",
                               step->run->job ? DK_ACCESS_CREATE : DK_ACCESS_EXISTING, &failure);
    if (step->db && (verifier.repairs ? dk_transaction_run(step, verify, &verifier, &failure)
                                      : verify(&verifier, &failure)))
        conclude(&verifier, &failure);
    if (step->db && step->run->job && !verifier.repairs && dk_step_writes(step))
        dk_transaction_record(step, failure);
    dk_reader_clear(&verifier.reader);
    dk_display_clear(&verifier.display);
    dk_buffer_clear(&verifier.mended);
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
