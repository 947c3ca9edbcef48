#include "engine/origin.h"

#include "base/http.h"
#include "base/log.h"
#include "db/script.h"
#include "db/table.h"
#include "engine/sources/arrivals.h"
#include "engine/sources/files.h"
#include "engine/sources/remote.h"
#include "row/store.h"

const DkOriginOptions dk_source_origin = {"source", "source-table", "query"};

static bool check_remote(const DkOptions *options, const DkOriginOptions *names, GError **error)
{
    if (dk_origin_is_database(options, names))
        return dk_options_refuse(options, names->place, error,
                                 "--%s and --%s are for databases; an HTTP source takes "
                                 "--resource, and an LDAP source --ldap-filter and --attributes",
                                 names->table, names->query);
    return !dk_option_given(options, "offset-parameter") ||
           !(dk_option_given(options, "page-parameter") || dk_option_given(options, "next-page")) ||
           dk_options_refuse(
               options, "offset-parameter", error,
               "--offset-parameter goes with neither --page-parameter nor --next-page");
}

bool dk_origin_check(const DkOptions *options, const DkConfiguration *configuration,
                     const DkOriginOptions *names, GError **error)
{
    const char *place = dk_option_text(options, names->place);
    int selections =
        dk_option_given(options, names->table) + dk_option_given(options, names->query);
    if (names == &dk_source_origin && !dk_arrivals_check(options, configuration, error))
        return false;
    if (dk_reference_is_remote(configuration, place))
        return check_remote(options, names, error);
    if (selections > 0 && names == &dk_source_origin &&
        (dk_option_given(options, "normalize") || dk_option_given(options, "file-column")))
        return dk_options_refuse(options, names->place, error,
                                 "--normalize and --file-column are not for a database source");
    if (selections > 1) {
        return dk_options_refuse(options, names->query, error, "give either --%s or --%s",
                                 names->table, names->query);
    }
    if (selections == 0 && !dk_reference_is_connection(configuration, place))
        return true;
    g_autofree char *path = dk_path_resolve(options->folder, place);
    if (!dk_reference_is_connection(configuration, place) &&
        g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        return dk_options_refuse(options, names->place, error,
                                 "--%s and --%s need a connection, and %s is a file; a SQLite "
                                 "database is written sqlite:PATH",
                                 names->table, names->query, place);
    }
    if (!dk_reference_check(configuration, place, error))
        return dk_options_locate(options, names->place, error);
    return selections == 1 || dk_options_refuse(options, names->place, error,
                                                "--%s is a connection, so it needs --%s or --%s",
                                                names->place, names->table, names->query);
}

bool dk_origin_is_database(const DkOptions *options, const DkOriginOptions *names)
{
    return dk_option_given(options, names->table) || dk_option_given(options, names->query);
}

bool dk_origin_check_reads(const char *sql, const char *option, GError **error)
{
    return !dk_statement_starts_with(
               sql,
               "insert update delete merge replace truncate create alter drop commit rollback") ||
           dk_fail(error, "--%s must only read; changes belong in an sql step", option);
}

bool dk_origin_query(DkStep *step, const DkOptions *options, const DkOriginOptions *names,
                     DkOriginQuery *query, GError **error)
{
    DkDb *db = query->db =
        dk_step_reach(step, dk_option_text(options, names->place), DK_ACCESS_EXISTING, error);
    if (!db)
        return false;
    const char *place = dk_option_text(options, names->place);
    const char *label = dk_option_text(options, names->table);
    query->name = g_strdup_printf("%s %s", dk_url_is_connection(place) ? db->label : place,
                                  label ? label : "query");
    if (label) {
        const DkTable *table = query->table = dk_table_require(db, label, error);
        query->select = table ? g_strdup_printf("SELECT * FROM %s", table->sql) : NULL;
        return table != NULL;
    }
    g_autoptr(GArray) statements =
        dk_script_split(db->dialect, dk_option_text(options, names->query));
    if (statements->len != 1)
        return dk_fail(error, "--%s must be one statement, not %u", names->query, statements->len);
    query->select = g_strdup(g_array_index(statements, DkStatement, 0).sql);
    return dk_origin_check_reads(query->select, names->query, error);
}

void dk_origin_query_clear(DkOriginQuery *query)
{
    g_clear_pointer(&query->table, dk_table_free);
    g_clear_pointer(&query->select, g_free);
    g_clear_pointer(&query->name, g_free);
}

typedef struct {
    DkSource *store;
    int64_t rows;
    DkBuffer seen; /* uint32_t for each column: a bit for each kind of value */
} Drain;

static bool keep_row(void *context, DkValue *row, size_t width, GError **error)
{
    Drain *drain = context;
    if (drain->rows == 0)
        memset(dk_buffer_extend(&drain->seen, width * sizeof(uint32_t)), 0,
               width * sizeof(uint32_t));
    DkRowOrigin origin = {.line = ++drain->rows, .field_count = (uint32_t)width};
    for (size_t i = 0; i < width; i++) {
        dk_buffer_items(&drain->seen, uint32_t)[i] |= 1U << row[i].kind;
        if (!dk_value_is_valid(&row[i]))
            origin.flaw = DK_FLAW_ENCODING;
    }
    if (drain->rows % 4096 == 0)
        dk_progress("reading", drain->rows, 0);
    return dk_store_add(drain->store, row, &origin, error);
}

/* For a column that has no type but its values', as a SQLite expression. */
static DkKind kind_for(uint32_t seen)
{
    seen &= ~(1U << DK_NULL);
    if (seen & 1U << DK_BINARY)
        return DK_BINARY;
    if (seen == 0 || seen & 1U << DK_TEXT)
        return DK_TEXT;
    return seen == 1U << DK_INTEGER ? DK_INTEGER : DK_DECIMAL;
}

/* A table is scanned, which every driver does in bounded memory. */
static bool read_rows(const DkOriginQuery *query, const char *where, Drain *drain, GError **error)
{
    DkSchema *columns = &drain->store->schema;
    if (query->table) {
        for (size_t i = 0; i < query->table->columns.count; i++) {
            DkType *type = &dk_schema_add_copy(columns, &query->table->columns.columns[i])->type;
            *type = type->kind == DK_ANY ? (DkType){0} : *type;
        }
        return dk_db_scan(
            query->db,
            &(DkScan){query->table, columns, where, .on_row = keep_row, .context = drain}, error);
    }
    g_autofree char *sql = where ? dk_sql_section(query->db->dialect, "narrow", "select",
                                                  query->select, "where", where, NULL)
                                 : g_strdup(query->select);
    DkDb *db = query->db;
    /* Whatever a query does besides returning rows is undone. */
    bool is_nested = db->driver->in_transaction(db);
    if (is_nested ? !dk_db_run(db, error, "savepoint", NULL) : !dk_db_begin_reading(db, error))
        return false;
    bool done = dk_db_query(
        db, &(DkQuery){sql, .columns = columns, .on_row = keep_row, .context = drain}, error);
    if (is_nested)
        return done && dk_db_run(db, error, "undo", NULL);
    dk_db_rollback(db);
    return done;
}

DkSource *dk_origin_drain(const DkStep *step, const DkOriginQuery *query, const char *where,
                          GError **error)
{
    g_autoptr(DkSource) store = dk_store_new(query->name, dk_run_store_memory(step->run));
    store->from_database = true;
    if (step->run->mode == DK_RUN_CHECK)
        where = "1 = 0";
    Drain drain = {.store = store};
    bool done =
        read_rows(query, where, &drain, error) || dk_fail_within(error, "%s: ", query->name);
    for (size_t i = 0; done && i < store->schema.count; i++) {
        DkType *type = &store->schema.columns[i].type;
        if (type->kind == DK_NULL)
            type->kind = kind_for(drain.rows ? dk_buffer_items(&drain.seen, uint32_t)[i] : 0);
    }
    dk_buffer_clear(&drain.seen);
    return done ? g_steal_pointer(&store) : NULL;
}

char *dk_origin_identity(const DkStep *step, const DkOptions *options, const DkOriginOptions *names)
{
    static const char *const narrowing[] = {"member", "sheet", "range", "json-path", "ldap-filter"};
    const char *place = dk_option_text(options, names->place);
    g_autofree char *whole = NULL;
    if (dk_reference_is_remote(step->run->configuration, place)) {
        g_auto(DkRemote) remote = dk_remote_of(step, options, place);
        g_autofree char *label = dk_http_label(remote.url);
        g_autofree char *digest = g_compute_checksum_for_string(
            G_CHECKSUM_SHA256, remote.url + strcspn(remote.url, "?"), -1);
        whole = g_strdup_printf("%s %.12s", label, digest);
    } else {
        g_autofree char *path = dk_path_resolve(options->folder, place);
        whole = g_str_equal(path, "-") ? g_strdup("stdin") : g_canonicalize_filename(path, NULL);
    }
    GString *identity = g_string_new(whole);
    for (size_t i = 0; i < G_N_ELEMENTS(narrowing); i++) {
        if (dk_option_given(options, narrowing[i]))
            g_string_append_printf(identity, " %s", dk_option_text(options, narrowing[i]));
    }
    return g_string_free(identity, FALSE);
}

static DkSource *open_place(DkStep *step, const DkOptions *options, const char *place,
                            GError **error)
{
    if (!dk_reference_is_remote(step->run->configuration, place)) {
        g_autofree char *path = dk_path_resolve(options->folder, place);
        return dk_files_open(step, options, path, error);
    }
    g_auto(DkRemote) remote = dk_remote_of(step, options, place);
    return g_ascii_tolower(*remote.url) == 'h' ? dk_http_source_open(&remote, error)
                                               : dk_ldap_source_open(&remote, error);
}

static DkSource *open_other(DkStep *step, const DkOptions *options, const DkOriginOptions *names,
                            GError **error)
{
    bool is_own = names == &dk_source_origin && options == step->options;
    g_autoptr(DkSource) source =
        is_own && step->arrival
            ? dk_arrival_open(step, error)
            : open_place(step, options, dk_option_text(options, names->place), error);
    if (!source || source->schema.count > 0)
        return g_steal_pointer(&source);
    dk_fail_as(error, is_own ? DK_ERROR_NO_ROWS : DK_ERROR_FAILED,
               "%s has no rows, and so no columns; if it may be empty, name them with --columns",
               source->name);
    return NULL;
}

DkSource *dk_origin_open(DkStep *step, const DkOptions *options, const DkOriginOptions *names,
                         GError **error)
{
    if (!dk_origin_is_database(options, names))
        return open_other(step, options, names, error);
    g_auto(DkOriginQuery) query = {0};
    return dk_origin_query(step, options, names, &query, error)
               ? dk_origin_drain(step, &query, NULL, error)
               : NULL;
}
