/* Values as keys: bytes that order as the values do, and from which a value can be had back.
 *
 * Nulls come last, and NaN is one value, above every number. Lists, maps and structs order element
 * by element. No key of a column is the start of another, so keys can be joined end to end. */
#pragma once

#include "parquet/vector.h"
#include "view/view.h"
#include "writer/page_builder.h"

/* A key for each row of a batch, end to end, with slack. Zeroed, it has none. */
typedef struct {
    pq_buffer bytes;
    PQ_ARRAY(size_t) starts; /* and then the end of the last */
} pq_keys;

static inline size_t pq_keys_count(const pq_keys *keys)
{
    return keys->starts.count - (keys->starts.count > 0);
}

static inline pq_bytes pq_keys_at(const pq_keys *keys, size_t index)
{
    const size_t *start = &keys->starts.items[index];
    return (pq_bytes){keys->bytes.data + start[0], start[1] - start[0]};
}

/* To make keys by hand: clear them, and for each add its bytes and end it. */
void pq_keys_clear(pq_keys *keys);
static inline void pq_keys_end_key(pq_keys *keys)
{
    pq_array_push(&keys->starts, keys->bytes.size);
}

void pq_keys_free(pq_keys *keys);

/* Gives each row the keys of `count` columns end to end: in `out`, unless there is just one. */
const pq_keys *pq_keys_join(const pq_keys *columns, size_t count, pq_keys *out);

/* The values of a column whose order is not that of its type: an ordered categorical, or a
 * partition key that spells numbers or times. Shared and frozen. */
typedef struct {
    pq_labels labels;      /* in order */
    const uint32_t *ranks; /* in the order of their labels' bytes */
    const char *doubt;     /* if the order cannot be known, why, to read on from "because" */
    pq_arena arena;
} pq_ranking;

/* Gives NULL for any other column of the view's table. One with a doubt has no labels. */
PQ_CHECKED pq_status pq_ranking_find(const pq_view *view, const pq_field *column,
                                     const pq_cancel *cancel, pq_ranking **out, pq_error *err);
bool pq_ranking_rank(const pq_ranking *ranking, pq_bytes label, uint32_t *out);

typedef struct {
    const pq_field *field;     /* a column of a fold's schema, with no Variant in it */
    const pq_ranking *ranking; /* may be NULL; one with a doubt is ignored */
    bool descending;           /* but nulls still come last */
    bool tells_zeros_apart;    /* or else -0.0 has the key of 0.0, and comes back as that */
    pq_bytes prefix;           /* of every key; the functions that read keys start after it */
} pq_key_codec;

/* `vectors` are those of the field's leaves. It fails on damage, and on a value with no rank. */
PQ_CHECKED pq_status pq_keys_encode(const pq_key_codec *codec, const pq_vector *vectors,
                                    size_t rows, pq_keys *out, pq_error *err);

/* A key starts with one of these. */
enum { PQ_KEY_OF_VALUE = 1, PQ_KEY_OF_NULL = 2 };

/* The size of a key that is not null, less the prefix; 0 if it varies. */
size_t pq_key_fixed_bytes(const pq_key_codec *codec);

/* These read one key, and move `*key` past it. The first is for a leaf, and gives no data for a
 * null, or else the value, with slack, in `storage`. The second adds a row to the builders of the
 * field's leaves. */
pq_bytes pq_key_take_value(const pq_key_codec *codec, const uint8_t **key, pq_buffer *storage);
void pq_key_take_row(const pq_key_codec *codec, const uint8_t **key, pq_page_builder *builders);

/* A number as a short key, which is never only zeros. */
enum { PQ_NUMBER_KEY_BYTES = 9 }; /* at most */

static inline uint8_t *pq_key_put_number(uint8_t *at, uint64_t number)
{
    unsigned size = number ? 8 - (unsigned)__builtin_clzll(number) / 8 : 0;
    uint64_t digits = number ? __builtin_bswap64(number << (64 - 8 * size)) : 0;
    *at = (uint8_t)(size + 1);
    memcpy(at + 1, &digits, sizeof digits);
    return at + 1 + size;
}

static inline uint64_t pq_key_take_number(const uint8_t **key)
{
    uint64_t number = 0;
    for (unsigned size = *(*key)++ - 1U; size; size--)
        number = number << 8 | *(*key)++;
    return number;
}
