/* The committed fixtures, taken apart. Everything here aborts if it fails. */
#pragma once

#include <glob.h>

#include "check.h"
#include "parquet/page_header.h"

glob_t fuzz_glob(const char *directory, const char *pattern); /* the caller calls globfree() */
glob_t fuzz_fixture_paths(void);
pq_blob *fuzz_read_file(const char *path);
void fuzz_write_file(const char *path, pq_bytes contents);

/* The path of a new file in $TMPDIR, which the caller removes. */
char *fuzz_scratch_file(pq_bytes contents);

typedef struct {
    const pq_field *leaf;
    pq_chunk_info info;
} fuzz_chunk;

typedef struct {
    fuzz_chunk chunk;
    pq_page_header header;
    pq_bytes stored; /* the header, then the body */
    pq_bytes body;
} fuzz_page;

/* Shared. */
typedef struct {
    pq_blob *contents;
    pq_footer *footer;
    size_t chunk_count, page_count;
    fuzz_chunk *chunks;
    fuzz_page *pages;
} fuzz_fixture;

fuzz_fixture *fuzz_fixture_open(const char *path);

void fuzz_each_fixture_file(void (*visit)(pq_bytes contents)); /* the encrypted ones too */
