#include "config/document.h"

#include <string.h>

static void free_node(void *item)
{
    DkNode *node = item;
    g_free(node->text);
    g_ptr_array_unref(node->items);
    g_free(node);
}

DkDocument *dk_document_new(const char *path, GHashTable *parameters)
{
    DkDocument *document = g_new(DkDocument, 1);
    *document =
        (DkDocument){g_strdup(path), NULL, g_ptr_array_new_with_free_func(free_node), parameters};
    return document;
}

DkNode *dk_document_add(DkDocument *document, DkNodeKind kind, int line, const char *text)
{
    DkNode *node = g_new(DkNode, 1);
    *node = (DkNode){kind, line, g_strdup(text), g_ptr_array_new()};
    g_ptr_array_add(document->nodes, node);
    return node;
}

void dk_document_free(DkDocument *document)
{
    if (!document)
        return;
    g_ptr_array_unref(document->nodes);
    g_free(document->path);
    g_free(document);
}

bool dk_document_refuse(const DkDocument *document, int line, GError **error, const char *format,
                        ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return dk_usage(error, "%s:%d: %s", document->path, line, message);
}

/* Appends what NAME or NAME:-DEFAULT stands for. */
static bool append_parameter(const DkDocument *document, int line, char *reference, GString *out,
                             GError **error)
{
    char *fallback = strstr(reference, ":-");
    if (fallback)
        *fallback = '\0';
    const char *value =
        document->parameters ? g_hash_table_lookup(document->parameters, reference) : NULL;
    if (!value)
        value = g_getenv(reference);
    if (fallback && (!value || !*value))
        value = fallback + 2;
    if (!value) {
        return dk_document_refuse(document, line, error,
                                  "${%s} has no value; give it with --set %s=VALUE or in the "
                                  "environment",
                                  reference, reference);
    }
    g_string_append(out, value);
    return true;
}

char *dk_document_text(const DkDocument *document, const DkNode *node, const char *what,
                       GError **error)
{
    if (node->kind != DK_NODE_TEXT) {
        dk_document_refuse(document, node->line, error, "%s takes a single value", what);
        return NULL;
    }
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *at = node->text; *at;) {
        const char *close = g_str_has_prefix(at, "${") ? strchr(at, '}') : NULL;
        if (g_str_has_prefix(at, "$${")) {
            g_string_append(out, "${");
            at += 3;
        } else if (close) {
            g_autofree char *reference = g_strndup(at + 2, (size_t)(close - at - 2));
            if (!append_parameter(document, node->line, reference, out, error))
                return NULL;
            at = close + 1;
        } else {
            g_string_append_c(out, *at++);
        }
    }
    return g_string_free(g_steal_pointer(&out), FALSE);
}

bool dk_document_check_keys(const DkDocument *document, const DkNode *node, const char *what,
                            const char *const *known, GError **error)
{
    g_autofree char *list = g_strjoinv(", ", (char **)known);
    if (node->kind != DK_NODE_MAP)
        return dk_document_refuse(document, node->line, error, "%s needs keys: %s", what, list);
    for (size_t i = 0; i < node->items->len; i += 2) {
        const DkNode *key = dk_node_item(node, i);
        if (!g_strv_contains(known, key->text)) {
            return dk_document_refuse(document, key->line, error, "%s has no \"%s\"; it takes %s",
                                      what, key->text, list);
        }
    }
    return true;
}

DkNode *dk_node_get(const DkNode *map, const char *key)
{
    for (size_t i = 0; map->kind == DK_NODE_MAP && i + 1 < map->items->len; i += 2) {
        if (g_str_equal(dk_node_item(map, i)->text, key))
            return dk_node_item(map, i + 1);
    }
    return NULL;
}
