/* An open Parquet file: one version of an object, and its footer. Shared and frozen. */
#pragma once

#include "parquet/footer.h"
#include "parquet/page_index.h"
#include "store/scratch.h"

typedef struct {
    pq_runtime *runtime;
    pq_object *object;
    pq_footer *footer;
    char *name; /* for messages */
    pq_version version;
    uint64_t size;
    uint64_t footer_offset; /* pages, filters and indexes end here */
    pq_io_profile io;
    bool is_brief;
} pq_file;

/* The footer comes from the runtime's cache when it is there, and counts against that cache while
 * the file lives; loading a large one may wait for other loads. An error names the file, and says
 * what it is instead if it is not Parquet: empty, cut short, text. An encrypted footer is
 * decrypted with the runtime's keys. */
PQ_CHECKED pq_status pq_file_open(pq_runtime *runtime, pq_store *store, const char *path,
                                  const pq_stat *stat, const pq_cancel *cancel, pq_file **out,
                                  pq_error *err);

/* For callers that would otherwise have many footers in memory at once. Zeroed, it sets none. */
typedef struct {
    /* Those who need the footer's memory for another wait until this file is released. Meanwhile
     * the caller must open no other file and take no lease. */
    bool brief;

    uint64_t most_footer_bytes; /* a longer footer is not loaded, and gives PQ_TOO_BIG */
} pq_file_terms;

PQ_CHECKED pq_status pq_file_open_on_terms(pq_runtime *runtime, pq_store *store, const char *path,
                                           const pq_stat *stat, pq_file_terms terms,
                                           const pq_cancel *cancel, pq_file **out, pq_error *err);

/* Pages that were written to a scratch file, with a footer that is not in it. It retains both. */
PQ_FRESH pq_file *pq_file_of_scratch(pq_runtime *runtime, pq_scratch *scratch, pq_footer *footer,
                                     const char *name);

/* Whether an extent from the footer is present, and lies between the magic and the footer. */
bool pq_file_holds(const pq_file *file, pq_extent extent);

/* Reads regions in one call to the store, and decrypts those that have a key. One that the file
 * does not hold, that is over the limit of a page, or whose key is locked, gives NULL. An encrypted
 * page header that is longer than its region gives no bytes. */
PQ_CHECKED pq_status pq_file_read(const pq_file *file, const pq_region *regions, size_t count,
                                  const pq_cancel *cancel, pq_blob **out, pq_error *err);

/* These put the file, or the file, row group and column, before an error's message. */
void pq_file_blame(const pq_file *file, pq_error *err);
void pq_file_blame_chunk(const pq_file *file, size_t group, uint32_t leaf, pq_error *err);

static inline pq_status pq_file_fail(const pq_file *file, pq_error *err)
{
    pq_file_blame(file, err);
    return pq_error_status(err);
}

static inline pq_status pq_file_fail_at(const pq_file *file, size_t group, uint32_t leaf,
                                        pq_error *err)
{
    pq_file_blame_chunk(file, group, leaf, err);
    return pq_error_status(err);
}
