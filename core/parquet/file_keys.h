/* What decrypts one file: the key of its footer and those of its columns, any of which may be
 * locked. It is made when the footer is loaded, which then owns it. Shared and frozen. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "parquet/encryption.h"
#include "parquet/thrift.h"

typedef struct {
    pq_encryption encryption;
    pq_file_key footer;
    const pq_file_key **of_leaves; /* NULL for a leaf that is not encrypted */

    /* For each chunk, group by group: its ColumnMetaData, if that was encrypted apart. */
    PQ_ARRAY(pq_bytes) metadata;
    pq_arena arena;
} pq_file_keys;

/* What a chunk's entry in the footer says of its encryption. */
typedef struct {
    bool is_encrypted, has_own_key;
    pq_thrift path; /* at the list of names that its writer knows it by */
    pq_bytes key_metadata;
    pq_bytes encrypted_metadata; /* a module; absent if the footer's own encryption covers it */
} pq_chunk_crypto;
