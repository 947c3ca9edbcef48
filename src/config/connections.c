#include "config/connections.h"

#include "base/interrupt.h"
#include "base/log.h"

enum {
    FIRST_PAUSE = 500 * 1000,
    LONGEST_PAUSE = 60 * 1000 * 1000,
};

struct DkConnections {
    const DkConfiguration *configuration;
    GHashTable *open; /* DkDb, by reference */
    GPtrArray *all;   /* also the broken ones, which a step may still point to */
};

DkConnections *dk_connections_new(const DkConfiguration *configuration)
{
    DkConnections *connections = g_new(DkConnections, 1);
    *connections =
        (DkConnections){configuration, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                        g_ptr_array_new_with_free_func((GDestroyNotify)dk_db_close)};
    return connections;
}

void dk_connections_free(DkConnections *connections)
{
    if (!connections)
        return;
    g_hash_table_unref(connections->open);
    g_ptr_array_unref(connections->all);
    g_free(connections);
}

bool dk_reference_is_connection(const DkConfiguration *configuration, const char *reference)
{
    return dk_url_is_connection(reference) || dk_configuration_find(configuration, reference);
}

bool dk_reference_is_remote(const DkConfiguration *configuration, const char *reference)
{
    const DkNamedConnection *named = dk_configuration_find(configuration, reference);
    return named ? !named->problem && dk_url_is_remote(named->url) : dk_url_is_remote(reference);
}

bool dk_reference_check(const DkConfiguration *configuration, const char *reference, GError **error)
{
    const DkNamedConnection *named = dk_configuration_find(configuration, reference);
    if (named && named->problem)
        return dk_usage(error, "%s", named->problem->message);
    if (dk_reference_is_remote(configuration, reference))
        return dk_usage(error,
                        "an HTTP or LDAP server can only be a source; this needs a database");
    if (named)
        return true;
    if (dk_url_is_connection(reference) || strpbrk(reference, ":@="))
        return dk_url_check(reference, error);
    if (configuration->path)
        dk_usage(error, "%s has no connection named \"%s\"", configuration->path, reference);
    else
        dk_usage(error, "there is no configuration to name the connection \"%s\"", reference);
    dk_error_append(error, "; give one with --config, or a URL such as sqlite:%s%s", reference,
                    strchr(reference, '.') ? "" : ".db");
    return false;
}

static DkDb *connect_once(const DkAddress *address, const DkNamedConnection *named, GError **error)
{
    g_autoptr(DkDb) db = dk_db_connect(address, error);
    if (!db || !named || named->scripts->len == 0)
        return g_steal_pointer(&db);
    for (size_t i = 0; i < named->scripts->len; i++) {
        if (!dk_db_execute(db, named->scripts->pdata[i], error)) {
            dk_fail_within(error, "its SQL failed: ");
            return NULL;
        }
    }
    return dk_db_pin_session(db, error) ? g_steal_pointer(&db) : NULL;
}

static DkDb *connect_patiently(const DkAddress *address, const DkNamedConnection *named,
                               GError **error)
{
    g_autofree char *label = dk_url_label(address->url);
    g_autofree char *title =
        named ? g_strdup_printf("%s (%s)", named->name, label) : g_strdup(label);
    int retries = named ? named->retries : DK_DEFAULT_RETRIES;
    for (int64_t pause = FIRST_PAUSE;; pause = MIN(pause * 2, LONGEST_PAUSE)) {
        g_autoptr(GError) cause = NULL;
        DkDb *db = connect_once(address, named, &cause);
        if (db) {
            dk_log(DK_LOG_TRACE, "connected to %s", title);
            return db;
        }
        dk_url_hide_password(address->url, address->password, &cause->message);
        if (cause->code != DK_ERROR_UNREACHABLE || retries-- == 0) {
            dk_fail_as(error, cause->code, "cannot connect to %s: %s", title, cause->message);
            return NULL;
        }
        dk_log(DK_LOG_TRACE, "cannot connect to %s: %s", title, cause->message);
        dk_log(DK_LOG_NOTE, "%s does not answer; trying again in %g s", title, (double)pause / 1e6);
        if (!dk_pause(pause, error))
            return NULL;
    }
}

/* A server may have closed a connection that sat idle during other steps. */
static bool is_usable(DkDb *db)
{
    return db->driver->in_transaction(db) ||
           (db->driver->is_connected(db) && dk_db_run(db, NULL, "ping", NULL));
}

DkDb *dk_connections_get(DkConnections *connections, const char *reference, const char *folder,
                         DkAccess access, GError **error)
{
    const DkConfiguration *configuration = connections->configuration;
    const DkNamedConnection *named = dk_configuration_find(configuration, reference);
    DkAddress address = {.url = reference, .folder = folder, .access = access};
    if (named) {
        address = (DkAddress){named->url, configuration->folder, named->password,
                              (const char *const *)named->options->pdata, access};
    }
    g_autofree char *key = named ? g_strdup(reference) : dk_url_resolve(reference, folder);
    DkDb *db = g_hash_table_lookup(connections->open, key);
    if (db && is_usable(db))
        return db;
    db = connect_patiently(&address, named, error);
    if (db) {
        g_hash_table_insert(connections->open, g_steal_pointer(&key), db);
        g_ptr_array_add(connections->all, db);
    }
    return db;
}
