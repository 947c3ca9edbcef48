/* A YAML or XML file as one kind of tree, in which each node knows its line. */
#pragma once

#include "base/error.h"

enum {
    DK_MAX_DOCUMENT_SIZE = 4 * 1024 * 1024,
    DK_MAX_DOCUMENT_DEPTH = 32,
};

typedef enum {
    DK_NODE_TEXT,
    DK_NODE_LIST,
    DK_NODE_MAP,
} DkNodeKind;

typedef struct {
    DkNodeKind kind;
    int line;
    char *text;
    GPtrArray *items; /* of a list; a map has each key followed by its value */
} DkNode;

typedef struct {
    char *path;
    DkNode *root;
    GPtrArray *nodes;       /* all of them: an alias shares its anchor's */
    GHashTable *parameters; /* from --set; not owned */
} DkDocument;

/* These fail with a usage error that gives FILE:LINE. */
DkDocument *dk_document_read_yaml(const char *path, GHashTable *parameters, GError **error);

/* An element is a map of its attributes and children, or text. Each child's name has a list. */
DkDocument *dk_document_read_xml(const char *path, GHashTable *parameters, GError **error);

DkDocument *dk_document_new(const char *path, GHashTable *parameters);
DkNode *dk_document_add(DkDocument *document, DkNodeKind kind, int line, const char *text);
void dk_document_free(DkDocument *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkDocument, dk_document_free)

/* Sets a usage error at a line. Is false. */
bool dk_document_refuse(const DkDocument *document, int line, GError **error, const char *format,
                        ...) G_GNUC_PRINTF(4, 5);

/* A text node's value, with ${NAME} and ${NAME:-DEFAULT} replaced from the parameters or the
 * environment. $${ stands for ${. `what` names the value in a message. */
char *dk_document_text(const DkDocument *document, const DkNode *node, const char *what,
                       GError **error);

/* Fails unless `node` is a map whose keys are among `known`, which ends with NULL. */
bool dk_document_check_keys(const DkDocument *document, const DkNode *node, const char *what,
                            const char *const *known, GError **error);

static inline DkNode *dk_node_item(const DkNode *node, size_t index)
{
    return node->items->pdata[index];
}

/* The value of a map's key, or NULL. */
DkNode *dk_node_get(const DkNode *map, const char *key);
