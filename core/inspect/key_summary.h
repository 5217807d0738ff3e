/* What the footers say of encryption, for stats.txt and stats.json. */
#pragma once

#include "parquet/footer.h"

/* The first few that differ. Zeroed, it has none. */
typedef struct {
    const char *items[4];
    size_t count;
    bool has_more;
} pq_few_texts;

/* The keys of some chunks, or of some footers. Zeroed, nothing is encrypted. */
typedef struct {
    int64_t encrypted, locked; /* how many are */
    int64_t by_footer_key, without_id;
    pq_few_texts ids;
} pq_key_summary;

typedef struct {
    pq_key_summary footers;
    int64_t signed_footers; /* and not encrypted */
    int64_t ctr_files;
} pq_encryption_summary;

/* Each accepts NULL, for what is not encrypted. The ids are kept in `arena`. */
void pq_key_summary_add(pq_key_summary *summary, const pq_file_key *key, pq_arena *arena);
void pq_encryption_summary_add(pq_encryption_summary *summary, const pq_file_keys *keys,
                               pq_arena *arena);

/* As "kc1", or "kf (the footer's); LOCKED". `count` is of all, encrypted or not. */
void pq_word_keys(const pq_key_summary *summary, int64_t count, pq_buffer *out);

/* A few lines for a report's heading. */
void pq_word_encryption(const pq_encryption_summary *summary, int64_t files, pq_buffer *out);
