/* Indented JSON, written in order. It is valid UTF-8 whatever it is given, and holds no character
 * that could drive a terminal. A key is plain ASCII, or NULL for an item or the outermost value. */
#pragma once

#include "inspect/output.h"
#include "parquet/type.h"

/* Set `output` and zero the rest. It is flushed between items, and within long strings. */
typedef struct {
    pq_output *output;
    unsigned depth;
    unsigned flat_depth; /* of the outermost container that stays on one line; 0 if none is open */
    bool has_items;      /* the container that is open */
} pq_json;

/* `bracket` is one of {[ and then one of }]. A flat container stays on one line. */
void pq_json_open(pq_json *json, const char *key, char bracket);
void pq_json_open_flat(pq_json *json, const char *key, char bracket);
void pq_json_close(pq_json *json, char bracket);

void pq_json_null(pq_json *json, const char *key);
void pq_json_bool(pq_json *json, const char *key, bool value);
void pq_json_int(pq_json *json, const char *key, int64_t value);
void pq_json_count(pq_json *json, const char *key, int64_t count); /* null if negative */
void pq_json_bytes(pq_json *json, const char *key, pq_bytes text);
void pq_json_text(pq_json *json, const char *key, const char *text); /* null for NULL */
void pq_json_hex(pq_json *json, const char *key, pq_bytes bytes);
void pq_json_verbatim(pq_json *json, const char *key, pq_bytes text); /* which is JSON already */

/* As data.jsonl has it. What is not a value of the type, which may be NULL, is {"hex": "..."}. */
void pq_json_value(pq_json *json, const char *key, const pq_type *type, pq_bytes value);
