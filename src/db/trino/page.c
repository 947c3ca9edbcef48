/* Reads the protocol's QueryResults. Numbers keep their text, so that none is rounded. */
#include "db/trino/trino.h"

#include "base/text.h"

#include <yajl/yajl_parse.h>

enum {
    TOP = 1,
    ERROR_DEPTH = 2,
    ROW_DEPTH = 3, /* and a column's */
};

typedef struct {
    DkTrinoPage *page;
    int depth;
    GString *member; /* of the document */
    GString *key;    /* the last within it, at ERROR_DEPTH or ROW_DEPTH */
    bool in_data;
    GString *nested; /* the JSON of the cell that is being read */
} Reader;

static bool is_at(const Reader *reader, int depth, const char *member, const char *key)
{
    return reader->depth == depth && g_str_equal(reader->member->str, member) &&
           (!key || g_str_equal(reader->key->str, key));
}

static bool is_nested(const Reader *reader)
{
    return reader->in_data && reader->depth > ROW_DEPTH;
}

static void separate(GString *json)
{
    if (json->len > 0 && !strchr("[{:", json->str[json->len - 1]))
        g_string_append_c(json, ',');
}

static void add_cell(DkTrinoPage *page, const char *text, size_t length)
{
    *dk_buffer_push(&page->cells, DkValue) =
        text ? dk_bytes(DK_TEXT, length ? dk_arena_copy(&page->arena, text, length) : "", length)
             : dk_null();
}

static void keep(char **place, const char *text, size_t length)
{
    g_free(*place);
    *place = g_strndup(text, length);
}

static void take_attribute(const Reader *reader, const char *text, size_t length)
{
    DkTrinoPage *page = reader->page;
    page->has_id |= is_at(reader, TOP, "id", NULL);
    page->is_update |= is_at(reader, TOP, "updateType", NULL);
    if (is_at(reader, TOP, "nextUri", NULL)) {
        keep(&page->next_url, text, length);
    } else if (is_at(reader, TOP, "updateCount", NULL)) {
        g_autofree char *digits = g_strndup(text, length);
        page->update_count = g_ascii_strtoll(digits, NULL, 10);
    } else if (is_at(reader, ERROR_DEPTH, "error", "message")) {
        keep(&page->error_message, text, length);
    } else if (is_at(reader, ERROR_DEPTH, "error", "errorName")) {
        keep(&page->error_name, text, length);
    } else if (is_at(reader, ROW_DEPTH, "columns", "name")) {
        g_ptr_array_add(page->names, g_strndup(text, length));
    } else if (is_at(reader, ROW_DEPTH, "columns", "type")) {
        g_ptr_array_add(page->types, g_strndup(text, length));
    }
}

/* `text` is NULL for null. */
static int take_scalar(Reader *reader, const char *text, size_t length, bool is_string)
{
    if (is_nested(reader)) {
        separate(reader->nested);
        if (is_string)
            dk_text_append_json(reader->nested, text, length);
        else
            g_string_append_len(reader->nested, text ? text : "null", text ? (gssize)length : -1);
    } else if (reader->in_data && reader->depth == ROW_DEPTH) {
        add_cell(reader->page, text, length);
    } else if (text) {
        take_attribute(reader, text, length);
    }
    return true;
}

static int on_null(void *reader)
{
    return take_scalar(reader, NULL, 0, false);
}

static int on_boolean(void *reader, int value)
{
    const char *word = value ? "true" : "false";
    return take_scalar(reader, word, strlen(word), false);
}

static int on_number(void *reader, const char *text, size_t length)
{
    return take_scalar(reader, text, length, false);
}

static int on_string(void *reader, const unsigned char *text, size_t length)
{
    return take_scalar(reader, (const char *)text, length, true);
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
    Reader *reader = context;
    if (is_nested(reader)) {
        on_string(reader, text, length);
        g_string_append_c(reader->nested, ':');
    } else if (reader->depth <= ROW_DEPTH) {
        GString *name = reader->depth == TOP ? reader->member : reader->key;
        g_string_append_len(g_string_truncate(name, 0), (const char *)text, (gssize)length);
        reader->in_data = g_str_equal(reader->member->str, "data");
    }
    return true;
}

static int open_container(Reader *reader, char bracket)
{
    DkTrinoPage *page = reader->page;
    if (is_at(reader, TOP, "error", NULL) && !page->error_name)
        page->error_name = g_strdup("an error without a name");
    reader->depth++;
    page->rows += reader->in_data && reader->depth == ROW_DEPTH;
    if (is_nested(reader)) {
        separate(reader->nested);
        g_string_append_c(reader->nested, bracket);
    }
    /* Rows in any other form, such as spooled segments, were not asked for. */
    return !reader->in_data || is_nested(reader) || bracket == '[';
}

static int close_container(Reader *reader, char bracket)
{
    if (is_nested(reader))
        g_string_append_c(reader->nested, bracket);
    if (--reader->depth == ROW_DEPTH && reader->in_data) {
        add_cell(reader->page, reader->nested->str, reader->nested->len);
        g_string_truncate(reader->nested, 0);
    }
    return true;
}

static int on_map(void *reader)
{
    return open_container(reader, '{');
}

static int on_map_end(void *reader)
{
    return close_container(reader, '}');
}

static int on_array(void *reader)
{
    return open_container(reader, '[');
}

static int on_array_end(void *reader)
{
    return close_container(reader, ']');
}

bool dk_trino_page_read(DkTrinoPage *page, const GString *json, GError **error)
{
    static const yajl_callbacks callbacks = {on_null,    on_boolean, NULL,        NULL,
                                             on_number,  on_string,  on_map,      on_key,
                                             on_map_end, on_array,   on_array_end};
    g_autoptr(GString) member = g_string_new(NULL);
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GString) nested = g_string_new(NULL);
    page->names = g_ptr_array_new_with_free_func(g_free);
    page->types = g_ptr_array_new_with_free_func(g_free);
    Reader reader = {page, .member = member, .key = key, .nested = nested};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &reader);
    bool parsed =
        yajl_parse(parser, (const unsigned char *)json->str, json->len) == yajl_status_ok &&
        yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    return (parsed && page->has_id && page->names->len == page->types->len &&
            dk_buffer_count(&page->cells, DkValue) == page->rows * page->names->len) ||
           dk_fail(error, "the server's reply is not one of Trino's; check the host and port");
}

void dk_trino_page_clear(DkTrinoPage *page)
{
    g_free(page->next_url);
    g_free(page->error_name);
    g_free(page->error_message);
    g_clear_pointer(&page->names, g_ptr_array_unref);
    g_clear_pointer(&page->types, g_ptr_array_unref);
    dk_buffer_clear(&page->cells);
    dk_arena_clear(&page->arena);
}
