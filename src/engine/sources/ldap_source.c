/* A paged search of a directory, as a source. Anything short of the whole result is a failure. */
#include "engine/sources/remote.h"

#include "config.h"

#ifdef HAVE_LDAP

#include "base/interrupt.h"
#include "base/log.h"
#include "engine/sources/files.h"
#include "engine/sources/ldap_entries.h"

#include <ldap.h>
#include <sys/time.h>

enum {
    USUAL_PAGE_SIZE = 500,
    USUAL_CONNECT_SECONDS = 30,
    USUAL_SILENCE_SECONDS = 300,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(LDAPMessage, ldap_msgfree)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LDAPURLDesc, ldap_free_urldesc)

typedef struct {
    const DkRemote *remote;
    LDAPURLDesc *url;
    const char *filter;
    const char *const *attributes;
    int page_size;
    int connect_seconds;
    int silence_seconds;
    DkReading reading;
    /* Of one attempt: */
    LDAP *link;
    struct berval cookie;
    DkEntries entries;
    int64_t referrals;
} Search;

static bool check(const Search *search, int code, const char *activity, GError **error)
{
    if (code == LDAP_SUCCESS)
        return true;
    char *detail = NULL;
    if (search->link)
        ldap_get_option(search->link, LDAP_OPT_DIAGNOSTIC_MESSAGE, &detail);
    g_autofree char *words = g_utf8_make_valid(detail ? detail : "", -1);
    ldap_memfree(detail);
    const DkNamedConnection *named = search->remote->named;
    dk_url_hide_password("", named ? named->password : NULL, &words);
    bool is_passing = code == LDAP_SERVER_DOWN || code == LDAP_TIMEOUT || code == LDAP_BUSY ||
                      code == LDAP_UNAVAILABLE;
    dk_fail_as(error, is_passing ? DK_ERROR_UNREACHABLE : DK_ERROR_FAILED, "%s: cannot %s: %s%s%s",
               search->remote->name, activity, ldap_err2string(code), *words ? ": " : "", words);
    if (code == LDAP_SIZELIMIT_EXCEEDED || code == LDAP_ADMINLIMIT_EXCEEDED)
        dk_error_append(error, "; the server must let this user read every entry");
    return false;
}

/* A password never crosses a network in the clear, unless the configuration asks for that. */
static bool wants_starttls(const Search *search, bool has_password)
{
    const char *setting = dk_remote_setting(search->remote, "starttls");
    const char *host = search->url->lud_host;
    if (g_ascii_strcasecmp(search->url->lud_scheme, "ldaps") == 0)
        return false;
    if (setting)
        return !g_strv_contains((const char *const[]){"no", "false", NULL}, setting);
    return has_password &&
           !g_strv_contains((const char *const[]){"localhost", "127.0.0.1", "::1", NULL}, host);
}

static int set_up(Search *search)
{
    const LDAPURLDesc *url = search->url;
    g_autofree char *address =
        g_strdup_printf(strchr(url->lud_host, ':') ? "%s://[%s]:%d" : "%s://%s:%d", url->lud_scheme,
                        url->lud_host, url->lud_port);
    int code = ldap_initialize(&search->link, address);
    if (code != LDAP_SUCCESS)
        return code;
    LDAP *link = search->link;
    ldap_set_option(link, LDAP_OPT_PROTOCOL_VERSION, &(int){LDAP_VERSION3});
    ldap_set_option(link, LDAP_OPT_REFERRALS, LDAP_OPT_OFF);
    ldap_set_option(link, LDAP_OPT_NETWORK_TIMEOUT, &(struct timeval){search->connect_seconds, 0});
    ldap_set_option(link, LDAP_OPT_TIMEOUT, &(struct timeval){search->connect_seconds, 0});
    ldap_set_option(link, LDAP_OPT_X_TLS_REQUIRE_CERT, &(int){LDAP_OPT_X_TLS_DEMAND});
    g_autofree char *ca_file = dk_remote_path(search->remote, "ca_file");
    if (ca_file && (ldap_set_option(link, LDAP_OPT_X_TLS_CACERTFILE, ca_file) != LDAP_SUCCESS ||
                    ldap_set_option(link, LDAP_OPT_X_TLS_NEWCTX, &(int){0}) != LDAP_SUCCESS))
        return LDAP_PARAM_ERROR;
    return LDAP_SUCCESS;
}

static bool log_in(Search *search, GError **error)
{
    const DkRemote *remote = search->remote;
    const char *user = dk_remote_setting(remote, "user");
    char *password = remote->named ? remote->named->password : NULL;
    bool has_password = password && *password;
    /* A server would take a user without a password for nobody, and show less. */
    if (has_password != (user != NULL))
        return dk_fail(error, "%s needs both a password and the option user, or neither",
                       remote->name);
    if (!check(search, set_up(search), "use its address or its ca_file", error))
        return false;
    if (wants_starttls(search, has_password) &&
        !check(search, ldap_start_tls_s(search->link, NULL, NULL), "start TLS", error)) {
        dk_error_append(error, "; see the connection's options ca_file and starttls");
        return false;
    }
    struct berval secret = {has_password ? strlen(password) : 0, password};
    return check(search,
                 ldap_sasl_bind_s(search->link, user, LDAP_SASL_SIMPLE, &secret, NULL, NULL, NULL),
                 "log in", error);
}

static bool take_attribute(Search *search, const struct berval *name, const struct berval *values,
                           GError **error)
{
    g_autofree char *attribute = g_strndup(name->bv_val, name->bv_len);
    g_auto(DkBuffer) views = {0};
    dk_buffer_reserve(&views, 1);
    for (; values && values->bv_val; values++)
        *dk_buffer_push(&views, DkValue) = dk_bytes(DK_TEXT, values->bv_val, values->bv_len);
    return dk_entries_set(&search->entries, attribute, dk_buffer_items(&views, DkValue),
                          dk_buffer_count(&views, DkValue), error) ||
           dk_fail_within(error, "%s: ", search->remote->name);
}

static bool take_entry(Search *search, LDAPMessage *entry, GError **error)
{
    BerElement *rest = NULL;
    struct berval dn[2] = {{0}};
    bool done =
        check(search, ldap_get_dn_ber(search->link, entry, &rest, dn), "read an entry", error) &&
        take_attribute(search, &(struct berval){2, "dn"}, dn, error);
    for (struct berval name = {0, ""}; done && name.bv_val;) {
        struct berval *values = NULL;
        done = check(search, ldap_get_attribute_ber(search->link, entry, rest, &name, &values),
                     "read an entry", error) &&
               (!name.bv_val || take_attribute(search, &name, values, error));
        ber_memfree(values);
    }
    ber_free(rest, 0);
    return done && dk_entries_end_row(&search->entries, error);
}

static void forget_cookie(Search *search)
{
    ber_memfree(search->cookie.bv_val);
    search->cookie = (struct berval){0};
}

static bool take_result(Search *search, LDAPMessage *result, GError **error)
{
    LDAPControl **controls = NULL;
    int outcome;
    int code = ldap_parse_result(search->link, result, &outcome, NULL, NULL, NULL, &controls, 0);
    LDAPControl *paging = ldap_control_find(LDAP_CONTROL_PAGEDRESULTS, controls, NULL);
    forget_cookie(search);
    code = code == LDAP_SUCCESS ? outcome : code;
    if (code == LDAP_SUCCESS && paging)
        code = ldap_parse_pageresponse_control(search->link, paging, &(int){0}, &search->cookie);
    ldap_controls_free(controls);
    return check(search, code, "search", error);
}

static bool take_replies(Search *search, int request, GError **error)
{
    for (int64_t heard = g_get_monotonic_time(); dk_keep_going(error);) {
        g_autoptr(LDAPMessage) reply = NULL;
        int kind =
            ldap_result(search->link, request, LDAP_MSG_ONE, &(struct timeval){0, 100000}, &reply);
        int64_t now = g_get_monotonic_time();
        if (kind < 0)
            return dk_keep_going(error) && check(search, LDAP_SERVER_DOWN, "search", error);
        if (kind == 0 && now - heard > search->silence_seconds * DK_SECOND)
            return check(search, LDAP_TIMEOUT, "search", error);
        if (kind == LDAP_RES_SEARCH_RESULT)
            return take_result(search, reply, error);
        if (kind == LDAP_RES_SEARCH_ENTRY && !take_entry(search, reply, error))
            return false;
        search->referrals += kind == LDAP_RES_SEARCH_REFERENCE;
        heard = kind ? now : heard;
    }
    return false;
}

static bool read_page(Search *search, int scope, GError **error)
{
    LDAPControl *paging = NULL;
    int request = 0;
    int code =
        ldap_create_page_control(search->link, search->page_size, &search->cookie, 0, &paging);
    if (code == LDAP_SUCCESS)
        code = ldap_search_ext(search->link, search->url->lud_dn, scope, search->filter,
                               (char **)search->attributes, 0, (LDAPControl *[]){paging, NULL},
                               NULL, NULL, LDAP_NO_LIMIT, &request);
    ldap_control_free(paging);
    return check(search, code, "search", error) && take_replies(search, request, error);
}

/* A URL without a scope means just the base entry, which is never what a load wants. */
static int scope_of(const Search *search)
{
    return g_regex_match_simple("^[^?]*\\?[^?]*\\?[^?]", search->remote->url, G_REGEX_RAW, 0)
               ? search->url->lud_scope
               : LDAP_SCOPE_SUBTREE;
}

/* Pages belong to a connection, so another attempt starts from the first. */
static bool attempt(void *context, int64_t *pause G_GNUC_UNUSED, GError **error)
{
    Search *search = context;
    dk_entries_clear(&search->entries);
    dk_entries_start(&search->entries, search->remote->name, search->attributes, &search->reading);
    search->referrals = 0;
    bool done = log_in(search, error) && read_page(search, scope_of(search), error);
    while (done && search->cookie.bv_len > 0 && search->remote->step->run->mode != DK_RUN_CHECK) {
        dk_progress("searching", search->entries.count, 0);
        done = read_page(search, scope_of(search), error);
    }
    forget_cookie(search);
    if (search->link)
        ldap_unbind_ext(g_steal_pointer(&search->link), NULL, NULL);
    return done;
}

static bool read_setting(const DkRemote *remote, const char *name, int usual, int *number,
                         GError **error)
{
    bool done = dk_remote_number(remote, name, number, error);
    *number = *number ? *number : usual;
    return done;
}

DkSource *dk_ldap_source_open(const DkRemote *remote, GError **error)
{
    static const char *const known[] = {"user",    "starttls",        "ca_file", "page_size",
                                        "timeout", "connect_timeout", NULL};
    g_autoptr(LDAPURLDesc) url = NULL;
    if (ldap_url_parse(remote->url, &url) != LDAP_URL_SUCCESS || !url->lud_host ||
        !*url->lud_host || strchr(url->lud_host, '@') || !url->lud_dn || !*url->lud_dn) {
        dk_fail(error,
                "%s: write it as ldap://HOST/BASE, such as ldap://directory/dc=example,dc=com; "
                "a user and a password belong in the configuration",
                remote->name);
        return NULL;
    }
    const char *filter = dk_option_text(remote->options, "ldap-filter");
    const char *const *attributes = dk_option_list(remote->options, "attributes");
    Search search = {remote, url, filter ? filter : url->lud_filter,
                     attributes ? attributes : (const char *const *)url->lud_attrs,
                     .reading = dk_reading_of(remote->step, remote->options)};
    g_auto(DkUnion) whole = dk_union_of(remote->step, remote->options, remote->name);
    bool done =
        dk_remote_check_settings(remote, known, error) &&
        read_setting(remote, "page_size", USUAL_PAGE_SIZE, &search.page_size, error) &&
        read_setting(remote, "timeout", USUAL_SILENCE_SECONDS, &search.silence_seconds, error) &&
        read_setting(remote, "connect_timeout", USUAL_CONNECT_SECONDS, &search.connect_seconds,
                     error) &&
        dk_remote_patiently(remote, attempt, &search, error) &&
        dk_union_add(&whole, dk_entries_finish(&search.entries), error);
    if (done && search.referrals > 0)
        dk_log(DK_LOG_NOTE,
               "%s: parts of the directory are on other servers, and were not searched",
               remote->name);
    dk_entries_clear(&search.entries);
    return done ? dk_union_finish(&whole) : NULL;
}

#else

DkSource *dk_ldap_source_open(const DkRemote *remote G_GNUC_UNUSED, GError **error)
{
    dk_fail(error, "this dimkit was built without libldap, which LDAP sources need");
    return NULL;
}

#endif
