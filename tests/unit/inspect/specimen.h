/* A file of one row group and one column, x, whose every claim a test can set. Each member is a
 * sketch, and may be left out. By default x is an optional int32 with one page: -5, null, 7. */
#pragma once

#include "../parquet/sketch.h"
#include "inspect/reports.h"

/* Where the parts that are not pages lie. */
enum { OFFSET_INDEX_AT = 300, COLUMN_INDEX_AT = 400, BLOOM_AT = 500, FOOTER_AT = 600 };

/* The default page with more fields in its header and its inner header, and its size with none. */
#define PAGE(outer, inner) "{1:0 2:14 3:14 " outer " 5:{1:3 2:0 3:3 4:3 " inner "}}" BODY
#define BODY "<02000000 0305 fbffffff 07000000>"
#define PAGE_BYTES "39"

typedef struct {
    const char *column; /* its SchemaElement */
    const char *pages;
    const char *offset_index, *column_index, *bloom;

    /* More fields, which win over those that the specimen has by itself. */
    const char *metadata, *chunk, *group, *footer;
} specimen;

/* Each gives text for the caller to free. A fault is a line, with the file's name left out. */
char *specimen_faults(specimen file);
char *specimen_report(specimen file, pq_report *report);
