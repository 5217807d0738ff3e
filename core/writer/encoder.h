/* What a thread needs to encode a page. */
#pragma once

#include "writer/compress.h"
#include "writer/dict_builder.h"

/* Set the compressor's codec, and zero the rest. Nothing in it outlasts the call that uses it. */
typedef struct {
    pq_compressor compressor;
    pq_buffer body; /* a page before it is compressed */
    pq_indices indices;
} pq_encoder;

void pq_encoder_free(pq_encoder *encoder); /* and leaves it ready for use */
