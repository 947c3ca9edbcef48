#include "base/http_login.h"

#include <string.h>

enum {
    SHORTEST_SECRET = 4
};

char *dk_http_label(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, DK_URI_AS_WRITTEN, NULL);
    /* Where it cannot be taken apart, any of it may be a password. */
    return uri ? g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO | G_URI_HIDE_QUERY |
                                                  G_URI_HIDE_FRAGMENT)
               : g_strdup("the address");
}

GUri *dk_http_address(const char *url, GError **error)
{
    GUri *uri = g_uri_parse(url, DK_URI_AS_WRITTEN, NULL);
    if (uri && g_uri_get_host(uri) && *g_uri_get_host(uri) &&
        g_strv_contains((const char *[]){"http", "https", NULL}, g_uri_get_scheme(uri)))
        return uri;
    g_clear_pointer(&uri, g_uri_unref);
    g_autofree char *label = dk_http_label(url);
    (void)dk_fail(error, "%s is not a valid http:// or https:// URL", label);
    return NULL;
}

bool dk_http_is_secure(GUri *uri)
{
    return g_str_equal(g_uri_get_scheme(uri), "https");
}

static int port_of(GUri *uri)
{
    int usual = dk_http_is_secure(uri) ? 443 : 80;
    return g_uri_get_port(uri) < 0 ? usual : g_uri_get_port(uri);
}

bool dk_http_login_suits(const DkHttpLogin *login, GUri *uri)
{
    if (g_ascii_strcasecmp(g_uri_get_host(uri), g_uri_get_host(login->home)) != 0)
        return false;
    if (dk_http_is_secure(uri) == dk_http_is_secure(login->home))
        return port_of(uri) == port_of(login->home);
    return dk_http_is_secure(uri) && port_of(uri) == 443 && port_of(login->home) == 80;
}

static void keep_secret(DkHttpLogin *login, const char *secret)
{
    if (secret && strlen(secret) >= SHORTEST_SECRET)
        g_ptr_array_add(login->secrets, g_strdup(secret));
}

/* Each word of a header's value, and each value of a query. */
static void keep_secrets_in(DkHttpLogin *login, const char *text, const char *separators,
                            char after)
{
    g_auto(GStrv) parts = g_strsplit_set(text ? text : "", separators, -1);
    for (char **part = parts; *part; part++) {
        const char *mark = after ? strchr(*part, after) : NULL;
        g_autofree char *plain = g_uri_unescape_string(mark ? mark + 1 : *part, NULL);
        keep_secret(login, mark ? mark + 1 : *part);
        keep_secret(login, plain);
    }
}

static void take_credentials(DkHttpLogin *login, const DkHttpSettings *settings)
{
    const char *user = g_uri_get_user(login->home);
    const char *password = g_uri_get_password(login->home);
    login->user = settings->user ? g_strdup(settings->user) : g_uri_unescape_string(user, NULL);
    login->password =
        settings->password ? g_strdup(settings->password) : g_uri_unescape_string(password, NULL);
    keep_secret(login, login->password);
    if (login->user) {
        g_autofree char *pair = g_strconcat(login->user, ":", login->password, NULL);
        g_ptr_array_add(login->secrets, g_base64_encode((const guchar *)pair, strlen(pair)));
    }
    keep_secret(login, settings->token);
    if (settings->token)
        g_ptr_array_add(login->headers,
                        g_strconcat("Authorization: Bearer ", settings->token, NULL));
    for (const char *const *header = settings->headers; header && *header; header++) {
        g_ptr_array_add(login->headers, g_strdup(*header));
        keep_secrets_in(login, strchr(*header, ':'), ": ", 0);
    }
    keep_secrets_in(login, g_uri_get_query(login->home), "&", '=');
}

bool dk_http_login_init(DkHttpLogin *login, const char *url, const DkHttpSettings *settings,
                        GError **error)
{
    login->headers = g_ptr_array_new_with_free_func(g_free);
    login->secrets = g_ptr_array_new_with_free_func(g_free);
    login->home = dk_http_address(url, error);
    if (login->home)
        take_credentials(login, settings);
    return login->home != NULL;
}

void dk_http_login_clear(DkHttpLogin *login)
{
    g_clear_pointer(&login->home, g_uri_unref);
    g_free(login->user);
    g_free(login->password);
    g_ptr_array_unref(login->headers);
    g_ptr_array_unref(login->secrets);
}
