#include "config/configuration.h"

#include "base/file.h"
#include "config/document.h"
#include "db/db.h"
#include "format/decode.h"

typedef struct {
    DkConfiguration *configuration;
    const DkDocument *document;
    DkNamedConnection *connection; /* the one being read */
} Reader;

bool dk_url_is_remote(const char *url)
{
    return strstr(url, "://") &&
           g_regex_match_simple("^(http|ldap)s?://", url, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static void free_connection(void *item)
{
    DkNamedConnection *connection = item;
    g_free(connection->name);
    g_free(connection->url);
    g_free(connection->password);
    g_ptr_array_unref(connection->options);
    g_ptr_array_unref(connection->scripts);
    g_clear_error(&connection->problem);
    g_free(connection);
}

static DkNamedConnection *add_connection(DkConfiguration *configuration, const char *name)
{
    DkNamedConnection *connection = g_new(DkNamedConnection, 1);
    *connection = (DkNamedConnection){.name = g_strdup(name),
                                      .options = g_ptr_array_new_null_terminated(1, g_free, TRUE),
                                      .scripts = g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(configuration->connections, connection);
    return connection;
}

/* XML gives every child element as a list. */
static const DkNode *single(const DkNode *node)
{
    return node && node->kind == DK_NODE_LIST && node->items->len == 1 ? dk_node_item(node, 0)
                                                                       : node;
}

/* The value of one of the connection's settings. Trouble with it is kept for when it is used. */
static char *setting(const Reader *reader, const DkNode *node, const char *what)
{
    GError **problem = reader->connection->problem ? NULL : &reader->connection->problem;
    return node ? dk_document_text(reader->document, single(node), what, problem) : NULL;
}

typedef bool (*EntryReader)(Reader *reader, const DkNode *name, const DkNode *entry,
                            GError **error);

/* Entries are a list of maps that each have a name, as in XML, or one map from names. */
static bool read_entries(Reader *reader, const DkNode *parent, const char *key, EntryReader read,
                         GError **error)
{
    for (size_t i = 0; i < parent->items->len; i += 2) {
        const DkNode *entries = dk_node_item(parent, i + 1);
        if (!g_str_has_prefix(dk_node_item(parent, i)->text, key)) /* singular or plural */
            continue;
        const DkNode *own_name = dk_node_get(entries, "name");
        if (entries->kind == DK_NODE_TEXT)
            return dk_document_refuse(reader->document, entries->line, error, "a %s needs a name",
                                      key);
        if (own_name && !read(reader, own_name, entries, error))
            return false;
        size_t stride = entries->kind == DK_NODE_MAP ? 2 : 1;
        for (size_t j = 0; !own_name && j < entries->items->len; j += stride) {
            const DkNode *entry = dk_node_item(entries, j + stride - 1);
            const DkNode *name =
                stride == 2 ? dk_node_item(entries, j) : dk_node_get(entry, "name");
            if (!name || name->kind != DK_NODE_TEXT)
                return dk_document_refuse(reader->document, entry->line, error,
                                          "this %s needs a name", key);
            if (!read(reader, name, entry, error))
                return false;
        }
    }
    return true;
}

static bool read_option(Reader *reader, const DkNode *name, const DkNode *entry, GError **error)
{
    static const char *const keys[] = {"name", "value", NULL};
    const DkNode *value = entry->kind == DK_NODE_TEXT ? entry : dk_node_get(entry, "value");
    if (value != entry &&
        !dk_document_check_keys(reader->document, entry, "an option", keys, error))
        return false;
    if (!value)
        return dk_document_refuse(reader->document, entry->line, error,
                                  "this option needs a value");
    g_ptr_array_add(reader->connection->options, g_strdup(name->text));
    g_ptr_array_add(reader->connection->options, setting(reader, value, "an option"));
    return true;
}

static bool read_password(Reader *reader, const DkNode *entry, GError **error)
{
    DkNamedConnection *connection = reader->connection;
    const DkNode *file = dk_node_get(entry, "password-file");
    if (file && dk_node_get(entry, "password")) {
        return dk_document_refuse(reader->document, file->line, error,
                                  "give either password or password-file");
    }
    connection->password = setting(reader, dk_node_get(entry, "password"), "password");
    g_autofree char *name = setting(reader, file, "password-file");
    if (!file || !name || connection->problem)
        return true;
    g_autofree char *path = dk_path_resolve(reader->configuration->folder, name);
    g_autoptr(GError) cause = NULL;
    connection->password = dk_text_file_read(path, DK_MAX_DOCUMENT_SIZE, &cause);
    if (connection->password)
        connection->password[strcspn(connection->password, "\r\n")] = '\0';
    else
        dk_document_refuse(reader->document, file->line, &connection->problem, "%s",
                           cause->message);
    return true;
}

static bool read_retries(Reader *reader, const DkNode *node, GError **error)
{
    g_autofree char *text = setting(reader, node, "retries");
    gint64 retries = DK_DEFAULT_RETRIES;
    if (node && text && !g_ascii_string_to_signed(text, 10, 0, 1000, &retries, NULL))
        return dk_document_refuse(reader->document, node->line, error, "retries must be 0 to 1000");
    reader->connection->retries = (int)retries;
    return true;
}

static bool read_connection(Reader *reader, const DkNode *name, const DkNode *entry, GError **error)
{
    static const char *const keys[] = {
        "name", "url", "password", "password-file", "retries", "option", "options", "sql", NULL};
    const DkDocument *document = reader->document;
    if (dk_configuration_find(reader->configuration, name->text))
        return dk_document_refuse(document, name->line, error, "\"%s\" is defined twice",
                                  name->text);
    DkNamedConnection *connection = reader->connection =
        add_connection(reader->configuration, name->text);
    const DkNode *url = entry->kind == DK_NODE_TEXT ? entry : dk_node_get(entry, "url");
    if (url != entry && !dk_document_check_keys(document, entry, "a connection", keys, error))
        return false;
    if (!url)
        return dk_document_refuse(document, entry->line, error, "this connection needs a url");
    connection->url = setting(reader, url, "url");
    if (connection->url && !dk_url_is_remote(connection->url) &&
        !dk_url_check(connection->url, error))
        return dk_fail_within(error, "%s:%d: ", document->path, url->line);
    const DkNode *sql = dk_node_get(entry, "sql");
    for (size_t i = 0; sql && i < (sql->kind == DK_NODE_LIST ? sql->items->len : 1); i++) {
        g_ptr_array_add(
            connection->scripts,
            setting(reader, sql->kind == DK_NODE_LIST ? dk_node_item(sql, i) : sql, "sql"));
    }
    return read_password(reader, entry, error) &&
           read_retries(reader, dk_node_get(entry, "retries"), error) &&
           read_entries(reader, entry, "option", read_option, error);
}

static bool read_log(Reader *reader, const DkNode *log, GError **error)
{
    static const char *const keys[] = {"file", NULL};
    const DkDocument *document = reader->document;
    if (log->kind != DK_NODE_TEXT && !dk_document_check_keys(document, log, "the log", keys, error))
        return false;
    const DkNode *file = log->kind == DK_NODE_TEXT ? log : single(dk_node_get(log, "file"));
    g_autofree char *name =
        file ? dk_document_text(document, file, "the log", error) : g_strdup("");
    if (!name)
        return false;
    if (!*name || g_str_has_suffix(name, "/"))
        return dk_document_refuse(document, log->line, error, "the log needs a file name");
    reader->configuration->log_path = dk_path_resolve(reader->configuration->folder, name);
    reader->configuration->log_line = log->line;
    return true;
}

static bool read_file(DkConfiguration *configuration, GHashTable *parameters, GError **error)
{
    static const char *const keys[] = {"log", "connection", "connections", NULL};
    const char *path = configuration->path;
    g_autofree char *lower = g_ascii_strdown(path, -1);
    g_autoptr(DkDocument) document =
        g_str_has_suffix(lower, ".yml") || g_str_has_suffix(lower, ".yaml")
            ? dk_document_read_yaml(path, parameters, error)
            : dk_document_read_xml(path, parameters, error);
    if (!document ||
        !dk_document_check_keys(document, document->root, "the configuration", keys, error))
        return false;
    configuration->folder = g_path_get_dirname(path);
    Reader reader = {configuration, document, NULL};
    const DkNode *log = single(dk_node_get(document->root, "log"));
    return (!log || read_log(&reader, log, error)) &&
           read_entries(&reader, document->root, "connection", read_connection, error);
}

static bool find_default(DkConfiguration *configuration, const char *folder, GError **error)
{
    static const char *const names[] = {"config.xml", "config.yml", "config.yaml"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = dk_path_resolve(folder, names[i]);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        if (configuration->path) {
            return dk_usage(error, "both %s and %s exist; choose one with --config",
                            configuration->path, path);
        }
        configuration->path = g_steal_pointer(&path);
    }
    return true;
}

DkConfiguration *dk_configuration_read(const char *path, const char *folder, GHashTable *parameters,
                                       GError **error)
{
    g_autoptr(DkConfiguration) configuration = g_new0(DkConfiguration, 1);
    configuration->path = g_strdup(path);
    configuration->connections = g_ptr_array_new_with_free_func(free_connection);
    if ((!path && folder && !find_default(configuration, folder, error)) ||
        (configuration->path && !read_file(configuration, parameters, error)))
        return NULL;
    return g_steal_pointer(&configuration);
}

void dk_configuration_assume(DkConfiguration *configuration, const char *name)
{
    const DkNamedConnection *known = dk_configuration_find(configuration, name);
    if (known && !known->problem)
        return;
    g_ptr_array_remove(configuration->connections, (void *)known);
    add_connection(configuration, name)->url = g_strdup("sqlite::memory:");
}

void dk_configuration_free(DkConfiguration *configuration)
{
    if (!configuration)
        return;
    g_ptr_array_unref(configuration->connections);
    g_free(configuration->path);
    g_free(configuration->folder);
    g_free(configuration->log_path);
    g_free(configuration);
}

const DkNamedConnection *dk_configuration_find(const DkConfiguration *configuration,
                                               const char *name)
{
    for (size_t i = 0; i < configuration->connections->len; i++) {
        const DkNamedConnection *connection = configuration->connections->pdata[i];
        if (g_str_equal(connection->name, name))
            return connection;
    }
    return NULL;
}
