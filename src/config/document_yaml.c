#include "config/document.h"

#include "format/decode.h"

#include <yaml.h>

enum {
    MOST_KEYS = 4096
};

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

typedef struct {
    DkDocument *document;
    const char *text;
    yaml_parser_t parser;
    GHashTable *anchors;
} Reader;

static bool next_event(Reader *reader, yaml_event_t *event, GError **error)
{
    const yaml_parser_t *parser = &reader->parser;
    if (yaml_parser_parse(&reader->parser, event))
        return true;
    size_t line = parser->problem_mark.line;
    g_auto(GStrv) lines = g_strsplit(reader->text, "\n", (int)line + 2);
    const char *source = line < g_strv_length(lines) ? lines[line] : "";
    const char *hint = strstr(source, "${") ? "; inside { } or [ ], put ${NAME} in quotes" : "";
    if (source[strspn(source, " ")] == '\t')
        hint = "; indent with spaces, not tabs";
    else if (source[MIN(parser->problem_mark.column, strlen(source))] == '%')
        hint = "; put a value that starts with % in quotes";
    return dk_document_refuse(reader->document, (int)line + 1, error,
                              "this is not valid YAML: %s%s", parser->problem, hint);
}

static bool add_entry(Reader *reader, DkNode *map, DkNode *key, DkNode *value, GError **error)
{
    if (key->kind != DK_NODE_TEXT)
        return dk_document_refuse(reader->document, key->line, error, "a key must be plain text");
    if (dk_node_get(map, key->text)) {
        return dk_document_refuse(reader->document, key->line, error, "\"%s\" is given twice",
                                  key->text);
    }
    if (map->items->len >= MOST_KEYS * 2) {
        return dk_document_refuse(reader->document, key->line, error,
                                  "a mapping has more than the limit of %d keys", MOST_KEYS);
    }
    g_ptr_array_add(map->items, key);
    g_ptr_array_add(map->items, value);
    return true;
}

/* Turns a list of keys and values into a map, with the entries of `<<: *anchor` as defaults. */
static bool make_map(Reader *reader, DkNode *map, GError **error)
{
    g_autoptr(GPtrArray) given = map->items;
    map->items = g_ptr_array_new();
    const DkNode *defaults = NULL;
    for (size_t i = 0; i < given->len; i += 2) {
        DkNode *key = given->pdata[i];
        DkNode *value = given->pdata[i + 1];
        if (g_strcmp0(key->text, "<<") == 0 && value->kind == DK_NODE_MAP && !defaults)
            defaults = value;
        else if (!add_entry(reader, map, key, value, error))
            return false;
    }
    for (size_t i = 0; defaults && i < defaults->items->len; i += 2) {
        DkNode *key = dk_node_item(defaults, i);
        if (!dk_node_get(map, key->text) &&
            !add_entry(reader, map, key, dk_node_item(defaults, i + 1), error))
            return false;
    }
    return true;
}

static DkNode *read_node(Reader *reader, const yaml_event_t *event, int depth, GError **error);

static DkNode *read_collection(Reader *reader, DkNodeKind kind, int line, int depth, GError **error)
{
    if (depth >= DK_MAX_DOCUMENT_DEPTH) {
        dk_document_refuse(reader->document, line, error,
                           "this is nested deeper than the limit of %d", DK_MAX_DOCUMENT_DEPTH);
        return NULL;
    }
    DkNode *node = dk_document_add(reader->document, kind, line, NULL);
    for (;;) {
        g_auto(yaml_event_t) event = {0};
        if (!next_event(reader, &event, error))
            return NULL;
        if (event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT)
            return kind == DK_NODE_LIST || make_map(reader, node, error) ? node : NULL;
        DkNode *item = read_node(reader, &event, depth + 1, error);
        if (!item)
            return NULL;
        /* It may be part of a password, so no later message may quote it as a key. */
        if (reader->parser.state == YAML_PARSE_FLOW_MAPPING_EMPTY_VALUE_STATE) {
            dk_document_refuse(reader->document, item->line, error,
                               "an entry in { } is not NAME: VALUE; put a space after the colon, "
                               "and quotes around a value that has a comma");
            return NULL;
        }
        g_ptr_array_add(node->items, item);
    }
}

static DkNode *read_node(Reader *reader, const yaml_event_t *event, int depth, GError **error)
{
    int line = (int)event->start_mark.line + 1;
    const yaml_char_t *anchor;
    DkNode *node;
    if (event->type == YAML_ALIAS_EVENT) {
        node = g_hash_table_lookup(reader->anchors, event->data.alias.anchor);
        if (!node)
            dk_document_refuse(reader->document, line, error, "this alias has no anchor above it");
        return node;
    }
    if (event->type == YAML_SCALAR_EVENT) {
        /* To YAML the first word is then a tag, and no part of the value. */
        if (event->data.scalar.tag && *event->data.scalar.tag == '!') {
            dk_document_refuse(reader->document, line, error,
                               "put a value that starts with ! in quotes");
            return NULL;
        }
        anchor = event->data.scalar.anchor;
        node = dk_document_add(reader->document, DK_NODE_TEXT, line,
                               (const char *)event->data.scalar.value);
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        anchor = event->data.sequence_start.anchor;
        node = read_collection(reader, DK_NODE_LIST, line, depth, error);
    } else {
        anchor = event->data.mapping_start.anchor;
        node = read_collection(reader, DK_NODE_MAP, line, depth, error);
    }
    if (node && anchor)
        g_hash_table_insert(reader->anchors, g_strdup((const char *)anchor), node);
    return node;
}

static bool read_stream(Reader *reader, GError **error)
{
    DkDocument *document = reader->document;
    for (;;) {
        g_auto(yaml_event_t) event = {0};
        if (!next_event(reader, &event, error))
            return false;
        if (event.type == YAML_STREAM_END_EVENT)
            return document->root || dk_document_refuse(document, 1, error, "the file is empty");
        if (event.type < YAML_ALIAS_EVENT ||
            (event.type == YAML_SCALAR_EVENT && event.data.scalar.length == 0))
            continue;
        if (document->root) {
            return dk_document_refuse(document, (int)event.start_mark.line + 1, error,
                                      "a second document starts here; remove the --- above it");
        }
        document->root = read_node(reader, &event, 0, error);
        if (!document->root)
            return false;
    }
}

DkDocument *dk_document_read_yaml(const char *path, GHashTable *parameters, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *text = dk_text_file_read(path, DK_MAX_DOCUMENT_SIZE, &cause);
    if (!text) {
        dk_usage(error, "%s", cause->message);
        return NULL;
    }
    g_autoptr(DkDocument) document = dk_document_new(path, parameters);
    g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Reader reader = {.document = document, .text = text, .anchors = anchors};
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, strlen(text));
    bool done = read_stream(&reader, error);
    yaml_parser_delete(&reader.parser);
    return done ? g_steal_pointer(&document) : NULL;
}
