#include "textfile/textfile.h"

void pq_loan_add(pq_loan *loan, const void *owner, pq_bytes piece)
{
    struct iovec vector = {(void *)piece.data, piece.size};
    const void *reference = pq_retain(owner);
    pq_buffer_add(&loan->pieces, &vector, sizeof vector);
    pq_buffer_add(&loan->owners, &reference, sizeof reference);
    loan->size += piece.size;
}

void pq_loan_end(pq_loan *loan)
{
    void *const *owners = (void *const *)loan->owners.data;
    for (size_t i = 0; i < loan->owners.size / sizeof *owners; i++)
        pq_release(owners[i]);
    pq_buffer_free(&loan->pieces);
    pq_buffer_free(&loan->owners);
    loan->size = 0;
}
