#include "engine/sources/paging.h"

#include "base/log.h"
#include "base/text.h"
#include "row/number.h"

bool dk_paging_counts(const DkOptions *options)
{
    return dk_option_given(options, "offset-parameter") ||
           (dk_option_given(options, "page-parameter") && !dk_option_given(options, "next-page"));
}

/* Where the value of a query's parameter starts, or NULL. */
static const char *find_parameter(const char *url, const char *name)
{
    g_autofree char *escaped = g_uri_escape_string(name, NULL, FALSE);
    for (const char *at = strchr(url, '?'); at; at = strchr(at + 1, '&')) {
        const char *spelling = g_str_has_prefix(at + 1, name) ? name : escaped;
        if (g_str_has_prefix(at + 1, spelling) && at[1 + strlen(spelling)] == '=')
            return at + strlen(spelling) + 2;
    }
    return NULL;
}

static char *with_parameter(const char *url, const char *name, const char *value)
{
    g_autofree char *escaped = g_uri_escape_string(value, NULL, FALSE);
    const char *old = find_parameter(url, name);
    if (old)
        return g_strdup_printf("%.*s%s%s", (int)(old - url), url, escaped,
                               old + strcspn(old, "&#"));
    g_autofree char *escaped_name = g_uri_escape_string(name, "$", FALSE);
    return g_strdup_printf("%.*s%c%s=%s", (int)strcspn(url, "#"), url, strchr(url, '?') ? '&' : '?',
                           escaped_name, escaped);
}

static bool count_on(const DkPage *page, char **next, GError **error)
{
    const char *offset = dk_option_text(page->options, "offset-parameter");
    const char *name = offset ? offset : dk_option_text(page->options, "page-parameter");
    const char *value = find_parameter(page->url, name);
    int64_t number = 0;
    if (value ? !dk_integer_read_plain(value, strcspn(value, "&#"), &number) : !offset)
        return dk_fail(error,
                       "servers count from 0 or from 1, so the URL must name the first page, "
                       "as in ?%s=1",
                       name);
    g_autofree char *text =
        g_strdup_printf("%" G_GINT64_FORMAT, number + (offset ? page->rows : 1));
    *next = page->rows > 0 ? with_parameter(page->url, name, text) : NULL;
    return true;
}

/* As in Link: <https://example.com/rows?page=2>; rel="next" */
static char *link_in_headers(const DkHttp *http)
{
    g_autoptr(GRegex) pattern = g_regex_new(
        "<([^>]*)>[^<]*?;\\s*rel\\s*=\\s*(\"([^\"]* )?next( [^\"]*)?\"|next\\s*([,;]|$))",
        G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    const char *header;
    for (size_t i = 0; (header = dk_http_header(http, "Link", i)); i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(pattern, header, 0, &match))
            return g_match_info_fetch(match, 1);
    }
    return NULL;
}

/* Looks for one of `keys` at the top of the reply, and in the objects where APIs keep such things.
 * `*path` is where it was. */
static const char *find_value(const DkPage *page, const char *const *keys,
                              bool (*accept)(const DkPage *page, const char *value), char **path)
{
    static const char *const places[] = {
        "",      "links.",           "_links.",     "paging.",   "meta.",
        "info.", "meta.pagination.", "pagination.", "pageInfo.", "response_metadata."};
    for (; page->json && *keys; keys++) {
        for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
            g_free(*path);
            *path = g_strconcat(places[i], *keys, NULL);
            const char *value = dk_json_reader_value(page->json, *path);
            if (value && accept(page, value))
                return value;
        }
    }
    return NULL;
}

static bool is_link(const DkPage *page G_GNUC_UNUSED, const char *value)
{
    return strchr("/?", *value) || g_str_has_prefix(value, "http://") ||
           g_str_has_prefix(value, "https://");
}

static bool is_set(const DkPage *page G_GNUC_UNUSED, const char *value)
{
    return !g_str_equal(value, "false") && !g_str_equal(value, "0");
}

static bool exceeds_rows(const DkPage *page, const char *value)
{
    int64_t number;
    return dk_integer_read_plain(value, strlen(value), &number) && number > page->rows;
}

static bool exceeds_one(const DkPage *page G_GNUC_UNUSED, const char *value)
{
    return exceeds_rows(&(DkPage){.rows = 1}, value);
}

/* A first page that passed for the whole would make a sync delete the rest. */
static bool check_is_whole(const DkPage *page, GError **error)
{
    static const char *const more[] = {
        "has_more",        "hasMore",     "has_next",   "hasNextPage", "next",
        "next_page",       "next_cursor", "nextCursor", "next.after",  "nextPageToken",
        "next_page_token", "next_token",  "nextToken",  NULL};
    static const char *const totals[] = {"total",         "total_count",  "totalCount",
                                         "total_results", "totalResults", "totalElements",
                                         "count",         "@odata.count", NULL};
    static const char *const pages[] = {"total_pages", "totalPages", "last_page", "pages", NULL};
    g_autofree char *path = NULL;
    const char *counted = dk_http_header(page->http, "X-Total-Count", 0);
    if (counted && exceeds_rows(page, counted))
        path = g_strdup("X-Total-Count");
    else if (!find_value(page, more, is_set, &path) &&
             !find_value(page, totals, exceeds_rows, &path) &&
             !find_value(page, pages, exceeds_one, &path))
        return true;
    return dk_fail(error,
                   "its %s says that there is more than this page of %s row%s; say how to get the "
                   "next with --next-page, --page-parameter or --offset-parameter, or take just "
                   "this with --max-pages 1",
                   path, dk_count_text(page->rows).text, dk_plural(page->rows));
}

static char *named_link(const DkPage *page, const char *path)
{
    const char *value = page->json ? dk_json_reader_value(page->json, path) : NULL;
    value = value ? value : dk_http_header(page->http, path, 0);
    if (!value && page->number == 1)
        dk_log(DK_LOG_NOTE, "the first page has nothing at --next-page %s, so it is the only one",
               path);
    return value && *value && is_set(page, value) ? g_strdup(value) : NULL;
}

static char *usual_link(const DkPage *page)
{
    static const char *const keys[] = {
        "next",     "next.href",     "next.link",      "next_page",       "next_url",
        "nextLink", "next_page_url", "nextRecordsUrl", "@odata.nextLink", NULL};
    g_autofree char *path = NULL;
    char *link = link_in_headers(page->http);
    return link ? link : g_strdup(find_value(page, keys, is_link, &path));
}

bool dk_paging_next(const DkPage *page, char **next, GError **error)
{
    *next = NULL;
    if (dk_paging_counts(page->options))
        return count_on(page, next, error);
    const char *path = dk_option_text(page->options, "next-page");
    const char *parameter = dk_option_text(page->options, "page-parameter");
    g_autofree char *link = path ? named_link(page, path) : usual_link(page);
    if (!link)
        return page->number > 1 || check_is_whole(page, error);
    if (!parameter && !is_link(page, link) && !strchr(link, '?'))
        return dk_fail(error, "the next page is no URL; if it is a cursor, name the parameter that "
                              "takes it with --page-parameter");
    *next = parameter
                ? with_parameter(page->url, parameter, link)
                : g_uri_resolve_relative(dk_http_final_url(page->http), link,
                                         G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL);
    return *next || dk_fail(error, "the link to the next page is not a valid URL");
}
