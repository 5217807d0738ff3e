/* The inside of a chunk, for the files of this directory. Errors here name the page's offset; the
 * public functions add the file, row group and column. */
#pragma once

#include "parquet/encoding/page.h"
#include "reader/chunk.h"

/* A position in the chunk's run of pages. */
typedef struct {
    uint64_t offset;
    uint64_t values;       /* in the data pages before it */
    uint32_t data_pages;   /* how many those are */
    uint32_t header_guess; /* how many bytes to read for the next header */
    bool passed_dictionary;
} pq_walk;

typedef struct {
    uint64_t offset, first_row, rows;
    pq_page_header header;
} pq_page_entry;

/* What is kept of a chunk: the stored bytes of a small one, which are read in one piece; and what
 * is decoded. A large page's pieces are numbered on from the last. */
typedef enum { PQ_STORED_BYTES, PQ_DICTIONARY, PQ_PAGE, PQ_FIRST_PIECE } pq_chunk_item;

struct pq_chunk {
    const pq_file *file;
    size_t group;
    uint32_t leaf;
    uint64_t rows;
    pq_chunk_info info;
    pq_page_format format;
    uint64_t start, end;
    bool is_split; /* as estimated; only for a remote chunk */
    bool chained;  /* a page cannot be decoded without those before it */

    const pq_offset_index *index;
    atomic_bool index_is_wrong, first_page_checked;

    pq_pin *_Atomic dictionary_pin; /* from pq_chunk_dictionary() */

    /* A remote source has been asked for the pages up to here, and for the dictionary. */
    _Atomic uint64_t asked_end;
    atomic_bool asked_dictionary, asked_first_header;

    /* How far its readers have come: see pq_chunk_reach(). */
    _Atomic uint64_t reached;
    atomic_bool reached_dictionary;

    /* The pages that walking has found so far. One thread walks at a time, without the lock. */
    pthread_mutex_t lock;
    pq_cond walked;
    bool walking;
    pq_walk walk;
    uint64_t walked_rows;
    PQ_ARRAY(pq_page_entry) entries; /* for each data page that has values */
    pq_page_entry dictionary_entry;  /* its offset is 0 until one is seen */

    struct {
        uint64_t offset;
        void *object;
    } kept[PQ_FIRST_PIECE]; /* under the same lock */
    atomic_bool keeps_own_pages;
};

/* A loaded page, and where it is. */
typedef struct {
    pq_pin *pin;         /* for the holder to end; NULL past the last page */
    const pq_page *page; /* what is pinned */
    uint64_t offset, first_row;
} pq_located_page;

static inline const pq_offset_index *pq_chunk_index(const pq_chunk *chunk)
{
    return chunk->index_is_wrong ? NULL : chunk->index;
}

static inline uint64_t pq_stated_dictionary_bytes(const pq_chunk_info *info)
{
    bool stated = info->dictionary_offset >= 0 && info->data_page_offset > info->dictionary_offset;
    return stated ? (uint64_t)(info->data_page_offset - info->dictionary_offset) : 0;
}

/* The last page needs no such check, since the row group's own count ends it. */
static inline bool pq_chunk_needs_first_header(const pq_chunk *chunk, size_t page)
{
    return page > 0 && page + 1 < chunk->index->count && !chunk->first_page_checked;
}

/* The number of the page that an index gives for a row. */
size_t pq_offset_index_find(const pq_offset_index *index, uint64_t row);

/* chunk_cache.c: as pq_page_cache_pin(), for a pq_chunk_item at an offset. */
PQ_CHECKED pq_status pq_chunk_pin(pq_chunk *chunk, uint64_t offset, uint64_t item,
                                  pq_page_load *load, void *context, const pq_cancel *cancel,
                                  pq_pin **out, pq_error *err);

/* What the chunk keeps for itself. The first gives a reference, or NULL, and where it is from. */
void *pq_chunk_kept(pq_chunk *chunk, pq_chunk_item item, uint64_t *offset);
void pq_chunk_keep(pq_chunk *chunk, uint64_t offset, pq_chunk_item item, const void *object);
void pq_chunk_forget(pq_chunk *chunk);

/* chunk.c: reads stored bytes. `*owner` and `*out` hold nothing, or the start of those bytes, which
 * is not read again; they are replaced. */
PQ_CHECKED pq_status pq_chunk_fetch(pq_chunk *chunk, uint64_t offset, uint64_t size,
                                    const pq_cancel *cancel, pq_blob **owner, pq_bytes *out,
                                    pq_error *err);
bool pq_walk_is_over(const pq_chunk *chunk, const pq_walk *walk);

/* Reads the header at the walk, and moves it past that page. `visit` may be NULL. */
PQ_CHECKED pq_status pq_walk_step(pq_chunk *chunk, pq_walk *walk, pq_page_visit *visit,
                                  void *context, const pq_cancel *cancel, pq_page_header *out,
                                  pq_error *err);

/* A page to load: by its header, or if that is NULL, by what an offset index says of it. */
typedef struct {
    uint64_t offset;
    const pq_page_header *header;
    uint64_t size; /* or near it */
    uint32_t number;
} pq_wanted_page;

/* `pin` is the cache's entry that the page is loaded for, or NULL if the chunk is to keep it. If it
 * proves too large for that, this fails, and clears `keeps_own_pages`. */
PQ_CHECKED pq_status pq_chunk_load(pq_chunk *chunk, pq_wanted_page wanted, pq_pin *pin,
                                   const pq_cancel *cancel, pq_page **out, pq_error *err);

/* page_locator.c: pages, by row. */
PQ_CHECKED pq_status pq_chunk_locate(pq_chunk *chunk, uint64_t row, const pq_cancel *cancel,
                                     pq_located_page *out, pq_error *err);
PQ_CHECKED pq_status pq_chunk_follow(pq_chunk *chunk, const pq_located_page *page,
                                     const pq_cancel *cancel, pq_located_page *out, pq_error *err);
PQ_CHECKED pq_status pq_chunk_pin_dictionary(pq_chunk *chunk, const pq_cancel *cancel, pq_pin **out,
                                             pq_error *err);

/* ahead.c: whether the caller is the first of this chunk's readers to come this far. If it then
 * finds its page in the cache, it forgoes the stored bytes, which were asked for ahead. */
bool pq_chunk_reach(pq_chunk *chunk, uint64_t offset);

/* Keeps a walk over a remote chunk from making a request for each header. */
void pq_chunk_stay_ahead(pq_chunk *chunk, uint64_t offset, uint64_t size);
