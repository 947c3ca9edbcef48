/* Streams one XML part of a workbook through callbacks. Names come without their namespaces. */
#pragma once

#include "format/reading.h"

typedef struct DkXml DkXml;

/* The first member of a parser's own state. */
struct DkXml {
    void (*start)(DkXml *xml, const char *name);
    void (*end)(DkXml *xml, const char *name); /* optional */
    DkBuffer *text;  /* while it is set, the document's text is added to it */
    bool has_enough; /* set it to pass over the rest */
    GError *failure; /* set it to stop */
    /* Of the element that starts: */
    const char *const *attributes;
    int attribute_count;
};

/* Fails with DK_ERROR_MISSING where the workbook lacks the part. */
bool dk_xml_parse(DkXml *xml, DkFile *workbook, const char *part, const DkReading *reading,
                  GError **error);

/* In `start`: a view of the attribute's value, or NULL. */
static inline DkValue dk_xml_attribute(const DkXml *xml, const char *name)
{
    /* libxml2 gives each as name, prefix, namespace, value and the value's end. */
    const char *const *attribute = xml->attributes;
    for (int i = 0; i < xml->attribute_count; i++, attribute += 5) {
        if (attribute[0][0] == name[0] && strcmp(attribute[0], name) == 0)
            return dk_bytes(DK_TEXT, attribute[3], (size_t)(attribute[4] - attribute[3]));
    }
    return dk_null();
}

/* The same as a new string, which is empty where there is none. */
char *dk_xml_string(const DkXml *xml, const char *name);

/* The same as a whole number, or -1. */
int64_t dk_xml_number(const DkXml *xml, const char *name);
