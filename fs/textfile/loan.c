#include "textfile/textfile.h"

void pq_loan_add(pq_loan *loan, const void *owner, pq_bytes piece)
{
    pq_array_push(&loan->pieces, (struct iovec){(void *)piece.data, piece.size});
    pq_references_add(&loan->owners, owner);
    loan->size += piece.size;
}

void pq_loan_copy(const pq_loan *loan, pq_buffer *out)
{
    PQ_EACH (piece, &loan->pieces)
        pq_buffer_add(out, piece->iov_base, piece->iov_len);
}

void pq_loan_end(pq_loan *loan)
{
    pq_references_free(&loan->owners);
    pq_array_free(&loan->pieces);
    loan->size = 0;
}
