/* Decoding a footer as it is stored, which for an encrypted file means finding its keys. */
#pragma once

#include "parquet/footer.h"
#include "store/store.h"

typedef struct {
    pq_runtime *runtime;
    pq_store *store; /* and the file's path there, for key material that lies beside it */
    const char *path;
    const pq_cancel *cancel;
} pq_footer_site;

/* `stored` is all that the trailer's length covers. It is encrypted if the magic is PARE, and then
 * this fails without its key. A column's key that is missing or wrong locks only that column. */
PQ_CHECKED pq_status pq_footer_unlock(const pq_footer_site *site, const pq_blob *stored,
                                      bool is_encrypted, pq_footer **out, pq_error *err);
