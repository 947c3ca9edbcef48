#include "db/odbc/odbc.h"

enum {
    LOGIN_SECONDS = 20,
    BATCH_ROWS = 16384,
};

static bool check(DkOdbc *odbc, SQLRETURN status, GError **error)
{
    return SQL_SUCCEEDED(status) || dk_odbc_fail(odbc, SQL_HANDLE_DBC, odbc->handle, error);
}

static SQLRETURN set_attribute(const DkOdbc *odbc, SQLINTEGER attribute, size_t value)
{
    return SQLSetConnectAttr(odbc->handle, attribute, GSIZE_TO_POINTER(value), 0);
}

static bool set_manual(DkOdbc *odbc, bool is_manual, GError **error)
{
    odbc->is_manual = is_manual;
    return check(odbc,
                 set_attribute(odbc, SQL_ATTR_AUTOCOMMIT,
                               is_manual ? SQL_AUTOCOMMIT_OFF : SQL_AUTOCOMMIT_ON),
                 error);
}

/* With autocommit off, what follows DDL that commits by itself is in a transaction again. */
static bool before_transaction(DkDb *db, GError **error)
{
    DkOdbc *odbc = (DkOdbc *)db;
    return odbc->vendor->begins_in_sql || set_manual(odbc, true, error);
}

static bool end_transaction(DkDb *db, bool commits, GError **error)
{
    DkOdbc *odbc = (DkOdbc *)db;
    if (!odbc->is_manual)
        return dk_odbc_query(db, &(DkQuery){.sql = commits ? "COMMIT" : "ROLLBACK"}, error);
    /* Turning autocommit on commits, so after a failed rollback the connection is given up. */
    if (!check(odbc, SQLEndTran(SQL_HANDLE_DBC, odbc->handle, commits ? SQL_COMMIT : SQL_ROLLBACK),
               error)) {
        odbc->is_broken |= !commits;
        return false;
    }
    odbc->has_begun = false;
    odbc->is_broken |= !set_manual(odbc, false, NULL);
    return true;
}

static bool in_transaction(DkDb *db)
{
    const DkOdbc *odbc = (DkOdbc *)db;
    return !odbc->is_broken && (odbc->is_manual || odbc->has_begun);
}

static bool is_connected(DkDb *db)
{
    const DkOdbc *odbc = (DkOdbc *)db;
    SQLULEN dead = SQL_CD_FALSE;
    if (!odbc->is_broken)
        SQLGetConnectAttr(odbc->handle, SQL_ATTR_CONNECTION_DEAD, &dead, 0, NULL);
    return !odbc->is_broken && dead == SQL_CD_FALSE;
}

static void close_connection(DkDb *db)
{
    DkOdbc *odbc = (DkOdbc *)db;
    dk_odbc_stop_watching(odbc);
    if (odbc->handle) {
        /* Some drivers commit as they disconnect. */
        SQLEndTran(SQL_HANDLE_DBC, odbc->handle, SQL_ROLLBACK);
        SQLDisconnect(odbc->handle);
        SQLFreeHandle(SQL_HANDLE_DBC, odbc->handle);
    }
    if (odbc->environment)
        SQLFreeHandle(SQL_HANDLE_ENV, odbc->environment);
}

static const DkDriver driver = {
    .query = dk_odbc_query,
    .scan = dk_odbc_scan,
    .write = dk_odbc_write,
    .before_transaction = before_transaction,
    .end_transaction = end_transaction,
    .in_transaction = in_transaction,
    .is_connected = is_connected,
    .close = close_connection,
    .batch_rows = BATCH_ROWS,
};

static bool log_in(DkOdbc *odbc, const char *text, GError **error)
{
    if (!SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_ENV, SQL_NULL_HANDLE, &odbc->environment)) ||
        !SQL_SUCCEEDED(SQLSetEnvAttr(odbc->environment, SQL_ATTR_ODBC_VERSION,
                                     GSIZE_TO_POINTER(SQL_OV_ODBC3), 0)) ||
        !SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_DBC, odbc->environment, &odbc->handle)))
        return dk_fail(error, "the ODBC driver manager does not start");
    set_attribute(odbc, SQL_ATTR_LOGIN_TIMEOUT, LOGIN_SECONDS);
    g_auto(DkArena) arena = {0};
    size_t size;
    void *encoded = dk_odbc_encode(odbc->is_wide, text, strlen(text), &arena, &size);
    int status = odbc->is_wide ? SQLDriverConnectW(odbc->handle, NULL, encoded, SQL_NTS, NULL, 0,
                                                   NULL, SQL_DRIVER_NOPROMPT)
                               : SQLDriverConnect(odbc->handle, NULL, encoded, SQL_NTS, NULL, 0,
                                                  NULL, SQL_DRIVER_NOPROMPT);
    return SQL_SUCCEEDED(status) || dk_odbc_fail_to_connect(odbc, error);
}

static char *info_text(const DkOdbc *odbc, SQLUSMALLINT what)
{
    char text[256] = "";
    SQLGetInfo(odbc->handle, what, text, sizeof text - 1, &(SQLSMALLINT){0});
    return g_strdup(text);
}

static SQLUSMALLINT info_number(const DkOdbc *odbc, SQLUSMALLINT what)
{
    SQLUSMALLINT number = 0;
    SQLGetInfo(odbc->handle, what, &number, sizeof number, NULL);
    return number;
}

/* A MariaDB server answers to MySQL's driver as MySQL, but has its name in its version. */
static const DkOdbcVendor *identify(DkOdbc *odbc)
{
    g_autofree char *name = info_text(odbc, SQL_DBMS_NAME);
    g_autofree char *version = info_text(odbc, SQL_DBMS_VER);
    g_autofree char *description = g_strconcat(name, " ", version, NULL);
    return dk_odbc_vendor_of(description);
}

static bool do_nothing(void *context G_GNUC_UNUSED, GError **error)
{
    return dk_fail_as(error, DK_ERROR_ROW_CHECK, "only a trial");
}

/* Asks the driver for what a dialect of its own would know. */
static void adapt_ansi(DkOdbc *odbc)
{
    static DkDriver ansi_driver;
    ansi_driver = driver;
    ansi_driver.catalogue = dk_odbc_catalogue;
    ansi_driver.spell_type = dk_odbc_spell_type;
    DkDialect *dialect = &odbc->own_dialect;
    *dialect = dk_ansi_dialect;
    odbc->db.driver = &ansi_driver;
    odbc->db.dialect = dialect;
    g_autofree char *quote = info_text(odbc, SQL_IDENTIFIER_QUOTE_CHAR);
    if (g_ascii_ispunct(*quote))
        dialect->quotes[0] = dialect->quotes[1] = *quote;
    if (info_number(odbc, SQL_IDENTIFIER_CASE) == SQL_IC_UPPER)
        dialect->new_names = DK_NAMES_UPPER;
    dialect->longest_name = info_number(odbc, SQL_MAX_COLUMN_NAME_LEN);
    odbc->db.lacks_transactions = info_number(odbc, SQL_TXN_CAPABLE) == SQL_TC_NONE;
    set_attribute(odbc, SQL_ATTR_TXN_ISOLATION, SQL_TXN_READ_COMMITTED);
    g_autoptr(GError) outcome = NULL;
    if (dk_db_begin(&odbc->db, &outcome))
        dk_db_attempt(&odbc->db, do_nothing, NULL, &outcome);
    dk_db_rollback(&odbc->db);
    odbc->db.lacks_savepoints = !dk_error_is_about_a_row(outcome);
}

DkDb *dk_odbc_connect(const DkAddress *address, GError **error)
{
    DkOdbcAddress place;
    if (!dk_odbc_address_read(address, &place, error))
        return NULL;
    g_autofree char *text = place.text;
    DkOdbc *odbc = g_new0(DkOdbc, 1);
    g_autoptr(DkDb) db = &odbc->db;
    db->driver = &driver;
    odbc->vendor = place.likely;
    odbc->is_wide = !place.likely->speaks_utf8;
    dk_odbc_start_watching(odbc);
    if (!log_in(odbc, text, error))
        return NULL;
    odbc->vendor = place.chosen ? place.chosen : identify(odbc);
    db->dialect = odbc->vendor->dialect;
    SQLUINTEGER extensions = 0;
    SQLGetInfo(odbc->handle, SQL_GETDATA_EXTENSIONS, &extensions, sizeof extensions, NULL);
    /* An unknown driver might go on from where the bound buffer ended. */
    odbc->rereads_bound =
        odbc->vendor->speaks_utf8 && extensions & SQL_GD_BOUND && extensions & SQL_GD_ANY_COLUMN;
    if (odbc->vendor == &dk_odbc_ansi_vendor)
        adapt_ansi(odbc);
    int64_t lacks_unicode;
    g_autofree char *question = dk_sql_section(db->dialect, "lacks_unicode", NULL);
    if (!dk_db_integer(db, question, &lacks_unicode, error))
        return NULL;
    db->lacks_unicode = lacks_unicode;
    return g_steal_pointer(&db);
}
