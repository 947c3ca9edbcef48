#include "base/http.h"

#include "base/http_login.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "config.h"

#include <string.h>

#ifdef HAVE_CURL

#include <curl/curl.h>

enum {
    MOST_REDIRECTS = 10,
    COMPLAINT_KEPT = 4096,
    COMPLAINT_SHOWN = 200,
};

struct DkHttp {
    CURL *curl;
    DkHttpLogin login;
    /* Of the last request: */
    const DkHttpRequest *request;
    char *url;
    long status;
    GString *complaint; /* the start of a body whose status is not 2xx */
    GError *refusal;    /* from the request's `receive` */
    char reason[CURL_ERROR_SIZE];
};

static bool succeeded(const DkHttp *http)
{
    return http->status / 100 == 2;
}

static size_t on_body(char *bytes, size_t one, size_t size, void *context)
{
    (void)one;
    DkHttp *http = context;
    const DkHttpRequest *request = http->request;
    curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &http->status);
    if (!succeeded(http)) {
        g_string_append_len(http->complaint, bytes, (gssize)size);
        return http->complaint->len < COMPLAINT_KEPT ? size : 0;
    }
    return !request->receive || request->receive(request->context, bytes, size, &http->refusal)
               ? size
               : 0;
}

static int on_progress(void *context, curl_off_t expected, curl_off_t received, curl_off_t to_send,
                       curl_off_t sent)
{
    (void)context, (void)expected, (void)received, (void)to_send, (void)sent;
    return dk_interrupted();
}

static gpointer start_curl(gpointer unused)
{
    (void)unused;
    curl_global_init(CURL_GLOBAL_DEFAULT);
    return NULL;
}

DkHttp *dk_http_new(const char *url, const DkHttpSettings *settings, GError **error)
{
    static GOnce started = G_ONCE_INIT;
    g_once(&started, start_curl, NULL);
    g_autoptr(DkHttp) http = g_new0(DkHttp, 1);
    http->complaint = g_string_new(NULL);
    if (!dk_http_login_init(&http->login, url, settings, error))
        return NULL;
    CURL *curl = http->curl = curl_easy_init();
    if (!curl) {
        (void)dk_fail(error, "cannot start libcurl");
        return NULL;
    }
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, http->reason);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, http);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 256L * 1024);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT,
                     settings->connect_seconds ? (long)settings->connect_seconds : 30L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME,
                     settings->silence_seconds ? (long)settings->silence_seconds : 300L);
    if (settings->ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, settings->ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    return g_steal_pointer(&http);
}

void dk_http_free(DkHttp *http)
{
    if (!http)
        return;
    curl_easy_cleanup(http->curl);
    dk_http_login_clear(&http->login);
    g_free(http->url);
    g_string_free(http->complaint, TRUE);
    g_free(http);
}

static bool add_header(struct curl_slist **list, const char *header, GError **error)
{
    if (strpbrk(header, "\r\n"))
        return dk_fail(error, "the HTTP header %.*s holds a line break; take it out",
                       (int)strcspn(header, ":\r\n"), header);
    *list = curl_slist_append(*list, header);
    return true;
}

static bool is_passing(CURLcode code)
{
    switch (code) {
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        return true;
    default:
        return false;
    }
}

static bool explain(DkHttp *http, CURLcode code, GError **error)
{
    if (http->refusal)
        return dk_fail_with(error, &http->refusal);
    /* A long complaint is cut off on purpose. */
    if (code == CURLE_OK || (code == CURLE_WRITE_ERROR && !succeeded(http)))
        return true;
    g_autofree char *label = dk_http_label(http->url);
    return dk_keep_going(error) &&
           dk_fail_as(error, is_passing(code) ? DK_ERROR_UNREACHABLE : DK_ERROR_FAILED, "%s: %s",
                      label, *http->reason ? http->reason : curl_easy_strerror(code));
}

static bool exchange(DkHttp *http, GUri *uri, GError **error)
{
    const DkHttpRequest *request = http->request;
    CURL *curl = http->curl;
    bool home = dk_http_login_suits(&http->login, uri);
    /* Waiting for "100 Continue" only costs time. */
    struct curl_slist *headers = curl_slist_append(NULL, "Expect:");
    bool ok = true;
    for (guint i = 0; ok && home && i < http->login.headers->len; i++)
        ok = add_header(&headers, http->login.headers->pdata[i], error);
    for (const char *const *header = request->headers; ok && home && header && *header; header++)
        ok = add_header(&headers, *header, error);
    /* curl gets the address as it was parsed here, so that both see the same host. */
    g_autofree char *address = g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO);
    g_autoptr(GString) url = g_string_new(address);
    g_string_replace(url, " ", "%20", 0);
    curl_easy_setopt(curl, CURLOPT_URL, url->str);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_USERNAME, home ? http->login.user : NULL);
    curl_easy_setopt(curl, CURLOPT_PASSWORD,
                     home && http->login.user ? http->login.password : NULL);
    curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    if (request->body) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body_size);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
    }
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    g_string_truncate(http->complaint, 0);
    CURLcode code = ok ? curl_easy_perform(curl) : CURLE_OK;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &http->status);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, NULL);
    curl_slist_free_all(headers);
    return ok && explain(http, code, error);
}

/* Where the last reply sends the request on to, or NULL. */
static char *redirection(const DkHttp *http)
{
    const DkHttpRequest *request = http->request;
    const char *location = dk_http_header(http, "Location", 0);
    bool keeps_method = http->status == 307 || http->status == 308;
    bool gets = !request->body && (!request->method || g_str_equal(request->method, "GET"));
    if (!location || !(keeps_method || (gets && http->status >= 301 && http->status <= 303)))
        return NULL;
    char *url = g_uri_resolve_relative(http->url, location, DK_URI_AS_WRITTEN, NULL);
    g_autoptr(GUri) uri = url ? dk_http_address(url, NULL) : NULL;
    if (!uri || !(gets || dk_http_login_suits(&http->login, uri)))
        g_clear_pointer(&url, g_free);
    return url;
}

bool dk_http_send(DkHttp *http, const DkHttpRequest *request, GError **error)
{
    http->request = request;
    char *next = g_strdup(request->url);
    bool secure = dk_http_is_secure(http->login.home);
    for (int hops = 0; next; hops++) {
        g_free(http->url);
        http->url = next;
        g_autofree char *label = dk_http_label(http->url);
        g_autoptr(GUri) uri = dk_http_address(http->url, error);
        if (!uri || !dk_keep_going(error))
            return false;
        if (hops > MOST_REDIRECTS)
            return dk_fail(error, "%s: more than %d redirects", label, MOST_REDIRECTS);
        if (secure && !dk_http_is_secure(uri))
            return dk_fail(error, "an HTTPS server pointed to %s, which is not encrypted", label);
        secure = dk_http_is_secure(uri);
        if (!exchange(http, uri, error))
            return false;
        next = redirection(http);
    }
    return true;
}

int dk_http_status(const DkHttp *http)
{
    return (int)http->status;
}

const char *dk_http_header(const DkHttp *http, const char *name, size_t index)
{
    struct curl_header *header = NULL;
    return curl_easy_header(http->curl, name, index, CURLH_HEADER, -1, &header) == CURLHE_OK
               ? header->value
               : NULL;
}

int64_t dk_http_received(const DkHttp *http)
{
    curl_off_t size = 0;
    curl_easy_getinfo(http->curl, CURLINFO_SIZE_DOWNLOAD_T, &size);
    return size;
}

bool dk_http_is_framed(const DkHttp *http)
{
    long version = 0;
    curl_easy_getinfo(http->curl, CURLINFO_HTTP_VERSION, &version);
    return version > CURL_HTTP_VERSION_1_1 || dk_http_header(http, "Content-Length", 0) ||
           dk_http_header(http, "Transfer-Encoding", 0);
}

const char *dk_http_final_url(const DkHttp *http)
{
    return http->url;
}

bool dk_http_check_status(const DkHttp *http, GError **error)
{
    if (succeeded(http))
        return true;
    g_autoptr(GString) said = g_string_new(http->complaint->str);
    for (guint i = 0; i < http->login.secrets->len; i++)
        g_string_replace(said, http->login.secrets->pdata[i], "***", 0);
    const char *text = g_strstrip(said->str);
    /* A page of markup says nothing in its first line. */
    int shown =
        *text == '<' ? 0 : (int)dk_text_valid_length(text, MIN(strlen(text), COMPLAINT_SHOWN));
    long status = http->status;
    bool passing =
        status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
    g_autofree char *label = dk_http_label(http->url);
    return dk_fail_as(error, passing ? DK_ERROR_UNREACHABLE : DK_ERROR_FAILED,
                      "%s answered with HTTP status %ld%s%.*s", label, status, shown ? ": " : "",
                      shown, text);
}

#else

DkHttp *dk_http_new(const char *url G_GNUC_UNUSED, const DkHttpSettings *settings G_GNUC_UNUSED,
                    GError **error)
{
    (void)dk_fail(error, "this dimkit was built without libcurl, which HTTP needs");
    return NULL;
}

/* With no client to be had, nothing reaches the rest. */

void dk_http_free(DkHttp *http G_GNUC_UNUSED)
{
}

bool dk_http_send(DkHttp *http G_GNUC_UNUSED, const DkHttpRequest *request G_GNUC_UNUSED,
                  GError **error G_GNUC_UNUSED)
{
    g_assert_not_reached();
}

int dk_http_status(const DkHttp *http G_GNUC_UNUSED)
{
    g_assert_not_reached();
}

const char *dk_http_header(const DkHttp *http G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
                           size_t index G_GNUC_UNUSED)
{
    g_assert_not_reached();
}

int64_t dk_http_received(const DkHttp *http G_GNUC_UNUSED)
{
    g_assert_not_reached();
}

bool dk_http_is_framed(const DkHttp *http G_GNUC_UNUSED)
{
    g_assert_not_reached();
}

const char *dk_http_final_url(const DkHttp *http G_GNUC_UNUSED)
{
    g_assert_not_reached();
}

bool dk_http_check_status(const DkHttp *http G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    g_assert_not_reached();
}

#endif
