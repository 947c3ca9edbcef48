/* trino://USER@HOST:PORT/CATALOG/SCHEMA and its options. */
#include "db/trino/trino.h"

#include "base/file.h"
#include "row/calendar.h"

enum {
    PLAIN_PORT = 8080,
    TLS_PORT = 443,
    OTHER_TLS_PORT = 8443,
    USUAL_RETRY_SECONDS = 120,
};

static bool read_options(GHashTable *options, GUri *uri, const DkAddress *address, GError **error)
{
    static const char *const known[] = {"tls",        "ca-file",       "token",
                                        "token-file", "retry-seconds", NULL};
    GUriParamsIter given;
    char *name;
    char *value;
    g_autoptr(GError) cause = NULL;
    g_uri_params_iter_init(&given, g_uri_get_query(uri) ? g_uri_get_query(uri) : "", -1, "&",
                           G_URI_PARAMS_NONE);
    while (g_uri_params_iter_next(&given, &name, &value, &cause))
        g_hash_table_insert(options, name, value);
    for (const char *const *option = address->options; option && *option; option += 2)
        g_hash_table_insert(options, g_strdup(option[0]), g_strdup(option[1]));
    size_t known_count = 0;
    for (const char *const *option = known; *option; option++)
        known_count += g_hash_table_contains(options, *option);
    /* What was written is not quoted, as it may be part of a secret. */
    return (!cause && known_count == g_hash_table_size(options)) ||
           dk_fail(error, "a Trino connection has only the options tls, ca-file, token, token-file "
                          "and retry-seconds, each as NAME=VALUE");
}

static bool read_token(GHashTable *options, const DkAddress *address, char **token, GError **error)
{
    const char *file = g_hash_table_lookup(options, "token-file");
    g_autofree char *path = file ? dk_path_resolve(address->folder, file) : NULL;
    g_autoptr(GError) cause = NULL;
    if (path && !g_file_get_contents(path, token, NULL, &cause))
        return dk_fail(error, "token-file: %s", cause->message);
    *token = path ? g_strstrip(*token) : g_strdup(g_hash_table_lookup(options, "token"));
    return true;
}

static bool read_place(DkTrino *trino, GUri *uri, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(g_uri_get_path(uri), "/", -1);
    guint count = g_strv_length(parts);
    if (count < 3 || !*parts[1] || !*parts[2] || (count > 3 && *parts[3]) || count > 4)
        return dk_fail(error, "a Trino URL is trino://USER@HOST:PORT/CATALOG/SCHEMA");
    trino->db.catalogue = g_utf8_strdown(parts[1], -1);
    g_hash_table_insert(trino->session, g_strdup(dk_trino_catalog_header),
                        g_strdup(trino->db.catalogue));
    g_hash_table_insert(trino->session, g_strdup(dk_trino_schema_header),
                        g_utf8_strdown(parts[2], -1));
    return true;
}

/* A secret goes in the clear only where the user has said tls=false. */
static bool choose_server(DkTrino *trino, GUri *uri, const char *tls, bool needs_tls,
                          GError **error)
{
    if (tls && !g_str_equal(tls, "true") && !g_str_equal(tls, "false"))
        return dk_fail(error, "the option tls is true or false");
    int port = g_uri_get_port(uri);
    bool is_secure =
        tls ? g_str_equal(tls, "true") : needs_tls || port == TLS_PORT || port == OTHER_TLS_PORT;
    if (port < 0)
        port = is_secure ? TLS_PORT : PLAIN_PORT;
    trino->statement_url = g_uri_join(G_URI_FLAGS_NONE, is_secure ? "https" : "http", NULL,
                                      g_uri_get_host(uri), port, "/v1/statement", NULL, NULL);
    trino->db.cluster = g_ascii_strdown(trino->statement_url, -1);
    return true;
}

bool dk_trino_read_address(DkTrino *trino, const DkAddress *address, GError **error)
{
    g_autoptr(GUri) uri =
        g_uri_parse(address->url, G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_ENCODED_QUERY, NULL);
    if (!uri || !g_uri_get_host(uri) || !*g_uri_get_host(uri))
        return dk_fail(error, "the URL is malformed; a %% in it is written %%25");
    g_autoptr(GHashTable) options = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *token = NULL;
    if (!read_options(options, uri, address, error) || !read_place(trino, uri, error) ||
        !read_token(options, address, &token, error))
        return false;
    const char *password = address->password ? address->password : g_uri_get_password(uri);
    if (password && token)
        return dk_fail(error, "give either a password or a token");
    trino->user = g_strdup(g_uri_get_user(uri));
    if (!trino->user && !token)
        return dk_fail(error, "Trino needs a user, as in trino://USER@HOST:PORT/CATALOG/SCHEMA");
    const char *retry = g_hash_table_lookup(options, "retry-seconds");
    gint64 seconds = USUAL_RETRY_SECONDS;
    if (retry && !g_ascii_string_to_signed(retry, 10, 0, G_MAXINT, &seconds, NULL))
        return dk_fail(error, "the option retry-seconds is a whole number");
    trino->retry_time = seconds * DK_SECOND;
    const char *authority = g_hash_table_lookup(options, "ca-file");
    g_autofree char *ca_file = authority ? dk_path_resolve(address->folder, authority) : NULL;
    if (!choose_server(trino, uri, g_hash_table_lookup(options, "tls"),
                       password || token || ca_file, error))
        return false;
    DkHttpSettings settings = {.user = password ? trino->user : NULL,
                               .password = password,
                               .token = token,
                               .ca_file = ca_file};
    trino->http = dk_http_new(trino->statement_url, &settings, error);
    return trino->http != NULL;
}
