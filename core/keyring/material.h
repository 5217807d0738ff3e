/* What a file says of one of its keys. That is any bytes, most often an id; or it is the JSON that
 * pyarrow and Spark write, PKMT1, which holds the key itself wrapped by a master key. */
#pragma once

#include <jansson.h>

#include "base/aes.h"
#include "base/buffer.h"

typedef struct {
    pq_buffer text; /* all of it */
    char *id;       /* the master key's; else the text, in hex unless it is printable */
    json_t *json;   /* NULL unless it is PKMT1 */
} pq_key_material;

#define PQ_AUTO_MATERIAL __attribute__((cleanup(pq_key_material_free)))

pq_key_material pq_key_material_parse(pq_bytes key_metadata);
void pq_key_material_free(pq_key_material *material);

/* If the material is in a file of its own, its name there; otherwise NULL. */
const char *pq_key_material_reference(const pq_key_material *material);

/* The wrapped key that a KMS would be asked to unwrap, or NULL. Many files may have the same. */
const char *pq_key_material_outer_key(const pq_key_material *material);

/* Takes off each wrapping that opens, starting with `given`. So this gives the data key whether
 * that is the master key, the key between the two wrappings, or the data key itself. */
pq_aes_key pq_key_material_unwrap(const pq_key_material *material, pq_aes_key given);
