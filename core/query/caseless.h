/* Text with its case folded and in Unicode's composed form (NFC), so that two spellings of it have
 * the same bytes. What is not UTF-8 stays as it is. */
#pragma once

#include "base/buffer.h"

/* Remembers the characters that it has met. A zeroed one is ready. For one thread at a time. */
typedef struct {
    struct pq_folded_character *characters;
} pq_case_folder;

void pq_case_folder_free(pq_case_folder *folder);

/* Adds the folded text to `out`, which then has data. `text` has PQ_SLACK after it. */
void pq_case_fold(pq_case_folder *folder, pq_bytes text, pq_buffer *out);
