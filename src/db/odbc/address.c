/* From a URL, its options and its password to a connection string. */
#include "db/odbc/attributes.h"
#include "db/odbc/odbc.h"

#include <odbcinst.h>

static const char password_names[] = "PWD|password";

/* A setting of a data source or a driver, from `file`; empty where there is none. */
static char *profile(const char *section, const char *name, const char *file)
{
    char value[1024] = "";
    if (section && *section)
        SQLGetPrivateProfileString(section, name, "", value, sizeof value, file);
    return g_strdup(value);
}

/* The attribute as the connection string has it, or else its data source. */
static char *setting(const GPtrArray *attributes, const char *names)
{
    const char *given = dk_attributes_get(attributes, names);
    g_autofree char *name = g_strndup(names, strcspn(names, "|"));
    return given ? g_strdup(given)
                 : profile(dk_attributes_get(attributes, "dsn"), name, "odbc.ini");
}

/* Of the installed drivers that match, a Unicode one before an ANSI one, and then the latest. */
static char *installed_driver(const char *pattern)
{
    char names[8192] = "";
    WORD length;
    const char *best = NULL;
    SQLGetInstalledDrivers(names, sizeof names - 2, &length);
    for (const char *name = names; *name; name += strlen(name) + 1) {
        if (g_regex_match_simple(pattern, name, G_REGEX_CASELESS | G_REGEX_RAW, 0) &&
            (!best || strstr(best, "ANSI") || (!strstr(name, "ANSI") && strcmp(name, best) > 0)))
            best = name;
    }
    return g_strdup(best);
}

static bool choose_driver(GPtrArray *attributes, const char *scheme, GError **error)
{
    static const struct {
        const char *scheme;
        const char *patterns[2]; /* the better first */
        const char *advice;
    } drivers[] = {
        {"mariadb", {"mariadb", "mysql"}, "MariaDB Connector/ODBC (Debian: odbc-mariadb)"},
        {"mysql",
         {"mysql", "mariadb"},
         "MySQL's or MariaDB's Connector/ODBC (Debian: odbc-mariadb)"},
        {"sqlserver", {"driver.*sql server", "sql server|freetds"}, "Microsoft's msodbcsql18"},
        {"oracle", {"^oracle", "oracle"}, "the ODBC package of Oracle Instant Client"},
    };
    size_t i = 0;
    while (!g_str_equal(drivers[i].scheme, scheme))
        i++;
    for (size_t j = 0; j < 2 && !dk_attributes_get(attributes, "driver"); j++) {
        g_autofree char *name = installed_driver(drivers[i].patterns[j]);
        if (name) {
            g_ptr_array_insert(attributes, 0, g_steal_pointer(&name));
            g_ptr_array_insert(attributes, 0, g_strdup("Driver"));
        }
    }
    return dk_attributes_get(attributes, "driver") ||
           dk_fail(error,
                   "no ODBC driver for %s:// is installed; install %s, or name one that "
                   "`odbcinst -q -d` lists with ?Driver=NAME",
                   scheme, drivers[i].advice);
}

static void set_place(GPtrArray *attributes, GUri *uri)
{
    const char *scheme = g_uri_get_scheme(uri);
    const char *host = *g_uri_get_host(uri) ? g_uri_get_host(uri) : "localhost";
    const char *database = g_uri_get_path(uri) + (*g_uri_get_path(uri) == '/');
    int port = g_uri_get_port(uri);
    g_autoptr(GString) place = g_string_new(host);
    if (g_str_equal(scheme, "oracle")) {
        /* A host alone is a name from tnsnames.ora. */
        if (port > 0 || *database)
            g_string_printf(place, strchr(host, ':') ? "[%s]:%d/%s" : "%s:%d/%s", host,
                            port > 0 ? port : 1521, database);
        dk_attributes_set(attributes, "DBQ", place->str);
        return;
    }
    g_autofree char *number = port > 0 ? g_strdup_printf("%d", port) : NULL;
    if (number && g_str_equal(scheme, "sqlserver"))
        g_string_append_printf(place, ",%s", number);
    else
        dk_attributes_set(attributes, "Port", number);
    dk_attributes_set(attributes, "Server", place->str);
    dk_attributes_set(attributes, "Database", *database ? database : NULL);
}

static bool set_option(GPtrArray *attributes, const char *name, const char *value, GError **error)
{
    if (!g_regex_match_simple("^\\w[\\w ]*$", name, G_REGEX_RAW, 0))
        return dk_usage(error, "the name of an ODBC option has only letters, digits and spaces");
    dk_attributes_set(attributes, name, value);
    return true;
}

static bool read_url(GPtrArray *attributes, const char *url, GError **error)
{
    /* GLib's own complaint could quote the password. */
    g_autoptr(GUri) uri =
        g_uri_parse(url, G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_ENCODED_QUERY, NULL);
    if (!uri || g_uri_get_fragment(uri))
        return dk_usage(error, "the URL is malformed; in it, %% is written %%25 and # is %%23");
    set_place(attributes, uri);
    dk_attributes_set(attributes, "UID", g_uri_get_user(uri));
    dk_attributes_set(attributes, password_names, g_uri_get_password(uri));
    g_autoptr(GError) cause = NULL;
    GUriParamsIter options;
    g_uri_params_iter_init(&options, g_uri_get_query(uri) ? g_uri_get_query(uri) : "", -1, "&",
                           G_URI_PARAMS_NONE);
    for (;;) {
        g_autofree char *name = NULL;
        g_autofree char *value = NULL;
        if (!g_uri_params_iter_next(&options, &name, &value, &cause))
            return !cause || dk_usage(error, "a URL's options are ?NAME=VALUE&NAME=VALUE");
        if (!set_option(attributes, name, value, error))
            return false;
    }
}

/* An update must count the rows that it finds, and a silent reconnection would lose the
 * transaction. */
static void set_mysql_flags(GPtrArray *attributes)
{
    const guint64 found_rows = 2;
    const guint64 reconnects = 4194304;
    g_autofree char *given = setting(attributes, "OPTION|options");
    g_autofree char *flags = g_strdup_printf(
        "%" G_GUINT64_FORMAT, (g_ascii_strtoull(given, NULL, 10) | found_rows) & ~reconnects);
    dk_attributes_set(attributes, "OPTION|options", flags);
    dk_attributes_set(attributes, "AUTO_RECONNECT", NULL);
}

static void set_sqlite_file(GPtrArray *attributes, const DkAddress *address)
{
    dk_attributes_resolve(attributes, address->folder);
    const char *path = dk_attributes_get(attributes, "database");
    if (address->access == DK_ACCESS_PREVIEW && path && g_path_is_absolute(path) &&
        !g_file_test(path, G_FILE_TEST_EXISTS))
        dk_attributes_set(attributes, "Database", ":memory:");
    if (address->access == DK_ACCESS_EXISTING)
        dk_attributes_set(attributes, "NoCreat", "1");
}

static const DkOdbcVendor *tune(GPtrArray *attributes, const DkAddress *address)
{
    g_autofree char *driver = setting(attributes, "Driver");
    g_autofree char *library = profile(driver, "Driver", "odbcinst.ini");
    g_autofree char *file = g_path_get_basename(*library ? library : driver);
    const DkOdbcVendor *vendor = dk_odbc_vendor_of(file);
    for (const char *const *pair = vendor->settings; pair && *pair; pair += 2)
        dk_attributes_set(attributes, pair[0], pair[1]);
    if (vendor->dialect->name == dk_mysql_dialect.name)
        set_mysql_flags(attributes);
    if (vendor->dialect == &dk_sqlite_dialect)
        set_sqlite_file(attributes, address);
    /* Oracle's client would otherwise assume ASCII, and replace the rest. */
    if (vendor->dialect == &dk_oracle_dialect)
        g_setenv("NLS_LANG", "AMERICAN_AMERICA.AL32UTF8", TRUE);
    return vendor;
}

bool dk_odbc_address_read(const DkAddress *address, DkOdbcAddress *result, GError **error)
{
    g_autofree char *scheme = g_strndup(address->url, strcspn(address->url, ":"));
    bool is_url = !g_str_equal(scheme, "odbc");
    g_autoptr(GPtrArray) attributes =
        dk_attributes_parse(is_url ? "" : address->url + strlen("odbc:"), NULL);
    if (is_url && !read_url(attributes, address->url, error))
        return false;
    for (const char *const *option = address->options; option && *option; option += 2) {
        if (!set_option(attributes, option[0], option[1], error))
            return false;
    }
    if (address->password)
        dk_attributes_set(attributes, password_names, address->password);
    if (is_url && !choose_driver(attributes, scheme, error))
        return false;
    /* Firebird's driver has a numeric Dialect of its own. */
    const char *dialect = dk_attributes_get(attributes, "dialect");
    result->chosen = NULL;
    if (dialect && !g_ascii_isdigit(*dialect)) {
        result->chosen = dk_odbc_vendor_named(dialect);
        if (!result->chosen)
            return dk_usage(error, "Dialect is one of ansi, mariadb, mysql, oracle, postgresql, "
                                   "sqlite and sqlserver");
        dk_attributes_set(attributes, "dialect", NULL);
    }
    result->likely = tune(attributes, address);
    result->text = dk_attributes_join(attributes);
    return true;
}
