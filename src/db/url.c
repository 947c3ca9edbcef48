#include "db/db.h"

#include "base/fault.h"
#include "base/file.h"
#include "base/platform.h"
#include "db/odbc/attributes.h"
#include "row/calendar.h"

typedef struct {
    const char *prefix;
    DkDb *(*connect)(const DkAddress *address, GError **error);
} Scheme;

static const Scheme schemes[] = {
    {"sqlite:", dk_sqlite_connect},       {"postgresql://", dk_postgres_connect},
    {"postgres://", dk_postgres_connect}, {"odbc:", dk_odbc_connect},
    {"mysql://", dk_odbc_connect},        {"mariadb://", dk_odbc_connect},
    {"sqlserver://", dk_odbc_connect},    {"oracle://", dk_odbc_connect},
    {"trino://", dk_trino_connect},
};

static const Scheme *scheme_of(const char *url)
{
    for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++) {
        if (g_str_has_prefix(url, schemes[i].prefix))
            return &schemes[i];
    }
    return NULL;
}

bool dk_url_is_connection(const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return scheme_of(text) || strstr(text, "://") || strstr(lower, "password=") ||
           strstr(lower, "pwd=");
}

/* The part of a server's URL after its scheme, less any options. */
static char *without_options(const char *url)
{
    const char *start = strstr(url, "://") + 3;
    for (const char *mark = strchr(start, '?'); mark; mark = strchr(mark + 1, '?')) {
        size_t name_length = strspn(mark + 1, G_CSET_a_2_z G_CSET_A_2_Z "_");
        if (!strchr(mark, '@') ||
            (mark[1 + name_length] == '=' && memchr(start, '/', mark - start)))
            return g_strndup(start, (size_t)(mark - start));
    }
    return g_strdup(start);
}

bool dk_url_check(const char *url, GError **error)
{
    const Scheme *scheme = scheme_of(url);
    if (!scheme) {
        return dk_usage(error, "this is not a connection that dimkit knows; write sqlite:PATH, "
                               "odbc:CONNECTION-STRING, or postgresql://USER@HOST/DATABASE, with "
                               "mysql, mariadb, sqlserver, oracle or trino for another database");
    }
    if (g_str_equal(scheme->prefix, "odbc:")) {
        g_autoptr(GError) cause = NULL;
        g_ptr_array_unref(dk_attributes_parse(url + strlen(scheme->prefix), &cause));
        if (cause)
            return dk_fail_with(error, &cause);
    }
    if (!g_str_has_suffix(scheme->prefix, "://"))
        return url[strlen(scheme->prefix)] || dk_usage(error, "nothing follows %s", url);
    /* A client would take part of such a password for the host, and print it. */
    g_autofree char *rest = without_options(url);
    const char *last_at = strrchr(rest, '@');
    if (last_at && rest + strcspn(rest, "@/?") < last_at)
        return dk_usage(error, "in a URL's user name and password, write @ as %%40, / as %%2F and "
                               "? as %%3F");
    return true;
}

char *dk_url_label(const char *url)
{
    const Scheme *scheme = scheme_of(url);
    if (!scheme)
        return g_strdup("an unknown connection");
    if (g_str_equal(scheme->prefix, "odbc:")) {
        g_autofree char *place = dk_attributes_label(url + strlen(scheme->prefix));
        g_autofree char *label = g_strconcat(scheme->prefix, place, NULL);
        return g_utf8_make_valid(label, -1);
    }
    if (!g_str_has_suffix(scheme->prefix, "://"))
        return g_utf8_make_valid(url, -1);
    g_autofree char *rest = without_options(url);
    const char *host = strrchr(rest, '@');
    return g_strdup_printf("%s%.*s%s", scheme->prefix, host ? (int)strcspn(rest, ":@") : 0, rest,
                           host ? host : rest);
}

char *dk_url_resolve(const char *url, const char *folder)
{
    if (g_str_has_prefix(url, "odbc:")) {
        g_autoptr(GPtrArray) attributes = dk_attributes_parse(url + strlen("odbc:"), NULL);
        dk_attributes_resolve(attributes, folder);
        g_autofree char *text = dk_attributes_join(attributes);
        return g_strconcat("odbc:", text, NULL);
    }
    if (!g_str_has_prefix(url, "sqlite:"))
        return g_strdup(url);
    g_autofree char *path = dk_path_resolve(folder, url + strlen("sqlite:"));
    g_autofree char *real = dk_platform_real_path(path);
    return g_strconcat("sqlite:", real, NULL);
}

/* Only whole words, so that a password such as "data" does not garble "database". */
static void hide(const char *secret, char **message)
{
    if (!secret || !*secret)
        return;
    g_autofree char *escaped = g_regex_escape_string(secret, -1);
    g_autofree char *pattern = g_strdup_printf("(?<![[:alnum:]])%s(?![[:alnum:]])", escaped);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autofree char *before = *message;
    *message = regex ? g_regex_replace_literal(regex, before, -1, 0, "***", 0, NULL) : g_strdup("");
}

void dk_url_hide_password(const char *url, const char *password, char **message)
{
    g_autoptr(GRegex) passwords =
        g_regex_new("(?|://[^:@/]*:([^@]*)@|(?:pwd|password)\\s*=\\s*(?|{([^}]*)|([^;&]*)))",
                    G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(passwords, url, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *written = g_match_info_fetch(match, 1);
        g_autofree char *decoded = g_uri_unescape_string(written, NULL);
        hide(written, message);
        hide(decoded, message);
    }
    hide(password, message);
}

DkDb *dk_db_connect(const DkAddress *address, GError **error)
{
    if (!dk_url_check(address->url, error) || !dk_fault_pass("connecting", error))
        return NULL;
    g_autoptr(DkDb) db = scheme_of(address->url)->connect(address, error);
    if (!db)
        return NULL;
    db->label = dk_url_label(address->url);
    g_autofree char *resolved = dk_url_resolve(address->url, address->folder);
    db->identity = dk_url_label(resolved);
    db->lock_patience = 3600 * DK_SECOND;
    return dk_db_pin_session(db, error) ? g_steal_pointer(&db) : NULL;
}
