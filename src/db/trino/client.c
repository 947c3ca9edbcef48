/* Trino's client protocol: POST the statement, then GET each nextUri until there is none. */
#include "db/trino/trino.h"

#include "base/interrupt.h"
#include "row/convert.h"

enum {
    FIRST_PAUSE = 75 * 1000,
    LONGEST_PAUSE = 2 * 1000 * 1000,
    LARGEST_PAGE = 256 * 1024 * 1024,
    HTTP_OK = 200,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_BAD_GATEWAY = 502,
    HTTP_GATEWAY_TIMEOUT = 504,
};

static bool gather(void *body, const char *bytes, size_t size, GError **error)
{
    return g_string_append_len(body, bytes, (gssize)size)->len <= LARGEST_PAGE ||
           dk_fail(error, "a page of the result is larger than 256 MB");
}

static bool check_status(const DkTrino *trino, GError **error)
{
    int status = dk_http_status(trino->http);
    g_autoptr(GError) cause = NULL;
    if (status == HTTP_OK)
        return true;
    if (dk_http_check_status(trino->http, &cause))
        return dk_fail(error, "the server answered with HTTP status %d, and no result", status);
    bool may_pass = status == HTTP_TOO_MANY_REQUESTS ||
                    (status >= HTTP_BAD_GATEWAY && status <= HTTP_GATEWAY_TIMEOUT);
    bool is_login = status == HTTP_UNAUTHORIZED || status == HTTP_FORBIDDEN;
    return dk_fail_as(error, may_pass ? DK_ERROR_UNREACHABLE : DK_ERROR_FAILED, "%s%s",
                      is_login ? "the server is up, but refused the login: " : "", cause->message);
}

/* Any request can be repeated: a page stays until the next is asked for, and a statement does not
 * start until its first is. */
static bool exchange(DkTrino *trino, DkHttpRequest request, GString *body, GError **error)
{
    g_auto(GStrv) headers = dk_trino_request_headers(trino);
    request.headers = (const char *const *)headers;
    request.receive = gather;
    request.context = body;
    int64_t deadline = g_get_monotonic_time() + trino->retry_time;
    for (int64_t pause = FIRST_PAUSE;; pause = MIN(pause * 2, LONGEST_PAUSE)) {
        g_autoptr(GError) cause = NULL;
        g_string_truncate(body, 0);
        bool answered = dk_http_send(trino->http, &request, &cause);
        if (answered && check_status(trino, &cause)) {
            trino->has_answered = true;
            return true;
        }
        const char *asked = answered ? dk_http_header(trino->http, "Retry-After", 0) : NULL;
        int64_t seconds = asked ? g_ascii_strtoll(asked, NULL, 10) : 0;
        int64_t wait = MAX(pause, CLAMP(seconds, 0, G_MAXINT) * DK_SECOND);
        if (cause->code != DK_ERROR_UNREACHABLE || (!answered && !trino->has_answered) ||
            g_get_monotonic_time() + wait > deadline) {
            trino->is_lost |= cause->code == DK_ERROR_UNREACHABLE;
            return dk_fail_with(error, &cause);
        }
        if (!dk_pause(wait, error))
            return false;
    }
}

static void cancel(DkTrino *trino, const char *url)
{
    g_auto(GStrv) headers = dk_trino_request_headers(trino);
    dk_interrupt_hold();
    dk_http_send(trino->http,
                 &(DkHttpRequest){"DELETE", url, .headers = (const char *const *)headers}, NULL);
    dk_interrupt_release();
}

static DkErrorCode classify(const DkTrinoPage *page, const GString *json)
{
    static const struct {
        const char *name;
        DkErrorCode code;
    } codes[] = {
        {"TABLE_NOT_FOUND", DK_ERROR_MISSING},       {"COLUMN_NOT_FOUND", DK_ERROR_MISSING},
        {"SCHEMA_NOT_FOUND", DK_ERROR_MISSING},      {"SERVER_STARTING_UP", DK_ERROR_UNREACHABLE},
        {"ICEBERG_COMMIT_ERROR", DK_ERROR_CONFLICT}, {"TRANSACTION_CONFLICT", DK_ERROR_CONFLICT},
    };
    /* Iceberg's word for a catalogue that did not say whether it took the commit. */
    if (strstr(json->str, "CommitStateUnknownException"))
        return DK_ERROR_OUTCOME_UNKNOWN;
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++) {
        if (g_str_equal(page->error_name, codes[i].name))
            return codes[i].code;
    }
    return DK_ERROR_FAILED;
}

/* The text is a timestamp, a space, and a zone's name or offset. */
static void read_instant(DkValue *value, DkArena *arena)
{
    g_autofree char *text = dk_value_to_string(value);
    const char *space = strrchr(text, ' ');
    g_autoptr(DkZone) zone = space ? dk_zone_new(space + 1) : NULL;
    if (!zone)
        return;
    DkValue time = dk_bytes(DK_TEXT, value->text, (size_t)(space - text));
    if (dk_convert(&(DkConverter){.type.kind = DK_INSTANT, .source_zone = zone}, &time, arena) ==
        DK_FITS)
        *value = time;
}

static void read_binary(DkValue *value, DkArena *arena)
{
    int state = 0;
    guint saved = 0;
    guchar *bytes = dk_arena_alloc(arena, value->length + 3);
    size_t size = g_base64_decode_step(value->text, value->length, bytes, &state, &saved);
    *value = dk_bytes(DK_BINARY, (const char *)bytes, size);
}

static bool deliver(DkTrinoPage *page, DkQuery *query, GError **error)
{
    size_t width = page->is_update ? 0 : page->names->len;
    bool describes = query->columns && query->columns->count == 0;
    DkValue *cells = dk_buffer_items(&page->cells, DkValue);
    query->affected = MAX(query->affected, page->update_count);
    for (size_t i = 0; i < width; i++) {
        DkType type = dk_trino_dialect.parse_type(page->types->pdata[i]);
        if (describes)
            dk_schema_add(query->columns, page->names->pdata[i], type);
        for (size_t row = 0;
             (type.kind == DK_INSTANT || type.kind == DK_BINARY) && row < page->rows; row++) {
            DkValue *cell = &cells[row * width + i];
            if (cell->kind != DK_NULL)
                (type.kind == DK_INSTANT ? read_instant : read_binary)(cell, &page->arena);
        }
    }
    if (query->columns && page->rows > 0 && width > 0 && width != query->columns->count)
        return dk_fail(error, "the result changed its columns between two pages");
    for (size_t row = 0; query->on_row && width > 0 && row < page->rows; row++) {
        if (!query->on_row(query->context, cells + row * width, width, error))
            return false;
    }
    return true;
}

bool dk_trino_run(DkTrino *trino, DkQuery *query, bool writes, GError **error)
{
    g_autoptr(GString) json = g_string_new(NULL);
    g_autofree char *next_url = NULL;
    g_autoptr(GError) cause = NULL;
    DkHttpRequest request = {
        .url = trino->statement_url, .body = query->sql, .body_size = strlen(query->sql)};
    while (exchange(trino, request, json, &cause)) {
        g_auto(DkTrinoPage) page = {0};
        dk_trino_update_session(trino);
        if (!dk_trino_page_read(&page, json, &cause))
            break;
        if (page.error_name) {
            return dk_fail_as(error, classify(&page, json), "%s",
                              page.error_message ? page.error_message : page.error_name);
        }
        g_free(next_url);
        next_url = g_steal_pointer(&page.next_url);
        if (!deliver(&page, query, &cause))
            break;
        if (!next_url)
            return true;
        request = (DkHttpRequest){.url = next_url};
    }
    if (next_url && !trino->is_lost)
        cancel(trino, next_url);
    /* It may have been about to commit, which cancelling does not stop. */
    if (next_url && writes)
        cause->code = DK_ERROR_OUTCOME_UNKNOWN;
    return dk_fail_with(error, &cause);
}
