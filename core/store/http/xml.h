/* XML as a run of elements, each given at its end with the text that it holds. */
#pragma once

#include "base/buffer.h"

typedef struct {
    const char *name;
    unsigned depth;           /* 0 for the root */
    const char *text;         /* meaningful only for an element with no children */
    const char *size, *mtime; /* those attributes, or "", for an element with no children */
    bool is_encoded;          /* likewise: it has Encoded="true" */
} pq_xml_element;

typedef void pq_xml_visit(void *context, const pq_xml_element *element);

PQ_CHECKED pq_status pq_xml_read(pq_bytes document, pq_xml_visit *visit, void *context,
                                 pq_error *err);

/* The text of the root's first child of that name; NULL if there is none. */
char *pq_xml_find(pq_bytes document, const char *name);
