/* For the HTTP client: what is secret, and which server may see it. */
#pragma once

#include "base/http.h"

#define DK_URI_AS_WRITTEN                                                                          \
    (G_URI_FLAGS_ENCODED | G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_PARSE_RELAXED)

/* Fails for anything but an http:// or https:// URL with a host. */
GUri *dk_http_address(const char *url, GError **error);
bool dk_http_is_secure(GUri *uri);

typedef struct {
    GUri *home; /* the server that may see the rest */
    char *user, *password;
    GPtrArray *headers;
    GPtrArray *secrets; /* what a server's complaint must not repeat */
} DkHttpLogin;

/* It starts zeroed, and is to be cleared after a failure too. */
bool dk_http_login_init(DkHttpLogin *login, const char *url, const DkHttpSettings *settings,
                        GError **error);
void dk_http_login_clear(DkHttpLogin *login);

bool dk_http_login_suits(const DkHttpLogin *login, GUri *uri);
