/* A catalog's names: as its listings give them, as components of a path, and in its URLs.
 *
 * In a component, % and / are written %25 and %2F. Where a table and a namespace have one name, the
 * table keeps it, and the namespace has PQ_NAMESPACE_MARK after it. */
#pragma once

#include "base/array.h"
#include "store/store.h"

#define PQ_NAMESPACE_MARK "%namespace"

/* The levels of a namespace, and then perhaps the name of a table. None for the top. */
typedef PQ_ARRAY(char *) pq_identifier;

void pq_identifier_free(pq_identifier *levels);

/* Joined and escaped, for a URL's path or query. */
PQ_FRESH char *pq_namespace_in_url(const pq_identifier *levels, const char *separator);

PQ_FRESH char *pq_catalog_component_of(const char *name); /* with no mark */

/* The name that a component stands for, to free; NULL if no URL can hold it. */
char *pq_catalog_name_of(const char *component, bool *is_marked);

/* One page of the tables or namespaces in `parent`. */
typedef struct {
    const pq_identifier *parent;
    const char *separator;
    const pq_listing *tables; /* finished, when namespaces are listed; NULL when tables are */
    pq_listing *into;
    char *next_token; /* to free; NULL after the last page */
} pq_catalog_page;

PQ_CHECKED pq_status pq_catalog_page_parse(pq_bytes json, pq_catalog_page *page, pq_error *err);
