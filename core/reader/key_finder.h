/* Finding the keys of one file, while its footer is loaded. No key is kept until a tag has shown it
 * to be right: the footer's, or that of the column's metadata. So a tag that is wrong later means
 * that the file was changed. A key that is not found is left locked, which is no failure. */
#pragma once

#include <jansson.h>

#include "reader/unlock.h"

/* Set the first two, and zero the rest. */
typedef struct {
    const pq_footer_site *site;
    pq_file_keys *keys; /* borrowed; it has its `encryption`, and gets what is found */

    bool has_looked_beside;
    json_t *beside;        /* the file of key material, */
    pq_error beside_fault; /* or why it cannot be had */

    bool has_tried_footer;      /* with some key */
    PQ_ARRAY(pq_aes_key) taken; /* the key file's keys that have fitted */
} pq_key_finder;

void pq_key_finder_free(pq_key_finder *self);

/* `stored` is an encrypted footer's module, which `*plain` gets decrypted; or it is a signed
 * footer, and `plain` is NULL. */
PQ_CHECKED pq_status pq_key_finder_find_footer(pq_key_finder *self, pq_bytes stored,
                                               pq_blob **plain, pq_error *err);

/* Sets the key of a leaf, from one of its chunks. */
PQ_CHECKED pq_status pq_key_finder_find_column(pq_key_finder *self, const pq_footer *footer,
                                               size_t group, uint32_t leaf,
                                               const pq_chunk_crypto *crypto, pq_error *err);

/* After those: whether the user gave a key for the footer, or any that no column has taken. */
bool pq_key_finder_may_have_footer_key(const pq_key_finder *self);
