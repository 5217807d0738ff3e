/* One value of a leaf as a part of a key, in rising order. For key.c. */
#pragma once

#include "parquet/type.h"

/* The size of every such part; 0 if it varies. */
size_t pq_key_value_bytes(const pq_type *type);

void pq_key_value_put(const pq_type *type, bool tells_zeros_apart, pq_bytes value, pq_buffer *out);

/* Adds the value to `out`. Each byte of the key is first XORed with `flip`. */
void pq_key_value_take(const pq_type *type, const uint8_t **key, uint8_t flip, pq_buffer *out);

/* A number of 2, 4 or 8 bytes becomes an unsigned one of that size, and is written big-endian. */
typedef struct {
    unsigned width;
    uint64_t sign, mask; /* the bit that is flipped, and those that count */
    uint64_t infinity;   /* of a float; else 0 */
    bool tells_zeros_apart;
} pq_number_form;

bool pq_number_form_of(const pq_type *type, bool tells_zeros_apart, pq_number_form *out);

static inline uint64_t pq_number_key(const pq_number_form *form, uint64_t stored)
{
    stored &= form->mask;
    if (!form->infinity)
        return stored ^ form->sign;
    uint64_t magnitude = stored & ~form->sign;
    if (magnitude > form->infinity)
        return form->mask;
    if (!magnitude && !form->tells_zeros_apart)
        return form->sign;
    return stored ^ (stored & form->sign ? form->mask : form->sign);
}
