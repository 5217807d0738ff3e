/* Types that hold every value of two others. pq_vector_widen(), in table.h, converts the values. */
#pragma once

#include "parquet/footer.h"

enum { PQ_WIDEST_DECIMAL = 38 }; /* that we widen to: its values fit 128 bits */

pq_type pq_integer_type(pq_kind kind, unsigned bits);
pq_type pq_decimal_type(int32_t precision, int32_t scale);

/* The narrowest such type; false if there is none. */
bool pq_type_unite(const pq_type *a, const pq_type *b, pq_type *out);

bool pq_type_widens_to(const pq_type *from, const pq_type *to);

/* A finer unit has a shorter range: nanoseconds end in 2262, and 9999-12-31 is a common sentinel.
 * Gives the most digits after the second that a leaf's values can take, by its statistics. */
uint8_t pq_leaf_finest_digits(const pq_footer *footer, uint32_t leaf);
