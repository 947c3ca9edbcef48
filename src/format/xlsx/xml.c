#include "format/xlsx/xml.h"

#include "format/archive.h"
#include "row/number.h"

#include <libxml/parser.h>

enum {
    /* libxml2 takes quadratic time over the attributes of one tag. */
    LONGEST_TAG = 256 * 1024,
    LONGEST_TEXT = 16 * 1024 * 1024,
    DEEPEST = 100,
};

typedef struct {
    DkXml *xml;
    DkArchive *archive;
    xmlParserCtxt *library;
    size_t unheard; /* bytes given to the library since it last called back */
    int depth;
    GError *trouble; /* from reading */
} Parser;

char *dk_xml_string(const DkXml *xml, const char *name)
{
    DkValue value = dk_xml_attribute(xml, name);
    return g_strndup(value.length ? value.text : "", value.length);
}

int64_t dk_xml_number(const DkXml *xml, const char *name)
{
    DkValue value = dk_xml_attribute(xml, name);
    int64_t number;
    return dk_integer_read_plain(value.text, value.length, &number) ? number : -1;
}

static inline void after_event(Parser *parser)
{
    parser->unheard = 0;
    if (G_UNLIKELY(parser->xml->failure || parser->xml->has_enough))
        xmlStopParser(parser->library);
}

static void on_start(void *context, const xmlChar *name, const xmlChar *prefix G_GNUC_UNUSED,
                     const xmlChar *uri G_GNUC_UNUSED, int namespace_count G_GNUC_UNUSED,
                     const xmlChar **namespaces G_GNUC_UNUSED, int attribute_count,
                     int defaulted_count G_GNUC_UNUSED, const xmlChar **attributes)
{
    Parser *parser = context;
    DkXml *xml = parser->xml;
    xml->attributes = (const char *const *)attributes;
    xml->attribute_count = attribute_count;
    if (++parser->depth > DEEPEST)
        dk_fail(&xml->failure, "its XML is nested deeper than the limit of %d", DEEPEST);
    else
        xml->start(xml, (const char *)name);
    after_event(parser);
}

static void on_end(void *context, const xmlChar *name, const xmlChar *prefix G_GNUC_UNUSED,
                   const xmlChar *uri G_GNUC_UNUSED)
{
    Parser *parser = context;
    parser->depth--;
    if (parser->xml->end && !parser->xml->failure)
        parser->xml->end(parser->xml, (const char *)name);
    after_event(parser);
}

static void on_text(void *context, const xmlChar *text, int length)
{
    Parser *parser = context;
    DkXml *xml = parser->xml;
    parser->unheard = 0;
    if (!xml->text || xml->failure)
        return;
    dk_buffer_append(xml->text, text, (size_t)length);
    if (xml->text->length > LONGEST_TEXT)
        dk_fail(&xml->failure, "a cell is longer than the limit of %d MB", LONGEST_TEXT >> 20);
}

/* No workbook has one, and its entities could name other files. */
static void on_doctype(void *context, const xmlChar *name G_GNUC_UNUSED,
                       const xmlChar *public_id G_GNUC_UNUSED,
                       const xmlChar *system_id G_GNUC_UNUSED)
{
    Parser *parser = context;
    dk_fail(&parser->xml->failure, "it is damaged: its XML has a DOCTYPE");
    after_event(parser);
}

static void ignore_message(void *context G_GNUC_UNUSED, const char *format G_GNUC_UNUSED, ...)
{
}

static int read_more(void *context, char *bytes, int size)
{
    Parser *parser = context;
    if (parser->trouble || parser->xml->failure)
        return 0;
    if (parser->unheard > LONGEST_TAG)
        return dk_fail(&parser->trouble, "an XML tag in it is longer than the limit of %d KB",
                       LONGEST_TAG >> 10);
    /* After a fault the library would go on in silence, to the end. */
    if (parser->library && !parser->library->wellFormed)
        return 0;
    int64_t count = dk_archive_read(parser->archive, bytes, (size_t)size, &parser->trouble);
    parser->unheard += (size_t)MAX(count, 0);
    return (int)MAX(count, 0);
}

/* The part's checksum comes at its end. */
static bool read_to_end(DkArchive *archive, GError **error)
{
    char bytes[16 * 1024];
    int64_t count;
    do
        count = dk_archive_read(archive, bytes, sizeof bytes, error);
    while (count > 0);
    return count == 0;
}

bool dk_xml_parse(DkXml *xml, DkFile *workbook, const char *part, const DkReading *reading,
                  GError **error)
{
    g_autoptr(DkArchive) archive = dk_zip_open_member(workbook, part, reading, error);
    if (!archive)
        return false;
    xmlSAXHandler handler = {.initialized = XML_SAX2_MAGIC,
                             .startElementNs = on_start,
                             .endElementNs = on_end,
                             .characters = on_text,
                             .ignorableWhitespace = on_text,
                             .cdataBlock = on_text,
                             .internalSubset = on_doctype};
    Parser parser = {.xml = xml, .archive = archive};
    xmlInitParser();
    xmlSetGenericErrorFunc(NULL, ignore_message);
    parser.library =
        xmlCreateIOParserCtxt(&handler, &parser, read_more, NULL, &parser, XML_CHAR_ENCODING_NONE);
    if (!parser.library)
        return dk_fail(error, "cannot start libxml2");
    xmlCtxtUseOptions(parser.library, XML_PARSE_NONET | XML_PARSE_NOENT);
    xmlParseDocument(parser.library);
    bool is_sound = parser.library->wellFormed && (xml->has_enough || parser.depth == 0);
    xmlFreeParserCtxt(parser.library);
    xmlResetLastError();
    if (parser.trouble) {
        g_clear_error(&xml->failure);
        return dk_fail_with(error, &parser.trouble);
    }
    if (xml->failure)
        return dk_fail_with(error, &xml->failure);
    return read_to_end(archive, error) &&
           (is_sound || dk_fail(error, "it is damaged: %s is not valid XML", part));
}
