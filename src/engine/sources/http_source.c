/* A download, or the pages of an API's reply, as one source. */
#include "engine/sources/remote.h"

#include "base/log.h"
#include "config/values.h"
#include "engine/sources/files.h"
#include "engine/sources/paging.h"

#define HEADER_PREFIX "header."

enum {
    MOST_PAGES = 100000
};

typedef struct {
    const DkRemote *remote;
    DkReading reading;
    DkHttp *http;
    DkJsonReader *json;
    DkUnion whole;
    GHashTable *seen; /* digests of the pages' URLs, and of their bodies */
    /* Of the page: */
    char *url;
    int64_t number;
    DkFile *body; /* NULL where there is none */
} Download;

static void clear_download(Download *download)
{
    dk_http_free(download->http);
    dk_json_reader_free(download->json);
    dk_union_clear(&download->whole);
    g_hash_table_unref(download->seen);
    g_free(download->url);
    dk_file_free(download->body);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Download, clear_download)

static DkHttp *new_client(const DkRemote *remote, GError **error)
{
    static const char *const known[] = {
        "user", "token", HEADER_PREFIX "*", "ca_file", "timeout", "connect_timeout", NULL};
    g_autofree char *ca_file = dk_remote_path(remote, "ca_file");
    g_autoptr(GPtrArray) headers = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    const GPtrArray *options = remote->named ? remote->named->options : NULL;
    for (guint i = 0; options && i < options->len; i += 2) {
        const char *name = options->pdata[i];
        if (g_str_has_prefix(name, HEADER_PREFIX))
            g_ptr_array_add(headers, g_strconcat(name + strlen(HEADER_PREFIX), ": ",
                                                 options->pdata[i + 1], NULL));
    }
    DkHttpSettings settings = {.user = dk_remote_setting(remote, "user"),
                               .password = remote->named ? remote->named->password : NULL,
                               .token = dk_remote_setting(remote, "token"),
                               .headers = (const char *const *)headers->pdata,
                               .ca_file = ca_file};
    /* So that a token can come from a password-file. */
    if (!settings.user && !settings.token &&
        !g_regex_match_simple("://[^/?#]*@", remote->url, G_REGEX_RAW, 0))
        settings.token = g_steal_pointer(&settings.password);
    return dk_remote_check_settings(remote, known, error) &&
                   dk_remote_number(remote, "timeout", &settings.silence_seconds, error) &&
                   dk_remote_number(remote, "connect_timeout", &settings.connect_seconds, error)
               ? dk_http_new(remote->url, &settings, error)
               : NULL;
}

static bool receive(void *context, const char *bytes, size_t size, GError **error)
{
    Download *download = context;
    if (!download->body && !(download->body = dk_file_private(error)))
        return false;
    return dk_file_append(download->body, bytes, size, error) &&
           (dk_reading_check_size(&download->reading, dk_http_received(download->http),
                                  dk_file_size(download->body), error) ||
            dk_fail_within(error, "%s: ", download->remote->name));
}

static bool fetch(void *context, int64_t *pause, GError **error)
{
    Download *download = context;
    DkHttp *http = download->http;
    g_clear_pointer(&download->body, dk_file_free);
    if (!dk_http_send(
            http, &(DkHttpRequest){.url = download->url, .receive = receive, .context = download},
            error))
        return false;
    int status = dk_http_status(http);
    const char *wish = dk_http_header(http, "Retry-After", 0);
    int64_t seconds;
    if (wish && dk_integer_read_plain(wish, strlen(wish), &seconds))
        *pause = MAX(*pause, MIN(seconds, INT_MAX) * DK_SECOND);
    /* Some servers have no page past the last. */
    if (status == 404 && download->number > 1 && dk_paging_counts(download->remote->options))
        return true;
    return dk_http_check_status(http, error) &&
           (status == 200 || status == 203 || status == 204 ||
            dk_fail(error, "%s answered with HTTP status %d, which is not its whole content",
                    download->remote->name, status));
}

/* JSON and workbooks show their own ends. */
static bool may_be_cut(const Download *download)
{
    DkFile *body = download->body;
    DkFormat format;
    char last;
    return body && !dk_http_is_framed(download->http) &&
           dk_input_format(&(DkInput){body, download->remote->name}, &download->reading, &format,
                           NULL) &&
           format == DK_FORMAT_CSV && dk_file_read(body, dk_file_size(body) - 1, &last, 1, NULL) &&
           last != '\n';
}

/* A connection hardly breaks twice at the same byte. */
static bool fetch_whole(void *context, int64_t *pause, GError **error)
{
    Download *download = context;
    if (!fetch(download, pause, error))
        return false;
    if (!may_be_cut(download))
        return true;
    int64_t size = dk_file_size(download->body);
    return fetch(download, pause, error) &&
           (!may_be_cut(download) || dk_file_size(download->body) == size ||
            dk_fail_as(error, DK_ERROR_UNREACHABLE,
                       "%s: the reply seems cut short: it has no Content-Length, and stops within "
                       "a line, at another place each time",
                       download->remote->name));
}

static bool count_rows(DkSource *source, int64_t *rows, GError **error)
{
    g_auto(DkBatch) batch = {.size_hint = 128 * 1024};
    do {
        if (!dk_source_next(source, &batch, error))
            return false;
        *rows += (int64_t)batch.rows;
    } while (batch.rows > 0);
    dk_source_rewind(source);
    return true;
}

static bool read_input(Download *download, const DkInput *input, DkPage *page, GError **error)
{
    DkFormat format;
    if (!dk_input_format(input, &download->reading, &format, error))
        return false;
    bool is_json = format >= DK_FORMAT_JSON;
    if (download->json ? !is_json : is_json && download->number > 1)
        return dk_fail(error, "%s is not in the format of the page before it", input->name);
    if (!is_json) {
        g_autoptr(DkSource) source = dk_input_open(input, &download->reading, error);
        bool needs_count =
            dk_paging_counts(page->options) || dk_http_header(download->http, "X-Total-Count", 0);
        return source && (!needs_count || count_rows(source, &page->rows, error)) &&
               dk_union_add(&download->whole, g_steal_pointer(&source), error);
    }
    if (!download->json)
        download->json = dk_json_reader_new(download->remote->name, &download->reading);
    const char *type = dk_http_header(download->http, "Content-Type", 0);
    bool by_lines = format == DK_FORMAT_JSON_LINES || (type && strstr(type, "ndjson"));
    page->json = download->json;
    if (!dk_json_reader_add(download->json, dk_file_share(input->file), input->name, by_lines,
                            error))
        return false;
    page->rows += dk_json_reader_row_count(download->json);
    return true;
}

static bool read_page(Download *download, DkPage *page, GError **error)
{
    const char *source = download->remote->name;
    g_autofree char *name = page->number > 1
                                ? g_strdup_printf("%s page %" G_GINT64_FORMAT, source, page->number)
                                : g_strdup(source);
    if (!download->body)
        return page->number > 1 || dk_http_status(download->http) == 204 ||
               dk_fail(error, "%s sent an empty reply", name);
    g_autoptr(GArray) inputs =
        dk_unpack(g_steal_pointer(&download->body), name, &download->reading, error);
    for (guint i = 0; inputs && i < inputs->len; i++) {
        if (!read_input(download, &g_array_index(inputs, DkInput, i), page, error))
            return false;
    }
    if (!inputs || page->rows == 0 || !dk_paging_counts(page->options))
        return inputs != NULL;
    char *checksum = dk_inputs_checksum(inputs, dk_inputs_size(inputs), error);
    return checksum &&
           (g_hash_table_add(download->seen, checksum) ||
            dk_fail(error, "%s repeats an earlier page; check the name of the paging parameter",
                    name));
}

static bool read_pages(Download *download, GError **error)
{
    const DkRemote *remote = download->remote;
    int64_t wanted = dk_read_integer(dk_option_text(remote->options, "max-pages"));
    if (remote->step->run->mode == DK_RUN_CHECK)
        wanted = 1;
    for (int64_t rows = 0; download->url; dk_progress("downloading", rows, 0)) {
        DkPage page = {remote->options, download->http, .url = download->url,
                       .number = ++download->number};
        if (!g_hash_table_add(download->seen,
                              g_compute_checksum_for_string(G_CHECKSUM_SHA256, download->url, -1)))
            return dk_fail(error, "%s: its pages lead round in a circle", remote->name);
        if (!wanted && page.number > MOST_PAGES)
            return dk_fail(error, "%s has more than %d pages; --max-pages allows more",
                           remote->name, MOST_PAGES);
        if (!dk_remote_patiently(remote, fetch_whole, download, error) ||
            !read_page(download, &page, error))
            return false;
        rows += page.rows;
        char *next = NULL;
        if (page.number != wanted && !dk_paging_next(&page, &next, error))
            return dk_fail_within(error, "%s: ", remote->name);
        g_free(download->url);
        download->url = next;
    }
    return true;
}

DkSource *dk_http_source_open(const DkRemote *remote, GError **error)
{
    g_auto(Download)
        download = {.remote = remote,
                    .reading = dk_reading_of(remote->step, remote->options),
                    .http = new_client(remote, error),
                    .whole = dk_union_of(remote->step, remote->options, remote->name),
                    .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                    .url = g_strdup(remote->url)};
    if (!download.http || !read_pages(&download, error) ||
        (download.json &&
         !dk_union_add(&download.whole, dk_json_reader_finish(download.json, error), error)))
        return NULL;
    DkSource *source = dk_union_finish(&download.whole);
    return source ? source : &dk_records_new(sizeof(DkRecords), remote->name, 0)->source;
}
