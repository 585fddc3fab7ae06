#pragma once
#include <libxml/xmlversion.h>
// The system's ICU headers clash with Foundation's own copy. They only shape the encoding handlers, which go unused.
#undef LIBXML_ICU_ENABLED
#include <libxml/entities.h>
#include <libxml/parser.h>

/// Keeps the first fatal error in `first`, which must be zeroed: later ones only follow from it.
static inline void ph_xml_note_error(void *first, xmlErrorPtr error) {
    if (error->level == XML_ERR_FATAL && ((xmlErrorPtr)first)->code == XML_ERR_OK) xmlCopyError(error, first);
}

/// Parses without printing. With neither XML_PARSE_NOENT nor XML_PARSE_DTDLOAD, nothing outside `text` is opened.
static inline xmlDocPtr ph_xml_read(const void *text, int length, xmlErrorPtr first) {
    xmlSetStructuredErrorFunc(first, (xmlStructuredErrorFunc)ph_xml_note_error);
    xmlDocPtr document = xmlReadMemory(text, length, NULL, NULL, XML_PARSE_NONET | XML_PARSE_NOCDATA);
    xmlSetStructuredErrorFunc(NULL, NULL);
    return document;
}
