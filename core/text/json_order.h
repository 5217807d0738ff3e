/* The order of JSON values: numbers by their exact value, then strings by their bytes, then the
 * rest by their text. */
#pragma once

#include "base/buffer.h"

/* Adds bytes that are in that order, for a value of pq_json_value_type. */
void pq_json_order_key(pq_bytes value, pq_buffer *out);
