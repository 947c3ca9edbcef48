#include "config/document.h"

#include "base/file.h"

#include <libxml/parser.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlParserCtxt, xmlFreeParserCtxt)

static DkNode *text_of(DkDocument *document, const xmlNode *node, int line)
{
    xmlChar *content = xmlNodeGetContent(node);
    DkNode *text = dk_document_add(document, DK_NODE_TEXT, line, content ? (char *)content : "");
    xmlFree(content);
    return text;
}

static void put(DkDocument *document, DkNode *map, const xmlChar *key, DkNode *value)
{
    g_ptr_array_add(map->items,
                    dk_document_add(document, DK_NODE_TEXT, value->line, (const char *)key));
    g_ptr_array_add(map->items, value);
}

/* libxml2 has already limited the depth. */
static DkNode *convert(DkDocument *document, xmlNode *element, GError **error)
{
    int line = (int)xmlGetLineNo(element);
    if (!element->properties && !xmlFirstElementChild(element) && element->parent->parent)
        return text_of(document, element, line);
    DkNode *map = dk_document_add(document, DK_NODE_MAP, line, NULL);
    for (xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
        if (!attribute->ns)
            put(document, map, attribute->name, text_of(document, (xmlNode *)attribute, line));
    }
    for (xmlNode *child = element->children; child; child = child->next) {
        if ((child->type == XML_TEXT_NODE || child->type == XML_CDATA_SECTION_NODE) &&
            !xmlIsBlankNode(child)) {
            dk_document_refuse(document, line, error, "<%s> has stray text in it", element->name);
            return NULL;
        }
        if (child->type != XML_ELEMENT_NODE)
            continue;
        DkNode *item = convert(document, child, error);
        if (!item)
            return NULL;
        DkNode *list = dk_node_get(map, (const char *)child->name);
        if (!list || list->kind != DK_NODE_LIST) {
            list = dk_document_add(document, DK_NODE_LIST, item->line, NULL);
            put(document, map, child->name, list);
        }
        g_ptr_array_add(list->items, item);
    }
    return map;
}

typedef struct {
    DkDocument *document;
    GError *error; /* the first, which the others follow from */
} Complaints;

static void complain(Complaints *complaints, int line, const char *message)
{
    if (!complaints->error) {
        dk_document_refuse(complaints->document, line, &complaints->error,
                           "this is not valid XML: %.*s", (int)strcspn(message, "\n"), message);
    }
}

static void note_error(void *parser, xmlErrorPtr problem)
{
    /* libxml2's own words would quote what follows an & in a password. */
    bool is_entity = problem->code == XML_ERR_UNDECLARED_ENTITY ||
                     problem->code == XML_ERR_ENTITYREF_SEMICOL_MISSING;
    if (problem->level >= XML_ERR_ERROR) {
        complain(((xmlParserCtxt *)parser)->_private, problem->line,
                 is_entity ? "write & as &amp;" : problem->message);
    }
}

static void refuse_doctype(void *context, const xmlChar *name G_GNUC_UNUSED,
                           const xmlChar *public_id G_GNUC_UNUSED,
                           const xmlChar *system_id G_GNUC_UNUSED)
{
    xmlParserCtxt *parser = context;
    complain(parser->_private, parser->input->line, "a DOCTYPE is not allowed here");
    xmlStopParser(parser);
}

static char *read_bytes(const char *path, size_t *size, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(DkFile) file = dk_file_open(path, &cause);
    if (file && dk_file_size(file) > DK_MAX_DOCUMENT_SIZE)
        dk_fail(&cause, "%s is larger than the limit of %d MB", path, DK_MAX_DOCUMENT_SIZE >> 20);
    *size = cause ? 0 : (size_t)dk_file_size(file);
    g_autofree char *bytes = g_malloc(*size + 1);
    if (!cause && dk_file_read(file, 0, bytes, *size, &cause))
        return g_steal_pointer(&bytes);
    dk_usage(error, "%s", cause->message);
    return NULL;
}

DkDocument *dk_document_read_xml(const char *path, GHashTable *parameters, GError **error)
{
    size_t size;
    g_autofree char *bytes = read_bytes(path, &size, error);
    if (!bytes)
        return NULL;
    g_autoptr(DkDocument) document = dk_document_new(path, parameters);
    Complaints complaints = {document, NULL};
    g_autoptr(xmlParserCtxt) parser = xmlNewParserCtxt();
    parser->_private = &complaints;
    parser->sax->serror = (xmlStructuredErrorFunc)note_error;
    parser->sax->internalSubset = refuse_doctype;
    g_autoptr(xmlDoc) tree =
        xmlCtxtReadMemory(parser, bytes, (int)size, NULL, NULL, XML_PARSE_NONET);
    xmlNode *root = tree ? xmlDocGetRootElement(tree) : NULL;
    if (!root || !xmlStrEqual(root->name, (const xmlChar *)"dimkit"))
        complain(&complaints, 1, "the outermost element must be <dimkit>");
    if (complaints.error) {
        g_propagate_error(error, complaints.error);
        return NULL;
    }
    document->root = convert(document, root, error);
    return document->root ? g_steal_pointer(&document) : NULL;
}
