#include "store/http/xml.h"

#include <expat.h>
#include <limits.h>

typedef struct {
    XML_Parser parser;
    pq_xml_visit *visit;
    void *context;
    unsigned depth;
    pq_buffer text, size, mtime;
    bool is_encoded;
} reader;

static void on_start(void *context, const char *name, const char **attributes)
{
    (void)name;
    reader *self = context;
    self->depth++;
    self->text.size = self->size.size = self->mtime.size = 0;
    self->is_encoded = false;
    for (; attributes[0]; attributes += 2) {
        if (strcmp(attributes[0], "size") == 0)
            pq_buffer_add_text(&self->size, attributes[1]);
        else if (strcmp(attributes[0], "mtime") == 0)
            pq_buffer_add_text(&self->mtime, attributes[1]);
        else if (strcmp(attributes[0], "Encoded") == 0)
            self->is_encoded = strcmp(attributes[1], "true") == 0;
    }
}

static void on_text(void *context, const char *text, int length)
{
    pq_buffer_add(&((reader *)context)->text, text, (size_t)length);
}

static void on_end(void *context, const char *name)
{
    reader *self = context;
    pq_xml_element element = {.name = name,
                              .depth = --self->depth,
                              .text = pq_buffer_text(&self->text),
                              .size = pq_buffer_text(&self->size),
                              .mtime = pq_buffer_text(&self->mtime),
                              .is_encoded = self->is_encoded};
    self->visit(self->context, &element);
    self->text.size = 0;
}

/* No listing has a DTD, and without one there are no entities to expand. */
static void on_doctype(void *context, const char *name, const char *system, const char *public,
                       int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    XML_StopParser(((reader *)context)->parser, XML_FALSE);
}

pq_status pq_xml_read(pq_bytes document, pq_xml_visit *visit, void *context, pq_error *err)
{
    reader self = {.visit = visit, .context = context};
    self.parser = document.size <= INT_MAX ? XML_ParserCreate(NULL) : NULL;
    if (!self.parser)
        return pq_fail(err, PQ_LIMIT, "the XML is too large to read");
    XML_SetUserData(self.parser, &self);
    XML_SetElementHandler(self.parser, on_start, on_end);
    XML_SetCharacterDataHandler(self.parser, on_text);
    XML_SetStartDoctypeDeclHandler(self.parser, on_doctype);
    pq_status status = PQ_OK;
    if (XML_Parse(self.parser, (const char *)document.data, (int)document.size, XML_TRUE) !=
        XML_STATUS_OK)
        status = pq_fail(err, PQ_CORRUPT, "the answer is not the XML that was expected: %s",
                         XML_ErrorString(XML_GetErrorCode(self.parser)));
    XML_ParserFree(self.parser);
    pq_buffer_free(&self.text);
    pq_buffer_free(&self.size);
    pq_buffer_free(&self.mtime);
    return status;
}

typedef struct {
    const char *name;
    char *text;
} search;

static void keep_first(void *context, const pq_xml_element *element)
{
    search *wanted = context;
    if (!wanted->text && element->depth == 1 && strcmp(element->name, wanted->name) == 0)
        wanted->text = pq_strdup(element->text);
}

char *pq_xml_find(pq_bytes document, const char *name)
{
    search wanted = {name, NULL};
    pq_error unused;
    if (pq_xml_read(document, keep_first, &wanted, &unused) == PQ_OK)
        return wanted.text;
    free(wanted.text);
    return NULL;
}
